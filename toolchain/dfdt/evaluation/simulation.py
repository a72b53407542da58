"""Test-then-train over a stream, with labels as late, as rare or as finite as a device's."""

import time
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field

import numpy as np

from dfdt.evaluation.scores import Labels, Scores
from dfdt.model import Floats, Model


@dataclass(frozen=True)
class Labelling:
    """Which labels the learner gets, and when. Every row is scored regardless."""

    delay: int = 0
    every: int = 1
    freeze_after: int | None = None

    @property
    def is_complete(self) -> bool:
        return self.every == 1 and self.freeze_after is None

    def given(self, y: Labels, first_row: int) -> Labels:
        # A label that would arrive after the freeze is not given.
        end = (
            None
            if self.freeze_after is None
            else max(self.freeze_after - self.delay - first_row, 0)
        )
        chosen = slice(-first_row % self.every, end, self.every)
        labels = np.full_like(y, np.nan)
        labels[chosen] = y[chosen]
        return labels


@dataclass
class Simulation:
    scores: Scores
    frozen: Scores  # of the rows after the freeze alone
    labelling: Labelling = Labelling()
    rows: int = 0
    seconds: float = 0.0
    drifts: list[int] = field(default_factory=list)  # row numbers in this stream, from 1


def simulate(
    model: Model,
    batches: Iterable[tuple[Floats, Labels]],
    labelling: Labelling,
    on_predictions: Callable[[Labels], object],
) -> Simulation:
    outcome = Simulation(Scores(model.schema), Scores(model.schema), labelling)
    rows_before, drifts_before = model.stats().rows_seen, len(model.drifts)
    truth = np.empty(0, np.float32)
    started = 0.0

    def offered() -> Iterator[tuple[Floats, Labels]]:
        nonlocal truth, started
        for x, truth in batches:
            given = labelling.given(truth, outcome.rows)
            started = time.perf_counter()
            yield x, given

    if labelling.delay:
        answers = model.run_delayed(offered(), labelling.delay)
    else:
        answers = (model.run(x, y) for x, y in offered())
    for predictions in answers:
        outcome.seconds += time.perf_counter() - started
        outcome.scores.add(truth, predictions)
        if labelling.freeze_after is not None:
            frozen = slice(max(labelling.freeze_after - outcome.rows, 0), None)
            outcome.frozen.add(truth[frozen], predictions[frozen])
        outcome.rows += len(predictions)
        on_predictions(predictions)
    outcome.drifts = [row - rows_before for row in model.drifts[drifts_before:]]
    return outcome
