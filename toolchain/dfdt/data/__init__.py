"""Data files, as a schema and batches of float32 rows.

`members` finds the files, `formats` turns each into a `Source` of cells, and `joined` makes them
one. `columns` and `label` turn cells into numbers, and `table` keeps those in a temporary file
until the whole input has settled the schema.
"""

from dfdt.data.table import Batch, Table, open_table

__all__ = ["Batch", "Table", "open_table"]
