from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from dfdt.project.config import ModelOptions, Project, project_text, read_project
from dfdt.project.listener import SILENT
from dfdt.project.sources import load_source
from dfdt.schema import Feature, Kind, Schema, Vocabulary

TOML = Path("dfdt.toml")


def test_the_project_file_stands_for_the_options_that_made_it(toolchain, pump):
    options = "--ram 8k --set max_depth=3 --set adaptive_tie=false --ignore current --missing 2.5"
    toolchain.ok(f"train pump.csv -o direct.dfdt --in-order {options}")
    toolchain.ok(f"init pump.csv --target host {options}")
    toolchain.ok("train -o project.dfdt --in-order")
    assert Path("project.dfdt").read_bytes() == Path("direct.dfdt").read_bytes()
    assert (
        load_source(None, ModelOptions(), SILENT, in_order=True).model.to_bytes()
        == Path("direct.dfdt").read_bytes()
    )
    assert read_project().target == "host"


def test_edits_count_and_the_command_line_comes_first(toolchain, pump):
    toolchain.ok("init pump.csv --ram 8k")
    TOML.write_text(TOML.read_text().replace('current = "numeric"\n', ""))
    result = toolchain.json("simulate")
    assert (result["features"], result["state_bytes"] <= 8192) == (5, True)
    result = toolchain.json("simulate first.csv --ram 16k --label speed")
    assert (result["rows"], result["label"], result["features"]) == (2000, "speed", 4)
    assert result["state_bytes"] > 8192


def test_init_keeps_an_existing_file_unless_forced(toolchain, pump):
    TOML.write_text("# mine")
    assert "--force" in toolchain.refuses("init pump.csv")
    assert "esp32" in toolchain.refuses("init pump.csv --force --target z80")
    assert TOML.read_text() == "# mine"
    toolchain.ok("init pump.csv --force")
    assert read_project().data == Path("pump.csv")


def test_a_schema_alone_makes_an_untrained_model_and_nothing_makes_the_demo(toolchain):
    assert "demo model" in toolchain.ok("generate -o demo --in-order")
    TOML.write_text('[label]\nclasses = [0, 1]\n[features]\nlevel = "numeric"\n')
    assert "untrained" in toolchain.ok("generate -o mine")
    assert "DFDT_X_LEVEL" in Path("mine/dfdt.h").read_text()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("ram = ", "line 1"),
        ('budget = "8k"', "'budget' is not a key"),
        ("data = 3", "in quotes"),
        ('[file]\nmissing = "-200"', "[list]"),
        ('[label]\ntask = "cluster"', "classify or regress"),
        ('[label]\nclasses = ["a", "b"]\nroom = 1', "room for 1"),
        ('[features]\ncurrent = "real"', '"numeric"'),
        ('[features]\nvoltage = "numeric"', "lacks 'voltage'"),
    ],
)
def test_a_fault_in_the_project_file_is_named(toolchain, pump, text, message):
    TOML.write_text(text + "\n")
    error = toolchain.refuses("simulate pump.csv")
    assert "dfdt.toml" in error
    assert message in error


@settings(max_examples=50, deadline=None, derandomize=True)
@given(st.lists(st.text(), min_size=3, max_size=6, unique=True))
def test_any_names_survive_the_project_file(tmp_path_factory, names):
    features = (Feature(names[0]), Feature(names[1], Kind.NOMINAL, Vocabulary(names)))
    schema = Schema(features, names[2], Vocabulary(names, 9))
    path = tmp_path_factory.mktemp("project") / TOML
    path.write_text(
        project_text(Project(ModelOptions("8k", "vfdt"), None, "host"), schema), "utf-8"
    )
    assert read_project(path).schema.to_json() == schema.to_json()
