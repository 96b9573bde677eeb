"""Brant's test: separate binary fits of each split, with their joint covariance."""

from dataclasses import replace

import numpy as np

from oddsladder.core.arrays import Array
from oddsladder.engine.model import Model
from oddsladder.engine.newton import inverse
from oddsladder.engine.solution import Solution
from oddsladder.engine.solve import solve
from oddsladder.families.cumulative.likelihood import Cumulative, SeparateSplits
from oddsladder.inference.variance.estimator import Estimate


def separate_fits(ordered: Model, generalized: Solution) -> tuple[Estimate, Array]:
    """With the model-based covariance. Under a design the fit's own is the sandwich of the stacked scores."""
    assert isinstance(ordered.family, Cumulative)
    family = SeparateSplits(ordered.family.link, ordered.family.splits)
    model = replace(ordered.freeing(ordered.slopes), family=family)
    fitted = Estimate.of(model, solve(model, [generalized.theta] if generalized.status == "ok" else []))
    modelled = _joint_covariance(model, family, fitted.theta) if fitted.solution.exists else fitted.covariance
    return fitted if model.design.spec.is_sandwich else replace(fitted, covariance=modelled), modelled


def _joint_covariance(model: Model, family: SeparateSplits, theta: Array) -> Array:
    """The splits' indicators have covariance p_l (1 - p_m) for m <= l."""
    rows, coefficients, columns = model.rows, model.coefficient_matrix(theta), list(model.equations[0].columns)
    slots, splits = model.slots[:, columns], range(family.splits)
    meat = np.zeros((model.size, model.size))
    for run in rows.runs:
        eta, present = coefficients[:, run.columns] @ run.matrix, model.slots[:, run.columns]
        matrix, own = run.matrix[present[0] >= 0], present[:, present[0] >= 0]
        (log_above, by_above, _), (log_below, by_below, _) = family.link.tail(eta), family.link.mirror.tail(-eta)
        # f / (p (1 - p)) is the sum of the two tails' ratios, which stays finite where p rounds to 0 or 1.
        below, above = (by_above + by_below) * np.exp([log_below, log_above])
        below = below if rows.weights is None else below * rows.weights[run.span]
        later = (above[:, None] * matrix).reshape(own.size, -1)
        for low in splits:
            meat[np.ix_(own[low], own[low:].ravel())] += np.dot(matrix * below[low], later[low * len(matrix) :].T)
    bread = np.zeros_like(meat)
    for low in splits:
        bread[np.ix_(slots[low], slots[low])] = inverse(meat[np.ix_(slots[low], slots[low])])
        for high in splits[low + 1 :]:
            meat[np.ix_(slots[high], slots[low])] = meat[np.ix_(slots[low], slots[high])].T
    return bread @ meat @ bread
