"""How a long job tells its caller what it is doing."""

from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from dfdt.data import Table

Progress = Callable[[str, int | None], AbstractContextManager[Callable[[int], None]]]
"""Given a step's name and its rows, if known, it yields a function that counts rows done."""


@dataclass(frozen=True)
class Listener:
    say: Callable[[str], None]
    progress: Progress
    on_table: Callable[["Table"], None]


SILENT = Listener(lambda text: None, lambda *_: nullcontext(lambda rows: None), lambda table: None)
