"""The lines of a file that are not rows: a few are noted, and many stop the command."""

from dfdt.errors import UserError
from dfdt.text import counted

_ALWAYS_FEW, _SMALL_SHARE = 10, 0.05
_LINES_SHOWN = 5


class Skipped:
    def __init__(self) -> None:
        self._first: list[int] = []
        self._count = self._unexplained = self._undecoded = 0

    def add(self, line: int, text: str = "", is_explained: bool = False) -> None:
        """A line that is known to hold no reading is explained, and never one too many."""
        self._first = sorted([*self._first, line])[:_LINES_SHOWN]
        self._count += 1
        self._unexplained += not is_explained
        self._undecoded += any("\udc80" <= character <= "\udcff" for character in text)

    def notes(self, rows: int) -> list[str]:
        if not self._count:
            return []
        where = ", ".join(map(str, self._first)) + (", ..." if self._count > _LINES_SHOWN else "")
        what = "is not a whole row: line" if self._count == 1 else "are not whole rows: lines"
        found = f"{counted(self._count, 'line')} that {what} {where}"
        if self._unexplained > max(min(_ALWAYS_FEW, rows / 2), _SMALL_SHARE * rows):
            if 2 * self._undecoded > self._unexplained:
                raise UnicodeError
            raise UserError(
                f"beside {counted(rows, 'row')} it has {found}. That is too many to skip. Delete "
                "them, or print all the readings of a moment on one line."
            )
        return [f"Skipped {found}."]
