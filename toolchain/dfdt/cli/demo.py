"""`toolchain demo`: the whole loop, with no data file and no board."""

from pathlib import Path

import click

from dfdt.cli._streaming import tell_result
from dfdt.cli.common import TERMINAL, json_option, print_json, say


@click.command("demo")
@click.option(
    "--data",
    type=click.Path(file_okay=False, path_type=Path),
    help="Keep the made-up recordings in this folder, to try the other commands on.",
)
@json_option
def command(data: Path | None, as_json: bool) -> None:
    """From made-up vibration to a virtual board that is taught a new fault.

    Needs only a C compiler.
    """
    from dfdt_host.demo import run_demo

    result = run_demo(TERMINAL, tell_result, data)
    say("\nNext, with a file of your own:")
    say("  toolchain train data.csv -o model.dfdt    (for raw samples, add --window 128)")
    say("  toolchain build model.dfdt --target esp32 && toolchain flash && toolchain monitor")
    if as_json:
        print_json(result)
