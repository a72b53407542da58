"""Regression beside River's tree, and the forests beside a single tree and MOA's forest.

python benchmarks/regression_and_forests.py
"""

import numpy as np
from river import preprocessing, tree

import peers
from streams import REGRESSIONS, SUITE, Dataset, load, print_table

FOREST_RAM = 96 * 1024
START_UP_ROWS = (100, 200, 500, 1000)
TOLERANCES = (1, 1.25)  # standard deviations of the target


def errors(stream: Dataset, answers: np.ndarray) -> np.ndarray:
    """No answer counts as 0, which is what River says before it has learned."""
    return np.abs(np.nan_to_num(answers) - stream.y)


def regression(name: str) -> list[float]:
    stream = load(name)
    raw = peers.river(tree.HoeffdingTreeRegressor(), stream)
    scaled = peers.river(preprocessing.StandardScaler() | tree.HoeffdingTreeRegressor(), stream)
    theirs = min(errors(stream, run.answers).mean() for run in (raw, scaled))
    ours = errors(stream, stream.model().run(stream.x, stream.y)).mean()
    return [ours, theirs, ours / theirs, f"{stream.rows_per_second() / raw.rows_per_second:.0f}"]


def start_up(name: str, algorithm: str, leaves: str) -> list[float]:
    stream = load(name)
    model = stream.model(algorithm, FOREST_RAM, leaf_prediction=leaves)
    error = errors(stream, model.run(stream.x, stream.y))
    return [
        *(error[1:rows].mean() for rows in START_UP_ROWS),
        *(rows_to_settle(stream, error, tolerance) for tolerance in TOLERANCES),
    ]


def rows_to_settle(stream: Dataset, error: np.ndarray, tolerance: float) -> str:
    """The first row by which 90% of the last 100 answers were within the tolerance."""
    close = np.convolve(error < tolerance * stream.y.std(), np.ones(100), "valid") >= 90
    return str(close.argmax() + 100) if close.any() else "never"


def main() -> None:
    columns = ["dfdt-edge", "River", "ratio", "speed of our C batch over River's Python calls"]
    print_table("mean absolute error", columns, {name: regression(name) for name in REGRESSIONS}, 3)

    learners = [
        ("vfdt", "mean"),
        ("hybrid-forest", "mean"),
        ("vfdt", "adaptive"),
        ("hybrid-forest", "mix"),
        ("dfdt-edge", "mix"),
    ]
    rows = {
        f"{name}: {algorithm}, {leaves} leaves": start_up(name, algorithm, leaves)
        for name in ("abalone", "wind")
        for algorithm, leaves in learners
    }
    print_table(
        "error over the first",
        [
            *(f"{n:,} rows" for n in START_UP_ROWS),
            *(f"rows to 90% within {t} sd" for t in TOLERANCES),
        ],
        rows,
        2,
    )

    forests = {
        "hybrid-forest": ("hybrid-forest", {}),
        "hybrid-forest, equal votes": ("hybrid-forest", {"weighted_vote": False}),
        "random-forest": ("random-forest", {}),
        "dfdt-edge": ("dfdt-edge", {}),
    }
    rows = {
        title: [load(name).accuracy(algorithm, FOREST_RAM, **settings) for name in SUITE]
        for title, (algorithm, settings) in forests.items()
    }
    print_table(
        "accuracy in 96 KiB", [*SUITE, "mean"], {k: [*v, np.mean(v)] for k, v in rows.items()}
    )

    def speed_ratio(name: str) -> float:
        whole = load(name)
        stream = Dataset(whole.schema, whole.x[:50_000], whole.y[:50_000])
        theirs = peers.moa_rows_per_second(peers.FOREST, stream)
        return stream.rows_per_second("hybrid-forest", FOREST_RAM) / theirs

    ratios = [speed_ratio(name) for name in SUITE]
    row = {"hybrid-forest": [*ratios, np.exp(np.mean(np.log(ratios)))]}
    print_table("times MOA's forest's speed", [*SUITE, "geometric mean"], row)


if __name__ == "__main__":
    main()
