"""Rows' novelty, taken in the course of a run."""

from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

_PHASES = 2**32
_SAMPLED_ROWS = 1000
_LEAST_SAMPLED_SHARE = 1 / 256


@dataclass
class NoveltyWatch:
    """Looks at that `share` of the rows, each before it is learned."""

    share: float = 1.0
    # For the last batch. It is NaN for a row that was passed over.
    latest: NDArray[np.float32] = field(default_factory=lambda: np.empty(0, np.float32))
    _rows: int = 0

    @classmethod
    def sampling(cls, rows: int) -> Self:
        """Enough of so many rows to tell what share is unfamiliar, at little cost to the run."""
        return cls(min(max(_SAMPLED_ROWS / max(rows, 1), _LEAST_SAMPLED_SHARE), 1.0))

    def for_batch(self, ffi: Any, rows: int) -> Any:
        """The watch_t with which the C fills in `latest`."""
        self.latest = np.full(rows, np.nan, np.float32)
        start = ffi.from_buffer("float[]", self.latest)
        watch = ffi.new("watch_t *", (start, self._rows % _PHASES, int(self.share * (_PHASES - 1))))
        self._rows += rows
        return watch
