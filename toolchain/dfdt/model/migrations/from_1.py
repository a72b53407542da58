"""A version 1 description gave only a budget, and each load planned the pools again.

This is that planner, with the sizes that the structs had then. It imports nothing that can change.
"""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple


def migrate(description: dict[str, Any]) -> dict[str, Any]:
    settings, ram = description["settings"], int(description["ram"])
    tree = _tree_of(description["schema"], settings)
    plan = _plan_forest if settings["forest"] else _plan_tree
    total, layout = plan(tree, ram)
    crowds_out = total > ram or 2 * tree.classes * tree.inputs > 0.3 * ram
    if tree.classify and tree.linear and crowds_out:
        total, layout = plan(replace(tree, linear=False), ram)
    return description | {"layout": layout}


class _Pools(NamedTuple):
    nodes: int = 3
    slots: int = 1
    records: int = 2
    index_type: str = "uint16_t"


def _struct(*fields: tuple[int, int]) -> int:
    """The size of a struct, given each field's width and count. A count of 0 leaves it out."""
    widths = [width for width, count in fields if count]
    size = 0
    for width, count in fields:
        if count:
            size += -size % width + width * count
    return size + -size % max(widths)


def _width(values: int) -> int:
    return 1 if values <= 2**8 else 2 if values <= 2**16 else 4


@dataclass(frozen=True)
class _Tree:
    settings: dict[str, Any]
    prediction: str
    numbers: int
    flags: int
    categories: tuple[int, ...]
    classes: int
    classify: bool
    linear: bool

    @property
    def features(self) -> int:
        return self.numbers + self.flags + len(self.categories)

    @property
    def inputs(self) -> int:
        return self.numbers + self.flags + 1

    @property
    def compact(self) -> bool:
        return bool(self.settings["compact"]) or not self.classify

    @property
    def mixes(self) -> bool:
        return self.prediction == "mix"

    def items(self, index_type: str) -> tuple[int, int, int]:
        """The sizes of a node, a slot and a record."""
        settings, label = self.settings, _width(self.classes)
        index, tally = 2 if index_type == "uint16_t" else 4, 2 if self.compact else 4
        if not self.classify:
            belief = [(4, 1), (2, 1)]
        elif self.compact:
            belief = [(2, 1), (label, 2)]
        else:
            belief = [(tally, self.classes + 1), (2, 1), (label, 1)]
        leaf = _struct(*belief, (4, bool(settings["rules"]) + 2 * settings["activity"]))
        node = _struct((4, -(-leaf // 4)), (index, 1), (_width(self.features + 2), 1), (1, 1))
        slot = _struct(
            (tally, 3),
            (index, 2),
            (1, settings["remove_poor_attrs"] * -(-self.features // 8)),
            (4, self.prediction == "nba"),
            (4, (self.linear and not self.classify) * (self.inputs + 2)),
        )
        record = _struct(
            (4, self.numbers * (2 if self.compact else 4) + (not self.classify)),
            (tally, self.flags + sum(self.categories) + len(self.categories) + 1),
            (index, 2),
            (label, 1),
            (1, 1),
        )
        return node, slot, record

    @cached_property
    def shared(self) -> int:
        """What comes before the nodes, less the header."""
        settings, votes = self.settings, self.mixes and self.classify
        words = 43 + {None: 0, "adwin": 18, "eddm": 12}[settings["drift_detector"]]
        words += 3 * (settings["adaptive_tie"] or settings["adaptive_grace"])
        words += 13 * bool(settings["rules"])
        words += 4 * self.numbers * (self.compact and self.prediction != "mc")
        if self.mixes:
            words += 6 + 3 * self.linear if self.classify else 10 + self.inputs
        return _struct((4, words), (2, votes * (194 + self.linear * self.classes * self.inputs)))

    def state(self, pools: _Pools) -> int:
        """Less the header."""
        node, slot, record = self.items(pools.index_type)
        has_floats = self.numbers or not self.classify
        is_aligned = has_floats or not self.compact or pools.index_type != "uint16_t"
        return _struct(
            (4, (self.shared + pools.nodes * node) // 4),
            (1, pools.slots * slot),
            (4, pools.records * record // 4) if is_aligned else (1, pools.records * record),
        )

    @property
    def ticket(self) -> int:
        if not self.classify:
            return 12 + 24 * self.mixes
        if self.mixes:
            return _struct((4, 3), (_width(self.classes), 6), (1, 7))
        return 12 if self.prediction == "nba" else 4

    @property
    def scratch(self) -> int:
        """Less the ticket."""
        words = 2 + len(self.categories) + 6 * int(self.settings["n_splits"])
        words += self.numbers * (3 if self.compact else 1)
        words += self.features * self.settings["remove_poor_attrs"]
        words += self.mixes * (2 + 2 * self.linear + self.classes) if self.classify else 1
        return _struct((4, words), (2, self.linear * self.inputs), (1, self.flags))


def _tree_of(schema: dict[str, Any], settings: dict[str, Any]) -> _Tree:
    features, classes = schema["features"], schema["classes"]
    kinds, prediction = [feature["kind"] for feature in features], settings["leaf_prediction"]
    return _Tree(
        settings,
        prediction,
        numbers=kinds.count("numeric"),
        flags=kinds.count("flag"),
        categories=tuple(int(f["categories"]["capacity"]) for f in features if "categories" in f),
        classes=int(classes["capacity"]) if classes else 2,
        classify=bool(classes),
        linear=prediction == "mix" if classes else prediction != "mc",
    )


def _divide(tree: _Tree, spare: int, index_type: str = "uint16_t") -> _Pools:
    node, slot, record = tree.items(index_type)
    group = slot + 2 * record
    room = max(spare - (4 if index_type == "uint16_t" else 68), 0)
    groups = int(room * (1 - 0.3)) // group
    nodes = 3 + 2 * ((room - groups * group) // (2 * node))
    pools = _Pools(nodes, 1 + groups, 2 + 2 * groups, index_type)
    if index_type == "uint16_t" and max(pools.nodes, pools.records) >= 2**16:
        return _divide(tree, spare, "uint32_t")
    return pools


def _plan_tree(tree: _Tree, ram: int) -> tuple[int, dict[str, Any]]:
    """The size of the whole model, and its layout."""
    scratch = tree.ticket + tree.scratch
    pools = _divide(tree, ram - 20 - tree.state(_Pools()) - scratch)
    return 20 + tree.state(pools) + scratch, {
        "linear": tree.linear,
        "pools": pools._asdict(),
        "weak_trees": 0,
        "weak_pools": None,
        "scratch_bytes": scratch,
    }


def _plan_forest(full: _Tree, ram: int) -> tuple[int, dict[str, Any]]:
    features, is_hybrid = full.features, bool(full.settings["forest"] == "hybrid")
    view = round(math.sqrt(features))
    weak = replace(
        full,
        prediction="nba" if full.mixes else full.prediction,
        numbers=view,
        flags=0,
        categories=(),
        linear=full.linear and not full.classify,
    )

    def scratch(trees: int) -> int:
        own = 8 + 4 * full.classify * full.classes + 4 * view
        return (
            own + is_hybrid * (4 + full.ticket + full.scratch) + trees * weak.ticket + weak.scratch
        )

    def total(trees: int, pools: _Pools, weak_pools: _Pools) -> int:
        state = 88 + 4 * full.classify + is_hybrid * (12 + full.state(pools))
        return state + trees * (4 + weak.state(weak_pools)) + scratch(trees)

    def spare_with(trees: int) -> int:
        return ram - total(trees, _Pools(), _Pools())

    share, trees = 0.5 if is_hybrid else 1, full.settings["n_models"]
    if trees is None:
        fewest, bare_tree = -(-features // view), spare_with(0) - spare_with(1)
        miss = math.sqrt(features) * math.log(1 - 1 / features) if features > 1 else None
        wanted = math.ceil(math.log(1 - 0.95) / miss) if miss else 1
        trees = max(fewest, min(wanted, int(spare_with(0) // (bare_tree + 1024 / share))))
    weak_spare = int(spare_with(trees) * share) // trees
    pools = _divide(full, spare_with(trees) - weak_spare * trees)
    weak_pools = _divide(weak, weak_spare)
    return total(trees, pools, weak_pools), {
        "linear": full.linear,
        "pools": pools._asdict() if is_hybrid else None,
        "weak_trees": trees,
        "weak_pools": weak_pools._asdict(),
        "scratch_bytes": scratch(trees),
    }
