"""Several imputations' fits as one estimator, by Rubin's rules."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from oddsladder.core.arrays import Array
from oddsladder.core.significance import Test, between, f_test, pooled_degrees
from oddsladder.engine.model import Model
from oddsladder.engine.solution import Solution
from oddsladder.engine.solve import solve_once
from oddsladder.inference.variance.estimator import PLAIN, Estimate, Inferred, Linearised, Scale
from oddsladder.inference.variance.reference import Reference
from oddsladder.results.reasons import Reason

NOT_POOLED = "Likelihood ratios, AIC and BIC are not pooled over imputations; the Wald tests are."


def pooled_test(values: Array, within: Array, reference: Reference) -> Test:
    """Li, Raghunathan and Rubin's D1, with Barnard and Rubin's limit on its df where the complete data have one."""
    (count, size), complete = values.shape, reference.wald(values.mean(axis=0), within)
    if not complete.exists:
        return complete
    spread = np.sqrt(np.diag(within))
    rise = float(np.trace(np.linalg.solve(within / spread / spread[:, None], between(values / spread)))) / size
    rise, spare = max(rise, 1e-12), size * (count - 1)
    df = spare * (1 + 1 / size) * (1 + 1 / rise) ** 2 / 2
    if spare > 4:
        df = 4 + (spare - 4) * (1 + (1 - 2 / spare) / rise) ** 2
    statistic = complete.statistic / (size if complete.df2 is None else 1) / (1 + rise)
    return f_test(statistic, size, float(pooled_degrees(np.asarray(rise / (1 + rise)), df, complete.df2)))


@dataclass(frozen=True)
class PooledInferred(Inferred):
    parts: tuple[Inferred, ...] = ()
    scale: Scale = PLAIN

    @classmethod
    def of(cls, parts: Sequence[Inferred], scale: Scale = PLAIN) -> Self:
        values, first = scale.mean(np.array([part.values for part in parts])), parts[0]
        return cls(values, first.jacobian, first.inner, first.reference, None, tuple(parts), scale)

    def __getitem__(self, rows: Any) -> Self:
        return self.of([part[rows] for part in self.parts])

    def mapped(self, matrix: Array) -> Self:
        return self.of([part.mapped(matrix) for part in self.parts])

    def differences(self, later: Array, first: Array) -> Self:
        return self.of([part.differences(later, first) for part in self.parts])

    def on_scale(self, scale: Scale) -> Self:
        return self.of(self.parts, scale)

    @property
    def _every(self) -> Array:
        return np.array([part.values for part in self.parts])

    @property
    def _within(self) -> Array:
        return np.asarray(sum(part.covariance for part in self.parts) / len(self.parts))

    @property
    def covariance(self) -> Array:
        return self._within + between(self._every)

    @cached_property
    def _variances(self) -> tuple[Array, Array]:
        """In all, and the share of that which is from the imputing."""
        within = np.mean([(part.errors * self.scale.slope(part.values)) ** 2 for part in self.parts], axis=0)
        added = (1 + 1 / len(self.parts)) * self.scale.there(self._every).var(axis=0, ddof=1)
        return within + added, np.where(added > 0, added / (within + added), 0).clip(0, 1 - 1e-9)

    @property
    def errors(self) -> Array:
        return np.sqrt(self._variances[0]) / self.scale.slope(self.values)

    @property
    def degrees(self) -> Array:
        share = np.nan_to_num(self._variances[1])
        return pooled_degrees(share, (len(self.parts) - 1) / np.maximum(share, 1e-9) ** 2, self.reference.df)

    @property
    def missing_information(self) -> Array:
        share = self._variances[1]
        return share + (1 - share) * 2 / (self.degrees + 3)

    def test(self) -> Test:
        return pooled_test(self._every, self._within, self.reference)


@dataclass(frozen=True)
class Pooled:
    """Its model, and its solution's parameters, are the first data set's; its status is the worst."""

    fits: list[Estimate]
    solution: Solution
    likelihood_objection = NOT_POOLED

    @classmethod
    def of(cls, fits: list[Estimate]) -> Self:
        ranks = [("ok", "boundary", "crossing", "not_estimable").index(fit.solution.status) for fit in fits]
        worst = fits[int(np.argmax(ranks))].solution
        reasons = worst.reasons
        if 0 < (count := ranks.count(max(ranks))) < len(fits):
            reasons += (Reason("imputation", {"count": count, "of": len(fits)}),)
        culprits = tuple(sorted({column for fit in fits for column in fit.solution.culprits}))
        base = fits[0].solution if worst.exists else worst
        marks: dict[str, Any] = {"status": worst.status, "reasons": reasons, "crossing_rows": worst.crossing_rows}
        return cls(fits, replace(base, **marks, culprits=culprits, loglik=np.nan))

    @property
    def model(self) -> Model:
        return self.fits[0].model

    def quantity(self, of: Callable[[Estimate], Linearised]) -> Inferred:
        return PooledInferred.of([fit.quantity(of) for fit in self.fits])

    def each(self, change: Callable[[Estimate], Estimate]) -> Self:
        return self.of([change(fit) for fit in self.fits])

    def marked(self, solution: Solution) -> Self:
        return replace(self, solution=solution)

    def freeing(self, columns: Collection[int]) -> Self:
        return self.each(lambda fit: fit.freeing(columns))


Fits = Estimate | Pooled


def pooled(fits: list[Estimate]) -> Fits:
    return fits[0] if len(fits) == 1 else Pooled.of(fits)


def estimate(models: list[Model]) -> Fits:
    """Of one model on each data set. The later ones start from the first's maximum, and keep its quadrature."""
    first = Estimate.of(models[0])
    if len(models) > 1 and (not first.solution.exists or first.solution.held is not None):
        return Pooled.of([first, *map(Estimate.of, models[1:])])
    return pooled(
        [first, *(Estimate.of(model, solve_once(model, [first.theta], first.solution.points)) for model in models[1:])]
    )
