"""Window features on the host: the generated C beside the same measures in vectorised NumPy.

    python benchmarks/windows.py

Both get the same float32 noise, 500 windows a call on one core, and work out every candidate
measure. They take turns, and each one's best time counts.
"""

import runpy
import time
from pathlib import Path

import numpy as np

from dfdt.model import Model, windows
from dfdt.schema import Feature, Schema, Vocabulary
from dfdt.settings import DEFAULT_ALGORITHM, settings_for
from streams import print_table

ORACLE = Path(__file__).resolve().parents[1] / "tests" / "learner" / "window_oracle.py"
# Channels and window, as in the recordings. The fan's are those of activity.
SHAPES = {"activity, fan": (3, 128), "emg": (8, 64), "bearing": (1, 1024)}
WINDOWS, ROUNDS = 500, 30


def compare(channels: int, length: int) -> list[str]:
    features = tuple(Feature(f"channel {at}") for at in range(channels))
    settings = settings_for(DEFAULT_ALGORITHM, {"window": length})
    model = Model(Schema(features, "class", Vocabulary(["a", "b"])), settings)
    stage, in_numpy = model.plan.shape.stage, runpy.run_path(str(ORACLE))["rows_of"]
    assert stage
    count = length + (WINDOWS - 1) * stage.hop
    samples = np.random.default_rng(0).standard_normal((count, channels), np.float32)
    restarts = np.arange(count) == 0
    calls = (
        lambda: windows.add_samples(model, samples, restarts, stage.candidates).rows,
        lambda: in_numpy(stage, samples),
    )
    np.testing.assert_allclose(*(call() for call in calls), atol=0.01)
    seconds = np.empty((ROUNDS, len(calls)))
    for turn, who in np.ndindex(seconds.shape):
        start = time.thread_time()
        calls[who]()
        seconds[turn, who] = time.thread_time() - start
    ours, theirs = seconds.min(axis=0) / WINDOWS * 1e6
    return [str(len(stage.candidates)), f"{ours:.2f}", f"{theirs:.2f}", f"{theirs / ours:.1f}"]


if __name__ == "__main__":
    rows = {name: compare(*shape) for name, shape in SHAPES.items()}
    print_table("microseconds a window", ["measures", "dfdt", "NumPy", "ratio"], rows)
