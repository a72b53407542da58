"""Signs that a column which was taken for text holds readings."""

import re
from collections.abc import Collection

from dfdt.data.spelling import number_in
from dfdt.errors import UserError
from dfdt.text import listing, quoted

FEW = 20  # so many distinct values can be codes
_FEWEST_READINGS = 4
# A number that shares its cell with a name or with another number.
_BURIED = r"([|;:=>]|(?<=\d)[ /](?=-?\d+\.\d)) ?-?\d+(\.\d+)?[^\d.]{0,5}$"
# In many distinct cells, so is any fraction, and a whole number after a bracket or a dash.
_LIKELY = r"((?:^|[^\d.])(?=-?\d+\.\d+(?![\d.]))|[)\]] ?| - )-?\d+(\.\d+|$)"


def refuse_buried_readings(column: str, cells: Collection[str], or_else: str) -> None:
    found = [match for cell in cells if (match := re.search(_BURIED, cell))]
    if len(cells) > FEW and 2 * len(found) < len(cells):
        found = [match for cell in cells if (match := re.search(_LIKELY, cell))]
    vary = len(found) > FEW or (len(found) >= _FEWEST_READINGS and all(m[2] for m in found))
    if vary and len(found) > 0.9 * len(cells):
        place = f"after {found[0][1]!r}" if found[0][1] else "and more"
        raise UserError(
            f"column {quoted(column)} has cells such as {quoted(found[0].string)}, with a number "
            f"{place}. Give each reading a cell of its own, or {or_else}."
        )


def doubts_of(column: str, cells: Collection[str]) -> list[str]:
    if len(cells) < _FEWEST_READINGS:
        return []
    pattern = rf"{_BURIED}|^[A-Za-z]-?\d+$" if len(cells) > FEW else _BURIED
    if all(re.search(pattern, cell) for cell in cells):
        return [
            f"{quoted(column)} is read as text. If cells such as {quoted(next(iter(cells)))} are "
            "readings, remove what precedes the number."
        ]
    words = [cell for cell in cells if not number_in(cell)]
    if 0 < 2 * len(words) < len(cells):
        return [
            f"{quoted(column)} is read as text, for it holds {listing(words)} among numbers. If "
            "that means no value, give it to --missing."
        ]
    return []
