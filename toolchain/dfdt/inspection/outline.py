"""The nodes of a tree that are shown, in reading order. Trees can be too deep to recurse on."""

from collections import deque
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass

from dfdt.inspection.parts import Branch, Leaf, Node
from dfdt.inspection.state import ROOT, Tree


@dataclass(frozen=True)
class Entry:
    index: int
    node: Node
    depth: int
    parent: Branch | None
    hidden: Sequence[float] = ()  # the answers of the leaves below it, if those are not shown

    @property
    def is_yes(self) -> bool:
        return self.parent is not None and self.parent.yes == self.index


def walk(tree: Tree, top: int = ROOT, opened: Collection[int] | None = None) -> Iterator[Entry]:
    """Parents come before children, and no before yes. Only `opened` branches are entered."""
    waiting: list[tuple[int, int, Branch | None]] = [(top, 0, None)]
    while waiting:
        index, depth, parent = waiting.pop()
        node, hidden = tree.node(index), []
        if isinstance(node, Branch):
            if opened is None or index in opened:
                waiting += [(node.yes, depth + 1, node), (node.no, depth + 1, node)]
            else:
                hidden = [e.node.answer for e in walk(tree, index) if isinstance(e.node, Leaf)]
        yield Entry(index, node, depth, parent, hidden)


def outline(tree: Tree, limit: int, first: Collection[int] = ()) -> list[Entry]:
    """At most `limit` nodes: those along the path `first`, and then those nearest the root."""
    opened: set[int] = set()
    waiting = deque([ROOT])
    while waiting and 2 * len(opened) + 3 <= limit:
        index = waiting.popleft()
        node = tree.node(index)
        if isinstance(node, Branch):
            opened.add(index)
            for child in (node.no, node.yes):
                (waiting.appendleft if child in first else waiting.append)(child)
    return list(walk(tree, opened=opened))
