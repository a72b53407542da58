"""The options that choose a board, and the connection that they lead to."""

import functools
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from dfdt.cli._options import Command
from dfdt.cli.common import say
from dfdt.errors import UserError
from dfdt.text import counted

if TYPE_CHECKING:
    from dfdt_host.device import Device
    from dfdt_host.link import Link


@dataclass(frozen=True)
class BoardOptions:
    port: str | None = None
    baud: int | None = None
    emulate: bool = False
    build: Path | None = None
    flash: Path | None = None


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
        if board.emulate and board.port:
            raise UserError("--emulate starts a board of its own. Leave out either it or --port.")
        if board.flash and not board.emulate:
            raise UserError("--flash is for an emulated board. Add --emulate, or leave it out.")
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


def back_up(model_file: bytes, rows_learned: int, path: Path | None) -> Path:
    from dfdt_host.transfer import write_backup

    path = write_backup(model_file, path)
    say(f"Saved the board's model ({counted(rows_learned, 'row')} learned) as {path}")
    return path


@contextmanager
def open_link(board: BoardOptions) -> Iterator["Link"]:
    from dfdt.build import DEFAULT_FOLDER, Build
    from dfdt.build.targets import BAUD
    from dfdt_host.device import checkpoint_if_running
    from dfdt_host.link import Link
    from dfdt_host.ports import find_port, open_port

    with ExitStack() as stack:
        port, baud = board.port, BAUD
        if board.emulate or board.build:
            build = Build.load(board.build or DEFAULT_FOLDER)
            baud = build.baud
        if board.emulate:
            from dfdt_host.emulator import emulate

            port = stack.enter_context(emulate(build, board.flash))
            if board.flash:  # Leaving cuts its power, where a real board would go on.
                stack.callback(checkpoint_if_running, port, baud)
        # Looked for at each opening, since a board can come back under another name.
        link = Link(lambda: open_port(port or find_port(), board.baud or baud))
        stack.callback(link.close)
        yield link


@contextmanager
def connect(board: BoardOptions) -> Iterator["Device"]:
    from dfdt_host.device import Device
    from dfdt_host.notices import checkpoint_notices
    from dfdt_host.protocol import Mode

    with open_link(board) as link:
        device = Device(link)
        link.on_text = lambda line: say(f"| {line}")
        device.enter(Mode.ALONE)
        for notice in checkpoint_notices(device.status()):
            say(notice)
        yield device
