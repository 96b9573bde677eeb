"""Intervals for a freed slope that allow for its own test having rejected."""

from dataclasses import replace

import numpy as np
from scipy.special import log_ndtr

from oddsladder.core.arrays import Array
from oddsladder.core.significance import critical_value
from oddsladder.inference.variance.estimator import Inferred


def searched_intervals(slopes: Inferred, splits: int, alpha: float, confidence: float) -> list[tuple[float, float]]:
    """`slopes` are those of columns that were tested together, column by column and split by split.

    Holding the part of their differences that is independent of one slope, the Wald statistic is a quadratic in that
    slope. Its estimate is therefore normal, with a gap cut out where the test would not have rejected.
    """
    values, covariance, reference = slopes.values, slopes.covariance, slopes.reference
    if slopes.degrees is not None:  # imputing can leave fewer than the design has
        reference = replace(reference, df=float(np.min(slopes.degrees)))
    errors = np.sqrt(np.diag(covariance))
    if not (errors > 0).all():
        return [(np.nan, np.nan)] * len(values)
    contrasts = np.kron(np.eye(len(values) // splits), np.diff(np.eye(splits), axis=0))
    whiten = np.linalg.solve(np.linalg.cholesky(contrasts @ covariance @ contrasts.T), contrasts)
    differences, pulls = whiten @ values, whiten @ covariance / errors
    critical = reference.critical(alpha, len(contrasts))
    excess = max(float(differences @ differences) - critical, 1e-9)
    stretch = critical_value(confidence, reference.df) / critical_value(confidence, None)
    if reference.df is not None:  # a test also rejects more often when its variance came out small
        stretch *= np.sqrt(1 + critical / reference.df)
    intervals = []
    for value, error, pull in zip(values, errors, pulls.T, strict=True):
        # In standard errors from the estimate, the statistic exceeds its critical value by excess + 2bt + at².
        a, b = max(float(pull @ pull), 1e-300), float(pull @ differences)
        reach = np.sqrt(max(b * b - a * excess, 0))
        gap = (np.array([-abs(b) - reach, -abs(b) + reach]) / a).clip(-1e3) / stretch if reach else np.zeros(2)
        ends = _invert(gap, confidence) * stretch * error * (1 if b >= 0 else -1)
        intervals.append((value + ends.min(), value + ends.max()))
    return intervals


def _invert(gap: Array, confidence: float) -> Array:
    """The means under which zero is each tail's quantile of a unit normal that lacks this gap below zero."""
    tails, low, high = np.array([1 - confidence, 1 + confidence]) / 2, np.full(2, gap[0] - 10), np.full(2, 10.0)
    for _ in range(50):
        mean = (low + high) / 2
        above = log_ndtr(mean) - np.logaddexp(log_ndtr(gap[0] - mean), log_ndtr(mean - gap[1]))
        low, high = np.where(above < np.log(tails), [mean, high], [low, mean])
    return (low + high) / 2
