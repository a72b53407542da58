"""One pass over the input settles the schema, and leaves the rows in a temporary file."""

import tempfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from itertools import groupby
from math import prod
from pathlib import Path
from typing import IO, Any, Self

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from dfdt.data.hints import SIDE_ROLES, UNLEARNED_LABEL, Hints
from dfdt.data.inference.cells import Cells, Style, Values
from dfdt.data.inference.roles import Roles, assign_roles
from dfdt.data.inference.side import NO_CODE
from dfdt.data.joined import Joined
from dfdt.data.members import blaming
from dfdt.data.source import Source
from dfdt.errors import UserError
from dfdt.inputs import DataPaths
from dfdt.schema import Schema
from dfdt.text import listing, quoted

Batch = tuple[NDArray[np.float32], NDArray[np.float32]]
Sides = dict[str, NDArray[np.int64]]
FILE = "file"
"""The side that numbers the files of a data set."""
_ROLES = (*SIDE_ROLES, UNLEARNED_LABEL, FILE)
# A spooled chunk has a row for each candidate feature, then the label as codes and as numbers.
_CODES, _NUMBERS = -2, -1


class _Spool:
    def __init__(self, file: IO[bytes]) -> None:
        self._file = file
        self._chunks: list[list[tuple[np.dtype[Any], tuple[int, ...]]]] = []

    def append(self, columns: Iterable[Values | float], rows: int) -> None:
        """Flags that came as bytes stay so, which saves most of the time for a table of them."""
        self._chunks.append([])
        for is_bytes, alike in groupby(columns, lambda each: np.result_type(each) == np.uint8):
            part = np.fromiter(alike, np.dtype((np.uint8 if is_bytes else np.float32, (rows,))))
            self._file.write(part.data)
            self._chunks[-1].append((part.dtype, part.shape))

    def __iter__(self) -> Iterator[NDArray[np.float32]]:
        offset = 0
        for layout in self._chunks:
            self._file.seek(offset)  # another pass may have moved it
            parts = [
                np.fromfile(self._file, kind, prod(size)).reshape(size) for kind, size in layout
            ]
            offset += sum(part.nbytes for part in parts)
            yield np.concatenate(parts, dtype=np.float32)


@dataclass(frozen=True)
class Table:
    schema: Schema
    rows: int
    notes: list[str]
    """What the user should be told: guesses made, and anything left out."""
    side_columns: dict[str, str]
    """The name of each side column that was found, by its role."""
    batches: Callable[[], Iterator[Batch]]
    """All the rows from the start, as often as it is called."""
    sides: Callable[[], Iterator[Sides]]
    """For each batch, the rows' codes by role. They are negative where there is no value."""
    samples: int | None = None
    """If the rows are windows, how many samples they were cut from."""
    sample_rate: float | None = None
    """Of samples that came with an even clock, how many there are in a second."""
    files: int = 1

    @classmethod
    def of(cls, schema: Schema, x: NDArray[np.float32], y: NDArray[np.float32]) -> Self:
        """Rows that are in memory already."""
        batch, sides = (np.ascontiguousarray(x), y), _by_role(_no_sides(len(y)))
        return cls(schema, len(y), [], {}, lambda: iter([batch]), lambda: iter([sides]))


def _no_sides(rows: int) -> NDArray[np.float32]:
    return np.full((len(_ROLES), rows), NO_CODE, np.float32)


def _by_role(chunk: NDArray[np.float32]) -> Sides:
    return dict(zip(_ROLES, chunk.astype(np.int64), strict=True))


@contextmanager
def open_table(
    path: DataPaths | str,
    schema: Schema | None = None,
    *,
    on_rows: Callable[[int], object] = lambda rows: None,
    **hints: Any,
) -> Iterator[Table]:
    """Read files, folders and zips, or standard input for "-". `hints` are the fields of `Hints`.

    Given a schema, columns are matched to it by name and its vocabularies admit new names.
    `on_rows` hears of each batch of rows while they are read.
    """
    data = Path(path) if isinstance(path, str) else path
    told = Hints(**hints)
    if schema:
        told = replace(told, label=schema.label, task=schema.task, classes=schema.classes)
        told = replace(told, features=schema.features, kinds={}, ignore=())
        told = replace(told, usual_sides=dict(schema.side_columns))
    with tempfile.TemporaryFile() as file, tempfile.TemporaryFile() as side_file:
        spool, side_spool = _Spool(file), _Spool(side_file)
        with ExitStack() as stack:
            joined, rows = Joined(data, told, stack), 0
            for number in range(joined.files):
                with joined.open(number) as source:
                    if not number:
                        roles = assign_roles(joined.source, joined.hints, schema is not None)
                    style = Style(source, told.missing)
                    rows += _read(source, number, joined, roles, style, spool, side_spool, on_rows)
        with blaming(data):
            if not rows:
                raise UserError("it has a header but no rows. Give a file with data in it.")
            whole = replace(joined.source, notes=[*joined.notes(), *joined.source.notes])
            table = _finish(whole, roles, spool, side_spool, rows, joined.hints)
        rate = joined.sample_rate or table.sample_rate if told.has_samples else None
        table = replace(table, files=joined.files, sample_rate=rate)
        yield replace(table, schema=schema) if schema else table


def _read(
    source: Source,
    file: int,
    joined: Joined,
    roles: Roles,
    style: Style,
    spool: _Spool,
    side_spool: _Spool,
    on_rows: Callable[[int], object],
) -> int:
    rows = 0
    numeric: dict[int, pa.DataType] = {}

    def columns(arrays: Sequence[pa.Array], lines: NDArray[np.int_]) -> Iterator[Values | float]:
        for position, column in roles.features.items():
            yield column.read(Cells(joined.source.names[position], arrays[position], lines, style))
            if number_type := column.number_type:
                numeric[position] = number_type
        if (at := roles.label_position) is None:
            yield from (np.nan, np.nan)
        else:
            yield from roles.label.read(Cells(roles.label.name, arrays[at], lines, style))

    for arrays, lines in source.chunks(numeric):
        spool.append(columns(arrays, lines), len(lines))
        codes = _no_sides(len(lines))
        if joined.files > 1:
            codes[_ROLES.index(FILE)] = codes[_ROLES.index("recording")] = file
        for role, side in roles.sides.items():
            cells = Cells(side.name, arrays[side.position], lines, style)
            codes[_ROLES.index(role)] = side.read(cells)
        side_spool.append(codes, len(lines))
        rows += len(lines)
        on_rows(len(lines))
    return rows


def _finish(
    source: Source, roles: Roles, spool: _Spool, side_spool: _Spool, rows: int, told: Hints
) -> Table:
    watches = told.task == "anomaly"
    outcomes = [column.finish() for column in roles.features.values()]
    features = {at: outcome.feature for at, outcome in enumerate(outcomes) if outcome.feature}
    recodes = {
        at: outcome.recode for at, outcome in enumerate(outcomes) if outcome.recode is not None
    }
    label = roles.label.finish()
    if label.recode is not None:
        recodes[_CODES] = label.recode
    notes = [*source.notes, *(note for outcome in outcomes for note in outcome.notes), *label.notes]
    if idle := [feature.name for at, feature in features.items() if outcomes[at].is_idle_flag]:
        notes.append(
            f"Always 0 or always 1, so taken for flags: {listing(idle)}. Give --numeric for any "
            "that may hold other values on the device."
        )
    if roles.label_position is None and not watches:
        notes.append(
            f"There is no column for the label {quoted(roles.label.name)}, so no row has one. "
            "If it goes by another name here, give that to --label."
        )
    if not features:
        raise UserError(" ".join(["no column is left to learn from. Add a feature.", *notes]))
    schema = Schema(tuple(features.values()), roles.label.name, label.classes)
    if watches:
        schema = Schema.for_anomalies(schema.features)
    side_columns = {role: side.name for role, side in roles.sides.items()}
    if told.has_samples:
        schema = replace(schema, side_columns=tuple(side_columns.items()))

    def batches() -> Iterator[Batch]:
        for chunk in spool:
            for at, recode in recodes.items():
                present = ~np.isnan(chunk[at])
                chunk[at, present] = recode[chunk[at, present].astype(np.intp)]
            y = chunk[_CODES if schema.classes else _NUMBERS].copy()
            kept = chunk[:_CODES] if len(features) == len(outcomes) else chunk[list(features)]
            yield np.ascontiguousarray(kept.T), y

    table = Table(schema, rows, notes, side_columns, batches, lambda: map(_by_role, side_spool))
    rates = (outcome.sample_rate for outcome in outcomes if outcome.sample_rate)
    return replace(table, sample_rate=next(rates, None))
