"""From files, options and dfdt.toml to a model and its rows."""

from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from dfdt.errors import UserError
from dfdt.outputs import is_model_file
from dfdt.project.config import PROJECT_FILE, ModelOptions, read_project
from dfdt.project.listener import Listener
from dfdt.project.saved_model import load_model
from dfdt.schema import Schema

if TYPE_CHECKING:
    from dfdt.data import Table
    from dfdt.model import Model

_DEMO_ROWS = 20_000


def data_path(given: Path | None) -> Path:
    """The data file that was named, or else dfdt.toml's."""
    if path := given or read_project().data:
        return path
    raise UserError("No data file was given. Name one, or run `toolchain init DATA` first.")


@contextmanager
def read_table(
    path: Path, hints: Mapping[str, Any], listener: Listener, schema: Schema | None = None
) -> Iterator["Table"]:
    """Read a data file, and tell the listener what was made of it."""
    from dfdt.data import open_table

    if is_model_file(path):
        raise UserError(f"{path} is a model, not data. Give a data file here.")
    with ExitStack() as stack:
        with listener.progress("Reading", None) as advance:
            table = stack.enter_context(open_table(path, schema, on_rows=advance, **hints))
        listener.on_table(table)
        yield table


@contextmanager
def open_data(
    path: Path, options: ModelOptions, schema: Schema, listener: Listener
) -> Iterator["Table"]:
    """Rows for a model that exists, read as the options and dfdt.toml say."""
    hints = dict(options.over(read_project().options).hints)
    if options.hints.get("label", schema.label) != schema.label:
        hints["label_column"] = options.hints["label"]
    with read_table(path, hints, listener, schema) as table:
        yield table


@contextmanager
def open_session(
    data: Path | None, saved: Path | None, options: ModelOptions, listener: Listener
) -> Iterator[tuple["Model", "Table"]]:
    """The saved model, or else a new one for the data, and the data as its rows."""
    from dfdt.model import Model

    data = data_path(data)
    if saved:
        model = load_model(saved, options, listener, has_data=True)
        with open_data(data, options, model.schema, listener) as table:
            yield model, table
        return
    options = options.over(read_project().options)
    settings, ram = options.learner()
    if PROJECT_FILE.exists():
        listener.say(f"Using {PROJECT_FILE}.")
    with read_table(data, options.hints, listener) as table:
        yield Model(table.schema, settings, ram), table


def load_source(
    source: Path | None, options: ModelOptions, listener: Listener, trained: bool = True
) -> "Model":
    """A saved model, or one for a data file. With neither: dfdt.toml's, or else the demo's."""
    if source and is_model_file(source):
        return load_model(source, options, listener)
    if source is None and read_project().data is None:
        return _model_without_data(options, listener, trained)
    with (
        open_session(source, None, options, listener) as (model, table),
        listener.progress("Learning", table.rows) as advance,
    ):
        for x, y in table.batches() if trained else ():
            model.run(x, y)
            advance(len(y))
    return model


def _model_without_data(options: ModelOptions, listener: Listener, trained: bool) -> "Model":
    from dfdt.data.synthetic import sensor_schema, sensor_stream
    from dfdt.model import Model

    project = read_project()
    if options.hints:
        raise UserError("The options about columns and cells need a data file. Name one.")
    choice = options.over(project.options).learner()
    if project.schema:
        listener.say(
            f"Using the schema in {PROJECT_FILE}. It names no data, so the model is untrained."
        )
        return Model(project.schema, *choice)
    if "features" in project.options.hints:
        raise UserError(f"{PROJECT_FILE} has features, but no data and no classes. Add either.")
    listener.say(f"No file was given and no {PROJECT_FILE} names one: using the demo model.")
    model = Model(sensor_schema(), *choice)
    if trained:
        model.run(*sensor_stream(_DEMO_ROWS))
    return model
