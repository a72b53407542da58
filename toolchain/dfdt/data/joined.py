"""One file or several, read as one table in which each file is a recording."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from pathlib import Path

import pyarrow as pa

from dfdt.data.hints import Hints
from dfdt.data.members import Member, blaming, find_members
from dfdt.data.name_labels import FROM_FILE, FROM_FOLDER, Naming, choose_naming, label_column
from dfdt.data.readers.edge_impulse import rate_of_csv
from dfdt.data.source import Chunk, NumberTypes, Source, as_arrow
from dfdt.errors import UserError
from dfdt.inputs import DataPaths
from dfdt.text import counted, listing, quoted

_MOST_NOTES = 12
_RATES_ALIKE = 1.02


class Joined:
    """Its files are opened in turn. The first settles `source` and `hints`."""

    source: Source
    """The columns of the whole, with one more if labels come from names."""

    def __init__(self, data: DataPaths, hints: Hints, stack: ExitStack) -> None:
        self._data, self._told, self._notes = data, hints, list[str]()
        self._members = find_members(data, stack, self._notes)
        self.hints, self.files = hints, len(self._members)
        self._reference = self._members[0]
        self._naming: Naming | None = None
        self._names: list[str] = []
        self._file_notes: dict[str, list[str]] = defaultdict(list)
        self._rates: dict[float, Path] = {}
        # A file that is named alone may be a pipe, so it is opened only once.
        self._is_lone = self.files == 1 and isinstance(data, Path) and not data.is_dir()

    @contextmanager
    def open(self, file: int) -> Iterator[Source]:
        """That file, with the columns of the whole. A fault while it is open is put down to it."""
        member = self._members[file]
        if not file and not self._is_lone:
            self._look_ahead()
        with member.read(self._told) as source:
            if self._is_lone:
                self._names = source.names
                asked = self._told.label_column or self._told.label
                if not source.has_label or asked in (FROM_FILE, FROM_FOLDER):
                    self._choose_labels(source, Chunk.from_rows([source.names], [0]))
            if not file:
                self.source = self._whole(source)
            order = self._order_in(source)
            yield replace(source, chunks=lambda numeric: self._chunks(file, source, order, numeric))
        for note in source.notes:
            self._file_notes[note].append(self._short(member))

    def _look_ahead(self) -> None:
        for member in self._members:
            with member.read(self._told) as source:
                first = next((chunk for chunk in source.chunks({}) if len(chunk.lines)), None)
            self._names, self._reference = source.names, member
            if first:
                with blaming(self._data):
                    self._choose_labels(source, first)
                return

    def _choose_labels(self, source: Source, first: Chunk) -> None:
        told, asked = self._told, self._told.label_column or self._told.label
        if not asked and told.task != "anomaly" and (column := label_column(source.names)):
            self.hints = replace(told, label=column)
        else:
            paths = [member.path for member in self._members]
            self._naming = choose_naming(paths, source, first, told)
        if self._naming:
            self.hints = replace(told, label=told.label or "label", task=told.task or "classify")

    def _whole(self, first: Source) -> Source:
        added = [self.hints.label_column or self.hints.label or ""] if self._naming else []
        names = [*self._names, *added]
        return replace(first, names=names, notes=[], is_joined=self.files > 1)

    def _order_in(self, source: Source) -> list[int] | None:
        """Where it has each column, or None if they are in order."""
        if source.names == self._names:
            return None
        for spell in (str, str.casefold):
            at = {spell(name): position for position, name in enumerate(source.names)}
            wanted = list(map(spell, self._names))
            if sorted(at) == sorted(wanted) and len(at) == len(source.names):
                return [at[name] for name in wanted]
        lacks = [name for name in self._names if name.casefold() not in at]
        adds = [name for name in source.names if name.casefold() not in wanted]
        ways = [f"{way} {listing(of)}" for way, of in (("lacks", lacks), ("has", adds)) if of]
        raise UserError(
            f"its columns are not those of {quoted(self._short(self._reference))}: it "
            f"{' and '.join(ways) or 'spells them otherwise'}. Give all files the same columns, "
            "in any order, or move this one away."
        )

    def _chunks(
        self, file: int, source: Source, order: list[int] | None, numeric: NumberTypes
    ) -> Iterator[Chunk]:
        path, rows = self._members[file].path, 0
        for chunk in source.chunks({} if order else numeric):
            if not len(chunk.lines):
                continue
            if not rows:
                self._check_rate(source.sample_rate or rate_of_csv(path, source.names, chunk), path)
            rows += len(chunk.lines)
            columns = [chunk.columns[at] for at in order] if order else chunk.columns
            if self._naming:
                label = as_arrow([self._naming.labels[file]])[0]
                columns = [*columns, pa.repeat(label, len(chunk.lines))]
            yield chunk._replace(columns=columns)
        if not rows:
            source.notes.append("It has no rows.")

    def _check_rate(self, rate: float | None, path: Path) -> None:
        if rate and self._told.has_samples:
            self._rates.setdefault(rate, path)
            usual, other = next(iter(self._rates.items()))
            if max(rate / usual, usual / rate) > _RATES_ALIKE:
                raise UserError(
                    f"it has {rate:g} samples a second, and {quoted(other.name)} has {usual:g}. "
                    "A window needs one rate: resample it, or move it away."
                )

    @property
    def sample_rate(self) -> float | None:
        return next(iter(self._rates), None)

    def notes(self) -> list[str]:
        """What was made of the files, once they are read."""
        notes = list(self._notes)
        if self.files > 1:
            names = listing(map(self._short, self._members), 4)
            notes.insert(0, f"Read {self.files:,} files, each a recording: {names}.")
        if naming := self._naming:
            examples = dict(zip(naming.labels[::-1], self._members[::-1], strict=True))
            taken = ", ".join(
                f"{quoted(label)} for {quoted(self._short(examples[label]))}"
                for label in naming.classes[:4]
            )
            notes.append(
                f"The label is taken from the {naming.option[1:]}'s name: {taken}"
                f"{', ...' * (len(examples) > 4)} (--label names a column instead)."
            )
        if self.files == 1:
            return [*notes, *self._file_notes]
        told = [f"In {listing(files, 3)}: {note}" for note, files in self._file_notes.items()]
        notes += told[:_MOST_NOTES]
        if untold := list(self._file_notes.values())[_MOST_NOTES:]:
            where = listing(dict.fromkeys(name for files in untold for name in files))
            notes.append(f"{counted(len(untold), 'more note')}, on {where}. Read one alone to see.")
        return notes

    def _short(self, member: Member) -> str:
        is_inside = isinstance(self._data, Path) and member.path != self._data
        return str(member.path.relative_to(str(self._data)) if is_inside else member.path)
