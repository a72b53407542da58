"""CSV, TSV and their kin."""

import re
from collections.abc import Iterator
from itertools import chain, pairwise

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from dfdt.data.hints import Hints
from dfdt.data.readers.ahead import map_ahead
from dfdt.data.readers.blocks import Block, RegularLines
from dfdt.data.readers.headings import Profile
from dfdt.data.readers.layout import Layout, find_layout, split_rows
from dfdt.data.readers.skipped import Skipped
from dfdt.data.readers.wide import WIDE
from dfdt.data.source import Chunk, NumberTypes, Source, as_numpy, fault_at
from dfdt.text import counted

_TOTALS = re.compile(r'[\s",;|]*(grand )?(totals?|sum):?"? *[,;|\t]', re.IGNORECASE)


def read_delimited(
    head: Block, rest: Iterator[Block], hints: Hints, skipped: Skipped | None = None
) -> Source:
    skipped = skipped or Skipped()
    layout = find_layout(head, hints)
    regular = RegularLines(layout.width, layout.delimiter, layout.decimal, hints.missing)
    blocks = _without_totals(head.from_line(layout.first_line), rest, layout.notes)
    if layout.header:
        blocks = _without_repeats(layout.header, blocks, layout.notes)

    def chunks(numeric: NumberTypes) -> Iterator[Chunk]:
        def split(block: Block) -> tuple[Block, Chunk | None]:
            plain = _is_plainly_quoted(block, layout) and not block.is_cut
            return block, regular.split(block, numeric) if plain else None

        rows, named = 0, len(layout.names)
        each = map if layout.width > WIDE else map_ahead  # wide blocks are too big to keep ahead
        for block, chunk in each(split, _last_line_apart(blocks)):
            if (
                not chunk
                or not _fills_named_columns(chunk, named)
                or _may_hold_messages(chunk, layout.profile)
            ):
                chunk = _split_with_care(block, layout, skipped)
            rows += len(chunk.lines)
            yield Chunk(chunk.columns[:named], chunk.lines)
        layout.notes.extend(skipped.notes(rows))

    return Source(layout.names, chunks, layout.notes, bool(layout.header), layout.decimal)


def _without_totals(first: Block, rest: Iterator[Block], notes: list[str]) -> Iterator[Block]:
    for block, following in pairwise(chain([first], rest, [None])):
        assert block
        if following is None:
            above, newline, last = block.text.rstrip(" \t\n,;|").rpartition("\n")
            # With others like it above, "total" is an ordinary value of the first column.
            if (totals := _TOTALS.match(last)) and "\n" + totals[0] not in "\n" + above:
                text = above + newline
                block = Block(text, block.first_line, text.count("\n"))
                notes.append(f"Skipped line {block.first_line + block.line_count}: it is a total.")
        yield block


def _without_repeats(header: str, blocks: Iterator[Block], notes: list[str]) -> Iterator[Block]:
    """A log repeats its header after a restart, and so do files that were joined."""
    note = "Skipped lines that repeat the header."
    for block in blocks:
        if header in block.text:
            text, repeats = re.subn(f"(?m)^{re.escape(header)}$", "", block.text)
            block = block._replace(text=text)
            if repeats and note not in notes:
                notes.append(note)
        yield block


def _is_plainly_quoted(block: Block, layout: Layout) -> bool:
    """Arrow would keep quotes that follow a space, and would accept one that is never closed."""
    text = block.text
    if '"' not in text:
        return True
    padded = layout.delimiter + ' "' in text or '\n "' in text or text.startswith(' "')
    return not padded and text.count('"') % 2 == 0


def _fills_named_columns(chunk: Chunk, named: int) -> bool:
    """Whether no row is blank, and no cell lies beyond the header."""
    if len(chunk.columns) < named or not all(
        _blank(cells).all() for cells in chunk.columns[named:]
    ):
        return False
    blank_rows = np.ones(len(chunk.lines), bool)
    for cells in chunk.columns:
        blank_rows &= _blank(cells)
        if not blank_rows.any():
            return True
    return False


def _blank(cells: pa.Array) -> NDArray[np.bool_]:
    if pa.types.is_string(cells.type):
        return as_numpy(pc.binary_length(pc.utf8_trim_whitespace(cells))) < 1
    return np.asarray(np.isnan(as_numpy(cells)))


def _may_hold_messages(chunk: Chunk, profile: Profile) -> bool:
    at = profile.first_of_values
    if at is None or not pa.types.is_string(chunk.columns[at].type):
        return False
    odd = pc.match_substring_regex(chunk.columns[at], r"^\s*[^-+.\d\s]|[\x00-\x08\x{fffd}]")
    return any(map(profile.is_stray, chunk.columns[at].filter(odd).unique().to_pylist()))


def _split_with_care(block: Block, layout: Layout, skipped: Skipped) -> Chunk:
    named, profile = len(layout.names), layout.profile
    rows, lines = [], []
    for line, next_line, cells in split_rows(block, layout.delimiter):
        is_whole = len(cells) >= named and not any(cells[named + layout.has_comments :])
        is_last = block.is_cut and next_line == block.first_line + block.line_count
        if is_last and (len(cells) < named or profile.is_cut_short(cells[-1], len(cells) - 1)):
            skipped.add(line, is_explained=True)
        elif not is_whole and cells[0].startswith("#"):
            continue
        elif profile.is_garbled(cells) or (
            profile.is_wide_message(cells) if is_whole else profile.is_message(cells)
        ):
            skipped.add(line, "".join(cells))
        elif is_whole:
            rows.append(cells[:named])
            lines.append(line)
        else:
            counts = f"{counted(len(cells), 'cell')} for {counted(named, 'column')}"
            remedy = f"Mend or delete the line; a cell with {layout.delimiter!r} needs quotes."
            raise fault_at(line, f"it has {counts}. {remedy}")
    return Chunk.from_rows(rows, lines)


def _last_line_apart(blocks: Iterator[Block]) -> Iterator[Block]:
    """Only a line that may be cut short needs care, and not all of its block."""
    for block in blocks:
        if block.is_cut and block.line_count > 1 and '"' not in block.text:
            last = block.from_line(block.first_line + block.line_count - 1)
            yield Block(block.text.removesuffix(last.text), block.first_line, block.line_count - 1)
            yield last
        else:
            yield block
