"""A decision tree that keeps learning on a microcontroller, in a fixed number of bytes."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from dfdt.errors import UserError
    from dfdt.estimators.anomaly import DFDTAnomalyDetector
    from dfdt.estimators.classifier import DFDTClassifier
    from dfdt.estimators.regressor import DFDTRegressor
    from dfdt.schema import Feature, Kind, Schema, Vocabulary

__all__ = [
    "DFDTAnomalyDetector",
    "DFDTClassifier",
    "DFDTRegressor",
    "Feature",
    "Kind",
    "Schema",
    "UserError",
    "Vocabulary",
]

# Imported on first use, so that the command line starts fast.
_MODULES = {
    "DFDTAnomalyDetector": "estimators.anomaly",
    "DFDTClassifier": "estimators.classifier",
    "DFDTRegressor": "estimators.regressor",
    "UserError": "errors",
    **dict.fromkeys(("Feature", "Kind", "Schema", "Vocabulary"), "schema"),
}


def __getattr__(name: str) -> object:
    if name not in _MODULES:
        raise AttributeError(f"module 'dfdt' has no attribute {name!r}")
    return getattr(import_module(f"dfdt.{_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return [*globals(), *__all__]
