"""Splits lines of thousands of cells, for which Arrow's CSV reader takes 30 KB a column."""

from contextlib import suppress

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from dfdt.data.source import NumberTypes

WIDE = 2000


def split_wide(
    text: str, width: int, delimiter: str, numeric: NumberTypes
) -> list[pa.Array] | None:
    """The columns of lines with no quotes, or None if a line has not `width` cells."""
    lines = pc.split_pattern(pa.array(text.split("\n")[:-1], pa.string()), delimiter)
    if pc.unique(pc.list_value_length(lines)).to_pylist() != [width]:
        return None
    cells, rows = lines.flatten(), len(lines)

    def columns(positions: list[int], cell_type: pa.DataType) -> dict[int, pa.Array]:
        order = np.add.outer(np.array(positions, np.int32), width * np.arange(rows, dtype=np.int32))
        joined = cells.take(order.ravel()).cast(cell_type)
        return {at: joined.slice(i * rows, rows) for i, at in enumerate(positions)}

    found: dict[int, pa.Array] = {}
    with suppress(pa.ArrowInvalid):
        found = columns(list(numeric), pa.float64())
    found |= columns([at for at in range(width) if at not in found], pa.string())
    return [found[at] for at in range(width)]
