"""`toolchain monitor`: what a board is doing, live."""

from pathlib import Path

import click

from dfdt.cli._board import board_options
from dfdt_host.options import BoardOptions


@click.command("monitor")
@click.option("--jsonl", is_flag=True, help="Print each event as a line of JSON.")
@click.option(
    "--record",
    type=click.Path(dir_okay=False, path_type=Path),
    help="Add the board's rows or raw samples, with labels, to this CSV file, which `train` reads.",
)
@click.option("--seconds", type=click.FloatRange(min=0), help="Stop after this long.")
@board_options
def command(jsonl: bool, record: Path | None, seconds: float | None, board: BoardOptions) -> None:
    """Show a board's predictions, accuracy, memory and text, and teach it labels.

    Type a label and Enter to teach it for the latest row or window; /help lists the commands.
    Ctrl-C leaves.
    """
    from dfdt_host.session import watch

    watch(board, jsonl, record, seconds)
