"""What the trees' scores and the net's are each worth, judged on rows that neither has seen."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from dfdt.training.problem import Problem, Scores
from dfdt.training.rows import Rows

GREATEST_WEIGHT = 3
# Draws the weights towards an even mean, as strongly as this many rows draw them away.
PRIOR_ROWS = 3
# Some row will be unlike any that was held out.
LEAST_PROBABILITY = 1e-3


def stack(trials: Sequence[tuple[Problem, Rows, Scores]]) -> tuple[tuple[float, ...], float]:
    """The weights, and the loss that is left: Brier's, or in regression the absolute error.

    Each trial is a problem, the rows held out of it, and their scores along the first axis.
    """
    from scipy.optimize import minimize

    has_say = np.any([scores.any(axis=(1, 2)) for _, _, scores in trials], axis=0)
    prior = has_say / max(has_say.sum(), 1)
    rows = sum(len(held) for _, held, _ in trials)
    total = sum(float(held.weights.sum()) for _, held, _ in trials)
    truths = [_truth(problem, held) for problem, held, _ in trials]

    def errors(weights: NDArray[np.float64], at: int) -> Scores:
        mixed = np.tensordot(weights, trials[at][2], 1)
        if trials[at][0].classify:
            mixed = np.exp(mixed - mixed.max(axis=1, keepdims=True))
            mixed /= mixed.sum(axis=1, keepdims=True)
        return mixed - truths[at]

    def objective(weights: NDArray[np.float64]) -> tuple[float, NDArray[np.float64]]:
        loss, slope = np.square(weights - prior).sum() / 2, weights - prior
        loss, slope = loss * PRIOR_ROWS / rows, slope * PRIOR_ROWS / rows
        for at, (problem, held, scores) in enumerate(trials):
            error, shares = errors(weights, at), held.weights / total
            if problem.classify:
                right = ((error + 1) * truths[at]).sum(axis=1)
                loss -= shares @ np.log(right + LEAST_PROBABILITY)
                shares = shares * right / (right + LEAST_PROBABILITY)
            else:
                smooth = np.hypot(error[:, 0], 0.05)
                loss += shares @ smooth
                shares = shares / smooth
            slope += np.tensordot(scores, error * shares[:, None], 2)
        return float(loss), slope

    bounds = [(0.05, GREATEST_WEIGHT) if says else (0, 0) for says in has_say]
    weights = minimize(objective, prior, jac=True, bounds=bounds, tol=1e-5).x.round(3)
    power = 2 if trials[0][0].classify else 1
    loss = sum(
        held.weights @ (np.abs(errors(weights, at)) ** power).sum(axis=1) / total
        for at, (_, held, _) in enumerate(trials)
    )
    return tuple(weights.tolist()), float(loss)


def _truth(problem: Problem, rows: Rows) -> Scores:
    if problem.classify:
        return np.asarray(rows.y[:, None] == problem.classes, float)
    return np.asarray((rows.y[:, None].astype(float) - problem.centre) / problem.spread)
