from pathlib import Path
from xml.etree import ElementTree

import pytest

from dfdt.data.synthetic import sensor_schema
from dfdt.model import Model
from dfdt.settings import settings_for

ROW = "vibration=4.4 temperature=46 current=4.4 pressure=2.2 valve_open=1 speed=medium"


@pytest.fixture
def model(toolchain, pump):
    toolchain.ok("train pump.csv -o m.dfdt --in-order")
    return Model.load("m.dfdt")


def test_the_text_and_the_json_tell_of_the_same_model(toolchain, model):
    text, found = toolchain.ok("inspect m.dfdt --nodes all"), toolchain.json("inspect m.dfdt")
    (tree,) = found["trees"]
    assert found["nodes"] == len(tree["nodes"]) == model.stats().nodes
    assert f"{found['nodes']} of {model.plan.pools.nodes:,} in use" in text
    assert sum(part["bytes"] for part in found["plan"]) == found["state_bytes"]
    shown = [line.split(" -> ")[1].split()[0] for line in text.splitlines() if " -> " in line]
    assert shown == [node["answer"] for node in tree["nodes"] if "answer" in node]
    attempt = tree["latest_attempt"]
    for name in ("best_merit", "second_merit", "gap", "epsilon", "tau"):
        assert f"{name.replace('_', ' '):<14}{attempt[name]:.4g}" in text


def test_the_json_is_enough_to_follow_a_row(toolchain, model):
    found = toolchain.json(f"inspect m.dfdt {ROW}")
    nodes = {node["id"]: node for node in found["trees"][0]["nodes"]}
    row, node, path = dict(pair.split("=") for pair in ROW.split()), nodes[0], []
    while "feature" in node:
        value = row[node["feature"]]
        yes = float(value) > node["threshold"] if "threshold" in node else value == node["category"]
        node = nodes[node["yes" if yes else "no"]]
        path.append(node["id"])
    assert path == [step["to"] for step in found["prediction"]["path"]] != []


def test_a_row_gets_the_prediction_that_simulate_gives_it(toolchain, model, write_csv):
    names, values = zip(*(pair.split("=") for pair in ROW.split()), strict=True)
    write_csv("row.csv", names, [values])
    toolchain.ok("simulate row.csv --model m.dfdt --predictions said.txt")
    assert Path("said.txt").read_text() == "cavitation\n"
    text = toolchain.ok(f"inspect m.dfdt {ROW}")
    assert text.startswith("Prediction: cavitation\n")
    assert "the leaf's majority" in text
    assert "missing from the row" not in text
    shares = toolchain.json(f"inspect m.dfdt {ROW}")["prediction"]["probabilities"]
    assert sum(shares.values()) == pytest.approx(1, abs=1e-3)


def test_a_row_is_not_swayed_by_the_last_label_of_training(toolchain, write_csv):
    write_csv("runs.csv", ["x", "y"], [[row % 7, "ab"[row // 50 % 2]] for row in range(3000)])
    toolchain.ok("train runs.csv -o m.dfdt --in-order")
    model = Model.load("m.dfdt")
    shares = [
        toolchain.json(f"inspect m.dfdt x=3 {option}")["prediction"]["probabilities"]["b"]
        for option in ("", "--timeless")
    ]
    assert shares == [model.predict_proba([[3]])[0, 1]] * 2


def test_values_are_spelled_as_in_a_file(toolchain, model):
    plain = toolchain.json("inspect m.dfdt vibration=4.4 valve_open=1")["prediction"]
    assert plain["missing"] == ["temperature", "current", "pressure", "speed"]
    other = "inspect m.dfdt VIBRATION=4,4 valve_open=true speed= current=NA"
    assert toolchain.json(other)["prediction"] == plain


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("m.dfdt vibration", "NAME=VALUE"),
        ("m.dfdt vibes=1", "no feature 'vibes'. Use 'vibration'"),
        ("m.dfdt vibration=1 Vibration=2", "given twice"),
        ("m.dfdt vibration=loud", "can't be 'loud'"),
        ("m.dfdt vibration=1,234", "can't be '1,234'"),
        ("m.dfdt vibration=1e39", "3.4e38"),
        ("m.dfdt valve_open=2", "0 or 1"),
        ("m.dfdt speed=fast", "no category 'fast'. Use 'high'"),
        ("m.dfdt --tree 2", "has 1 tree"),
        ("m.dfdt --nodes 0", "or all"),
        ("m.dfdt --svg m.dfdt", "would be overwritten"),
        ("m.dfdt --svg pump.csv", "must end in .svg"),
        ("pump.csv", "toolchain train"),
        ("absent.dfdt", "absent.dfdt"),
    ],
)
def test_mistakes_are_named(toolchain, model, arguments, cause):
    assert cause in toolchain.refuses(f"inspect {arguments}")


@pytest.mark.parametrize("algorithm", ["dfdt-edge", "hybrid-forest"])
def test_a_model_that_has_learned_nothing(toolchain, algorithm):
    Model(sensor_schema(), settings_for(algorithm)).save("new.dfdt")
    assert "every row -> no prediction" in toolchain.ok("inspect new.dfdt --svg new.svg")
    assert "Votes" not in toolchain.ok(f"inspect new.dfdt {ROW}")
    prediction = toolchain.json(f"inspect new.dfdt {ROW}")["prediction"]
    assert (prediction["answer"], prediction["probabilities"]) == (None, {})


def test_a_weak_tree_is_shown_with_the_columns_that_it_sees(toolchain, pump):
    toolchain.ok("train pump.csv -o f.dfdt --in-order --algorithm hybrid-forest")
    trees = toolchain.json("inspect f.dfdt")["trees"]
    for tree in trees:
        asked = {node["feature"] for node in tree["nodes"] if "feature" in node}
        assert set() < asked <= set(tree["features"])
    assert len(trees[2]["features"]) == 2
    assert f"Weak tree 3: {len(trees[2]['nodes'])} nodes" in toolchain.ok("inspect f.dfdt --tree 3")
    text = toolchain.ok(f"inspect f.dfdt {ROW} --tree 3")
    assert text.count("recent error") == len(trees)
    assert "Path through weak tree 3" in text


def test_a_regression_model(toolchain, levels):
    toolchain.ok("train levels.csv -o r.dfdt --in-order")
    assert "|- inflow <= 0." in toolchain.ok("inspect r.dfdt --nodes 3")
    text = toolchain.ok("inspect r.dfdt inflow=0.9 rain=0.5")
    assert float(text.split()[1]) == pytest.approx(11.5, abs=0.5)
    assert "the leaf's mean" in text


def test_names_stay_text(toolchain, markup):
    header, classes = markup
    toolchain.ok("train markup.csv -o m.dfdt --in-order")
    pairs = [f"{name}=0.9" for name in header[:2]]
    for text in (
        toolchain.ok("inspect m.dfdt --svg t.svg"),
        toolchain.ok("inspect m.dfdt", *pairs),
    ):
        assert f"{header[0]} > 0." in text
        assert "-> '\"><hr>\\x1b[2J\\nb (" in text
    assert toolchain.json("inspect m.dfdt", *pairs)["prediction"]["answer"] == classes[1]
    drawn = {element.text for element in ElementTree.parse("t.svg").findall(".//{*}text")}
    assert {*header[:2], classes[0]} <= drawn
