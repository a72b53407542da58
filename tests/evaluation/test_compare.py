import sys
from itertools import product
from pathlib import Path
from statistics import fmean, pstdev

import pytest

from dfdt.evaluation import trials
from dfdt.evaluation.comparison import grid
from dfdt.model import Model
from dfdt.schema import Feature, Schema, Vocabulary
from dfdt.settings import PAPER_ALGORITHMS, settings_for

pytestmark = pytest.mark.usefixtures("board")

FEATURES = (Feature("a"), Feature("b"))
CLASSIFY = Schema(FEATURES, "y", Vocabulary(["off", "on"]))
REGRESS = Schema(FEATURES, "y", None)


def by_name(report, file=0):
    return {each["algorithm"]: each for each in report["files"][file]["algorithms"]}


def test_the_grid_is_the_papers_less_repeats():
    points = {(s.grace_period, s.tau) for s in grid(CLASSIFY, "vfdt", {})}
    assert points == set(product((100, 400, 1000), (0.01, 0.05, 0.1)))
    assert sum(len(grid(CLASSIFY, name, {})) for name in PAPER_ALGORITHMS) == 7 * 9 + 6 * 3
    assert len(grid(REGRESS, "vfdt-t", {})) == 9
    assert [s.tau for s in grid(CLASSIFY, "vfdt", {"tau": 0.2})] == [0.2] * 3
    assert grid(CLASSIFY, "dfdt-edge", {}) == [settings_for("dfdt-edge")]


def test_the_runs_that_are_skipped_would_be_repeats(board):
    x, y = board
    answers = [
        Model(CLASSIFY, settings_for("vfdt-gt", {"tau": tau})).run(x, y == "on").tobytes()
        for tau in (0.01, 10)
    ]
    assert answers[0] == answers[1]


def test_each_run_scores_as_simulate_does(toolchain):
    vfdt = by_name(toolchain.json("compare board.csv --algorithm vfdt --ram 32k"))["vfdt"]
    alone = [
        toolchain.json(
            f"simulate board.csv --algorithm vfdt --set grace_period={grace} --set tau={tau}"
        )["accuracy"]
        for grace, tau in product((100, 400, 1000), (0.01, 0.05, 0.1))
    ]
    assert [run["accuracy"] for run in vfdt["runs"]] == alone
    assert vfdt["accuracy"] == pytest.approx(fmean(alone))
    assert vfdt["deviation"] == pytest.approx(pstdev(alone)) != 0


def test_efficiency_is_the_mean_of_three_scaled_measures(toolchain, slope):
    report = toolchain.json("compare board.csv slope.csv --algorithm vfdt,vfdt-t,dfdt-edge")
    for file, (metric, sign) in enumerate([("accuracy", 1), ("mae", -1)]):
        field = by_name(report, file).values()
        for each in field:
            merits = []
            for key, way in ((metric, sign), ("bytes_used", -1), ("seconds", -1)):
                values = [way * other[key] for other in field]
                merits.append((way * each[key] - min(values)) / (max(values) - min(values)))
            assert each["efficiency"] == pytest.approx(fmean(merits))
    ranked = [each["efficiency"] for each in report["ranking"]]
    assert ranked == sorted(ranked, reverse=True)
    for each in report["ranking"]:
        per_file = [by_name(report, file)[each["algorithm"]]["efficiency"] for file in (0, 1)]
        assert each["efficiency"] == pytest.approx(fmean(per_file))


@pytest.mark.parametrize("algorithm", ["vfdt-t", "dfdt-edge", "hybrid-forest", "random-forest"])
def test_memory_is_what_is_in_use(board, algorithm):
    x, y = board
    model = Model(CLASSIFY, settings_for(algorithm))
    empty = trials.bytes_used(model)
    assert sum(part.bytes for part in model.plan.parts[-2:]) < empty < model.ram / 8
    model.run(x, y == "on")
    assert empty < trials.bytes_used(model) < model.plan.state_bytes
    if not model.settings.forest:
        stats = model.stats()
        counts = (stats.nodes, stats.active_leaves, stats.records)
        pools, fixed = model.plan.parts[:3], model.plan.parts[3:]
        pooled = sum(n * part.bytes // part.count for n, part in zip(counts, pools, strict=True))
        assert trials.bytes_used(model) == pooled + sum(part.bytes for part in fixed)


def test_the_default_budget_grows_until_it_does_not_bind(toolchain, monkeypatch):
    command = "compare board.csv --algorithm vfdt-t --set grace_period=20"
    assert "held back by the budget" in toolchain.ok(f"{command} --ram 1k")
    ample = by_name(toolchain.json(command))["vfdt-t"]
    monkeypatch.setattr(trials, "AMPLE_BUDGETS", (1024, 32768, 2**20))
    grown = by_name(toolchain.json(command))["vfdt-t"]
    assert not grown["filled"]
    assert (grown["runs"][0]["ram"], grown["accuracy"]) == (32768, ample["accuracy"])


def test_each_library_is_compiled_once(toolchain, monkeypatch):
    Path("cc").write_text(f'#!/bin/sh\necho >> "{Path.cwd()}/compiles"\nexec cc "$@"\n')
    Path("cc").chmod(0o755)
    monkeypatch.setenv("CC", str(Path("cc").resolve()))
    monkeypatch.setenv("DFDT_CACHE", str(Path("cache").resolve()))
    toolchain.ok("compare board.csv board.csv --algorithm vfdt,vfdt-g --ram 9876 --jobs 8")
    assert Path("compiles").read_text() == "\n" * 2


def test_one_row_and_one_algorithm(toolchain):
    Path("one.csv").write_text("a,b,y\n1.5,2.5,on\n")
    (only,) = toolchain.json("compare one.csv --algorithm vfdt")["ranking"]
    assert only["efficiency"] == 1


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("", "No data file"),
        ("board.csv gone.csv", "gone.csv"),
        ("board.csv --algorithm vfdt,c45", "no algorithm 'c45'"),
        ("board.csv --set tau=high", "tau can't be"),
        ("board.csv --algorithm dfdt-t --ram 100", "dfdt-t: A budget of 100"),
    ],
)
def test_mistakes_are_named(toolchain, arguments, message):
    assert message in toolchain.refuses(f"compare {arguments}")


def test_dask_is_optional(toolchain, monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    assert "distributed" in toolchain.refuses("compare board.csv --scheduler 127.0.0.1:8786")
