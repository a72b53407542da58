"""The schema that is inferred, and what happens when something finds no room in it."""

import pickle

import numpy as np
import pytest

from dfdt import DFDTClassifier, DFDTRegressor, Feature, Kind, Schema, UserError
from dfdt.data.synthetic import sensor_schema
from dfdt.estimators.encoding import encode_labels, encode_rows
from dfdt.estimators.inputs import table_of
from dfdt.estimators.values import objects
from dfdt.model import Model


def teach(model, rows):
    for x, y in rows:
        model.predict_one(x)
        model.learn_one(x, y)
    return model


def kinds(model):
    return {feature.name: feature.kind for feature in model.model_.schema.features}


def assert_nothing_was_lost(model, rows):
    schema = model.model_.schema
    twin = Model(schema, model.model_.settings, model.model_.ram)
    table = table_of([x for x, _ in rows], [])
    twin.run(encode_rows(schema, table), encode_labels(schema, objects(y for _, y in rows)))
    assert model.model_.state() == twin.state()


def test_kinds_follow_types_and_not_the_first_values():
    model = DFDTClassifier(nominal_attributes=["code"])
    model.learn_one(
        {"count": 1, "level": 0.0, "open": True, "site": "a", "code": 7, "gap": None}, 0
    )
    assert kinds(model) == {
        "code": Kind.NOMINAL,
        "count": Kind.NUMERIC,
        "level": Kind.NUMERIC,
        "open": Kind.FLAG,
        "site": Kind.NOMINAL,
    }


def test_growing_gives_the_model_that_had_room_from_the_start(spells):
    rows = [(x | {"on": True, "site": "home"}, y) for x, y in spells * 2]
    for at in range(12_000, len(rows)):  # by now the rows are in a temporary file
        x, y = rows[at]
        rows[at] = x | {"site": f"s{at % 12}"}, y + at % 3 * 2
        if at > 14_000:
            rows[at][0].update(on=at % 5, late=at / 7)
    model = teach(DFDTClassifier(), rows)
    assert model.classes_.tolist() == [0, 1, 2, 3, 4, 5]
    assert kinds(model)["on"] is kinds(model)["late"] is Kind.NUMERIC
    assert len(model.model_.schema.features[5].categories.names) == 13
    assert_nothing_was_lost(model, rows)


def test_features_that_keep_coming_get_spare_columns_which_can_be_dropped():
    rows = [({f"word{at % 12}": 1.0 + at % 3}, float(at % 12)) for at in range(300)]
    model = teach(DFDTRegressor(), rows)
    assert len(kinds(model)) > 12
    assert_nothing_was_lost(model, rows)
    model.drop_spare_features()
    assert set(kinds(model)) == {f"word{at}" for at in range(12)}
    assert_nothing_was_lost(model, rows)


def test_rows_with_no_feature_or_no_label_can_come_first():
    rows = [({}, None), ({}, "a"), ({"x": 1.0}, "b"), ({"x": 2.0}, None)]
    model = teach(DFDTClassifier(), rows)
    assert (model.model_.stats().rows_seen, model.model_.stats().rows_learned) == (4, 2)
    assert_nothing_was_lost(model, rows)


def test_reserved_room_needs_no_replay():
    model = DFDTClassifier(replay=0, spare_classes=5, spare_categories=11, spare_features=1)
    rows = [({"site": "s0"}, 0), *(({"site": f"s{n}", "late": n}, n % 6) for n in range(12))]
    assert_nothing_was_lost(teach(model, rows), rows)


def test_a_question_takes_no_room(pump):
    model = teach(DFDTClassifier(schema=sensor_schema()), zip(*pump[2:], strict=True))
    before = model.model_.description()
    for n in range(20):
        assert model.predict_one(pump[2][n] | {"speed": f"gear {n}", f"extra {n}": 1.0}) in pump[3]
    assert model.model_.description() == before


@pytest.mark.parametrize(
    ("changes", "labels", "cause"),
    [
        ([{}] * 3, ["x", "y", "z"], "the class 'z'"),
        ([{"speed": name} for name in "xyz"], ["healthy"] * 3, "the category 'z' of 'speed'"),
        ([{"humidity": 0.5}] * 3, ["healthy"] * 3, "the feature 'humidity'"),
        ([{"valve_open": 2}] * 3, ["healthy"] * 3, "the flag 'valve_open'"),
    ],
)
def test_a_given_schema_refuses_what_it_has_no_room_for(pump, changes, labels, cause):
    schema = sensor_schema()
    model = teach(DFDTClassifier(schema=schema), zip(*pump[2:], strict=True))
    before = model.model_.to_bytes()
    with pytest.raises(UserError, match=f"no room for .*{cause}"):
        model.learn_many([pump[2][0] | change for change in changes], labels)
    assert model.model_.to_bytes() == before
    model.learn_one(pump[2][0], "fits in the spare room")
    assert schema.to_json() == sensor_schema().to_json()


def test_past_its_replay_a_model_refuses_to_grow(spells):
    model = teach(DFDTClassifier(replay="10k"), spells)
    with pytest.raises(UserError, match="no longer kept"):
        model.learn_one({"e": 1.0}, 0)


def test_a_pickle_stays_small_and_can_grow_only_while_it_is_young(spells):
    model = teach(DFDTClassifier(), spells[:1000])
    young, rows = pickle.loads(pickle.dumps(model)), [({"e": 1.0}, 0)]
    assert_nothing_was_lost(teach(young, rows), spells[:1000] + rows)
    old = pickle.dumps(teach(model, spells * 3))
    assert len(old) < 100_000
    with pytest.raises(UserError, match="no longer kept"):
        teach(pickle.loads(old), rows)


def test_growth_past_the_budget_is_refused():
    model = DFDTClassifier(ram="4k")
    model.learn_one({"site": "a"}, 0)
    with pytest.raises(UserError, match=r"category .* can't grow.* too small"):
        model.learn_many([{"site": f"s{n}"} for n in range(5000)], np.zeros(5000, int))
    assert model.model_.stats().rows_seen == 1


@pytest.mark.parametrize(
    "parameters",
    [
        {"tau": -1},
        {"algorithm": "oak"},
        {"ram": "lots"},
        {"settings": {"colour": 1}},
        {"nominal_attributes": "site"},
        {"spare_classes": -1},
        {"schema": "a.toml"},
    ],
)
def test_a_bad_parameter_is_refused_at_the_first_call(parameters):
    with pytest.raises(UserError):
        DFDTClassifier(**parameters).predict_one({"a": 1.0})


def test_a_model_takes_new_names_but_no_other_shape():
    def schema(feature):
        return Schema((feature,), "label", None)

    model = DFDTRegressor(schema=schema(Feature("a"))).model_
    before = model.layout_id
    with pytest.raises(ValueError, match="more than names"):
        model.use_names(schema(Feature("a", Kind.FLAG)))
    assert model.layout_id == before
    model.use_names(schema(Feature("b")))
    assert model.learner_row.columns[0].name == "b"
    assert model.layout_id != before
