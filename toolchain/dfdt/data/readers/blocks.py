"""Text in blocks of whole lines, and the fast way to split a block into cells."""

from collections.abc import Collection, Iterator
from typing import NamedTuple, TextIO

import numpy as np
import pyarrow as pa
import pyarrow.csv

from dfdt.data.readers.wide import WIDE, split_wide
from dfdt.data.source import Chunk, NumberTypes, fault_at
from dfdt.data.spelling import NO_NUMBER
from dfdt.errors import UserError

BLOCK_CHARACTERS = 1 << 20
MAX_LINE_CHARACTERS = 1 << 24
MAX_BLANK_LINES = 2_000_000  # a spreadsheet may save all of its million rows
_FILLING = dict.fromkeys(b' \t\n,;|"')
_MIN_LINES = 256  # so that the work for each column of a wide file is shared by enough rows


class Block(NamedTuple):
    text: str  # ends with a line break
    first_line: int
    line_count: int
    is_cut: bool = False  # the input ended in its last line, before any line break

    def numbered_lines(self) -> Iterator[tuple[int, str]]:
        return enumerate(self.text.split("\n")[:-1], self.first_line)

    def from_line(self, line: int) -> "Block":
        skipped = min(max(line - self.first_line, 0), self.line_count)
        text = self.text.split("\n", skipped)[-1]
        return Block(text, self.first_line + skipped, self.line_count - skipped, self.is_cut)


def read_blocks(stream: TextIO) -> Iterator[Block]:
    line, size, blank_lines = 1, BLOCK_CHARACTERS, 0
    while text := stream.read(size):
        rest = stream.readline(MAX_LINE_CHARACTERS)
        if len(rest) == MAX_LINE_CHARACTERS:
            limit = f"{MAX_LINE_CHARACTERS:,} characters"
            raise fault_at(line + text.count("\n"), f"it is over {limit}. Put one row on a line.")
        text += rest
        if '"' in text and text.count('"') % 2:
            text += _rest_of_quoted_cell(stream)
        if is_cut := not text.endswith("\n"):
            text += "\n"
        block = Block(text, line, text.count("\n"), is_cut)
        blank_lines += _fewest_blank_lines(block)
        if blank_lines > MAX_BLANK_LINES:
            raise UserError(f"it has over {MAX_BLANK_LINES:,} blank lines. Delete them.")
        yield block
        line += block.line_count
        wanted = _MIN_LINES * len(text) // block.line_count
        size = min(max(BLOCK_CHARACTERS, wanted), MAX_LINE_CHARACTERS)


def _fewest_blank_lines(block: Block) -> int:
    """Any other line takes a character that is no filling. Most blocks need only a glance."""
    glance = block.text[:1000].translate(_FILLING)
    if len(glance) > 100 and len(block.text) > 8 * block.line_count:
        return 0
    return max(block.line_count - len(block.text.translate(_FILLING)), 0)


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
        lines = block.first_line + np.arange(block.line_count)
        if self.width > WIDE and '"' not in block.text:
            plain = dict(numeric) if self.decimal == "." else {}
            cells = split_wide(block.text, self.width, self.delimiter, plain)
            return Chunk(cells, lines) if cells else None
        data = block.text.encode(errors="surrogateescape")  # Arrow refuses what is not text
        table = self._parse(data, numeric) if numeric and self.decimal else None
        if table is None:
            table = self._parse(data, {})
        if table is None or table.num_rows != block.line_count:
            return None
        columns = [column.chunk(0) for column in table.combine_chunks().columns]
        return Chunk(columns, lines)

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
