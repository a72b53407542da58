import pytest

from dfdt.data.synthetic import sensor_schema, sensor_stream
from dfdt.errors import UserError
from dfdt_host import names
from dfdt_host.link import LinkLost, Refused
from dfdt_host.transfer import pull, push
from firmware.simulator import Board, numeric_schema, small_model


@pytest.fixture
def model():
    model = small_model()
    model.schema.classes.admit('new "class"\n')
    model.run(*sensor_stream(2000))
    return model


@pytest.fixture
def board():
    """It has learned 50 rows that are in no checkpoint."""
    board = Board(small_model(), labels_now=True, fault_rate=0.01)
    board.mock.samples = True
    board.idle(5000)
    board.mock.samples = False
    return board


def test_a_pushed_model_outlives_a_reset_and_the_old_one_is_handed_over(board, model):
    old, kept = board.saved_state(), []
    push(board.connect(), model, kept.append)
    assert [(one.state(), one.stats().rows_learned) for one in kept] == [(old, 50)]
    board.reset()
    assert pull(board.connect()).to_bytes() == model.to_bytes()


def test_nothing_is_pushed_if_the_old_model_cannot_be_kept(board, model):
    def full_disk(old):
        raise OSError("no space")

    old = board.saved_state()
    with pytest.raises(OSError, match="no space"):
        push(board.connect(), model, full_disk)
    assert board.saved_state() == old


@pytest.mark.parametrize("mishap", ["unplug", "reset"])
def test_an_interrupted_push_loses_nothing(board, model, mishap):
    old = board.saved_state()

    def strike():
        assert board.image() != before, "the push must be under way"
        board.reset() if mishap == "reset" else setattr(board, "plugged", False)

    before = board.image()
    with pytest.raises(LinkLost):
        push(board.connect(), model, lambda _: board.at(600, strike))
    board.idle(6000)
    assert board.saved_state() == old


def test_the_next_host_finds_the_old_model_straight_after_an_interrupted_push(board, model):
    old = board.saved_state()
    with pytest.raises(LinkLost):
        push(
            board.connect(),
            model,
            lambda _: board.at(600, lambda: setattr(board, "plugged", False)),
        )
    board.plugged = True
    assert pull(board.connect()).state() == old


def test_the_board_itself_refuses_a_damaged_model(board, model, monkeypatch):
    old, state = board.saved_state(), model.state()
    monkeypatch.setattr(model, "state", lambda: state[:-1] + bytes([state[-1] ^ 1]))
    with pytest.raises(Refused, match="refused the model"):
        push(board.connect(), model, lambda _: None)
    assert board.saved_state() == old


def test_a_push_is_refused_when_the_board_cannot_save_its_own_model_first(board, model):
    old = board.saved_state()
    board.mock.flash_is_worn = True
    with pytest.raises(Refused, match="could not write a checkpoint"):
        push(board.connect(), model, lambda _: None)
    assert board.saved_state() == old


@pytest.mark.parametrize(
    ("other", "cause"),
    [
        (lambda: small_model(numeric_schema(1), 4096), "the features 'x0', where"),
        (lambda: small_model(ram=4096), "a budget of 4,096 bytes, where the board has 8,192"),
    ],
)
def test_a_model_for_another_board_is_refused_by_name(board, other, cause):
    with pytest.raises(UserError, match=cause):
        push(board.connect(), other(), lambda _: None)
    assert board.mock.operations == 0


def test_names_can_replace_those_that_the_firmware_was_built_with():
    built, wanted = sensor_schema(), sensor_schema()
    for schema, added in ((built, "xy"), (wanted, "y")):
        for name in added:
            schema.classes.admit(name)
    lines = names.extended(b"", built, wanted)
    assert (
        names.with_names(built, names.whole_lines(lines + b'[0,1,["cut\0\0')).to_json()
        == wanted.to_json()
    )


def test_names_that_do_not_fit_are_refused():
    wanted = sensor_schema()
    wanted.classes.admit("x" * 600)
    with pytest.raises(UserError, match="more than the 512 bytes"):
        names.extended(b"", sensor_schema(), wanted)
