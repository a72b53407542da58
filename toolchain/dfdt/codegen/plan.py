"""The byte plan: how a budget is divided between trees, nodes and statistics.

The layout is written once, in C. Sizes come from having cffi lay out those declarations.
"""

import pickle
import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any

from dfdt.codegen import forest
from dfdt.codegen.cache import cached
from dfdt.codegen.forest import ForestShape, Member
from dfdt.codegen.shape import Pools, Shape
from dfdt.codegen.templating import render
from dfdt.errors import UserError
from dfdt.files import write_atomically
from dfdt.schema import LearnerRow, Schema
from dfdt.settings import Settings

DEFAULT_RAM = 32 * 1024
MAX_RAM = 1024**3
NODE_SHARE = 0.3
RECORDS_PER_SLOT = 2
# A classifier's linear model is left out where it would crowd out the tree.
MAX_LINEAR_SHARE = 0.3
FULL_TREE_SHARE = 0.5
# A forest has fewer weak trees than the paper's if each would have less room than this to grow in.
LEAST_ROOM_TO_GROW = 1024
SMALLEST = Pools(nodes=3, slots=1, records=2)


@dataclass(frozen=True)
class Part:
    name: str
    count: int
    bytes: int


@dataclass(frozen=True)
class BytePlan:
    shape: Shape | ForestShape
    pools: Pools | None  # a forest's are in its members
    state_bytes: int
    saved_bytes: int
    parts: tuple[Part, ...]


def parse_bytes(size: str | int) -> int:
    """A size such as 32768, 32k, 1.5M or 32 KiB, in which k is 1,024."""
    match = re.fullmatch(r"(\d{1,12}(?:\.\d+)?) *(?:([kmg])i?)?b?", str(size).strip().lower())
    if not match:
        raise UserError(
            f"{size!r} is not a size. Give bytes, or a number with k or M, such as 32k."
        )
    return int(float(match[1]) * 1024 ** " kmg".index(match[2] or " "))


def plan_bytes(schema: Schema, settings: Settings, ram: int) -> BytePlan:
    if ram > MAX_RAM:
        raise UserError(f"A budget of {ram:,} bytes is over the limit. Give at most 1024M.")
    shape = Shape.of(LearnerRow.of(schema), settings)
    if settings.grace_period > shape.variant.heaviest_leaf // 2:
        raise UserError(
            "A leaf of a compact tree, as in dfdt-edge or regression, can't wait that long. "
            f"Give a grace_period of at most {shape.variant.heaviest_leaf // 2}."
        )
    # Planning needs Jinja and a C parser, which take longer to import than a short run takes.
    plan: BytePlan = cached(
        (shape, settings.forest_switches, ram),
        ".plan",
        make=lambda path: write_atomically(path, pickle.dumps(_plan(shape, settings, ram))),
        read=lambda path: pickle.loads(path.read_bytes()),
    )
    return plan


def _plan(shape: Shape, settings: Settings, ram: int) -> BytePlan:
    plan = _plan_forest if settings.forest else _plan_tree
    if shape.classify and shape.linear:
        if 2 * shape.classes * shape.inputs <= MAX_LINEAR_SHARE * ram:
            with_linear = plan(shape, settings, ram)
            if with_linear.state_bytes <= ram:
                return with_linear
        shape = replace(shape, linear=False)
    planned = plan(shape, settings, ram)
    if planned.state_bytes > ram:
        raise UserError(
            f"A budget of {ram:,} bytes is too small for these features and classes. The minimum "
            f"is {planned.state_bytes} bytes: give --ram {planned.state_bytes} or more."
        )
    return planned


@lru_cache(maxsize=32)
def _layout(shape: Shape | ForestShape, pools: Pools | None) -> Any:
    import cffi

    ffi = cffi.FFI()
    ffi.cdef(render("learner/types.h.j2", shape=shape, pools=pools))
    return ffi


def _item_sizes(shape: Shape, index_type: str) -> list[int]:
    ffi = _layout(replace(shape, is_member=False), replace(SMALLEST, index_type=index_type))
    return [ffi.sizeof(f"dfdt_{item}_t") for item in ("node", "slot", "record")]


def _divide(shape: Shape, spare: int, index_type: str = SMALLEST.index_type) -> Pools:
    """Pools that take at most `spare` bytes more than the smallest do."""
    node, slot, record = _item_sizes(shape, index_type)
    group = slot + RECORDS_PER_SLOT * record
    # Up to 2 bytes of padding can follow the slots.
    room = max(spare - 4 - (0 if index_type == SMALLEST.index_type else 64), 0)
    groups = int(room * (1 - NODE_SHARE)) // group
    pools = Pools(
        nodes=SMALLEST.nodes + 2 * ((room - groups * group) // (2 * node)),
        slots=SMALLEST.slots + groups,
        records=SMALLEST.records + RECORDS_PER_SLOT * groups,
        index_type=index_type,
    )
    if index_type == SMALLEST.index_type and max(pools.nodes, pools.records) >= 2**16:
        return _divide(shape, spare, "uint32_t")
    return pools


def _plan_tree(shape: Shape, settings: Settings, ram: int) -> BytePlan:
    """The largest tree that fits, or else the smallest that there is."""
    pools = _divide(shape, ram - _layout(shape, SMALLEST).sizeof("dfdt_t"))
    return _finish(shape, pools, _pool_parts(shape, pools))


def _plan_forest(whole: Shape, settings: Settings, ram: int) -> BytePlan:
    """The largest forest that fits, or else the smallest that there is."""
    full, weak = replace(whole, is_member=True), forest.weak_shape(whole)
    is_hybrid = settings.forest == "hybrid"

    def make_up(trees: int, full_spare: int = 0, weak_spare: int = 0) -> ForestShape:
        full_tree = Member("full", "The full tree", 1, full, _divide(full, full_spare))
        weak_trees = Member("weak", "The weak trees", trees, weak, _divide(weak, weak_spare))
        return ForestShape(
            whole,
            full_tree if is_hybrid else None,
            weak_trees,
            settings.seed,
            settings.weighted_vote,
        )

    def spare_with(trees: int) -> int:
        return int(ram - _layout(make_up(trees), None).sizeof("dfdt_t"))

    weak_share = 1 - FULL_TREE_SHARE if is_hybrid else 1
    trees = _count_weak_trees(whole.features, settings.n_models, spare_with, weak_share)
    spare = spare_with(trees)
    weak_spare = int(spare * weak_share) // trees
    shape = make_up(trees, spare - weak_spare * trees, weak_spare)
    parts = [
        Part(
            f"{part.name} of {member.title.lower()}",
            part.count * member.count,
            part.bytes * member.count,
        )
        for member in shape.members
        for part in _pool_parts(member.shape, member.pools)
    ]
    return _finish(shape, None, parts)


def _count_weak_trees(
    features: int, asked: int | None, spare_with: Callable[[int], int], share: float
) -> int:
    fewest = forest.trees_to_cover(features)
    if asked is not None:
        if asked < fewest:
            raise UserError(
                f"{asked} weak trees can't cover {features} features. "
                f"Set n_models to {fewest} or more."
            )
        return asked
    bare_tree = spare_with(fewest) - spare_with(fewest + 1)
    room = spare_with(fewest) + fewest * bare_tree
    affordable = int(room // (bare_tree + LEAST_ROOM_TO_GROW / share))
    return max(fewest, min(forest.trees_for_confidence(features), affordable))


def _pool_parts(shape: Shape, pools: Pools) -> list[Part]:
    node, slot, record = _item_sizes(shape, pools.index_type)
    return [
        Part("nodes", pools.nodes, pools.nodes * node),
        Part("active leaves", pools.slots, pools.slots * slot),
        Part(
            "class statistics" if shape.classify else "statistics",
            pools.records,
            pools.records * record,
        ),
    ]


def _finish(shape: Shape | ForestShape, pools: Pools | None, pooled: list[Part]) -> BytePlan:
    ffi = _layout(shape, pools)
    total, saved = ffi.sizeof("dfdt_t"), ffi.sizeof("dfdt_state_t")
    shared = Part("shared by all leaves", 1, saved - sum(part.bytes for part in pooled))
    return BytePlan(
        shape, pools, total, saved, (*pooled, shared, Part("scratch", 1, total - saved))
    )
