"""An estimator gives any quantity's value, covariance and degrees of freedom, and alone knows how."""

from collections.abc import Callable, Collection
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple, Protocol, Self

import numpy as np
from scipy import special

from oddsladder.core.arrays import Array
from oddsladder.core.significance import Test, critical_values, two_sided
from oddsladder.data.design import ScoreChunks
from oddsladder.engine.model import Model
from oddsladder.engine.solution import Solution
from oddsladder.engine.solve import nested_start, scores_at, solve, solve_once
from oddsladder.inference.variance.jackknife import jackknife
from oddsladder.inference.variance.reference import Reference
from oddsladder.inference.variance.replicates import replicate_variance
from oddsladder.results.reasons import Reason
from oddsladder.results.tables import Row

NOT_UNDER_DESIGN = "Likelihood ratios, AIC and BIC are not valid with weights, clusters or robust variances."
NOT_UNDER_PRIOR = "Likelihood ratios, AIC and BIC need a maximum of the likelihood, and this fit is penalised."
LARGE = 50_000  # rows, from which one pass usually leaves a step's fit exact to five digits


def working_tolerance(model: Model) -> float:
    """For a fit that is not one of the analysis's own models."""
    return 3e-5 if len(model.rows) > LARGE else 1e-7


@dataclass(frozen=True)
class Linearised:
    """Functions of the parameters at one fit. A value is NaN where it does not exist."""

    values: Array
    jacobian: Any  # (values, parameters): an array, or anything that can be indexed and multiplied like one


class Scale(NamedTuple):
    """A map to numbers with no bounds, on which an interval is symmetric."""

    there: Callable[[Array], Array]
    slope: Callable[[Array], Array]
    back: Callable[[Array], Array]

    def mean(self, every: Array) -> Array:
        """Over the first axis. At or past the end of the range there is nothing to average, and the lowest shows it."""
        mapped = self.there(every)
        return np.where(np.isfinite(mapped).all(axis=0), self.back(mapped.mean(axis=0)), every.min(axis=0))

    def interval(self, values: Array, margins: Array) -> Array:
        """Its two ends, from the margins on the values' own scale. At the end of the range it has no width."""
        mapped, reach = self.there(values), margins * self.slope(values)
        return np.where(np.isinf(mapped), values, [self.back(mapped - reach), self.back(mapped + reach)])


PLAIN = Scale(np.positive, np.ones_like, np.positive)
LOG = Scale(np.log, np.reciprocal, np.exp)
FISHER = Scale(np.arctanh, lambda x: 1 / (1 - x * x), np.tanh)
LOGIT = Scale(special.logit, lambda x: 1 / (x * (1 - x)), special.expit)


@dataclass(frozen=True)
class Inferred(Linearised):
    inner: Array  # the covariance of the parameters
    reference: Reference
    # A variance below this one rests on what a single cluster informs, of which the design can say nothing.
    floor: Array | None = None

    def __getitem__(self, rows: Any) -> Self:
        return replace(self, values=self.values[rows], jacobian=self.jacobian[rows])

    def mapped(self, matrix: Array) -> Self:
        """Linear combinations of the values."""
        used = np.flatnonzero(matrix.any(axis=0))  # one that is left out may be NaN
        return replace(self, values=matrix[:, used] @ self.values[used], jacobian=matrix[:, used] @ self.jacobian[used])

    def differences(self, later: Array, first: Array) -> Self:
        """Some of the values, minus others."""
        values, jacobian = (each[later] - each[first] for each in (self.values, self.jacobian))
        return replace(self, values=values, jacobian=jacobian)

    @property
    def covariance(self) -> Array:
        covariance = self.jacobian @ (self.jacobian @ self.inner).T
        if self.floor is None:
            return covariance
        return covariance * (np.diag(covariance) >= np.diag(self.jacobian @ (self.jacobian @ self.floor).T))

    @property
    def errors(self) -> Array:
        def variances(inner: Array) -> Array:
            return ((self.jacobian @ inner) * self.jacobian).sum(axis=-1)

        found = variances(self.inner)
        is_lost = np.isnan(self.values) | (self.floor is not None and found < variances(self.floor))
        return np.where(is_lost, np.nan, np.sqrt(np.maximum(found, 0)))

    @property
    def degrees(self) -> Array | float | None:
        """Of each value's t reference; None for the normal."""
        return self.reference.df

    @property
    def missing_information(self) -> Array:
        return np.full(len(self.values), np.nan)

    def on_scale(self, scale: "Scale") -> Self:
        """Where several estimates are pooled, they are averaged on this one."""
        return self

    def margins(self, confidence: float) -> Array:
        return critical_values(confidence, self.degrees) * self.errors

    def test(self) -> Test:
        """That the values are all zero."""
        return self.reference.wald(self.values, self.covariance)

    def rows(self, confidence: float) -> list[Row]:
        values, errors = self.values, self.errors
        statistic = np.where(errors > 0, values / errors, np.nan)
        margin = critical_values(confidence, self.degrees) * errors
        table = [values, errors, statistic, two_sided(statistic, self.degrees), values - margin, values + margin]
        names = ("estimate", "std_error", "statistic", "p_value", "conf_low", "conf_high")
        return [dict(zip(names, cells, strict=True)) for cells in np.transpose(table).tolist()]


class Estimator(Protocol):
    """One fit; or, written the same way, replicates or imputations."""

    @property
    def model(self) -> Model: ...

    @property
    def solution(self) -> Solution: ...

    def quantity(self, of: Callable[["Estimate"], Linearised]) -> Inferred: ...

    def freeing(self, columns: Collection[int]) -> Self:
        """Fitted again with just these slopes free, which are among those that are free now."""


@dataclass(frozen=True)
class Estimate:
    """One fit, with the covariance that its design calls for."""

    model: Model
    solution: Solution
    covariance: Array
    lone: Array | None = None  # the part of it that concerns what a single cluster informs

    @classmethod
    def of(cls, model: Model, solution: Solution | None = None) -> Self:
        solution = solution or solve_once(model)
        if not solution.exists:
            return cls(model, solution, np.zeros((0, 0)))
        design, covariance = model.design, solution.inverse_information()
        if design.is_jackknifed:
            return cls(model, solution, *jackknife(model, solution))
        if design.spec.replicates:
            covariance, failed = replicate_variance(model, solution)
            names = [design.spec.replicates.columns[at] for at in failed]
            reasons = [reason for reason in solution.reasons if reason.code != "replicates"]
            reasons += [Reason("replicates", {"columns": names})] if failed else []
            status = "boundary" if failed and solution.status == "ok" else solution.status
            return cls(model, replace(solution, status=status, reasons=tuple(reasons)), covariance)
        if design.spec.is_sandwich:
            scores = scores_at(model, solution.theta, solution.points)
            covariance = covariance @ design.variance_of_total(scores, model.size) @ covariance
        if model.is_least_squares and not design.spec.is_survey:
            # The small-sample factors of Stata's regress.
            covariance = covariance * (design.n - design.spec.is_sandwich) / (design.n - (model.size - 1))
        return cls(model, solution, covariance)

    @property
    def fits(self) -> list[Self]:
        """One for each data set."""
        return [self]

    def each(self, change: Callable[["Estimate"], "Estimate"]) -> "Estimate":
        """Another estimator of the same sort, from what this makes of each data set's fit."""
        return change(self)

    def marked(self, solution: Solution) -> Self:
        return replace(self, solution=solution)

    @property
    def theta(self) -> Array:
        return self.solution.theta

    @cached_property
    def reference(self) -> Reference:
        design, reference = self.model.design, Reference.of(self.model.design)
        if not self.model.is_least_squares or reference.df is not None:
            return reference
        return replace(reference, df=design.rank if design.spec.cluster else design.n - (self.model.size - 1))

    @property
    def likelihood_objection(self) -> str:
        """Why likelihoods cannot be compared, if they cannot."""
        if self.model.design.spec.is_sandwich:
            return NOT_UNDER_DESIGN
        return NOT_UNDER_PRIOR if self.model.spec.prior else ""

    @cached_property
    def _floor(self) -> Array | None:
        if not self.model.design.spec.is_sandwich:
            return None
        return 1e-13 * self.solution.inverse_information() + (0 if self.lone is None else 20 * self.lone)

    def quantity(self, of: Callable[["Estimate"], Linearised]) -> Inferred:
        found = of(self)
        return Inferred(found.values, found.jacobian, self.covariance, self.reference, self._floor)

    def influences(self, of: Callable[["Estimate"], Linearised]) -> ScoreChunks:
        """How far each row moves a quantity, which is what ties it to one from other rows of the same clusters."""
        bread = of(self).jacobian @ self.solution.inverse_information()
        return ((rows, bread @ scores) for rows, scores in scores_at(self.model, self.theta, self.solution.points))

    def freeing(self, columns: Collection[int]) -> Self:
        outer, inner = self.model, self.model.freeing(columns)
        if not self.solution.exists:
            return self.of(inner)
        if inner.free == outer.free:  # the same fit, now to full precision
            return self.of(inner, solve(inner, [self.theta])) if len(inner.rows) > LARGE or inner.random else self
        tolerance = working_tolerance(inner)
        start = nested_start(outer, self.solution, inner, tolerance)
        # Should the projected start cross for some row's own outcome, these lead back towards one that cannot.
        safe = np.append(inner.family.null_start(inner), start[inner.fixed_size :])
        starts = [start, *(safe + share * (start - safe) for share in (0.9, 0.5, 0.0))]
        return self.of(inner, solve(inner, starts, self.solution.points, tolerance))
