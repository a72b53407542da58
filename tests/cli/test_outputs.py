"""An output replaces an earlier one of its kind, and nothing else."""

import gzip
from pathlib import Path

import pytest

OTHER_FILES = {
    "table": b"a,b\n1,2\n1,2\n",
    "headless": b"1 2\n1 2\n1 2\n",
    "column": b"level\n1.5\n1.5\n1.5\n",
    "prose": b"\nCall the plumber\nOrder a pump\n",
    "line": b"{}",
    "packed": gzip.compress(b"a,b\n1,2\n", mtime=0),
}


@pytest.mark.parametrize("kind", OTHER_FILES)
def test_predictions_replace_no_other_file(toolchain, pump, kind):
    Path("other.csv").write_bytes(OTHER_FILES[kind])
    assert "another path" in toolchain.refuses("simulate first.csv --predictions other.csv")
    assert Path("other.csv").read_bytes() == OTHER_FILES[kind]


@pytest.mark.parametrize("earlier", ["\n1.5\n-2e-07\n", "\nnot ok\nok\nok\nok\n", ""])
def test_predictions_replace_those_of_any_model(toolchain, pump, earlier):
    Path("p.csv").write_text(earlier)
    for _ in range(2):
        toolchain.ok("simulate first.csv --predictions p.csv")
    assert len(Path("p.csv").read_text().splitlines()) == 2000


@pytest.mark.parametrize(
    "command", ["simulate first.csv --report mine.html", "inspect m.dfdt --svg mine.svg"]
)
def test_a_report_or_picture_replaces_only_its_own_kind(toolchain, pump, command):
    toolchain.ok("train first.csv -o m.dfdt --in-order")
    for _ in range(2):
        toolchain.ok(command)
    path = Path(command.split()[-1])
    path.write_text("<svg>drawn by hand</svg>")
    assert "another path" in toolchain.refuses(command)
    assert path.read_text() == "<svg>drawn by hand</svg>"


def test_no_predicted_class_is_a_formula_to_a_spreadsheet(toolchain):
    lines = {"=1+1": "'=1+1", "@a": "'@a", "-1": "-1", "a,b": "a,b", "a,=b": '"a,=b"'}
    rows = [f'{at},"{name}"\n' for at, name in enumerate(lines) for _ in range(200)]
    Path("odd.csv").write_text("x,label\n" + "".join(rows))
    for _ in range(2):
        toolchain.ok("simulate odd.csv --predictions p.csv")
    assert set(Path("p.csv").read_text().splitlines()) == {"", *lines.values()}
