import csv
import math
import struct

import pytest

from dfdt.data import open_table
from dfdt.errors import UserError
from dfdt.model import Model
from dfdt.schema import Feature, Schema, Vocabulary
from dfdt.settings import settings_for
from dfdt_host.console import obey
from dfdt_host.display import describe
from dfdt_host.protocol import RowCodec
from dfdt_host.recording import Recorder
from dfdt_host.transfer import pull
from firmware.simulator import Board, numeric_schema, small_model
from firmware.watch import Watch


def sampling_board(model=None, **settings):
    return Board(model or small_model(), samples=True, **settings)


def test_rows_come_with_names_and_the_rolling_accuracy_is_theirs():
    watch = Watch(sampling_board(labels_now=True)).run(25)
    rows = watch.all("row")
    first = rows[0]["number"]
    assert [row["number"] for row in rows] == list(range(first, first + len(rows)))
    assert rows[15 - first] == {
        "event": "row",
        "number": 15,
        "features": dict.fromkeys(["vibration", "temperature", "current", "pressure"], 1.0)
        | {"valve_open": 1, "speed": "medium"},
        "prediction": rows[15 - first]["prediction"],
        "label": "worn_bearing",
        "confidence": rows[15 - first]["confidence"],
        "novelty": rows[15 - first]["novelty"],
        "wants_label": False,
        "microseconds": 1000,
    }
    status = watch.all("status")[-1]
    before = [e for e in watch.events[: watch.events.index(status)] if e["event"] == "row"][-200:]
    right = sum(row["prediction"] == row["label"] for row in before)
    assert status["rolling_accuracy"] == pytest.approx(right / 200)
    assert f"accuracy {right / 200:.1%} over 200 labels, 1,000.0 microseconds" in watch.screen()


def test_a_detector_shows_that_it_is_learning_and_then_that_it_watches():
    schema = Schema.for_anomalies(small_model().schema.features)
    watch = Watch(sampling_board(Model(schema, settings_for("dfdt-edge", {"learning_rows": 60}))))
    assert "learned, LEARNING what is normal" in watch.run(2).screen()
    assert "60 rows learned, watching" in watch.run(10).screen()


def test_a_board_with_no_sensor_code_says_once_where_it_goes():
    (notice,) = Watch(Board(small_model(), lacks_sensors=True)).run(2).all("notice")
    assert "src/sensors.cpp" in describe(notice)


@pytest.mark.parametrize(("seconds", "notices"), [(0, 0), (20, 0), (40, 1)])
def test_sensors_that_are_warming_up_are_not_called_missing(seconds, notices):
    watch = Watch(Board(small_model())).run(seconds)
    watch.board.mock.samples = True
    told = [event["text"] for event in watch.run(2).all("notice")]
    assert watch.all("row")
    assert [text.startswith("Still waiting for the first row") for text in told] == [True] * notices


def test_splits_are_announced():
    watch = Watch(sampling_board(labels_now=True)).run(1)
    watch.board.mock.labels_follow_rows = True
    watch.board.idle(300_000)
    splits = watch.run(1).all("status")[-1]["splits"]
    assert sum(event["count"] for event in watch.all("split")) == splits > 0
    assert watch.all("dropped")


def test_a_drift_is_announced():
    watch = Watch(sampling_board(labels_now=True, labels_follow_rows=True)).run(1)
    watch.board.idle(300_000)
    assert not watch.run(1).all("drift")
    watch.board.mock.labels_follow_rows = False
    watch.board.idle(30_000)
    assert [event["count"] for event in watch.run(1).all("drift")] == [1]
    assert "1 drift by" in watch.screen()


def test_text_and_panics_pass_through_as_text_and_a_reset_is_noticed():
    board = sampling_board(labels_now=True)
    watch = Watch(board).run(2).type("/save")
    saved = watch.all("checkpoint")[0]["rows_learned"]
    board.say(
        b"\0\x09\xf9half a frameGuru Meditation Error: \x1b[2J[bold]\r\nBacktrace: 0x400d\r\n"
    )
    board.reset()
    screen = watch.run(3).screen()
    assert "Guru Meditation Error: \\x1b[2J[bold]\n| Backtrace: 0x400d\n" in screen
    assert "| dfdt: started from a checkpoint" in screen
    assert watch.all("reset") == [{"event": "reset", "rows_restored": saved}]
    assert watch.all("row")[-1]["number"] in range(25, 32)


@pytest.mark.parametrize("loses_power", [False, True])
def test_it_reconnects_after_an_unplug(loses_power):
    board = sampling_board()
    watch = Watch(board).run(1)
    board.plugged = False
    assert "DISCONNECTED" in watch.run(20).type("healthy").screen()
    assert "not connected" in watch.all("notice")[-1]["text"]
    if loses_power:
        board.reset()
    board.plugged, rows = True, len(watch.all("row"))
    watch.run(3)
    assert [len(watch.all(kind)) for kind in ("disconnected", "reset")] == [1, loses_power]
    assert len(watch.all("row")) > rows + 15


def test_it_follows_a_board_that_is_flashed_with_another_schema():
    board = sampling_board(labels_now=True)
    watch = Watch(board).run(1).type("/save")
    board.reflash(small_model(numeric_schema(1), 4096))
    assert list(watch.run(3).all("row")[-1]["features"]) == ["x0"]
    assert "A checkpoint of another model" in watch.screen()


def test_typed_labels_are_learned_once_and_saved_on_leaving():
    board = sampling_board()
    watch = Watch(board).run(1)
    latest = watch.all("row")[-1]["number"]
    obey(watch.monitor, " blocked\n", watch.take)
    watch.type("healthy").type("blocekd")
    assert [(one["number"], one["label"]) for one in watch.all("label")] == [(latest, "blocked")]
    assert "already has a label" in watch.screen()
    assert "'blocekd' is not one of 'healthy'" in watch.screen()

    watch.type("/new leaking").type("/keep leaking").run(2).type("/stop").run(2)
    taught = len(watch.all("label"))
    assert taught in range(26, 30)
    watch.monitor.close()
    board.reset()
    pulled = pull(board.connect())
    assert (pulled.stats().rows_learned, pulled.schema.classes.names[-1]) == (taught, "leaking")


def test_a_label_for_a_row_that_the_board_has_forgotten_is_refused():
    watch = Watch(sampling_board()).run(1)
    watch.board.idle(4500)
    obey(watch.monitor, "blocked", watch.take)
    assert "forgotten that row" in watch.screen()
    assert watch.run(1).all("status")[-1]["rows_learned"] == 0


def test_regression_labels_are_numbers():
    watch = Watch(sampling_board(small_model(numeric_schema(3, regress=True)))).run(1)
    watch.type("-21.7").type("nan").type("1e39").type("warm")
    assert [event["label"] for event in watch.all("label")] == [-21.7]
    assert watch.screen().count("Type a number") == 3
    assert "mean error 21.7" in watch.screen()


def test_wide_rows_are_reported_whole():
    watch = Watch(sampling_board(small_model(numeric_schema(300), 40_000))).run(3)
    rows = watch.all("row")
    assert len(rows) > 15
    assert all(list(row["features"].values()) == [row["number"] % 7] * 300 for row in rows)


def test_a_recording_has_each_row_once_with_its_late_label_and_reads_back(tmp_path):
    odd = Schema((Feature('a,"b"'), Feature("\x1b[2J")), "y", Vocabulary(["one\ntwo", "é"]))
    path, board = tmp_path / "rows.csv", sampling_board(small_model(odd, 4096), labels_late=True)
    rows = []
    for _ in range(2):
        watch = Watch(board, path).run(3)
        watch.monitor.close()
        watch.recorder.flush()
        labels = {event["number"]: event["label"] for event in watch.all("label")}
        rows += sorted({event["number"] for event in watch.all("row")} | set(labels))
        assert "\x1b" not in watch.screen()
        board.idle(1000)
    with open_table(path, odd) as table:
        ((x, y),) = table.batches()
    assert sorted(x[:, 0]) == sorted(number % 7 for number in rows)
    assert ((y == 0) | (y == 1)).sum() == len(rows) - 6


def test_a_label_that_outwaits_its_row_is_recorded_with_the_row_again(tmp_path):
    board, path = Board(small_model()), tmp_path / "rows.csv"
    path.write_text("\ufeffx,y", encoding="utf-8")
    recorder, row = Recorder(path, board), {"number": 0, "features": {"x": 1.5}, "label": None}
    recorder.take({"event": "connected", "features": ["x"], "label": "y"})
    recorder.take({"event": "row", **row})
    board.sleep(11)
    recorder.take({"event": "status"})
    recorder.take({"event": "label", **row, "label": "a"})
    with path.open(encoding="utf-8-sig", newline="") as file:
        assert list(csv.reader(file)) == [["x", "y"], ["1.5", ""], ["1.5", "a"]]


def test_a_late_label_from_an_earlier_boot_does_not_replace_a_row_of_this_one(tmp_path):
    recorder = Recorder(tmp_path / "rows.csv", Board(small_model()))
    recorder.take({"event": "row", "number": 0, "features": {"x": 1}, "label": None})
    recorder.take({"event": "label", "number": 0, "features": {"x": 2}, "label": "a"})
    recorder.flush()
    assert (tmp_path / "rows.csv").read_text().split() == ["1,", "2,a"]


def test_a_recording_has_no_formula_and_trains_back_to_the_same_names(tmp_path):
    path, names = tmp_path / "rows.csv", ["=cmd|x", "+a", "-2+3", "@b", "'=cmd|x", "'c", "-5"]
    for _ in range(2):
        recorder = Recorder(path, Board(small_model()))
        recorder.take({"event": "connected", "features": ["-x", "@kind"], "label": "=y"})
        for number, name in enumerate(names * 2):
            features = {"-x": -1.5 - number % 5, "@kind": name}
            recorder.take({"event": "row", "number": number, "features": features, "label": name})
    with path.open(newline="") as file:
        header, *rows = csv.reader(file)
    texts = {*header, *(cell for row in rows for cell in row[1:])}
    assert {text for text in texts if text[0] in "=+-@"} == {"-5"}
    assert rows[0][0] == "-1.5"
    with open_table(path) as table:
        ((x, y),) = table.batches()
        schema = table.schema
    assert [*(feature.name for feature in schema.features), schema.label] == ["-x", "@kind", "=y"]
    assert [schema.classes.name(int(code)) for code in y] == names * 4
    assert [schema.features[1].categories.name(int(code)) for code in x[:, 1]] == names * 4


def test_recording_never_touches_a_file_of_something_else(tmp_path):
    path = tmp_path / "rows.csv"
    path.write_text("mine\n")
    with pytest.raises(UserError, match="Record to another file"):
        Watch(sampling_board(), path)
    assert path.read_text() == "mine\n"


def test_confidence_novelty_and_the_wish_for_a_label_are_shown():
    watch = Watch(sampling_board()).run(2).type("healthy").run(100)
    rows = watch.all("row")
    asked = [row for row in rows if row["wants_label"]]
    assert len(rows) / 40 <= len(asked) <= (rows[-1]["number"] + 1) / 20
    assert f"for the label of row {asked[-1]['number']:,}:" in watch.screen()
    assert (
        f"({rows[-1]['confidence']:.0%} sure, novelty {rows[-1]['novelty']:.2f}" in watch.screen()
    )


def test_a_first_release_boards_report_has_no_assessment():
    report = RowCodec(small_model().schema).parse_report(
        struct.pack("<IiiI6f", 7, 1, -1, 9, *range(6))
    )
    assert (report.number, report.prediction, report.row.tolist()) == (7, 1, [*range(6)])
    assert math.isnan(report.novelty)
    assert math.isnan(report.confidence)
    assert not report.wants_label
