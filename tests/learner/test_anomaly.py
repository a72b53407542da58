"""The anomaly detector: at the desk, on a board's first rows, and as generated C."""

import numpy as np
import pytest

from dfdt.errors import UserError
from dfdt.export.predict_only import render_predict_only
from dfdt.model import Model
from dfdt.model.revision import revised
from dfdt.schema import ANOMALY, NORMAL, Schema
from dfdt.settings import settings_for
from dfdt.training.anomaly import learn_normal
from dfdt.training.rows import Rows
from learner.cases import schema_of, spoil, stream
from learner.test_generated_c import (
    DRIVER,
    SANITIZE,
    STRICT,
    assert_driver_matches_host,
    compile_in,
    drifting_rows,
    write_library,
)

MODES = np.array([[0, 0, 0, 0], [20, 10, 0, 0], [0, 30, 15, 0], [40, 40, 40, 0]])
UNITS = np.array([1, 1e-3, 50, 1])
FAULT = np.array([0, 0, 0, 8])


def detector(kinds="nnnn", ram=32 * 1024, **settings):
    schema = Schema.for_anomalies(schema_of(kinds, 2).features)
    return Model(schema, settings_for("dfdt-edge", settings), ram)


def machine(rows, seed, modes=(0, 1, 2), offset=0):
    """One mode after another."""
    middles = MODES[np.repeat(modes, -(-rows // len(modes)))[:rows]]
    noise = np.random.default_rng(seed).normal(size=middles.shape)
    return ((middles + noise + offset) * UNITS + [101_325, 0, 0, 0]).astype(np.float32)


def watch(model, x):
    return model.run(x, np.full(len(x), np.nan))


def at_desk(x):
    return learn_normal(detector(), Rows.of(x, np.zeros(len(x), np.float32)))


@pytest.fixture(params=["desk", "board"])
def model(request):
    if request.param == "desk":
        return at_desk(machine(1500, 0)).model
    model = detector()
    watch(model, machine(1000, 0))
    return model


def test_it_knows_every_mode_and_flags_what_is_none_of_them(model):
    assert 0 < watch(model, machine(6000, 1)).mean() <= 0.02
    assert watch(model, machine(600, 2, offset=FAULT)).mean() >= 0.99
    assert watch(model, machine(600, 3, [0], offset=MODES[1] / 2)).mean() >= 0.95


def test_a_slow_fault_is_not_learned(model):
    learned = model.stats().rows_learned
    creep = np.linspace(0, 1, 50_000)[:, None] * FAULT
    assert watch(model, machine(50_000, 1, [0], offset=creep))[-1000:].mean() >= 0.99
    assert model.stats().rows_learned == learned


def test_a_new_mode_is_taught_by_its_label_and_a_fault_is_not(model):
    new, faults = machine(600, 1, [3]), machine(600, 2, offset=FAULT)
    assert model.predict(new).mean() == ANOMALY
    model.run(new[:50], np.full(50, NORMAL))
    model.run(faults, np.full(600, ANOMALY))
    assert model.predict(new[50:]).mean() <= 0.05
    assert model.predict(machine(3000, 3)).mean() <= 0.02
    assert model.predict(faults).mean() >= 0.99


def test_a_few_faults_in_the_file_hide_none():
    x = machine(2000, 0)
    x[700:740] = machine(40, 1, [1], offset=FAULT)
    learned = at_desk(x)
    assert learned.fault_share == pytest.approx(0.02, abs=0.003)
    assert learned.model.predict(machine(600, 2, [1], offset=FAULT)).mean() >= 0.99
    assert learned.model.predict(machine(3000, 3)).mean() <= 0.02


def test_learning_goes_on_from_a_saved_state_and_has_no_answers():
    x, whole, first = machine(300, 0), detector(learning_rows=200), detector(learning_rows=200)
    assert np.array_equal(np.isnan(watch(whole, x)), np.arange(300) < 200)
    watch(first, x[:120])
    second = first.copy()
    assert second.rows_left_to_learn == 80
    watch(second, x[120:])
    assert second.state() == whole.state()


def test_a_late_label_does_not_teach_a_row_twice():
    model = detector()
    list(model.run_delayed([(machine(100, 0), np.full(100, NORMAL))], 5))
    assert model.stats().rows_learned == 100


def test_another_budget_keeps_what_was_learned(model):
    x, larger = machine(300, 1, offset=2), revised(model, model.settings, 64 * 1024)
    assert larger.stats().record_capacity > model.stats().record_capacity
    assert np.array_equal(larger.assess(x).novelty, model.assess(x).novelty)


def test_the_least_budget_is_exact():
    with pytest.raises(UserError, match=r"--ram \d+") as refusal:
        detector(ram=100)
    least = int(str(refusal.value).split()[-3])
    assert detector(ram=least).plan.state_bytes == least
    with pytest.raises(UserError, match="too small"):
        detector(ram=least - 1)


@pytest.mark.parametrize("kinds", ["nnnn", "nfcn", "c"])
def test_the_c_is_clean_and_survives_damage(kinds, tmp_path, program):
    model = detector(kinds, 2048, learning_rows=100)
    watch(model, spoil(*stream(kinds, 2, 50))[0])
    sources = write_library(model, tmp_path)
    for name, text in render_predict_only(model, "only").items():
        (tmp_path / name).write_text(text)
    for compiler in ("gcc", "clang-22"):
        compile_in(tmp_path, program(compiler), *STRICT, "-c", *sources, "only.c", "only_start.c")
    compile_in(tmp_path, program("clang-22"), *SANITIZE, "-I.", *sources, DRIVER, "-o", "driver")
    assert_driver_matches_host(tmp_path, model, *drifting_rows(kinds, 2, 0), "0", "300")
