"""From samples to answers on the emulated chips."""

from device import build_model, running
from dfdt_host.stream import TwinCheck
from firmware.windowed import sample_stream, windowed_model


def test_windows_and_their_answers_are_bit_exact(chip, network_namespaces, tmp_path):
    model = windowed_model()
    with running(build_model(model, chip, tmp_path)) as device:
        outcome = TwinCheck(device, model, lambda: [sample_stream(1324)]).run()
    assert (outcome.rows, outcome.windows) == (1324, 76)
    assert (outcome.mismatches, outcome.state_matches) == (0, True)
