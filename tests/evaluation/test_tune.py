from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

from dfdt.evaluation.tuning import clearly_beats
from dfdt.project.config import read_project

pytestmark = pytest.mark.usefixtures("board")

# Each switch that is held fixed spares a compile.
FIXED = (
    "leaf_prediction=mc drift_detector=none split_criterion=gini adaptive_grace=false n_splits=8"
)
QUICK = "--algorithm vfdt" + "".join(f" --set {pair}" for pair in FIXED.split())


def test_later_commands_use_the_pick_and_score_as_it_said(toolchain, board):
    report = toolchain.json(f"tune board.csv {QUICK} --ram 8k")
    assert (report["picking_rows"], report["later_rows"]) == (2800, 1200)
    assert report["chosen"] == report["pick"]
    assert report["pick"]["accuracy"] > report["start"]["accuracy"] + 0.02
    assert read_project().options.ram == "8k"
    for role, arguments in (("pick", ""), ("default", "board.csv --ram 8k")):
        toolchain.ok(f"simulate {arguments} --predictions said.txt")
        said = np.array(Path("said.txt").read_text().splitlines())
        assert report[role]["accuracy"] == pytest.approx((said == board[1])[2800:].mean())
        Path("dfdt.toml").unlink(missing_ok=True)
    assert [size["ram"] // 1024 for size in report["sizes"]] == [1, 2, 4, 8, 16, 32]
    assert all(each["bytes_used"] <= each["ram"] for each in report["sizes"] + report["tried"])
    assert report["sizes"][3]["accuracy"] == report["pick"]["accuracy"]


def test_later_rows_play_no_part_in_the_pick_but_can_veto_it(toolchain, board, save):
    x, y = board
    save("changed.csv", x, [*y[:2800], *np.where(y[2800:] == "on", "off", "on")])
    same = toolchain.json(f"tune board.csv {QUICK} --ram 8k --dry-run")
    assert not Path("dfdt.toml").exists()
    changed = toolchain.json(f"tune changed.csv {QUICK} --ram 8k")
    assert changed["pick"]["settings"] == same["pick"]["settings"]
    assert [run["accuracy"] for run in changed["tried"]] == [r["accuracy"] for r in same["tried"]]
    assert changed["pick"]["accuracy"] < changed["start"]["accuracy"]
    assert changed["chosen"] == changed["start"]
    written = read_project().options.settings
    assert written == changed["start"]["settings"] != changed["pick"]["settings"]


def test_a_whole_search_for_regression(toolchain, slope):
    toolchain.ok("init slope.csv --ram 4k --set max_depth=6")
    report = toolchain.json("tune")
    assert len({run["algorithm"] for run in report["tried"]}) >= 4
    assert all(run["settings"]["max_depth"] == 6 for run in report["tried"])
    errors = [run["mae"] for run in report["tried"]]
    assert errors == sorted(errors)
    assert report["chosen"]["mae"] <= report["start"]["mae"] < report["start"]["no_change_mae"]
    assert toolchain.json("simulate")["algorithm"] == report["chosen"]["algorithm"]


def test_it_tunes_for_late_and_rare_labels(toolchain):
    labels = "--ram 8k --label-delay 500 --label-every 3"
    report = toolchain.json(f"tune board.csv {QUICK} {labels} --dry-run")
    alone = toolchain.json(f"simulate board.csv {labels}")
    assert report["default"]["nodes"] == alone["nodes"]
    assert alone["nodes"] != toolchain.json("simulate board.csv --ram 8k")["nodes"]


def test_a_lead_must_be_steady():
    def result(*losses):
        return SimpleNamespace(stretch_losses=losses)

    holder = result(0.3, 0.2, 0.4, 0.3)
    assert clearly_beats(result(0.29, 0.19, 0.38, 0.29), holder)
    assert not clearly_beats(result(0.0, 0.3, 0.45, 0.3), holder)
    assert not clearly_beats(holder, holder)


def test_refusals_write_nothing(toolchain, board, save):
    save("tiny.csv", board[0][:29], board[1][:29])
    assert "29 labelled rows" in toolchain.refuses("tune tiny.csv")
    assert "The minimum is" in toolchain.refuses("tune board.csv --ram 100")
    assert "No data file" in toolchain.refuses("tune")
    assert not Path("dfdt.toml").exists()
