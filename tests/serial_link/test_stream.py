from contextlib import suppress

import numpy as np
import pytest

from dfdt.data.synthetic import sensor_stream
from dfdt.errors import UserError
from dfdt_host.protocol import Mode
from dfdt_host.stream import TwinCheck
from dfdt_host.transfer import pull
from firmware.simulator import (
    BYTES_PER_MILLISECOND,
    Board,
    after_rows,
    numeric_schema,
    numeric_stream,
    small_model,
)

ROWS = 3000  # about 8 seconds on the line
X, Y = sensor_stream(ROWS)


def stream(board, x=X, y=Y, twin=None, **listeners):
    device = board.connect()

    def batches():
        return [(x[at : at + 700], y[at : at + 700]) for at in range(0, len(x), 700)]

    return TwinCheck(device, twin or device.untrained_model(), batches, **listeners).run()


def assert_learned_each_row_once(board, outcome, model=None, x=X, y=Y):
    model = model or small_model()
    model.run(x, y)
    assert (outcome.rows, outcome.mismatches, outcome.state_matches) == (len(x), 0, True)
    board.reset()
    assert board.saved_state() == model.state()


def test_a_clean_line_scores_as_the_host_does():
    board = Board(small_model(), ticks_per_second=0)
    outcome = stream(board)
    assert outcome.scores.summary()["accuracy"] == np.mean(small_model().run(X, Y) == Y)
    assert (outcome.ticks_total, outcome.ticks_max) == (1000 * ROWS, 1000)
    assert board.overflowed == 0
    assert_learned_each_row_once(board, outcome)


@pytest.mark.parametrize("fault_rate", [0.01, 0.08])
def test_boot_text_faulty_frames_and_a_stalled_reader_change_nothing(fault_rate):
    board = Board(small_model(), fault_rate=fault_rate)
    board.at(4000, lambda: board.say(b"E (4000) wifi: some text\r\n"))
    outcome = stream(board, on_progress=after_rows(1000, lambda: board.sleep(2)))
    assert board.faults > 50
    assert_learned_each_row_once(board, outcome)


def test_a_reset_in_mid_stream_resumes_from_the_restored_row():
    board = Board(small_model(), fault_rate=0.01)
    board.idle(30 * 60_000 - 5000, step=1000)  # a periodic checkpoint falls due on the way
    told = []
    outcome = stream(board, on_progress=after_rows(2500, board.reset), on_notice=told.append)
    (notice,) = told
    assert 0 < int(notice.split()[-1].strip(".").replace(",", "")) < 2500
    assert (outcome.resets, outcome.scores.rows) == (1, ROWS)
    assert_learned_each_row_once(board, outcome)


@pytest.mark.parametrize("moment", range(600, 3300, 300))
def test_a_reset_at_any_stage_is_survived(moment):
    board = Board(small_model(), fault_rate=0.01)
    device = board.connect()
    twin = device.untrained_model()
    board.at(moment - 500, board.reset)
    outcome = TwinCheck(device, twin, lambda: [(X[:500], Y[:500])]).run()
    assert outcome.resets == 1
    assert_learned_each_row_once(board, outcome, x=X[:500], y=Y[:500])


def test_a_sampling_board_keeps_its_learning_and_mixes_in_no_rows_even_after_a_reset():
    board = Board(small_model(), samples=True, labels_now=True)
    board.idle(5000)

    def unplug():
        board.plugged = False
        board.reset()
        board.at(2000, lambda: setattr(board, "plugged", True))

    outcome = stream(board, on_progress=after_rows(1500, unplug))
    assert (outcome.mismatches, outcome.state_matches, outcome.resets) == (0, True, 1)
    assert outcome.rows_learned_before >= 50
    status = board.connect().status()
    assert status.rows_saved == outcome.rows_learned_before + ROWS
    board.idle(1000)
    assert board.connect().status().rows_learned > status.rows_learned


def test_a_host_that_slept_goes_on_if_the_board_has_not_moved():
    board = Board(small_model())
    outcome = stream(board, on_progress=after_rows(1000, lambda: board.sleep(20)))
    assert_learned_each_row_once(board, outcome)


def test_a_host_that_slept_does_not_undo_what_the_board_learned_meanwhile():
    board = Board(small_model(), samples=True, labels_now=True)
    with pytest.raises(UserError, match="has since learned other rows"):
        stream(board, on_progress=after_rows(1000, lambda: board.sleep(20)))
    assert board.connect().status().rows_learned > 1140


def test_a_board_that_stays_away_ends_the_stream_with_the_row_count():
    board = Board(small_model())
    with pytest.raises(UserError, match=r"lost after 1,00\d rows"):
        stream(board, on_progress=after_rows(1000, lambda: setattr(board, "plugged", False)))


def test_ctrl_c_hands_the_board_back_at_once():
    def interrupt():
        raise KeyboardInterrupt

    board = Board(small_model(), samples=True, labels_now=True)
    with suppress(KeyboardInterrupt):
        stream(board, on_progress=after_rows(100, interrupt))
    sampled = board.connect().status().rows_sampled
    board.idle(1000)
    assert board.connect().status().rows_sampled >= sampled + 10


def test_a_twin_that_differs_is_caught(monkeypatch):
    twin = small_model()
    run = twin.run
    monkeypatch.setattr(twin, "run", lambda x, y: run(x, np.zeros_like(y)))
    outcome = stream(Board(small_model()), X[:300], Y[:300], twin)
    differing = np.flatnonzero(small_model().run(X[:300], Y[:300])[1:] != 0) + 2
    assert (outcome.mismatches, outcome.first_mismatch) == (len(differing), differing[0])
    assert not outcome.state_matches


@pytest.mark.parametrize(
    ("features", "regress", "ram", "rows"),
    [(1, False, 4096, 900), (300, False, 40_000, 40), (3, True, 8192, 900)],
)
def test_narrow_wide_and_regression_rows(features, regress, ram, rows):
    model = small_model(numeric_schema(features, regress), ram)
    x, y = numeric_stream(rows, features, regress)
    board = Board(model, fault_rate=0.01)
    assert_learned_each_row_once(board, stream(board, x, y), model, x, y)


def test_names_first_met_in_a_stream_stay_with_the_board():
    board = Board(small_model())
    twin = small_model()
    twin.schema.classes.admit("leaking")
    twin.schema.features[-1].categories.admit("très vite")
    stream(board, X[:10], Y[:10], twin)
    board.reset()
    assert pull(board.connect()).schema.to_json() == twin.schema.to_json()


@pytest.mark.parametrize("latency", [1, 10])
def test_rows_fill_at_least_80_percent_of_the_line_and_never_overflow_the_board(latency):
    board = Board(small_model(), latency=latency)
    device = board.connect()
    device.enter(Mode.HELD)
    rows, began = device.codec.pack_rows(X, Y), board.now
    list(device.send_rows(rows))
    assert len(rows) / ((board.now - began) * BYTES_PER_MILLISECOND) >= 0.8

    retries = device.link.retries
    board.stall(200)
    list(device.send_rows(rows[:2800]))
    assert (board.overflowed, device.link.retries) == (0, retries)


def model_that_trusts_its_last_label():
    """Labels come in long runs, and the features say nothing of them."""
    model = small_model()
    model.run(X, np.arange(ROWS) // 100 % 2)
    return model


@pytest.mark.parametrize("is_running", [False, True])
@pytest.mark.parametrize("mishap", ["none", "reset", "lapse"])
def test_the_twin_knows_whether_the_last_label_is_a_clue(is_running, mishap):
    board = Board(model_that_trusts_its_last_label())
    if is_running:
        stream(board, X[:50], np.ones(50, np.float32))
    y = np.where(np.arange(900) % 300 > 250, 1, np.nan).astype(np.float32)
    if mishap == "lapse":
        y[1:] = 1  # so that a label is fresh wherever the stream breaks off
    action = {"none": lambda: None, "reset": board.reset, "lapse": lambda: board.sleep(20)}[mishap]
    assert board.connect().status().has_had_label == is_running
    outcome = stream(board, X[:900], y, on_progress=after_rows(400, action))
    assert (outcome.rows, outcome.mismatches, outcome.state_matches) == (900, 0, True)


def test_a_board_that_predicts_once_and_sleeps_does_not_repeat_its_last_label():
    x, y = numeric_stream(ROWS, 2)
    y = (np.arange(ROWS) // 100 % 2).astype(np.float32)
    x[:, 0] += 2 * y
    model = small_model(numeric_schema(2))
    model.run(x, y)
    rows, board, answers = x[50:2050:50], Board(model), []
    for row in rows:
        board.reset()
        device = board.connect()
        device.enter(Mode.HELD)
        replies = device.send_rows(device.codec.pack_rows(row[None], np.full(1, np.nan)))
        answers += list(device.codec.parse_answers(b"".join(replies))[0])
    assert np.mean(model.predict(rows, as_next_row=True) == y[-1]) > 0.9
    assert answers == list(model.predict(rows))
    assert np.mean(answers == y[-1]) < 0.8
