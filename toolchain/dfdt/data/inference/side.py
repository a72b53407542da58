"""A column that says which rows belong together. It is never a feature."""

from dfdt.data.inference.cells import Cells, Values
from dfdt.data.spelling import category_name

NO_CODE = -1


class SideColumn:
    """Codes in order of arrival. Any name counts, even one that elsewhere marks a missing value."""

    def __init__(self, name: str, position: int) -> None:
        self.name = name
        self.position = position
        self._codes = {"": NO_CODE}

    def read(self, cells: Cells) -> Values:
        names = (category_name(text, cells.style.decimal) for text in cells.texts)
        return cells.spread([self._codes.setdefault(name, len(self._codes)) for name in names])
