"""What a board has learned outlives a rebuild, and a push of a new model fits it."""

import os
from pathlib import Path

import pytest

from cli.pump import write_pump
from dfdt.data.synthetic import sensor_stream
from dfdt.files import text_digest
from dfdt.model import Model, saved
from dfdt.project import learning

V1 = Path(__file__).parents[1] / "formats" / "v1"
BUILT = Path("build/model.dfdt")
BOARD = "--emulate --flash flash"
pytestmark = pytest.mark.skipif(os.name != "posix", reason="the virtual board needs POSIX")


@pytest.fixture(autouse=True)
def few_rows(in_empty_folder, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path))
    write_pump(Path("a.csv"), slice(150))
    write_pump(Path("b.csv"), slice(150, 300))


def test_a_rebuild_fits_nothing_and_the_board_goes_on(toolchain, monkeypatch):
    assert "set aside" not in toolchain.ok("build a.csv --target host")
    toolchain.ok(f"stream b.csv {BOARD}")
    monkeypatch.delattr(learning, "train")
    assert "set aside" not in toolchain.ok("build a.csv --target host")
    assert toolchain.json(f"pull -o m.dfdt {BOARD}")["rows_learned"] == 300

    toolchain.ok("train a.csv --model m.dfdt -o m.dfdt")
    assert Model.load("m.dfdt").fitted_tables == Model.load(BUILT).fitted_tables != b""
    assert toolchain.json(f"push m.dfdt {BOARD}")["rows_learned"] == 450


def test_other_data_or_options_make_another_model_and_build_says_so(toolchain):
    toolchain.ok("build a.csv --target host --in-order")
    for change in ("b.csv --in-order", "b.csv --in-order --set tau=0.2", "b.csv --set tau=0.2"):
        before = BUILT.read_bytes()
        assert "set aside" in toolchain.ok(f"build {change} --target host")
        assert BUILT.read_bytes() != before


def test_a_freshly_trained_model_fits_an_untrained_build(toolchain):
    toolchain.ok("build a.csv --target host --untrained")
    toolchain.ok("train b.csv -o m.dfdt")
    toolchain.ok(f"push m.dfdt {BOARD}")
    toolchain.ok(f"pull -o pulled.dfdt {BOARD}")
    assert Model.load("m.dfdt").fitted_tables
    assert Path("pulled.dfdt").read_bytes() == Path("m.dfdt").read_bytes()


def test_a_build_by_version_1_keeps_its_model(toolchain):
    old = Model.from_description(Model.load(V1 / "edge.dfdt").description())
    old.run(*sensor_stream(20_000))  # the demo model's rows
    BUILT.parent.mkdir()
    BUILT.write_bytes(content := saved.as_version(old.to_bytes(), 1))
    BUILT.with_name(".model.dfdt.sha256").write_text(text_digest(content))
    for _ in range(2):
        assert "set aside" not in toolchain.ok(f"build --target host --ram {old.ram}")
        assert Model.load(BUILT).state() == old.state()
