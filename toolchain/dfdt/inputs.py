"""The paths that make one data set, and which files of a folder or a zip hold data."""

import re
from collections.abc import Iterable
from pathlib import Path

DataPaths = Path | tuple[Path, ...]
"""A file, a folder or a zip, or several."""

_NOT_DATA = re.compile(
    r"\..*|~\$.*|.*~|__MACOSX|__pycache__|System Volume Information|\$RECYCLE\.BIN|Thumbs\.db"
    r"|info\.labels|(read[_ ]?me|licen[cs]e|copying|changelog|citation)(\..*)?|readme[-_ ].*"
    r"|.*\.(md|rst|pdf|docx?|html?|png|jpe?g|gif|svg|mp4|py|ipynb|ino|c|h|cpp|ini|toml|ya?ml|dfdt)",
    re.IGNORECASE,
)


def data_paths(paths: Iterable[Path]) -> DataPaths | None:
    several = tuple(paths)
    return several[0] if len(several) == 1 else several or None


def each_path(data: DataPaths | None) -> tuple[Path, ...]:
    return (data,) if isinstance(data, Path) else data or ()


def shown(data: DataPaths) -> str:
    first, *others = each_path(data)
    name = "standard input" if first == Path("-") else str(first)
    return f"{name} and {len(others):,} more" if others else name


def is_passed_over(name: str) -> bool:
    """Whether a file or a folder of this name is one of those that lie beside data."""
    return bool(_NOT_DATA.fullmatch(name))


def is_data_in(folder: Path, path: Path) -> bool:
    """Whether reading the folder would read that path."""
    inner, outer = path.resolve(), folder.resolve()
    if not (outer.is_dir() and inner.is_relative_to(outer)):
        return False
    return not any(map(is_passed_over, inner.relative_to(outer).parts))
