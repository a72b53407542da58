"""Test-then-train scores, beside what trivial predictors would have scored."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from dfdt.schema import Schema, Vocabulary

Labels = NDArray[np.float32]
Summary = dict[str, float | None]


class Scores:
    """Rows with no label are not scored. A score that the rows leave undefined is None."""

    def __init__(self, schema: Schema) -> None:
        self.rows = 0
        self._classes = schema.classes
        self._tally = _Hits(schema.classes.capacity) if schema.classes else _Errors()

    def add(self, y: Labels, predictions: Labels) -> None:
        labelled = np.isfinite(y)
        if labelled.any():
            self.rows += int(labelled.sum())
            self._tally.add(y[labelled], predictions[labelled])

    def summary(self) -> Summary:
        return self._tally.summary(self.rows)

    def by_class(self) -> dict[str, Any]:
        """`balanced_accuracy` and `recall`. In regression, it is empty."""
        tally = self._tally
        if self._classes and isinstance(tally, _Hits):
            return _by_class(self._classes, tally.right, tally.actual)
        return {}

    def mae_where_predicted(self) -> float | None:
        """In regression, the error without the rows that got no prediction."""
        tally = self._tally
        return (
            _ratio(tally.predicted_error, tally.predicted) if isinstance(tally, _Errors) else None
        )


def weighted_scores(
    schema: Schema, y: Labels, answers: Labels, weights: NDArray[np.float32]
) -> dict[str, Any]:
    """Of one or more labelled rows whose order means nothing."""
    if not schema.classes:
        shares = weights.astype(float) / weights.sum(dtype=float)
        errors = y.astype(float) - np.nan_to_num(answers)
        return {"mae": float(shares @ np.abs(errors)), "rmse": math.sqrt(shares @ errors**2)}

    def weight_by_class(codes: Labels, counted: NDArray[np.bool_]) -> NDArray[Any]:
        return np.bincount(codes[counted].astype(np.intp), weights[counted], classes)

    classes = schema.classes.capacity
    actual, right = weight_by_class(y, np.isfinite(y)), weight_by_class(y, y == answers)
    total = float(actual.sum())
    by_chance = float(actual @ weight_by_class(answers, np.isfinite(answers))) / total
    return {
        "accuracy": float(right.sum()) / total,
        "majority_accuracy": float(actual.max()) / total,
        "kappa": _ratio(float(right.sum()) - by_chance, total - by_chance),
        **_by_class(schema.classes, right, actual),
    }


def _by_class(classes: Vocabulary, right: NDArray[Any], actual: NDArray[Any]) -> dict[str, Any]:
    recall = {classes.name(int(c)): float(right[c] / actual[c]) for c in np.flatnonzero(actual)}
    return {"balanced_accuracy": _ratio(sum(recall.values()), len(recall)), "recall": recall}


class _Hits:
    """No prediction (NaN) is a wrong one, for the learner and the baselines alike."""

    def __init__(self, classes: int) -> None:
        self._repeats = 0
        self._previous = -1
        self.right = np.zeros(classes, np.int64)
        self.actual = np.zeros(classes, np.int64)
        self._predicted = np.zeros(classes, np.int64)

    def add(self, y: Labels, predictions: Labels) -> None:
        codes = y.astype(np.intp)
        answers = predictions[np.isfinite(predictions)].astype(np.intp)
        self.right += np.bincount(codes[y == predictions], minlength=len(self.right))
        self._repeats += int((np.diff(codes, prepend=self._previous) == 0).sum())
        self._previous = int(codes[-1])
        self.actual += np.bincount(codes, minlength=len(self.actual))
        self._predicted += np.bincount(answers, minlength=len(self._predicted))

    def summary(self, rows: int) -> Summary:
        right = int(self.right.sum())
        by_chance = float(self.actual.astype(float) @ self._predicted) / max(rows, 1)
        return {
            "accuracy": _ratio(right, rows),
            "no_change_accuracy": _ratio(self._repeats, rows),
            "majority_accuracy": _ratio(int(self.actual.max()), rows),
            "kappa": _ratio(right - by_chance, rows - by_chance),
            "kappa_t": _ratio(right - self._repeats, rows - self._repeats),
        }


class _Errors:
    """No prediction (NaN) counts as 0, for the learner and the baselines alike."""

    def __init__(self) -> None:
        self._absolute = self._squared = self._no_change = self._running_mean = 0.0
        self._previous = self._total = 0.0
        self._rows = self.predicted = 0
        self.predicted_error = 0.0

    def add(self, y: Labels, predictions: Labels) -> None:
        targets = y.astype(float)
        errors = targets - np.nan_to_num(predictions)
        totals_before = self._total + np.cumsum(targets) - targets
        means_before = totals_before / np.maximum(self._rows + np.arange(len(targets)), 1)
        self._absolute += float(np.abs(errors).sum())
        predicted = ~np.isnan(predictions)
        self.predicted += int(predicted.sum())
        self.predicted_error += float(np.abs(errors[predicted]).sum())
        self._squared += float(np.square(errors).sum())
        self._no_change += float(np.abs(np.diff(targets, prepend=self._previous)).sum())
        self._running_mean += float(np.abs(targets - means_before).sum())
        self._previous = float(targets[-1])
        self._total += float(targets.sum())
        self._rows += len(targets)

    def summary(self, rows: int) -> Summary:
        return {
            "mae": _ratio(self._absolute, rows),
            "rmse": math.sqrt(self._squared / rows) if rows else None,
            "no_change_mae": _ratio(self._no_change, rows),
            "running_mean_mae": _ratio(self._running_mean, rows),
        }


def _ratio(part: float, whole: float) -> float | None:
    return part / whole if whole else None
