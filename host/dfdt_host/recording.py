"""A monitor's rows, as a CSV file that `train` reads."""

import csv
from pathlib import Path
from typing import Any

from dfdt.errors import UserError
from dfdt.text import as_cell
from dfdt_host.link import Clock
from dfdt_host.monitor import Event

LABEL_WAIT_SECONDS = 10


class Recorder:
    """Adds to the file, which must be new or have the board's columns.

    Rows wait a while for their labels. One whose label comes later still is written again with it.
    """

    def __init__(self, path: Path, clock: Clock) -> None:
        self.rows = 0
        self._path, self._clock = path, clock
        self._waiting: dict[tuple[Any, ...], tuple[float, list[Any]]] = {}

    def take(self, event: Event) -> None:
        if event["event"] == "connected":
            self.flush()  # the board's numbers may start again
            self._check_header([*event["features"], event["label"]])
        elif event["event"] in {"row", "label"}:
            cells = [*event["features"].values(), event["label"]]
            row = (event["number"], *cells[:-1])  # a late label's number can be of an earlier boot
            since = self._waiting.get(row, (self._clock.monotonic(),))[0]
            self._waiting[row] = since, cells
        self.flush(LABEL_WAIT_SECONDS)

    def flush(self, wait: float = 0) -> None:
        ready = []
        for row, (since, cells) in self._waiting.items():
            if cells[-1] is None and self._clock.monotonic() - since < wait:
                break
            ready.append(row)
        if ready:
            self._append([self._waiting[row][1] for row in ready])
            for row in ready:  # only now, so that an interruption loses none
                del self._waiting[row]
            self.rows += len(ready)

    def _append(self, rows: list[list[Any]]) -> None:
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
