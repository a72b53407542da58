"""`toolchain init`: write a dfdt.toml for a data file."""

import click

from dfdt.cli._data import data_argument
from dfdt.cli._report import describe_plan
from dfdt.cli.common import TERMINAL, ModelOptions, json_option, model_options, print_json, say
from dfdt.errors import UserError
from dfdt.inputs import DataPaths
from dfdt.project.config import PROJECT_FILE, write_project
from dfdt.project.sources import read_table, settled


@click.command("init")
@data_argument(required=True)
@click.option(
    "--target", default="esp32", show_default=True, metavar="CHIP", help="What `build` builds for."
)
@click.option("--force", is_flag=True, help="Replace an existing dfdt.toml.")
@model_options
@json_option
def command(
    data: DataPaths, target: str, force: bool, options: ModelOptions, as_json: bool
) -> None:
    """Write a dfdt.toml with a data file's schema, to edit.

    Later commands in this folder take their schema, budget and target from it.
    """
    from dfdt.build.targets import check_choice
    from dfdt.codegen.plan import plan_bytes

    if PROJECT_FILE.exists() and not force:
        raise UserError(f"{PROJECT_FILE} already exists. Edit it, or replace it with --force.")
    check_choice(target, bare=False, board=None)
    options.check()
    with read_table(data, options.reading, TERMINAL) as table:
        schema = table.schema
        settings, ram = settled(options, table, TERMINAL).learner()
    plan = plan_bytes(schema, settings, ram)

    write_project(options, settings, ram, data, target, schema)
    if as_json:
        print_json(
            {"path": PROJECT_FILE, "schema": schema.to_json(), "state_bytes": plan.state_bytes}
        )
        return
    say(describe_plan(plan, settings, ram))
    say(f"Wrote {PROJECT_FILE}. Check its schema, then run: toolchain train -o model.dfdt")
