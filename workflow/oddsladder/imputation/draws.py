"""One variable's imputation model: it is fitted to the observed rows, and draws values for the others.

Every coefficient has a weak normal prior, so a fit exists under separation or collinearity.
"""

from abc import ABC, abstractmethod
from dataclasses import replace
from functools import partial

import numpy as np
from numpy.random import Generator
from scipy import linalg

from oddsladder.core.arrays import Array, totals_by
from oddsladder.data.sample import Sample
from oddsladder.engine.columns import CONSTANT, Encoder
from oddsladder.engine.likelihood import Likelihood
from oddsladder.engine.links import LOGIT
from oddsladder.engine.model import Equation, Model
from oddsladder.engine.newton import Point, maximise
from oddsladder.engine.rows import Rows, group_by_code
from oddsladder.families.cumulative.likelihood import Cumulative
from oddsladder.families.nominal.likelihood import Softmax
from oddsladder.spec.schema import ModelSpec

_DONORS, _SWEEPS = 5, 5
_SLOPE_SD, _INTERCEPT_SD = 2.5, 10.0


class GroupEffects:
    """Random intercepts, drawn by Gibbs sampling from the normal approximation to each one's likelihood."""

    def __init__(self, groupings: list[Array], channels: int) -> None:
        self.groupings = groupings
        self.effects = [np.zeros((channels, groups.max() + 1)) for groups in groupings]
        self.variances = [np.full((channels, 1), 0.2) for _ in groupings]

    def at(self, rows: Array) -> Array:
        return np.asarray(sum(own[:, groups[rows]] for own, groups in zip(self.effects, self.groupings, strict=True)))

    def redraw(self, rows: Array, score: Array, information: Array, rng: Generator) -> None:
        """Both are (channels, rows), at the present effects."""
        for level, groups in enumerate(self.groupings):
            old, own = self.effects[level], groups[rows]
            pull, precision = (totals_by(own, each, old.shape[1]) for each in (score, information))
            for _ in range(_SWEEPS):
                total = precision + 1 / self.variances[level]
                new = (precision * old + pull) / total + rng.standard_normal(old.shape) / np.sqrt(total)
                squares = (new**2).sum(axis=1, keepdims=True) + 0.02
                self.variances[level] = squares / rng.chisquare(old.shape[1] + 1, squares.shape)
            self.effects[level], score = new, score - information * (new - old)[:, own]


class Imputer(ABC):
    method: str

    def __init__(self, values: Array, observed: Array, holes: Array, groupings: list[Array], channels: int) -> None:
        """`values` are those of the `observed` rows."""
        self.values, self.observed, self.holes = values, observed, holes
        self.groups = GroupEffects(groupings, channels) if groupings else None

    def offset(self, rows: Array) -> Array | float:
        return self.groups.at(rows) if self.groups else 0.0

    @abstractmethod
    def draw(self, x: Array, at_holes: Array, rng: Generator) -> Array:
        """From the constant and the other features: (features, observed rows), and (features, holes)."""


def _drawn(mode: Array, information: Array, rng: Generator, spread: float = 1.0) -> Array:
    lower = np.linalg.cholesky(information)
    noise = linalg.solve_triangular(lower, rng.standard_normal(len(mode)), lower=True, trans="T", check_finite=False)
    return mode + spread * noise


class Matching(Imputer):
    """Predictive mean matching: a hole takes the value of an observed row that is predicted alike."""

    method = "predictive mean matching"

    def __init__(self, values: Array, observed: Array, holes: Array, groupings: list[Array]) -> None:
        super().__init__(values, observed, holes, groupings, 1)
        self.response = (values - values.mean()) / (values.std() or 1)

    def draw(self, x: Array, at_holes: Array, rng: Generator) -> Array:
        gram = x @ x.T + np.eye(len(x)) / _SLOPE_SD**2
        for _ in range(_SWEEPS if self.groups else 1):
            response = self.response - np.ravel(self.offset(self.observed))
            mode = np.linalg.solve(gram, x @ response)
            fitted = mode @ x
            squares = ((response - fitted) ** 2).sum() + mode @ mode / _SLOPE_SD**2
            variance = max(squares / rng.chisquare(max(len(response) - 1, 1)), 1e-10)
            slopes = _drawn(mode, gram, rng, np.sqrt(variance))
            if self.groups:
                residuals = (response - slopes @ x)[None]
                self.groups.redraw(self.observed, residuals / variance, np.full(residuals.shape, 1 / variance), rng)
        wanted = slopes @ at_holes + np.ravel(self.offset(self.holes))
        return self.values[_donors((fitted + np.ravel(self.offset(self.observed))).round(11), wanted, rng)]


def _donors(predicted: Array, wanted: Array, rng: Generator) -> Array:
    """One of the nearest few, at random."""
    order = np.argsort(predicted)
    if not np.diff(predicted[order]).all():  # only the slow sort orders ties alike on every processor
        order = np.argsort(predicted, kind="stable")
    ranked, width = predicted[order], min(2 * _DONORS, len(order))
    window = (np.searchsorted(ranked, wanted) - _DONORS).clip(0, len(order) - width)[:, None] + np.arange(width)
    nearest = np.argsort(np.abs(ranked[window] - wanted[:, None]), axis=1, kind="stable")
    rows = np.arange(len(wanted))
    chosen = ranked[window[rows, nearest[rows, rng.integers(min(_DONORS, width), size=len(rows))]]]
    # Among rows that are predicted exactly alike, a Bayesian bootstrap stands in for the draw of the coefficients.
    edges = np.append(0, rng.standard_exponential(len(order)).cumsum())
    low, high = np.searchsorted(ranked, chosen), np.searchsorted(ranked, chosen, "right")
    within = np.searchsorted(edges, rng.uniform(edges[low], edges[high]), "right") - 1
    return np.asarray(order[within.clip(low, high - 1)])


class Logit(Imputer):
    """A binary or multinomial logit, which holds an ordered variable to no order."""

    def __init__(
        self, sample: Sample, values: Array, observed: Array, holes: Array, groupings: list[Array], width: int
    ) -> None:
        self.levels, codes = np.unique(values, return_inverse=True)
        order, segments = group_by_code(codes)
        count = len(self.levels)
        super().__init__(codes[order], observed[order], holes, groupings, count - 1)
        self.method = "logit" if count == 2 else "multinomial logit"
        family = Cumulative(LOGIT, 1) if count == 2 else Softmax(count, "imputation")
        loadings = np.eye(family.indices)[1 - count :]
        equations = tuple(Equation("", tuple(loading), tuple(range(width))) for loading in loadings)
        encoder = Encoder((CONSTANT,) * width, {}, np.zeros(width), np.ones(width), np.ones(width))
        rows, anything = Rows(np.zeros((width, 0)), segments, order), next(iter(sample.variables.values()))
        self.model = Model(
            ModelSpec(family="multinomial"), sample, sample.design(), family, encoder, rows, equations, {}, anything, ()
        )
        self.precision = np.full(self.model.size, _SLOPE_SD**-2)
        self.precision[self.model.slots[:, 0]] = _INTERCEPT_SD**-2
        self.theta = family.null_start(self.model)

    def _chances(self, theta: Array, x: Array, rows: Array) -> Array:
        """(levels, rows)."""
        eta = self.model.coefficient_matrix(theta) @ x
        eta[1 - len(self.levels) :] += self.offset(rows)
        return self.model.family.outcomes(self.model.family.predict(eta)[0])

    def draw(self, x: Array, at_holes: Array, rng: Generator) -> Array:
        offset = None
        for _ in range(2 if self.groups else 1):
            if self.groups:
                offset = np.zeros((self.model.family.indices, len(self.observed)))
                offset[1 - len(self.levels) :] = self.offset(self.observed)
            likelihood = Likelihood(self.model, replace(self.model.rows, matrix=x, offset=offset))
            # The last round's mode is so near that one Newton step from it is exact to far under a standard error.
            found = maximise(partial(self._posterior, likelihood), [self.theta], tolerance=0.25)
            self.theta, theta = found.theta, _drawn(found.theta, found.information, rng)
            if self.groups:
                chances = self._chances(theta, x, self.observed)[1:]
                is_own = self.values == np.arange(1, len(self.levels))[:, None]
                self.groups.redraw(self.observed, is_own - chances, chances * (1 - chances), rng)
        below = self._chances(theta, at_holes, self.holes).cumsum(axis=0)[:-1]
        return self.levels[(rng.random(len(self.holes)) > below).sum(axis=0)]

    def _posterior(self, likelihood: Likelihood, theta: Array) -> Point:
        pull = self.precision * theta
        return likelihood.evaluate(theta) + Point(-float(pull @ theta) / 2, -pull, np.diag(self.precision))
