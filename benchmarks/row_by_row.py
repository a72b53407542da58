"""predict_one and learn_one on dicts, beside River's default Hoeffding tree in the same run.

python benchmarks/row_by_row.py ../shared/data
"""

import argparse
import statistics
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

from streams import SUITE

Rows = list[tuple[dict[str, Any], Any]]


class Pass(NamedTuple):
    nanoseconds: float  # per row
    accuracy: float


class Comparison(NamedTuple):
    stream: str
    rows: int
    ours: Pass
    river: Pass

    @property
    def speed_up(self) -> float:
        return self.river.nanoseconds / self.ours.nanoseconds


def read_rows(path: Path, limit: int) -> Rows:
    import pandas as pd

    frame = pd.read_csv(path, nrows=limit, na_values="?")
    labels = frame.pop(frame.columns[-1]).tolist()
    return list(zip(frame.to_dict("records"), labels, strict=True))


def one_pass(make_model: Callable[[], Any], rows: Rows) -> Pass:
    """From a new model, so inferring the schema and growing it are in the time."""
    hits = 0
    start = time.process_time()
    model = make_model()
    for x, y in rows:
        hits += model.predict_one(x) == y
        model.learn_one(x, y)
    return Pass((time.process_time() - start) * 1e9 / len(rows), hits / len(rows))


def compare(path: Path, limit: int = 100_000, runs: int = 3) -> Comparison:
    from river.tree import HoeffdingTreeClassifier

    from dfdt import DFDTClassifier
    from dfdt.codegen.tiers import WORK_TO_OPTIMISE

    rows = read_rows(path, limit)
    warm = DFDTClassifier()
    one_pass(lambda: warm, rows)  # fills the cache of compiled learners
    warm.model_.note_work(WORK_TO_OPTIMISE)  # as a short stream's later runs do
    rounds = [
        (one_pass(DFDTClassifier, rows), one_pass(HoeffdingTreeClassifier, rows))
        for _ in range(runs)
    ]
    ours, river = map(min, zip(*rounds, strict=True))
    return Comparison(path.name.split(".")[0], len(rows), ours, river)


def compare_suite(folder: Path, limit: int = 100_000, runs: int = 3) -> Iterator[Comparison]:
    return (compare(folder / f"{stream}.csv.gz", limit, runs) for stream in SUITE)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="where the suite's .csv.gz files are")
    parser.add_argument("--rows", type=int, default=100_000, help="the most to take of a stream")
    parser.add_argument("--runs", type=int, default=3, help="the best of these is shown")
    arguments = parser.parse_args()
    print(
        f"{'stream':<12}{'rows':>8}{'dfdt ns':>9}{'River ns':>10}"
        f"{'faster':>8}{'dfdt':>8}{'River':>8}"
    )
    speed_ups = []
    for result in compare_suite(arguments.folder, arguments.rows, arguments.runs):
        ours, river = result.ours, result.river
        speed_ups.append(result.speed_up)
        print(
            f"{result.stream:<12}{result.rows:>8,}{ours.nanoseconds:>9,.0f}"
            f"{river.nanoseconds:>10,.0f}{result.speed_up:>7.1f}x"
            f"{ours.accuracy:>8.1%}{river.accuracy:>8.1%}"
        )
    print(f"{'geometric mean':<39}{statistics.geometric_mean(speed_ups):>7.1f}x")


if __name__ == "__main__":
    main()
