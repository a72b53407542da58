"""DFDTAnomalyDetector."""

from collections.abc import Hashable, Iterable, Mapping
from dataclasses import dataclass, fields
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from dfdt.codegen.plan import parse_bytes
from dfdt.errors import UserError
from dfdt.estimators import growth, samples
from dfdt.estimators.base import UntrainedError
from dfdt.estimators.encoding import encode_rows
from dfdt.estimators.inputs import Table, table_of, table_of_dict
from dfdt.estimators.river_base import river_base
from dfdt.estimators.scikit import require_cells, their_type
from dfdt.estimators.values import Column, name_of, objects
from dfdt.model import Floats, Model, windows
from dfdt.model.windows import Windows
from dfdt.schema import NORMAL, VERDICT, Schema
from dfdt.settings import DEFAULT_ALGORITHM, DEFAULT_LEARNING_ROWS, settings_for
from dfdt.text import listing
from dfdt.training.anomaly import learn_normal
from dfdt.training.rows import Rows

if TYPE_CHECKING:
    RiverDetector = object
else:
    RiverDetector = river_base("AnomalyDetector")

_ROOM = growth.Room(classes=0, categories=2, features=0)


@dataclass(eq=False, kw_only=True)
class DFDTAnomalyDetector(RiverDetector):
    """Learns what is normal, in a fixed number of bytes, for River and scikit-learn.

    As on a device, `learn_one` takes the first `learning_rows` rows for normal and then only
    watches, so that a slow fault is not learned. `teach_one` adds a normal row at any time.

    Examples
    --------
    >>> from dfdt import DFDTAnomalyDetector
    >>> model = DFDTAnomalyDetector(learning_rows=500)
    >>> for minute in range(500):
    ...     load = minute * 37 % 100
    ...     model.learn_one({"load": load, "heat": 20 + load / 2 + minute % 3})
    >>> [model.score_one({"load": 10, "heat": heat}) > 1 for heat in (26, 65)]
    [False, True]
    """

    __module__ = "dfdt"  # the name that pickles hold
    _supervised = False

    ram: int | str = "32k"
    learning_rows: int = DEFAULT_LEARNING_ROWS
    nominal_attributes: Iterable[Hashable] | None = None
    window: int | None = None
    hop: int | None = None
    sample_rate: float | None = None

    def __post_init__(self) -> None:
        self._model: Model | None = None
        # Kept while it learns, to learn again if a feature appears. None once that can't be done.
        self._first_rows: list[Mapping[Any, Any]] | None = []
        self._window_novelty = 0.0

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        return {field.name: getattr(self, field.name) for field in fields(self)}

    def set_params(self, **parameters: object) -> Self:
        """They take effect when it next starts to learn."""
        if unknown := parameters.keys() - self.get_params().keys():
            raise UserError(
                f"There is no parameter {min(unknown)!r}. "
                f"Use one of {', '.join(self.get_params())}."
            )
        vars(self).update(parameters)
        return self

    @property
    def _nominal(self) -> frozenset[str]:
        return frozenset(map(name_of, self.nominal_attributes or ()))

    def _blank(self, schema: Schema) -> Model:
        given = {name: getattr(self, name) for name in samples.WINDOW_PARAMETERS}
        if self.learning_rows != DEFAULT_LEARNING_ROWS:  # else it fits the commands' firmware
            given["learning_rows"] = self.learning_rows
        settings = settings_for(DEFAULT_ALGORITHM, given)
        return Model(Schema.for_anomalies(schema.features), settings, parse_bytes(self.ram))

    def _first_model(self, table: Table, names: list[str]) -> Model:
        features = growth.features_in(table, names, self._nominal)
        return self._blank(growth.first_schema(features, VERDICT, None, _ROOM))

    def learn_one(self, x: Mapping[Any, Any]) -> None:
        """A row arrives. It is learned only if it is among the first `learning_rows`."""
        self._step(x, np.nan)

    def teach_one(self, x: Mapping[Any, Any]) -> None:
        """This row is normal, whenever it comes."""
        self._step(x, NORMAL)

    def _step(self, x: Mapping[Any, Any], label: float) -> None:
        table = table_of_dict(x)
        if self._first_rows is not None:
            self._make_room(table, self._first_rows)
        model = self.model_
        if model.rows_left_to_learn or label == NORMAL:
            for feature in model.schema.features:
                if feature.categories and feature.name in table.columns:
                    for name in growth.names_in(table.columns[feature.name], feature.categories):
                        feature.categories.admit(name)
        rows = encode_rows(model.schema, table)
        if model.settings.window:
            self._first_rows = None
            rows = windows.add_samples(model, rows, [False]).rows
            if len(rows) and self.__sklearn_is_fitted__():
                self._window_novelty = float(model.assess(rows).novelty[0])
        model.run(rows, [label] * len(rows))
        if self._first_rows is not None and model.rows_left_to_learn:
            self._first_rows.append(dict(x))
        else:
            self._first_rows = None

    def _make_room(self, table: Table, earlier: list[Mapping[Any, Any]]) -> None:
        if self._model is None:
            self._model = self._first_model(table, sorted(table.columns))
        grown = growth.grow(self._model.schema, table, objects([]), self._nominal, _ROOM, 0)
        schema = Schema.for_anomalies(grown.schema.features)
        if not grown.causes:
            self._model.use_names(schema)
            return
        self._model = self._blank(schema)
        if earlier:
            self._model.run(encode_rows(schema, table_of(earlier, [])), [NORMAL] * len(earlier))

    def score_one(self, x: Mapping[Any, Any]) -> float:
        """The row's novelty: over 1 for an anomaly. It is 0 until a row has been learned.

        With a window, it is that of the latest window which `learn_one` or `teach_one` completed.
        """
        table = table_of_dict(x)
        if not self.__sklearn_is_fitted__():
            return 0.0
        if self.model_.settings.window:
            return self._window_novelty
        return float(self.model_.assess(encode_rows(self.model_.schema, table)).novelty[0])

    def restart_window(self) -> None:
        """The next sample that arrives does not follow on from the last."""
        if self._model and self._model.settings.window:
            self._model.lib.dfdt_restart_window(self._model.c)

    def fit(self, X: Any, y: object = None, groups: Any = None, recordings: Any = None) -> Self:
        """Start again, and train as `toolchain train --task anomaly` does. `y` is not read."""
        table = table_of(X, [])
        require_cells(table)
        blank = self._first_model(table, list(table.columns))
        if empty := table.columns.keys() - {feature.name for feature in blank.schema.features}:
            raise UserError(f"X has no value for {listing(sorted(empty))}. Leave that out.")
        sides = samples.Sides.of(table.rows, groups, recordings)
        x, ends = samples.cut(blank, encode_rows(blank.schema, table), sides, for_trainer=True)
        together = sides.recording if groups is None and self.window else sides.group
        rows = Rows.of(x, np.full(len(x), NORMAL, np.float32), groups=together[ends])
        self._model, self._first_rows = learn_normal(blank, rows).model, None
        self._window_novelty = 0.0
        return self

    def windows(self, X: Any, recordings: Any = None) -> Windows:
        """The `rows` of features that `predict` answers, and the place in X where each `ends`."""
        x = self._rows(X)
        return samples.cut(self.model_, x, samples.Sides.of(len(x), recordings=recordings))

    def score_samples(self, X: Any, recordings: Any = None) -> Column:
        """Minus the novelty, as scikit-learn has lower scores for stranger rows."""
        rows = self.windows(X, recordings).rows
        return -self.model_.assess(rows).novelty.astype(np.float64)

    def decision_function(self, X: Any, recordings: Any = None) -> Column:
        """Negative for an anomaly."""
        return self.score_samples(X, recordings) - self.offset_

    def predict(self, X: Any, recordings: Any = None) -> Column:
        """-1 for an anomaly, and 1 for a normal row or window."""
        return np.where(self.decision_function(X, recordings) < 0, -1, 1)

    def fit_predict(self, X: Any, y: object = None) -> Column:
        return self.fit(X).predict(X)

    def _rows(self, X: Any) -> Floats:
        if not self.__sklearn_is_fitted__():
            raise their_type("NotFittedError", UntrainedError)(
                "This DFDTAnomalyDetector has learned nothing. Call fit first."
            )
        schema = self.model_.schema
        names = [feature.name for feature in schema.features if not growth.is_spare(feature)]
        table = table_of(X, names)
        if (absent := [n for n in names if n not in table.columns]) and not isinstance(X, list):
            raise UserError(
                f"X lacks {listing(absent)}. Give every feature, with NaN where it is missing."
            )
        return encode_rows(schema, table)

    @property
    def model_(self) -> Model:
        if self._model is None:
            raise UntrainedError("There is no model yet. Learn a row first.")
        return self._model

    @property
    def offset_(self) -> float:
        return -1.0

    @property
    def n_features_in_(self) -> int:
        return len(self.model_.schema.features)

    def __sklearn_is_fitted__(self) -> bool:
        return self._model is not None and self._model.stats().rows_learned > 0

    def __sklearn_tags__(self) -> Any:
        utils = import_module("sklearn.utils")
        return utils.Tags(
            estimator_type="outlier_detector",
            target_tags=utils.TargetTags(required=False),
            input_tags=utils.InputTags(allow_nan=True),
        )

    def export_c(
        self, folder: str | Path, name: str = "dfdt", predict_only: bool = False
    ) -> list[Path]:
        """Write the C library that `toolchain generate` would. Its symbols start with `name`."""
        from dfdt.export.library import write_library

        files = write_library(self.model_, Path(folder), name, predict_only=predict_only)
        return [Path(folder, file) for file in files]

    def save(self, path: str | Path) -> None:
        """Write a .dfdt file, which every command takes. It replaces no other kind of file."""
        self.model_.save(path)

    @classmethod
    def load(cls, path: str | Path) -> Self:
        model = Model.load(path)
        if not model.schema.watches:
            raise UserError(f"The model's task is to {model.schema.task}, not to find anomalies.")
        rows = model.settings.learning_rows or DEFAULT_LEARNING_ROWS
        window = {name: model.settings.values[name] for name in samples.WINDOW_PARAMETERS}
        detector = cls(ram=model.ram, learning_rows=rows, **window)
        detector._model, detector._first_rows = model, None
        return detector
