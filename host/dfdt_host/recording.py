"""A monitor's rows or raw samples, as a CSV file that `train` reads."""

import csv
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from dfdt.errors import UserError
from dfdt.text import as_cell, listing
from dfdt_host.link import Clock
from dfdt_host.monitor import Event
from dfdt_host.protocol import SAMPLE_NUMBERS

LABEL_WAIT_SECONDS = 10
TIME, RECORDING, PREDICTION = "time", "recording", "prediction"  # beside raw samples
Cells = list[Any]


class _Rows:
    """They wait a while for their labels. One whose label comes later is written again with it."""

    def __init__(self) -> None:
        self._waiting: dict[tuple[Any, ...], tuple[float, Cells]] = {}

    def take(self, event: Event, now: float) -> None:
        if event["event"] in {"row", "label"}:
            cells = [*event["features"].values(), event["label"]]
            row = (event["number"], *cells[:-1])  # a late label's number can be of an earlier boot
            self._waiting[row] = self._waiting.get(row, (now,))[0], cells

    def write(self, append: Callable[[list[Cells]], None], before: float) -> None:
        ready = []
        for row, (since, cells) in self._waiting.items():
            if cells[-1] is None and since > before:
                break
            ready.append(row)
        if ready:
            append([self._waiting[row][1] for row in ready])
            for row in ready:  # only now, so that an interruption loses none
                del self._waiting[row]


@dataclass
class _Run:
    since: float
    first: int
    lines: list[Cells]


class _Samples:
    """They wait a while too. A window's label goes to those of its samples that have none."""

    def __init__(self, window: int, first_recording: int) -> None:
        self._window = window
        self._waiting: deque[_Run] = deque()
        self._recording = first_recording - 1
        self._expected: tuple[int, int] | None = None  # the board's recording, and its next sample
        self._kept_label = None

    def take(self, event: Event, now: float) -> None:
        if event["event"] == "samples":
            self._add(event, now)
        elif event["event"] == "labelling":
            self._kept_label = event["label"]
        elif event["event"] == "label":
            self._label_window(
                event["last_sample"], list(event["features"].values()), event["label"]
            )

    def write(self, append: Callable[[list[Cells]], None], before: float) -> None:
        while self._waiting and self._waiting[0].since <= before:
            append(self._waiting[0].lines)
            self._waiting.popleft()

    def _add(self, event: Event, now: float) -> None:
        self._recording += self._expected != (event["recording"], event["first"])
        self._expected = (
            event["recording"],
            (event["first"] + len(event["values"])) % SAMPLE_NUMBERS,
        )
        label = self._kept_label if event["label"] is None else event["label"]
        lines = [
            [f"{seconds:.6f}", self._recording, *values, event["prediction"], label]
            for seconds, values in zip(event["seconds"], event["values"], strict=True)
        ]
        self._waiting.append(_Run(now, event["first"], lines))

    def _label_window(self, last: int, values: Cells, label: str | float) -> None:
        lines_by_age = {
            age: line
            for run in self._waiting
            if (last - run.first) % SAMPLE_NUMBERS < self._window + len(run.lines)
            for at, line in enumerate(run.lines)
            if (age := (last - run.first - at) % SAMPLE_NUMBERS) < self._window
        }
        if 0 in lines_by_age and lines_by_age[0][2:-2] != values:
            return  # the window was of an earlier boot
        for line in lines_by_age.values():
            line[-1] = label if line[-1] is None else line[-1]


class Recorder:
    """Adds to the file, which must be new or have the board's columns."""

    def __init__(self, path: Path, clock: Clock) -> None:
        self.rows = 0
        self._path, self._clock = path, clock
        self._lines: _Rows | _Samples = _Rows()

    def take(self, event: Event) -> None:
        if event["event"] == "connected":
            self.flush()  # the board's numbers may start again
            self._begin(event["features"], event["label"], event.get("window"))
        self._lines.take(event, self._clock.monotonic())
        self.flush(LABEL_WAIT_SECONDS)

    def flush(self, wait: float = 0) -> None:
        self._lines.write(self._add_lines, before=self._clock.monotonic() - wait)

    def _begin(self, features: list[str], label: str, window: int | None) -> None:
        if not window:
            self._check_header([*features, label])
            self._lines = _Rows()
            return
        if taken := sorted({TIME, RECORDING, PREDICTION} & {*features, label}):
            raise UserError(
                f"A recording has a column of its own for {listing(taken)}, and so has the board's "
                "model. Rename that column, and build again."
            )
        self._check_header([TIME, RECORDING, *features, PREDICTION, label])
        self._lines = _Samples(window, self._highest_recording() + 1)

    def _highest_recording(self) -> int:
        with self._path.open(encoding="utf-8-sig", errors="replace", newline="") as file:
            cells = (cell for line in csv.reader(file) for cell in line[1:2])
            return max((int(cell) for cell in cells if cell.isdecimal()), default=0)

    def _add_lines(self, lines: list[Cells]) -> None:
        self._append(lines)
        self.rows += len(lines)

    def _append(self, rows: list[Cells]) -> None:
        with self._path.open("a", encoding="utf-8", newline="") as file:
            csv.writer(file).writerows(
                [as_cell(cell) if isinstance(cell, str) else cell for cell in row] for row in rows
            )

    def _check_header(self, columns: list[str]) -> None:
        if not self._path.is_file() or not self._path.stat().st_size:
            self._append([columns])
            return
        with self._path.open(encoding="utf-8-sig", errors="replace", newline="") as file:
            try:
                header = next(csv.reader(file), None)
            except csv.Error:
                header = None
        if header not in (columns, list(map(as_cell, columns))):
            raise UserError(
                f"{self._path} already holds something other than this board's columns. "
                "Record to another file."
            )
        with self._path.open("rb+") as file:
            file.seek(-1, 2)
            if file.read() != b"\n":  # as an editor may leave it
                file.write(b"\r\n")
