"""A person's time at the monitor: a board's events go to the console, and typed lines come back."""

import math
import time
from contextlib import ExitStack, suppress
from pathlib import Path
from queue import SimpleQueue

from dfdt_host.connection import open_link
from dfdt_host.console import obey, open_console
from dfdt_host.leaving import Leaving
from dfdt_host.monitor import Event, Monitor
from dfdt_host.options import BoardOptions
from dfdt_host.recording import Recorder

_LAST_LINES_SECONDS = 1.0


def watch(board: BoardOptions, jsonl: bool, record: Path | None, seconds: float | None) -> None:

    typed: SimpleQueue[str] = SimpleQueue()
    recorder = Recorder(record, time) if record else None

    def emit(event: Event) -> None:
        if recorder:
            recorder.take(event)
        show(event)

    def obey_the_rest() -> None:
        end = time.monotonic() + _LAST_LINES_SECONDS
        while not has_quit and not typed.empty() and time.monotonic() < end:
            if not obey(monitor, typed.get(), emit):
                break

    has_quit = False
    with suppress(KeyboardInterrupt), Leaving() as leaving, ExitStack() as stack:
        link = stack.enter_context(open_link(board))
        show = stack.enter_context(open_console(typed, jsonl))
        if recorder:
            stack.callback(recorder.flush)
        monitor = Monitor(link, emit, raw=bool(recorder))
        stack.callback(monitor.close, obey_the_rest)
        stack.callback(leaving.begin)
        end = time.monotonic() + (math.inf if seconds is None else seconds)
        while not has_quit and time.monotonic() < end:
            monitor.poll()
            has_quit = not typed.empty() and not obey(monitor, typed.get(), emit)
