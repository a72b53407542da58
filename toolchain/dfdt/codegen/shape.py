"""All that the learner's C depends on: the sizes and switches that the templates read."""

from dataclasses import dataclass
from functools import cached_property

from dfdt.schema import Kind, LearnerRow
from dfdt.settings import Settings, Switches


def unsigned_type(values: int) -> str:
    """The narrowest C type that tells so many values apart."""
    return next(f"uint{bits}_t" for bits in (8, 16, 32) if values <= 2**bits)


@dataclass(frozen=True, kw_only=True)
class Shape(Switches):
    """It holds no names, so schemas that differ only in names share one compiled library."""

    kinds: tuple[Kind, ...]
    categories: tuple[int, ...]
    classes: int
    classify: bool
    linear: bool

    is_member: bool = False
    members: tuple[()] = ()  # a single tree has none

    @classmethod
    def of(cls, row: LearnerRow, settings: Settings) -> "Shape":
        switches = settings.switches
        if not row.classes:
            switches |= {"compact": True, "split_criterion": "variance"}
        prediction = settings.leaf_prediction
        return cls(
            **switches,
            kinds=tuple(feature.kind for feature in row.columns),
            categories=tuple(f.categories.capacity if f.categories else 0 for f in row.columns),
            classes=row.classes.capacity if row.classes else 2,
            classify=row.classes is not None,
            linear=prediction == "mix" if row.classes else prediction != "mc",
        )

    def _columns(self, wanted: Kind) -> list[int]:
        return [column for column, kind in enumerate(self.kinds) if kind is wanted]

    @cached_property
    def numbers(self) -> list[int]:
        return self._columns(Kind.NUMERIC)

    @cached_property
    def flags(self) -> list[int]:
        return self._columns(Kind.FLAG)

    @cached_property
    def nominals(self) -> list[int]:
        return self._columns(Kind.NOMINAL)

    @property
    def features(self) -> int:
        return len(self.kinds)

    @property
    def cells(self) -> int:
        return len(self.flags) + sum(self.categories) + len(self.nominals)

    @property
    def inputs(self) -> int:
        return len(self.numbers) + len(self.flags) + 1

    @property
    def mixes(self) -> bool:
        return self.leaf_prediction == "mix"

    @property
    def scales(self) -> bool:
        return self.compact and bool(self.numbers) and self.leaf_prediction != "mc"

    @property
    def inherits_records(self) -> bool:
        return self.compact and self.classify and self.leaf_prediction != "mc"

    @property
    def feature_type(self) -> str:
        return unsigned_type(self.features + 2)  # with the marks for a leaf and a free pair

    @property
    def class_type(self) -> str:
        return unsigned_type(self.classes)

    @property
    def cost_type(self) -> str:
        return "int32_t" if self.features <= 8192 else "int64_t"

    @property
    def tally_type(self) -> str:
        return "uint16_t" if self.compact else "uint32_t"

    @property
    def tally_one(self) -> int:
        return 8 if self.compact else 256

    @property
    def heaviest_leaf(self) -> int:
        return 2**12 if self.compact else 2**22

    @property
    def sections(self) -> list[str]:
        """The templates that make up this learner, in order."""
        belief = "mean" if not self.classify else "vote" if self.compact else "counts"
        votes = self.classify and self.mixes
        wanted = {
            "arithmetic": True,
            "labels": True,
            "history": self.adaptive_tie
            or self.adaptive_grace
            or self.rules
            or self.drift_detector == "eddm",
            "row": True,
            "record": True,
            "pool": True,
            "leaf": True,
            f"belief/{belief}": True,
            "predict/scale": self.scales,
            "predict/inputs": self.linear,
            "predict/recency": self.mixes,
            "predict/bayes": self.classify and self.leaf_prediction != "mc",
            "predict/ranking": votes,
            "predict/linear": votes and self.linear,
            "predict/mixer": votes,
            "predict/majority_or_bayes": self.classify and not self.mixes,
            "predict/regression": not self.classify,
            "split/criterion": True,
            "split/lanes": True,
            "split/numbers": self.numbers,
            "split/cells": self.cells,
            "split/rules": self.rules,
            "split/decision": True,
            "split/children": True,
            "recycling": True,
            "growth": True,
            f"drift/{self.drift_detector}": self.drift_detector,
            "drift/recovery": self.drift_detector,
            "tree": True,
            "invariants": True,
            "calls": not self.is_member,
            "saved_form": not self.is_member,
        }
        return [f"learner/{section}" for section, is_wanted in wanted.items() if is_wanted]


@dataclass(frozen=True)
class Pools:
    nodes: int
    slots: int
    records: int
    index_type: str = "uint16_t"
