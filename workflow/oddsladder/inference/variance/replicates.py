"""The variance from refitting with each replicate weight."""

from dataclasses import replace
from functools import partial

import numpy as np

from oddsladder.core import threads
from oddsladder.core.arrays import Array, chunks, part_of
from oddsladder.engine.family import along
from oddsladder.engine.likelihood import Piece, likelihood_of
from oddsladder.engine.model import Model
from oddsladder.engine.solution import Solution
from oddsladder.engine.solve import solve

_CELLS, _MOST_ROUNDS = 32_000, 12
_EXACT = 3e-5  # of a replicate's distance from the full sample's estimate


def replicate_variance(model: Model, solution: Solution) -> tuple[Array, list[int]]:
    """And the replicates that have no estimate. Each of those stands at its first Newton step."""
    design, bread, likelihood = model.design, solution.inverse_information(), likelihood_of(model)
    count = len(design.replicate_weights)
    weights = [design.replicates_of(model.rows.order[piece.span]) for piece in likelihood.pieces]
    first, pending = np.zeros((count, model.size)), np.arange(count)
    if model.family.is_row_wise:
        for piece, own, (_, scores) in zip(likelihood.pieces, weights, likelihood.scores(solution.theta), strict=True):
            first += own @ scores.T - scores @ np.asarray(piece.weights)
    else:
        for positions, scores in likelihood.scores(solution.theta):
            first += design.replicates_of(positions) @ scores.T
    changes = (first := first @ bread).copy()
    is_plain = not (model.spec.prior or model.spec.crossing == "prevent")
    if model.family.is_row_wise and solution.status != "boundary" and is_plain:
        pending = _climb_together(model, solution, list(zip(likelihood.pieces, weights, strict=True)), changes)
    failed = []
    for replicate in pending:
        own = np.concatenate([each[replicate] for each in weights])
        rows = replace(model.rows, weights=own).take(np.flatnonzero(own))
        is_whole = len(rows.segments) == len(model.rows.segments)
        found = solve(replace(model, rows=rows), [solution.theta]) if is_whole else Solution("not_estimable")
        # At a boundary that the full fit is not on, a parameter has run off, and its distance means nothing.
        is_usable = found.exists and (found.held is None or solution.held is not None)
        changes[replicate] = found.theta - solution.theta if is_usable else first[replicate]
        failed += [] if is_usable else [int(replicate)]
    if solution.held is not None:
        changes -= changes @ solution.held @ solution.held.T
    return design.variance_of_replicates(changes), failed


def _climb_together(model: Model, solution: Solution, pieces: list[tuple[Piece, Array]], changes: Array) -> Array:
    """Newton's method for all at once, with the full sample's information. Returns those that it leaves unsettled."""
    bread, information = solution.inverse_information(), solution.information

    def lengths(steps: Array) -> Array:
        return np.asarray(np.sqrt(np.abs(((steps @ information) * steps).sum(axis=1))))

    moving, unsettled, last = np.arange(len(changes)), [], lengths(changes)
    reach = last + 1e-9
    for _ in range(_MOST_ROUNDS):
        coefficients = np.array([model.coefficient_matrix(solution.theta + each) for each in changes[moving]])
        parts = threads.ordered_map(partial(_gradients, coefficients, moving), pieces)
        steps = np.sum(parts, axis=0) @ bread
        size = lengths(steps)
        rate = size / np.maximum(last[moving], 1e-300)
        is_sound = (rate < 0.7) | (size < 1e-9)
        changes[moving[is_sound]] += steps[is_sound]
        unsettled += moving[~is_sound].tolist()
        last[moving] = size
        # The steps shrink geometrically, so what is left is about the next one.
        moving = moving[is_sound & (size * np.minimum(3 * rate, 1) > _EXACT * reach[moving])]
        if not len(moving):
            break
    return np.sort([*unsettled, *moving]).astype(int)


def _gradients(coefficients: Array, replicates: Array, weighted: tuple[Piece, Array]) -> Array:
    """(replicates, parameters), over one piece of the rows."""
    piece, weights = weighted
    own, rows = coefficients[:, piece.active][..., piece.run.columns].swapaxes(0, 1), piece.rows
    gradients = np.zeros((len(replicates), piece.model.fixed_size))
    # A few rows and all the replicates at a time, so that each product is of two matrices that stay in the cache.
    for chunk in chunks(0, piece.matrix.shape[1], max(64, _CELLS // len(replicates))):
        matrix, response = piece.matrix[:, chunk], part_of(piece.response, chunk)
        eta = own @ matrix
        eta = eta if rows.offset is None else eta + rows.offset[:, piece.span][piece.active, None, chunk]
        score = piece.model.family.score(eta, piece.code, response)
        for block in piece.blocks:
            by_row = along(score, block.towards) * weights[replicates, chunk]
            gradients[:, block.parameters] += by_row @ matrix[block.columns].T
    return gradients
