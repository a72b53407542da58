from pathlib import Path

import pytest

from dfdt.project.config import read_project, update_project
from dfdt.settings import settings_for

PROJECT = Path("dfdt.toml")
PICK = settings_for("dfdt-edge", {"tau": 0.5, "delta": 1e-5, "drift_detector": None})

BEFORE = """\
# Pump 7
algorithm = "vfdt"  # as in the lab
ram = 4096

[settings]
tau = 0.3    # by feel
grace_period = 50

# What the logger writes
[file]
missing = [ '-999' ]
"""
AFTER = """\
# Pump 7
algorithm = "dfdt-edge"  # as in the lab
ram = 4096

[settings]
tau = 0.5    # by feel
grace_period = 50
delta = 1e-05
drift_detector = "none"

# What the logger writes
[file]
missing = [ '-999' ]

# Before tuning: algorithm = "vfdt", tau = 0.3
"""


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_nothing_that_the_user_wrote_is_lost(newline):
    pick = settings_for("dfdt-edge", PICK.overrides | {"grace_period": 50})
    PROJECT.write_text(BEFORE, newline=newline)
    assert update_project(pick, None)
    assert not update_project(pick, None)
    assert PROJECT.read_bytes().decode() == AFTER.replace("\n", newline)


@pytest.mark.parametrize(
    "text",
    [
        "",
        "\ufeff# kept",
        "# kept\n[label]\ncolumn = 'y'",
        "settings = { tau = 0.3, max_depth = 3 }  # kept\n",
        "settings.tau = 0.3  # kept\nram = 1000\nsettings.compact = false\n[file]\n",
        "[settings]\n# kept\n[file]\n",
    ],
)
def test_any_way_of_writing_it_reads_back_as_the_pick(text):
    PROJECT.write_text(text, "utf-8")
    update_project(PICK, "8k")
    options = read_project().options
    assert (settings_for(options.algorithm, options.settings), options.ram) == (PICK, "8k")
    assert PROJECT.read_text().count("# kept") == text.count("# kept")
    assert ("# kept\n[" in PROJECT.read_text()) >= ("# kept\n[" in text)
