"""What the planner chose for a model. A saved model states it, so that no load plans again."""

from dataclasses import asdict, dataclass
from typing import Any, Self

from dfdt.codegen.shape import Pools
from dfdt.schema import MAX_FEATURES

NARROW_INDEX, WIDE_INDEX = "uint16_t", "uint32_t"
SMALLEST = Pools(nodes=3, slots=1, records=2, index_type=NARROW_INDEX)
_MOST_ITEMS = {NARROW_INDEX: 2**16 - 1, WIDE_INDEX: 2**28}
_MOST_TREES = 1000
MOST_EXAMPLES = 2**12  # an index shares 32 bits with a distance


@dataclass(frozen=True)
class Layout:
    linear: bool
    pools: Pools | None  # of the single tree, or of a hybrid forest's full one
    weak_trees: int = 0
    weak_pools: Pools | None = None
    # As it was when the model was planned. It enters the layout id, and sizes nothing.
    scratch_bytes: int = 0
    examples: int = 0  # with no room for any, it has no advisers
    measures: int = 0  # of a window

    @property
    def advisers(self) -> bool:
        return self.examples > 0 and self.pools is not None

    def to_json(self) -> dict[str, Any]:
        return asdict(self)

    @classmethod
    def from_json(cls, fields: dict[str, Any]) -> Self:
        return cls(
            bool(fields["linear"]),
            _pools(fields["pools"]),
            _count(fields["weak_trees"], 0, _MOST_TREES),
            _pools(fields["weak_pools"]),
            int(fields["scratch_bytes"]),
            _count(fields.get("examples", 0), 0, MOST_EXAMPLES),
            _count(fields.get("measures", 0), 0, MAX_FEATURES),
        )


def _pools(fields: dict[str, Any] | None) -> Pools | None:
    if fields is None:
        return None
    most = _MOST_ITEMS[fields["index_type"]]
    return Pools(
        nodes=_count(fields["nodes"], SMALLEST.nodes, most, step=2),
        slots=_count(fields["slots"], SMALLEST.slots, most),
        records=_count(fields["records"], SMALLEST.records, most),
        index_type=fields["index_type"],
    )


def _count(value: object, least: int, most: int, step: int = 1) -> int:
    if not isinstance(value, int) or value not in range(least, most + 1, step):
        raise ValueError(f"its layout has a size of {value!r}")
    return int(value)
