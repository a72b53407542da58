import csv
from pathlib import Path

import numpy as np
import pytest

from cli.conftest import in_empty_folder, toolchain  # noqa: F401


@pytest.fixture
def save():
    def save(name, x, y):
        with Path(name).open("w", newline="") as file:
            rows = ([*row, label] for row, label in zip(x, y, strict=True))
            csv.writer(file).writerows([["a", "b", "y"], *rows])

    return save


@pytest.fixture
def board(in_empty_folder, save):  # noqa: F811
    """board.csv, whose label needs a few splits on both features. Gives its rows and labels."""
    x = np.random.default_rng(0).random((4000, 2)).round(4)
    y = np.where((x[:, 0] > 0.3) ^ (x[:, 1] > 0.6), "on", "off")
    save("board.csv", x, y)
    return x, y


@pytest.fixture
def slope(board, save):
    """slope.csv, a regression."""
    x, _ = board
    save("slope.csv", x, (10 * x[:, 0] + 20 * (x[:, 1] > 0.5)).round(3))
