"""The exact conditional likelihood of matched sets, with any number of cases in each. A row's response is its set."""

from collections.abc import Iterator
from functools import cached_property

import numpy as np

from oddsladder.core.arrays import Array, chunks, members, nested_codes
from oddsladder.engine.family import Derivatives, Family
from oddsladder.engine.likelihood import Curvature, Likelihood
from oddsladder.engine.model import Model
from oddsladder.engine.newton import Point

_CELLS = 2_000_000


def _moments(x: Array, eta: Array, cases: int) -> tuple[Array, Array, Array]:
    """Over all choices of so many of a set's rows, each weighted by exp(its sum of eta): the log of the total weight,
    and the mean and covariance of the sum of x. Rows are taken in one by one. `x` is (rows, sets, parameters).
    """
    log_total = np.full((cases + 1, x.shape[1]), -np.inf)
    mean, covariance = np.zeros((cases + 1, *x.shape[1:])), np.zeros((cases + 1, *x.shape[1:], x.shape[2]))
    log_total[0] = 0
    for row in range(len(x)):
        low, high = max(1, cases - (len(x) - 1 - row)), min(row + 1, cases) + 1
        own, fewer = slice(low, high), slice(low - 1, high - 1)
        chosen = log_total[fewer] + eta[row]
        total = np.logaddexp(log_total[own], chosen)
        share, gap = np.exp(chosen - total)[..., None], mean[fewer] + x[row] - mean[own]
        between = (share * (1 - share) * gap)[..., None] * gap[..., None, :]
        covariance[own] += share[..., None] * (covariance[fewer] - covariance[own]) + between
        mean[own] += share * gap
        log_total[own] = total
    return log_total[-1], mean[-1], covariance[-1]


class SetLikelihood(Likelihood):
    @cached_property
    def alike(self) -> list[tuple[Array, int]]:
        """Batches of sets with the same size and number of cases: their (rows, sets), cases first, and that number."""
        sets, codes = nested_codes(np.asarray(self.rows.response)), self.rows.codes
        order, sizes, cases = np.lexsort((-codes, sets)), np.bincount(sets), np.bincount(sets, codes).astype(int)
        starts, kinds, batches = sizes.cumsum() - sizes, nested_codes(sizes, cases), []
        for own in members(kinds):
            size, count = int(sizes[own[0]]), int(cases[own[0]])
            most = max(1, _CELLS // ((count + 1) * self.model.size**2 + size))
            batches += [
                (order[np.arange(size)[:, None] + starts[own[chunk]]], count) for chunk in chunks(0, len(own), most)
            ]
        return batches

    @cached_property
    def predictors(self) -> Array:
        """(rows, parameters)."""
        columns = np.flatnonzero(self.model.slots[0] >= 0)
        return np.ascontiguousarray(self.rows.matrix[columns[np.argsort(self.model.slots[0, columns])]].T)

    def _by_set(self, theta: Array) -> Iterator[tuple[Array, Array, Array, Array]]:
        """Each set's first row, log likelihood, score and information."""
        for rows, cases in self.alike:
            x = self.predictors[rows]
            x -= x.mean(axis=0)
            if 2 * cases > len(rows):  # choosing the controls is the same, and shorter
                x, cases = -x[::-1], len(rows) - cases
            log_total, mean, covariance = _moments(x, x @ theta, cases)
            observed = x[:cases].sum(axis=0)
            yield rows[0], observed @ theta - log_total, observed - mean, covariance

    def evaluate(self, theta: Array, curvature: Curvature = "observed") -> Point:
        assert curvature != "outer"
        total, weights = Point(0.0, np.zeros(len(theta)), np.zeros((len(theta), len(theta)))), self.rows.every_weight
        for first, loglik, score, information in self._by_set(theta):
            own = weights[first]
            total += Point(float(own @ loglik), own @ score, np.tensordot(own, information, 1))
        return total

    def scores(self, theta: Array) -> Iterator[tuple[Array, Array]]:
        """As if each set's all came from its first row."""
        return ((self.rows.order[first], score.T) for first, _, score, _ in self._by_set(theta))

    def recessions(self) -> Iterator[Array]:
        for rows, cases in self.alike:
            for case in rows[:cases]:
                yield (self.predictors[case] - self.predictors[rows[cases:]]).reshape(-1, self.model.size)


class MatchedSets(Family):
    predicts, indices, name, likelihood = "nothing", 1, "matched", SetLikelihood

    def residual_variance(self, model: Model, theta: Array) -> float:
        return np.pi**2 / 3

    def derivatives(self, eta: Array, code: int, response: Array | None) -> Derivatives:
        raise TypeError("a row of a matched set has no likelihood of its own")

    def recession(self, code: int) -> Array:
        raise TypeError("a row of a matched set has no likelihood of its own")

    def predict(self, eta: Array) -> tuple[Array, Array]:
        raise TypeError("the sets' constants are not estimated")

    @property
    def slope_pattern(self) -> list[tuple[int, int]]:
        return []
