"""Calls from several threads take turns."""

from array import array
from collections.abc import Callable
from functools import wraps
from threading import RLock
from typing import Any, TypeVar, cast

Method = TypeVar("Method", bound=Callable[..., Any])


class Turns:
    """A lock that can be nested, and that C can see.

    Taking any lock would halve the speed of row-by-row calls. They run in C under the
    interpreter's own lock instead, and step back while `depth` is not 0.
    """

    def __init__(self) -> None:
        self._lock = RLock()
        self.depth = array("i", [0])

    def __enter__(self) -> None:
        self._lock.acquire()
        self.depth[0] += 1

    def __exit__(self, *exception: object) -> None:
        self.depth[0] -= 1
        self._lock.release()


def exclusive(method: Method) -> Method:
    """The method runs with its object's `_lock` held."""

    @wraps(method)
    def in_turn(self: Any, *arguments: Any, **keywords: Any) -> Any:
        with self._lock:
            return method(self, *arguments, **keywords)

    return cast(Method, in_turn)
