"""The default learner under concept drift, beside MOA's HoeffdingAdaptiveTree.

python benchmarks/drift.py

Every stream has eight uniform features, and 5% of its labels are wrong.
"""

import numpy as np

import peers
from streams import Dataset, made_up, print_table

STEADY = 1_000_000
ROWS = 200_000


def plane(seed: int):
    normal = np.random.default_rng(seed).normal(size=8)
    return lambda x: (x - 0.5) @ normal > 0


def boxes(seed: int, depth: int = 3):
    """A random decision tree in which sibling leaves differ."""
    random = np.random.default_rng(seed)
    features, thresholds = random.integers(8, size=2**depth), random.uniform(0.3, 0.7, 2**depth)
    flips = random.integers(2, size=2**depth)

    def label(x):
        node = np.ones(len(x), int)
        for _ in range(depth):
            node = 2 * node + (x[np.arange(len(x)), features[node]] > thresholds[node])
        return node % 2 != flips[node // 2]

    return label


def sea(seed: int):
    """Street and Kim's SEA concepts."""
    return lambda x: x[:, 0] + x[:, 1] > (0.8, 0.9, 0.7, 0.95)[seed % 4]


CONCEPTS = {"plane": plane, "boxes": boxes, "SEA": sea}


def stream_of(concepts: list, which: np.ndarray, creep: float = 0) -> Dataset:
    """`which` picks each row's concept. Two sensors read `creep` too high by the end."""
    random = np.random.default_rng(0)
    x = random.random((len(which), 8))
    y = np.choose(which, [concept(x) for concept in concepts]) ^ (random.random(len(x)) < 0.05)
    x[:, :2] += np.linspace(0, creep, len(x))[:, None]
    return made_up(x, y)


def drifting(family) -> dict[str, Dataset]:
    concepts, progress = [family(seed) for seed in range(4)], np.arange(ROWS) / ROWS
    blur = np.random.default_rng(1).uniform(-0.05, 0.05, ROWS)
    return {
        "abrupt": stream_of(concepts, (4 * progress).astype(int)),
        "gradual": stream_of(concepts, np.clip(4 * (progress + blur), 0, 3).astype(int)),
        "recurring": stream_of(concepts, (20 * progress).astype(int) % 2),
        "creeping offset": stream_of(concepts, np.zeros(ROWS, int), creep=2),
    }


def after_a_flip(concept) -> list[float]:
    stream = stream_of([concept, lambda x: ~concept(x)], (np.arange(STEADY + 3000) >= STEADY) * 1)
    model = stream.model()
    right = 100.0 * (model.run(stream.x, stream.y) == stream.y)
    delay = min((row - STEADY for row in model.drifts if row > STEADY), default=np.inf)
    false_alarms = sum(row <= STEADY for row in model.drifts)
    return [
        str(false_alarms),
        str(delay),
        right[STEADY - 20_000 : STEADY].mean(),
        right[-1000:].mean(),
    ]


def main() -> None:
    flips = {name: after_a_flip(family(0)) for name, family in CONCEPTS.items()}
    flips["128 boxes"] = after_a_flip(boxes(0, depth=7))
    columns = [
        "false alarms",
        "rows until reported",
        "accuracy before",
        "2,000 to 3,000 rows after",
    ]
    print_table("labels flip after a million rows", columns, flips)

    rows: dict[str, list[float]] = {}
    for family in CONCEPTS.values():
        for drift, stream in drifting(family).items():
            theirs = stream.percent_right(peers.moa(peers.ADAPTIVE_TREE, stream).answers)
            rows.setdefault(drift, []).extend([stream.accuracy(), theirs])
    rows = {drift: [*row, np.mean(row[::2]), np.mean(row[1::2])] for drift, row in rows.items()}
    rows["mean"] = list(np.mean(list(rows.values()), axis=0))
    print_table(
        "accuracy",
        [f"{name}: {who}" for name in (*CONCEPTS, "mean") for who in ("ours", "MOA")],
        rows,
    )


if __name__ == "__main__":
    main()
