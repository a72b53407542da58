"""Teaching a model in the field, however it was made and however often labels come."""

from dataclasses import replace

import numpy as np
import pytest

import lessons
from accuracy import without_recent_labels
from dfdt.model.revision import revised
from learner.cases import model_of, stream
from lessons import NEW_MEANS, OLD, ORIGINS, PACES, SEEDS
from streams import load, made_up

every_origin = pytest.mark.parametrize("origin", ORIGINS)
every_pace = pytest.mark.parametrize("pace", PACES.values(), ids=PACES)


@every_origin
@every_pace
@pytest.mark.parametrize("new", NEW_MEANS)
def test_a_new_class_works_from_five_examples(origin, pace, new):
    recall, of_the_old = np.min([lessons.new_class(origin, pace, new, s) for s in SEEDS], axis=0)
    assert recall >= 90
    assert of_the_old >= 98


@every_origin
@every_pace
def test_teaching_one_class_for_long_spares_the_others(origin, pace):
    assert max(lessons.lost_to_one_class(origin, pace, 1, seed) for seed in SEEDS) <= 2


@pytest.mark.parametrize("origin", ["desk", "in order", "class by class"])
@every_pace
def test_it_spares_them_where_classes_overlap_too(origin, pace):
    assert max(lessons.lost_to_one_class(origin, pace, 2, seed) for seed in SEEDS) <= 2


@every_origin
@pytest.mark.parametrize("blur", [2, 3])
@pytest.mark.parametrize("share", [0.2, 1])
def test_corrections_that_are_all_noise_cost_under_half_a_point(origin, blur, share):
    assert np.mean([lessons.lost_to_corrections(origin, share, blur, s) for s in SEEDS]) < 0.5


@every_origin
@every_pace
def test_a_new_meaning_is_relearned_and_outlasts_the_labels(origin, pace):
    assert min(lessons.relearned(origin, pace, seed) for seed in SEEDS) >= 95


@pytest.mark.parametrize("origin", ["desk", "in order"])
def test_about_one_ordinary_row_in_100_is_unfamiliar(origin):
    assert 0.5 < np.mean([lessons.percent_unfamiliar(origin, seed) for seed in SEEDS]) < 2


def test_a_model_that_was_taught_class_by_class_knows_them_all():
    x, y = lessons.rows_of(np.resize(OLD, 1500), np.random.default_rng(9), blur=2)
    models = (lessons.shipped("class by class", 2, seed) for seed in SEEDS)
    assert min(lessons.percent_right(model, x, y) for model in models) >= 93


def test_two_first_rows_that_are_nearly_alike_do_not_blind_the_examples():
    random = np.random.default_rng(0)
    x, y = lessons.rows_of(np.repeat(OLD, 10), random)
    x[1] = x[0] + 1e-4 * (x[1] - x[0])
    model = made_up(*lessons.rows_of([*OLD, lessons.NEW], random)).model()
    model.run(x, y)
    later = lessons.rows_of(np.resize(OLD, 600), random)
    assert lessons.percent_right(model, *later) >= 99
    assert np.mean(model.assess(later[0]).novelty > 1) < 0.1


@pytest.mark.parametrize(("name", "bar"), [("covertype", 83), ("luxembourg", 95)])
def test_the_examples_do_not_overrule_a_tree_that_knows_better(name, bar, shared_data):
    whole = load(name)
    assert without_recent_labels(replace(whole, x=whole.x[:200_000], y=whole.y[:200_000])) >= bar


def test_a_desk_model_gets_by_without_a_value_that_was_never_missing():
    assert min(lessons.with_a_gap("desk", feature, 0) for feature in range(4)) > 80


@every_origin
def test_a_missing_value_that_told_nothing_costs_nothing(origin):
    assert min(lessons.with_a_gap(origin, feature, 0) for feature in (4, 5)) > 99


@every_origin
def test_a_class_can_be_taught_in_room_that_was_added_later(origin):
    model, random = lessons.shipped(origin), np.random.default_rng(0)
    roomier = revised(model, model.settings, model.ram, class_room=40)
    x, _ = lessons.rows_of(np.resize(OLD, 300), random)
    np.testing.assert_array_equal(roomier.predict(x), model.predict(x))
    new, _ = lessons.rows_of([lessons.NEW] * 105, random)
    roomier.run(new[:5], [30] * 5)
    assert roomier.check()
    assert lessons.percent_right(roomier, new[5:], np.full(100, 30)) >= 90


@pytest.mark.parametrize("classes", [2, 3])
def test_probabilities_are_about_as_sure_as_they_are_right(classes):
    model, (x, y) = model_of("nnnn", classes), stream("nnnn", classes, 25_000, noise=0.3)
    model.run(x[:20_000], y[:20_000])
    probabilities = model.predict_proba(x[20_000:])
    right = np.mean(probabilities.argmax(axis=1) == y[20_000:])
    assert probabilities.max(axis=1).mean() == pytest.approx(right, abs=0.06)
