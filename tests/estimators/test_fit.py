"""`fit` is the trainer of `toolchain train`, and a fitted model goes on as a device would."""

import copy
import pickle

import numpy as np
import pandas as pd
import pytest

from dfdt import DFDTClassifier, DFDTRegressor, UserError
from dfdt.cli import main
from dfdt.estimators.encoding import encode_labels, encode_rows
from dfdt.estimators.inputs import groups_of, table_of
from dfdt.model import Model


@pytest.fixture
def table():
    random = np.random.default_rng(0)
    x = pd.DataFrame(random.integers(0, 64, (300, 2)) / 8, columns=["a", "b"])
    x["site"] = random.choice(["north", "south", "west"], len(x))
    level = x.a + x.b + 3 * (x.site == "west")
    x.loc[::9, "b"] = np.nan
    return x, np.where(level > 9, "high", "low"), level.to_numpy()


@pytest.mark.parametrize(
    ("estimator", "parameters", "options"),
    [
        (DFDTClassifier, {}, "--ignore day"),
        (DFDTRegressor, {}, "--group day"),
        (DFDTClassifier, {"algorithm": "vfdt"}, "--ignore day --algorithm vfdt"),
        (DFDTClassifier, {"shuffle": False}, "--ignore day --in-order"),
    ],
)
def test_it_gives_the_bytes_that_the_command_does(
    tmp_path, monkeypatch, table, estimator, parameters, options
):
    monkeypatch.chdir(tmp_path)
    x, y = table[0], table[1 if estimator is DFDTClassifier else 2]
    days = [f"day {at * 7 % 11}" for at in range(len(x))]
    x.assign(day=days, y=y).to_csv("rows.csv", index=False)
    with pytest.raises(SystemExit, match="0"):
        main(["train", "rows.csv", "-o", "m.dfdt", *options.split()])
    theirs = Model.load("m.dfdt")
    ours = estimator(schema=theirs.schema, **parameters)
    ours.fit(x, y, groups=days if "--group" in options else None)
    assert ours.model_.to_bytes() == theirs.to_bytes()
    assert bool(theirs.fitted_tables) == (not parameters)


def test_the_order_of_the_rows_does_not_matter(table):
    x, y, _ = table
    forward, backward = DFDTClassifier().fit(x, y), DFDTClassifier().fit(x[::-1], y[::-1])
    assert forward.model_.to_bytes() == backward.model_.to_bytes()
    assert forward.score(x, y) > 0.9


def test_weights_settle_rows_that_disagree(table):
    x, y, _ = table
    both, labels = pd.concat([x, x]), np.r_[y, np.where(y == "low", "high", "low")]
    for weights, agrees in (([9, 1], True), ([1, 9], False)):
        score = DFDTClassifier().fit(both, labels, np.repeat(weights, len(x))).score(x, y)
        assert (score if agrees else 1 - score) > 0.85


def test_groups_are_any_values_and_one_for_each_row(table):
    assert groups_of(["b", None, 3, "b"], 4).tolist()[::3] == [groups_of(["b", None, 3], 3)[0]] * 2
    assert groups_of(np.array([7.0, np.nan, 2.0]), 3).tolist() == [1, -1, 0]
    with pytest.raises(UserError, match="groups"):
        DFDTClassifier().fit(*table[:2], groups=[1, 2])


def test_it_goes_on_as_the_saved_model_does(table):
    x, y, _ = table
    fitted = DFDTClassifier().fit(x, y)
    device = fitted.model_.copy()
    fitted.partial_fit(x[:50], y[:50])
    for row, label in zip(x[50:].to_dict("records"), y[50:], strict=True):
        fitted.learn_one(row, label)
    device.run(encode_rows(device.schema, table_of(x, [])), encode_labels(device.schema, y))
    assert fitted.model_.state() == device.state()


def test_growth_fits_again_and_then_learns_what_came_after(table):
    x, y, _ = table
    groups = np.arange(len(x)) // 30
    fitted = DFDTClassifier().fit(x, y, groups=groups).partial_fit(x[:20], y[:20])
    new = x[:3].assign(site=["s1", "s2", "s3"], late=1.5), ["c1", "c2", "c3"]
    grown, twin = (each.partial_fit(*new) for each in (copy.deepcopy(fitted), fitted))
    roomy = DFDTClassifier(schema=grown.model_.schema).fit(x.assign(late=np.nan), y, groups=groups)
    roomy.partial_fit(x[:20], y[:20]).partial_fit(*new)
    assert grown.model_.state() == twin.model_.state() == roomy.model_.state()
    assert grown.model_.fitted_tables
    assert grown.score(x.assign(late=np.nan), y) > 0.9


def test_growth_that_would_crowd_out_the_fitted_part_is_refused(table):
    x, y, _ = table
    fitted = DFDTClassifier(ram="2560").fit(x, y)
    before = fitted.model_.to_bytes()
    with pytest.raises(UserError, match="none for its fitted part"):
        fitted.partial_fit(x[:40], [f"class {n}" for n in range(40)])
    assert fitted.model_.to_bytes() == before


def test_a_copy_keeps_the_last_label_as_a_clue_and_a_file_does_not(tmp_path):
    model, row = DFDTClassifier(), {"a": 0.5}
    for at in range(2050):
        model.predict_one(row)
        model.learn_one(row, at // 100 % 3)
    model.save(tmp_path / "m.dfdt")
    twins = copy.copy(model), pickle.loads(pickle.dumps(model))
    loaded = DFDTClassifier.load(tmp_path / "m.dfdt")
    woken = pickle.loads(pickle.dumps(loaded))
    shares = model.predict_proba_one(row)
    assert [twin.predict_proba_one(row) for twin in twins] == [shares, shares]
    assert woken.predict_proba_one(row) == loaded.predict_proba_one(row) != shares
