"""Where the table is in delimited text: its delimiter, its header and its first row."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from typing import Any

from dfdt.data.hints import Hints
from dfdt.data.readers.blocks import MAX_LINE_CHARACTERS, Block
from dfdt.data.readers.headings import Profile, Row, split_header
from dfdt.data.source import column_names, fault_at
from dfdt.data.spelling import decimal_mark, number_in, tidy
from dfdt.errors import UserError
from dfdt.text import counted

ROW_NAMES = "row_names"
# Among equals the earlier wins, because a comma may also be a decimal mark.
_DELIMITERS = "\t;|,"
_SAMPLE_ROWS = 200
_MOST_ROWS_OF_UNITS = 2


@dataclass(frozen=True)
class Layout:
    delimiter: str
    decimal: str | None
    names: list[str]
    header: str | None  # its first line, as written
    width: int  # with the empty columns that may follow the named ones
    first_line: int
    notes: list[str]
    profile: Profile
    has_comments: bool  # whether a row may end with one more cell, of remarks


def _reader(lines: Iterable[str], delimiter: str, strict: bool = False) -> Any:
    csv.field_size_limit(MAX_LINE_CHARACTERS)
    lines = ((line.strip(" ") if delimiter == " " else line) + "\n" for line in lines)
    return csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=strict)


def split_rows(block: Block, delimiter: str) -> Iterator[Row]:
    """The rows that are not blank."""
    lines = block.text.split("\n")
    reader = _reader(lines, delimiter)
    start = 0
    try:
        for cells in reader:
            end = reader.line_num
            if end - start > 1:  # a line break in a cell, or an open quote that swallows rows
                list(_reader(lines[start:end], delimiter, strict=True))
            if any(map(tidy, cells)):
                stripped = [cell.strip() for cell in cells]
                yield Row(block.first_line + start, block.first_line + end, stripped)
            start = end
    except csv.Error:
        problem = 'a quoted cell does not end properly. Close it, and write a quote in it as "".'
        raise fault_at(block.first_line + start, problem) from None


def find_layout(head: Block, hints: Hints) -> Layout:
    if told := re.match(r'"?sep=(.)"?\n', head.text):
        head = head.from_line(head.first_line + 1)
    delimiter = hints.delimiter or (told[1] if told else _find_delimiter(head))
    rows = [
        row._replace(cells=[tidy(cell) for cell in row.cells])
        for row in islice(split_rows(head, delimiter), _SAMPLE_ROWS)
    ]
    if not rows:
        raise UserError("it holds no rows. Give a file with data in it.")
    profile = Profile(rows, hints.missing)
    header, body = split_header(rows, profile, hints.header)

    if not header and len(body) > 1 and len(body[0].cells) < profile.width:
        body = body[1:]  # a capture may begin in the middle of a row

    notes = []
    if above := rows.index(header or body[0]):
        notes.append(f"Skipped {counted(above, 'line')} above the table.")
    if not header:
        notes.append("There is no header, so columns are named by position (--header if wrong).")
    for _ in range(_MOST_ROWS_OF_UNITS if header and hints.header is None else 0):
        if len(body) > 1 and profile.is_units(body[0]):
            notes.append(f"Skipped line {body.pop(0).line}, which looks like units.")
    cells = _header_cells(header, body, profile.width, head)
    "".join(cells).encode()  # names that are not text stop the command, as cells do
    # LabVIEW names a last column that it leaves out of the rows.
    if has_comments := cells[profile.width :] == ["Comment"]:
        cells.pop()
    return Layout(
        delimiter,
        hints.decimal or decimal_mark({cell for row in body for cell in row.cells}, delimiter),
        column_names(cells),
        head.from_line(header.line).text.partition("\n")[0] if header else None,
        profile.width,
        body[0].line if body else rows[-1].next_line,
        notes,
        profile,
        has_comments,
    )


def _find_delimiter(head: Block) -> str:
    """The one that splits most rows into the same number of cells."""
    lines = head.text.split("\n", _SAMPLE_ROWS)[:-1]

    def agreeing_rows(delimiter: str) -> int:
        widths: Counter[int] = Counter()
        with suppress(csv.Error):
            widths.update(map(len, _reader(lines, delimiter)))
        return max((rows for width, rows in widths.items() if width > 1), default=0)

    best = max(_DELIMITERS, key=agreeing_rows)
    # Spaces also stand in text and after commas, so they have to win by far.
    return " " if agreeing_rows(" ") > 2 * agreeing_rows(best) else best


def _has_row_names(body: list[Row], head: Block) -> bool:
    """As R writes them: quoted, distinct, and either words or row numbers."""
    names = [row.cells[0] for row in body]
    numbered = names == [str(number + 1) for number in range(len(names))]
    are_names = numbered or (len(set(names)) == len(names) and not any(map(number_in, names)))
    return are_names and head.from_line(body[0].line).text.startswith('"')


def _header_cells(header: Row | None, body: list[Row], width: int, head: Block) -> list[str]:
    """A cell for each column in use."""
    body = [row for row in body if len(row.cells) == width]
    cells = list(header.cells) if header else [""] * width
    cells[0] = cells[0].removeprefix("# ")  # as numpy.savetxt writes it
    if header and len(cells) == width - 1 and any(row.cells[-1] for row in body):
        if not _has_row_names(body, head):
            raise fault_at(
                header.line,
                f"the header has {counted(len(cells), 'name')} for {width} columns. Add the name "
                "that it lacks, or give --no-header if the line is a title.",
            )
        cells.insert(0, ROW_NAMES)
    while cells and not cells[-1] and not any(any(row.cells[len(cells) - 1 :]) for row in body):
        cells.pop()
    return cells
