"""The rows behind the full-size fixtures, and what is recorded of each fixture's behaviour."""

import hashlib
from dataclasses import asdict

import numpy as np

from dfdt.schema import Feature, Kind, Schema, Vocabulary

COLOURS = ("red", "green", "blue")
WAITING = 5  # rows that the pickled classifier has answered, and has yet to get labels for


def schema(regress=False, room=6):
    features = (
        *(Feature(f"x{at}") for at in range(5)),
        Feature("on", Kind.FLAG),
        Feature("colour", Kind.NOMINAL, Vocabulary(COLOURS)),
    )
    return Schema(features, "y", None if regress else Vocabulary("abcd", room))


def rows(seed, count, regress=False):
    """NumPy keeps the stream of RandomState the same in every release."""
    draws = np.random.RandomState(seed).randint(0, 1024, (count, 7))
    x = np.column_stack([draws[:, :5] / 1024, draws[:, 5] % 2, draws[:, 6] % 3])
    level = 5 * x[:, 0] + 3 * x[:, 1] * x[:, 2] + x[:, 5] + (x[:, 6] == 1)
    x[::17, 3] = np.nan
    return x.astype(np.float32), (level if regress else level // 1 % 4).astype(np.float32)


def dicts(seed, count, regress=False):
    for row, label in zip(*rows(seed, count, regress), strict=True):
        x = {f"x{at}": float(row[at]) for at in range(5)}
        x |= {"on": bool(row[5]), "colour": COLOURS[int(row[6])]}
        yield x, float(label) if regress else "abcd"[int(label)]


def _digest(model):
    return hashlib.sha256(model.state()[8:]).hexdigest()  # all but the magic and the version


def behaviour(model):
    """On opening. It changes nothing."""
    regress = not model.schema.classes
    x = rows(3, 200)[0]
    stats = asdict(model.stats())
    return {
        "counts": [stats[name] for name in ("rows_learned", "nodes", "node_capacity", "records")],
        "state": _digest(model),
        "answers": model.predict(x).tolist(),
        "probabilities": None if regress else model.predict_proba(x).tolist(),
    }


def estimator_behaviour(estimator, name):
    regress = name == "regressor"
    for x, y in dicts(2, WAITING, regress):
        estimator.learn_one(x, y)
    if name == "young":  # it still has its rows, so it can grow
        estimator.learn_one({"x0": 0.5, "new": 1.0}, "e")
    answers = []
    for x, y in dicts(4, 500, regress):
        answers.append(estimator.predict_one(x))
        estimator.learn_one(x, y)
    return estimator.model_.stats().rows_learned, answers
