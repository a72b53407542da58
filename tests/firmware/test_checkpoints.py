import itertools
import random
import struct
import zlib
from collections import Counter

import pytest

from dfdt.data.synthetic import sensor_stream
from dfdt.export.application import NAMES_BYTES, checkpoint_partition_bytes
from dfdt.model import saved
from dfdt_host.link import Refused
from dfdt_host.notices import checkpoint_notices
from dfdt_host.protocol import Mode
from dfdt_host.transfer import pull
from firmware.simulator import BANK_BYTES, Board, small_model

MINUTE = 60_000
SECTOR = 4096
PLACE = 2 * SECTOR  # what a checkpoint of small_model() takes
HEADER = struct.Struct("<4sIQIIII")


def learn(board, rows, seed=0):
    """Give the board rows, and return the state that they leave it in."""
    device = board.connect()
    device.enter(Mode.HELD)
    list(device.send_rows(device.codec.pack_rows(*sensor_stream(rows, seed))))
    return device.hold_and_read_state()


def learn_and_save(board, rows, seed=0):
    state = learn(board, rows, seed)
    assert board.lib.app_checkpoint()
    return state


def notices(board):
    return " ".join(checkpoint_notices(board.connect().status()))


def trained_model(rows):
    model = small_model()
    model.run(*sensor_stream(rows, seed=9))
    return model


@pytest.mark.parametrize("earlier_checkpoints", [0, 1, 6, 8])
def test_a_power_cut_at_any_flash_operation_boots_to_the_old_state_or_the_new(earlier_checkpoints):
    six_places = 3 * 5 * SECTOR
    board = Board(small_model(ram=4096), flash_bytes=six_places, samples=True, labels_now=True)
    state = board.saved_state
    for _ in range(earlier_checkpoints):
        board.idle(3000)
        assert board.lib.app_checkpoint()
    old, old_flash = state(), bytes(board.flash)

    def checkpoint_with(**cut):
        board.flash[:] = old_flash
        board.reset()
        board.idle(5000)
        for name, value in cut.items():
            setattr(board.mock, name, value)
        board.lib.app_checkpoint()
        operations, in_ram = board.mock.operations, state()
        board.reset()
        return operations, in_ram, state()

    operations, new, booted = checkpoint_with()
    assert booted == new != old
    assert operations > 15
    outcomes = set()
    for operation in range(1, operations + 1):
        for progress, scatters in [(0, 0), (1, 0), (128, 0), (240, 0), (256, 0), (2, 1), (254, 1)]:
            *_, booted = checkpoint_with(
                cut_at=operation, cut_progress=progress, cut_scatters=scatters
            )
            assert booted in (old, new)
            outcomes.add(booted)
            board.idle(200)  # and the next checkpoint works
            assert board.lib.app_checkpoint()
            latest = state()
            board.reset()
            assert state() == latest
    assert outcomes == {old, new}


def test_checkpoints_follow_each_other_laid_out_as_documented():
    model = small_model()
    board = Board(model)
    origin = zlib.crc32(saved.as_version(board.saved_state(), 1))
    for sequence in (1, 2, 3):
        state = learn_and_save(board, 10, seed=sequence)
        slot = board.flash[(sequence - 1) * PLACE :]
        image = bytes(NAMES_BYTES) + state
        crc = zlib.crc32(slot[:28] + image)
        fields = (b"DFCK", sequence, 10 * sequence, model.layout_id, origin, len(image), crc)
        assert slot.startswith(HEADER.pack(*fields) + image)
    assert set(board.flash[3 * PLACE :]) == {0xFF}


def sequences(board):
    starts = range(0, len(board.flash), SECTOR)
    headers = {start: HEADER.unpack_from(board.flash, start) for start in starts}
    return {start: header[1] for start, header in headers.items() if header[0] == b"DFCK"}


def wake(board):
    board.reset()
    board.idle(100)
    assert board.lib.app_checkpoint()


def test_a_board_that_resets_after_each_checkpoint_wears_the_whole_partition_evenly():
    board = Board(small_model(ram=32768), flash_bytes=3 << 19, samples=True, labels_now=True)
    written = Counter()
    for _ in range(3 * 48):
        wake(board)
        found = sequences(board)
        written[max(found, key=found.get)] += 1
    assert list(written.values()) == [3] * 48
    board.reset()
    assert board.mock.bytes_read < 3 * 32768
    assert board.connect().status().rows_saved == 3 * 48
    assert not notices(board)


@pytest.mark.parametrize("earlier_rows", [0, 20])
def test_rows_with_no_label_never_touch_the_flash(earlier_rows):
    board = Board(small_model())
    learn_and_save(board, earlier_rows)
    for _ in range(3):
        board.reset()
        board.mock.samples = True
        board.idle(100 * MINUTE, step=MINUTE)
        assert board.lib.app_checkpoint()
        assert board.mock.operations == 0
    board.connect().checkpoint()  # a twin needs the very state
    state = board.saved_state()
    board.reset()
    assert board.saved_state() == state


@pytest.mark.parametrize("banks", list(itertools.permutations(range(3))), ids=str)
def test_checkpoints_in_the_three_slots_of_version_1_are_restored_and_spared(banks):
    """There they were at the banks' starts: two of its own in turn, and one set aside."""
    board = Board(trained_model(50))
    aside = learn_and_save(board, 5)
    board.reflash(small_model())
    learn_and_save(board, 5)
    newest = learn_and_save(board, 5)
    written, board.flash[:] = bytes(board.flash), b"\xff" * len(board.flash)
    for place, bank in enumerate(banks):
        board.flash[bank * BANK_BYTES : bank * BANK_BYTES + PLACE] = written[place * PLACE :][
            :PLACE
        ]
    board.reset()
    assert board.saved_state() == newest
    for seed in range(35):
        newest = learn_and_save(board, 1, seed)
        board.reset()
        assert board.saved_state() == newest
    board.reflash(trained_model(50))
    assert board.saved_state() == aside


def test_models_of_two_sizes_spare_each_other_in_a_partition_that_barely_holds_them():
    models, chance = [small_model(), small_model(ram=4096)], random.Random(0)
    states = [model.state() for model in models]
    board = Board(models[0], flash_bytes=3 * PLACE, samples=True, labels_now=True)
    for _ in range(60):
        which = chance.randrange(2)
        board.reflash(models[which])
        assert board.saved_state() == states[which]
        wake(board)
        states[which] = board.saved_state()


def test_a_worn_place_is_passed_over_by_a_board_that_writes_once_in_each_boot():
    board = Board(small_model(), samples=True, labels_now=True, worn_bytes=PLACE + SECTOR)
    for _ in range(35):
        wake(board)
    assert board.connect().status().rows_saved == 35


def test_a_decayed_checkpoint_gives_way_to_the_one_before_and_the_user_is_told():
    board = Board(small_model())
    older = learn_and_save(board, 20)
    learn_and_save(board, 20)
    board.flash[PLACE + 3000] ^= 4
    board.reset()
    assert pull(board.connect()).state() == older
    assert "1 damaged checkpoint" in notices(board)


def test_a_checkpoint_that_the_learner_refuses_gives_way_too():
    board = Board(small_model())
    older = learn_and_save(board, 20)
    size = HEADER.size + NAMES_BYTES + len(learn_and_save(board, 20))
    slot = memoryview(board.flash)[PLACE : PLACE + size]
    slot[3000] ^= 4
    slot[28:32] = struct.pack("<I", zlib.crc32(bytes(slot[:28]) + slot[32:]))
    board.reset()
    assert pull(board.connect()).state() == older


@pytest.mark.parametrize("other", [lambda: small_model(ram=4096), lambda: trained_model(50)])
def test_another_models_checkpoint_is_set_aside_and_comes_back_with_its_firmware(other):
    board = Board(small_model())
    learn_and_save(board, 10)
    first = learn_and_save(board, 20)

    board.reflash(other())
    assert pull(board.connect()).state() == other().state()
    for seed in range(4):
        second = learn_and_save(board, 5, seed)
        board.reset()
    assert pull(board.connect()).state() == second
    assert "another model (30 rows learned)" in notices(board)

    board.reflash(small_model())
    assert pull(board.connect()).state() == first
    learn_and_save(board, 5)
    learn_and_save(board, 5)
    board.reflash(other())
    assert pull(board.connect()).state() == second


def test_flashing_the_same_model_again_keeps_the_learning():
    board = Board(trained_model(50))
    state = learn_and_save(board, 10)
    board.reflash(trained_model(50))
    assert pull(board.connect()).state() == state
    assert not notices(board)


def test_periodic_checkpoints_let_the_flash_last_ten_years_across_a_clock_wrap():
    board = Board(small_model(), samples=True, labels_now=True)
    board.idle(49 * 24 * 60 * MINUTE, step=MINUTE)
    before = board.connect().status().checkpoints_written
    board.idle(24 * 60 * MINUTE, step=MINUTE)  # the clock wraps on the 50th day
    a_day = board.connect().status().checkpoints_written - before
    assert a_day == 48
    assert a_day * 3653 / 2 < 100_000


def test_a_board_that_has_learned_nothing_new_leaves_its_flash_alone():
    board = Board(small_model())
    board.idle(100 * MINUTE, step=MINUTE)
    board.connect().checkpoint()
    assert board.mock.operations == 0


def test_worn_flash_is_noticed_and_the_last_good_checkpoint_is_kept():
    board = Board(small_model())
    good = learn_and_save(board, 10)
    board.mock.flash_is_worn = True
    for _ in range(3):
        learn(board, 10)
        with pytest.raises(Refused, match="could not write a checkpoint"):
            board.connect().checkpoint()
    assert "failed to write 3 checkpoints" in notices(board)
    board.reset()
    assert pull(board.connect()).state() == good


def test_a_board_with_no_partition_says_so():
    assert "no checkpoint partition" in notices(Board(small_model(), flash_bytes=0))


def test_the_partition_is_the_same_for_every_model_that_fits_a_chip():
    assert {checkpoint_partition_bytes(size) for size in (400, 32_768, 500_000)} == {3 << 19}
    assert checkpoint_partition_bytes(1 << 19) == 3 << 20
