"""A row that is typed as name=value pairs. Values are spelled as in a data file."""

import math
from collections.abc import Iterable

import numpy as np

from dfdt.data.spelling import NO_NAME, NO_NUMBER, category_name, number_in, tidy
from dfdt.errors import UserError
from dfdt.model import Floats
from dfdt.schema import Feature, Kind, Schema, Vocabulary
from dfdt.text import listing, quoted


def parse_row(schema: Schema, pairs: Iterable[str]) -> Floats:
    """A feature that is not given is missing."""
    names = [feature.name for feature in schema.features]
    columns = {tidy(name).casefold(): column for column, name in enumerate(names)}
    columns |= {name: column for column, name in enumerate(names)}
    row = np.full(len(names), np.nan, np.float32)
    given = set()
    for pair in pairs:
        column, text = _divide(pair, columns, names)
        if column in given:
            raise UserError(f"{quoted(names[column])} is given twice. Give each feature once.")
        given.add(column)
        feature = schema.features[column]
        if feature.categories:
            row[column] = _category(feature, feature.categories, tidy(text))
        else:
            row[column] = _number(feature, tidy(text))
    return row


def _divide(pair: str, columns: dict[str, int], names: list[str]) -> tuple[int, str]:
    """Names and values can both hold an equals sign, so the longest name wins."""
    signs = [at for at, char in enumerate(pair) if char == "="]
    if not signs:
        raise UserError(f"{quoted(pair)} has no value. Give a row as NAME=VALUE pairs.")
    for at in reversed(signs):
        column = columns.get(pair[:at], columns.get(tidy(pair[:at]).casefold()))
        if column is not None:
            return column, pair[at + 1 :]
    raise UserError(f"The model has no feature {quoted(pair[: signs[0]])}. Use {listing(names)}.")


def _category(feature: Feature, categories: Vocabulary, text: str) -> float:
    for name in (text, category_name(text)):
        if (code := categories.find(name)) is not None:
            return code
    if text in NO_NAME:
        return math.nan
    raise UserError(
        f"{quoted(feature.name)} has no category {quoted(text)}. Use {listing(categories.names)}, "
        "or leave it out."
    )


def _number(feature: Feature, text: str) -> float:
    if text in NO_NUMBER:
        return math.nan
    number = number_in(text, None if "," in text else ".")
    value = number.value if number else None
    refusal = f"{quoted(feature.name)} can't be {quoted(text)}."
    if feature.kind is Kind.FLAG and value not in (0, 1):
        raise UserError(f"{refusal} Give 0 or 1.")
    if value is None or abs(value) > float(np.finfo(np.float32).max):
        raise UserError(f"{refusal} Give a number such as 1234.5, of at most 3.4e38.")
    return value
