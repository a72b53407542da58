"""Which rows are held out together."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from dfdt.codegen.window import WindowShape
from dfdt.training.rows import Rows

FOLDS = 5
# The group of a window that shares samples with two groups, and so is in no fold.
AT_A_CUT = -2

Mask = NDArray[np.bool_]


def has_groups(rows: Rows) -> bool:
    return len(np.unique(rows.groups)) > 1


def by_stretch(rows: Rows, classify: bool, folds: int = FOLDS) -> NDArray[np.intp]:
    """Each class is cut into unbroken stretches. Of shuffled rows, those are random ones."""
    classes = rows.y.astype(np.intp) if classify else np.zeros(len(rows), np.intp)
    counts = np.bincount(classes)
    rank = np.empty(len(rows), np.intp)
    rank[np.argsort(classes, kind="stable")] = np.arange(len(rows))
    rank -= (np.cumsum(counts) - counts)[classes]
    return np.asarray((2 * rank + 1) * folds // (2 * counts[classes]))


def by_group(rows: Rows, classify: bool, folds: int = FOLDS) -> NDArray[np.intp]:
    """Groups are dealt out class by class, so that no fold takes all of a class if it need not."""
    _, first, group = np.unique(rows.groups, return_index=True, return_inverse=True)
    order = np.lexsort((first, rows.y[first] if classify else np.zeros(len(first))))
    return np.asarray(np.argsort(order) % folds)[group]


def held_out(fold_of: NDArray[np.intp], enough: int) -> Iterator[Mask]:
    """One fold after another, from the last, until enough rows have had their turn."""
    for fold in np.unique(fold_of)[::-1]:
        mask = fold_of == fold
        if enough > 0 and not mask.all():
            enough -= int(mask.sum())
            yield mask


def overlap_of(stage: WindowShape | None) -> int:
    """How many rows on each side of one share samples with it."""
    return (stage.length - 1) // stage.hop if stage else 0


def apart_from(held: Mask, overlap: int) -> Mask:
    """The other rows, less those within `overlap` rows of one held out, which share its samples."""
    reach = np.convolve(held, np.ones(2 * overlap + 1))[overlap : overlap + len(held)]
    return np.asarray(reach == 0)
