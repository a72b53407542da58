import pickle
import struct
import subprocess
import sys
import zlib

import numpy as np
import pytest

from dfdt.errors import UserError
from dfdt.model import Model, saved
from dfdt.schema import Feature, Schema, Vocabulary
from dfdt.settings import settings_for
from learner.cases import model_of, schema_of, stream


@pytest.fixture
def trained():
    model = model_of("nnfc", 3, ram=4096)
    model.run(*stream("nnfc", 3, 3000))
    return model


@pytest.mark.parametrize("algorithm", ["dfdt-edge", "dfdt-gte", "hybrid-forest"])
@pytest.mark.parametrize("classes", [0, 3])
def test_saving_and_loading_at_any_row_changes_only_the_next_answer(algorithm, classes):
    x, y = stream("nnfc", classes, 6000)
    y[3000:] = y[3000:][::-1]
    straight, resumed = model_of("nnfc", classes, algorithm), model_of("nnfc", classes, algorithm)
    cuts = np.sort(np.random.default_rng(0).integers(len(x), size=200))
    answers = []
    for rows, labels in zip(np.split(x, cuts), np.split(y, cuts), strict=True):
        resumed = Model.from_bytes(resumed.to_bytes())
        timeless = resumed.predict(rows[:1])
        answers.append(resumed.run(rows, labels))
        np.testing.assert_array_equal(answers[-1][:1], timeless)
    np.testing.assert_array_equal(
        np.delete(np.concatenate(answers), cuts), np.delete(straight.run(x, y), cuts)
    )
    assert resumed.to_bytes() == straight.to_bytes()


def test_a_model_keeps_its_names_and_its_id_when_it_meets_new_ones(trained, tmp_path):
    layout_id = trained.layout_id
    assert trained.schema.classes.admit("new") == 3
    trained.save(tmp_path / "m.dfdt")
    for again in Model.load(tmp_path / "m.dfdt"), pickle.loads(pickle.dumps(trained)):
        assert again.schema.classes.names == ["0", "1", "2", "new"]
        assert (again.layout_id, again.state()) == (layout_id, trained.state())


def test_a_state_brings_its_own_numbers():
    numbers = {
        "grace_period": 77,
        "delta": 0.02,
        "tau": 0.3,
        "max_depth": 4,
        "max_share_to_split": 0.99,
    }
    tuned, plain = model_of("n", **numbers), model_of("n")
    untouched = plain.state()
    plain.restore(tuned.state())
    assert plain.settings == tuned.settings
    plain.restore(untouched)
    assert plain.settings.overrides == {}


def test_every_truncation_and_every_flipped_byte_is_refused(trained):
    content = trained.to_bytes()
    for size in range(4, len(content), 7):
        with pytest.raises(UserError, match="truncated"):
            Model.from_bytes(content[:size])
    for at in range(len(content)):
        with pytest.raises(UserError):
            Model.from_bytes(content[:at] + bytes([content[at] ^ 0x10]) + content[at + 1 :])


def test_refusals_name_their_cause_in_python_and_in_c(trained):
    state = trained.state()
    lib, before = trained.lib, trained.state()
    trained.c.state.nodes[0].link = 60_001
    broken = trained.state()
    trained.restore(state)
    for content, message, status in [
        (b"x,y\n" * 100, "not a dfdt model", lib.DFDT_NOT_A_MODEL),
        (state[:4] + struct.pack("<I", 99) + state[8:], "version 99", lib.DFDT_OTHER_VERSION),
        (model_of("nnfc", 3).state(), "another schema", lib.DFDT_OTHER_SCHEMA),
        (state[:-4], "truncated", lib.DFDT_TRUNCATED),
        (state[:-1] + bytes([state[-1] ^ 1]), "damaged", lib.DFDT_DAMAGED),
        (broken, "inconsistent", lib.DFDT_INCONSISTENT),
    ]:
        with pytest.raises(UserError, match=message):
            trained.restore(content)
        assert trained.state() == before
        # The host's library is shared by all schemas of a shape, and so is compiled with id 0.
        unstamped = content[:8] + bytes(4) + content[12:]
        assert lib.dfdt_load(trained.ffi.new("dfdt_t *"), unstamped, len(unstamped)) == status


@pytest.mark.parametrize(("features", "classes"), [("ba", "xy"), ("ab", "yx"), ("ac", "xy")])
def test_the_same_layout_with_other_names_is_another_schema(features, classes):
    def named(features, classes):
        schema = Schema(tuple(map(Feature, features)), "y", Vocabulary(classes))
        return Model(schema, settings_for("dfdt-edge"))

    with pytest.raises(UserError, match="another schema"):
        named("ab", "xy").restore(named(features, classes).state())


@pytest.mark.parametrize(
    "description", [b"{", b"[]", b'{"schema":{"classes":1}}', b"[" * 10**5, b"\xff"], ids=len
)
def test_a_bad_description_is_refused(trained, description):
    with pytest.raises(UserError, match="description is not valid"):
        Model.from_bytes(saved.pack_file(trained.state(), description))


def test_the_checksum_is_zlibs():
    assert model_of("n").lib.dfdt_crc32(7, b"abcdefg", 7) == zlib.crc32(b"abcdefg", 7)


def test_processes_can_race_to_fill_an_empty_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("DFDT_CACHE", str(tmp_path))
    (tmp_path / "m.dfdt").write_bytes(Model(schema_of("n"), settings_for("vfdt")).to_bytes())
    script = "import sys; from dfdt.model import Model; assert Model.load(sys.argv[1]).check()"
    racers = [
        subprocess.Popen(
            [sys.executable, "-c", script, tmp_path / "m.dfdt"], stdout=subprocess.PIPE
        )
        for _ in range(3)
    ]
    assert [(racer.communicate()[0], racer.returncode) for racer in racers] == [(b"", 0)] * 3
    assert len(list(tmp_path.glob("*.so"))) == 1

    for suffix in ("so", "py", "plan"):  # and a damaged file there is made again
        file = next(tmp_path.glob(f"*.{suffix}"))
        file.unlink()  # this process may have it mapped
        file.write_bytes(b"damaged (")
    subprocess.run([sys.executable, "-c", script, tmp_path / "m.dfdt"], check=True)


def test_a_cache_that_cannot_be_written_is_named(tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    monkeypatch.setenv("DFDT_CACHE", str(tmp_path / "file" / "cache"))
    with pytest.raises(UserError, match="DFDT_CACHE"):
        model_of("n")


def test_changing_a_number_or_a_name_compiles_nothing():
    renamed = Schema((Feature("other"),), "label", Vocabulary(["no", "yes"]))
    assert (
        Model(renamed, settings_for("dfdt-edge", {"tau": 0.1, "max_depth": 3})).lib
        is model_of("n").lib
    )
