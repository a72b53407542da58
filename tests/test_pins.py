"""Each stream's score and final state, which are exact on every machine.

A deliberate change to the learner updates them in the same commit:

    PYTHONPATH=benchmarks python tests/test_pins.py
"""

import hashlib
import json
from pathlib import Path

import numpy as np
import pytest

from streams import REGRESSIONS, SUITE, load

PINS = Path(__file__).with_name("pins.json")
# The saved form's header, which a new format version changes though the learner has not.
HEADER_BYTES = 20
CASES = {
    **{name: (name, False, "dfdt-edge", 32) for name in (*SUITE, *REGRESSIONS, "kddcup99")},
    **{f"{name}, shuffled": (name, True, "dfdt-edge", 32) for name in SUITE},
    **{f"{name}, 8 KiB": (name, False, "dfdt-edge", 8) for name in SUITE},
    "electricity, vfdt": ("electricity", False, "vfdt", 32),
    "electricity, dfdt-gte": ("electricity", False, "dfdt-gte", 32),
    "waveform, hybrid-forest": ("waveform", False, "hybrid-forest", 96),
    "wind, hybrid-forest": ("wind", False, "hybrid-forest", 96),
}


def measure(name, is_shuffled, algorithm, kib):
    stream = load(name).shuffled() if is_shuffled else load(name)
    model = stream.model(algorithm, kib * 1024)
    answers = model.run(stream.x, stream.y)
    error = np.nanmean(np.abs(answers - stream.y), dtype=float)
    score = stream.percent_right(answers) if stream.schema.classes else error
    return [round(float(score), 3), hashlib.sha256(model.state()[HEADER_BYTES:]).hexdigest()[:16]]


@pytest.mark.parametrize("case", CASES)
def test_a_stream_ends_in_its_pinned_score_and_state(case, shared_data):
    assert measure(*CASES[case]) == json.loads(PINS.read_text())[case]


if __name__ == "__main__":
    pins = (f"{json.dumps(name)}: {json.dumps(measure(*case))}" for name, case in CASES.items())
    PINS.write_text("{\n  " + ",\n  ".join(pins) + "\n}\n")
