"""Every speed figure, with the peers timed in the same run. About five minutes.

python benchmarks/speed.py [batch] [untuned] [row_by_row] [command_line] [serial_link] [device]
"""

import os
import subprocess
import sys
import tempfile
import time
import timeit
from pathlib import Path

import numpy as np

import peers
from dfdt.model import Model
from streams import DATA, SUITE, UNBOUNDED, Dataset, load, made_up, print_table


def with_geometric_mean(values: np.ndarray) -> list[float]:
    return [*values, np.exp(np.mean(np.log(values)))]


def batch() -> None:
    def moa(learner: str):
        return lambda stream: peers.moa_rows_per_second(learner, stream)

    timers = {
        "dfdt-edge": Dataset.rows_per_second,
        "MOA tree": moa(peers.TREE),
        "vfdt, majority leaves": lambda stream: stream.rows_per_second(
            "vfdt", UNBOUNDED, leaf_prediction="mc"
        ),
        "MOA tree, majority leaves": moa(peers.MAJORITY_TREE),
    }
    measured = np.array([[timer(load(name)) / 1e6 for timer in timers.values()] for name in SUITE])
    ours, theirs, our_majority, their_majority = measured.T
    columns = [*SUITE, "geometric mean"]
    print_table(
        "million rows a second",
        columns,
        dict(zip(timers, map(with_geometric_mean, measured.T), strict=True)),
        2,
    )
    ratios = {
        "dfdt-edge over MOA": ours / theirs,
        "majority leaves over MOA": our_majority / their_majority,
    }
    print_table("ratio", columns, {name: with_geometric_mean(row) for name, row in ratios.items()})

    stream = load("poker")
    model = stream.model()
    model.run(stream.x, stream.y)
    pieces = np.array_split(stream.x, len(stream.x) // 8000)  # each too small to be shared out
    alone, shared = (
        best(lambda: list(map(model.predict, pieces))),
        best(lambda: model.predict(stream.x)),
    )
    print(f"\nOn {os.cpu_count()} cores, predicting poker is {alone / shared:.1f} times as fast.")


def best(action) -> float:
    return min(timeit.repeat(action, number=1, repeat=7))


def clusters(features: int, classes: int, rows: int, categories: int = 0) -> Dataset:
    random = np.random.default_rng(0)
    centres = random.random((10 * classes, features))
    cluster = random.integers(len(centres), size=rows)
    x = centres[cluster] + random.normal(0, 0.05 * features**0.5, (rows, features))
    if categories:
        x[:, 1:] = np.clip(x[:, 1:] * categories, 0, categories - 1).astype(int)
    return made_up(x, cluster % classes, categories)


def untuned() -> None:
    cases = {
        "2 features": (clusters(2, 2, 300_000), 32),
        "500 features": (clusters(500, 2, 20_000), 32),
        "100 classes": (clusters(10, 100, 50_000), 32),
        "19 of 20 features nominal": (clusters(20, 4, 100_000, categories=8), 32),
        "4 KiB, always full": (clusters(10, 4, 300_000), 4),
        "32 KiB": (clusters(10, 4, 300_000), 32),
        "16 MiB": (clusters(10, 4, 300_000), 16 * 1024),
    }
    rows = {}
    for name, (stream, kib) in cases.items():
        ours = stream.rows_per_second(ram=kib * 1024)
        theirs = peers.moa_rows_per_second(peers.TREE, stream)
        model = stream.model(ram=kib * 1024)
        model.run(stream.x, stream.y)
        content = model.to_bytes()
        save, restore = (
            best(model.to_bytes),
            best(lambda content=content: Model.from_bytes(content)),
        )
        rows[name] = [ours / 1e6, ours / theirs, 1e3 * save, 1e3 * restore]
    print_table(
        "made-up clusters", ["million rows a second", "over MOA", "save, ms", "load, ms"], rows, 2
    )

    stream, rows = clusters(10, 4, 1_000_000), {}
    for kib in (32, 16 * 1024):
        model = stream.model(ram=kib * 1024)
        seconds = timeit.repeat(
            lambda model=model: model.run(stream.x, stream.y), number=1, repeat=30
        )
        rows[f"{kib:,} KiB"] = [1e3 * seconds[million] for million in (0, 2, 9, 29)]
    print_table("nanoseconds a row in million", ["1", "3", "10", "30"], rows, 0)

    with tempfile.TemporaryDirectory() as folder:
        os.environ["DFDT_CACHE"] = folder
        start = time.perf_counter()
        load("covertype").model(ram=33_000)
        print(f"\nThe first compile for covertype takes {time.perf_counter() - start:.1f} s.")
        del os.environ["DFDT_CACHE"]


def script(name: str, *arguments: object):
    command = [sys.executable, Path(__file__).with_name(f"{name}.py"), *map(str, arguments)]
    return lambda: subprocess.run(command, check=True)


PARTS = {
    "batch": batch,
    "untuned": untuned,
    "row_by_row": script("row_by_row", DATA, "--runs", 5),
    "command_line": script("command_line", DATA / "covertype.csv.gz", "--runs", 15),
    "serial_link": script("serial_link"),
    "device": script("device", DATA / "electricity.csv.gz"),
}

if __name__ == "__main__":
    if not set(sys.argv[1:]) <= set(PARTS):
        raise SystemExit(__doc__)
    for part in sys.argv[1:] or PARTS:
        print(f"\n## {part}", flush=True)
        PARTS[part]()
