"""All of a model but its state, as the JSON that a file and a board hold."""

import json
from dataclasses import dataclass
from typing import Self

from dfdt.codegen.layout import Layout
from dfdt.codegen.render import FORMAT_VERSION
from dfdt.errors import UserError
from dfdt.model import migrations
from dfdt.model.python_notes import PythonNotes
from dfdt.schema import Schema
from dfdt.settings import Settings, stored_settings

_MALFORMED = (ValueError, LookupError, TypeError, AttributeError, ArithmeticError, RecursionError)


@dataclass(frozen=True)
class Description:
    schema: Schema
    settings: Settings
    ram: int
    layout: Layout
    python_notes: PythonNotes

    def to_bytes(self) -> bytes:
        fields = {
            "version": FORMAT_VERSION,
            "schema": self.schema.to_json(),
            "algorithm": self.settings.algorithm,
            "settings": self.settings.values,
            "ram": self.ram,
            "layout": self.layout.to_json(),
        }
        if notes := self.python_notes.to_json():
            fields["python"] = notes
        return json.dumps(fields, separators=(",", ":")).encode()

    @classmethod
    def from_bytes(cls, content: bytes) -> Self:
        """Of this version or any earlier one."""
        try:
            fields = migrations.up_to_date(json.loads(content))
            return cls(
                Schema.from_json(fields["schema"]),
                stored_settings(fields["algorithm"], fields["settings"]),
                int(fields["ram"]),
                Layout.from_json(fields["layout"]),
                PythonNotes.from_json(fields.get("python", {})),
            )
        except _MALFORMED as error:
            raise UserError(f"The model's description is not valid: {error}") from None
