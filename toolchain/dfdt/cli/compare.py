"""`toolchain compare`: rank algorithms as the DFDT paper does."""

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from dfdt.cli._choosing import (
    DATA,
    open_rows,
    result_json,
    score_heading,
    score_text,
    table_text,
    worker_options,
)
from dfdt.cli._options import FILE_OPTIONS, LEARNER_OPTIONS, SCHEMA_OPTIONS, gathering
from dfdt.cli.common import ModelOptions, json_option, print_json, progress, say
from dfdt.errors import UserError
from dfdt.inputs import DataPaths, shown
from dfdt.project.config import PROJECT_FILE, read_project
from dfdt.project.sources import data_path
from dfdt.schema import Schema

if TYPE_CHECKING:
    from dfdt.evaluation.comparison import Efficiency, Standing

_BUDGET = click.option(
    "--ram",
    metavar="SIZE",
    help="One budget for all. [default: ample for the paper's algorithms, 32k for the others]",
)
_WINDOW = click.option("--window", hidden=True)  # to be refused with the remedy
_options = partial(
    gathering,
    {"ram": _BUDGET, "set": LEARNER_OPTIONS["set"], "window": _WINDOW}
    | SCHEMA_OPTIONS
    | FILE_OPTIONS,
)


@click.command("compare")
@click.argument("data", nargs=-1, type=DATA)
@click.option(
    "--algorithm",
    "algorithms",
    metavar="NAMES",
    multiple=True,
    help="Names with commas between, or paper, or all. Repeatable. [default: paper]",
)
@_options
@worker_options
@json_option
def command(
    data: tuple[Path, ...],
    algorithms: tuple[str, ...],
    options: ModelOptions,
    jobs: int | None,
    scheduler: str | None,
    as_json: bool,
) -> None:
    """Rank algorithms by accuracy, memory and time, as the DFDT paper does.

    Each of the paper's algorithms runs over each DATA file with grace periods 100, 400 and 1000
    and tie thresholds 0.01, 0.05 and 0.1. The others run once, with their own settings.
    """
    from dfdt.evaluation.comparison import efficiencies, ranking, standings, trials_for
    from dfdt.evaluation.trials import TrialData
    from dfdt.evaluation.workers import run_trials, workers
    from dfdt.project.rivals import rival_budgets

    project = read_project()
    merged = options.over(project.options)
    if merged.has_window:
        raise UserError(
            "compare ranks algorithms on rows, and takes no window. On samples, run `toolchain "
            "tune --in-order --dry-run`, which also lists the best of each algorithm."
        )
    paths: tuple[DataPaths, ...] = data or (data_path(None),)
    budgets = rival_budgets(algorithms, options, project.options.ram)
    if PROJECT_FILE.exists():
        say(f"Using {PROJECT_FILE}, but not its algorithm or settings.")
    files, scored = [], []
    with workers(jobs, scheduler):
        for path in paths:
            say(shown(path))
            with open_rows(path, merged) as (table, _):
                stream = TrialData.of(table)
            trials = trials_for(stream.schema, budgets, options.settings)
            with progress("Comparing", len(trials) * len(stream.y)) as advance:
                field = standings(run_trials(stream, trials, advance))
            scored.append(efficiencies(field))
            about = {"file": path, "rows": len(stream.y), "task": stream.schema.task}
            files.append(about | {"algorithms": _field_json(stream.schema, field, scored[-1])})
            if not as_json:
                say(_describe_field(stream.schema, field, scored[-1]) + "\n")
    ranked = ranking(scored)
    if as_json:
        order = [{"algorithm": name, **_efficiency_json(each)} for name, each in ranked.items()]
        print_json({"files": files, "ranking": order})
    else:
        say(_describe_ranking(ranked))


def _describe_field(
    schema: Schema, field: dict[str, "Standing"], efficiency: dict[str, "Efficiency"]
) -> str:
    from dfdt.evaluation.trials import score_in

    rows = [["algorithm", "runs", score_heading(schema), "+-", "KiB used", "", "ms", "efficiency"]]
    rows += [
        [
            name,
            str(len(standing.runs)),
            score_text(schema, standing.mean("score")),
            score_text(schema, standing.deviation) if len(standing.runs) > 1 else "",
            f"{standing.mean('bytes_used') / 1024:,.1f}",
            "*" if standing.filled else "",
            f"{standing.mean('seconds') * 1000:,.1f}",
            f"{efficiency[name].overall:.2f}",
        ]
        for name, standing in field.items()
    ]
    baseline = score_in(next(iter(field.values())).runs[0].scores, "no_change_")
    rows.append(["no-change", "", score_text(schema, baseline), "", "", "", "", ""])
    filled = any(standing.filled for standing in field.values())
    return table_text(rows, "<>>>><>>") + ("\n  * held back by the budget" if filled else "")


def _describe_ranking(ranked: dict[str, "Efficiency"]) -> str:
    rows = [["algorithm", "efficiency", "score", "memory", "time"]]
    rows += [
        [name, *(f"{value:.2f}" for value in _efficiency_json(efficiency).values())]
        for name, efficiency in ranked.items()
    ]
    return "Ranking, from 0 for the worst of these to 1 for the best:\n" + table_text(rows, "<>>>>")


def _field_json(
    schema: Schema, field: dict[str, "Standing"], efficiency: dict[str, "Efficiency"]
) -> list[dict[str, Any]]:
    from dfdt.evaluation.trials import metric_of

    return [
        {
            "algorithm": name,
            metric_of(schema): standing.mean("score"),
            "deviation": standing.deviation,
            **{measure: standing.mean(measure) for measure in ("bytes_used", "nodes", "seconds")},
            "filled": standing.filled,
            "efficiency": efficiency[name].overall,
            "runs": [result_json(run) for run in standing.runs],
        }
        for name, standing in field.items()
    ]


def _efficiency_json(efficiency: "Efficiency") -> dict[str, float]:
    return {"efficiency": efficiency.overall, **vars(efficiency)}
