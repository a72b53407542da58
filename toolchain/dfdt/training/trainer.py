"""The one trainer: it fills a budget with a fitted part and a warm tree, and scores the result."""

import os
import threading
import warnings
from collections.abc import Callable, Iterator
from concurrent.futures import Executor, ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Literal

import numpy as np

from dfdt.codegen.plan import DEFAULT_RAM
from dfdt.errors import UserError
from dfdt.model import Floats, Model, fitted
from dfdt.model.fitted import Cost
from dfdt.training import folds, recipes
from dfdt.training.problem import Problem
from dfdt.training.recipes import Recipe
from dfdt.training.rows import Rows, gather

# For one answer on an ESP32. A larger budget allows more.
INSTRUCTIONS = 15_000
# Of the pool of statistics. The tree keeps the rest, and all its nodes.
FITTED_SHARE = 0.85
# Folds are held out in turn until this many rows have been: to choose a recipe, and to score it.
ROWS_TO_CHOOSE, ROWS_TO_SCORE = 1500, 20_000
CHOOSING_FOLDS = 3
# No more are fitted or scored in choosing.
MOST_TRIAL_ROWS, MOST_HELD_ROWS = 50_000, 8000
# Of a tree with no fitted part beside it. Fewer leave it small, and more may learn the noise.
PASSES_ALONE = 3
# The limit on threads and the filter of warnings are the whole process's.
_ONE_AT_A_TIME = threading.Lock()


@dataclass(frozen=True)
class HeldOut:
    """What the C answered to rows that it had never seen, given no labels."""

    how: Literal["test", "groups", "stretches"]
    rows: Rows
    answers: Floats
    models: list[tuple[Model, Rows]]
    """Each model that was scored, and its share of the rows."""


@dataclass(frozen=True)
class Training:
    model: Model
    held_out: HeldOut | None


def train(
    blank: Model,
    rows: Rows,
    *,
    is_scored: bool = False,
    test: Rows | None = None,
    passes: int | None = None,
    on_progress: Callable[[float], object] = lambda share: None,
) -> Training:
    """A model like `blank`, trained on all of `rows`, whose order matters only to the score.

    The score is on `test`, or else of models that were trained without some of the rows. The
    tree goes through the rows `passes` times. `on_progress` hears what share of the work is done.
    """
    if not len(rows):
        raise UserError("No row has a label, so nothing was learned or saved. Add labels.")
    desk = _Desk(blank, passes or (1 if blank.plan.layout.advisers else PASSES_ALONE))
    with _workers() as pool:
        recipe = desk.choose(rows, pool)
        on_progress(0.6)
        masks = desk.scoring_masks(rows) if is_scored and test is None else []
        models = []
        for model in pool.map(lambda mask: desk.make(rows[~mask], recipe), [_none(rows), *masks]):
            models.append(model)
            on_progress(0.6 + 0.4 * len(models) / (1 + len(masks)))
    final, held_out = models[0], None
    if test is not None:
        held_out = _score("test", [(final, test)])
    elif masks:
        scored = [(model, rows[mask]) for model, mask in zip(models[1:], masks, strict=True)]
        held_out = _score("groups" if folds.has_groups(rows) else "stretches", scored)
    return Training(final, held_out)


def _none(rows: Rows) -> folds.Mask:
    return np.zeros(len(rows), bool)


def _score(
    how: Literal["test", "groups", "stretches"], scored: list[tuple[Model, Rows]]
) -> HeldOut:
    answers = np.concatenate([model.predict(held.x) for model, held in scored])
    return HeldOut(how, Rows.joined([held for _, held in scored]), answers, scored)


@contextmanager
def _workers() -> Iterator[Executor]:
    """Each fit has one thread, so that its bytes don't depend on the number of cores."""
    from threadpoolctl import threadpool_limits

    with (
        _ONE_AT_A_TIME,
        threadpool_limits(1, "blas"),
        warnings.catch_warnings(),
        ThreadPoolExecutor(min(os.cpu_count() or 1, folds.FOLDS + 1)) as pool,
    ):
        # A net is given a number of steps, and is not meant to converge in them.
        warnings.filterwarnings("ignore", module="sklearn")
        yield pool


class _Desk:
    def __init__(self, blank: Model, passes: int) -> None:
        self._blank, self._passes = blank, passes
        row = blank.learner_row
        self._classify = row.classes is not None
        self._categories = tuple(f.categories.capacity if f.categories else 0 for f in row.columns)

    def _problem(self, rows: Rows) -> Problem:
        blank = self._blank
        records = blank.stats().record_capacity
        spare = min(int(records * FITTED_SHARE), records - 2) * blank.ffi.sizeof("dfdt_record_t")
        room = Cost(spare, INSTRUCTIONS * max(blank.ram, DEFAULT_RAM) // DEFAULT_RAM)
        outputs = int(rows.y.max()) + 1 if self._classify else 1
        base = fitted.base_cost(outputs, len(self._categories))
        return Problem(rows, self._categories, self._classify, room.minus(base))

    def choose(self, rows: Rows, pool: Executor) -> Recipe | None:
        if not self._blank.plan.layout.advisers:
            return None
        rows = rows.shuffled()
        if folds.has_groups(rows):
            masks = folds.held_out(folds.by_group(rows, self._classify, CHOOSING_FOLDS), len(rows))
        else:
            count = CHOOSING_FOLDS if len(rows) < CHOOSING_FOLDS * ROWS_TO_CHOOSE else folds.FOLDS
            masks = folds.held_out(folds.by_stretch(rows, self._classify, count), ROWS_TO_CHOOSE)
        trials = [
            (
                self._problem(self._few(rows[~mask], MOST_TRIAL_ROWS)),
                self._few(rows[mask], MOST_HELD_ROWS),
            )
            for mask in masks
        ]
        return recipes.choose(trials, pool)

    def _few(self, rows: Rows, most: int) -> Rows:
        return gather(lambda: [rows], self._classify, most)

    def scoring_masks(self, rows: Rows) -> list[folds.Mask]:
        by = folds.by_group if folds.has_groups(rows) else folds.by_stretch
        return list(folds.held_out(by(rows, self._classify), ROWS_TO_SCORE))

    def make(self, rows: Rows, recipe: Recipe | None) -> Model:
        rows, model = rows.shuffled(), self._blank.copy()
        part = recipe and recipes.fit(self._problem(rows), recipe)
        tables = part.to_bytes() if part else b""
        if tables:
            model.lib.desk_make_room(model.c, -(-len(tables) // model.ffi.sizeof("dfdt_record_t")))
        weights = rows.weights / rows.weights.mean()  # the tree counts weight in rows
        for _ in range(self._passes):
            model.run(rows.x, rows.y, weights)
        if tables:
            model.lib.desk_install(model.c, tables, len(tables))
        model.wake()
        model.drifts.clear()
        return model
