"""The linear model. Its indices are the mean and the log of the residual standard deviation."""

import numpy as np

from oddsladder.core.arrays import Array
from oddsladder.engine.family import Derivatives, Family, from_pairs
from oddsladder.engine.likelihood import Likelihood
from oddsladder.engine.model import Blueprint, Equation, Model
from oddsladder.engine.solution import Solution
from oddsladder.families.linear.mixed import ExactIntegrator
from oddsladder.results.reasons import Reason


class Gaussian(Family):
    predicts, indices, name, integrator = "mean", 2, "linear", ExactIntegrator

    def exact_solution(self, model: Model) -> Solution:
        rows, columns = model.rows, list(model.equations[0].columns)
        assert rows.response is not None
        matrix = rows.matrix if len(columns) == len(rows.matrix) else rows.matrix[columns]
        weighted = matrix if rows.weights is None else matrix * rows.weights
        gram, slopes, residual = weighted @ matrix.T, np.zeros(len(columns)), rows.response
        for _ in range(2):  # the second pass takes out the rounding of the first
            slopes += np.linalg.solve(gram, weighted @ residual)
            residual = rows.response - slopes @ matrix
        spread = np.sqrt(np.average(residual**2, weights=rows.weights))
        if spread <= 1e-10 * rows.response.std():
            code = "exact" if len(residual) > len(columns) else "few_rows"
            return Solution("not_estimable", (Reason(code, {"outcome": model.outcome.name}),))
        theta = self.null_start(model)
        theta[model.slots[0, columns]], theta[model.slots[1, 0]] = slopes, np.log(spread)
        point = Likelihood(model).evaluate(theta)
        return Solution("ok", (), theta, point.value, np.asarray(point.information))

    def residual_variance(self, model: Model, theta: Array) -> float:
        """By maximum likelihood, so divided by n."""
        return float(np.exp(2 * theta[model.slots[1, 0]]))

    def derivatives(self, eta: Array, code: int, response: Array | None) -> Derivatives:
        assert response is not None
        precision, residual = np.exp(-2 * eta[1]), response - eta[0]
        pull = residual * precision
        square = pull * residual
        pairs = {(0, 0): precision, (0, 1): 2 * pull, (1, 1): 2 * square}
        return Derivatives(-eta[1] - (square + np.log(2 * np.pi)) / 2, [pull, square - 1], from_pairs(pairs))

    def recession(self, code: int) -> Array:
        return np.vstack([np.eye(2), -np.eye(2)])

    def predict(self, eta: Array) -> tuple[Array, Array]:
        return eta[:1], np.ones_like(eta[:1])

    @property
    def slope_pattern(self) -> list[tuple[int, int]]:
        return [(0, 0)]


def build(plan: Blueprint) -> tuple[Family, list[Equation]]:
    return Gaussian(), [Equation("", (1.0, 0.0), plan.slopes), Equation("", (0.0, 1.0), (0,), "dispersion")]
