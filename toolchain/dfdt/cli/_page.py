"""What the commands that take --report share."""

from pathlib import Path

from dfdt.cli.common import say
from dfdt.files import write_atomically
from dfdt.inputs import DataPaths, each_path, shown
from dfdt.project.config import read_project
from dfdt.text import printable


def source_name(data: DataPaths | None) -> str:
    paths = each_path(data or read_project().data or Path())
    return shown(tuple(Path(path.name) for path in paths))


def write_page(path: Path, page: str) -> None:
    write_atomically(path, page)
    say(f"Wrote {printable(str(path))}.")
