"""Telling a header from titles, units and data, in the first rows of a file."""

import re
from collections import Counter
from collections.abc import Container, Iterable
from itertools import pairwise
from statistics import median_low
from typing import NamedTuple

from dfdt.data.spelling import NO_NUMBER, is_timestamp, number_in, tidy

_LABEL_NAMES = ("class", "label", "target", "category", "y")
_CELLS_TO_JUDGE_BY = 20
_NOISE = re.compile(r"[\x00-\x08\x0e-\x1f\x7f\udc80-\udcff\ufffd]")


class Row(NamedTuple):
    line: int
    next_line: int
    cells: list[str]

    @property
    def filled(self) -> int:
        return sum(map(bool, self.cells))


def _is_value(cell: str, units: Container[str] | None = None) -> bool:
    number = number_in(cell)
    return (units is None or number.unit in units) if number else is_timestamp(cell)


class Profile:
    """What the lower rows of a sample hold, to tell headings from data by."""

    def __init__(self, rows: list[Row], missing: Iterable[str]) -> None:
        self._missing = NO_NUMBER.union(missing)
        lower = rows[len(rows) // 2 :]
        self.width = Counter(len(row.cells) for row in lower).most_common(1)[0][0]
        if any(len(row.cells) != self.width for row in lower):  # all the rows get a say, then
            widths = Counter(len(row.cells) for row in [*lower, *rows])
            self.width = widths.most_common(1)[0][0]
        self.filled = median_low(row.filled for row in lower)
        self._seen = [Counter(self._cells(rows, column)) for column in range(self.width)]
        self._of_values = set()
        self._of_repeats = set()
        self._units: dict[int, set[str]] = {}
        for column in range(self.width):
            cells = self._cells(lower, column)[-_CELLS_TO_JUDGE_BY:]
            if 2 * sum(map(_is_value, cells)) > len(cells):
                self._of_values.add(column)
                self._units[column] = {"", *(n.unit for n in map(number_in, cells) if n)}
            elif 2 * sum(self._seen[column][cell] > 1 for cell in cells) > len(cells):
                self._of_repeats.add(column)

    def _cells(self, rows: list[Row], column: int) -> list[str]:
        cells = (row.cells[column] for row in rows if len(row.cells) == self.width)
        return [cell for cell in cells if cell not in self._missing]

    def _fits(self, row: Row, columns: set[int]) -> list[bool]:
        return [
            _is_value(cell, self._units[column])
            if column in self._of_values
            else self._seen[column][cell] > 1
            for column, cell in enumerate(row.cells)
            if column in columns and cell not in self._missing
        ]

    def is_data(self, row: Row) -> bool:
        fits = self._fits(row, self._of_values | self._of_repeats)
        return (
            len(row.cells) == self.width and row.filled >= self.filled and all(fits) and any(fits)
        )

    @property
    def first_of_values(self) -> int | None:
        return min(self._of_values, default=None)

    def is_stray(self, cell: str) -> bool:
        """Whether it is out of place among values."""
        return cell not in self._missing and not _is_value(cell)

    def is_message(self, cells: list[str]) -> bool:
        """Whether a line is a device's talk, and not a row with something wrong in it."""
        cells = [cell for cell in cells if cell and not is_timestamp(cell)]
        known = sum(
            not self.is_stray(cell) or any(self._seen[at][cell] > 1 for at in self._of_repeats)
            for cell in cells
        )
        return bool(self._of_values) and 2 * known < len(cells)

    def is_wide_message(self, cells: list[str]) -> bool:
        """With as many cells as a row, only one that reads as prose and has nothing of a row."""
        fits = self._fits(Row(0, 0, cells), self._of_values | self._of_repeats)
        is_prose = any(" " in cell or ":" in cell for cell in cells)
        return len(fits) > 1 and not any(fits) and is_prose and self.is_message(cells)

    def is_garbled(self, cells: list[str]) -> bool:
        """Whether a number has line noise in it. In a word, that may be another encoding."""
        return any(_NOISE.search(tidy(cells[at])) for at in self._of_values if at < len(cells))

    def is_cut_short(self, cell: str, column: int) -> bool:
        """Whether a cell is only the start of what its column holds."""
        seen = self._seen[column] if column < self.width else Counter()
        if column not in self._of_values:
            longer = (other for other in seen if seen[other] > 1 and other.startswith(cell))
            return bool(cell) and seen[cell] < 2 and any(longer)
        others = filter(_is_value, seen.keys() - {cell})
        decimals = Counter(len(other.partition(".")[2]) for other in others)
        is_fixed = len(decimals) == 1 and decimals.total() >= _CELLS_TO_JUDGE_BY
        is_digits = bool(re.fullmatch(r"-?[\d.]*", cell))
        return is_fixed and is_digits and len(cell.partition(".")[2]) < min(decimals)

    def is_heading(self, row: Row) -> bool:
        fits = self._fits(row, self._of_values or self._of_repeats)
        if not fits:
            return not self._of_values or not any(map(_is_value, row.cells))
        return 2 * sum(fits) < len(fits) or self._is_numbered(row)

    def _is_numbered(self, row: Row) -> bool:
        """Names that are numbers: 0, 1, 2 as pandas writes them, or 400, 410, 420, species."""
        if len(row.cells) > 2 and row.cells == [str(index) for index in range(len(row.cells))]:
            return True
        if row.cells[-1].lower() in _LABEL_NAMES and self._seen[-1][row.cells[-1]] < 2:
            return True
        numbers = [int(cell) for cell in row.cells if re.fullmatch("[0-9]{1,9}", cell)]
        steps = {after - before for before, after in pairwise(numbers)}
        named = not all(self._fits(row, self._of_values | self._of_repeats))
        return named and 2 * len(numbers) > row.filled and len(steps) == 1 and min(steps) > 0

    def is_units(self, row: Row) -> bool:
        if set(row.cells) <= {"", "-"}:
            return True
        fits = self._fits(row, self._of_values)
        return bool(fits) and not any(fits + self._fits(row, self._of_repeats))


def split_header(
    rows: list[Row], profile: Profile, has_header: bool | None
) -> tuple[Row | None, list[Row]]:
    """The header is the heading with most names above the first row that is surely data."""
    end = next((index for index, row in enumerate(rows) if profile.is_data(row)), len(rows))
    top = [row for row in rows[: end + 1] if 2 * row.filled > profile.filled]
    after_gaps = {row.line for above, row in pairwise(rows) if row.line > above.next_line}

    def rank(row: Row) -> tuple[int, bool]:
        return len(set(row.cells) - {""}), row.line in after_gaps

    headings = [row for row in top if profile.is_heading(row) and row.cells[0] != "TOA5"]
    if headings and headings[-1].filled == profile.width:  # then a longer one is a title
        headings = [row for row in headings if row.filled <= profile.width + 1]
    header = max(headings, key=rank, default=None)
    if header is None or has_header is False:
        fitting = (row for row in rows if len(row.cells) >= profile.width - 1 and row.filled > 1)
        first = next(fitting, rows[0])
        if not has_header:
            return None, rows[rows.index(first) :]
        header = first
    return header, rows[rows.index(header) + 1 :]
