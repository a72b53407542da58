"""Which board is meant, and how it is reached."""

from dataclasses import dataclass
from pathlib import Path

from dfdt.errors import UserError


@dataclass(frozen=True)
class BoardOptions:
    port: str | None = None
    baud: int | None = None
    emulate: bool = False
    build: Path | None = None
    flash: Path | None = None

    def __post_init__(self) -> None:
        if self.emulate and self.port:
            raise UserError("--emulate starts a board of its own. Leave out either it or --port.")
        if self.flash and not self.emulate:
            raise UserError("--flash is for an emulated board. Add --emulate, or leave it out.")
