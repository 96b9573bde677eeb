"""The distributions that a quantity's tests and intervals are referred to."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import special
from scipy.linalg import lapack

from oddsladder.core.arrays import Array, spreads_of
from oddsladder.core.significance import Test, f_test
from oddsladder.data.design import Design
from oddsladder.engine.newton import cholesky

_SINGULAR = "The variance of what is tested is singular: too few rows or clusters bear on it."


@dataclass(frozen=True)
class Reference:
    df: float | None = None  # of t and F; None for the normal and chi-square
    is_adjusted: bool = False  # F allows for the covariance being estimated on those df, as Hotelling's does
    rank: int | None = None  # the most constraints that the covariance can test at once

    @classmethod
    def of(cls, design: Design) -> Self:
        return cls(design.df, design.df is not None, design.rank if design.spec.is_sandwich else None)

    def scaled(self, wald: Array, constraints: Array) -> tuple[Array, Array | None, Array]:
        """From Wald statistics to the statistics that are shown, their second degrees of freedom, and p-values."""
        if self.df is None:
            return wald, None, special.chdtrc(constraints, wald)
        df2 = self.df - constraints + 1 if self.is_adjusted else self.df + 0 * constraints
        statistic = wald * df2 / (constraints * self.df)
        return statistic, df2, special.fdtrc(constraints, df2, statistic)

    def wald(self, values: Array, covariance: Array) -> Test:
        """That the values are all zero."""
        count = len(values)
        if not count:
            return Test(reason="There is nothing to test.")
        if self.rank is not None and count > self.rank:
            reason = f"The design's clusters can test at most {self.rank} constraints at once, and this has {count}."
            return Test(df=count, reason=reason)
        spread = spreads_of(covariance)
        lower = cholesky(covariance / spread / spread[:, None], 1e-6)
        if lower is None or not np.isfinite(values).all():
            return Test(df=count, reason=_SINGULAR)
        whitened = lapack.dtrtrs(lower, values / spread, lower=True)[0]
        statistic, df2, p_value = self.scaled(whitened @ whitened, np.array(count))
        return Test(float(statistic), count, float(p_value), None if df2 is None else df2.item())

    def critical(self, alpha: float, constraints: int) -> float:
        """The Wald statistic whose p-value is alpha."""
        if self.df is None:
            return float(special.chdtri(constraints, alpha))
        df2 = self.df - constraints + 1 if self.is_adjusted else self.df
        return float(special.fdtri(constraints, df2, 1 - alpha) * constraints * self.df / df2)


def working_test(values: Array, modelled: Array, covariance: Array, df: int) -> Test:
    """Rao and Scott's test that the values are zero. It inverts their model-based variance, and not the design's,
    so it keeps its size and power when there are many values and few clusters.
    """
    spread = spreads_of(modelled)
    try:
        whiten = np.linalg.inv(np.linalg.cholesky(modelled / spread / spread[:, None])) / spread
    except np.linalg.LinAlgError:
        return Test(df=len(values), reason=_SINGULAR)
    effects = whiten @ covariance @ whiten.T
    if not (trace := float(np.trace(effects))) > 1e-10 or df < 2:
        return Test(df=len(values), reason=_SINGULAR)
    # The noise in an estimated variance makes its eigenvalues look more uneven than they are.
    squares = (float((effects**2).sum()) - trace**2 / df) * df**2 / ((df - 1) * (df + 2))
    effective = trace**2 / max(squares, trace**2 / len(values))
    return f_test(float(((whiten @ values) ** 2).sum()) / trace, effective, effective * df)
