"""The parameters of River's Hoeffding trees that have no setting of the same name here."""

from collections.abc import Mapping
from numbers import Real
from typing import Any

from dfdt.codegen.plan import parse_bytes
from dfdt.errors import UserError

# River's default, which is accepted, and the remedy for any other value.
_ONLY_DEFAULT: dict[str, tuple[object, str]] = {
    "merit_preprune": (True, "A split always needs some merit; grace_period and delta govern when"),
    "leaf_model": (None, "leaf_prediction='model' gives each leaf the built-in linear model"),
    "model_selector_decay": (0.95, "The decay is fixed; leaf_prediction chooses who answers"),
    "min_samples_split": (5, "min_branch_fraction limits how small a branch can be"),
}


def check(parameters: Mapping[str, Any]) -> None:
    for name, (default, remedy) in _ONLY_DEFAULT.items():
        if parameters.get(name) not in (None, default):
            raise UserError(f"{name} can't be {parameters[name]!r}. Leave it out. {remedy}.")


def limited_ram(ram: int | str, max_size: Any) -> int:
    """River's `max_size` is a ceiling in MiB."""
    if max_size is None:
        return parse_bytes(ram)
    if not isinstance(max_size, Real) or not float(max_size) > 0:
        raise UserError(f"max_size can't be {max_size!r}. Give a number of MiB, or use ram.")
    return int(min(parse_bytes(ram), float(max_size) * 2**20))


def settings_of(splitter: Any) -> dict[str, object]:
    if splitter is None:
        return {}
    if type(splitter).__name__ != "GaussianSplitter":
        raise UserError(
            f"splitter can't be a {type(splitter).__name__}, as leaves keep only Gaussians. "
            "Leave it out. settings={'n_splits': 16} tries more thresholds."
        )
    return {"n_splits": splitter.n_splits}
