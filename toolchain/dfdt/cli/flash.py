"""`toolchain flash`: put a build on a board."""

from pathlib import Path

import click

from dfdt.cli._board import BoardOptions, back_up, backup_option, open_link
from dfdt.cli.common import say
from dfdt.errors import UserError


@click.command("flash")
@click.option(
    "--build",
    "folder",
    type=click.Path(path_type=Path),
    help="The folder that `toolchain build` made. [default: build]",
)
@click.option("--port", help="A serial port or pyserial URL. [default: found by its USB id]")
@backup_option
def command(folder: Path | None, port: str | None, backup: Path | None) -> None:
    """Upload a build to a board. What the board has learned is first saved to a file."""
    from dfdt.build import DEFAULT_FOLDER, Build, pio
    from dfdt_host.ports import find_port

    build = Build.load(folder or DEFAULT_FOLDER)
    pio.check_flashable(build)
    port = port or find_port()
    _save_learning(BoardOptions(port, build.baud), backup)
    pio.upload(build, port, report=say)
    say(f"Flashed the {build.target} on {port}.")
    say(
        "If its last firmware started from the same model, it goes on from its checkpoint. "
        "Otherwise it sets that checkpoint aside and starts from this build's model."
    )


def _save_learning(board: BoardOptions, backup: Path | None) -> None:
    from dfdt_host.link import Refused
    from dfdt_host.transfer import read_model_file, running_device

    with open_link(board) as link:
        try:
            device = running_device(link)
            if not device:
                say("No dfdt firmware answers, so no model was saved.")
                return
            if rows := device.status().rows_learned:
                back_up(read_model_file(device), rows, backup)
        except UserError as error:
            raise UserError(
                f"Nothing was flashed, as the board's model could not be saved. {error} "
                "To flash without saving it, hold BOOT and press reset first."
            ) from None
        try:
            device.checkpoint()
        except Refused:
            say("The board could not write a checkpoint. `toolchain push` puts a saved model back.")
