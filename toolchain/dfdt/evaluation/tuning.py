"""Pick settings on some of the rows, and score the pick on the rest."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

from dfdt.codegen.plan import plan_bytes
from dfdt.errors import UserError
from dfdt.evaluation.search import Search, fits
from dfdt.evaluation.trials import Data, Result, Trial, clearly_beats
from dfdt.evaluation.workers import run_trials
from dfdt.settings import DEFAULT_ALGORITHM, Settings, settings_for
from dfdt.text import counted

FEWEST_ROWS = 30
BUDGET_FACTORS = (1 / 8, 1 / 4, 1 / 2, 1, 2, 4)


@dataclass(frozen=True)
class Tuning:
    picking_rows: int
    later_rows: int
    tried: list[Result]  # on the picking rows, the best first; the rest are on the later rows
    pick: Result
    start: Result
    default: Result | None  # None if it does not fit
    sizes: list[Result]  # of `chosen`

    @property
    def chosen(self) -> Result:
        return _chosen(self.pick, self.start)


def tune(
    data: Data,
    start: Settings,
    ram: int,
    algorithms: Sequence[str],
    fixed: Mapping[str, object],
    advance: Callable[[int], object] = lambda rows: None,
) -> Tuning:
    """`start` is what a pick has to beat, and `fixed` are settings that must not change."""
    if data.scored_rows < FEWEST_ROWS:
        raise UserError(
            f"The data has {counted(data.scored_rows, 'labelled row')}, too few to pick on some "
            f"and score on others. Give at least {FEWEST_ROWS}."
        )
    plan_bytes(data.schema, start, ram)  # names the minimum if the budget is under it
    picking, later = data.split()
    tried = Search(picking, ram, fixed, advance).run(start, algorithms)
    to_beat = next(result for result in tried if result.settings == start)
    better = [result for result in tried if clearly_beats(result, to_beat)] or [to_beat]
    pick = (_simplest(better) if data.is_shipped else better[0]).settings

    def score_later(trials: list[Trial]) -> list[Result]:
        fitting = [t for t in trials if t.ram and fits(data.schema, t.settings, t.ram)]
        return run_trials(later, fitting, advance)

    rivals = (pick, start, settings_for(DEFAULT_ALGORITHM, start.windowing))
    picked, started, *default = score_later([Trial(settings, ram) for settings in rivals])
    chosen = _chosen(picked, started).settings
    sizes = score_later([Trial(chosen, int(ram * factor)) for factor in BUDGET_FACTORS])
    return Tuning(
        picking.scored_rows,
        later.scored_rows,
        tried,
        picked,
        started,
        next(iter(default), None),
        sizes,
    )


def _simplest(ranked: list[Result]) -> Result:
    """A setting that gains nothing is not worth writing down."""
    as_good = (result for result in ranked if not clearly_beats(ranked[0], result))
    return min(as_good, key=lambda result: len(result.settings.overrides))


def _chosen(pick: Result, start: Result) -> Result:
    return pick if pick.loss < start.loss else start
