import csv
from pathlib import Path

import numpy as np
import pytest

from cli.conftest import in_empty_folder, pump, toolchain

__all__ = ["in_empty_folder", "pump", "toolchain"]


@pytest.fixture
def write_csv():
    def write(name, header, rows):
        with Path(name).open("w", newline="", encoding="utf-8") as file:
            csv.writer(file).writerows([header, *rows])

    return write


@pytest.fixture
def levels(write_csv):
    """levels.csv, whose label is a number. Gives the labels."""
    random = np.random.default_rng(0)
    x = random.random((3000, 2)).round(3)
    y = (10 * (x[:, 0] > 0.5) + 3 * x[:, 1] + random.normal(0, 0.1, len(x))).round(3)
    write_csv("levels.csv", ["inflow", "rain", "level"], np.column_stack([x, y]))
    return y


@pytest.fixture
def markup(write_csv):
    """markup.csv, whose names are markup. Gives its header and its classes."""
    header = ["<b>a=1</b>", '"{{ 7*7 }}" & ]]>', "</title><img src=x>"]
    classes = ["<script>a()</script>", "'\"><hr>\x1b[2J\nb"]
    x = np.random.default_rng(0).random((1000, 2)).round(3)
    write_csv("markup.csv", header, [[a, b, classes[int(min(a, b) > 0.3)]] for a, b in x])
    return header, classes
