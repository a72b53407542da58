"""What each feature is worth: the held-out score that is lost when its values are shuffled."""

import numpy as np

from dfdt.inspection.outline import walk
from dfdt.inspection.parts import Branch
from dfdt.inspection.state import columns_in_use, fitted_part, trees_of
from dfdt.model import Model
from dfdt.training.rows import Rows
from dfdt.training.trainer import HeldOut

MOST_FEATURES = 100
# Each feature is tried on this many rows, or on fewer if the C would read too many cells in all.
ROWS, FEWEST_ROWS, MOST_CELLS = 4000, 200, 200_000_000


def feature_worths(model: Model, held_out: HeldOut) -> dict[int, float]:
    """By column, greatest first: a share of the rows, or in regression a mean absolute error."""
    columns, held = _columns_to_try(model), held_out.rows
    count = int(np.clip(MOST_CELLS // (len(columns) * held.x.shape[1]), FEWEST_ROWS, ROWS))
    random, rises, weight = np.random.default_rng(0), np.zeros(len(columns)), 0.0
    for scored, share in held_out.models:
        # A few rows are each used many times, with other values, which steadies the figures.
        rows = share[np.resize(random.permutation(len(share)), -(-count * len(share) // len(held)))]
        # The values come from all the folds, as a feature may be constant within a group.
        donors = random.choice(len(held), len(rows), p=_chances(held))
        intact = _loss(scored, rows)
        for place, column in enumerate(columns):
            kept = rows.x[:, column].copy()
            rows.x[:, column] = held.x[donors, column]
            rises[place] += _loss(scored, rows) - intact
            rows.x[:, column] = kept
        weight += float(rows.weights.sum())
    return {columns[at]: float(rises[at]) / weight for at in np.argsort(-rises, kind="stable")}


def _chances(rows: Rows) -> list[float]:
    weights = rows.weights.astype(float)
    return list(weights / weights.sum())


def _loss(model: Model, rows: Rows) -> float:
    answers, truth = model.predict(rows.x), rows.y.astype(float)
    losses = answers != truth if model.schema.classes else np.abs(np.nan_to_num(answers) - truth)
    return float(losses @ rows.weights.astype(float))


def _columns_to_try(model: Model) -> list[int]:
    part = fitted_part(model)
    nodes = (entry.node for tree in trees_of(model) for entry in walk(tree))
    tested = [node.question.column for node in nodes if isinstance(node, Branch)]
    ranked = [*(part.columns if part else ()), *tested, *columns_in_use(model)]
    return list(dict.fromkeys(ranked))[:MOST_FEATURES]
