"""The library that only predicts gives the model's own answers, and holds nothing that learns."""

import subprocess
from pathlib import Path

import numpy as np
import pytest

from dfdt.errors import UserError
from dfdt.export.library import write_library
from learner.cases import fitted_model, model_of, spoil, stream
from learner.test_generated_c import SANITIZE, STRICT, compile_in, drifting_rows, random_case

MAIN = Path(__file__).with_name("predict_only.c")


def sources_of(model, folder):
    return [file for file in write_library(model, folder, predict_only=True) if file.endswith(".c")]


def assert_answers_alike(model, x, folder, program):
    sources = sources_of(model, folder)
    compile_in(folder, program("gcc"), *STRICT, "-c", *sources)
    compile_in(folder, program("clang-22"), *STRICT, *SANITIZE, "-I.", *sources, MAIN, "-o", "main")
    printed = subprocess.check_output(folder / "main", input=x.tobytes())
    expected = [model.predict(x), *([model.predict_proba(x)] if model.schema.classes else [])]
    assert printed == np.column_stack([*expected, *model.assess(x)[1:]]).tobytes()


@pytest.mark.parametrize("seed", range(16))
def test_any_configuration_answers_as_the_model_does(seed, tmp_path, program):
    kinds, classes, model = random_case(seed)
    x, y, weights = drifting_rows(kinds, classes, seed)
    model.run(x, y, weights)
    assert_answers_alike(model, x[:500], tmp_path, program)


@pytest.mark.parametrize("labels", [0, 2000])
@pytest.mark.parametrize("classes", [0, 3])
def test_a_fitted_part_answers_alone_or_beside_the_tree(classes, labels, tmp_path, program):
    model = fitted_model("nfnc", classes)
    x, y = spoil(*stream("nfnc", classes, 2000, seed=1))
    model.run(x[:labels], y[:labels])
    assert_answers_alike(model, x[:500], tmp_path, program)


def test_it_has_no_learning_code_and_no_room_to_grow(tmp_path, program):
    sources = sources_of(fitted_model("nfnc", 3, ram=32 * 1024), tmp_path)
    text = "".join((tmp_path / source).read_text() for source in sources)
    assert not [word for word in ("learn_at", "attempt_split", "review_", "_save") if word in text]
    compile_in(tmp_path, program("gcc"), "-Os", "-fno-pic", "-c", *sources)
    sizes = subprocess.check_output([program("size"), "-t", *tmp_path.glob("*.o")], text=True)
    flash, data, zeroed = map(int, sizes.splitlines()[-1].split()[:3])
    assert (data, zeroed) == (0, 0)
    assert flash < 12_000


def test_an_untrained_model_is_refused(tmp_path):
    with pytest.raises(UserError, match="needs a trained model"):
        sources_of(model_of("nn"), tmp_path)
