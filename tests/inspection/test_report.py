import os
import subprocess
import sys
import tracemalloc
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

from dfdt.data import open_table
from dfdt.data.synthetic import sensor_schema, sensor_stream
from dfdt.evaluation.simulation import Labelling, simulate
from dfdt.inspection.axes import Axis, round_range
from dfdt.inspection.history import History
from dfdt.inspection.report import render_report
from dfdt.model import Model
from dfdt.settings import settings_for


def run(table, labelling):
    model = Model(table.schema, settings_for("dfdt-edge"))
    history, said = History(model, table), []

    def take(predictions):
        history.add(predictions)
        said.extend(predictions)

    simulate(model, history.batches(), labelling, take)
    return history, np.array(said), np.concatenate([y for _, y in table.batches()])


def test_simulate_scores_a_regression_file(toolchain, levels):
    found = toolchain.json("simulate levels.csv --predictions said.txt")
    said = np.array([float(line or 0) for line in Path("said.txt").read_text().splitlines()])
    assert (found["task"], found["rows"]) == ("regress", len(levels))
    assert "accuracy" not in found
    assert found["mae"] == pytest.approx(np.abs(said - levels).mean(), rel=1e-4)
    assert found["rmse"] == pytest.approx(np.sqrt(np.square(said - levels).mean()), rel=1e-4)
    assert found["no_change_mae"] == pytest.approx(np.abs(np.diff(levels, prepend=0)).mean())
    assert found["mae"] < found["running_mean_mae"] / 4
    assert f"{found['mae']:.5g}  rmse" in toolchain.ok("simulate levels.csv")


@pytest.mark.parametrize("options", ["", "--label-delay 70 --label-every 3 --freeze-after 60%"])
def test_a_report_changes_no_result(toolchain, pump, options):
    plain = toolchain.json(f"simulate pump.csv --predictions a.txt {options}")
    reported = toolchain.json(f"simulate pump.csv --predictions b.txt --report r.html {options}")
    assert plain | {"seconds": 0} == reported | {"seconds": 0}
    assert Path("a.txt").read_text() == Path("b.txt").read_text()
    assert f"{plain['accuracy']:.2%}" in Path("r.html").read_text(encoding="utf-8")


def test_simulate_loads_nothing_of_the_report_unless_asked(pump):
    def imports(*options):
        command = [
            sys.executable,
            "-c",
            "from dfdt.cli import main; main()",
            "simulate",
            "pump.csv",
        ]
        environment = os.environ | {"PYTHONPROFILEIMPORTTIME": "1"}
        done = subprocess.run(
            [*command, *options], env=environment, capture_output=True, check=True
        )
        return done.stderr

    assert b"dfdt.inspection" not in imports()
    assert b"dfdt.inspection" in imports("--report", "r.html")


@pytest.mark.parametrize("delay", [0, 50])
def test_the_history_holds_what_happened_in_each_window(pump, delay):
    with open_table("pump.csv") as table:
        history, said, y = run(table, Labelling(delay))
    hits = [said == y, np.diff(y, prepend=-1) == 0, y == np.bincount(y.astype(int)).argmax()]
    for mark in history.marks:
        assert mark.totals == pytest.approx([hit[: mark.rows].sum() for hit in hits])
    assert history.marks[-1].rows == len(y)
    nodes, stats = [mark.pools["nodes"] for mark in history.marks], history.model.stats()
    assert nodes[0] < nodes[len(nodes) // 2] < nodes[-1] == stats.nodes / stats.node_capacity
    expected = [[((y == a) & (said == b)).sum() for b in range(4)] for a in range(4)]
    assert history.answers.counts[:4, :4].tolist() == expected
    assert history.answers.counts[:, -1].sum() == delay + 1


def test_the_history_of_a_regression(levels):
    with open_table("levels.csv") as table:
        history, said, y = run(table, Labelling())
    errors = np.abs(np.nan_to_num(said) - y)
    for mark in history.marks:
        assert mark.totals[0] == pytest.approx(errors[: mark.rows].sum(), rel=1e-4)
    assert len(history.answers.pairs) >= 999
    assert set(history.answers.pairs) <= set(zip(y.tolist(), said.tolist(), strict=True))


def test_rare_classes_share_a_row_of_the_matrix(toolchain, write_csv):
    codes = [*range(150), *list(range(50, 150)) * 3]
    write_csv("many.csv", ["x", "class"], [[code + 0.5, f"c{code}"] for code in codes])
    with open_table("many.csv") as table:
        confusion = run(table, Labelling())[0].answers
    assert set(confusion.names) == {f"c{code}" for code in range(50, 150)}
    assert confusion.counts.sum(axis=1).tolist() == [4] * 100 + [50]
    toolchain.ok("simulate many.csv --report r.html")
    assert "(other classes)" in Path("r.html").read_text(encoding="utf-8")


def test_memory_and_size_do_not_grow_with_the_rows():
    def measure(copies):
        batch, schema = sensor_stream(20_000), sensor_schema()
        table = SimpleNamespace(rows=20_000 * copies, batches=lambda: [batch] * copies)
        model = Model(schema, settings_for("dfdt-edge"))
        tracemalloc.start()
        history = History(model, table)
        outcome = simulate(model, history.batches(), Labelling(), history.add)
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        outcome.drifts = list(range(1, table.rows, 100))
        return peak, len(render_report("rows", history, outcome, Labelling(), []))

    (short_peak, short_size), (long_peak, long_size) = measure(10), measure(100)
    assert long_peak < short_peak + 1_000_000  # under a byte for each further row
    assert long_size < 1.1 * short_size < 200_000


@pytest.mark.parametrize(
    ("labels", "task"),
    [
        (["a", "a"], "classify"),
        ([0, 0, 0], "regress"),
        ([-3e-7, 1e30, "", 1e30], "regress"),
        ([5.5], "regress"),
    ],
)
def test_odd_runs_give_a_page(toolchain, write_csv, labels, task):
    write_csv("odd.csv", ["x", "y"], [[row + 0.5, label] for row, label in enumerate(labels)])
    toolchain.ok(f"simulate odd.csv --task {task} --report r.html")
    page = Path("r.html").read_text(encoding="utf-8")
    assert "<polyline" in page.split('id="pools"')[0]
    assert "nan" not in page


def test_a_run_with_no_labels_gives_a_page(toolchain, pump, write_csv):
    toolchain.ok("train pump.csv -o m.dfdt --in-order")
    header, *rows = (line.split(",")[:-1] for line in Path("pump.csv").read_text().splitlines())
    write_csv("bare.csv", header, rows)
    toolchain.ok("simulate bare.csv --model m.dfdt --report r.html")
    assert "nothing to score" in Path("r.html").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("--report pump.csv", "would be overwritten"),
        ("--report first.csv", "must end in .html"),
        ("--report m.dfdt", "path of a model"),
        ("--report r.html --predictions r.html", "its own file"),
    ],
)
def test_a_report_overwrites_nothing_else(toolchain, pump, options, cause):
    assert cause in toolchain.refuses(f"simulate pump.csv {options}")


@pytest.mark.parametrize("span", [(0, 1), (0.95, 1), (-3e-7, 2e-7), (7, 7), (0, 0), (1, 3e38)])
def test_an_axis_holds_its_values_and_has_distinct_ticks(span):
    axis = Axis(*round_range(*span), 0, 100)
    assert 0 <= axis.at(span[0]) <= axis.at(span[1]) <= 100
    assert 2 <= len({label for _, label in axis.ticks}) == len(axis.ticks) <= 8
