"""From a command's files and options to a model and its rows."""

from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from dfdt.cli._output import progress, say
from dfdt.cli._report import describe_schema
from dfdt.errors import UserError
from dfdt.outputs import is_model_file
from dfdt.project.config import PROJECT_FILE, ModelOptions, read_project
from dfdt.schema import Schema

if TYPE_CHECKING:
    from dfdt.data import Table
    from dfdt.model import Model
    from dfdt.settings import Settings

_DEMO_ROWS = 20_000


def project_target() -> str | None:
    return read_project().target


def learner_choice(options: ModelOptions) -> tuple["Settings", int]:
    from dfdt.codegen.plan import DEFAULT_RAM, parse_bytes
    from dfdt.settings import DEFAULT_ALGORITHM, settings_for

    settings = settings_for(options.algorithm or DEFAULT_ALGORITHM, options.settings)
    return settings, DEFAULT_RAM if options.ram is None else parse_bytes(options.ram)


@contextmanager
def read_table(
    path: Path, hints: Mapping[str, Any], schema: Schema | None = None
) -> Iterator["Table"]:
    """Read a data file, and tell the user what was made of it."""
    from dfdt.data import open_table

    if is_model_file(path):
        raise UserError(f"{path} is a model, not data. Give a data file here.")
    with ExitStack() as stack:
        with progress("Reading") as advance:
            table = stack.enter_context(open_table(path, schema, on_rows=advance, **hints))
        say(describe_schema(table.schema, table.rows, table.notes))
        yield table


@contextmanager
def open_data(path: Path, options: ModelOptions, schema: Schema) -> Iterator["Table"]:
    """Rows for a model that exists, read as the options and dfdt.toml say."""
    hints = dict(options.over(read_project().options).hints)
    if options.hints.get("label", schema.label) != schema.label:
        hints["label_column"] = options.hints["label"]
    with read_table(path, hints, schema) as table:
        yield table


@contextmanager
def open_session(
    data: Path | None, saved: Path | None, options: ModelOptions
) -> Iterator[tuple["Model", "Table"]]:
    """The saved model, or else a new one for the data, and the data as its rows."""
    from dfdt.model import Model

    project = read_project()
    data = data or project.data
    if data is None:
        raise UserError("No data file was given. Name one, or run `toolchain init DATA` first.")
    if saved:
        model = _load_model(saved, options, has_data=True)
        with open_data(data, options, model.schema) as table:
            yield model, table
        return
    options = options.over(project.options)
    settings, ram = learner_choice(options)
    if PROJECT_FILE.exists():
        say(f"Using {PROJECT_FILE}.")
    with read_table(data, options.hints) as table:
        yield Model(table.schema, settings, ram), table


def load_source(source: Path | None, options: ModelOptions, trained: bool = True) -> "Model":
    """A saved model, or one for a data file. With neither: dfdt.toml's, or else the demo's."""
    if source and is_model_file(source):
        return _load_model(source, options)
    if source is None and read_project().data is None:
        return _model_without_data(options, trained)
    with (
        open_session(source, None, options) as (model, table),
        progress("Learning", table.rows) as advance,
    ):
        for x, y in table.batches() if trained else ():
            model.run(x, y)
            advance(len(y))
    return model


def _model_without_data(options: ModelOptions, trained: bool) -> "Model":
    from dfdt.data.synthetic import sensor_schema, sensor_stream
    from dfdt.model import Model

    project = read_project()
    if options.hints:
        raise UserError("The options about columns and cells need a data file. Name one.")
    choice = learner_choice(options.over(project.options))
    if project.schema:
        say(f"Using the schema in {PROJECT_FILE}. It names no data, so the model is untrained.")
        return Model(project.schema, *choice)
    if "features" in project.options.hints:
        raise UserError(f"{PROJECT_FILE} has features, but no data and no classes. Add either.")
    say(f"No file was given and no {PROJECT_FILE} names one: using the demo model.")
    model = Model(sensor_schema(), *choice)
    if trained:
        model.run(*sensor_stream(_DEMO_ROWS))
    return model


def _load_model(path: Path, options: ModelOptions, has_data: bool = False) -> "Model":
    from dfdt.model import Model

    model = Model.load(path)
    for option, actual in _conflicts(model, options, has_data):
        raise UserError(
            f"{option} conflicts with {path}, in which {actual}. A saved model keeps what it was "
            "made with: drop the option, or start a new model from data."
        )
    return model


def _conflicts(model: "Model", options: ModelOptions, has_data: bool) -> Iterator[tuple[str, str]]:
    own = ModelOptions(str(model.ram), model.settings.algorithm, model.settings.overrides)
    if options.algorithm not in (None, own.algorithm):
        yield f"--algorithm {options.algorithm}", f"the algorithm is {own.algorithm}"
    settings, ram = learner_choice(options.over(own))
    if ram != model.ram:
        yield f"--ram {options.ram}", f"the budget is {model.ram:,} bytes"
    for key, value in model.settings.values.items():
        if settings.values[key] != value:
            yield f"--set {key}={options.settings.get(key)}", f"{key} is {value}"

    schema, hints = model.schema, dict(options.hints)
    kinds = {feature.name.casefold(): feature.kind for feature in schema.features}
    if has_data and hints.get("label", "").casefold() not in kinds:
        hints.pop("label", None)  # it says which of the file's columns holds the labels
    for key, value in (("label", schema.label), ("task", schema.task)):
        if hints.get(key, value).casefold() != value.casefold():
            yield f"--{key} {hints[key]}", f"the {key} is {value!r}"
    for name in hints.get("ignore", ()):
        if name.casefold() in kinds:
            yield f"--ignore {name}", "that is a feature"
    for name, kind in hints.get("kinds", {}).items():
        if kinds.get(name.casefold()) is not kind:
            yield f"--{kind} {name}", f"that is {kinds.get(name.casefold(), 'not a feature')}"
