import gzip
import json
import os
import pty
import select
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from dfdt.cli import _output
from dfdt.evaluation.scores import Scores
from dfdt.evaluation.simulation import Labelling
from dfdt.schema import Feature, Schema, Vocabulary

NAN = float("nan")


def lines(name):
    return Path(name).read_text().splitlines()


def test_the_scores_are_those_of_the_predictions(toolchain, pump):
    result = toolchain.json("simulate pump.csv --predictions p.txt")
    predictions, labels = np.array(lines("p.txt")), np.array(pump)
    assert predictions[0] == ""
    assert result["accuracy"] == (predictions == labels).mean() > 0.85
    assert result["no_change_accuracy"] == (labels[1:] == labels[:-1]).sum() / 4000
    assert result["majority_accuracy"] == (labels == "healthy").mean()
    assert (result["rows"], result["features"]) == (4000, 6)
    assert result["state_bytes"] == sum(part["bytes"] for part in result["plan"]) <= 32768
    assert {"nodes", "active_leaves", "seconds", "drifts", "kappa", "kappa_t"} < result.keys()

    text = toolchain.ok("simulate pump.csv")
    for shown in ("task classify", "32,768 bytes", f"{result['accuracy']:.2%}", "no-change"):
        assert shown in text


def test_a_late_label_is_not_known_early(toolchain, pump):
    toolchain.ok("simulate pump.csv --label-delay 50 --predictions p.txt")
    assert [bool(line) for line in lines("p.txt")[:53]] == [False] * 51 + [True] * 2


@pytest.mark.parametrize("freeze", ["2000", "50%"])
def test_a_frozen_model_predicts_as_if_labels_had_stopped(toolchain, pump, freeze):
    unlabelled = [line.rpartition(",")[0] + "," for line in lines("second.csv")[1:]]
    Path("stopped.csv").write_text("\n".join(lines("first.csv") + unlabelled))
    stopped = toolchain.json("simulate stopped.csv --predictions stopped.txt")
    frozen = toolchain.json("simulate pump.csv --predictions frozen.txt --freeze-after", freeze)
    assert lines("frozen.txt") == lines("stopped.txt")
    assert (stopped["rows"], stopped["labelled_rows"], frozen["labelled_rows"]) == (
        4000,
        2000,
        4000,
    )
    late = np.array(lines("frozen.txt")[2000:]) == pump[2000:]
    assert frozen["after_freeze"]["accuracy"] == late.mean()


def test_rare_labels_teach_less_but_every_row_is_scored(toolchain, pump):
    rare = toolchain.json("simulate pump.csv --label-every 500")
    assert rare["labelled_rows"] == 4000
    assert rare["accuracy"] < toolchain.json("simulate pump.csv")["accuracy"] - 0.1


@pytest.mark.parametrize(
    ("labelling", "given"),
    [
        (Labelling(every=3), [0, 3, 6, 9]),
        (Labelling(freeze_after=0), []),
        (Labelling(every=2, freeze_after=9, delay=3), [0, 2, 4]),
    ],
)
def test_which_labels_are_given_does_not_depend_on_batches(labelling, given):
    y = np.arange(10, dtype=np.float32)
    labels = np.hstack([labelling.given(y[start : start + 4], start) for start in (0, 4, 8)])
    assert labels[~np.isnan(labels)].tolist() == given


def summary(classes, y, predictions):
    scores = Scores(Schema((Feature("x"),), "y", classes))
    for part in (slice(2), slice(2, None)):
        scores.add(np.float32(y[part]), np.float32(predictions[part]))
    return scores.summary()


def test_scores_worked_by_hand():
    classes = Vocabulary("ab")
    assert summary(classes, [0, 0, NAN, 0, 1, 1], [NAN, 0, 1, 0, 0, 1]) == pytest.approx(
        {
            "accuracy": 0.6,
            "no_change_accuracy": 0.6,
            "majority_accuracy": 0.6,
            "kappa": 2 / 7,
            "kappa_t": 0,
        }
    )
    assert summary(None, [2, 4, NAN, 9], [NAN, 3, 1, 7]) == pytest.approx(
        {"mae": 5 / 3, "rmse": 3**0.5, "no_change_mae": 3, "running_mean_mae": 10 / 3}
    )
    assert set(summary(classes, [NAN], [0]).values()) == {None}


def test_standard_input_gives_what_the_file_gives(toolchain, pump):
    command = [sys.executable, "-c", "from dfdt.cli import main; main()", "simulate", "-", "--json"]
    piped = gzip.compress(Path("pump.csv").read_bytes())
    result = json.loads(
        subprocess.run(command, input=piped, capture_output=True, check=True).stdout
    )
    assert result | {"seconds": 0} == toolchain.json("simulate pump.csv") | {"seconds": 0}


def test_help_imports_nothing_heavy():
    code = (
        "import sys, dfdt.cli as c; c.toolchain(['-h'], standalone_mode=False); print(*sys.modules)"
    )
    words = set(subprocess.check_output([sys.executable, "-c", code], text=True).split())
    assert {"init", "simulate", "train", "generate"} < words
    assert not words & {"numpy", "pyarrow", "rich", "jinja2", "cffi"}


def test_a_long_run_on_a_terminal_shows_a_bar(monkeypatch):
    monkeypatch.setattr(_output, "_SECONDS_BEFORE_A_BAR", -1)
    monkeypatch.setenv("TERM", "xterm")
    screen, terminal = pty.openpty()
    with os.fdopen(screen, "rb", 0) as shown, os.fdopen(terminal, "w") as stderr:
        monkeypatch.setattr(sys, "stderr", stderr)
        with _output.progress("Learning", 5000) as advance:
            advance(1234)
            seen = b""
            while b"25%" not in seen and select.select([shown], [], [], 10)[0]:
                seen += shown.read(4096)
        assert b"25%" in seen


def test_users_text_stays_text(toolchain):
    Path("odd.csv").write_text('"[red]\x1b[2J",y\n' + '1.5,"a\nb\x1b[2J"\n' * 5)
    text = toolchain.ok("simulate odd.csv --predictions p.txt")
    assert "[red]" in text
    assert "\x1b" not in text
    assert lines("p.txt") == ["", *[r"a\nb\x1b[2J"] * 4]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("", "No data file"),
        ("absent.csv", "absent.csv: No such file"),
        ("pump.csv --ram 10", "bytes"),
        ("pump.csv --ram lots", "not a size"),
        ("pump.csv --algorithm oak", "dfdt-edge"),
        ("pump.csv --set grace", "KEY=VALUE"),
        ("pump.csv --set grace=1", "grace_period"),
        ("pump.csv --label state", "'condition'"),
        ("pump.csv --task regress", "line 2, column 'condition'"),
        ("pump.csv --freeze-after 0.7", "70%"),
        ("pump.csv --label-every 0", "range"),
        ("pump.csv --delimiter ab", "one character"),
        ("pump.csv --encoding morse", "no encoding"),
        ("pump.csv --predictions pump.csv", "overwritten"),
        ("pump.csv --predictions m.dfdt", "model"),
        ("m.dfdt", "not data"),
    ],
)
def test_a_mistake_ends_in_one_message(toolchain, pump, arguments, message):
    assert message in toolchain.refuses(f"simulate {arguments}")


def test_predictions_can_have_standard_output_to_themselves(toolchain, pump):
    toolchain.ok("simulate first.csv --predictions p")
    assert toolchain.ok("simulate first.csv --predictions -") == Path("p").read_text()
    assert "Give --predictions a file" in toolchain.refuses("simulate --predictions - --json")
    assert not Path("-").exists()


def test_an_error_that_is_mostly_the_first_rows_is_explained(toolchain):
    Path("air.csv").write_text("x,pascal\n" + "2.5,101325.5\n" * 100)
    text = toolchain.ok("simulate air.csv")
    assert "mean abs. error     1013.3" in text
    assert "After that, the mean abs. error is 0." in text
