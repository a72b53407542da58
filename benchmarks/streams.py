"""The public streams, and how every benchmark runs a model on one."""

import os
import time
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

import numpy as np

from dfdt.codegen.plan import DEFAULT_RAM
from dfdt.data import open_table
from dfdt.model import Floats, Model
from dfdt.schema import Feature, Kind, Schema, Vocabulary
from dfdt.settings import DEFAULT_ALGORITHM, settings_for

DATA = Path(os.environ.get("DFDT_DATA") or Path(__file__).resolve().parents[2] / "shared" / "data")
SUITE = ("electricity", "noaa", "covertype", "poker", "outdoor", "shuttle", "waveform", "occupancy")
REGRESSIONS = ("abalone", "wind", "bike")
# More than the paper's trees ever fill on these streams.
UNBOUNDED = 64 * 1024**2


@dataclass(frozen=True)
class Dataset:
    schema: Schema
    x: Floats
    y: Floats

    def model(
        self, algorithm: str = DEFAULT_ALGORITHM, ram: int = DEFAULT_RAM, **settings
    ) -> Model:
        return Model(self.schema, settings_for(algorithm, settings), ram)

    def shuffled(self) -> "Dataset":
        order = np.random.default_rng(0).permutation(len(self.y))
        return replace(self, x=self.x[order], y=self.y[order])

    def percent_right(self, answers: Floats) -> float:
        return float(100 * np.mean(answers == self.y))

    def accuracy(self, *model, **settings) -> float:
        return self.percent_right(self.model(*model, **settings).run(self.x, self.y))

    def rows_per_second(self, *model, **settings) -> float:
        """The best of several runs, each from an untrained model, as for the peers."""
        seconds: list[float] = []
        while len(seconds) < 3 or (sum(seconds) < 0.5 and len(seconds) < 50):
            learner = self.model(*model, **settings)
            start = time.perf_counter()
            learner.run(self.x, self.y)
            seconds.append(time.perf_counter() - start)
        return len(self.y) / min(seconds)


@cache
def load(name: str) -> Dataset:
    with open_table(DATA / f"{name}.csv.gz") as table:
        x, y = (np.concatenate(parts) for parts in zip(*table.batches(), strict=True))
        return Dataset(table.schema, x, y)


def made_up(x: np.ndarray, y: np.ndarray, categories: int = 0) -> Dataset:
    """With `categories`, every feature but the first is nominal."""
    nominal = (Kind.NOMINAL, Vocabulary(map(str, range(categories)))) if categories else ()
    features = (Feature(f"x{column}", *nominal if column else ()) for column in range(x.shape[1]))
    schema = Schema(tuple(features), "y", Vocabulary(map(str, range(int(y.max()) + 1))))
    return Dataset(schema, np.ascontiguousarray(x, np.float32), y.astype(np.float32))


def print_table(title: str, columns, rows: dict, digits: int = 1) -> None:
    """As Markdown, ready for docs/benchmarks.md."""
    print(f"\n| {title} | {' | '.join(columns)} |\n|---|{'--:|' * len(columns)}")
    for name, values in rows.items():
        cells = (value if isinstance(value, str) else f"{value:,.{digits}f}" for value in values)
        print(f"| {name} | {' | '.join(cells)} |", flush=True)
