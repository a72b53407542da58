"""Text in blocks of whole lines."""

import io
import re
from collections.abc import Iterator
from typing import NamedTuple, TextIO

from dfdt.data.source import fault_at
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
    cut_line: int | None = None  # its last, if the input ended there before any line break

    def numbered_lines(self) -> Iterator[tuple[int, str]]:
        return enumerate(self.text.split("\n")[:-1], self.first_line)

    def from_line(self, line: int) -> "Block":
        skipped = min(max(line - self.first_line, 0), self.line_count)
        text = self.text.split("\n", skipped)[-1]
        return Block(text, self.first_line + skipped, self.line_count - skipped, self.cut_line)

    def opening(self, lines: int) -> "Block":
        """As far as so many lines that are not blank."""
        found = re.match(rf"(?:[\s,;|]*+.*\n){{,{lines}}}", self.text)
        text = found[0] if found else ""
        if text.count('"') % 2:
            text += _rest_of_quoted_cell(io.StringIO(self.text[len(text) :]))
        return Block(text, self.first_line, text.count("\n"))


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
        count = text.count("\n")
        block = Block(text, line, count, line + count - 1 if is_cut else None)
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
