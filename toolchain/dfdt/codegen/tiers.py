"""A learner that starts unoptimised, as that compiles five times as fast and gives the same bits.

A schema that grows passes through many shapes, and most see too few rows to repay optimising.
"""

import threading
from functools import cache

from dfdt.codegen import native
from dfdt.codegen.plan import BytePlan

# Work is counted in values. This much takes about as long, unoptimised, as optimising does.
WORK_TO_OPTIMISE = 1_000_000
NARROWEST_ROW = 16

# So that a short script also comes to full speed, each run optimises one shape of an earlier run's.
_once_a_run = threading.Semaphore(1)
ROWS_IN_EARNEST = 500


class Tiers:
    """All the models of one plan share it, so their work adds up."""

    def __init__(self, plan: BytePlan) -> None:
        self._plan = plan
        self._rows = 0
        self._recurs = native.is_compiled(plan, optimised=False)
        self._repays = native.is_compiled(plan, optimised=True)

    def repays_optimising(self, rows: int) -> bool:
        """Counts that many more rows."""
        self._rows += rows
        self._repays = (
            self._repays
            or self._rows * max(self._plan.shape.features, NARROWEST_ROW) >= WORK_TO_OPTIMISE
            or (self._recurs and self._rows >= ROWS_IN_EARNEST and _once_a_run.acquire(False))
        )
        return self._repays


@cache
def tiers_of(plan: BytePlan) -> Tiers:
    return Tiers(plan)
