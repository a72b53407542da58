"""River's base classes, where River is installed."""

from importlib import import_module
from importlib.util import find_spec
from typing import Any

_BORROWED = (
    "__or__",
    "__ror__",
    "_repr_html_",
    "_supervised",
    "_unit_test_params",
    "_unit_test_skips",
)


def river_base(kind: str) -> Any:
    """A class whose instances are River's `kind`, such as "Classifier".

    It is registered as one rather than derived from it, because scikit-learn's checks take
    River's `_more_tags` for an obsolete method of their own.
    """
    if not find_spec("river"):
        return object
    base = import_module("river.base")
    members = {name: vars(base.Estimator)[name] for name in _BORROWED}
    members["_tags"] = property(lambda self: set())
    return getattr(base, kind).register(type(f"River{kind}", (base.Base,), members))
