"""Being told to stop, without losing the rows and labels that are still on their way."""

import signal
from contextlib import ExitStack
from typing import Self

_STOPS = [stop for stop in signal.Signals if stop.name in {"SIGINT", "SIGTERM", "SIGHUP"}]


class Leaving(ExitStack):
    """In this block the first signal to stop is a KeyboardInterrupt, and later ones are nothing.

    A closed terminal sends several, and the second must not cut the saving short.
    """

    def __enter__(self) -> Self:
        self._has_begun = False
        for stop in _STOPS:
            is_under_nohup = stop.name == "SIGHUP" and signal.getsignal(stop) == signal.SIG_IGN
            if not is_under_nohup:
                self.callback(signal.signal, stop, signal.signal(stop, self._interrupt))
        return self

    def begin(self) -> None:
        self._has_begun = True

    def _interrupt(self, *_: object) -> None:
        if not self._has_begun:
            self.begin()
            raise KeyboardInterrupt
