from pathlib import Path

import pytest

from learner.test_anomaly import FAULT, machine


def write(name, x, **constants):
    lines = [["a", "b", "c", "d", *constants], *([*row, *constants.values()] for row in x)]
    Path(name).write_text("".join(",".join(map(str, line)) + "\n" for line in lines))


@pytest.fixture(autouse=True)
def files(in_empty_folder):
    write("normal.csv", machine(1200, 0))
    write("faulty.csv", machine(90, 1, offset=FAULT))


def answers(toolchain, command):
    toolchain.ok(f"simulate {command} --predictions out.txt")
    return Path("out.txt").read_text().splitlines()


def test_a_file_with_no_labels_trains_a_detector(toolchain):
    found = toolchain.json("train normal.csv --task anomaly --test faulty.csv -o m.dfdt")
    assert (found["task"], found["features"], found["unfamiliar_in_test"]) == ("anomaly", 4, 1)
    assert 0 < found["unfamiliar"] <= 0.02
    assert answers(toolchain, "faulty.csv --model m.dfdt") == ["anomaly"] * 90
    assert "is watching" in toolchain.ok("inspect m.dfdt")
    why = toolchain.json("inspect m.dfdt a=101325 b=0 c=0 d=9")["prediction"]
    assert why["answer"] == "anomaly" and why["novelty"] > 1
    assert "d is high" in toolchain.ok("inspect m.dfdt a=101325 b=0 c=0 d=9")
    assert toolchain.json("simulate faulty.csv --model m.dfdt --novelty n.txt")["unfamiliar"] == 1
    assert min(map(float, Path("n.txt").read_text().split())) > 1
    toolchain.ok("generate m.dfdt --predict-only -o library")

    toolchain.ok("train faulty.csv --model m.dfdt -o m.dfdt")
    assert answers(toolchain, "faulty.csv --model m.dfdt").count("normal") > 80


@pytest.mark.parametrize("column, option", [("class", ""), ("state", "--label state")])
def test_a_label_is_left_out(toolchain, column, option):
    write("labelled.csv", machine(300, 0), **{column: "fine"})
    found = toolchain.json(f"train labelled.csv --task anomaly {option} -o m.dfdt")
    assert found["features"] == 4
    assert any(column in note for note in found["notes"])


def test_a_project_learns_its_first_rows_as_a_board_would(toolchain):
    toolchain.ok("init normal.csv --task anomaly --set learning_rows=300")
    lines = answers(toolchain, "")
    assert set(lines[:300]) == {""} and set(lines[400:]) == {"anomaly"}
    assert lines[300:400].count("normal") > 95
    toolchain.ok("generate --untrained -o library")


@pytest.mark.parametrize(
    "command", ["tune", "compare", "simulate --report r.html", "simulate --algorithm vfdt"]
)
def test_what_needs_a_tree_is_refused(toolchain, command):
    assert "anomaly detector" in toolchain.refuses(f"{command} normal.csv --task anomaly")
