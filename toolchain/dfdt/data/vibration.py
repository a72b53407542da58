"""Made-up vibration of a motor, from an accelerometer with three axes, for the demo."""

import io
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

RATE = 1000  # samples a second
KNOWN_CONDITIONS = ("healthy", "unbalanced", "misaligned")
NEW_FAULT = "worn_bearing"
# In g, for each axis: at the shaft's rate, at twice that, and of the ringing after a knock.
_SHAKES = {
    "healthy": ((0.10, 0.08, 0.03), (0.03, 0.03, 0.02), (0, 0, 0)),
    "unbalanced": ((0.26, 0.22, 0.04), (0.03, 0.03, 0.02), (0, 0, 0)),
    "misaligned": ((0.12, 0.09, 0.08), (0.10, 0.08, 0.12), (0, 0, 0)),
    NEW_FAULT: ((0.10, 0.08, 0.03), (0.03, 0.03, 0.02), (0.5, 0.4, 0.2)),
}
_SHAFT_HERTZ, _RINGING_HERTZ, _RINGING_SECONDS, _KNOCKS_A_TURN = 29.0, 340.0, 0.003, 3.6
_GRAVITY, _NOISE = (0, 0, 1), 0.04


def vibration_csv(conditions: Sequence[str], samples: int, seed: int) -> bytes:
    """A recording of so many samples for each condition, at a speed and a load of its own."""
    random, text = np.random.default_rng(seed), io.StringIO()
    text.write("recording,x,y,z,condition\n")
    for number, condition in enumerate(conditions, 1):
        form = f"{number},%.3f,%.3f,%.3f,{condition}"
        np.savetxt(text, _recording(condition, samples, random), form)
    return text.getvalue().encode()


def _recording(condition: str, samples: int, random: np.random.Generator) -> NDArray[np.float64]:
    hertz, load = _SHAFT_HERTZ * random.uniform(0.9, 1.1), random.uniform(0.8, 1.2)
    turns = hertz * np.arange(samples)[:, None] / RATE + random.random()
    angles = 2 * np.pi * (turns + np.array([0, 0.25, 0.1]))
    since_knock = turns * _KNOCKS_A_TURN % 1 / (_KNOCKS_A_TURN * hertz)
    ringing = np.exp(-since_knock / _RINGING_SECONDS) * np.sin(
        2 * np.pi * _RINGING_HERTZ * since_knock
    )
    once, twice, knocks = np.array(_SHAKES[condition])
    shaking = once * np.sin(angles) + twice * np.sin(2 * angles) + knocks * ringing
    return np.asarray(random.normal(load * shaking + _GRAVITY, _NOISE))
