"""Users' text, made safe to show."""

import re
from collections.abc import Iterable

_FORMULA = re.compile(r"(?![-+]?(\d+(\.\d*)?|\.\d+)([eE][-+]?\d+)?\Z)'*\s*[-+=@]")


def printable(text: str) -> str:
    """Spell out control characters, line breaks included, so that a terminal obeys none of them."""
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in text)


def as_cell(text: str) -> str:
    """For a CSV file: an apostrophe keeps a spreadsheet from running the text as a formula."""
    return "'" + text if _FORMULA.match(text) else text


def from_cell(cell: str) -> str:
    """The reverse of `as_cell`."""
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell, 1) else cell


def quoted(text: str, limit: int = 60) -> str:
    return repr(text if len(text) <= limit else text[:limit] + "...")


def listing(names: Iterable[str], limit: int = 8) -> str:
    """The first few names, quoted, and a count of the rest."""
    names = list(names)
    shown = ", ".join(map(quoted, names[:limit]))
    return shown if len(names) <= limit else f"{shown} and {len(names) - limit:,} more"


def counted(count: int, noun: str, plural: str | None = None) -> str:
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"
