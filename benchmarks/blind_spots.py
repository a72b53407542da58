"""Small made-up streams with obvious answers: the default learner beside three others.

python benchmarks/blind_spots.py

Each is run test-then-train from an untrained start, and scored on the rows that show the point.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from dfdt.model import Floats
from dfdt.schema import Feature, Kind, Schema, Vocabulary
from streams import Dataset, print_table

NUMBERS, FLAGS, CATEGORIES = 8, 8, 60
FAULT = 2
NEIGHBOURS, REMEMBERED = 3, 1000


@dataclass(frozen=True)
class Case:
    stream: Dataset
    scored: np.ndarray  # the indices of the rows that count

    def score(self, answers: Floats) -> float:
        return float(100 * np.mean(answers[self.scored] == self.stream.y[self.scored]))


def case(x, y, scored, kinds=(Kind.NUMERIC,) * NUMBERS) -> Case:
    """Every case has room for three classes, so that few libraries are compiled."""
    features = tuple(
        Feature(f"x{column}", kind, Vocabulary(map(str, range(CATEGORIES))))
        if kind is Kind.NOMINAL
        else Feature(f"x{column}", kind)
        for column, kind in enumerate(kinds)
    )
    schema = Schema(features, "y", Vocabulary("abc"))
    stream = Dataset(schema, np.ascontiguousarray(x, np.float32), y.astype(np.float32))
    return Case(stream, np.arange(len(y))[scored])


def rare_fault(random, share, deviations, burst=1, both_ways=False, is_busy=False) -> Case:
    """Scored on the faults after the first five. A busy stream has two classes that overlap."""
    rows = round(max(100, 10 * burst) / share)
    x = random.normal(size=(rows, NUMBERS))
    y = (x[:, 0] + x[:, 1] + random.normal(size=rows) > 0) * int(is_busy)
    faults = np.flatnonzero(np.repeat(random.random(rows // burst) < share, burst))
    x[faults, 3] += deviations * (random.choice([-1, 1], len(faults)) if both_ways else 1)
    y[faults] = FAULT
    return case(x, y, faults[5:])


def clusters(random, y):
    return random.normal(size=(len(y), NUMBERS)) + 6 * np.eye(NUMBERS)[y]


def absent_classes(random, absence=1_000_000) -> Case:
    """Scored on the first 40 rows of the classes that come back."""
    y = np.r_[random.integers(3, size=600), np.zeros(absence, int), random.integers(1, 3, 40)]
    return case(clusters(random, y), y, slice(-40, None))


def new_class(random) -> Case:
    y = np.r_[random.integers(2, size=20_000), random.integers(3, size=300)]
    return case(clusters(random, y), y, np.flatnonzero(y == 2)[5:])


def stuck_value(random, value, is_slanted=False) -> Case:
    """Scored on rows 500 to 1,500 after the sensor has come back."""
    x = random.normal(size=(11_500, NUMBERS))
    y = x[:, 0] + is_slanted * x[:, 1] > 0
    x[5000:10_000, 0] = value
    return case(x, y, slice(-1000, None))


def xor_of_flags(random) -> Case:
    x = random.integers(2, size=(5000, FLAGS))
    return case(x, x[:, 5] ^ x[:, 6], slice(2500, None), (Kind.FLAG,) * FLAGS)


def rare_flag(random) -> Case:
    x = random.integers(2, size=(100_000, FLAGS))
    x[:, 3] = random.random(len(x)) < 0.001
    return case(x, x[:, 3], np.flatnonzero(x[:, 3])[5:], (Kind.FLAG,) * FLAGS)


def many_categories(random) -> Case:
    x = np.c_[random.integers(CATEGORIES, size=5000), random.normal(size=(5000, 2))]
    y = random.integers(2, size=CATEGORIES)[x[:, 0].astype(int)]
    return case(x, y, slice(None), (Kind.NOMINAL, Kind.NUMERIC, Kind.NUMERIC))


def shape(random, rule) -> Case:
    """Scored on the second half."""
    x = random.uniform(-1, 1, (10_000, NUMBERS))
    return case(x, rule(x.T), slice(5000, None))


def skewed(random) -> Case:
    x = np.exp(4 * random.normal(size=(10_000, NUMBERS)))
    return case(x, x[:, 2] > 1, slice(5000, None))


def absent_value(random) -> Case:
    x, y = random.normal(size=(10_000, NUMBERS)), random.random(10_000) < 0.3
    x[y, 2] = np.nan
    return case(x, y, slice(5000, None))


CASES: dict[str, Callable[..., Case]] = {
    **{
        f"{share:.2%} faults at {far} deviations": partial(rare_fault, share=share, deviations=far)
        for share in (0.01, 0.001, 0.0001)
        for far in (6, 1000)
    },
    "faults in bursts": partial(rare_fault, share=0.001, deviations=10, burst=20),
    "faults on both sides": partial(rare_fault, share=0.001, deviations=10, both_ways=True),
    "faults in a busy stream": partial(rare_fault, share=0.001, deviations=10, is_busy=True),
    "a rare flag": rare_flag,
    "classes absent for a million rows": absent_classes,
    "a new class": new_class,
    "stuck at 65535": partial(stuck_value, value=65535),
    "stuck at 65535, slanted boundary": partial(stuck_value, value=65535, is_slanted=True),
    "stuck at 0": partial(stuck_value, value=0),
    "XOR of flags": xor_of_flags,
    "XOR of numbers": partial(shape, rule=lambda x: x[5] * x[6] > 0),
    "60 categories": many_categories,
    "a band": partial(shape, rule=lambda x: abs(x[2]) < 0.4),
    "a disc": partial(shape, rule=lambda x: x[2] ** 2 + x[4] ** 2 < 0.6),
    "stripes": partial(shape, rule=lambda x: np.floor(4 * x[2]) % 2),
    "a skewed number": skewed,
    "a value's absence": absent_value,
}


def make(name: str, seed: int = 0) -> Case:
    return CASES[name](np.random.default_rng(seed))


def river_tree(stream: Dataset) -> Floats:
    from river.tree import HoeffdingTreeClassifier

    kinds = [feature.kind for feature in stream.schema.features]
    tree = HoeffdingTreeClassifier(
        nominal_attributes=[i for i, kind in enumerate(kinds) if kind is not Kind.NUMERIC]
    )
    answers = []
    for values, label in zip(stream.x.tolist(), stream.y.tolist(), strict=True):
        row = {i: value for i, value in enumerate(values) if not np.isnan(value)}
        answers.append(tree.predict_one(row))
        tree.learn_one(row, label)
    return np.array(answers, np.float32)


def nearest_neighbours(case: Case) -> Floats:
    """The vote of the nearest recent rows, each feature in its own deviations."""
    x, y = np.nan_to_num(case.stream.x), case.stream.y.astype(int)
    answers = np.full(len(y), np.nan, np.float32)
    for row in case.scored[case.scored > 0]:
        recent = slice(max(row - REMEMBERED, 0), row)
        distances = (((x[recent] - x[row]) / (x[recent].std(axis=0) + 1e-9)) ** 2).sum(axis=1)
        answers[row] = np.bincount(y[recent][np.argsort(distances)[:NEIGHBOURS]]).argmax()
    return answers


def main() -> None:
    rows = {}
    for name in CASES:
        each = make(name)
        stream = each.stream
        ours = [model.run(stream.x, stream.y) for model in (stream.model(), stream.model("vfdt"))]
        rows[name] = list(map(each.score, [*ours, river_tree(stream), nearest_neighbours(each)]))
    print_table("percent right", ["default", "`vfdt`", "River's tree", "neighbours"], rows)


if __name__ == "__main__":
    main()
