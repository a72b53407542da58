"""The commands and the C in the docs, run as they are written."""

import os
import re
import shlex
import shutil
import subprocess
import sysconfig
from pathlib import Path

import click
import pytest

from cli.hum import write_hum
from cli.pump import write_pump
from dfdt.cli import toolchain
from dfdt.settings import ALGORITHMS, settings_for

ROOT = Path(__file__).resolve().parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
DATA_FILES = ("pump", "fan", "monday", "tuesday", "sensors", "data", "more")
USES_A_BOARD = ("monitor", "stream", "pull", "push")
# These and `flash` are only parsed. Other tests bring a bootloader, a cluster or the streams.
NEEDS_MORE = ("--scheduler", ".csv.gz", "AirQualityUCI.csv")


def commands_in(page):
    lines = re.findall(r"^    (?:\$ )?toolchain (.*)", page.read_text(encoding="utf-8"), re.M)
    return [shlex.split(line, comments=True) for line in lines]


def without_hardware(words):
    """The virtual board stands in for a chip."""
    if words[0] == "build":
        words = [re.sub(r"^esp32\w*$", "host", word) for word in words if word != "--bare"]
    if words[0] in USES_A_BOARD and "--emulate" not in words:
        words = [*words, "--emulate"]
    return [*words, "--seconds", "1"] if words[0] == "monitor" else words


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in DATA_FILES:
        write_pump(tmp_path / f"{name}.csv", slice(1500))
    write_hum(tmp_path / "hum.csv")
    for name in ("noaa", "electricity", "covertype", "poker"):
        (tmp_path / f"{name}.csv.gz").touch()
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    path = sysconfig.get_path("scripts") + os.pathsep + os.environ["PATH"]
    environment = os.environ | {"PATH": path, "XDG_DATA_HOME": str(tmp_path)}

    def run(*command):
        done = subprocess.run(
            command, cwd=tmp_path, env=environment, input="", capture_output=True, text=True
        )
        assert done.returncode == 0, (command, done.stderr)
        return done.stdout

    return run


@pytest.mark.parametrize(
    "page", [page for page in PAGES if commands_in(page)], ids=lambda page: page.name
)
def test_the_commands_on_a_page_work_in_order(page, run):
    commands = commands_in(page)
    names = [words[0] for words in commands]
    if names[0] in USES_A_BOARD:
        run("toolchain", "build", "data.csv", "--target", "host", "--in-order")
    if names[0] == "inspect":
        run("toolchain", "train", "pump.csv", "-o", "pump.dfdt")
    for words in commands:
        toolchain.get_command(click.Context(toolchain), words[0]).make_context(words[0], words[1:])
        if words[0] != "flash" and not any(word.endswith(NEEDS_MORE) for word in words):
            assert run("toolchain", *without_hardware(words)).strip()


def test_the_c_example_compiles_and_learns(run, tmp_path, program):
    page = (ROOT / "docs" / "c-api.md").read_text(encoding="utf-8")
    (tmp_path / "main.c").write_text(re.search(r"```c\n(.*?)```", page, re.S)[1])
    run("toolchain", *commands_in(ROOT / "docs" / "c-api.md")[0])
    sources = ["main.c", *map(str, (tmp_path / "pump").glob("*.c"))]
    run(program("gcc"), "-std=c99", "-Wall", "-Wextra", "-Werror", "-Ipump", *sources, "-o", "main")
    assert run("./main") == "healthy\nlearned 1502 rows\n"


def test_every_setting_and_algorithm_is_documented():
    page = (ROOT / "docs" / "settings.md").read_text(encoding="utf-8")
    assert [
        name for name in (*settings_for("vfdt").values, *ALGORITHMS) if f"`{name}`" not in page
    ] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(
        r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8")
    ):
        linked = page.parent / target if target else page
        assert linked.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", linked.read_text(encoding="utf-8"), re.M)
            assert anchor in [
                re.sub(r"[^\w -]", "", title).lower().replace(" ", "-") for title in headings
            ]
