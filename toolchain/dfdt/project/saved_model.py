"""A saved model, held against the options that came with it."""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from dfdt.errors import UserError
from dfdt.project.config import ModelOptions

if TYPE_CHECKING:
    from dfdt.model import Model


def load_model(path: Path, options: ModelOptions, has_data: bool = False) -> "Model":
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
    settings, ram = options.over(own).learner()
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
