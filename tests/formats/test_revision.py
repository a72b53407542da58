"""A saved model takes another budget, other numbers or more classes, and keeps what it learned."""

import re
from dataclasses import replace

import numpy as np
import pytest

from dfdt import UserError
from dfdt.model import Model
from dfdt.model.revision import revised
from formats.made_up import rows
from formats.test_version_1 import MODELS, fixture

X = rows(3, 500)[0]


def opened(name):
    return Model.from_bytes(fixture(f"{name}.dfdt"))


def assert_kept(old, new):
    capacities = {"node_capacity": 0, "record_capacity": 0}
    assert replace(new.stats(), **capacities) == replace(old.stats(), **capacities)
    np.testing.assert_array_equal(new.predict(X), old.predict(X))
    if classes := old.schema.classes:
        shares = new.predict_proba(X)[:, : classes.capacity]
        np.testing.assert_array_equal(shares, old.predict_proba(X))
    assert new.copy().state() == new.state()


@pytest.mark.parametrize("name", MODELS)
@pytest.mark.parametrize("ram", [64 * 1024, 48 * 1024**2], ids=["larger", "wide indexes"])
def test_a_larger_budget_keeps_all_and_is_grown_into(name, ram):
    old = opened(name)
    new = revised(old, old.settings, ram)
    assert ram * 0.97 < new.plan.state_bytes <= ram
    assert_kept(old, new)
    new.run(*rows(6, 100_000, name == "regressor"))
    assert new.check()
    assert new.stats().records > old.stats().record_capacity


@pytest.mark.parametrize("name", ["classifier", "forest", "paper"])
def test_room_for_more_classes_than_a_byte_holds(name):
    old = opened(name)
    with pytest.raises(UserError, match="too small to keep") as refusal:
        revised(old, old.settings, old.ram, class_room=300)
    least = int(re.search(r"--ram (\d+)", str(refusal.value))[1])
    with pytest.raises(UserError, match=f"--ram {least} "):
        revised(old, old.settings, least - 1, class_room=300)
    new = revised(old, old.settings, least, class_room=300)
    assert_kept(old, new)
    new.run(X, np.full(len(X), 299))
    assert new.check()
    assert new.predict(X[-1:], as_next_row=True) == 299 or name == "paper"


@pytest.mark.parametrize("name", MODELS)
def test_other_numbers_keep_the_layout_and_reach_every_tree(name):
    old = opened(name)
    new = revised(old, replace(old.settings, max_depth=0, tau=0.5), old.ram)
    assert_kept(old, new)
    assert (new.layout_id, new.copy().settings.tau) == (old.layout_id, 0.5)
    roomy = revised(new, new.settings, 64 * 1024)
    roomy.run(*rows(6, 50_000, name == "regressor"))
    assert roomy.stats().splits == old.stats().splits


def test_a_switch_that_gives_the_state_its_meaning_is_refused():
    old = opened("classifier")
    with pytest.raises(UserError, match="split_criterion is info_gain"):
        revised(old, replace(old.settings, split_criterion="gini"), old.ram)
