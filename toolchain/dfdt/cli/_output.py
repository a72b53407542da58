"""Text, JSON and progress bars."""

import json
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager

import click

from dfdt.text import printable

_STDOUT_IS_TAKEN = "dfdt.stdout_is_taken"
_SECONDS_BEFORE_A_BAR = 0.5


def keep_stdout_clear() -> None:
    """From now on, text goes to standard error."""
    click.get_current_context().meta[_STDOUT_IS_TAKEN] = True


def say(text: str = "") -> None:
    """Print plain text."""
    context = click.get_current_context(silent=True)
    aside = bool(context and context.meta.get(_STDOUT_IS_TAKEN))
    click.echo("\n".join(map(printable, text.split("\n"))), err=aside)


def print_json(value: object) -> None:
    click.echo(json.dumps(value, default=str))


@contextmanager
def progress(what: str, total: int | None = None) -> Iterator[Callable[[int], None]]:
    """Yield a function that counts rows done. A long run on a terminal gets a bar."""
    done = 0
    show: Callable[[int], None] | None = None

    def start_bar() -> None:
        nonlocal show
        show = bars.enter_context(_bar(what, total))
        show(done)

    def advance(rows: int) -> None:
        nonlocal done
        done += rows
        if show:
            show(done)

    with ExitStack() as bars, ExitStack() as waiting:
        if sys.stderr.isatty():
            # By a timer, since fitting may take seconds over its first step.
            timer = threading.Timer(_SECONDS_BEFORE_A_BAR, start_bar)
            timer.start()
            waiting.callback(timer.join)
            waiting.callback(timer.cancel)
        yield advance


@contextmanager
def _bar(what: str, total: int | None) -> Iterator[Callable[[int], None]]:
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TimeRemainingColumn

    count = "{task.percentage:.0f}%" if total else "{task.completed:,} rows"
    columns = (what, BarColumn(), count, TimeRemainingColumn())
    with Progress(
        *columns, console=Console(stderr=True), transient=True, redirect_stdout=False
    ) as bar:
        task = bar.add_task(what, total=total)
        yield lambda done: bar.update(task, completed=done)
