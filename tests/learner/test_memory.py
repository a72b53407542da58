"""The budget holds, full pools go on learning, and no counter or index overflows."""

import re

import numpy as np
import pytest

from dfdt.codegen.plan import parse_bytes, plan_bytes
from dfdt.errors import UserError
from dfdt.model import Model
from dfdt.schema import Feature, Kind, Schema, Vocabulary
from dfdt.settings import settings_for
from learner.cases import accuracy, model_of, schema_of, stream


def minimum_budget(schema, settings):
    with pytest.raises(UserError, match="too small") as refusal:
        plan_bytes(schema, settings, 10)
    return int(re.search(r"--ram (\d+)", str(refusal.value))[1])


@pytest.mark.parametrize("algorithm", ["dfdt-edge", "dfdt-gte", "hybrid-forest"])
@pytest.mark.parametrize("classes", [0, 3])
def test_the_minimum_budget_learns_and_one_byte_less_is_refused(algorithm, classes):
    schema, settings = schema_of("nnfc", classes), settings_for(algorithm)
    least = minimum_budget(schema, settings)
    with pytest.raises(UserError, match=f"minimum is {least} bytes"):
        Model(schema, settings, least - 1)
    model = Model(schema, settings, least)
    model.run(*stream("nnfc", classes, 20_000))
    assert model.ffi.sizeof("dfdt_t") == least
    assert model.stats().splits > 0
    assert model.check()


@pytest.mark.parametrize("algorithm", ["dfdt-edge", "vfdt", "hybrid-forest"])
@pytest.mark.parametrize("ram", [6001, 2**15, 1_750_000, 2**21, 2**28])
def test_a_plan_uses_its_budget_and_no_more(algorithm, ram):
    plan = plan_bytes(schema_of("nnfc", 3), settings_for(algorithm), ram)
    assert ram - 1000 < plan.state_bytes <= ram
    assert sum(part.bytes for part in plan.parts) == plan.state_bytes


def test_sizes_are_read_as_people_write_them():
    assert [parse_bytes(s) for s in ("32k", "32 KiB", "1.5M", "4096", "2kB")] == [
        32768,
        32768,
        1572864,
        4096,
        2048,
    ]
    with pytest.raises(UserError, match="not a size"):
        parse_bytes("lots")


@pytest.mark.parametrize("algorithm", ["dfdt-edge", "vfdt-t"])
def test_a_full_pool_follows_the_stream_into_a_new_region(algorithm):
    model = model_of(
        "nn", 2, algorithm, 3072, grace_period=50, drift_detector="none", leaf_prediction="mc"
    )
    x, y = stream("nn", 2, 200_000, noise=0.02)
    model.run(x, y)
    full = model.stats()
    assert full.nodes >= full.node_capacity - 2
    assert full.evictions + full.folds > 0
    model.run(x + 100, 1 - y)
    assert model.stats().folds > full.folds
    assert accuracy(model, x[:5000] + 100, 1 - y[:5000]) > 0.85
    assert model.check()


@pytest.mark.parametrize("start", [2**16, 2**24, 2**32])
@pytest.mark.parametrize("algorithm", ["dfdt-edge", "dfdt-gte"])
def test_counters_pass_their_powers_of_two(algorithm, start):
    model = model_of("nnfc", 3, algorithm, grace_period=50, delta=0.01)
    state = model.c.state
    state.rows_seen.low = state.rows_learned.low = start - 64
    state.splits = state.evictions = state.folds = start - 2
    if algorithm == "dfdt-gte":
        getattr(state.nodes[0], "as").leaf.born = start - 64
    x, y = stream("nnfc", 3, 30_000)
    assert np.mean((model.run(x, y) == y)[-5000:]) > 0.7
    assert model.stats().rows_seen == model.stats().rows_learned == start - 64 + len(x)
    assert model.stats().splits >= min(start, 2**32 - 1)
    assert model.check()


@pytest.mark.parametrize("algorithm", ["dfdt-edge", "vfdt"])
def test_a_leaf_outweighs_its_tallies_and_keeps_its_proportions(algorithm):
    model = model_of("nf", 2, algorithm, max_depth=0, leaf_prediction="nb")
    y = np.tile([0, 0, 0, 1], 5000)
    model.run(
        np.zeros((len(y), 2)), y, weights=np.full(len(y), 10**4 if algorithm == "vfdt" else 50)
    )
    assert model.predict_proba([[np.nan, np.nan]])[0, 0] == pytest.approx(0.75, abs=0.15)
    assert model.check()


def test_classes_that_have_stopped_coming_give_their_records_up():
    schema, settings = schema_of("n", 4), settings_for("vfdt")
    model = Model(schema, settings, minimum_budget(schema, settings))
    random = np.random.default_rng(0)
    model.run(np.zeros((1000, 1)), random.integers(2, size=1000))
    y = random.integers(2, 4, size=20_000)
    assert np.mean((model.run(y[:, None], y) == y)[-1000:]) == 1


def test_a_rare_class_with_noise_for_features_does_not_fill_the_pool():
    random = np.random.default_rng(0)
    model = model_of("n" * 10)
    y = random.random(1_000_000) < 0.001
    assert accuracy(model, random.normal(size=(len(y), 10)), y) > 0.998
    assert model.stats().nodes < model.stats().node_capacity / 20


WIDTHS = [127, 128, 254, 255, 256, 65_536]


@pytest.mark.parametrize("features", WIDTHS)
def test_the_last_feature_can_be_split_on(features):
    model = model_of("n" * features, ram=200 * features, leaf_prediction="mc")
    x = np.zeros((200, features), np.float32)
    x[:, -1] = y = np.arange(200) % 2
    model.run(x, y)
    assert model.c.state.nodes[0].feature == features - 1
    assert model.predict(x[:2]).tolist() == [0, 1]
    assert model.check()


@pytest.mark.parametrize("codes", [*WIDTHS, 257])
def test_the_last_class_and_the_last_category_can_be_learned(codes):
    kind = Feature("kind", Kind.NOMINAL, Vocabulary([], codes))
    model = Model(
        Schema((kind,), "y", Vocabulary([], codes)), settings_for("dfdt-edge"), 4096 + 40 * codes
    )
    y = np.random.default_rng(0).choice([0, codes - 1], 400)
    model.run(y[:, None], y)
    assert model.predict([[0], [codes - 1]]).tolist() == [0, codes - 1]
    assert model.check()


@pytest.mark.parametrize(("ram", "index_bytes"), [(8192, 2), (1_500_000, 2), (2_700_000, 4)])
def test_nodes_are_used_up_to_the_last_index(ram, index_bytes):
    model = model_of(
        "n", 2, ram=ram, grace_period=1, tau=100, leaf_prediction="mc", drift_detector="none"
    )
    x = np.random.default_rng(0).random((700_000, 1), np.float32)
    for stripes in 2 ** np.arange(2, 20):  # each pass halves the stripes that the last one learned
        order = np.argsort((x[:, 0] * stripes / 2).astype(int), kind="stable")
        model.run(x[order], (x[order, 0] * stripes).astype(int) % 2)
    assert model.ffi.sizeof("dfdt_index_t") == index_bytes
    assert model.stats().nodes > min(model.stats().node_capacity - 2, 2**16)
    assert model.copy().check()
