"""Pick settings on a stream's earlier rows, and score the pick on its later ones."""

import math
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from statistics import fmean, stdev

from dfdt.codegen.plan import plan_bytes
from dfdt.errors import UserError
from dfdt.evaluation.search import Search, fits
from dfdt.evaluation.trials import Result, Trial, TrialData
from dfdt.evaluation.workers import run_trials
from dfdt.settings import DEFAULT_ALGORITHM, Settings, settings_for
from dfdt.text import counted

PICKING_SHARE = 0.7
FEWEST_ROWS = 30
STANDARD_ERRORS = 2
BUDGET_FACTORS = (1 / 8, 1 / 4, 1 / 2, 1, 2, 4)


@dataclass(frozen=True)
class Tuning:
    picking_rows: int
    later_rows: int
    tried: list[Result]  # on the earlier rows, the best first; the rest are on the later rows
    pick: Result
    start: Result
    default: Result | None  # None if it does not fit
    sizes: list[Result]  # of `chosen`

    @property
    def chosen(self) -> Result:
        return _chosen(self.pick, self.start)


def tune(
    stream: TrialData,
    start: Settings,
    ram: int,
    algorithms: Iterable[str],
    fixed: Mapping[str, object],
    advance: Callable[[int], object] = lambda rows: None,
) -> Tuning:
    """`start` is what a pick has to beat, and `fixed` are settings that must not change."""
    labelled = stream.labelled
    if len(labelled) < FEWEST_ROWS:
        raise UserError(
            f"The data has {counted(len(labelled), 'labelled row')}, too few to pick on some and "
            f"score on others. Give at least {FEWEST_ROWS}."
        )
    plan_bytes(stream.schema, start, ram)  # names the minimum if the budget is under it
    picking_rows = int(PICKING_SHARE * len(labelled))
    cut = int(labelled[picking_rows])
    earlier = replace(stream, x=stream.x[:cut], y=stream.y[:cut])
    tried = Search(earlier, ram, fixed, advance).run(start, algorithms)
    to_beat = next(result for result in tried if result.settings == start)
    pick = next((result for result in tried if clearly_beats(result, to_beat)), to_beat).settings

    def score_later(trials: list[Trial]) -> list[Result]:
        fitting = [t for t in trials if t.ram and fits(stream.schema, t.settings, t.ram)]
        return run_trials(replace(stream, scored_from=cut), fitting, advance)

    rivals = (pick, start, settings_for(DEFAULT_ALGORITHM))
    picked, started, *default = score_later([Trial(settings, ram) for settings in rivals])
    chosen = _chosen(picked, started).settings
    sizes = score_later([Trial(chosen, int(ram * factor)) for factor in BUDGET_FACTORS])
    later_rows = len(labelled) - picking_rows
    return Tuning(
        picking_rows, later_rows, tried, picked, started, next(iter(default), None), sizes
    )


def clearly_beats(challenger: Result, holder: Result) -> bool:
    """The best of many tries leads by luck alone, so a lead must hold from stretch to stretch."""
    pairs = zip(holder.stretch_losses, challenger.stretch_losses, strict=True)
    leads = [held - challenged for held, challenged in pairs]
    return fmean(leads) > STANDARD_ERRORS * stdev(leads) / math.sqrt(len(leads))


def _chosen(pick: Result, start: Result) -> Result:
    return pick if pick.loss <= start.loss else start
