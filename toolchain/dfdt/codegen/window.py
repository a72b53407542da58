"""The window stage: what can be measured of a window of samples, and the sizes that its C needs."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property
from itertools import combinations, pairwise
from typing import NamedTuple

import numpy as np

from dfdt.schema import Kind

# Bands widen towards high frequencies as this power of their number.
BAND_WARP = 1.5
# Each signal is correlated with at most so many of those after it.
MOST_PARTNERS = 7
NO_FLOOR = float(np.finfo(np.float32).min)


class MeasureKind(IntEnum):
    MEAN, DEVIATION, STEP, MINIMUM, MAXIMUM = range(5)
    CROSSINGS, SKEW, KURTOSIS, BAND, CORRELATION, UNUSED = range(5, 11)


class Measure(NamedTuple):
    """As dfdt_measure_t."""

    floor: float
    kind: int
    signal: int
    first: int = 0
    end: int = 0

    @property
    def is_log_of_size(self) -> bool:
        return self.kind in (MeasureKind.DEVIATION, MeasureKind.STEP, MeasureKind.BAND)


UNUSED = Measure(NO_FLOOR, MeasureKind.UNUSED, 0)


@dataclass(frozen=True)
class WindowShape:
    """A row is the `measures`, and then the latest value of each channel that is not a number."""

    length: int
    hop: int
    kinds: tuple[Kind, ...]  # of the channels
    measures: int

    kinds_of_measure = tuple(kind.name for kind in MeasureKind)

    @property
    def channels(self) -> int:
        return len(self.kinds)

    @cached_property
    def signals(self) -> list[int]:
        return [channel for channel, kind in enumerate(self.kinds) if kind is Kind.NUMERIC]

    @cached_property
    def passed(self) -> list[int]:
        return [channel for channel, kind in enumerate(self.kinds) if kind is not Kind.NUMERIC]

    @property
    def fft(self) -> int:
        return 1 << (self.length - 1).bit_length()

    @property
    def lanes(self) -> int:
        return math.gcd(self.length, 4)

    @cached_property
    def candidates(self) -> list[Measure]:
        """All that can be measured, in the order that the C wants them."""
        bins, bands = self.fft // 2, round(math.sqrt(self.length))
        edges = sorted(
            {1 + round((bins - 1) * (at / bands) ** BAND_WARP) for at in range(bands + 1)}
        )
        signals = range(len(self.signals))
        measures = []
        for signal in signals:
            measures += [Measure(NO_FLOOR, kind, signal) for kind in range(MeasureKind.BAND)]
            measures += [Measure(NO_FLOOR, MeasureKind.BAND, signal, *b) for b in pairwise(edges)]
        pairs = (pair for pair in combinations(signals, 2) if pair[1] - pair[0] <= MOST_PARTNERS)
        return measures + [Measure(NO_FLOOR, MeasureKind.CORRELATION, *pair) for pair in pairs]

    @property
    def first_measures(self) -> list[Measure]:
        """Where the desk has not chosen: the plainest kinds, and an even spread of the rest."""
        candidates = self.candidates

        def rank(at: int) -> float:
            kind = candidates[at].kind
            return kind if kind <= MeasureKind.STEP else MeasureKind.MINIMUM + at * 0.618034 % 1

        return [
            candidates[at]
            for at in sorted(sorted(range(len(candidates)), key=rank)[: self.measures])
        ]

    @cached_property
    def taper(self) -> list[float]:
        return _rounded(np.sin(np.pi * (np.arange(self.length) + 0.5) / self.length) ** 2)

    @property
    def power_scale(self) -> float:
        """The C's bins are twice their size, and stand for their mirrors too."""
        return 2 / 4 / self.fft / (3 / 8 * self.length)

    @property
    def spans(self) -> list[int]:
        """The sizes into which the FFT splits by fours, before its last step."""
        return [4**power for power in range(self.fft.bit_length() // 2 - 2, 0, -1)]

    @property
    def starts_with_halves(self) -> bool:
        """Its points are not a power of 4."""
        return self.fft.bit_length() % 2 == 1

    def turns(self, span: int) -> list[list[float]]:
        angles = np.outer([2, 1, 3], np.arange(span)) * np.pi / (2 * span)
        return [_rounded(part(quarter)) for quarter in angles for part in (np.cos, np.sin)]

    @property
    def cosines(self) -> list[float]:
        return _rounded(np.cos(np.linspace(0, np.pi, self.fft // 2, endpoint=False)))

    @property
    def sines(self) -> list[float]:
        return _rounded(np.sin(np.linspace(0, np.pi, self.fft // 2, endpoint=False)))

    @property
    def places(self) -> list[int]:
        bits = self.fft.bit_length() - 2
        return [int(f"{at:0{bits}b}"[::-1], 2) for at in range(self.fft // 2)]

    def name_of(self, measure: Measure, channels: Sequence[str], rate: float | None) -> str:
        """`rate` is in samples a second."""
        name, kind = channels[self.signals[measure.signal]], MeasureKind(measure.kind)
        if kind is MeasureKind.UNUSED:
            return "(unused)"
        if kind is MeasureKind.CORRELATION:
            return f"{name} with {channels[self.signals[measure.first]]} (correlation)"
        if kind is MeasureKind.BAND:
            per_bin = rate / self.fft if rate else self.length / self.fft
            low, high = ((at - 0.5) * per_bin for at in (measure.first, measure.end))
            return f"{name} at {low:.4g} to {high:.4g} {'Hz' if rate else 'cycles a window'} (log2)"
        is_logarithm = measure.is_log_of_size or kind is MeasureKind.KURTOSIS
        return f"{name} {kind.name.lower()}{' (log2)' if is_logarithm else ''}"


def _rounded(values: Iterable[float]) -> list[float]:
    """Clear of the last digits, in which one machine's sine differs from another's."""
    return [round(float(value), 9) for value in values]
