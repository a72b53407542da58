"""Trees that no short stream would grow, written straight into the state."""

import sys
from pathlib import Path
from xml.etree import ElementTree

import pytest

from dfdt.inspection.picture import MOST_NODES
from dfdt.model import Model
from dfdt.schema import Feature, Schema, Vocabulary
from dfdt.settings import settings_for

SHAPES = {"chain": lambda split: 2 * split, "bush": lambda split: split}  # the node to split


def grown(shape):
    """A model with every node in use. In the chain, x = n leaves at depth n + 1."""
    schema = Schema((Feature("x"),), "y", Vocabulary(["even", "odd"]))
    model = Model(schema, settings_for("dfdt-edge"), 4 * 1024**2)
    model.run([[0], [1]], [0, 1])
    state, count = model.c.state, model.plan.pools.nodes
    root = model.ffi.new("dfdt_node_t *", state.nodes[0])[0]
    for split in range(count // 2):
        for child in (2 * split + 1, 2 * split + 2):
            state.nodes[child] = root
            state.nodes[child].link = 2**32 - 1
            getattr(state.nodes[child], "as").leaf.vote = split % 2
        node = state.nodes[SHAPES[shape](split)]
        node.feature, node.link, node.lead = 0, 2 * split + 1, 1
        getattr(node, "as").threshold = split + 0.5
    state.nodes[count - 1].link, state.slots[root.link].node = root.link, count - 1
    state.node_pool.live = state.node_pool.reached = count
    assert count > 100_000
    assert model.check()
    return model, count


@pytest.mark.parametrize("shape", SHAPES)
def test_a_full_pool_is_saved_loaded_and_printed(toolchain, shape):
    model, count = grown(shape)
    model.save("big.dfdt")
    assert Model.load("big.dfdt").state() == model.state()

    brief = toolchain.ok("inspect big.dfdt")
    assert f"Showing 63 of {count:,} nodes" in brief
    assert brief.count("\n") < 100

    lines = toolchain.ok("inspect big.dfdt --nodes all --svg big.svg").splitlines()
    assert sum(" -> " in line for line in lines) == (count + 1) // 2
    assert max(map(len, lines)) < 160
    assert len(ElementTree.parse("big.svg").findall("{*}g")) == MOST_NODES
    assert Path("big.svg").stat().st_size < 1_500_000


def test_a_row_is_followed_down_the_deepest_chain(toolchain):
    model, count = grown("chain")
    model.save("chain.dfdt")
    depth = count // 2
    assert depth > 10 * sys.getrecursionlimit()

    found = toolchain.json("inspect chain.dfdt x=1e9")
    assert len(found["prediction"]["path"]) == depth
    assert found["prediction"]["leaf"] == count - 1
    assert max(node["depth"] for node in found["trees"][0]["nodes"]) == depth
    for x, answer in ((40_000, "even"), (40_001, "odd")):
        text = toolchain.ok(f"inspect chain.dfdt x={x}")
        assert text.count(f"[{x}]") == x + 1
        assert f"-> {answer} (inactive)" in text
