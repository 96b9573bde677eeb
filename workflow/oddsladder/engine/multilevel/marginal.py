"""The marginal likelihood of a multilevel model, with its exact gradient.

The gradient follows the nodes as they move with the parameters, so it is exact for any number of points. Outermost
groups are independent, and are taken in batches that bound the memory used.
"""

from dataclasses import dataclass, replace

import numpy as np

from oddsladder.core import threads
from oddsladder.core.arrays import Array, members, totals_by
from oddsladder.engine.family import Derivatives, Direction, along, direction
from oddsladder.engine.likelihood import Piece, pieces
from oddsladder.engine.model import Model
from oddsladder.engine.multilevel.crossed import AtMode, SchurElimination
from oddsladder.engine.multilevel.nested import Elimination, flip, times
from oddsladder.engine.multilevel.quadrature import Nodes
from oddsladder.engine.multilevel.structure import RandomStructure
from oddsladder.engine.newton import Point

Factored = Elimination | SchurElimination
_BATCH_ROWS, _BATCH_CELLS = 100_000, 400_000
_MODE_TOLERANCE = 1e-7
_THIRD_DERIVATIVE_STEP = 1e-5


class Part:
    """The rows of a batch that share an outcome code."""

    def __init__(self, piece: Piece, structure: RandomStructure, groups: Array, count: int) -> None:
        self.piece, self.groups, self.count, self.effects = piece, groups[piece.span], count, structure.effects
        self.loadings = structure.channels[:, piece.active]
        self.channels = [direction(loading) for loading in self.loadings]
        self.units: list[Direction] = [((index, 1.0),) for index in range(len(piece.active))]

    def scaled(self, values: Array, *effects: int) -> Array:
        """Times the predictors that these effects are slopes of."""
        for effect in effects:
            if column := self.effects[effect][1]:
                values = values * self.piece.rows.matrix[column, self.piece.span]
        return values

    def shifts(self, path: Array) -> list[Array]:
        """From (effects, nodes, groups) to each channel's (nodes, rows)."""
        shifts: dict[int, Array] = {}
        for effect, (channel, _) in enumerate(self.effects):
            shift = self.scaled(path[effect].take(self.groups, axis=-1), effect)
            shifts[channel] = shifts[channel] + shift if channel in shifts else shift
        return list(shifts.values())

    def indices(self, base: Array, path: Array) -> Array:
        shifts = self.shifts(path)
        eta = np.empty((len(base), *shifts[0].shape))
        for index in range(len(base)):
            np.add(base[index], along(shifts, direction(self.loadings[:, index])), out=eta[index])
        return eta

    def total(self, values: Array) -> Array:
        return totals_by(self.groups, self.piece.weighted(values), self.count)

    def effect_totals(self, score: list[Array]) -> Array:
        """From derivatives by the indices to those by each group's effects."""
        by_channel = [along(score, channel) for channel in self.channels]
        return np.array([self.total(self.scaled(by_channel[c], effect)) for effect, (c, _) in enumerate(self.effects)])

    def add_information(self, total: Array, found: Derivatives) -> None:
        for first, (left, _) in enumerate(self.effects):
            for second, (right, _) in enumerate(self.effects[: first + 1]):
                if (weight := found.information(self.channels[left], self.channels[right])) is not None:
                    total[first, second] += self.total(self.scaled(weight[0], first, second))
                    total[second, first] = total[first, second]

    def cross_information(self, found: Derivatives) -> Array:
        """(indices, channels, rows)."""
        cross = np.zeros((len(self.units), len(self.channels), len(self.groups)))
        for index, unit in enumerate(self.units):
            for position, channel in enumerate(self.channels):
                if (weight := found.information(unit, channel)) is not None:
                    cross[index, position] = weight[0]
        return cross

    def through_curvature(self, eta: Array, cross: Array, by_information: Array) -> Array:
        """Derivatives by the indices of a function of the groups' information, through third derivatives."""
        by_channels = np.zeros((len(self.channels), len(self.channels), len(self.groups)))
        for first, (left, _) in enumerate(self.effects):
            for second, (right, _) in enumerate(self.effects):
                by_channels[left, right] += self.scaled(by_information[first, second].take(self.groups), first, second)
        result = np.zeros((len(self.units), len(self.groups)))
        for weights, loading in zip(by_channels, self.loadings, strict=True):
            moved = self.cross_information(
                self.piece.derivatives(eta + _THIRD_DERIVATIVE_STEP * loading[:, None, None])
            )
            result += times(moved - cross, weights[:, None])[:, 0]
        return result / _THIRD_DERIVATIVE_STEP


@dataclass(frozen=True)
class Mode:
    """A batch at the mode of its effects. Sums are by innermost group."""

    etas: list[Array]
    found: list[Derivatives]
    loglik: Array
    score: Array
    information: Array
    factor: Factored
    remainder: list[Array]  # the Newton step not taken


class Batch:
    def __init__(self, model: Model, positions: Array) -> None:
        assert model.random is not None
        self.model, self.structure = model, model.random
        groups = [level.groups[positions] - level.groups[positions].min() for level in self.structure.levels]
        self.hierarchy = self.structure.arranged(groups)
        self.outermost = groups[0]
        rows = model.rows.take(positions)
        self.parts = [
            Part(piece, self.structure, self.hierarchy.innermost, self.hierarchy.cells) for piece in pieces(model, rows)
        ]
        sizes = zip(self.structure.levels, self.hierarchy.counts, strict=True)
        self.modes = [np.zeros((len(level.effects), 1, count)) for level, count in sizes]

    def find_mode(self, bases: list[Array], root: Array) -> Mode | None:
        """Newton's method from the last mode, halving the step of any outermost group that it made worse."""
        hierarchy, modes = self.hierarchy, self.modes
        previous, steps = None, modes
        for _ in range(200):
            path = times(root, hierarchy.path(modes))
            etas = [part.indices(base, path) for part, base in zip(self.parts, bases, strict=True)]
            found = [part.piece.derivatives(eta) for part, eta in zip(self.parts, etas, strict=True)]
            loglik = np.sum([part.total(each.loglik) for part, each in zip(self.parts, found, strict=True)], axis=0)
            value = hierarchy.to_outermost(loglik[0])
            for level, mode in enumerate(modes):
                value = value - hierarchy.to_outermost((mode**2).sum(axis=(0, 1)), level) / 2
            if previous is None and not np.isfinite(value).all():
                return None
            if previous is not None and (is_worse := ~(value >= previous - 1e-9 * (1 + np.abs(previous)))).any():
                for level in range(len(modes)):
                    is_worse = hierarchy.down(level, is_worse) if level else is_worse
                    steps[level] = np.where(is_worse, steps[level] / 2, steps[level])
                    modes[level] = modes[level] - is_worse * steps[level]
                continue
            information = np.zeros((len(root), len(root), hierarchy.cells))
            score = np.zeros((len(root), 1, hierarchy.cells))
            for part, each in zip(self.parts, found, strict=True):
                part.add_information(information, each)
                score += part.effect_totals(each.score)
            factor = hierarchy.factor(times(root.T, information, root))
            steps = factor.solve(times(root.T, score), [-mode for mode in modes])
            largest = max(np.abs(step).max() for step in steps)
            if largest < _MODE_TOLERANCE:
                self.modes = modes
                return Mode(etas, found, loglik, score, information, factor, steps)
            if not np.isfinite(largest):
                return None
            previous, modes = value, [mode + step for mode, step in zip(modes, steps, strict=True)]
        return None

    def at_mode(self, theta: Array) -> tuple[list[Array], Array, Mode | None]:
        """Each part's indices without the effects, the root of their covariance, and their mode if they have one."""
        coefficients, root = self.model.coefficient_matrix(theta), self.structure.root(theta[self.model.fixed_size :])
        bases = [part.piece.indices(coefficients) for part in self.parts]
        return bases, root, self.find_mode(bases, root)

    def evaluate(self, theta: Array, points: int, by_group: bool) -> tuple[float, Array]:
        """The log likelihood, and its gradient: in total or (parameters, outermost groups)."""
        model, hierarchy, parts = self.model, self.hierarchy, self.parts
        bases, root, mode = self.at_mode(theta)
        gradient = np.zeros((model.size, hierarchy.counts[0]) if by_group else model.size)
        if mode is None:
            return -np.inf, gradient
        factor, modes = mode.factor, self.modes
        nodes = Nodes(factor, modes, points) if isinstance(factor, Elimination) else AtMode(factor, modes)
        value, by_indices, by_effects = self._at_nodes(nodes, bases, root, mode if points == 1 else None)
        by_root = times(by_effects, flip(nodes.path))

        # The nodes spread with the curvature at the mode.
        by_path = times(root.T, by_effects)
        by_prior, by_curvature = nodes.pull_back(by_path)
        by_root += 2 * times(mode.information, root, by_curvature)
        by_information = times(root, by_curvature, root.T)
        crosses = [part.cross_information(found) for part, found in zip(parts, mode.found, strict=True)]
        at_mode = np.zeros_like(mode.score)
        for part, eta, cross, by_index in zip(parts, mode.etas, crosses, by_indices, strict=True):
            bend = part.through_curvature(eta, cross, by_information)
            at_mode += part.effect_totals(list(bend[:, None]))
            by_index += bend

        # They are centred on the mode, which moves by the implicit function theorem.
        by_mode = by_path.sum(axis=1, keepdims=True) + times(root.T, at_mode)
        response = hierarchy.path(mode.factor.solve(by_mode, by_prior))
        moved = times(root, response)
        by_root += times(at_mode - times(mode.information, moved), flip(hierarchy.path(self.modes)))
        by_root += times(mode.score, flip(response))
        value += float((by_mode * hierarchy.path(mode.remainder)).sum())
        value += sum(float((prior * step).sum()) for prior, step in zip(by_prior, mode.remainder, strict=True))
        for part, cross, by_index in zip(parts, crosses, by_indices, strict=True):
            by_index -= times(cross, np.array(part.shifts(moved)))[:, 0]
            if by_group:
                scores = part.piece.weighted(part.piece.row_scores(list(by_index)))
                gradient[: model.fixed_size] += totals_by(self.outermost[part.piece.span], scores, hierarchy.counts[0])
            else:
                part.piece.add_gradient(gradient, list(by_index))
        by_parameter = by_root[self.structure.entries]
        gradient[model.fixed_size :] = hierarchy.to_outermost(by_parameter) if by_group else by_parameter.sum(axis=-1)
        return value, gradient

    def _at_nodes(
        self, nodes: Nodes | AtMode, bases: list[Array], root: Array, only: Mode | None
    ) -> tuple[float, list[Array], Array]:
        """The integral, and its derivatives by the indices and by the effects with the nodes held still."""
        if only is not None:
            by_indices = [np.array(each.score)[:, 0] for each in only.found]
            return float(nodes.integrate(only.loglik).sum()), by_indices, only.score
        assert isinstance(nodes, Nodes)
        path = times(root, nodes.path)
        loglik, by_effects, scores = np.zeros(path.shape[1:]), np.zeros(path.shape), []
        for part, base in zip(self.parts, bases, strict=True):
            found = part.piece.derivatives(part.indices(base, path))
            if not np.isfinite(found.loglik.sum()):  # a far node with no likelihood has no weight either
                is_lost = ~np.isfinite(found.loglik)
                score = [np.where(is_lost, 0, each) for each in found.score]
                found = replace(found, loglik=np.where(is_lost, -1e100, found.loglik), score=score)
            loglik += part.total(found.loglik)
            by_effects += part.effect_totals(found.score)
            scores.append(found.score)
        value = float(nodes.integrate(loglik).sum())
        by_indices = []
        for part, score in zip(self.parts, scores, strict=True):
            posterior = nodes.posteriors[-1].take(part.groups, axis=-1)
            by_indices.append(np.array([np.einsum("nr,nr->r", each, posterior) for each in score]))
        return value, by_indices, by_effects * nodes.posteriors[-1]


class Marginal:
    def __init__(self, model: Model, points: int) -> None:
        assert model.random is not None
        self.model, self.points = model, points
        outermost = model.random.levels[0].groups * (not model.random.is_crossed)
        size = max(1, min(_BATCH_ROWS, _BATCH_CELLS // points ** len(model.random.effects)))
        sizes = np.bincount(outermost)
        batch_of_row = np.unique((sizes.cumsum() - sizes) // size, return_inverse=True)[1][outermost]
        self.batches = [Batch(model, each) for each in members(batch_of_row)]

    def _each(self, theta: Array, by_group: bool) -> list[tuple[float, Array]]:
        return threads.ordered_map(lambda batch: batch.evaluate(theta, self.points, by_group), self.batches)

    def evaluate(self, theta: Array) -> Point:
        values, gradients = zip(*self._each(theta, False), strict=True)
        return Point(sum(values), np.sum(gradients, axis=0), None)

    def gradient_aside(self, theta: Array) -> Array:
        """Leaves the modes where they were, since differences are smoothest when all start from the same ones."""
        modes = [batch.modes for batch in self.batches]
        gradient = self.evaluate(theta).gradient
        for batch, own in zip(self.batches, modes, strict=True):
            batch.modes = own
        return gradient

    def group_scores(self, theta: Array) -> Array:
        return np.concatenate([scores for _, scores in self._each(theta, True)], axis=1)

    def conditional(self, theta: Array) -> list[tuple[list[Array], Factored]]:
        """For each batch, the modes of the standardised effects and their precision."""
        found = []
        for batch in self.batches:
            mode = batch.at_mode(theta)[2]
            assert mode is not None
            found.append((batch.modes, mode.factor))
        return found
