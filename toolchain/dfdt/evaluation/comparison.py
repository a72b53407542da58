"""The DFDT paper's experiment: a grid of settings for each algorithm, and an efficiency score."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import product
from statistics import fmean, pstdev

from dfdt.codegen.shape import Shape
from dfdt.evaluation.trials import Result, Trial
from dfdt.schema import LearnerRow, Schema
from dfdt.settings import PAPER_ALGORITHMS, Settings, settings_for

GRACE_PERIODS = (100, 400, 1000)
TIE_THRESHOLDS = (0.01, 0.05, 0.1)


def grid(schema: Schema, algorithm: str, fixed: Mapping[str, object]) -> list[Settings]:
    """The paper's grid, less repeats. An algorithm from elsewhere is run as it is."""
    preset = settings_for(algorithm, fixed)
    if algorithm not in PAPER_ALGORITHMS:
        return [preset]
    # A compact tree keeps tau as a floor under the adaptive threshold. Others ignore it.
    ignores_tau = preset.adaptive_tie and not Shape.of(LearnerRow.of(schema), preset).compact
    points = product(GRACE_PERIODS, (preset.tau,) if ignores_tau else TIE_THRESHOLDS)
    runs = (settings_for(algorithm, {"grace_period": g, "tau": t, **fixed}) for g, t in points)
    return list(dict.fromkeys(runs))


def trials_for(
    schema: Schema, budgets: Mapping[str, int | None], fixed: Mapping[str, object]
) -> list[Trial]:
    return [
        Trial(settings, ram)
        for algorithm, ram in budgets.items()
        for settings in grid(schema, algorithm, fixed)
    ]


@dataclass(frozen=True)
class Efficiency:
    """Each is from 0, for the worst of the algorithms compared, to 1 for the best."""

    score: float
    memory: float
    time: float

    @property
    def overall(self) -> float:
        return fmean((self.score, self.memory, self.time))


@dataclass(frozen=True)
class Standing:
    """One algorithm on one file: means over its runs."""

    runs: list[Result]

    def mean(self, measure: str) -> float:
        return fmean(getattr(run, measure) for run in self.runs)

    @property
    def deviation(self) -> float:
        return pstdev(run.score for run in self.runs)

    @property
    def filled(self) -> bool:
        return any(run.filled for run in self.runs)


def standings(results: Sequence[Result]) -> dict[str, Standing]:
    found: dict[str, Standing] = {}
    for result in results:
        found.setdefault(result.settings.algorithm, Standing([])).runs.append(result)
    return found


def efficiencies(field: Mapping[str, Standing]) -> dict[str, Efficiency]:
    columns = (
        _merits([standing.mean(cost) for standing in field.values()])
        for cost in ("loss", "bytes_used", "seconds")
    )
    return {name: Efficiency(*merits) for name, *merits in zip(field, *columns, strict=True)}


def _merits(costs: list[float]) -> list[float]:
    best, worst = min(costs), max(costs)
    return [(worst - cost) / (worst - best) if worst > best else 1.0 for cost in costs]


def ranking(files: Sequence[Mapping[str, Efficiency]]) -> dict[str, Efficiency]:
    """Means over the files, the most efficient first: the paper's Table 4."""
    means = {
        name: Efficiency(
            fmean(file[name].score for file in files),
            fmean(file[name].memory for file in files),
            fmean(file[name].time for file in files),
        )
        for name in files[0]
    }
    return dict(sorted(means.items(), key=lambda item: -item[1].overall))
