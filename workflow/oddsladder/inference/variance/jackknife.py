"""The variance from leaving out one cluster at a time, with one Newton step for each."""

from collections.abc import Iterator

import numpy as np

from oddsladder.core.arrays import Array, members
from oddsladder.engine.likelihood import likelihood_of
from oddsladder.engine.model import Model
from oddsladder.engine.newton import positive_definite
from oddsladder.engine.solution import Solution
from oddsladder.engine.solve import scores_at

_STEP, _LOST = 1e-5, 1e-7


def jackknife(model: Model, solution: Solution) -> tuple[Array, Array]:
    """The covariance, and the part of it that is model-based because it concerns what one cluster alone informs."""
    basis, count = solution.open_directions(), model.design.clusters
    # In these coordinates the information is the identity, so a cluster's eigenvalues are its shares of it.
    lower = np.linalg.cholesky(positive_definite(basis.T @ solution.information @ basis, 1e-14))
    basis = basis @ np.linalg.inv(lower).T
    moves, lone = [], np.zeros((basis.shape[1],) * 2)
    for score, information in _by_cluster(model, solution):
        if model.is_least_squares:  # the coefficients do not depend on the residual variance
            spread = model.slots[-1, 0]
            information[spread], information[:, spread] = 0, 0
        shares, directions = np.linalg.eigh(basis.T @ information @ basis)
        is_lost = np.abs(1 - shares) < _LOST
        kept = directions[:, ~is_lost]
        moves.append(kept @ (kept.T @ (basis.T @ score) / np.abs(1 - shares[~is_lost])))
        lone += directions[:, is_lost] @ directions[:, is_lost].T
    lone = basis @ lone @ basis.T
    changes = basis @ np.transpose(moves)
    return (count - 1) / count * changes @ changes.T + lone, lone


def _by_cluster(model: Model, solution: Solution) -> Iterator[tuple[Array, Array]]:
    """Each cluster's score and information."""
    design, theta = model.design, solution.theta
    assert design.cluster is not None
    if model.random is None:
        for positions in members(design.cluster[model.rows.order]):
            point = likelihood_of(model, model.rows.take(positions)).evaluate(theta)
            yield point.gradient, np.asarray(point.information)
        return
    scores, *moved = (
        design.cluster_totals(scores_at(model, at, solution.points), model.size)
        for at in (theta, *(theta + _STEP * np.eye(model.size)))
    )
    for score, information in zip(scores.T, ((scores - np.array(moved)) / _STEP).T, strict=True):
        yield score, (information + information.T) / 2
