"""Models with a fitted part, on the emulated chips."""

import numpy as np
import pytest

from device import ask, build_model, running
from dfdt.model import fitted
from dfdt.training.rows import Rows
from dfdt.training.trainer import train
from dfdt_host.stream import TwinCheck
from learner.cases import CATEGORIES, model_of, random_tables, spoil, stream, with_tables

KINDS = "nnfnnnnc"


@pytest.mark.parametrize("classes", [0, 3])
def test_a_fitted_model_is_bit_exact_with_and_without_labels(
    classes, chip, network_namespaces, tmp_path
):
    blank, outputs = model_of(KINDS, classes, ram=16 * 1024), classes or 1
    x, y = stream(KINDS, classes, 1400)
    trained = train(blank, Rows.of(spoil(x, y)[0][:400], y[:400])).model
    assert trained.fitted_tables
    part = random_tables(KINDS, outputs, trees=20, widths=(11, 13, outputs))
    both_kinds = with_tables(blank, part, x[:400], y[:400])
    x, y = spoil(x[400:], y[400:])[0], y[400:]
    y[:300] = y[800:] = np.nan
    with running(build_model(trained, chip, tmp_path)) as device:
        for model in (trained, both_kinds):
            if model is not trained:
                device.write_model(model)
            outcome = TwinCheck(device, model.copy(), lambda: [(x, y)]).run()
            assert (outcome.rows, outcome.mismatches, outcome.state_matches) == (1000, 0, True)


def planned_instructions(outputs, trees=0, depth=0, entries=0, widths=()):
    costs = [fitted.base_cost(outputs, len(KINDS))]
    if trees:
        costs += [fitted.tree_cost(2**depth - 1, depth)] * trees
        costs += [fitted.column_cost(CATEGORIES, True)]
        costs += [fitted.column_cost(entries, False)] * (len(KINDS) - 1)
    if widths:
        costs += [fitted.net_cost(list(widths))]
    return sum(cost.instructions for cost in costs)


@pytest.mark.parametrize("chip", ["esp32"], indirect=True)
def test_the_trainers_costs_bound_a_prediction_tightly(chip, network_namespaces, tmp_path):
    blank, (x, y) = model_of(KINDS, 8, ram=16 * 1024), stream(KINDS, 8, 40)
    with running(build_model(blank, chip, tmp_path)) as device:
        for sizes in [
            {"trees": 250, "depth": 1, "entries": 63},
            {"trees": 100, "depth": 4, "entries": 31},
            {"widths": (23, 56, 8)},
            {"widths": (8, 64, 8)},
            {"widths": (63, 8)},
        ]:
            model = with_tables(blank, random_tables(KINDS, 8, **sizes), x, y)
            device.write_model(model)
            worst, planned = ask(device, x)[1].max(), planned_instructions(8, **sizes)
            assert 0.85 * planned <= worst <= planned, sizes
