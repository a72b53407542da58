"""An anomaly detector on the emulated chips."""

import numpy as np

from device import build_model, running
from dfdt.schema import ANOMALY, NORMAL
from dfdt.training.anomaly import learn_normal
from dfdt.training.rows import Rows
from dfdt_host.stream import TwinCheck
from learner.cases import spoil, stream
from learner.test_anomaly import detector

KINDS = "nnfnnnnc"


def test_learning_watching_and_teaching_are_bit_exact(chip, network_namespaces, tmp_path):
    blank, (x, y) = detector(KINDS, learning_rows=300), stream(KINDS, 2, 600)
    trained = learn_normal(blank, Rows.of(x, np.zeros_like(y))).model
    x, y = spoil(x, y)[0], np.full_like(y, np.nan)
    x[400:, 0] += 1000
    y[450:480], y[480:490] = NORMAL, ANOMALY
    with running(build_model(blank, chip, tmp_path)) as device:
        for model in (blank, trained):
            if model is trained:
                device.write_model(model)
            outcome = TwinCheck(device, model.copy(), lambda: [(x, y)]).run()
            assert (outcome.rows, outcome.mismatches, outcome.state_matches) == (600, 0, True)
