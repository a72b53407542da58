"""The window stage: its features are NumPy's, and every build gives the same bits."""

import platform
import subprocess
from pathlib import Path

import numpy as np
import pytest

from dfdt.codegen.window import MeasureKind
from dfdt.export.library import write_library as export
from dfdt.model import Model, windows
from dfdt.model.revision import revised
from dfdt.schema import Schema
from dfdt.settings import settings_for
from dfdt.training.measures import STANDSTILL
from learner.cases import model_of, schema_of
from learner.test_generated_c import BUILDS, SANITIZE, STRICT, compile_in, write_library
from learner.window_oracle import rows_of

MAIN = Path(__file__).with_name("samples.c")
KINDS = "nfncn"
NUMBERS = [0, 2, 4]
# Between them they take every path of the FFT, and every number of lanes.
SHAPES = [(8, 1), (13, 13), (50, 7), (128, 64), (1023, 500)]
LEVELS = (MeasureKind.MEAN, MeasureKind.MINIMUM, MeasureKind.MAXIMUM)


def windowed(length=50, hop=7, classes=2, algorithm="dfdt-edge"):
    return model_of(KINDS, classes, algorithm, 48 * 1024, window=length, hop=hop)


def signals(count, seed=0):
    """Skewed and correlated noise with a tone in it, a flag and a category."""
    random = np.random.default_rng(seed)
    noise, tone = random.gamma(2, size=(3, count)), np.sin(0.9 * np.arange(count))
    flag, category = random.integers(2, size=count), random.integers(4, size=count)
    columns = noise[0], flag, noise[1] - noise[0] + tone, category, noise[2] + 3 * tone
    return np.column_stack(columns).astype(np.float32)


def candidates_of(model, x):
    stage = model.plan.shape.stage
    return windows.add_samples(model, x, np.arange(len(x)) == 0, stage.candidates).rows


def assert_as_numpy(model, x, tolerance=1e-3, rounding=0):
    """`rounding` is the samples' own, which bounds the error of a band before its logarithm."""
    stage = model.plan.shape.stage
    found, expected = candidates_of(model, x), rows_of(stage, x.astype(float))
    assert found.shape == expected.shape
    size = np.abs(x[:, NUMBERS][np.isfinite(x[:, NUMBERS])]).max()
    for at, measure in enumerate(stage.candidates):
        ours, theirs, slack = found[:, at], expected[:, at], tolerance
        if measure.kind in LEVELS:
            slack = size * (3e-7 if measure.kind == MeasureKind.MEAN else 0)
        elif measure.kind == MeasureKind.CROSSINGS and tolerance > 1 / stage.length / 10:
            slack = 4.01 / stage.length  # a sample may round to the mean itself
        elif measure.kind == MeasureKind.BAND and rounding:
            ours, theirs, slack = np.exp2(ours), np.exp2(theirs), rounding
        np.testing.assert_allclose(ours, theirs, 0, slack, err_msg=str(measure))
    passed = slice(len(stage.candidates), None)
    np.testing.assert_array_equal(found[:, passed], expected[:, passed])


@pytest.mark.parametrize(("length", "hop"), SHAPES)
def test_every_measure_is_numpys(length, hop):
    assert_as_numpy(windowed(length, hop), signals(length + 20 * hop + hop // 2), 5e-5)


@pytest.mark.parametrize("unit", [3e-7, 1e-3, 1e9, 1e30])
def test_any_unit_will_do(unit):
    x = signals(300)
    x[:, NUMBERS] *= unit
    assert_as_numpy(windowed(), x, 5e-5)


def test_an_offset_costs_no_more_than_the_samples_own_rounding():
    x = signals(300)
    x[:, NUMBERS] += 101_325
    assert_as_numpy(windowed(), x, 0.02, rounding=np.spacing(np.float32(101_325)) / 2)


@pytest.mark.parametrize("absent", [np.nan, np.inf, -np.inf])
def test_a_missing_sample_is_the_one_before_or_else_the_first_to_come(absent):
    x = signals(400)
    x[np.random.default_rng(0).random(x.shape) < 0.2] = absent
    x[:9, 0] = x[:60, 1] = absent
    assert_as_numpy(windowed(), x)


def test_a_channel_that_never_comes_has_missing_features_and_spoils_no_other():
    x = signals(200)
    x[:, 2] = np.nan
    assert_as_numpy(windowed(), x)
    assert np.isnan(candidates_of(windowed(), x)).any()


@pytest.mark.parametrize("level", [0, -3e-7, 101_325.3, 1e30])
def test_a_constant_signal_has_its_level_and_nothing_else(level):
    model = windowed()
    row = candidates_of(model, np.full((50, len(KINDS)), level))[0]
    for measure, value in zip(model.plan.shape.stage.candidates, row, strict=False):
        if measure.is_log_of_size:
            assert -300 < value < STANDSTILL
        else:
            assert value == (np.float32(level) if measure.kind in LEVELS else 0)


def test_a_floor_holds_a_measure_up():
    model, x = windowed(), signals(200)
    deviation, free = model.plan.shape.stage.candidates[1], candidates_of(model, x)[:, 1]
    floor = float(np.sort(free)[len(free) // 2])
    rows = windows.add_samples(
        model, x, np.arange(200) == 0, [deviation._replace(floor=floor)]
    ).rows
    np.testing.assert_array_equal(rows[:, 0], np.maximum(free, floor))


def rough_samples(count=1000):
    random, x = np.random.default_rng(1), signals(count)
    bits = random.integers(2**32, size=x.shape, dtype=np.uint32).view(np.float32)
    odd = random.choice(np.float32([np.nan, np.inf, -0.0, 1e-45, 3.4e38, -3.4e38]), x.shape)
    chance = np.repeat([0, 0.02, 1, 0, 0.3], count // 5)[:, None]
    x = np.where(random.random(x.shape) < chance, np.where(x > 1, bits, odd), x)
    x[700:800, 0] = np.nan
    return x, np.isin(np.arange(count), [0, 130, 140, 700])


@pytest.mark.parametrize(("length", "hop"), SHAPES[:3])
def test_any_batches_give_the_same_rows_and_a_restart_forgets_all(length, hop):
    (x, restarts), model = rough_samples(), windowed(length, hop)
    whole = windows.add_samples(model, x, restarts).rows
    assert not np.isinf(whole).any()
    cuts = np.sort(np.random.default_rng(0).integers(len(x), size=150))
    parts = zip(np.split(x, cuts), np.split(restarts, cuts), strict=True)
    assert b"".join(windows.add_samples(model, *p).rows.tobytes() for p in parts) == whole.tobytes()
    recordings = np.split(x, np.flatnonzero(restarts))
    apart = (windows.add_samples(model.copy(), r, np.zeros(len(r))).rows for r in recordings)
    assert b"".join(rows.tobytes() for rows in apart) == whole.tobytes()


def taught(model):
    rows = windows.add_samples(model, signals(2000), np.arange(2000) == 0).rows
    model.run(rows, np.zeros(len(rows)) if model.schema.watches else rows[:, 0] > 2)
    return model


def assert_program_matches_host(model, folder, *compiler, predict_only=False):
    sources = [f for f in export(model, folder, predict_only=predict_only) if f.endswith(".c")]
    compile_in(folder, *compiler, "-I.", *sources, MAIN, "-o", "main")
    x, restarts = rough_samples()
    printed = subprocess.check_output(
        folder / "main", input=np.column_stack([x, restarts]).tobytes()
    )
    rows = windows.add_samples(model, x, restarts).rows
    answers = np.nan_to_num(model.predict(rows), nan=-1)  # C's "no label"
    assert printed == np.column_stack([rows, answers]).tobytes()
    return sources


def detector():
    schema = Schema.for_anomalies(schema_of(KINDS).features)
    return Model(schema, settings_for("dfdt-edge", {"window": 32, "learning_rows": 50}))


MODELS = {
    "tree": windowed,
    "least": lambda: windowed(8, 1),
    "odd": lambda: windowed(13, 13),
    "exact regressor": lambda: windowed(128, 64, 0, "vfdt"),
    "forest": lambda: windowed(algorithm="hybrid-forest"),
    "detector": detector,
}


@pytest.mark.parametrize("predict_only", [False, True])
@pytest.mark.parametrize("name", MODELS)
def test_it_is_clean_and_survives_any_bits_and_damage(name, predict_only, tmp_path, program):
    flags = [*STRICT, *SANITIZE, *([] if predict_only else ["-DSEED=1"])]
    sources = assert_program_matches_host(
        taught(MODELS[name]()), tmp_path, program("clang-22"), *flags, predict_only=predict_only
    )
    compile_in(tmp_path, program("gcc"), *STRICT, "-O2", "-c", *sources)


@pytest.mark.parametrize("build", BUILDS)
def test_every_build_gives_the_same_bits(build, tmp_path, program, require):
    require(platform.machine() == "x86_64", "an x86-64 machine")
    compiler, *flags = build.split()
    if "-m32" in flags:
        require(Path("/usr/lib32/libc.so").exists(), "gcc-multilib")
    assert_program_matches_host(taught(windowed()), tmp_path, program(compiler), *flags)


@pytest.mark.parametrize("name", ["tree", "detector"])
def test_a_larger_budget_keeps_the_measures_and_the_answers(name):
    model = MODELS[name]() if name == "detector" else model_of(KINDS, ram=8192, window=50)
    stage = model.plan.shape.stage
    windows.set_measures(model, stage.candidates[-stage.measures :])
    larger = revised(taught(model), model.settings, 2 * model.ram)
    rows, again = (windows.add_samples(each, *rough_samples()).rows for each in (model, larger))
    assert rows.tobytes() == again.tobytes()
    np.testing.assert_array_equal(larger.predict(rows), model.predict(rows))


@pytest.mark.parametrize(("compiler", "suffix"), [("gcc", "c"), ("g++", "cpp")])
def test_two_windows_live_in_one_program(compiler, suffix, tmp_path, program):
    sources = write_library(windowed(8, 1), tmp_path, "fan")
    sources += write_library(windowed(13, 13), tmp_path, "pump")
    compile_in(tmp_path, program("gcc"), "-c", *sources)
    (tmp_path / f"main.{suffix}").write_text(
        """#include "fan.h"
        #include "pump.h"
        static fan_t fan;
        static pump_t pump;
        int main(void) {
            float sample[FAN_CHANNELS] = {0}, row[FAN_FEATURES + PUMP_FEATURES];
            int fans = 0, pumps = 0;
            fan_init(&fan);
            pump_init(&pump);
            for (int i = 0; i < 2 * PUMP_WINDOW; i++) {
                fans += fan_add_sample(&fan, sample, row);
                pumps += pump_add_sample(&pump, sample, row);
            }
            return !(fans == 19 && pumps == 2);
        }"""
    )
    files = [f"main.{suffix}", *(source.replace(".c", ".o") for source in sources)]
    compile_in(tmp_path, program(compiler), "-Wall", "-Wextra", "-Werror", *files, "-o", "both")
    assert subprocess.run([tmp_path / "both"]).returncode == 0
