"""What is to be fitted, in the terms that both kinds of fitted part use."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from dfdt.model.fitted import Cost
from dfdt.training.rows import Rows

Scores = NDArray[np.float64]


@dataclass(frozen=True)
class Problem:
    """A fit's scores have a column for each of `classes`, in natural logarithms of odds.

    In regression they are one column, in units of `spread` from `centre`.
    """

    rows: Rows
    categories: tuple[int, ...]  # the room in each column; 0 where it is not nominal
    classify: bool
    room: Cost

    @cached_property
    def classes(self) -> NDArray[np.intp]:
        return np.unique(self.rows.y if self.classify else 0).astype(np.intp)

    @cached_property
    def weights(self) -> NDArray[np.float64]:
        return np.asarray(self.rows.weights / self.rows.weights.mean(dtype=float), float)

    @cached_property
    def centre(self) -> float:
        return 0.0 if self.classify else float(np.average(self.rows.y, weights=self.weights))

    @cached_property
    def spread(self) -> float:
        return 1.0 if self.classify else float(self.rows.y.std(dtype=float))

    @cached_property
    def targets(self) -> NDArray[np.float64] | NDArray[np.intp]:
        if self.classify:
            return np.searchsorted(self.classes, self.rows.y)
        return np.asarray((self.rows.y.astype(float) - self.centre) / self.spread)

    @property
    def is_trivial(self) -> bool:
        return bool(self.rows.y.min() == self.rows.y.max())

    @cached_property
    def strata(self) -> NDArray[np.intp]:
        return strata_of(self.rows.y, self.classify)

    @cached_property
    def even_weights(self) -> NDArray[np.float64]:
        """Half by row and half by class, so that a rare class has its say. They add up to 1."""
        counts = np.bincount(self.strata)
        return np.asarray((1 / len(self.rows) + 1 / (len(counts) * counts[self.strata])) / 2)

    def worth_of(self, values: NDArray[np.float64]) -> float:
        """The share of a column's variance that lies between the strata."""
        weights = self.even_weights
        offsets = values - weights @ values
        totals = np.bincount(self.strata, weights * offsets)
        between = (totals**2 / np.bincount(self.strata, weights)).sum()
        return float(between / max(weights @ offsets**2, 1e-300))


def category_codes(values: NDArray[np.float32], room: int) -> NDArray[np.intp]:
    """As in the C, a code beyond the room is missing, and that is one more category."""
    return np.where((values >= 0) & (values < room), values, room).astype(np.intp)


def strata_of(y: NDArray[np.float32], classify: bool) -> NDArray[np.intp]:
    """Each row's class or its tenth of the targets, numbered from 0."""
    edges = np.quantile(y, np.linspace(0, 1, 11)[1:-1])
    return np.unique(y if classify else np.searchsorted(edges, y), return_inverse=True)[1]
