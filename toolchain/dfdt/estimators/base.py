"""What the classifier and the regressor share: parameters, River's methods and files."""

import copy
import warnings
from collections.abc import Hashable, Iterable, Mapping
from dataclasses import asdict, dataclass, fields
from pathlib import Path
from typing import Any, ClassVar, Self

import numpy as np

from dfdt.codegen.plan import parse_bytes
from dfdt.errors import UserError
from dfdt.estimators import growth, pickling, river_parameters, samples
from dfdt.estimators.encoding import encode_rows
from dfdt.estimators.inputs import (
    Table,
    labels_of,
    series_like,
    table_of,
    table_of_dict,
    weights_of,
)
from dfdt.estimators.learner import Idle, Learner, Options
from dfdt.estimators.values import Column, name_of, plain
from dfdt.model import Floats, Model
from dfdt.schema import MAX_FEATURES, Schema
from dfdt.settings import DEFAULT_ALGORITHM, Settings, settings_for
from dfdt.text import listing
from dfdt.threads import Turns, exclusive


class UntrainedError(UserError, AttributeError):
    pass


@dataclass(eq=False, repr=False, kw_only=True)
class Estimator:
    """Parameters are read when learning starts. A setting left at None is the algorithm's own."""

    _classify: ClassVar[bool]

    ram: int | str = "32k"
    algorithm: str = DEFAULT_ALGORITHM
    grace_period: int | None = None
    max_depth: int | None = None
    split_criterion: str | None = None
    delta: float | None = None
    tau: float | None = None
    leaf_prediction: str | None = None
    nb_threshold: int | None = None
    min_branch_fraction: float | None = None
    max_share_to_split: float | None = None
    remove_poor_attrs: bool | None = None
    window: int | None = None
    hop: int | None = None
    sample_rate: float | None = None
    settings: Mapping[str, object] | None = None
    schema: Schema | None = None
    label: str | None = None
    nominal_attributes: Iterable[Hashable] | None = None
    spare_categories: int = 2
    spare_features: int = 0
    replay: int | str = "128M"
    shuffle: bool = True
    passes: int | None = None
    # River's. The last three change nothing: splits are binary, and memory is never estimated.
    max_size: float | None = None
    splitter: object = None
    merit_preprune: bool | None = None
    binary_split: bool | None = None
    memory_estimate_period: int | None = None
    stop_mem_management: bool | None = None

    def __post_init__(self) -> None:
        self._current: Idle = Idle()
        self._lock = Turns()

    def __getstate__(self) -> dict[str, Any]:
        return pickling.packed(vars(self))

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(pickling.unpacked(state))

    @property
    def _learner(self) -> Learner:
        if not isinstance(self._current, Learner):
            self._current = self._new_learner()
        return self._current

    def _new_learner(self) -> Learner:
        options = self._options()
        if self.schema is None:
            return Learner(options, self._lock)
        if not isinstance(self.schema, Schema):
            raise UserError(f"schema can't be {self.schema!r}. Give a dfdt.Schema, or None.")
        self._check_task(self.schema)
        model = Model(copy.deepcopy(self.schema), options.settings, options.ram)
        return Learner(options, self._lock, model)

    def _options(self) -> Options:
        parameters = self.get_params()
        named = {name: parameters.get(name) for name in asdict(Settings()).keys() - {"algorithm"}}
        overrides = {name: value for name, value in named.items() if value is not None}
        river_parameters.check(parameters)
        overrides |= river_parameters.settings_of(self.splitter)
        return Options(
            classify=self._classify,
            settings=settings_for(self.algorithm, {**(self.settings or {}), **overrides}),
            ram=river_parameters.limited_ram(self.ram, self.max_size),
            label=self.label or ("class" if self._classify else "target"),
            classes=_listed(parameters, "classes"),
            nominal=frozenset(map(name_of, _listed(parameters, "nominal_attributes"))),
            room=growth.Room(
                *(
                    whole_number(parameters.get(name, 0), name, 0)
                    for name in ("spare_classes", "spare_categories", "spare_features")
                )
            ),
            replay_bytes=parse_bytes(self.replay),
        )

    @classmethod
    def _check_task(cls, schema: Schema) -> None:
        if schema.watches:
            raise UserError("The model's task is to find anomalies. Use DFDTAnomalyDetector.")
        if bool(schema.classes) != cls._classify:
            other = "DFDTClassifier" if schema.classes else "DFDTRegressor"
            raise UserError(f"The model's task is to {schema.task}. Use {other}.")

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        return {field.name: getattr(self, field.name) for field in fields(self)}

    @exclusive
    def set_params(self, **parameters: object) -> Self:
        """They take effect at the next `fit`, or at once if nothing has been learned."""
        if unknown := parameters.keys() - self.get_params().keys():
            raise UserError(
                f"There is no parameter {min(unknown)!r}. "
                f"Use one of {', '.join(self.get_params())}."
            )
        vars(self).update(parameters)
        if not self._has_learned():
            self._current = Idle()
        return self

    @exclusive
    def _has_learned(self) -> bool:
        model = self._current.model
        return model is not None and model.stats().rows_learned > 0

    def __repr__(self) -> str:
        values = ((field, getattr(self, field.name)) for field in fields(self))
        changed = (f"{f.name}={value!r}" for f, value in values if repr(value) != repr(f.default))
        return f"{type(self).__name__}({', '.join(changed)})"

    def learn_one(self, x: Mapping[Any, Any], y: Any, w: float = 1.0) -> None:
        """Learn a row that counts as `w` rows. A feature that `x` lacks is missing."""
        learn = self._current.learn  # CPython calls it faster from a variable
        if learn(x, y, w) is not None:
            with self._lock:
                self._learner.learn_slowly(x, y, w)

    def predict_one(self, x: Mapping[Any, Any]) -> Any:
        """The answer for the next row of the stream. Its label may come next, later or never."""
        predict = self._current.predict
        answer = predict(x)
        if answer is NotImplemented:
            with self._lock:
                return self._learner.predict_slowly(x)
        return answer

    @exclusive
    def learn_many(self, X: Any, y: Any, w: Any = 1.0) -> None:
        """`learn_one` for each row of an array, a data frame or a list of dicts."""
        self._run(X, y, w)

    @exclusive
    def step_many(self, X: Any, y: Any, w: Any = 1.0) -> Any:
        """`predict_one` and then `learn_one` for each row. Returns the predictions."""
        return series_like(self._form_of(X), self._decode(self._run(X, y, w)))

    @exclusive
    def predict_many(self, X: Any) -> Any:
        """What `predict_one` would answer to each row in turn. It changes nothing."""
        return series_like(self._form_of(X), self._decode(self._foresee(X)[0]))

    def novelty_one(self, x: Mapping[Any, Any]) -> float:
        """Over 1 if the row is unfamiliar, as all are at first. It changes nothing."""
        if self._has_window():
            raise samples.refuse_one_sample()
        return float(self._novelty(table_of_dict(x))[0])

    @exclusive
    def novelty_many(self, X: Any) -> Any:
        """`novelty_one` for each row."""
        return series_like(self._form_of(X), self._novelty(self._table_to_answer(X)))

    @exclusive
    def _novelty(self, table: Table) -> Column:
        model = self._learner.model
        if not model:
            return np.full(table.rows, np.inf)
        model.require_novelty()
        return model.assess(self._read(table)).novelty.astype(np.float64)

    @exclusive
    def _has_window(self) -> bool:
        return self._learner.options.settings.window is not None

    def _form_of(self, X: Any) -> Any:
        """Answers for windows don't line up with a table's rows, so they are a plain array."""
        return None if self._has_window() else X

    def _read(self, table: Table, recordings: Any = None) -> Floats:
        sides = samples.Sides.of(table.rows, recordings=recordings)
        return samples.cut(self.model_, encode_rows(self.model_.schema, table), sides).rows

    @exclusive
    def restart_window(self) -> None:
        """The next sample that is learned does not follow on from the last."""
        if (model := self._current.model) and model.settings.window:
            model.lib.dfdt_restart_window(model.c)

    def _run(self, X: Any, y: Any, w: Any) -> Floats:
        table = table_of(X, self._learner.order)
        labels, weights = labels_of(y, table.rows), weights_of(w, table.rows)
        return self._learner.run(table, labels, weights, self._label_name(y, self._learner))

    def _label_name(self, y: Any, learner: Learner) -> str:
        name = getattr(y, "name", None)
        return name if name and isinstance(name, str) and not self.label else learner.options.label

    def _table_to_answer(self, X: Any, depth: int = 0) -> Table:
        """`depth` counts the calls between the public method and this one."""
        learner = self._learner
        table = table_of(X, learner.order)
        if table.columns and learner.order and table.columns.keys().isdisjoint(learner.order):
            warnings.warn(
                f"X has none of the model's features, {listing(learner.order)}. All are missing.",
                stacklevel=4 + depth,
            )
        return table

    def _foresee(self, X: Any, with_probabilities: bool = False) -> tuple[Floats, Floats]:
        learner = self._learner
        table = self._table_to_answer(X, depth=1)
        classes = learner.model and learner.model.schema.classes
        if not learner.model:
            return np.full(table.rows, np.nan, np.float32), np.empty((table.rows, 0), np.float32)
        rows = self._read(table)
        shares = np.empty(
            (len(rows), classes.capacity if classes and with_probabilities else 0), np.float32
        )
        return learner.stream.foresee(rows, shares if shares.size else None), shares

    def _decode(self, answers: Floats) -> Column:
        raise NotImplementedError

    @property
    @exclusive
    def model_(self) -> Model:
        """The model itself, with its `schema`, `stats()` and `plan`. Growth replaces it."""
        model = (self._learner if self.schema else self._current).model
        if model is None:
            raise UntrainedError("There is no model yet. Learn a row first, or give a schema.")
        return model

    @exclusive
    def drop_spare_features(self) -> None:
        """Learn every row again without the spare columns, which a data file would lack."""
        if any(map(growth.is_spare, self.model_.schema.features)):
            schema = growth.without_spares(self.model_.schema)
            self._learner.rebuild(schema, "To drop spare features the rows must be learned again")

    @exclusive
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
        """Go on from a .dfdt file: one that `save`, `toolchain train` or `toolchain pull` wrote."""
        model = Model.load(path)
        cls._check_task(model.schema)
        overrides = dict(model.settings.overrides)
        window: dict[str, Any] = {
            name: overrides.pop(name, None) for name in samples.WINDOW_PARAMETERS
        }
        estimator = cls(
            **window,
            ram=model.ram,
            algorithm=model.settings.algorithm,
            settings=overrides or None,
            schema=copy.deepcopy(model.schema),
        )
        estimator._current = Learner(estimator._options(), estimator._lock, model)
        return estimator


def _listed(parameters: Mapping[str, Any], name: str) -> list[Any]:
    values = parameters.get(name)
    if isinstance(values, str) or not isinstance(values, Iterable | None):
        raise UserError(f"{name} can't be {values!r}. Give a list, such as [{values!r}].")
    return [] if values is None else list(values)


def whole_number(value: Any, name: str, least: int) -> int:
    if type(plain(value)) is not int or not least <= value <= MAX_FEATURES:
        raise UserError(
            f"{name} can't be {value!r}. Give a whole number from {least} to {MAX_FEATURES:,}."
        )
    return int(value)
