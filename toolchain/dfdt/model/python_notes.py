"""What an estimator knows about a model beyond its schema. It travels in the description."""

from dataclasses import dataclass
from typing import Any, Self

LABEL_TYPES = (bool, int, float, str)


@dataclass(frozen=True)
class PythonNotes:
    labels: tuple[object, ...] = ()
    """Classes as Python values. The types of any others are guessed from their names."""
    columns: tuple[str, ...] | None = None
    """An array's columns, if they are not the schema's features in their order."""

    def to_json(self) -> dict[str, Any]:
        fields: dict[str, Any] = {"labels": self.labels} if self.labels else {}
        return fields if self.columns is None else fields | {"columns": self.columns}

    @classmethod
    def from_json(cls, fields: dict[str, Any]) -> Self:
        labels, columns = tuple(fields.get("labels", ())), fields.get("columns")
        if not all(type(label) in LABEL_TYPES for label in labels):
            raise TypeError("a label is neither a number nor text")
        return cls(labels, None if columns is None else tuple(map(str, columns)))
