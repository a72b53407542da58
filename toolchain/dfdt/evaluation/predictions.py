"""The file of predictions: a line for each row, which is empty where there was no answer."""

import re
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

import numpy as np

from dfdt.evaluation.scores import Labels
from dfdt.files import replacing
from dfdt.outputs import STDOUT, check_predictions_output
from dfdt.schema import Schema
from dfdt.text import as_cell, printable


@contextmanager
def writing_predictions(path: Path | None, schema: Schema) -> Iterator[Callable[[Labels], object]]:
    with ExitStack() as stack:
        if path is None:
            yield lambda batch: None
        elif path == STDOUT:
            stack.callback(sys.stdout.flush)
            yield lambda batch: sys.stdout.buffer.write(_lines(schema, batch).encode())
        else:
            names = schema.classes.names if schema.classes else ()
            check_predictions_output(path, [*map(_class_text, names)])
            draft = stack.enter_context(replacing(path))
            file = stack.enter_context(draft.open("w", encoding="utf-8"))
            yield lambda batch: file.write(_lines(schema, batch))


def _lines(schema: Schema, batch: Labels) -> str:
    def text(value: np.float32) -> str:
        if np.isnan(value):
            return ""
        return _class_text(schema.classes.name(int(value))) if schema.classes else str(value)

    values, positions = np.unique(batch, return_inverse=True)
    return "".join(np.array([text(value) + "\n" for value in values], object)[positions])


def _class_text(name: str) -> str:
    """One line, with nothing in it that a spreadsheet would run as a formula."""
    text = as_cell(printable(name))
    later_cells = re.split(r'[,;"]', text)[1:]
    if any(as_cell(cell) != cell for cell in later_cells):
        return '"' + text.replace('"', '""') + '"'
    return text
