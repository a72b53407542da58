"""What `train` ships is about as good as a forest of its size, and knows how sure to be."""

import numpy as np
import pytest

import shipped


@pytest.mark.parametrize("name", ["waveform", "noaa"])
def test_a_shipped_model_is_accurate_and_calibrated(shared_data, tmp_path, name):
    training, held = shipped.read(name).split()
    x, held_x = shipped.numbers(training, held)
    peer = held.score(shipped.forest().fit(x, training.labels).predict(held_x))
    ours = shipped.Trained(tmp_path, training)
    assert ours.score(held) >= peer - 1
    assert ours.calibration_error(held) < 3


def test_calibration_error_is_the_mean_gap_within_bins():
    confidence = np.array([1, 1, 0.55, 0.55])
    assert shipped.calibration_error(confidence, np.array([1, 0, 1, 1])) == pytest.approx(47.5)
