"""Text in blocks of whole lines, and the fast way to split a block into cells."""

from collections.abc import Collection, Iterator
from typing import NamedTuple, TextIO

import numpy as np
import pyarrow as pa
import pyarrow.csv

from dfdt.data.source import Chunk, NumberTypes, fault_at
from dfdt.data.spelling import NO_NUMBER

BLOCK_CHARACTERS = 1 << 20
MAX_LINE_CHARACTERS = 1 << 24
_MIN_LINES = 256  # so that the work for each column of a wide file is shared by enough rows


class Block(NamedTuple):
    text: str  # ends with a line break
    first_line: int
    line_count: int

    def numbered_lines(self) -> Iterator[tuple[int, str]]:
        return enumerate(self.text.split("\n")[:-1], self.first_line)

    def from_line(self, line: int) -> "Block":
        skipped = min(max(line - self.first_line, 0), self.line_count)
        text = self.text.split("\n", skipped)[-1]
        return Block(text, self.first_line + skipped, self.line_count - skipped)


def read_blocks(stream: TextIO) -> Iterator[Block]:
    line, size = 1, BLOCK_CHARACTERS
    while text := stream.read(size):
        rest = stream.readline(MAX_LINE_CHARACTERS)
        if len(rest) == MAX_LINE_CHARACTERS:
            limit = f"{MAX_LINE_CHARACTERS:,} characters"
            raise fault_at(line + text.count("\n"), f"it is over {limit}. Put one row on a line.")
        text += rest
        if '"' in text and text.count('"') % 2:
            text += _rest_of_quoted_cell(stream)
        if not text.endswith("\n"):
            text += "\n"
        block = Block(text, line, text.count("\n"))
        yield block
        line += block.line_count
        wanted = _MIN_LINES * len(text) // block.line_count
        size = min(max(BLOCK_CHARACTERS, wanted), MAX_LINE_CHARACTERS)


def _rest_of_quoted_cell(stream: TextIO) -> str:
    """Gives up after a block's worth, because the quote may be a stray one such as 5" pipe."""
    lines, length = [], 0
    while length < BLOCK_CHARACTERS and (line := stream.readline(MAX_LINE_CHARACTERS)):
        lines.append(line)
        length += len(line)
        if line.count('"') % 2:
            break
    return "".join(lines)


class RegularLines(NamedTuple):
    """Splits blocks in which every line is one row of `width` cells, as nearly all blocks are."""

    width: int
    delimiter: str
    decimal: str | None
    missing: Collection[str]

    def split(self, block: Block, numeric: NumberTypes) -> Chunk | None:
        """None if the block is irregular. Cells stay text if a number is not plainly written."""
        data = block.text.encode()
        table = self._parse(data, numeric) if numeric and self.decimal else None
        if table is None:
            table = self._parse(data, {})
        if table is None or table.num_rows != block.line_count:
            return None
        columns = [column.chunk(0) for column in table.combine_chunks().columns]
        return Chunk(columns, block.first_line + np.arange(block.line_count))

    def _parse(self, data: bytes, numeric: NumberTypes) -> pa.Table | None:
        types = {str(i): numeric.get(i, pa.string()) for i in range(self.width)}
        try:
            return pyarrow.csv.read_csv(
                pa.py_buffer(data),
                pyarrow.csv.ReadOptions(
                    column_names=list(types), use_threads=False, block_size=len(data) + 1
                ),
                pyarrow.csv.ParseOptions(delimiter=self.delimiter, ignore_empty_lines=False),
                pyarrow.csv.ConvertOptions(
                    column_types=types,
                    null_values=[*NO_NUMBER, *self.missing],
                    decimal_point=self.decimal or ".",
                ),
            )
        except pa.ArrowInvalid:
            return None
