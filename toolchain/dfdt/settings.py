"""The learner's settings, and the algorithms that are presets of them."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, fields, replace
from typing import Any

from dfdt.errors import UserError

NO_DEPTH_LIMIT = 2**32 - 1
DEFAULT_LEARNING_ROWS = 1000


@dataclass(frozen=True)
class Switches:
    """The settings that shape the generated C. Changing one changes the layout of the state.

    A new one is off by default, with a false value. Models from before it then have it off.
    """

    leaf_prediction: str = "nba"
    split_criterion: str = "info_gain"
    n_splits: int = 10
    adaptive_tie: bool = False
    adaptive_grace: bool = False
    rules: str | None = None
    activity: bool = False
    remove_poor_attrs: bool = False
    compact: bool = False
    drift_detector: str | None = None
    advisers: bool = False
    learning_rows: int | None = None
    window: int | None = None  # in samples
    hop: int | None = None


# Those of format version 1. Never add to these.
_ALWAYS_IDENTIFYING = (
    *("leaf_prediction", "split_criterion", "n_splits", "adaptive_tie", "adaptive_grace"),
    *("rules", "activity", "remove_poor_attrs", "compact", "drift_detector"),
)


@dataclass(frozen=True)
class ForestSwitches:
    forest: str | None = None
    n_models: int | None = None
    seed: int = 0
    weighted_vote: bool = True


@dataclass(frozen=True)
class Settings(Switches, ForestSwitches):
    """The numbers added here are part of the state, so changing one compiles nothing."""

    algorithm: str = "vfdt"
    grace_period: int = 200
    delta: float = 1e-7
    tau: float = 0.05
    min_branch_fraction: float = 0.01
    max_share_to_split: float = 1.0
    nb_threshold: int = 0
    max_depth: int | None = None
    deactivate_below: float = 0.2
    grow_fast_above: float = 2.0
    hybrid_impact: float = 0.2
    window_size: int = 15
    sample_rate: float | None = None  # a second. It only names the bands of a window

    @property
    def values(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in _PARSERS}

    @property
    def overrides(self) -> dict[str, Any]:
        preset = _PRESETS[self.algorithm].values
        return {name: value for name, value in self.values.items() if value != preset[name]}

    @property
    def windowing(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in ("window", "hop", "sample_rate")}

    @property
    def switches(self) -> dict[str, Any]:
        return {field.name: getattr(self, field.name) for field in fields(Switches)}

    @property
    def identifying_switches(self) -> dict[str, Any]:
        """Those that enter the layout id: a later switch does only while it is on."""
        switches = self.switches.items()
        return {name: value for name, value in switches if value or name in _ALWAYS_IDENTIFYING}

    @property
    def forest_switches(self) -> dict[str, Any]:
        names = [field.name for field in fields(ForestSwitches)] if self.forest else []
        return {name: getattr(self, name) for name in names}

    @property
    def tuning(self) -> dict[str, float | int]:
        """The fields of C's dfdt_settings_t."""
        return {
            "grace_period": float(self.grace_period),
            "log_inverse_delta": round(-math.log(self.delta), 5),
            "tau": self.tau,
            "min_branch_fraction": self.min_branch_fraction,
            # Shares are rounded, so "no limit" must lie clear of 1.
            "max_share_to_split": 2.0 if self.max_share_to_split == 1 else self.max_share_to_split,
            "nb_threshold": float(self.nb_threshold),
            "deactivate_below": self.deactivate_below,
            "grow_fast_above": self.grow_fast_above,
            "max_depth": NO_DEPTH_LIMIT if self.max_depth is None else self.max_depth,
            "hybrid_impact": self.hybrid_impact,
            "window_size": self.window_size,
        }

    def with_tuning(self, tuning: Mapping[str, float]) -> "Settings":
        """These settings, with the numbers that a saved state holds wherever they differ."""
        changes: dict[str, object] = {}
        for field, value in self.tuning.items():
            held = tuning[field]
            if math.isclose(held, value, rel_tol=1e-7):
                continue
            if field == "log_inverse_delta":
                changes["delta"] = f"{math.exp(-abs(held)):.4g}"
            elif field == "max_depth":
                changes[field] = None if held == NO_DEPTH_LIMIT else held
            else:
                changes[field] = f"{min(held, 1) if field == 'max_share_to_split' else held:.7g}"
        return settings_for(self.algorithm, self.values | changes)


def _paper_preset(name: str) -> Settings:
    family, _, letters = name.partition("-")
    return Settings(
        algorithm=name,
        rules="dfdt" if family == "dfdt" else None,
        adaptive_grace="g" in letters,
        adaptive_tie="t" in letters,
        activity="e" in letters,
    )


DEFAULT_ALGORITHM = "dfdt-edge"
PAPER_ALGORITHMS = (
    *("vfdt", "vfdt-g", "vfdt-t", "vfdt-gt"),
    *("dfdt-e", "dfdt-g", "dfdt-ge", "dfdt-gt", "dfdt-gte", "dfdt-t", "dfdt-te"),
    *("svfdt-i", "svfdt-ii"),
)
_EDGE = Settings(
    algorithm=DEFAULT_ALGORITHM,
    compact=True,
    leaf_prediction="mix",
    n_splits=8,
    adaptive_tie=True,
    adaptive_grace=True,
    drift_detector="adwin",
    advisers=True,
    grace_period=50,
    delta=1e-3,
    tau=0.25,
    min_branch_fraction=0.03,
)
_PRESETS = {
    DEFAULT_ALGORITHM: _EDGE,
    **{name: _paper_preset(name) for name in PAPER_ALGORITHMS},
    "svfdt-i": Settings(algorithm="svfdt-i", rules="dfdt"),
    "svfdt-ii": Settings(algorithm="svfdt-ii", rules="svfdt-ii"),
    "hybrid-forest": replace(
        _EDGE, algorithm="hybrid-forest", forest="hybrid", drift_detector=None, advisers=False
    ),
    "random-forest": replace(
        _EDGE, algorithm="random-forest", forest="random", drift_detector=None, advisers=False
    ),
}
ALGORITHMS = tuple(_PRESETS)

Parser = tuple[Callable[[str], object], str]


def _one_of(**choices: object) -> Parser:
    return choices.__getitem__, "one of " + ", ".join(choices)


def _number(kind: Callable[[str], float], low: float, high: float) -> Parser:
    def parse(text: str) -> float:
        if not low <= kind(text) <= high:
            raise ValueError(text)
        return kind(text)

    return parse, f"a {'whole ' if kind is int else ''}number from {low:g} to {high:g}"


def _or_none(parser: Parser) -> Parser:
    return lambda text: None if text == "none" else parser[0](text), f"{parser[1]}, or none"


_SWITCH = _one_of(true=True, false=False)
_PARSERS: dict[str, Parser] = {
    "grace_period": _number(int, 1, 1_000_000),
    "delta": _number(float, 1e-30, 0.999),
    "tau": _number(float, 0, 100),
    "leaf_prediction": _one_of(
        mc="mc", nb="nb", nba="nba", mix="mix", mean="mc", model="nb", adaptive="nba"
    ),
    "nb_threshold": _number(int, 0, 1_000_000),
    "split_criterion": _one_of(info_gain="info_gain", gini="gini", hellinger="hellinger"),
    "n_splits": _number(int, 2, 64),
    "max_depth": _or_none(_number(int, 0, 1_000_000)),
    "min_branch_fraction": _number(float, 0, 0.49),
    "max_share_to_split": _number(float, 0, 1),
    "remove_poor_attrs": _SWITCH,
    "adaptive_tie": _SWITCH,
    "adaptive_grace": _SWITCH,
    "rules": _one_of(**{"none": None, "dfdt": "dfdt", "svfdt-ii": "svfdt-ii"}),
    "activity": _SWITCH,
    "deactivate_below": _number(float, 0, 1000),
    "grow_fast_above": _number(float, 0, 1000),
    "compact": _SWITCH,
    "drift_detector": _one_of(adwin="adwin", eddm="eddm", none=None),
    "advisers": _SWITCH,
    "learning_rows": _or_none(_number(int, 20, 1_000_000)),
    "window": _or_none(_number(int, 8, 16384)),
    "hop": _or_none(_number(int, 1, 16384)),
    "sample_rate": _or_none(_number(float, 1e-9, 1e9)),
    "forest": _one_of(hybrid="hybrid", random="random", none=None),
    "n_models": _or_none(_number(int, 1, 1000)),
    "seed": _number(int, 0, 2**32 - 1),
    "weighted_vote": _SWITCH,
    "hybrid_impact": _number(float, 0, 1),
    "window_size": _number(int, 1, 32),
}


def settings_for(algorithm: str, overrides: Mapping[str, object] | None = None) -> Settings:
    """A preset with some settings changed. Values may be text, as typed after --set."""
    if algorithm not in _PRESETS:
        raise UserError(f"There is no algorithm {algorithm!r}. Use one of {', '.join(ALGORITHMS)}.")
    changes = {name: _parse(name, value) for name, value in (overrides or {}).items()}
    settings = replace(_PRESETS[algorithm], **changes)
    if settings.leaf_prediction == "mix" and not settings.compact:
        raise UserError("leaf_prediction=mix needs compact=true. Set both, or use mc, nb or nba.")
    if settings.hop and settings.hop > (settings.window or 0):
        raise UserError(f"A hop of {settings.hop} needs a window at least as long. Give --window.")
    return (
        replace(settings, hop=settings.hop or settings.window // 2) if settings.window else settings
    )


def stored_settings(algorithm: str, values: Mapping[str, object]) -> Settings:
    """A saved model's, which owe nothing to today's preset. What it does not name is off."""
    return settings_for(algorithm, {**Settings().values, **values})


def _parse(name: str, value: object) -> Any:
    if name not in _PARSERS:
        raise UserError(f"There is no setting {name!r}. Use one of {', '.join(_PARSERS)}.")
    parse, expected = _PARSERS[name]
    try:
        return parse(str(value).strip().lower())
    except (KeyError, ValueError):
        raise UserError(f"{name} can't be {value!r}. Give {expected}.") from None
