"""`toolchain demo`: the whole loop, with no data file and no board."""

import click

from dfdt.cli._streaming import tell_result
from dfdt.cli.common import TERMINAL, json_option, print_json, say


@click.command("demo")
@json_option
def command(as_json: bool) -> None:
    """Train, build and run a virtual board on a made-up sensor stream. Needs only a C compiler."""
    from dfdt_host.demo import run_demo

    result = run_demo(TERMINAL, tell_result)
    say("\nNext, with a file of your own:")
    say("  toolchain train data.csv -o model.dfdt")
    say("  toolchain build model.dfdt --target esp32 && toolchain flash && toolchain monitor")
    if as_json:
        print_json(result)
