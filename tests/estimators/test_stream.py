"""When rows arrive, and which row a label is for."""

import pickle
import random
import sys
from collections import OrderedDict
from dataclasses import replace
from decimal import Decimal
from types import MappingProxyType

import numpy as np
import pandas as pd
import pytest
from river import ensemble, evaluate, metrics, preprocessing

from dfdt import DFDTClassifier, DFDTRegressor, UserError
from dfdt.data.synthetic import sensor_schema
from dfdt.model import Model
from dfdt.settings import settings_for


def loop(model, rows, delay=0):
    answers = []
    for at, (x, _) in enumerate(rows):
        answers.append(model.predict_one(x))
        if at >= delay:
            model.learn_one(*rows[at - delay])
    return answers


def accuracy(answers, rows):
    return np.mean([answer == y for answer, (_, y) in zip(answers, rows, strict=True)])


@pytest.mark.parametrize("delay", [0, 1, 100, 1000])
@pytest.mark.parametrize("algorithm", ["dfdt-edge", "vfdt", "hybrid-forest"])
def test_the_loop_gives_the_models_own_answers_and_state(pump, algorithm, delay):
    x, y, dicts, labels = pump
    twin = Model(sensor_schema(), settings_for(algorithm))
    codes = next(twin.run_delayed([(x, y)], delay)) if delay else twin.run(x, y)
    model = DFDTClassifier(schema=sensor_schema(), algorithm=algorithm)
    answers = loop(model, list(zip(dicts, labels, strict=True)), delay)
    assert answers == [None if np.isnan(c) else twin.schema.classes.name(int(c)) for c in codes]
    assert model.model_.state() == twin.state()


def test_so_does_the_regressors_with_weights(pump):
    x, y, dicts, _ = pump
    schema = replace(sensor_schema(), classes=None)
    weights = np.random.default_rng(0).choice([0, 0.5, 1, 3], len(y))
    twin, model = Model(schema, settings_for("dfdt-edge")), DFDTRegressor(schema=schema)
    answers = []
    for row, target, weight in zip(dicts, y, weights, strict=True):
        answers.append(model.predict_one(row))
        model.learn_one(row, target, w=weight)
    assert answers == np.nan_to_num(twin.run(x, y, weights)).tolist()
    assert model.model_.state() == twin.state()


def test_equal_rows_and_repeated_questions_change_nothing(spells):
    rows = [({name: float(value > 0.4) for name, value in x.items()}, y) for x, y in spells]
    asked, silent = DFDTClassifier(classes=[0, 1]), DFDTClassifier(classes=[0, 1])
    for x, y in rows:
        shares = asked.predict_proba_one(x)
        assert asked.predict_one(x) == max(shares, key=shares.get, default=None)
        asked.learn_one(x, y)
    silent.learn_many([x for x, _ in rows], [y for _, y in rows])
    assert asked.model_.state() == silent.model_.state()


def test_held_out_rows_do_not_get_the_last_label_and_the_stream_goes_on(spells):
    model = DFDTClassifier()
    assert accuracy(loop(model, spells[:4000]), spells[:4000]) > 0.9
    held_out = random.Random(0).sample(spells[6000:], 2000)
    foreseen = model.predict_many([x for x, _ in held_out]).tolist()
    assert [model.predict_one(x) for x, _ in held_out] == foreseen
    assert accuracy(foreseen, held_out) > 0.7
    assert accuracy(loop(model, spells[4000:6000]), spells[4000:6000]) > 0.9


def scaled():
    return preprocessing.StandardScaler() | DFDTClassifier()


def bagged():
    return ensemble.BaggingClassifier(DFDTClassifier(), n_models=3, seed=0)


@pytest.mark.parametrize("delay", [100, 1500])
@pytest.mark.parametrize("make", [DFDTClassifier, scaled, bagged])
def test_late_labels_are_not_trusted_as_fresh_ones(spells, make, delay):
    """The features alone allow 79%, and a label that old is right half the time."""
    assert (
        evaluate.progressive_val_score(spells, make(), metrics.Accuracy(), delay=delay).get() > 0.7
    )


def test_a_pipeline_keeps_the_clue_though_it_rescales_each_row(spells):
    model = scaled()
    loop(model, spells[:2000])
    for x, _ in spells[6000:]:
        model.predict_one(x)
    assert accuracy(loop(model, spells[2000:6000]), spells[2000:6000]) > 0.9


def test_a_row_taught_twice_arrives_once(spells):
    model = DFDTClassifier()
    model.learn_one(*spells[0])
    for x, y in spells[1:500]:
        model.predict_one(x)
        model.learn_one(x, y)
        model.learn_one(x, y)
    assert model.model_.stats().rows_learned == 999
    assert model.model_.stats().rows_seen < 510


def test_labels_find_their_rows_in_any_order(spells):
    model = DFDTClassifier()
    model.learn_one(*spells[0])
    for x, _ in spells[1:200]:
        model.predict_one(x)
    for x, y in random.Random(0).sample(spells[1:200], 199):
        model.learn_one(x, y)
    stats = model.model_.stats()
    assert (stats.rows_seen, stats.rows_learned) == (200, 200)


def test_a_pickle_goes_on_with_the_rows_that_wait(spells):
    model = DFDTClassifier()
    loop(model, spells[:1000], delay=100)
    twin = pickle.loads(pickle.dumps(model))
    for each in (model, twin):
        for at in range(1000, 2000):
            each.predict_one(spells[at][0])
            each.learn_one(*spells[at - 100])
    assert twin.model_.state() == model.model_.state()


@pytest.mark.parametrize(
    "respell",
    [
        OrderedDict,
        MappingProxyType,
        lambda x: pd.Series(x, dtype=object),
        lambda x: dict(reversed(x.items())),
        lambda x: {"".join(list(name)): value for name, value in x.items()},
        lambda x: {name: np.array([value])[0] for name, value in x.items()},
        lambda x: {name: Decimal(v) if type(v) is float else v for name, v in x.items()},
        lambda x: x | {"valve_open": int(x["valve_open"])},
        *(
            lambda x, gap=gap: dict.fromkeys(["vibration", "current", "unheard_of"], gap) | x
            for gap in (None, np.nan, pd.NA)
        ),
    ],
)
def test_every_spelling_of_a_row_is_the_same_row(pump, respell):
    x, y, dicts, labels = (part[:400] for part in pump)
    twin, model = (
        Model(sensor_schema(), settings_for("dfdt-edge")),
        DFDTClassifier(schema=sensor_schema()),
    )
    twin.run(x, y)
    loop(model, list(zip(map(respell, dicts), labels, strict=True)))
    assert model.model_.state() == twin.state()


@pytest.mark.parametrize(
    ("x", "y", "w", "message"),
    [
        (None, 1, 1, "A row is a dict"),
        ([1.0], 1, 1, "A row is a dict"),
        ({"a": "warm"}, 1, 1, "'a' holds numbers"),
        ({"a": 10**400}, 1, 1, "'a' holds numbers"),
        ({"a": 1.0, "e": [1]}, 1, 1, "Feature 'e' holds"),
        ({1: 1.0, "1": 2.0}, 1, 1, "have one name"),
        ({"a": 1.0}, [1], 1, "hashable"),
        ({"a": 1.0}, "1", 1, "have one name"),
        ({"a": 1.0}, 1, -1, "weight"),
        ({"a": 1.0}, 1, np.nan, "weight"),
        ({"a": 1.0}, 1, None, "weight"),
    ],
)
def test_bad_input_is_refused_and_teaches_nothing(spells, x, y, w, message):
    model = DFDTClassifier()
    loop(model, spells[:200])
    before = model.model_.to_bytes()
    with pytest.raises(UserError, match=message):
        model.learn_one(x, y, w=w)
    assert model.model_.to_bytes() == before


def test_no_reference_is_leaked_or_lost():
    model, key, label = DFDTClassifier(), "".join(["k", "ey"]), "".join(["la", "bel"])

    def counts_after(rows):
        for at in range(rows):
            x = {key: 1.0, "other": 2.0} if at % 2 else {"other": 2.0, key: 1.0}
            model.predict_one(x), model.predict_proba_one(x), model.learn_one(x, label)
        return sys.getrefcount(key), sys.getrefcount(label)

    assert counts_after(10) == counts_after(1000)
