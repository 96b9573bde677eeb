"""What a fit maximises: the log likelihood, with any penalty that the model's keys name."""

from collections.abc import Callable

import numpy as np
from scipy.special import expit

from oddsladder.core.arrays import Array
from oddsladder.engine.likelihood import Likelihood, likelihood_of
from oddsladder.engine.model import Model
from oddsladder.engine.newton import Objective, Point
from oddsladder.engine.rows import Rows

Penalty = Callable[[Array, Point], Point]  # what it adds at the parameters, given the log likelihood there
_CAUCHY_SCALE = 2.5


def _cauchy(model: Model) -> Penalty:
    """A Cauchy prior on each slope, and one row for each outcome level at the means, with weight 1/K."""
    levels, rows = len(model.labels), model.rows
    means = rows.matrix @ rows.every_weight / rows.every_weight.sum()
    segments = tuple((code, code, code + 1) for code in range(levels))
    added = Likelihood(
        model, Rows(np.tile(means[:, None], levels), segments, np.arange(levels), np.full(levels, 1 / levels))
    )
    inverse_width = np.zeros(model.size)
    for column in model.slopes:
        inverse_width[model.slots[model.main, column]] = 1 / (_CAUCHY_SCALE * model.encoder.scale[column])

    def penalty(theta: Array, _: Point) -> Point:
        z = theta * inverse_width
        bend = np.diag(2 * inverse_width**2 * (1 - z * z) / (1 + z * z) ** 2)
        return added.evaluate(theta) + Point(-float(np.log1p(z * z).sum()), -2 * z * inverse_width / (1 + z * z), bend)

    return penalty


def _firth(model: Model) -> Penalty:
    """Half the log determinant of a binary logit's information.

    Its curvature is taken as that of each row counted again by its leverage, as Heinze and Schemper's is.
    """
    columns = list(model.equations[0].columns)
    x, weights = model.rows.matrix[columns][np.argsort(model.slots[0, columns])], model.rows.every_weight

    def penalty(theta: Array, point: Point) -> Point:
        assert point.information is not None
        try:
            root = np.linalg.cholesky(point.information)
        except np.linalg.LinAlgError:
            return Point(-np.inf, theta, point.information)
        chance = expit(theta @ x)
        spread = chance * (1 - chance)
        leverages = weights * spread * ((np.linalg.inv(root) @ x) ** 2).sum(axis=0)
        return Point(
            float(np.log(np.diag(root)).sum()), x @ (leverages * (0.5 - chance)), (x * (leverages * spread)) @ x.T
        )

    return penalty


_PENALTIES = {"cauchy": _cauchy, "firth": _firth}


def objective_of(model: Model) -> Objective:
    likelihood = likelihood_of(model).evaluate
    if model.spec.prior is None:
        return likelihood
    penalty = _PENALTIES[model.spec.prior](model)
    return lambda theta: (point := likelihood(theta)) + penalty(theta, point)
