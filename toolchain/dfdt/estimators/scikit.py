"""The methods that scikit-learn calls. Its checks want some messages in its own words."""

import sys
import warnings
from importlib import import_module
from typing import Any, Self

import numpy as np

from dfdt.errors import UserError
from dfdt.estimators.base import Estimator, UntrainedError, whole_number
from dfdt.estimators.encoding import encode_rows
from dfdt.estimators.inputs import Table, groups_of, labels_of, table_of, weights_of
from dfdt.estimators.values import Column, objects
from dfdt.model import Floats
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


class ScikitEstimator(Estimator):
    @exclusive
    def fit(self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None) -> Self:
        """Start again, and train as `toolchain train` does.

        Rows that share one of `groups` are held out together while the model is chosen.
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
        if self.shuffle:
            numbers = None if groups is None else groups_of(groups, table.rows)
            learner.fit(table, labels, weights, label, numbers, passes)
        else:
            learner.run(table, labels, weights, label, picks=np.tile(weighted, passes or 1))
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
    def predict(self, X: Any) -> Column:
        """Each row by its features alone, whatever the latest labels were. It uses all cores."""
        rows = self._rows(X)
        return self._decode(self.model_.predict(rows))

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

    def _scored(self, X: Any, y: Any) -> tuple[Column, Column]:
        answers = self.predict(X)
        return answers, labels_of(np.asarray(y).ravel(), len(answers))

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
