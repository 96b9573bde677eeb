"""A test's result, and the reference distributions."""

import math
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
from scipy import special

from oddsladder.core.arrays import Array


@dataclass(frozen=True)
class Test:
    statistic: float = math.nan
    df: float | None = None
    p_value: float = math.nan
    df2: float | None = None
    reason: str = ""  # why it could not be computed

    @property
    def exists(self) -> bool:
        return not math.isnan(self.p_value)

    def row(self) -> dict[str, Any]:
        return asdict(self)


def chi_square(statistic: float, df: int) -> Test:
    return Test(max(statistic, 0.0), df, float(special.chdtrc(df, max(statistic, 0.0))))


def f_test(statistic: float, df: float, df2: float) -> Test:
    return Test(statistic, df, float(special.fdtrc(df, df2, statistic)), df2)


def boundary_test(statistic: float, df: int) -> Test:
    """An equal mixture of chi-squares on df - 1 and df: exact for one variance at zero, cautious for several."""
    if statistic < 1e-6:
        return Test(0.0, df, 1.0)
    fewer = special.chdtrc(df - 1, statistic) if df > 1 else 0.0
    return Test(statistic, df, float(fewer + special.chdtrc(df, statistic)) / 2)


def two_sided(statistic: Array, df: Array | float | None) -> Array:
    return np.asarray(2 * (special.ndtr(-np.abs(statistic)) if df is None else special.stdtr(df, -np.abs(statistic))))


def critical_values(confidence: float, df: Array | float | None) -> Array:
    share = (1 + confidence) / 2
    return np.asarray(special.ndtri(share) if df is None else special.stdtrit(df, share))


def critical_value(confidence: float, df: float | None) -> float:
    return float(critical_values(confidence, df))


def pooled_degrees(share: Array, between: Array | float, complete: float | None) -> Array:
    """Barnard and Rubin's. `share` of the variance is from the imputing, which alone would give `between` df."""
    inverse = 1 / np.asarray(between)
    if complete is not None:
        inverse = inverse + (complete + 3) / ((complete + 1) * complete * (1 - share))
    return np.asarray(1 / np.maximum(inverse, 1e-9))


def bonferroni(p_values: list[float]) -> list[float]:
    from statsmodels.stats.multitest import multipletests  # slow to load, so callers go through the helper process

    return [*map(float, multipletests(p_values, method="bonferroni")[1])] if p_values else []


def between(values: Array) -> Array:
    """What imputing adds to the covariance, from (imputations, values)."""
    centred = values - values.mean(axis=0)
    return np.asarray(centred.T @ centred * (1 + 1 / len(values)) / (len(values) - 1))
