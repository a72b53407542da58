"""A column of numbers."""

import math
from collections import Counter
from collections.abc import Iterable

import numpy as np

from dfdt.data.inference.cells import Cells, Values
from dfdt.data.spelling import Number
from dfdt.errors import UserError
from dfdt.schema import Kind

_FLOAT32_MAX = float(np.finfo(np.float32).max)


def usual_unit(numbers: Iterable[Number | None]) -> str:
    units = Counter(number.unit for number in numbers if number)
    return max(units, key=lambda unit: (units[unit], not unit), default="")


def not_a_number(cells: Cells, text: str, is_label: bool = False) -> UserError:
    as_text = "--task classify" if is_label else "--nominal"
    return cells.fault(
        text,
        "is not a number like the rest of its column. Mend the cell, give it to --missing if it "
        f"means no value, or use {as_text} if the column holds categories.",
    )


class Numbers:
    def __init__(self, kind: Kind | None = None, is_label: bool = False) -> None:
        self.notes: list[str] = []
        self.has_values = False
        self.only_integers = True
        self.unit: str | None = None
        self._kind = kind
        self._is_label = is_label
        self._only_flags = kind is not Kind.NUMERIC
        self._flag_values: tuple[int, ...] = ()

    @property
    def kind(self) -> Kind:
        return self._kind or (Kind.FLAG if self._only_flags and self.has_values else Kind.NUMERIC)

    @property
    def is_idle_flag(self) -> bool:
        """Whether it was taken for a flag on one value, as a rain gauge would be in a dry week."""
        return not self._kind and self._only_flags and len(self._flag_values) == 1

    def read(self, cells: Cells) -> Values:
        values = self._parse(cells) if cells.plain_numbers is None else cells.plain_numbers
        self.only_integers &= values.dtype.kind in "iu"
        if cells.style.marker_values:
            values = np.where(np.isin(values, cells.style.marker_values), np.nan, values)
        if values.dtype.kind == "f" and (np.abs(values) > _FLOAT32_MAX).any():
            values = _within_float32(values, cells)
        self.has_values = self.has_values or not np.isnan(values).all()
        return self._as_flags(values, cells) if self._only_flags else values

    def _as_flags(self, values: Values, cells: Cells) -> Values:
        is_bytes = values.dtype == np.uint8
        others = values > 1 if is_bytes else (np.abs(values) > 0) & (values != 1)  # NaN is neither
        if not others.any():
            seen = self._flag_values
            self._flag_values = tuple(n for n in (0, 1) if n in seen or (values == n).any())
            return values
        if self._kind is None:
            self._only_flags = False
            return values
        self.notes = self.notes or [
            f"At {cells.where(int(others.argmax()))}, a flag is neither 0 nor 1. Such values "
            "are read as missing; a new model made with --numeric for it would use them."
        ]
        return np.where(others, np.nan, values)

    def _parse(self, cells: Cells) -> Values:
        if self.unit is None and cells.numbers:
            self.unit = "" if self.has_values else usual_unit(cells.numbers.values())
        values = {}
        for text, number in cells.numbers.items():
            if number is None or number.unit not in ("", self.unit):
                raise not_a_number(cells, text, self._is_label)
            if number.value is None:
                remedy = "Give the file's decimal mark: --decimal . or --decimal ,"
                raise cells.fault(text, f"could hold thousands or decimals. {remedy}")
            values[text] = number.value
        return cells.spread([values.get(text, math.nan) for text in cells.texts])


def _within_float32(values: Values, cells: Cells) -> Values:
    values = np.where(np.isinf(values), np.nan, values)
    with np.errstate(over="ignore"):
        beyond = np.isinf(values.astype(np.float32))
    if beyond.any():
        row = int(beyond.argmax())
        raise UserError(
            f"{cells.where(row)}: {values[row]} is beyond float32's {_FLOAT32_MAX:.1e}. "
            "Scale the column, or give the value to --missing."
        )
    return values
