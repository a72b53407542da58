"""Row ids and clocks, which say where a row is and nothing about it.

A column of numbers is taken for one only if its values say so, and its name too if it has one.
"""

import math
import re
from collections import Counter

import numpy as np
from numpy.typing import NDArray

from dfdt.data.inference.cells import Values

ROW_ID = "a row id"
TIMESTAMP = "a timestamp"
EVEN_STEPS = "a clock or a counter, since it rises in even steps"
UNIQUE = "an id or free text, since its values hardly repeat"

_ID = re.compile(r"(?i:(.*[_ .])?id|unnamed: 0|__index_level_\d+__)|.*[a-z]I[Dd]")
_COUNTER = re.compile(
    r"(row|sample|record|line|packet|frame|entry|reading|scan|seq|sequence|loop)"
    r"[_ .]?(no\.?|nr|num|number|index|idx|count|counter|#)?"
    r"|index|idx|no\.?|nr\.?|#|count(er)?|cnt",
    re.IGNORECASE,
)
_CLOCK_UNIT = r"([_ ]*[(\[]?(s|secs?|seconds|ms|msec|millis|us|µs|micros|ns|min|utc)[)\]]?)?"
_CALENDAR = re.compile(
    rf"((unix|epoch)[_ ]?(time|timestamp)?|time[_ ]?stamp|date([_ ]?time)?|ts){_CLOCK_UNIT}",
    re.IGNORECASE,
)
_STOPWATCH = re.compile(
    r"((up|run|elapsed|rel|relative|device|host|sample|log)?[_ ]?time|(\w+[_ ])?elapsed"
    r"|.*timestamp.*|stamp|time[_ ]since[_ ](start|boot).*"
    r"|millis|micros|(milli|micro)?seconds|secs?|ms|ticks?|clock|x_value|x-axis|t(?=[_ (\[]))"
    + _CLOCK_UNIT,
    re.IGNORECASE,
)

_TICKS_A_SECOND = {
    r"ms|millis|(.*[_ (\[]|time(stamp)?)ms[)\]]?": 1e3,
    r"micros|(.*[_ (\[]|time(stamp)?)us[)\]]?": 1e6,
    r".*[_ (\[]ns[)\]]?": 1e9,
    r"seconds(_elapsed)?|.*[_ (\[](s|sec|seconds)[)\]]?": 1,
}

_NEARLY_ALL = 0.9
_ROWS_FOR_A_TREND = 3
_STEPS_OF_A_CLOCK = 20
_ROWS_TO_RULE_OUT_CHANCE = 50
_LEAST_SERIAL_DATE = 10_000  # in days since 1900, as spreadsheets count
_LEAST_UNIX_TIME = 1e9


def hardly_repeat(counts: Counter[str]) -> bool:
    return counts.total() >= _ROWS_TO_RULE_OUT_CHANCE and len(counts) > 0.9 * counts.total()


def _rises_evenly(values: Values) -> bool:
    steps = np.diff(values)
    if len(steps) < _STEPS_OF_A_CLOCK or np.mean(steps > 0) < _NEARLY_ALL:
        return False
    usual = np.median(steps)
    return bool(np.mean(np.abs(steps - usual) < usual / 2) >= _NEARLY_ALL)


def _rate_of(name: str, steps: NDArray[np.float64]) -> float | None:
    """Samples a second, if a clock's steps are even and its unit is plain."""
    usual = float(np.median(steps))
    even = steps[np.abs(steps - usual) < usual / 2]
    units = (ticks for unit, ticks in _TICKS_A_SECOND.items() if re.fullmatch(unit, name.lower()))
    ticks = next(units, 1 if usual < 1 else None)
    is_even = len(even) >= _NEARLY_ALL * len(steps)
    return float(f"{ticks / even.mean():.4g}") if ticks and is_even else None


class Identifier:
    def __init__(
        self, name: str, unnamed_first: bool, has_header: bool, has_samples: bool = False
    ) -> None:
        """A clock or a counter may start again, with each recording or when a device restarts."""
        self._name, self._has_samples = name, has_samples
        self._rises = self._falls = 0
        self.sample_rate: float | None = None
        # pandas and R leave the name of their index blank.
        self._id = bool(_ID.fullmatch(name)) or (unnamed_first and has_header)
        self._counter = self._id or bool(_COUNTER.fullmatch(name))
        self._calendar = bool(_CALENDAR.fullmatch(name))
        self._clock = self._calendar or bool(_STOPWATCH.fullmatch(name))
        self._clock |= has_samples and name.lower() == "t"
        self._unnamed = unnamed_first
        self._ticks = not has_header  # with no name to go by, only even steps show a clock
        self._rows = 0
        self._last = math.nan
        self._least = self._least_step = math.inf
        self._whole_and_distinct = self._counts_by_one = True

    def follow(self, values: Values) -> None:
        if self._ticks and not self._rows:
            self._ticks = _rises_evenly(values)
        if not (self._counter or self._clock or self._unnamed or self._ticks):
            return
        values = values.astype(float)
        steps = np.diff(values, prepend=self._last) if self._rows else np.diff(values)
        if self._has_samples and self._clock and not self._rows and len(steps):
            self.sample_rate = _rate_of(self._name, steps)
        self._rises += int((steps > 0).sum())
        self._falls += int((steps < 0).sum())
        # A missing value makes these NaN, and so fails every test.
        self._least = values.min(initial=self._least)
        self._least_step = steps.min(initial=self._least_step)
        self._counts_by_one &= bool((steps == 1).all())
        # Only within a chunk, to keep memory flat.
        self._whole_and_distinct &= len(np.unique(values[values % 1 == 0])) == len(values)
        self._last = values[-1]
        self._rows += len(values)

    def judge_numbers(self) -> str | None:
        if self._rows < _ROWS_FOR_A_TREND:
            return None
        rises, many = self._least_step > 0, self._rows >= _ROWS_TO_RULE_OUT_CHANCE
        mostly_rises = many and self._rises > _NEARLY_ALL * (self._rises + self._falls)
        restarts = self._has_samples or self._rises > _NEARLY_ALL * self._rows
        if restarts and mostly_rises and (self._clock or self._counter):
            return TIMESTAMP if self._clock else ROW_ID
        if self._whole_and_distinct and ((self._counter and rises) or (self._id and many)):
            return ROW_ID
        if self._unnamed and many and self._counts_by_one and self._least in (0, 1):
            return ROW_ID
        if self._ticks and self._rises > _NEARLY_ALL * self._rows:
            return EVEN_STEPS
        dates_in_order = self._least_step >= 0 and self._least > _LEAST_SERIAL_DATE
        if self._clock and (rises or dates_in_order):
            return TIMESTAMP
        return TIMESTAMP if self._calendar and self._least > _LEAST_UNIX_TIME else None

    def judge_names(self, counts: Counter[str]) -> str | None:
        if self._id and len(counts) == counts.total() >= _ROWS_FOR_A_TREND:
            return ROW_ID
        return UNIQUE if hardly_repeat(counts) else None
