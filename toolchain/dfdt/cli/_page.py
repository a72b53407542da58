"""What the commands that take --report share."""

from pathlib import Path

from dfdt.cli.common import say
from dfdt.files import write_atomically
from dfdt.project.config import read_project
from dfdt.text import printable


def source_name(data: Path | None) -> str:
    name = Path(data or read_project().data or "").name
    return "standard input" if name == "-" else name


def write_page(path: Path, page: str) -> None:
    write_atomically(path, page)
    say(f"Wrote {printable(str(path))}.")
