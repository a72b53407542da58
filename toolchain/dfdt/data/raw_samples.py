"""Whether a table's rows look like the raw samples of a signal."""

import numpy as np

from dfdt.data.table import Table
from dfdt.schema import Kind

MOST_CHANNELS, MOST_CELLS = 16, 2_000_000
SHORTEST_RUN = 64  # of three in four runs of one label
# Of steps, those in which a channel that swings crosses its mean in the run.
LEAST_CROSSINGS = 0.04
# A sorted table has runs too, but its rows owe nothing to their neighbours and its levels differ.
LEAST_MEMORY, LEAST_SHARE_WITHIN = 0.2, 0.9


def look_like_samples(table: Table) -> bool:
    """Long runs of one class, and a few channels that swing within them."""
    channels = table.schema.columns_of(Kind.NUMERIC)
    if table.schema.task != "classify" or not 0 < len(channels) <= MOST_CHANNELS:
        return False
    batches, cells = [], 0
    for x, y in table.batches():
        known = np.isfinite(y) & np.isfinite(x[:, channels]).all(axis=1)
        batches.append((x[known][:, channels], y[known]))
        if (cells := cells + len(y) * len(channels)) > MOST_CELLS:
            break
    x, y = map(np.concatenate, zip(*batches, strict=True))
    starts = np.flatnonzero(np.diff(y, prepend=-1))
    lengths = np.diff(starts, append=len(y))
    if len(lengths) < 2 or np.quantile(lengths, 0.25) < SHORTEST_RUN:
        return False
    means = np.add.reduceat(x, starts, dtype=float) / lengths[:, None]
    swings = x - np.repeat(means, lengths, axis=0)
    within, products = np.mean(swings**2, axis=0), swings[1:] * swings[:-1]
    has_memory = np.abs(products.mean(axis=0)) > LEAST_MEMORY * within
    crosses = np.mean(products < 0, axis=0) >= LEAST_CROSSINGS
    levels_tell_nothing = (within >= LEAST_SHARE_WITHIN * x.var(axis=0, dtype=float))[crosses].all()
    return bool(np.mean(crosses & (has_memory | levels_tell_nothing)) >= 0.5)
