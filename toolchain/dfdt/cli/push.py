"""`toolchain push`: a model file to a board."""

from pathlib import Path

import click

from dfdt.cli._board import backup_option, board_options
from dfdt.cli.common import json_option, print_json, say
from dfdt.text import counted
from dfdt_host.options import BoardOptions


@click.command("push")
@click.argument("source", metavar="MODEL", type=click.Path(dir_okay=False, path_type=Path))
@backup_option
@board_options
@json_option
def command(source: Path, backup: Path | None, board: BoardOptions, as_json: bool) -> None:
    """Replace a board's model with MODEL, which must have the same schema and budget.

    What the board had learned is first saved to a file. If the push fails, the board keeps it.
    """
    from dfdt.model import Model
    from dfdt_host.connection import connect
    from dfdt_host.transfer import back_up, push

    model = Model.load(source)
    kept = None

    def keep(old: Model) -> None:
        nonlocal kept
        kept = back_up(old.to_bytes(), old.stats().rows_learned, backup, say)

    with connect(board, say) as device:
        push(device, model, keep)
    rows = model.stats().rows_learned
    say(f"The board now runs {source} ({counted(rows, 'row')} learned), and has it in flash.")
    if board.emulate and not board.flash:
        say("That emulated board is gone again. To keep one, give --flash FILE.")
    if as_json:
        print_json({"rows_learned": rows, "backup": kept})
