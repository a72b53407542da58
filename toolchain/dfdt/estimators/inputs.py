"""Dicts, arrays and data frames as named columns, and answers in the form that they came in."""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from dfdt.errors import UserError
from dfdt.estimators.values import Column, distinct, is_missing, name_of, numbers_in, objects
from dfdt.text import listing


class Table(NamedTuple):
    columns: dict[str, Column]
    rows: int
    categorical: frozenset[str] = frozenset()
    """The columns that a data frame declares to be categories."""
    is_named: bool = True


def table_of_dict(x: Mapping[Any, object]) -> Table:
    if not hasattr(x, "keys"):
        raise UserError(
            f"A row is a dict from feature to value, not a {type(x).__name__}. "
            "For arrays and frames use learn_many and predict_many, or fit and predict."
        )
    return _table_of_dicts([dict(x)])


def table_of(data: Any, names: Sequence[str]) -> Table:
    """An array's columns take `names`, or else their numbers."""
    if isinstance(data, list) and data and all(isinstance(row, Mapping) for row in data):
        return _table_of_dicts(data)
    if (frame := _frame(data)) is not None:
        import narwhals as nw

        columns = dict(zip(_names(frame.columns), frame.iter_columns(), strict=True))
        categorical = [n for n, c in columns.items() if c.dtype in (nw.Categorical, nw.Enum)]
        arrays = {name: _cells(column.to_numpy()) for name, column in columns.items()}
        return Table(arrays, len(frame), frozenset(categorical))
    array = _matrix(data)
    if names and array.shape[1] != len(names):
        raise UserError(
            f"X has {array.shape[1]} features, but DFDT is expecting {len(names)} features as "
            f"input. Give these, in this order: {listing(names)}."
        )
    keys = names or _names(range(array.shape[1]))
    return Table(dict(zip(keys, array.T, strict=True)), len(array), is_named=False)


def _table_of_dicts(rows: list[Mapping[Any, object]]) -> Table:
    keys = dict.fromkeys(key for row in rows for key in row)
    columns = (objects(row.get(key) for row in rows) for key in keys)
    return Table(dict(zip(_names(keys), columns, strict=True)), len(rows))


def _names(keys: Iterable[Hashable]) -> list[str]:
    seen: dict[str, Hashable] = {}
    for key in keys:
        if (name := name_of(key)) in seen:
            raise UserError(f"The features {seen[name]!r} and {key!r} have one name. Rename one.")
        seen[name] = key
    return list(seen)


def _frame(data: Any) -> Any:
    if isinstance(data, np.ndarray | list):
        return None
    import narwhals as nw

    try:
        frame = nw.from_native(data, eager_only=True, pass_through=True)
    except nw.exceptions.DuplicateError as error:
        raise UserError(f"{error}\nGive each column a name of its own.") from None
    return frame if isinstance(frame, nw.DataFrame) else None


def _cells(data: Any) -> Column:
    array = np.asarray(data)
    if array.dtype.kind == "c":
        raise UserError("Complex data not supported. Give the two parts as two features.")
    if array.dtype.kind in "mM":  # as objects, some would be plain integers
        return objects(array.astype(f"{array.dtype.kind}8[us]").ravel().tolist()).reshape(
            array.shape
        )
    # NumPy would turn the numbers in a list into text if there is text among them.
    return np.array(data, object) if array.dtype.kind == "U" else array


def _matrix(data: Any) -> Column:
    if hasattr(data, "toarray"):
        raise UserError("X is sparse, and the learner reads dense rows. Give X.toarray().")
    array = _cells(data)
    if array.ndim != 2:
        raise UserError(
            f"X must have a row for each sample, but its shape is {array.shape}. Reshape your "
            "data: X.reshape(-1, 1) is one feature, and X.reshape(1, -1) is one sample."
        )
    return array


def labels_of(y: Any, rows: int) -> Column:
    return _vector(objects(y) if isinstance(y, list) else _cells(y), rows, "labels")


def weights_of(w: Any, rows: int) -> NDArray[np.float32]:
    weights = np.full(rows, w) if np.isscalar(w) else np.asarray(w)
    weights = numbers_in(_vector(weights, rows, "weights"), "the weight")
    if not (np.isfinite(weights) & (weights >= 0)).all():
        raise UserError("A weight is negative or not finite. Give weights of 0 or more.")
    return weights


def groups_of(groups: Any, rows: int, what: str = "groups") -> NDArray[np.int64]:
    """Numbered in the order of their names. A row with no group gets -1."""
    cells = objects(groups) if isinstance(groups, list) else _cells(groups)
    values, places = distinct(_vector(cells, rows, what))
    numbers = np.unique([name_of(value) for value in values], return_inverse=True)[1]
    return np.where(list(map(is_missing, values)), -1, numbers).astype(np.int64)[places]


def _vector(values: Column, rows: int, what: str) -> Column:
    if values.shape != (rows,):
        raise UserError(
            f"There are {rows} rows, but the shape of the {what} is {values.shape}. Give one a row."
        )
    return values


def series_like(data: Any, values: Column) -> Any:
    if (frame := _frame(data)) is None:
        return values
    import narwhals as nw

    cells = values.tolist() if values.dtype == object else values
    series = nw.new_series("prediction", cells, backend=frame.implementation).to_native()
    return series.set_axis(data.index) if frame.implementation.is_pandas_like() else series


def frame_like(data: Any, values: Column, labels: list[Any]) -> Any:
    if (frame := _frame(data)) is None:
        return values
    if frame.implementation.is_pandas_like():  # the others' columns can be named only by text
        return type(data)(values, index=data.index, columns=labels)
    import narwhals as nw

    columns = dict(zip(map(name_of, labels), values.T, strict=True))
    return nw.from_dict(columns, backend=frame.implementation).to_native()
