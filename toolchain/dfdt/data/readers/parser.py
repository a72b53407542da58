"""The one parser of delimited text: Arrow's, which splits every cell of every such format."""

import re
from collections import defaultdict
from collections.abc import Callable, Collection
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.csv

from dfdt.data.readers.blocks import Block
from dfdt.data.source import Chunk, NumberTypes, fault_at
from dfdt.data.spelling import NO_NUMBER, tidy
from dfdt.schema import MAX_FEATURES

WIDE = 2000
"""Arrow takes kilobytes for each column, so it is given no more than these at a time."""
QUOTED = r'"(?>[^"]*(?:""[^"]*)*)"'  # Python before 3.11.5 gets (...)*+ wrong
_UNDECODED = re.compile("[\udc80-\udcff]")

Records = dict[int, str]
"""The text of rows, by the line on which each starts."""


class Row(NamedTuple):
    line: int
    text: str
    cells: list[str]

    @property
    def next_line(self) -> int:
        return self.line + self.text.count("\n") + 1

    @property
    def filled(self) -> int:
        return sum(map(bool, self.cells))


def in_quotes(cell: str) -> str:
    return '"' + cell.replace('"', '""') + '"'


class Parser(NamedTuple):
    delimiter: str
    decimal: str | None = "."
    missing: Collection[str] = ()

    def split_plain(self, block: Block, width: int, numeric: NumberTypes) -> Chunk | None:
        """The quick way, which nearly all blocks allow: each line is a row of `width` cells."""
        text = block.text
        # Arrow would keep quotes that follow a space, and would accept one that is never closed.
        is_odd = '"' in text and (
            text.count('"') % 2 or f'{self.delimiter} "' in text or '\n "' in "\n" + text
        )
        if is_odd or width > WIDE:
            return None
        with suppress(pa.ArrowInvalid):
            columns = self._columns(text, width, numeric)
            if columns and len(columns[0]) == block.line_count:
                return Chunk(columns, block.first_line + np.arange(block.line_count))
        return None

    def records(self, block: Block) -> Records:
        """Those that are not empty, less the spaces that align cells or precede quotes."""
        text, ends = block.text, re.escape(self.delimiter) + "\n"
        if self.delimiter == " " or ' "' in text:
            text = re.sub(rf"(?<![^{ends}])(?: *+({QUOTED})| +)|(?<! ) ++(?=\n)", r"\1", text)
        if '"' not in text:
            return {line: row for line, row in enumerate(text.split("\n"), block.first_line) if row}
        # A quote within a cell is text. A cell of several lines must end at its closing quote.
        one_line = QUOTED.replace('[^"]', '[^"\n]')
        whole = rf'(?>[^"\n]+|(?<=[^{ends}])"|{one_line}|{QUOTED}(?= *[{ends}]))*\n'
        records, line = {}, block.first_line
        for found in re.finditer(rf"({whole})|.", text):
            if not found[1]:
                remedy = 'Close it, and write a quote in it as "".'
                raise fault_at(line, f"a quoted cell does not end properly. {remedy}")
            if found[1] != "\n":
                records[line] = found[1][:-1]
            line += found[1].count("\n")
        return records

    def split(
        self, records: Records, width: int, numeric: NumberTypes
    ) -> tuple[Chunk, dict[int, int]]:
        """The rows that have `width` cells, and by line how many each of the others has."""
        if width > WIDE:
            return self._split_wide(records, width, numeric)
        lines, ragged = list(records), {}

        def set_aside(row: Any) -> str:
            ragged[lines[row.number - 1]] = row.actual_columns
            return "skip"

        columns = self._columns("\n".join([*records.values(), ""]), width, numeric, set_aside)
        return Chunk(columns, np.array([n for n in lines if n not in ragged], int)), ragged

    def widths(self, records: Records) -> dict[int, int]:
        likely = min(next(reversed(records.values()), "").count(self.delimiter) + 1, WIDE)
        return dict.fromkeys(records, likely) | self.split(records, likely, {})[1]

    def rows(self, records: Records) -> list[Row]:
        """Rows of any width, but for blank ones."""
        by_width = defaultdict[int, Records](dict)
        for line, width in self.widths(records).items():
            by_width[width][line] = records[line]
        rows: list[Row] = []
        for width, alike in by_width.items():
            if width > 2 * MAX_FEATURES:
                problem = f"it has {width:,} columns; the limit is {MAX_FEATURES:,} features."
                raise fault_at(min(alike), problem)
            columns = [map(tidy, each.to_pylist()) for each in self.split(alike, width, {})[0][0]]
            rows += map(Row, alike, alike.values(), map(list, zip(*columns, strict=True)))
        return sorted(row for row in rows if any(row.cells))

    def _split_wide(
        self, records: Records, width: int, numeric: NumberTypes
    ) -> tuple[Chunk, dict[int, int]]:
        ragged = {line: cells for line, cells in self.widths(records).items() if cells != width}
        lines, mark = [line for line in records if line not in ragged], re.escape(self.delimiter)
        stripe = re.compile(rf"(?:(?>{QUOTED}|)[^{mark}]*+{mark}){{1,{WIDE}}}")
        stripes = zip(*(stripe.finditer(records[n] + self.delimiter) for n in lines), strict=True)
        columns: list[pa.Array] = []
        for first, pieces in zip(range(0, width, WIDE), stripes, strict=False):
            count = min(WIDE, width - first)
            types = {at: numeric[first + at] for at in range(count) if first + at in numeric}
            text = "\n".join(piece[0] for piece in pieces)  # each ends with a delimiter
            columns += self._columns(text, count + 1, types)[:count]
        return Chunk(columns, np.array(lines, int)), ragged

    def _columns(
        self,
        text: str,
        width: int,
        numeric: NumberTypes,
        on_ragged: Callable[[Any], str] | None = None,
    ) -> list[pa.Array]:
        """All cells stay text if a number is not plainly written."""
        if not text:
            return []
        # Arrow would drop a byte-order mark that opens the text, and a line that is only that.
        data = (text if text.isascii() else _UNDECODED.sub("\ufffd", "\ufeff" + text)).encode()
        numeric = numeric if self.decimal else {}
        types = {str(at): numeric.get(at, pa.string()) for at in range(width)}
        try:
            table = pyarrow.csv.read_csv(
                pa.py_buffer(data),
                pyarrow.csv.ReadOptions(
                    column_names=list(types), use_threads=False, block_size=len(data) + 1
                ),
                pyarrow.csv.ParseOptions(delimiter=self.delimiter, invalid_row_handler=on_ragged),
                pyarrow.csv.ConvertOptions(
                    column_types=types,
                    # Arrow makes a table of these, of 30 KB, for each column.
                    null_values=[*NO_NUMBER, *self.missing] if numeric and width < WIDE else [],
                    decimal_point=self.decimal or ".",
                ),
            )
        except pa.ArrowInvalid:
            if not numeric:
                raise
            return self._columns(text, width, {}, on_ragged)
        return table.combine_chunks().to_batches()[0].columns if table.num_rows else []
