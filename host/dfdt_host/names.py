"""The names of classes and categories that came after the build.

The learner knows only their codes. The board keeps their names for us, beside the model, as JSON
lines. `[column, kept, names]` says: of that column's added names, keep so many and add these.
Column 0 is the label, and column n the nth feature.

A pushed model's Python notes differ from the firmware's in the same way: the column is then
"labels" or "columns", and a feature among the columns is given by its place.
"""

import json
from itertools import takewhile
from typing import Any

from dfdt.errors import UserError
from dfdt.export.application import NAMES_BYTES
from dfdt.model.python_notes import PythonNotes
from dfdt.schema import Schema


def whole_lines(stored: bytes) -> bytes:
    """Without the padding, or a last line whose writing was cut short."""
    text = stored.partition(b"\0")[0]
    return text[: text.rfind(b"\n") + 1]


def with_names(schema: Schema, lines: bytes) -> Schema:
    fields = schema.to_json()
    vocabularies = _vocabularies(fields)
    for line in lines.splitlines():
        column, kept, names = json.loads(line)
        if isinstance(column, int):
            vocabularies[column]["added"][kept:] = names
    return Schema.from_json(fields)


def with_notes(notes: PythonNotes, schema: Schema, lines: bytes) -> PythonNotes:
    lists = _note_lists(notes, schema)
    for column, kept, items in map(json.loads, lines.splitlines()):
        if column in lists:
            lists[column][kept:] = items
    features = tuple(feature.name for feature in schema.features)
    columns = tuple(features[item] if isinstance(item, int) else item for item in lists["columns"])
    return PythonNotes(tuple(lists["labels"]), None if columns == features else columns)


def note_lines(built: PythonNotes, wanted: PythonNotes, schema: Schema) -> bytes:
    """What it takes to turn the firmware's notes into the wanted ones."""
    old, new = _note_lists(built, schema), _note_lists(wanted, schema)
    return b"".join(_change(column, old[column], new[column]) for column in new)


def extended(lines: bytes, built: Schema, wanted: Schema) -> bytes:
    """`lines` and whatever more it takes to give the firmware's schema the wanted names."""
    known = _vocabularies(with_names(built, lines).to_json())
    for column, vocabulary in _vocabularies(wanted.to_json()).items():
        lines += _change(column, known[column]["added"], vocabulary["added"])
    if len(lines) >= NAMES_BYTES:
        raise UserError(
            f"New classes, categories and column order take more than the {NAMES_BYTES} bytes that "
            "the board keeps for them. Build and flash a model that already has those names."
        )
    return lines


def _change(column: int | str, old: list[Any], new: list[Any]) -> bytes:
    pairs = zip(map(repr, old), map(repr, new), strict=False)  # to ==, 1 and True are the same
    kept = len(list(takewhile(lambda pair: pair[0] == pair[1], pairs)))
    if kept == len(old) == len(new):
        return b""
    line = json.dumps([column, kept, new[kept:]], ensure_ascii=False, separators=(",", ":"))
    return line.encode() + b"\n"


def _note_lists(notes: PythonNotes, schema: Schema) -> dict[str, list[Any]]:
    places = {feature.name: at for at, feature in enumerate(schema.features)}
    columns = places if notes.columns is None else notes.columns
    return {"labels": list(notes.labels), "columns": [places.get(name, name) for name in columns]}


def _vocabularies(fields: dict[str, Any]) -> dict[int, Any]:
    columns = [fields["classes"], *(feature.get("categories") for feature in fields["features"])]
    return {column: vocabulary for column, vocabulary in enumerate(columns) if vocabulary}
