"""Splits lines of thousands of cells, for which Arrow's CSV reader takes 30 KB a column."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from dfdt.data.source import NumberTypes

WIDE = 2000
_COLUMNS_AT_ONCE = 1000


class _Columns(Sequence[pa.Array]):
    """Each is cut out when it is asked for, since an array of its own outweighs its cells."""

    def __init__(self, joined: list[pa.Array], starts: list[int], rows: int) -> None:
        self._joined, self._starts, self._rows = joined, starts, rows

    def __len__(self) -> int:
        return len(self._joined)

    def __getitem__(self, at: Any) -> Any:
        if isinstance(at, slice):
            return _Columns(self._joined[at], self._starts[at], self._rows)
        return self._joined[at].slice(self._starts[at], self._rows)


def split_wide(
    text: str, width: int, delimiter: str, numeric: NumberTypes
) -> Sequence[pa.Array] | None:
    """The columns of lines with no quotes, or None if a line has not `width` cells."""
    lines = pc.split_pattern(pa.array(text.split("\n")[:-1], pa.string()), delimiter)
    if pc.unique(pc.list_value_length(lines)).to_pylist() != [width]:
        return None
    cells, rows = lines.flatten(), len(lines)
    joined, starts = list[pa.Array](), list[int]()
    for first in range(0, width, _COLUMNS_AT_ONCE):
        positions = range(first, min(first + _COLUMNS_AT_ONCE, width))
        part = cells.take(np.add.outer(positions, width * np.arange(rows)).ravel())
        if all(at in numeric for at in positions):
            with suppress(pa.ArrowInvalid):
                part = part.cast(pa.float64())
        joined += [part] * len(positions)
        starts += range(0, len(part), rows)
    return _Columns(joined, starts, rows)
