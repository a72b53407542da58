"""Telling a header from titles, units and data, in the first rows of a file."""

import re
from collections import Counter
from collections.abc import Container, Iterable, Iterator
from itertools import filterfalse, pairwise
from statistics import median_low

from dfdt.data.readers.parser import Row
from dfdt.data.spelling import NO_NUMBER, is_timestamp, number_in

_LABEL_NAMES = ("class", "label", "target", "category", "y")
CELLS_TO_JUDGE_BY = 20


def is_value(cell: str, units: Container[str] | None = None) -> bool:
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
        self.seen = list(map(Counter, self._columns(rows)))
        self.of_values = set()
        self.of_repeats = set()
        self._units: dict[int, tuple[str, ...]] = {}
        for column, cells in enumerate(each[-CELLS_TO_JUDGE_BY:] for each in self._columns(lower)):
            if 2 * sum(map(is_value, cells)) > len(cells):
                self.of_values.add(column)
                self._units[column] = tuple({"", *(n.unit for n in map(number_in, cells) if n)})
            elif 2 * sum(self.seen[column][cell] > 1 for cell in cells) > len(cells):
                self.of_repeats.add(column)

    def _columns(self, rows: list[Row]) -> Iterator[list[str]]:
        """The cells of each that are not missing."""
        whole = [row.cells for row in rows if len(row.cells) == self.width]
        for cells in zip(*whole, strict=True):
            yield list(filterfalse(self._missing.__contains__, cells))

    def fits(self, cells: list[str], columns: set[int] | None = None) -> list[bool]:
        """For each cell that there is a way to judge, whether it is like those of its column."""
        judged = self.of_values | self.of_repeats if columns is None else columns
        return [
            is_value(cell, self._units[column])
            if column in self.of_values
            else self.seen[column][cell] > 1
            for column, cell in enumerate(cells)
            if column in judged and cell not in self._missing
        ]

    def is_data(self, row: Row) -> bool:
        if len(row.cells) != self.width or row.filled < self.filled:
            return False
        return set(self.fits(row.cells)) == {True}

    def is_stray(self, cell: str) -> bool:
        """Whether it is out of place among values."""
        return cell not in self._missing and not is_value(cell)

    def is_heading(self, row: Row) -> bool:
        fits = self.fits(row.cells, self.of_values or self.of_repeats)
        if not fits:
            return not self.of_values or not any(map(is_value, row.cells))
        return 2 * sum(fits) < len(fits) or self._is_numbered(row)

    def _is_numbered(self, row: Row) -> bool:
        """Names that are numbers: 0, 1, 2 as pandas writes them, or 400, 410, 420, species."""
        if len(row.cells) > 2 and row.cells == [str(index) for index in range(len(row.cells))]:
            return True
        if row.cells[-1].lower() in _LABEL_NAMES and self.seen[-1][row.cells[-1]] < 2:
            return True
        numbers = [int(cell) for cell in row.cells if re.fullmatch("[0-9]{1,9}", cell)]
        steps = {after - before for before, after in pairwise(numbers)}
        named = not all(self.fits(row.cells))
        return named and 2 * len(numbers) > row.filled and len(steps) == 1 and min(steps) > 0

    def is_units(self, row: Row) -> bool:
        if set(row.cells) <= {"", "-"}:
            return True
        return bool(self.fits(row.cells, self.of_values)) and not any(self.fits(row.cells))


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
