"""`toolchain train`: learn from a data file and save the model."""

from pathlib import Path

import click

from dfdt.cli._training import describe_training, training_json
from dfdt.cli.common import (
    TERMINAL,
    ModelOptions,
    json_option,
    model_options,
    print_json,
    say,
    training_options,
)
from dfdt.errors import UserError
from dfdt.files import keep_if_different, locked, write_atomically
from dfdt.outputs import is_model_file, refuse_to_overwrite
from dfdt.project.config import read_project
from dfdt.project.sources import open_session, open_test

_FILE = click.Path(dir_okay=False, path_type=Path)


@click.command("train")
@click.argument("data", required=False, type=_FILE)
@click.option("-o", "--output", required=True, type=_FILE, help="The .dfdt file to write.")
@click.option("--model", "saved", type=_FILE, help="Teach this saved model the rows, in order.")
@click.option("--force", is_flag=True, help="Replace whatever is at the output, and keep no copy.")
@training_options
@model_options
@json_option
def command(
    data: Path | None,
    output: Path,
    saved: Path | None,
    force: bool,
    in_order: bool,
    test: Path | None,
    options: ModelOptions,
    as_json: bool,
) -> None:
    """Fit the best model that the budget holds, and say what it will score with no labels.

    DATA is as for `simulate`. If the output holds another model, that one is kept beside it under
    a numbered name.
    """
    from dfdt.project.learning import learn

    refuse_to_overwrite(output, data or read_project().data)
    refuse_to_overwrite(output, test)
    # Held to the end, so that a second run goes on from what this one saves.
    click.get_current_context().with_resource(locked(output))
    if _is_occupied(output) and not force and not is_model_file(output):
        raise UserError(f"{output} exists and is not a model. Give another path, or add --force.")
    with (
        open_session(data, saved, options, TERMINAL) as (model, table),
        open_test(test, options, model.schema, TERMINAL) as test_table,
    ):
        in_order = in_order or saved is not None
        learned = learn(model, table, TERMINAL, in_order=in_order, is_scored=True, test=test_table)
    if not learned.labelled_rows:
        raise UserError("No row has a label, so nothing was learned or saved. Add labels.")

    content = learned.model.to_bytes()
    continued = saved is not None and output.exists() and output.samefile(saved)
    if not force and not continued and (kept := keep_if_different(output, content)):
        say(f"The model that was at {output} is now {kept}.")
    write_atomically(output, content)
    if as_json:
        print_json({**training_json(learned, table), "model": output})
    else:
        say(f"{describe_training(learned)}\nSaved {output}.")


def _is_occupied(path: Path) -> bool:
    return path.is_file() and path.stat().st_size > 0
