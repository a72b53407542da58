import numpy as np
import pytest

from dfdt.codegen import forest
from dfdt.errors import UserError
from dfdt.export.library import render_library
from learner.cases import accuracy, model_of, stream

STEADY = 1_000_000


def test_a_flip_after_a_million_rows_is_reported_and_survived():
    x, y = stream("nnnn", 2, STEADY + 3000)
    y[STEADY:] = 1 - y[STEADY:]
    model = model_of("nnnn")
    right = model.run(x, y) == y
    assert sum(row <= STEADY for row in model.drifts) <= 10
    assert any(STEADY < row <= STEADY + 500 for row in model.drifts)
    assert right[STEADY + 2000 :].mean() > right[STEADY - 20_000 : STEADY].mean() - 0.05
    assert model.stats().drifts == len(model.drifts)


def test_a_tree_that_no_longer_fits_is_regrown():
    x, _ = stream("nnnn", 2, 200_000)
    y = np.hypot(x[:, 0], x[:, 1]) > 1.2
    model = model_of("nnnn")
    model.run(x, y)
    grown = model.stats().nodes
    other = ((x[:5000, 3] > 0) & (np.abs(x[:5000, 2]) > 0.5)).astype(float)
    assert np.mean((model.run(x[:5000], other) == other)[-2000:]) > 0.9
    assert model.stats().nodes < grown / 4


@pytest.mark.parametrize(
    ("algorithm", "classes", "detector"),
    [("vfdt", 2, "eddm"), ("vfdt", 2, "adwin"), ("dfdt-edge", 0, "adwin")],
)
def test_each_detector_sees_a_flip(algorithm, classes, detector):
    x, y = stream("nn", classes, 8000, noise=0.02)
    y[4000:] = 1 - y[4000:]
    model = model_of("nn", classes, algorithm, drift_detector=detector)
    model.run(x, y)
    assert any(4000 < row <= 5000 for row in model.drifts)


def test_weak_trees_that_recover_before_the_full_one_signal_drift():
    random = np.random.default_rng(0)
    y = random.integers(2, size=4000)
    x = y[:, None] + random.normal(0, 0.3, (len(y), 9))
    x[:, 0] = y
    model = model_of("n" * 9, 2, "hybrid-forest", leaf_prediction="mc", compact=False)
    model.run(x, y)
    assert model.drifts == []
    x[:, 0] = 1 - y  # the full tree relies on this column, and most weak ones have never seen it
    model.run(x, y)
    assert 4000 < model.drifts[0] < 4100


@pytest.mark.parametrize("leaves", ["mean", "model", "adaptive", "mix"])
def test_regression_leaves_beat_the_overall_mean(leaves):
    x, y = stream("nnfc", 0, 20_000)
    errors = np.abs(model_of("nnfc", 0, leaf_prediction=leaves).run(x, y) - y)
    assert errors[-5000:].mean() < 0.45 * np.abs(y - y.mean()).mean()


def test_linear_leaves_find_a_plane_and_recover_from_wild_rows():
    random = np.random.default_rng(0)
    x = random.uniform(0, [1e6, 1e-3], (20_000, 2))
    y = x @ [1e-6, 2000]
    x[5000:5100], y[6000] = 1e12, 1e20
    answers = model_of("nn", 0, leaf_prediction="model", max_depth=0).run(x, y)
    assert np.abs(answers[1:]).max() < 20
    assert np.abs(answers - y)[4000:5000].mean() < 0.03
    assert np.abs(answers - y)[-1000:].mean() < 0.03


@pytest.mark.parametrize("algorithm", ["dfdt-edge", "hybrid-forest"])
def test_regression_copes_with_labels_that_are_late_from_the_first_row(algorithm):
    x, y = stream("nnfc", 0, 20_000)
    answers = next(model_of("nnfc", 0, algorithm).run_delayed([(x, y + 1e5)], 100))
    assert np.isnan(answers[:101]).all()
    assert np.abs(answers - 1e5 - y)[101:].mean() < 0.5 * np.abs(y - y.mean()).mean()


@pytest.mark.parametrize("features", [1, 2, 7, 21, 500])
def test_weak_trees_see_every_feature_between_them(features):
    views = forest.deal_views(features, forest.trees_to_cover(features), seed=3)
    assert {column for view in views for column in view} == set(range(features))
    assert {len(view) for view in views} == {round(features**0.5)}


def test_the_number_of_weak_trees_follows_equation_8_and_the_budget():
    def weak_trees(ram, **overrides):
        return model_of("n" * 21, 3, "hybrid-forest", ram, **overrides).plan.shape.weak.count

    assert 1 - (20 / 21) ** (14 * 21**0.5) > 0.95 > 1 - (20 / 21) ** (13 * 21**0.5)
    assert (weak_trees(96 * 1024), weak_trees(12 * 1024), weak_trees(32 * 1024, n_models=7)) == (
        14,
        5,
        7,
    )
    with pytest.raises(UserError, match="Set n_models to 5 or more"):
        weak_trees(32 * 1024, n_models=4)


def test_a_seed_gives_the_same_views_for_ever():
    assert forest.deal_views(9, 4, seed=0) == [[0, 5, 7], [1, 2, 8], [3, 4, 6], [1, 5, 6]]
    assert forest.deal_views(9, 4, seed=1) != forest.deal_views(9, 4, seed=0)


def test_the_controller_hands_over_to_the_full_tree():
    x, _ = stream("n" * 9, 2, 10_000)
    y = x[:, 0] > 0

    def with_impact(impact):
        model = model_of("n" * 9, 2, "hybrid-forest", weighted_vote=False, hybrid_impact=impact)
        return accuracy(model, x, y)

    # Most weak trees do not see the one feature that matters.
    assert with_impact(1) > with_impact(0) + 0.03


def test_a_library_carries_only_what_its_model_uses():
    lean = render_library(model_of("n", 2, "vfdt", leaf_prediction="mc"))["dfdt.c"]
    assert not any(word in lean for word in ("bayes", "linear", "drift(", "apply_rules", "weak_"))
    assert "dfdt_full.c" not in render_library(model_of("nnnn", 2, "random-forest"))
