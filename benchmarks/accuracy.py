"""Accuracy per byte on the suite, beside MOA.

python benchmarks/accuracy.py [--no-peers] [--plot docs/accuracy.svg]

MOA takes ten minutes or more the first time. Its results are kept for later runs.
"""

import argparse
from dataclasses import replace
from pathlib import Path

import numpy as np

import peers
from dfdt.schema import Kind
from streams import SUITE, UNBOUNDED, Dataset, load, print_table

BUDGETS_KIB = (4, 8, 16, 32, 64, 128, 256, 1024)
PLAIN_PEERS = {"MOA tree": peers.TREE, "MOA forest": peers.FOREST}
# The default learner votes with the last label, so these are its equals on rows in recorded order.
LAST_LABEL_PEERS = {
    f"{name}, last label": peers.given_last_label(learner) for name, learner in PLAIN_PEERS.items()
}


def on_suite(score) -> list[float]:
    scores = [score(load(name)) for name in SUITE]
    return [*scores, np.mean(scores), np.mean(np.delete(scores, SUITE.index("outdoor")))]


def show(title: str, scorers: dict) -> dict[str, list[float]]:
    rows = {name: on_suite(score) for name, score in scorers.items()}
    print_table(title, [*SUITE, "mean", "without outdoor"], rows)
    return rows


def no_change(stream: Dataset) -> float:
    return stream.percent_right(np.r_[np.nan, stream.y[:-1]])


def of_moa(learner: str):
    return lambda stream: stream.percent_right(peers.moa(learner, stream).answers)


def show_sizes(learners: dict[str, str]) -> None:
    def kib(learner: str) -> list[float]:
        sizes = [peers.moa(learner, load(name)).serialized_bytes / 1024 for name in SUITE]
        return [*sizes, np.median(sizes)]

    rows = {name: kib(learner) for name, learner in learners.items()}
    print_table("KiB at the end", [*SUITE, "median"], rows, 0)


def shuffled(score):
    return lambda stream: score(stream.shuffled())


def without_recent_labels(stream: Dataset) -> float:
    """Each row is answered as a batch's are, by the model as it stood up to 16 rows before."""
    model, answers = stream.model(), []
    for start in range(0, len(stream.y), 16):
        rows, labels = stream.x[start : start + 16], stream.y[start : start + 16]
        answers.append(model.predict(rows))
        model.run(rows, labels)
    return stream.percent_right(np.concatenate(answers))


def late(stream: Dataset, *model) -> float:
    return stream.percent_right(next(stream.model(*model).run_delayed([(stream.x, stream.y)], 100)))


def answers_given(stream: Dataset, is_labelled: np.ndarray, *model) -> np.ndarray:
    return stream.model(*model).run(stream.x, np.where(is_labelled, stream.y, np.nan))


def rare(stream: Dataset, *model) -> float:
    return stream.percent_right(answers_given(stream, np.arange(len(stream.y)) % 20 == 0, *model))


def frozen(stream: Dataset, *model, only_after: bool = False) -> float:
    before = np.arange(len(stream.y)) < 0.7 * len(stream.y)
    right = answers_given(stream, before, *model) == stream.y
    return 100 * right[~before if only_after else slice(None)].mean()


def in_other_units(scale: float, offset: float):
    """Changes the number with the widest spread, which best survives an offset in float32."""

    def score(stream: Dataset) -> float:
        numbers = stream.schema.columns_of(Kind.NUMERIC)
        column = max(numbers, key=lambda column: np.nanstd(stream.x[:, column]))
        x = stream.x.copy()
        x[:, column] = x[:, column].astype(float) * scale + offset
        return replace(stream, x=x).accuracy()

    return score


def plot(path: Path, curves: dict[str, list[float]], levels: dict[str, float]) -> None:
    import matplotlib.pyplot as plt

    plt.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "dfdt"})
    figure, axes = plt.subplots(figsize=(7, 3.6), layout="constrained")
    for name, means in curves.items():
        axes.plot(BUDGETS_KIB, means, marker="o", label=name)
    for name, mean in levels.items():
        axes.axhline(mean, color="grey", linestyle=":")
        axes.annotate(name, (BUDGETS_KIB[-1], mean - 0.2), ha="right", va="top", color="dimgrey")
    axes.margins(y=0.08)
    axes.set_xscale("log", base=2)
    axes.set_xticks(BUDGETS_KIB, map(str, BUDGETS_KIB))
    axes.set(xlabel="budget, KiB", ylabel="mean accuracy on the suite, %")
    axes.spines[["top", "right"]].set_visible(False)
    figure.legend(loc="outside upper center", ncols=len(curves), frameon=False)
    figure.savefig(path, metadata={"Date": None, "Creator": None})


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--no-peers", action="store_true")
    parser.add_argument("--plot", type=Path)
    arguments = parser.parse_args()
    plain, last_label = (
        {} if arguments.no_peers else {name: of_moa(learner) for name, learner in learners.items()}
        for learners in (PLAIN_PEERS, LAST_LABEL_PEERS)
    )

    ordered = show(
        "in recorded order",
        {
            "dfdt-edge": Dataset.accuracy,
            **last_label,
            **plain,
            "no-change": no_change,
            "dfdt-edge, no recency": without_recent_labels,
        },
    )
    show(
        "shuffled",
        {name: shuffled(score) for name, score in {"dfdt-edge": Dataset.accuracy, **plain}.items()},
    )
    if not arguments.no_peers:
        show_sizes(LAST_LABEL_PEERS)

    def in_budget(algorithm: str, kib: int):
        return lambda stream: stream.accuracy(algorithm, kib * 1024)

    budgets = show("budget", {f"{kib} KiB": in_budget("dfdt-edge", kib) for kib in BUDGETS_KIB})
    conditions = {
        "100 rows late": late,
        "1 in 20": rare,
        "none after 70%": frozen,
        "the same, last 30% only": lambda stream, *model: frozen(stream, *model, only_after=True),
    }
    models = {"dfdt-edge": (), "unbounded vfdt": ("vfdt", UNBOUNDED)}
    show(
        "labels",
        {
            f"{condition}: {name}": lambda stream, score=score, model=model: score(stream, *model)
            for condition, score in conditions.items()
            for name, model in models.items()
        },
    )
    units = {"times 1e-6": (1e-6, 0), "times 1e9": (1e9, 0), "plus 101,325": (1, 101_325)}
    show("the widest feature", {name: in_other_units(*change) for name, change in units.items()})
    others = ("kddcup99", "keystroke", "ozone", "luxembourg")
    rows = {
        name: [load(other).accuracy(*model) for other in others] for name, model in models.items()
    }
    print_table("outside the suite", others, rows)

    if arguments.plot:
        curves = {
            "dfdt-edge": [scores[-2] for scores in budgets.values()],
            "dfdt-edge, rows shuffled": [
                on_suite(shuffled(in_budget("dfdt-edge", kib)))[-2] for kib in BUDGETS_KIB
            ],
        }
        plot(
            arguments.plot, curves, {name: ordered[name][-2] for name in (*last_label, "no-change")}
        )


if __name__ == "__main__":
    main()
