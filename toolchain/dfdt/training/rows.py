"""Labelled rows in memory, as many as a model of a device's size can profit from."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from dfdt.model import Floats

MOST_ROWS = 200_000
MOST_CELLS = 16_000_000


@dataclass(frozen=True)
class Rows:
    x: Floats
    y: Floats
    weights: Floats
    groups: NDArray[np.int64]
    """Rows that share a number are held out together. It is negative for a row in no group."""

    @classmethod
    def of(cls, x: Floats, y: Floats, weights: Any = None, groups: Any = None) -> Self:
        """Those that have a label and a weight."""
        rows = cls(
            x,
            y,
            np.ones(len(y), np.float32) if weights is None else np.asarray(weights, np.float32),
            np.full(len(y), -1) if groups is None else np.asarray(groups, np.int64),
        )
        return rows[np.isfinite(y) & (rows.weights > 0)]

    @classmethod
    def joined(cls, parts: Iterable[Self]) -> Self:
        fields = (vars(part).values() for part in parts)
        return cls(*(np.concatenate(arrays) for arrays in zip(*fields, strict=True)))

    def __len__(self) -> int:
        return len(self.y)

    def __getitem__(self, which: Any) -> Self:
        return type(self)(self.x[which], self.y[which], self.weights[which], self.groups[which])

    def shuffled(self) -> Self:
        """In an order that depends only on what the rows hold."""
        random = np.random.default_rng(0)
        prints = np.zeros(len(self), np.uint64)
        for column in (*self.x.T, self.y, self.weights):
            prints = (prints ^ (prints >> 29) ^ column.view(np.uint32)) * 0x9E3779B97F4A7C15
        return self[np.argsort(prints)[random.permutation(len(self))]]


def gather(batches: Callable[[], Iterable[Rows]], classify: bool, most: int = MOST_ROWS) -> Rows:
    """All the rows, or else a sample in their order, which spares the rare classes.

    A row that is kept takes on the weight of those of its class that are not.
    """

    def classes_in(batch: Rows) -> NDArray[np.intp]:
        return (batch.y if classify else np.zeros(len(batch))).astype(np.intp)

    counts = np.zeros(1, np.int64)
    for batch in batches():
        found = np.bincount(classes_in(batch), minlength=len(counts))
        counts = found + np.pad(counts, (0, len(found) - len(counts)))
        most = min(most, MOST_CELLS // batch.x.shape[1])
    chances = np.minimum(_quota(counts, most) / np.maximum(counts, 1), 1).astype(np.float32)

    random, kept = np.random.default_rng(0), []
    for batch in batches():
        chance = chances[classes_in(batch)]
        weighed = Rows(batch.x, batch.y, batch.weights / chance, batch.groups)
        kept.append(weighed[random.random(len(batch)) < chance])
    return Rows.joined(kept)


def _quota(counts: NDArray[np.int64], most: int) -> float:
    """The greatest number of rows that each class can have, with `most` in all."""
    ordered = np.sort(counts)
    taken = np.cumsum(ordered) - ordered
    return float(((most - taken) / np.arange(len(ordered), 0, -1)).max())
