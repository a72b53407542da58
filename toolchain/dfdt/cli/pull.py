"""`toolchain pull`: a board's model to a file."""

from pathlib import Path

import click

from dfdt.cli._board import board_options
from dfdt.cli.common import json_option, print_json, say
from dfdt.files import keep_if_different, locked
from dfdt.outputs import check_model_output
from dfdt.text import counted
from dfdt_host.options import BoardOptions


@click.command("pull")
@click.option(
    "-o",
    "--output",
    required=True,
    type=click.Path(dir_okay=False, path_type=Path),
    help="The .dfdt file to write.",
)
@board_options
@json_option
def command(output: Path, board: BoardOptions, as_json: bool) -> None:
    """Copy what a board has learned to a model file. The board keeps it too.

    If the output holds another model, that one is kept beside it under a numbered name.
    """
    from dfdt_host.connection import connect
    from dfdt_host.transfer import pull

    check_model_output(output)
    with connect(board, say) as device:
        model = pull(device)
    with locked(output):
        if kept := keep_if_different(output, model.to_bytes()):
            say(f"The model that was at {output} is now {kept}.")
        model.save(output)
    stats = model.stats()
    rows, nodes = counted(stats.rows_learned, "row"), counted(stats.nodes, "node")
    say(f"Wrote {output}: {rows} learned, {nodes}.")
    if as_json:
        print_json({"model": output, "rows_learned": stats.rows_learned, "nodes": stats.nodes})
