"""`toolchain monitor`: what a board is doing, live."""

import math
import time
from contextlib import ExitStack, suppress
from pathlib import Path
from queue import SimpleQueue

import click

from dfdt.cli._board import BoardOptions, board_options, open_link

_LAST_LINES_SECONDS = 1.0


@click.command("monitor")
@click.option("--jsonl", is_flag=True, help="Print each event as a line of JSON.")
@click.option(
    "--record",
    type=click.Path(dir_okay=False, path_type=Path),
    help="Add the board's rows and labels to this CSV file, which `train` reads.",
)
@click.option("--seconds", type=click.FloatRange(min=0), help="Stop after this long.")
@board_options
def command(jsonl: bool, record: Path | None, seconds: float | None, board: BoardOptions) -> None:
    """Show a board's predictions, accuracy, memory and text, and teach it labels.

    Type a label and Enter to teach it for the latest row; /help lists the commands. Ctrl-C leaves.
    """
    from dfdt_host.console import obey, open_console
    from dfdt_host.leaving import Leaving
    from dfdt_host.monitor import Event, Monitor
    from dfdt_host.recording import Recorder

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
        monitor = Monitor(link, emit)
        stack.callback(monitor.close, obey_the_rest)
        stack.callback(leaving.begin)
        end = time.monotonic() + (math.inf if seconds is None else seconds)
        while not has_quit and time.monotonic() < end:
            monitor.poll()
            has_quit = not typed.empty() and not obey(monitor, typed.get(), emit)
