"""Each column as a byte, which is all that the fitted trees see of it."""

import numpy as np
from numpy.typing import NDArray

from dfdt.codegen.shape import MOST_TREE_COLUMNS
from dfdt.model.fitted import Column
from dfdt.training.problem import Problem, category_codes

MOST_CODES = 255
FEWEST_QUANTILES = 16
# Of the room, if the trees used every quantile.
THRESHOLDS_SHARE = 1 / 6


def bin_columns(problem: Problem) -> list[Column]:
    """Those that vary. If there are too many, those that tell most by themselves."""
    x, room = problem.rows.x, problem.room.bytes
    many_valued = sum(len(np.unique(values)) > FEWEST_QUANTILES for values in x[:1000].T)
    quantiles = int(room * THRESHOLDS_SHARE / 4 / max(many_valued, 1))
    quantiles = np.clip(quantiles, FEWEST_QUANTILES, MOST_CODES // 2)
    columns = [
        _nominal(problem, at) if categories else _numeric(problem, at, quantiles)
        for at, categories in enumerate(problem.categories)
        if categories < min(room // 2, 2**16 - 1)
    ]
    columns = [column for column in columns if len(column.entries)]
    if len(columns) > MOST_TREE_COLUMNS:
        columns.sort(key=lambda column: -problem.worth_of(codes_in(x, column).astype(float)))
    return columns[:MOST_TREE_COLUMNS]


def codes_in(x: NDArray[np.float32], column: Column) -> NDArray[np.uint8]:
    values = x[:, column.column]
    if column.entries.dtype == np.uint8:
        table = np.append(column.entries, np.uint8(column.missing_code))
        return table[category_codes(values, len(column.entries))].astype(np.uint8)
    codes = np.searchsorted(column.entries, values)
    return np.where(np.isnan(values), column.missing_code, codes).astype(np.uint8)


def _numeric(problem: Problem, at: int, quantiles: int) -> Column:
    column = np.ascontiguousarray(problem.rows.x[:, at])
    present = np.isfinite(column)
    values, place = np.unique(column[present], return_inverse=True)
    cuts = np.arange(len(values) - 1)  # each lies between a value and the next
    below = np.cumsum(np.bincount(place, problem.even_weights[present]))
    if len(values) > quantiles:
        evenly = np.searchsorted(below, below[-1] * np.arange(1, quantiles) / quantiles)
        ends = _class_ends(problem.strata[present], place) if problem.classify else evenly[:0]
        cuts = np.intersect1d(cuts, [*evenly, *ends[: MOST_CODES - quantiles - 1]])
    low, high = values[cuts], values[cuts + 1]
    thresholds = np.clip(low / 2 + high / 2, low, np.nextafter(high, low)).astype(np.float32)
    if len(values) and np.isnan(column).any():
        return Column(at, np.insert(thresholds, 0, -np.inf), 0)
    # The trees can't have learned what a gap means, so it reads as a usual value.
    usual = np.searchsorted(cuts, np.median(place)) if len(values) else 0
    return Column(at, thresholds, int(usual))


def _class_ends(classes: NDArray[np.intp], place: NDArray[np.intp]) -> NDArray[np.intp]:
    """The cuts around each class, rarest first. Quantiles alone would miss a clean gap."""
    counts = np.bincount(classes)
    first, last = np.full(len(counts), len(place)), np.full(len(counts), -1)
    np.minimum.at(first, classes, place)
    np.maximum.at(last, classes, place)
    return np.column_stack([first - 1, last])[np.argsort(counts, kind="stable")].ravel()


def _nominal(problem: Problem, at: int) -> Column:
    """Categories with like labels get neighbouring codes, so that one test can part them."""
    room = problem.categories[at]
    codes = category_codes(problem.rows.x[:, at], room)
    seen, codes = np.unique(codes, return_inverse=True)
    if len(seen) < 2:
        return Column(at, np.empty(0, np.uint8), 0)
    counts = np.zeros((len(seen), problem.strata.max() + 1))
    np.add.at(counts, (codes, problem.strata), 1)
    totals, prior = counts.sum(axis=1, keepdims=True), counts.sum(axis=0) / len(codes)
    leanings = (counts + prior) / (totals + 1) - prior
    if problem.classify:
        direction = np.linalg.svd(leanings * np.sqrt(totals), full_matrices=False)[2][0]
    else:
        direction = np.arange(len(prior), dtype=float)
    # One more, with no leaning, stands for the categories that have not been seen.
    ranks = np.argsort(np.argsort(np.append(leanings @ direction, 0), kind="stable"))
    ranks = ranks * min(len(ranks), MOST_CODES) // len(ranks)
    table = np.full(room + 1, ranks[-1], np.uint8)
    table[seen] = ranks[:-1]
    return Column(at, table[:-1], int(table[-1]))
