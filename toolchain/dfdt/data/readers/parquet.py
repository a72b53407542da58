"""Parquet."""

from collections.abc import Iterator
from typing import IO

import numpy as np
import pyarrow as pa
import pyarrow.parquet

from dfdt.data.source import Chunk, NumberTypes, Source, column_names
from dfdt.text import listing

_CELLS_PER_CHUNK = 1 << 20


def read_parquet(stream: IO[bytes]) -> Source:
    file = pyarrow.parquet.ParquetFile(stream, buffer_size=1 << 16, pre_buffer=False)
    fields = pa.Table.from_batches([], file.schema_arrow).flatten().schema
    # pandas stores its index last, where it would be taken for the label.
    index = (file.schema_arrow.pandas_metadata or {}).get("index_columns", [])
    nested = [field.name for field in fields if pa.types.is_nested(field.type)]
    kept = [at for at, field in enumerate(fields) if field.name not in nested]
    kept.sort(key=lambda at: fields[at].name not in index)

    def chunks(numeric: NumberTypes) -> Iterator[Chunk]:
        row = 1
        for batch in file.iter_batches(max(256, _CELLS_PER_CHUNK // len(fields))):
            table = pa.Table.from_batches([batch]).flatten()
            columns = [_cells(table[at].chunk(0), i in numeric) for i, at in enumerate(kept)]
            yield Chunk(columns, row + np.arange(len(batch)))
            row += len(batch)

    notes = [f"Left out {listing(nested)}: lists are not read."] if nested else []
    return Source(column_names(fields[at].name for at in kept), chunks, notes, place="row")


def _cells(array: pa.Array, numeric: bool) -> pa.Array:
    if numeric and (pa.types.is_integer(array.type) or pa.types.is_floating(array.type)):
        return array.cast(pa.float64(), safe=False)
    return array.cast(pa.string()).fill_null("")
