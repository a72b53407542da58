"""Labels from the names of files and folders, for files that have no column for them."""

import os
import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from dfdt.data.hints import Hints
from dfdt.data.inference.label import CLASS_NAME
from dfdt.data.source import Chunk, Source
from dfdt.data.spelling import NO_NUMBER, category_name, is_timestamp, number_in, tidy
from dfdt.errors import UserError
from dfdt.text import listing, printable, quoted

FROM_FILE, FROM_FOLDER = "@file", "@folder"
"""What --label takes in place of a column."""
_SPLITS = {"train", "training", "test", "testing", "val", "valid", "validation"}
_LABEL_NAME = re.compile(r"target|activity|gesture", re.IGNORECASE)
_ENDINGS = re.compile(
    r"(( -)? copy( \(?\d+\)?)?)?(\.[a-z]\w{1,6})?(\.(gz|bz2|xz|zst|lz4|zip))?$", re.IGNORECASE
)
_NUMBERING = re.compile(r"^\d[-_ \d]*[-_ ]|(?<![-_ (\d])[-_ (]*\d([-_ ()\d]|(?<=\d)T)*$")
_CODES = set(range(-1, 10))


class Naming(NamedTuple):
    option: str
    labels: list[str]  # one for each file

    @property
    def classes(self) -> list[str]:
        return sorted(set(self.labels))

    @property
    def is_worded(self) -> bool:
        """Whether its names differ by more than a number or a letter, as day1 and day2 don't."""
        words = {re.sub(r"[\W\d_]", "", label) for label in self.labels}
        return len(words) > 1 and max(map(len, words)) > 1


def label_column(names: Sequence[str]) -> str | None:
    """The last column whose name says that it is the label."""
    named = (name for name in names if CLASS_NAME.fullmatch(name) or _LABEL_NAME.fullmatch(name))
    return next(reversed(list(named)), None)


def choose_naming(paths: list[Path], source: Source, first: Chunk, hints: Hints) -> Naming | None:
    """None if the labels are in a column, or if there are none."""
    asked, namings = hints.label_column or hints.label, _namings(paths)
    if hints.task in ("anomaly", "regress") and asked not in (FROM_FILE, FROM_FOLDER):
        return None
    if asked in (FROM_FILE, FROM_FOLDER):
        namings = [naming for naming in namings if naming.option == asked]
        if not namings:
            raise UserError(f"not every file is in a class's folder. Move it, or use {FROM_FILE}.")
        if hints.classes and not hints.label_column:
            return _known(namings, hints)
        return _known(namings, hints) or max(namings, key=_tells_apart)
    if asked:
        is_column = asked.casefold() in map(str.casefold, source.names)
        # With no header, a column beyond a schema's features is its label.
        features = {feature.name for feature in hints.features or ()}
        if not source.has_header and not features & set(source.names):
            is_column |= len(source.names) > len(features)
        return None if is_column or hints.label_column else _known(namings, hints)
    if not source.has_label and len(paths) == 1:
        return next(naming for naming in namings if naming.option == FROM_FILE)
    return _unasked(namings, source, first, hints)


def _tells_apart(naming: Naming) -> tuple[bool, bool]:
    return naming.is_worded, len(naming.classes) > 1


def _known(namings: list[Naming], hints: Hints) -> Naming | None:
    """Names count as labels for a model only if some are its classes: monday.csv is no new one."""
    classes = set(hints.classes.names if hints.classes else ())

    def known(naming: Naming) -> int:
        return sum(category_name(label) in classes for label in naming.labels)

    best = max(namings, key=known)
    return best if known(best) else None


def _unasked(namings: list[Naming], source: Source, first: Chunk, hints: Hints) -> Naming | None:
    aside = _set_aside(hints)
    kept = [at for at, name in enumerate(source.names) if name not in aside] or [0]
    last = quoted(source.names[kept[-1]])
    cells = {tidy(cell) for cell in first.columns[kept[-1]].unique().to_pylist()}
    cells -= {*NO_NUMBER, *hints.missing}
    may_be_label = source.has_label and _may_be_classes(cells, source.decimal)
    by_folder = [n for n in namings if n.option == FROM_FOLDER and len(n.classes) > 1]
    by_file = next(naming for naming in namings if naming.option == FROM_FILE)
    # 01.csv and a.csv number the takes, but fan1.01.csv and fan2.01.csv are of two classes.
    numbered = len(by_file.classes) > 1 and all(
        re.search(r"[^\W\d]{2}", c) for c in by_file.classes
    )
    worded = [naming for naming in (*by_folder, by_file) if naming.is_worded]
    if may_be_label and (not worded or any(cells == {n.labels[0]} for n in worded)):
        return None
    if not (found := worded or by_folder or [by_file] * numbered):
        raise UserError(
            f"no column is plainly the label, and the names give no classes. Give --label a "
            f"column, such as {last}; name the files as walk.01.csv or walk/01.csv; give --label "
            f"{FROM_FILE} if each file is a class; or use --task anomaly."
        )
    chosen = found[0]
    offer = f"--label {chosen.option} for {listing(chosen.classes, 4)}"
    if may_be_label:
        raise UserError(
            f"the label may be the column {last} or the names. Give --label {last}, or {offer}."
        )
    for other in found[1:]:
        pairs = set(zip(chosen.labels, other.labels, strict=True))
        if len(pairs) > max(len(chosen.classes), len(other.classes)):  # as alice/walk.csv
            remedy = f"--label {other.option}" if other is by_file else "flatten the folders"
            raise UserError(
                f"the names give two sets of classes. Give {offer}, or {remedy} for "
                f"{listing(other.classes, 4)}."
            )
    return chosen


def _set_aside(hints: Hints) -> set[str | None]:
    return {*hints.ignore, hints.group, hints.recording, "group", "recording", "prediction"}


def _may_be_classes(cells: set[str], decimal: str | None) -> bool:
    if not cells or any(map(is_timestamp, cells)):
        return False
    numbers = [number_in(cell, decimal) for cell in cells]
    if 2 * sum(map(bool, numbers)) < len(cells):
        return True
    return all(n and n.value in _CODES for n in numbers) and not re.search("[.,]", "".join(cells))


def _namings(paths: list[Path]) -> list[Naming]:
    """Each level of folders from the nearest, then the files without and with their numbers."""
    folders = [path.parent.resolve() for path in paths]
    root = Path(os.path.commonpath(folders))
    chains = [_folder_names(folder.parts[len(root.parts) :]) for folder in folders]
    if not any(chains):
        chains = [_folder_names(root.parts)[:1]] * len(paths)
    stems = [printable(_ENDINGS.sub("", path.name, count=1)) for path in paths]
    starts = [stem.partition(".")[0] for stem in stems]
    # In speed2.01.csv the point ends the label, so its number is part of it.
    plain = [stem.partition(".")[0] if "." in stem else _NUMBERING.sub("", stem) for stem in stems]
    return [
        *(Naming(FROM_FOLDER, list(level)) for level in zip(*chains, strict=False)),
        Naming(FROM_FILE, plain if all(plain) else starts),
        Naming(FROM_FILE, starts),
    ]


def _folder_names(parts: Sequence[str]) -> list[str]:
    names = (printable(part.removesuffix(".zip")) for part in reversed(parts))
    return [name for name in names if name.lower() not in _SPLITS]
