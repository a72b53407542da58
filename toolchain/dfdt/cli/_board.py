"""The options that choose a board."""

import functools
from pathlib import Path
from typing import Any

import click

from dfdt.cli._options import Command
from dfdt.errors import UserError
from dfdt_host.options import BoardOptions


def board_options(command: Command) -> Command:
    @click.option("--port", help="A serial port or any pyserial URL. [default: found by USB id]")
    @click.option("--baud", type=click.IntRange(min=1), help="[default: the build's, 115200]")
    @click.option("--emulate", is_flag=True, help="Start the build with no board, and use that.")
    @click.option(
        "--build",
        type=click.Path(file_okay=False, path_type=Path),
        help="The folder that `toolchain build` wrote. [default: build]",
    )
    @click.option(
        "--flash",
        type=click.Path(dir_okay=False, path_type=Path),
        help="With --emulate, a file that keeps the board's checkpoints from run to run. "
        "[default: a new board each time]",
    )
    @functools.wraps(command)
    def gather(**given: Any) -> Any:
        board = BoardOptions(**{name: given.pop(name) for name in BoardOptions.__annotations__})
        return command(board=board, **given)

    return gather


def _must_be_new(context: click.Context, option: click.Parameter, path: Path | None) -> Path | None:
    if path and path.exists():
        raise UserError(f"{path} already exists. Name a new file with --backup.")
    return path


backup_option = click.option(
    "--backup",
    type=click.Path(dir_okay=False, path_type=Path),
    callback=_must_be_new,
    help="A new file for the model that is replaced. [default: one in your user data folder]",
)
