"""An output may replace an earlier output of its kind, and no other file."""

import re
from collections.abc import Callable, Collection
from itertools import chain
from pathlib import Path

from dfdt.errors import UserError
from dfdt.files import MODEL_MAGIC
from dfdt.inputs import DataPaths, each_path, is_data_in

STDOUT = Path("-")
_START_BYTES = 64 * 1024
_NUMBER = re.compile(r"-?([0-9]+(\.[0-9]+)?(e[-+][0-9]+)?|inf)")
_SEVERAL_CELLS = re.compile(r"[,;\t|]|[0-9] +[-.0-9]")


def is_model_file(path: Path) -> bool:
    # A pipe can be read only once.
    return path.suffix.lower() == ".dfdt" or (path.is_file() and _is_model(_start_of(path)))


def refuse_to_overwrite(output: Path, *inputs: DataPaths | None) -> None:
    for path in chain.from_iterable(map(each_path, inputs)):
        if output != STDOUT and is_data_in(path, output):
            raise UserError(f"{output} is among the input files in {path}. Give another path.")
        if path.is_file() and output.exists() and output.samefile(path):
            raise UserError(f"{output} is an input, and would be overwritten. Give another path.")


def check_simulation_outputs(
    predictions: Path | None,
    report: Path | None,
    *inputs: DataPaths | None,
    novelty: Path | None = None,
) -> None:
    taken: dict[Path, str] = {}
    for option, path in (
        ("--predictions", predictions),
        ("--report", report),
        ("--novelty", novelty),
    ):
        if path:
            if (other := taken.setdefault(path.resolve(), option)) != option:
                raise UserError(f"{option} and {other} are both {path}. Give each its own file.")
            refuse_to_overwrite(path, *inputs)
            if is_model_file(path):
                raise UserError(f"{path} is the path of a model. Give {option} another.")
    if report and report.suffix.lower() not in (".html", ".htm"):
        raise UserError(f"The report is a web page, so {report} must end in .html. Rename it.")
    if report:
        check_report_output(report)


def check_model_output(path: Path) -> None:
    if not is_model_file(path):
        _check(path, "a model", _is_model)


def check_report_output(path: Path) -> None:
    _check(path, "a dfdt report", lambda start: b": dfdt report</title>" in start)


def check_picture_output(path: Path) -> None:
    ours = b'<svg xmlns="http://www.w3.org/2000/svg" class="tree"'
    _check(path, "a dfdt picture", lambda start: start.startswith(ours))


def check_predictions_output(path: Path, classes: Collection[str]) -> None:
    _check(path, "a file of predictions", lambda start: _are_predictions(start, classes))


def check_novelty_output(path: Path) -> None:
    def are_numbers(start: bytes) -> bool:
        lines = start.decode(errors="replace").splitlines()[
            : -1 if len(start) == _START_BYTES else None
        ]
        return bool(lines) and all(map(_NUMBER.fullmatch, lines))

    _check(path, "a file of novelty", are_numbers)


def _check(path: Path, kind: str, is_that_kind: Callable[[bytes], bool]) -> None:
    if path.is_file() and (start := _start_of(path)) and not is_that_kind(start):
        raise UserError(f"{path} exists and is not {kind}. Give another path, or delete it first.")


def _start_of(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(_START_BYTES)


def _is_model(start: bytes) -> bool:
    return start.startswith(MODEL_MAGIC) and b"\0" in start[: len(MODEL_MAGIC) + 4]


def _are_predictions(start: bytes, classes: Collection[str]) -> bool:
    """They have no header to tell them by: each line is empty, a number or a class."""
    whole_lines, _, rest = start.rpartition(b"\n")
    if b"\0" in start or (rest and (len(start) < _START_BYTES or not whole_lines)):
        return False
    first, *later = whole_lines.decode(errors="replace").replace("\r", "").split("\n")
    answers = [line for line in (first, *later) if line]
    strange = set(answers).difference(classes)
    if all(map(_NUMBER.fullmatch, strange)):
        return True
    # Another model's classes come again and again, which a header and prose do not.
    recur = (not first or first in later) and 2 * len(strange) <= len(answers)
    return recur and not any(map(_SEVERAL_CELLS.search, strange))
