"""The axes of a chart."""

import math
from dataclasses import dataclass

_MOST_STEPS = 6


@dataclass(frozen=True)
class Axis:
    """Values from `low` to `high`, drawn from the pixel `start` to the pixel `end`."""

    low: float
    high: float
    start: float
    end: float
    is_share: bool = False

    def at(self, value: float) -> float:
        along = (value - self.low) / (self.high - self.low)
        return round(self.start + along * (self.end - self.start), 1)

    @property
    def ticks(self) -> list[tuple[float, str]]:
        """The pixel and the label of each round value."""
        step = _round_step(self.high - self.low)
        multiples = range(
            math.ceil(self.low / step - 1e-6), math.floor(self.high / step + 1e-6) + 1
        )
        return [(self.at(n * step), self._label(n * step)) for n in multiples]

    def _label(self, value: float) -> str:
        return f"{value * 100:.6g}%" if self.is_share else f"{value:,.10g}"


def round_range(low: float, high: float) -> tuple[float, float]:
    """A range with round ends that holds this one, and is never empty."""
    if high <= low:
        high = low + (abs(low) or 1)
    step = _round_step(high - low)
    return math.floor(low / step + 1e-6) * step, math.ceil(high / step - 1e-6) * step


def _round_step(span: float) -> float:
    power = 10.0 ** math.floor(math.log10(span / _MOST_STEPS))
    return next(n * power for n in (1, 2, 5, 10) if n * power * _MOST_STEPS >= span * (1 - 1e-9))
