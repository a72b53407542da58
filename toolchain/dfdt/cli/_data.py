"""The arguments that name data: files, folders and zips, which together make one data set."""

from collections.abc import Callable
from pathlib import Path

import click

from dfdt.cli._options import Command
from dfdt.inputs import data_paths


def data_argument(
    name: str = "data", *, required: bool = False, exists: bool = False
) -> Callable[[Command], Command]:
    return click.argument(
        name,
        nargs=-1,
        required=required,
        type=click.Path(exists=exists, allow_dash=True, path_type=Path),
        callback=lambda _, __, paths: data_paths(paths),
    )


class TestedCommand(click.Command):
    """The shell turns `--test new/*` into one file to test on, and others to train on."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        after = [args[at + 2] for at, word in enumerate(args[:-2]) if word == "--test"]
        rest = super().parse_args(ctx, args)
        data = ctx.params.get("data") or ctx.params.get("source")
        if isinstance(data, tuple) and (strays := [word for word in after if Path(word) in data]):
            raise click.UsageError(
                f"{strays[0]} follows the file of --test, and would be trained on. Give --test a "
                "folder or repeat it, and name the files to train on first."
            )
        return rest
