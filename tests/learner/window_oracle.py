"""A window's measures in vectorised NumPy: the tests' oracle, and the benchmark's peer."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from dfdt.codegen.window import MeasureKind


def windows_of(stage, samples):
    """One recording as windows x channels x samples, with what is missing filled in."""
    known = np.isfinite(samples)
    if known.all():
        return sliding_window_view(samples.T.copy(), stage.length, 1)[:, :: stage.hop].swapaxes(
            0, 1
        )
    latest = np.maximum.accumulate(np.where(known, np.arange(len(samples))[:, None], 0))
    held = np.take_along_axis(np.where(known, samples, np.nan), latest, 0)
    windows = sliding_window_view(held, stage.length, 0)[:: stage.hop]
    first = np.take_along_axis(windows, np.isfinite(windows).argmax(-1)[..., None], -1)
    return np.where(np.isnan(windows), first, windows)


@np.errstate(divide="ignore", invalid="ignore")
def rows_of(stage, samples):
    """Every candidate measure and then the other channels, in the precision of `samples`."""
    windows, length = windows_of(stage, samples), stage.length
    x = windows[:, stage.signals] if stage.passed else windows

    def mean_product(a, b):
        return np.einsum("...i,...i->...", a, b) / length

    mean = x.mean(-1)
    swing = x - mean[..., None]
    square, is_above = swing * swing, swing > 0
    variance = square.mean(-1)
    crossings = np.count_nonzero(is_above[..., 1:] != is_above[..., :-1], -1) / length
    plain = {
        MeasureKind.MEAN: mean,
        MeasureKind.DEVIATION: np.log2(variance) / 2,
        MeasureKind.STEP: np.log2(np.abs(np.diff(x)).sum(-1) / length),
        MeasureKind.MINIMUM: x.min(-1),
        MeasureKind.MAXIMUM: x.max(-1),
        MeasureKind.CROSSINGS: np.where(np.isnan(mean), np.nan, crossings),
        MeasureKind.SKEW: mean_product(square, swing) / variance**1.5,
        MeasureKind.KURTOSIS: np.log2(mean_product(square, square) / variance**2),
    }
    taper = np.hanning(2 * length + 1)[1::2].astype(x.dtype)
    spectrum = np.fft.rfft(swing * taper, stage.fft)[..., :-1]
    firsts = sorted({each.first for each in stage.candidates if each.kind == MeasureKind.BAND})
    power = np.add.reduceat(spectrum.real**2 + spectrum.imag**2, firsts, -1)
    bands = np.log2(power * (2 / stage.fft / (taper @ taper))) / 2

    def column(measure):
        one, other = measure.signal, measure.first
        if measure.kind == MeasureKind.BAND:
            return bands[:, one, firsts.index(measure.first)]
        if measure.kind == MeasureKind.CORRELATION:
            covariance = mean_product(swing[:, one], swing[:, other])
            return covariance / np.sqrt(variance[:, one] * variance[:, other])
        return plain[measure.kind][:, one]

    return np.column_stack([*map(column, stage.candidates), windows[:, stage.passed, -1]])
