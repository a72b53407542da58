"""A tree as SVG. It grows from left to right, so that each leaf has a line for its name."""

import math
from collections.abc import Collection
from dataclasses import dataclass
from itertools import accumulate

from markupsafe import Markup
from rich.cells import cell_len

from dfdt.inspection import wording
from dfdt.inspection.markup import clipped, render
from dfdt.inspection.outline import Entry, outline
from dfdt.inspection.parts import Branch, Leaf
from dfdt.inspection.state import Tree
from dfdt.schema import Schema

MOST_NODES = 2001
_LONGEST_NAME, _LONGEST_TIP = 26, 200
# In pixels. The type is monospaced, so that a box's width is known without a font to measure.
_LETTER, _PADDING, _LINE, _GAP, _MARGIN, _HEADING, _LEAST_WIDTH = 7.3, 18, 42, 46, 16, 56, 820
_GOLDEN_ANGLE = 137.5  # between the hues of classes, so that any number of them stay apart


@dataclass
class _Box:
    entry: Entry
    kind: str
    first: str
    second: str
    tip: str
    hue: int = 210
    x: int = 0
    y: float = 0

    @property
    def width(self) -> int:
        return round(max(cell_len(self.first), cell_len(self.second)) * _LETTER) + _PADDING


def draw(tree: Tree, limit: int, visited: Collection[int] = ()) -> Markup:
    """`visited` are the nodes on a row's path, which is drawn in bold."""
    entries = outline(tree, min(limit, MOST_NODES), visited)
    boxes = {entry.index: _box(tree.model.schema, entry) for entry in entries}
    edges = _arrange(boxes)
    return render(
        "tree.svg.j2",
        tree=tree,
        nodes=tree.pools_used[0],
        boxes=boxes.values(),
        edges=sorted(edges, key=lambda edge: edge[1].entry.index in visited),  # bold on top
        visited=visited,
        width=max(_LEAST_WIDTH, max(box.x + box.width for box in boxes.values()) + _MARGIN),
        height=round(max(box.y for box in boxes.values())) + _LINE // 2 + _MARGIN,
    )


def _box(schema: Schema, entry: Entry) -> _Box:
    node = entry.node
    if isinstance(node, Leaf):
        answer = wording.answer(schema, node.answer)
        kind = "leaf" if node.is_active else "leaf inactive"
        first, tip = clipped(answer, _LONGEST_NAME), clipped(answer, _LONGEST_TIP)
        box = _Box(entry, kind, first, wording.standing(node), tip)
        if schema.classes and not math.isnan(node.answer):
            box.hue = round(box.hue + node.answer * _GOLDEN_ANGLE) % 360
        return box
    if entry.hidden:
        gist = wording.gist(schema, entry.hidden)
        first, second = f"{len(entry.hidden):,} leaves …", clipped(gist, _LONGEST_NAME)
        return _Box(entry, "more", first, second, clipped(gist, _LONGEST_TIP))
    tip = clipped(f"yes: {wording.condition(node, True)}", _LONGEST_TIP)
    name, claim = node.question.feature.name, wording.claim(node.question, briefly=True)
    return _Box(entry, "branch", clipped(name, _LONGEST_NAME), clipped(claim, _LONGEST_NAME), tip)


def _arrange(boxes: dict[int, _Box]) -> list[tuple[_Box, _Box]]:
    """Give each box its place. Returns the edges, as parent and child."""
    widths: dict[int, int] = {}
    for box in boxes.values():
        inner = box.width if box.kind == "branch" else 0  # nothing lies to the right of an end
        widths[box.entry.depth] = max(widths.get(box.entry.depth, 0), inner)
    lefts = list(accumulate((width + _GAP for width in widths.values()), initial=_MARGIN))
    for line, end in enumerate(box for box in boxes.values() if box.kind != "branch"):
        end.y = _HEADING + _LINE * (line + 0.5)
    edges = []
    for box in reversed(boxes.values()):
        box.x, node = lefts[box.entry.depth], box.entry.node
        if isinstance(node, Branch) and not box.entry.hidden:
            box.y = round((boxes[node.no].y + boxes[node.yes].y) / 2, 1)
            edges += [(box, boxes[node.no]), (box, boxes[node.yes])]
    return edges
