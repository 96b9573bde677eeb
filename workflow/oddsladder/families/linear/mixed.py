"""The linear mixed model, by ML or REML, from each group's cross-products."""

from dataclasses import dataclass, replace

import numpy as np

from oddsladder.core.arrays import Array, totals_by
from oddsladder.engine.model import Model
from oddsladder.engine.multilevel.integrator import Integrator, climb, polish
from oddsladder.engine.multilevel.marginal import Factored
from oddsladder.engine.multilevel.nested import flip, times
from oddsladder.engine.newton import Point
from oddsladder.engine.solution import Solution


@dataclass(frozen=True)
class Profile:
    """The fit at given variances, with the coefficients at their best."""

    point: Point
    slopes: Array
    slope_information: Array
    factor: Factored
    modes: list[Array]  # of the standardised effects
    by_root: Array  # (root parameters, innermost groups)


class LinearMixed:
    """Its parameters are the log residual standard deviation, then the root's entries in units of `unit`."""

    def __init__(self, model: Model, origin: Array) -> None:
        """The response is taken as its residual from the coefficients in `origin`, which keeps the sums small."""
        assert model.random is not None
        assert model.rows.response is not None
        self.model, self.structure, rows = model, model.random, model.rows
        self.columns = list(model.equations[0].columns)
        self.parameters, self.spread = model.slots[0, self.columns], int(model.slots[1, 0])
        self.origin, self.unit = origin[self.parameters], float(np.exp(origin[self.spread]))
        self.data = np.empty((len(self.columns) + 1, len(rows)))
        rows.matrix.take(self.columns, axis=0, out=self.data[:-1], mode="clip")
        self.data[-1] = model.rows.response - self.origin @ self.data[:-1]
        self.hierarchy = self.structure.arranged([level.groups for level in self.structure.levels])
        self.groups, count = self.hierarchy.innermost, self.hierarchy.cells
        weighted = self.data if rows.weights is None else self.data * rows.weights
        self.cross = weighted @ self.data.T
        self.slope_columns = [column for _, column in self.structure.effects]
        own = sorted(set(self.slope_columns))
        at = [own.index(column) for column in self.slope_columns]
        with_data = [totals_by(self.groups, weighted * rows.matrix[c] if c else weighted, count) for c in own]
        with_own = [totals_by(self.groups, rows.matrix[own] * (rows.matrix[c] * rows.every_weight), count) for c in own]
        self.effects_data, self.effects_cross = np.array(with_data)[at], np.array(with_own)[np.ix_(at, at)]
        self.is_restricted = model.spec.method == "reml"
        self.degrees = model.design.n - self.is_restricted * len(self.columns)

    def profile(self, parameters: Array) -> Profile:
        sigma = np.exp(parameters[0])
        relative = parameters[1:] * self.unit / sigma
        root, hierarchy = self.structure.root(relative), self.hierarchy
        factor = hierarchy.factor(times(root.T, self.effects_cross, root))
        side = times(root.T, self.effects_data)
        solved = factor.solve(side)
        path = hierarchy.path(solved)
        reduced = self.cross - np.tensordot(side, path, axes=([0, 2], [0, 2]))
        lower = np.linalg.cholesky(reduced[:-1, :-1])
        slopes = np.linalg.solve(reduced[:-1, :-1], reduced[:-1, -1])
        residual = np.append(-slopes, 1)[:, None] / sigma
        squares = float((residual.T @ reduced @ residual)[0, 0])
        value = sum(float(factor.log_root(level).sum()) for level in range(len(solved)))
        value -= self.degrees * (parameters[0] + np.log(2 * np.pi) / 2) + squares / 2
        combinations = residual
        if self.is_restricted:
            # The determinant is that of the predictors in their own units, as other programs report it.
            value -= np.log(np.diag(lower) * self.model.encoder.scale[self.columns]).sum()
            combinations = np.hstack([residual, np.vstack([np.linalg.inv(lower).T, np.zeros(len(lower))])])
        effects = times(path, combinations)
        unexplained = times(self.effects_data, combinations) - times(self.effects_cross, root, effects)
        by_root = times(unexplained, flip(effects)) + 2 * times(self.effects_cross, root, factor.sensitivities()[-1])
        by_root = by_root[self.structure.entries]
        by_relative = by_root.sum(axis=-1)
        gradient = np.append(squares - self.degrees - relative @ by_relative, by_relative * self.unit / sigma)
        modes = [times(level, residual) for level in solved]
        point = Point(float(value), gradient, None)
        return Profile(point, self.origin + slopes, reduced[:-1, :-1] / sigma**2, factor, modes, by_root)

    def evaluate(self, parameters: Array) -> Point:
        try:
            return self.profile(parameters).point
        except np.linalg.LinAlgError:
            return Point(-np.inf, np.zeros(len(parameters)), None)

    def own_parameters(self, theta: Array) -> Array:
        return np.append(theta[self.spread], theta[self.model.fixed_size :] / self.unit)

    def in_full(self, parameters: Array, information: Array) -> tuple[Array, Array]:
        """The model's own parameters and information. The coefficients' block is X'V⁻¹X, as in Stata and lme4."""
        model, found = self.model, self.profile(parameters)
        theta, full = np.zeros(model.size), np.zeros((model.size, model.size))
        rest = np.array([self.spread, *range(model.fixed_size, model.size)])
        units = np.append(1, np.full(self.structure.size, self.unit))
        theta[self.parameters], theta[rest] = found.slopes, parameters * units
        full[np.ix_(self.parameters, self.parameters)] = found.slope_information
        full[np.ix_(rest, rest)] = information / units / units[:, None]
        return theta, full

    def group_scores(self, theta: Array) -> Array:
        model, rows, hierarchy = self.model, self.model.rows, self.hierarchy
        found, sigma = self.profile(self.own_parameters(theta)), np.exp(theta[self.spread])
        effects = times(self.structure.root(theta[model.fixed_size :]), hierarchy.path(found.modes))[:, 0]
        marginal = self.data[-1] - (found.slopes - self.origin) @ self.data[:-1]
        pull = (marginal - (effects[:, self.groups] * rows.matrix[self.slope_columns]).sum(axis=0)) / sigma**2
        by_row = np.vstack([self.data[:-1] * pull, marginal * pull - self.degrees / model.design.n]) * rows.every_weight
        by_group = totals_by(self.structure.levels[0].groups, by_row, hierarchy.counts[0])
        scores = np.zeros((model.size, hierarchy.counts[0]))
        scores[model.fixed_size :] = hierarchy.to_outermost(found.by_root) / sigma
        scores[self.parameters] = by_group[:-1]
        scores[self.spread] = by_group[-1] - theta[model.fixed_size :] @ scores[model.fixed_size :]
        return scores

    def conditional(self, theta: Array) -> list[tuple[list[Array], Factored]]:
        found = self.profile(self.own_parameters(theta))
        return [(found.modes, found.factor)]


class ExactIntegrator(Integrator):
    def integral(self, theta: Array, points: int | None) -> LinearMixed:
        return LinearMixed(self.model, theta)

    def method(self, points: int | None) -> str:
        return self.model.spec.method

    def loglik_without_effects(self, solution: Solution) -> float:
        linear, parameters = LinearMixed(self.model, solution.theta), np.zeros(1 + self.structure.size)
        parameters[0] = np.log(linear.unit) + np.log(self.model.design.n / linear.degrees) / 2
        return linear.evaluate(parameters).value if linear.is_restricted else solution.loglik

    def fit(self, pooled: Array, starts: list[Array], points: int | None) -> Solution:
        linear = LinearMixed(self.model, pooled)
        start = np.append(pooled[linear.spread] - 0.2, self.first_spreads() / 2)
        found = polish(linear, climb(linear.evaluate, [start]))
        if found.ending != "converged" or found.theta[0] < np.log(linear.unit) - 12:
            return self.unreached()
        is_held = self.vanished(found.theta[1:])
        theta, information = linear.in_full(found.theta, found.information)
        return self.solution(replace(found, theta=theta, information=information), is_held)
