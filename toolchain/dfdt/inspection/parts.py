"""What there is to see in a model. An answer is a class code or a number, and NaN is none."""

from dataclasses import dataclass

from dfdt.schema import Feature


@dataclass(frozen=True)
class Question:
    """Whether a column is over a threshold, or else whether it holds one category."""

    column: int
    feature: Feature
    threshold: float | None = None
    category: int | None = None

    @property
    def asks_if_missing(self) -> bool:
        """To be missing is one more category, after the others."""
        categories = self.feature.categories
        return categories is not None and self.category == categories.capacity


@dataclass(frozen=True)
class Branch:
    question: Question
    no: int
    yes: int
    missing_is_yes: bool


@dataclass(frozen=True)
class Leaf:
    answer: float
    is_active: bool
    rows: float | None  # the weight of what it remembers
    agreement: float | None  # the share of that weight whose class is its answer


Node = Branch | Leaf


@dataclass(frozen=True)
class Step:
    """One branch on a row's path, and where the row went from there."""

    branch: Branch
    value: float
    is_yes: bool

    @property
    def destination(self) -> int:
        return self.branch.yes if self.is_yes else self.branch.no


@dataclass(frozen=True)
class Attempt:
    """A feature is None where no split, or no other, had any merit."""

    best: Question | None
    best_merit: float
    second: Feature | None
    second_merit: float
    gap: float
    epsilon: float
    tau: float
    verdict: str


@dataclass(frozen=True)
class Vote:
    voter: str
    answer: float
    weight: float | None = None
    recent_error: float | None = None


@dataclass(frozen=True)
class FittedPart:
    bytes: int
    trees: int
    leaves: int
    inputs: int  # of the net
    layers: list[int]  # the units in each
    columns: list[int]  # that it reads: first those that its trees test most

    @property
    def kind(self) -> str:
        net = "a neural net" if len(self.layers) > 1 else "a linear model"
        kinds = ["boosted trees"] * bool(self.trees) + [net] * bool(self.layers)
        return " and ".join(kinds) or "a constant"


@dataclass(frozen=True)
class Usage:
    """A part of the byte plan. `used` is None for one that is not a pool."""

    name: str
    bytes: int
    count: int
    used: int | None
