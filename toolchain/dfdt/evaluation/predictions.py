"""The files of predictions and novelty: a line for each row, empty where there was no answer."""

import re
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

import numpy as np

from dfdt.evaluation.scores import Labels
from dfdt.files import replacing
from dfdt.outputs import STDOUT, check_novelty_output, check_predictions_output
from dfdt.schema import Schema, Vocabulary
from dfdt.text import as_cell, printable


@contextmanager
def writing_predictions(path: Path | None, schema: Schema) -> Iterator[Callable[[Labels], object]]:
    classes = schema.classes
    if path and path != STDOUT:
        check_predictions_output(path, [*map(_class_text, classes.names if classes else ())])
    with _writing_lines(path, classes) as write:
        yield write


@contextmanager
def writing_novelty(path: Path | None) -> Iterator[Callable[[Labels], object]]:
    if path and path != STDOUT:
        check_novelty_output(path)
    with _writing_lines(path, None) as write:
        yield write


@contextmanager
def _writing_lines(
    path: Path | None, classes: Vocabulary | None
) -> Iterator[Callable[[Labels], object]]:
    with ExitStack() as stack:
        if path is None:
            yield lambda batch: None
        elif path == STDOUT:
            stack.callback(sys.stdout.flush)
            yield lambda batch: sys.stdout.buffer.write(_lines(classes, batch).encode())
        else:
            draft = stack.enter_context(replacing(path))
            file = stack.enter_context(draft.open("w", encoding="utf-8"))
            yield lambda batch: file.write(_lines(classes, batch))


def _lines(classes: Vocabulary | None, batch: Labels) -> str:
    def text(value: np.float32) -> str:
        if np.isnan(value):
            return ""
        return _class_text(classes.name(int(value))) if classes else str(value)

    values, positions = np.unique(batch, return_inverse=True)
    return "".join(np.array([text(value) + "\n" for value in values], object)[positions])


def _class_text(name: str) -> str:
    """One line, with nothing in it that a spreadsheet would run as a formula."""
    text = as_cell(printable(name))
    later_cells = re.split(r'[,;"]', text)[1:]
    if any(as_cell(cell) != cell for cell in later_cells):
        return '"' + text.replace('"', '""') + '"'
    return text
