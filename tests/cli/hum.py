"""Made-up raw samples."""

from pathlib import Path

import numpy as np

RECORDINGS, LENGTH = 12, 650


def write(path, **columns):
    rows = (",".join(map(str, row)) for row in zip(*columns.values(), strict=True))
    Path(path).write_text("\n".join([",".join(columns), *rows]) + "\n")


def hum(seed=0, turns=(0.1, 0.3), noise=0.2):
    """Two tones of one size, so that no single sample tells them apart."""
    take = np.repeat(np.arange(RECORDINGS), LENGTH)
    is_fast = take >= RECORDINGS // 2
    x = np.sin(2 * np.pi * np.cumsum(np.where(is_fast, turns[1], turns[0])))
    x += np.random.default_rng(seed).normal(0, noise, len(x))
    return take, x.round(3), np.where(is_fast, "fast", "slow")


def write_hum(path, seed=0):
    take, x, state = hum(seed)
    write(path, take=take, x=x, state=state)
