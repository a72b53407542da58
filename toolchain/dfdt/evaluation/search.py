"""The search for settings. A switch costs a compile and a number does not, so few switches are
tried and many numbers."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field

from dfdt.codegen.plan import plan_bytes
from dfdt.errors import UserError
from dfdt.evaluation.trials import Data, Result, Trial, clearly_beats
from dfdt.evaluation.workers import run_trials
from dfdt.schema import Schema
from dfdt.settings import DEFAULT_ALGORITHM, Settings, settings_for

ALGORITHMS = (DEFAULT_ALGORITHM, "hybrid-forest", "random-forest", "vfdt-t", "dfdt-gte", "vfdt")
# How readily a tree splits matters so much that algorithms are not judged on their presets alone.
EAGERNESS: Sequence[dict[str, object]] = (
    {"grace_period": 25, "delta": 0.01, "tau": 0.5},
    {"grace_period": 100, "delta": 1e-5, "tau": 0.1},
)
SWITCHES: dict[str, Sequence[object]] = {
    "leaf_prediction": ("mix", "nba", "mc"),
    "drift_detector": ("adwin", None),
    "split_criterion": ("info_gain", "gini"),
    "adaptive_grace": (True, False),
    "n_splits": (16,),
}
NUMBERS: dict[str, Sequence[object]] = {
    "grace_period": (10, 25, 50, 100, 200, 400, 1000),
    "tau": (0.01, 0.05, 0.1, 0.25, 0.5, 1),
    "delta": (1e-7, 1e-5, 1e-3, 0.01, 0.1),
    "min_branch_fraction": (0.01, 0.03, 0.1, 0.2),
}
FINALISTS = 2

Choice = tuple[str, Mapping[str, object]]


def fits(schema: Schema, settings: Settings, ram: int) -> bool:
    try:
        plan_bytes(schema, settings, ram)
    except UserError:
        return False
    return True


@dataclass
class Search:
    data: Data
    ram: int
    fixed: Mapping[str, object]
    advance: Callable[[int], object]
    tried: dict[Settings, Result] = field(default_factory=dict)

    def run(self, start: Settings, algorithms: Sequence[str]) -> list[Result]:
        """All that was tried, the best first. Settings that are not searched stay as in `start`."""
        kept = {k: v for k, v in start.overrides.items() if k not in SWITCHES | NUMBERS}
        self._try([(start.algorithm, start.overrides), *((name, kept) for name in algorithms)])
        ranked = self._ranked()
        # Beside a fitted part, a tree's settings hardly move the shipped score.
        fitted = [result for result in ranked if result.has_fitted_part]
        if fitted and not clearly_beats(ranked[0], fitted[0]):
            return ranked
        settled = {result.settings.algorithm for result in fitted}
        trees = [name for name in algorithms if name not in settled]
        self._try((name, kept | eagerness) for name in trees for eagerness in EAGERNESS)
        self._vary(self._leaders(1), SWITCHES)
        for name, values in NUMBERS.items():
            self._vary(self._leaders(FINALISTS), {name: values})
        return self._ranked()

    def _ranked(self) -> list[Result]:
        return sorted(self.tried.values(), key=lambda result: result.loss)

    def _leaders(self, count: int) -> list[Settings]:
        """The best settings for each of the best libraries."""
        best: dict[object, Settings] = {}
        for result in self._ranked():
            if result.has_fitted_part:
                continue
            best.setdefault(
                (result.settings.forest, *result.settings.switches.values()), result.settings
            )
        return list(best.values())[:count]

    def _vary(self, leaders: list[Settings], options: Mapping[str, Sequence[object]]) -> None:
        self._try(
            (leader.algorithm, leader.overrides | {name: value})
            for leader in leaders
            for name, values in options.items()
            for value in values
        )

    def _try(self, choices: Iterable[Choice]) -> None:
        trials = []
        for algorithm, overrides in choices:
            with suppress(UserError):  # not every switch goes with every algorithm
                settings = settings_for(algorithm, {**overrides, **self.fixed})
                if settings not in self.tried and fits(self.data.schema, settings, self.ram):
                    trials.append(Trial(settings, self.ram))
        for result in run_trials(self.data, trials, self.advance):
            self.tried[result.settings] = result
