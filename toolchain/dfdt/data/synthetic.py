"""A made-up stream from the sensors of a pump, for the demo model and for tests."""

import numpy as np
from numpy.typing import NDArray

from dfdt.schema import Feature, Kind, Schema, Vocabulary

_CONDITIONS = ("healthy", "worn_bearing", "cavitation", "blocked")
_CONDITION_SHARES = (0.4, 0.2, 0.2, 0.2)
_SPEEDS = ("low", "medium", "high")
_READINGS = ("vibration", "temperature", "current", "pressure")
# A column for each reading; _TYPICAL has a row for each condition, at medium speed.
_TYPICAL = np.array(
    [[2.0, 45.0, 5.0, 3.0], [4.0, 56.0, 5.4, 3.0], [4.4, 46.0, 4.4, 2.2], [2.4, 52.0, 6.2, 4.0]]
)
_PER_SPEED_STEP = np.array([0.5, 3.0, 0.7, 0.3])
_NOISE = np.array([0.55, 3.5, 0.35, 0.28])
_CHANCE_VALVE_OPEN = np.array([0.9, 0.9, 0.7, 0.3])
_CHANCE_MISSING = 0.01


def sensor_schema() -> Schema:
    features = (
        *(Feature(name) for name in _READINGS),
        Feature("valve_open", Kind.FLAG),
        Feature("speed", Kind.NOMINAL, Vocabulary(_SPEEDS)),
    )
    return Schema(features, "condition", Vocabulary(_CONDITIONS))


def sensor_stream(rows: int, seed: int = 0) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
    random = np.random.default_rng(seed)
    condition = random.choice(len(_CONDITIONS), rows, p=_CONDITION_SHARES)
    speed = random.integers(len(_SPEEDS), size=rows)
    readings = random.normal(_TYPICAL[condition] + np.outer(speed - 1, _PER_SPEED_STEP), _NOISE)
    readings[random.random(readings.shape) < _CHANCE_MISSING] = np.nan
    valve_open = random.random(rows) < _CHANCE_VALVE_OPEN[condition]
    x = np.column_stack([readings.round(2), valve_open, speed])
    return x.astype(np.float32), condition.astype(np.float32)
