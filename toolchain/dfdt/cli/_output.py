"""Text, JSON and progress bars."""

import json
import sys
import time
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
    due = time.monotonic() + _SECONDS_BEFORE_A_BAR
    done = 0
    show: Callable[[int], None] | None = None

    def advance(rows: int) -> None:
        nonlocal done, show
        done += rows
        if not show and time.monotonic() > due and sys.stderr.isatty():
            show = stack.enter_context(_bar(what, total))
        if show:
            show(done)

    with ExitStack() as stack:
        yield advance


@contextmanager
def _bar(what: str, total: int | None) -> Iterator[Callable[[int], None]]:
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TimeRemainingColumn

    columns = (what, BarColumn(), "{task.completed:,} rows", TimeRemainingColumn())
    with Progress(
        *columns, console=Console(stderr=True), transient=True, redirect_stdout=False
    ) as bar:
        task = bar.add_task(what, total=total)
        yield lambda done: bar.update(task, completed=done)
