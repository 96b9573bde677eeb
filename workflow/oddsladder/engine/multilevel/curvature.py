"""The information of a model with one grouping, by formula. Differences would take a pass for each parameter."""

from collections.abc import Callable
from functools import cache, partial
from itertools import combinations_with_replacement

import numpy as np

from oddsladder.core import threads
from oddsladder.core.arrays import Array
from oddsladder.engine.family import Derivatives, Direction, along
from oddsladder.engine.multilevel.marginal import Batch, Marginal, Mode, Part
from oddsladder.engine.multilevel.nested import Elimination, times
from oddsladder.engine.multilevel.quadrature import Nodes

_FEWEST_POINTS, _MOST_CELLS = 7, 30_000_000
_STEP = 1e-3


def information_by_formula(marginal: Marginal, theta: Array) -> Array | None:
    """Laplace's is exact. That of quadrature holds the nodes still, so it is as good as they are many."""
    model, structure = marginal.model, marginal.batches[0].structure
    is_laplace = marginal.points == 1 and structure.effects == [(0, 0)]
    cells = marginal.points ** len(structure.effects) * max(batch.hierarchy.cells for batch in marginal.batches)
    if len(structure.levels) > 1 or model.size * cells > _MOST_CELLS:
        return None
    if not is_laplace and marginal.points < _FEWEST_POINTS:
        return None

    def half_of(batch: Batch) -> Array:
        bases, root, mode = batch.at_mode(theta)
        if mode is None:
            return np.full((model.size, model.size), np.nan)
        if is_laplace:
            return _laplace(batch, mode, root.item())
        assert isinstance(mode.factor, Elimination)
        return _louis(batch, Nodes(mode.factor, batch.modes, marginal.points), bases, root)

    half = np.sum(threads.ordered_map(half_of, marginal.batches), axis=0)
    return half + half.T if np.isfinite(half).all() else None


def _add_by_group(totals: Array, part: Part, by_indices: list[Array]) -> None:
    """From derivatives by the indices (k, rows) to those by the fixed parameters, as (parameters, groups, k)."""
    from scipy.sparse import csc_array

    for block in part.piece.blocks:
        matrix, values = part.piece.matrix[block.columns], part.piece.weighted(along(by_indices, block.towards))
        width, rows = matrix.shape
        places = (part.groups[:, None] + part.count * np.arange(width)).ravel()
        summing = csc_array((matrix.T.ravel(), places, width * np.arange(rows + 1)), (width * part.count, rows))
        totals[block.parameters] += (summing @ values.T).reshape(width, part.count, -1)


def _laplace(batch: Batch, mode: Mode, sigma: float) -> Array:
    """Half the information, for a random intercept sigma u.

    A group adds S - u²/2 - log(h)/2 at its mode, where S is its rows' log likelihood, W is minus the second
    derivative of S by the intercept, and h = 1 + sigma² W. The mode's own second derivatives are avoided by adding the
    condition that defines it, sigma S' - u = 0, with the multiplier that makes the sum flat in u.
    """
    size, count = batch.model.size, batch.hierarchy.cells
    u, score, weight = batch.modes[0][0, 0], mode.score[0, 0], mode.information[0, 0]
    by_slopes, weights = np.zeros((size, count, 3)), np.zeros((3, count))
    curves = []
    for part, eta, found in zip(batch.parts, mode.etas, mode.found, strict=True):
        lower, upper = [part.piece.derivatives(eta + step * part.loadings.T[..., None]) for step in (-_STEP, _STEP)]
        curves.append(curve := cache(partial(_along_intercept, found, lower, upper)))
        _add_by_group(by_slopes, part, [curve(unit, part.channels[0]) for unit in part.units])
        weights += part.total(curve(part.channels[0], part.channels[0]))
    (_, slope, bend), (cross, cross_slope, cross_bend) = weights, by_slopes.transpose(2, 0, 1)
    h = 1 + sigma**2 * weight
    multiplier, shrink = -(sigma**3) * slope / (2 * h * h), sigma**2 / (2 * h)
    half = np.zeros((size, size))
    for part, curve in zip(batch.parts, curves, strict=True):
        mix = np.array([np.ones(count), sigma * multiplier, shrink]).take(part.groups, axis=1)
        part.piece.add_information(half, lambda left, right: (curve(left, right) * mix).sum(axis=0))  # noqa: B023
    # How each of a group's quantities changes with the parameters: (parameters, groups).
    d_sigma = np.eye(size)[:, -1:]
    d_u = (d_sigma * (score - sigma * weight * u) - sigma * cross) / h
    d_intercept = sigma * d_u + d_sigma * u
    d_score, d_weight = -cross - weight * d_intercept, cross_slope + slope * d_intercept
    d_h = 2 * sigma * weight * d_sigma + sigma**2 * d_weight
    with_intercept = cross + sigma * multiplier * cross_slope + shrink * cross_bend
    with_intercept += d_intercept * (weight + sigma * multiplier * slope + shrink * bend) / 2
    with_sigma = d_u * (shrink * slope + sigma * multiplier * weight - score) - multiplier * d_score
    with_sigma += (d_sigma * weight / 2 + sigma * d_weight) / h
    half += with_intercept @ d_intercept.T + d_u @ d_u.T / 2 - (d_h / (4 * h * h)) @ d_h.T
    half[:, -1] += with_sigma.sum(axis=1)
    return half


def _along_intercept(
    found: Derivatives, lower: Derivatives, upper: Derivatives, left: Direction, right: Direction
) -> Array:
    """Each row's information, and its first two derivatives by the random intercept: (3, rows)."""
    if (middle := found.information(left, right)) is None:
        return np.zeros((3, found.loglik.shape[-1]))
    low, high = (np.asarray(each.information(left, right)) for each in (lower, upper))
    return np.concatenate([middle, (high - low) / (2 * _STEP), (high + low - 2 * middle) / _STEP**2])


def _louis(batch: Batch, nodes: Nodes, bases: list[Array], root: Array) -> Array:
    """Half of Louis's identity: the information if the effects were known, less the variance of the score."""
    fixed, structure, path = batch.model.fixed_size, batch.structure, times(root, nodes.path)
    found = [part.piece.derivatives(part.indices(base, path)) for part, base in zip(batch.parts, bases, strict=True)]
    nodes.integrate(np.sum([part.total(each.loglik) for part, each in zip(batch.parts, found, strict=True)], axis=0))
    posterior, (effects, standard) = nodes.posteriors[-1], structure.entries
    half, scores = np.zeros((batch.model.size,) * 2), np.zeros((batch.model.size, *posterior.T.shape))
    by_effects, between = np.zeros(path.shape), np.zeros((len(root), *path.shape))
    for part, each in zip(batch.parts, found, strict=True):
        chances, at_nodes = posterior.take(part.groups, axis=-1), nodes.path.take(part.groups, axis=-1)
        information = cache(partial(_dense, each))
        part.piece.add_information(half, partial(_expected, information, chances))
        _add_by_group(scores, part, each.score)
        by_effects += part.effect_totals(each.score)
        channels, moments = [part.channels[channel] for channel, _ in part.effects], chances * at_nodes
        for parameter, (effect, own) in enumerate(zip(effects, standard, strict=True), fixed):
            means = [_expected(information, moments[own], unit, channels[effect]) for unit in part.units]
            part.piece.add_gradient(half[parameter], [part.scaled(mean, effect) for mean in means])
        for first, second in combinations_with_replacement(range(len(root)), 2):
            between[first, second] += part.total(
                part.scaled(information(channels[first], channels[second]), first, second)
            )
            between[second, first] = between[first, second]
    spread = nodes.path[standard]
    half[fixed:, fixed:] = (
        np.einsum("abng,ang,bng->ab", between[np.ix_(effects, effects)], spread * posterior, spread) / 2
    )
    scores[fixed:] = (by_effects[effects] * spread).swapaxes(1, 2)
    scores -= np.einsum("pgn,ng->pg", scores, posterior)[..., None]
    scores = (scores * np.sqrt(posterior.T)).reshape(len(scores), -1)
    return half - scores @ scores.T / 2


def _dense(found: Derivatives, left: Direction, right: Direction) -> Array:
    weight = found.information(left, right)
    return np.zeros_like(found.loglik) if weight is None else weight


def _expected(
    information: Callable[[Direction, Direction], Array], chances: Array, left: Direction, right: Direction
) -> Array:
    return np.einsum("nr,nr->r", information(*sorted((left, right))), chances)
