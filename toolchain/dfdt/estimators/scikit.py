"""The methods that scikit-learn calls. Its checks want some messages in its own words."""

import sys
import warnings
from importlib import import_module
from typing import Any, Self

import numpy as np

from dfdt.errors import UserError
from dfdt.estimators import samples
from dfdt.estimators.base import UntrainedError, whole_number
from dfdt.estimators.encoding import encode_rows
from dfdt.estimators.inputs import Table, labels_of, table_of, weights_of
from dfdt.estimators.values import Column, objects
from dfdt.estimators.views import ViewableEstimator
from dfdt.model import Floats
from dfdt.model.windows import Windows
from dfdt.text import listing
from dfdt.threads import exclusive


def their_type(name: str, otherwise: type[Any]) -> Any:
    """Code that catches one of scikit-learn's exceptions has imported it."""
    return getattr(sys.modules.get("sklearn.exceptions"), name, otherwise)


def require_cells(table: Table) -> None:
    for count, what in ((table.rows, "sample"), (len(table.columns), "feature")):
        if not count:
            raise UserError(
                f"X has 0 {what}(s) (shape={table.rows, len(table.columns)}) while a minimum "
                "of 1 is required."
            )


class ScikitEstimator(ViewableEstimator):
    @exclusive
    def fit(
        self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None, recordings: Any = None
    ) -> Self:
        """Start again, and train as `toolchain train` does.

        Rows that share one of `groups` are held out together while the model is chosen. No
        window spans two of them, two `recordings` or two classes.
        """
        passes = None if self.passes is None else whole_number(self.passes, "passes", 1)
        learner = self._new_learner()
        table = table_of(X, learner.order)
        labels, weights = self._targets(table, y, sample_weight)
        if not weights.any():
            raise UserError("Every sample weight is zero. Give some row a weight above zero.")
        label = self._label_name(y, learner)
        if not learner.model:
            learner.start_from_all(table, self._classes_in(labels), label)
        weighted = np.flatnonzero(weights)
        weights = weights / float(weights[weighted].mean(dtype=float))  # they count in rows
        sides = samples.Sides.of(table.rows, groups, recordings)
        learner.fit(table, labels, weights, label, sides, passes, in_order=not self.shuffle)
        self._current = learner
        return self

    @exclusive
    def _partial_fit(self, X: Any, y: Any, sample_weight: Any, classes: list[object]) -> Self:
        table = table_of(X, self._learner.order)
        labels, weights = self._targets(table, y, sample_weight)
        self._learner.run(
            table, labels, weights, self._label_name(y, self._learner), classes=classes
        )
        return self

    def _targets(self, table: Table, y: Any, sample_weight: Any) -> tuple[Column, Floats]:
        require_cells(table)
        if y is None:
            raise UserError("Learning requires y to be passed, but the target y is None.")
        if np.asarray(y).shape == (table.rows, 1):
            warnings.warn(
                "A column-vector y was passed when a 1d array was expected. Give y.ravel().",
                their_type("DataConversionWarning", UserWarning),
                stacklevel=4,
            )
            y = np.asarray(y).ravel()
        labels = labels_of(y, table.rows)
        self._check_labels(labels)
        return labels, weights_of(1.0 if sample_weight is None else sample_weight, table.rows)

    def _check_labels(self, labels: Column) -> None:
        raise NotImplementedError

    def _classes_in(self, labels: Column) -> list[Any]:
        return []

    @exclusive
    def predict(self, X: Any, recordings: Any = None) -> Column:
        """Each row or window by its features alone, whatever the latest labels were."""
        rows = self.windows(X, recordings).rows
        return self._decode(self.model_.predict(rows))

    @exclusive
    def windows(self, X: Any, recordings: Any = None) -> Windows:
        """The `rows` of features that `predict` answers, and the place in X where each `ends`."""
        x = self._rows(X)
        return samples.cut(self.model_, x, samples.Sides.of(len(x), recordings=recordings))

    def _rows(self, X: Any) -> Floats:
        if not self._has_learned():
            error = their_type("NotFittedError", UntrainedError)
            raise error(
                f"This {type(self).__name__} has learned nothing. Call fit or partial_fit first."
            )
        table = table_of(X, self._learner.order)
        absent = [name for name in self._learner.order if name not in table.columns]
        if absent and not isinstance(X, list):
            raise UserError(
                f"X lacks {listing(absent)}. Give every feature, with NaN where it is missing."
            )
        return encode_rows(self.model_.schema, table)

    @exclusive
    def _scored(self, X: Any, y: Any, weights: Any, recordings: Any) -> tuple[Column, Column, Any]:
        """The answer, label and weight of each row. A window has those of its last sample."""
        x, model = self._rows(X), self.model_
        labels = labels_of(np.asarray(y).ravel(), len(x))
        sides = samples.Sides.of(len(x), labels if self._classify else None, recordings)
        rows, ends = samples.cut(model, x, sides)
        weights = None if weights is None else weights_of(weights, len(x))[ends]
        return self._decode(model.predict(rows)), labels[ends], weights

    @property
    def n_features_in_(self) -> int:
        return len(self._column_names())

    @property
    def feature_names_in_(self) -> Column:
        """What an array's columns are taken to be."""
        names = self._column_names()
        if all(map(str.isdecimal, names)):
            raise AttributeError("The features have numbers and no names.")
        return objects(names)

    @exclusive
    def _column_names(self) -> list[str]:
        return self._learner.order if self.model_ else []

    def __sklearn_is_fitted__(self) -> bool:
        return self._has_learned()

    def __sklearn_tags__(self) -> Any:
        utils = import_module("sklearn.utils")

        return utils.Tags(
            estimator_type="classifier" if self._classify else "regressor",
            target_tags=utils.TargetTags(required=True),
            classifier_tags=utils.ClassifierTags() if self._classify else None,
            regressor_tags=None if self._classify else utils.RegressorTags(),
            input_tags=utils.InputTags(allow_nan=True),
        )
