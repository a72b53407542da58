import numpy as np
import pytest

from dfdt_host.stream import TwinCheck
from firmware.simulator import Board, after_rows
from firmware.windowed import run_samples, sample_stream, windowed_model

COUNT = 2000
STREAM = sample_stream(COUNT)


def stream(board, **listeners):
    def batches():
        return [tuple(part[at : at + 700] for part in STREAM) for at in range(0, COUNT, 700)]

    device = board.connect()
    return TwinCheck(device, device.untrained_model(), batches, **listeners).run()


def assert_as_on_the_host(board, outcome):
    model = windowed_model()
    answers, ends = run_samples(model, *STREAM)
    assert (outcome.rows, outcome.windows) == (COUNT, len(ends))
    assert (outcome.mismatches, outcome.state_matches) == (0, True)
    board.reset()
    assert board.saved_state() == model.state()
    return np.mean(answers == STREAM[1][ends])


@pytest.mark.parametrize("fault_rate", [0, 0.02])
def test_samples_give_the_hosts_windows_and_answers(fault_rate):
    board = Board(windowed_model(), fault_rate=fault_rate)
    outcome = stream(board)
    assert outcome.scores.summary()["accuracy"] == assert_as_on_the_host(board, outcome)
    assert outcome.ticks_total == 1000 * COUNT


@pytest.mark.parametrize("checkpoints", [False, True])
@pytest.mark.parametrize("at", [10, 335, 720, 1500])
def test_after_a_reset_the_stream_takes_up_the_window_where_it_was(at, checkpoints):
    board = Board(windowed_model())

    def reset():
        assert not checkpoints or board.lib.app_checkpoint()
        board.reset()

    outcome = stream(board, on_progress=after_rows(at, reset))
    assert outcome.resets == 1
    assert_as_on_the_host(board, outcome)
