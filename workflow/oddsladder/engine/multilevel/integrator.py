"""An integrator takes the random effects out of the likelihood, and finds the maximum of what is left."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Protocol

import numpy as np

from oddsladder.core.arrays import Array, nested_codes
from oddsladder.engine.model import Model
from oddsladder.engine.multilevel.curvature import information_by_formula
from oddsladder.engine.multilevel.marginal import Factored, Marginal
from oddsladder.engine.multilevel.structure import RandomStructure
from oddsladder.engine.newton import (
    Maximum,
    Objective,
    Point,
    differenced_information,
    maximise,
    newton_step,
    positive_definite,
)
from oddsladder.engine.single_level import unreached
from oddsladder.engine.solution import Solution
from oddsladder.results.reasons import Reason

_POINTS = (1, 3, 5, 7, 11, 15, 21, 31, 45, 67, 101)
_MOST_NODES, _MOST_CELLS = 4_000, 30_000_000
_VANISHED = 2e-3  # a standard deviation, in units of the link or of the residual
_ENDLESS = 100.0
_PILOT_GROUPS, _PILOT_SHARE, _PILOT_REACH = 1_000, 12, 3.0
_TRIAL_STEP, _FORMULA_ERROR = 1e-3, 5e-4


class Integral(Protocol):
    def evaluate(self, theta: Array, /) -> Point: ...

    def group_scores(self, theta: Array) -> Array:
        """(parameters, outermost groups)."""

    def conditional(self, theta: Array) -> list[tuple[list[Array], Factored]]:
        """In batches, the modes of the standardised effects and their precision."""


class Integrator:
    """Adaptive quadrature, with enough points. A subclass integrates in another way."""

    def __init__(self, model: Model) -> None:
        assert model.random is not None
        self.model, self.structure = model, model.random

    def integral(self, theta: Array, points: int | None) -> Integral:
        return Marginal(self.model, points or 1)

    def method(self, points: int | None) -> str:
        return "laplace" if points == 1 else "quadrature"

    def loglik_without_effects(self, solution: Solution) -> float:
        """From the single-level fit, the figure that this model's log likelihood is compared with."""
        return solution.loglik

    def first_spreads(self) -> Array:
        rows, columns = self.structure.entries
        return (rows == columns) * np.array([0.2 if self.structure.effects[row][1] else 0.7 for row in rows])

    def fit(self, pooled: Array, starts: list[Array], points: int | None) -> Solution:
        """`pooled` is the maximum with no random effects."""
        model, starts = self.model, [*starts, np.append(pooled, self.first_spreads())]
        points = 1 if self.structure.is_crossed else points
        affordable = [each for each in _POINTS if each == 1 or _is_affordable(model, each)]
        ladder = [points] if points else [each for each in affordable if each >= min(7, affordable[-1])]
        is_large_grid = ladder[0] ** len(self.structure.effects) > 30 and len(starts) == 1
        counts = [1, *ladder] if is_large_grid else ladder  # Laplace's maximum is a cheap start
        found = self._pilot(starts[0], counts[0]) if len(starts) == 1 else None
        marginal, is_settled = None, points is not None
        for count in counts:
            finer = Marginal(model, count)
            is_on_ladder = marginal and marginal.points >= ladder[0]
            if found and is_on_ladder and _changes_nothing(found, finer.evaluate(found.theta)):
                is_settled = True
                break
            marginal, known = finer, found.information if found else None
            found = climb(
                marginal.evaluate, [found.theta, *starts] if found else starts, known, partial(_first_guess, marginal)
            )
            if np.abs(found.theta[model.fixed_size :]).max() > _ENDLESS:
                return self.unreached()
        assert found is not None and marginal is not None
        found = polish(marginal, found)
        if found.ending != "converged":
            is_variance = np.argmax(np.abs(found.step)) >= model.fixed_size or not found.step.any()
            return self.unreached() if is_variance else unreached(model, found)
        solution = self.solution(found, self.vanished(found.theta[model.fixed_size :]))
        return replace(solution, points=marginal.points, is_settled=is_settled)

    def _pilot(self, start: Array, points: int) -> Maximum | None:
        """The maximum for every so many of very many groups, with the information that all of them would have."""
        model, outermost = self.model, self.structure.levels[0]
        step = min(outermost.count // max(_PILOT_GROUPS, 50 * model.size), _PILOT_SHARE)
        if step < 4 or self.structure.is_crossed:
            return None
        kept = np.flatnonzero(outermost.groups % step == 0)
        levels = tuple(replace(level, groups=nested_codes(level.groups[kept])) for level in self.structure.levels)
        marginal = Marginal(
            replace(model, rows=model.rows.take(kept), random=replace(self.structure, levels=levels)), points
        )
        found = climb(marginal.evaluate, [start], None, partial(_first_guess, marginal), tolerance=1e-2)
        if found.ending != "converged" or np.abs(found.theta - start).max() > _PILOT_REACH:
            return None
        information = _first_guess(marginal, found.theta)
        return replace(found, information=step * (found.information if information is None else information))

    def vanished(self, parameters: Array) -> Array:
        """Marks the root's columns with a zero diagonal, where the covariance is singular, and rounds them in place."""
        is_held = _is_vanished(self.structure, parameters)
        parameters[is_held & (np.abs(parameters) < _VANISHED)] = 0
        return is_held

    def unreached(self) -> Solution:
        return Solution("not_estimable", (Reason("variance_unreached", {"groups": list(self.model.spec.random)}),))

    def solution(self, found: Maximum, is_vanished: Array) -> Solution:
        model, columns = self.model, self.structure.entries[1]
        is_held, reasons = np.append(np.zeros(model.fixed_size, dtype=bool), is_vanished), []
        for level, span in self.structure.placed:
            if is_vanished[(columns >= span.start) & (columns < span.stop)].any():
                code = "zero_variance" if len(level.effects) == 1 else "singular_effects"
                reasons.append(Reason(code, {"group": level.name}))
        # A differenced information cannot show that a direction is flat, so a logarithm this low is taken to.
        for equation, reason in model.family.limits_reached(model, found.theta, found.theta < -9).items():
            is_held[model.slots[equation, 0]] = True
            reasons.append(reason)
        if np.linalg.eigvalsh(found.information[np.ix_(~is_held, ~is_held)]).min() <= 0:
            return self.unreached()
        held = np.eye(model.size)[:, is_held] if reasons else None
        return Solution(
            "boundary" if reasons else "ok", tuple(reasons), found.theta, found.value, found.information, held
        )


def integrator_of(model: Model) -> Integrator:
    return (model.family.integrator or Integrator)(model)


def _is_vanished(structure: RandomStructure, parameters: Array) -> Array:
    return (np.abs(np.diag(structure.root(parameters))) < _VANISHED)[structure.entries[1]]


def _is_affordable(model: Model, points: int) -> bool:
    assert model.random is not None
    dimensions = len(model.random.effects)
    nodes = points**dimensions
    return dimensions == 1 or (nodes <= _MOST_NODES and (nodes <= 50 or nodes * len(model.rows) <= _MOST_CELLS))


def _changes_nothing(found: Maximum, finer: Point) -> bool:
    step = newton_step(found.information, finer.gradient)[0]
    return abs(finer.value - found.value) < 2e-3 and bool(np.abs(step).max() < 1e-4 or step @ finer.gradient < 1e-6)


def information_of(integral: Integral, theta: Array, point: Point) -> Array:
    """By formula, if there is one and it foretells the gradient a short way off; otherwise by differences."""
    known = None
    if isinstance(integral, Marginal) and (found := information_by_formula(integral, theta)) is not None:
        if integral.points == 1 or (is_right := _foretold(integral, theta, found)).all():
            return found
        # Near a singular covariance only the variances' part is off.
        fixed = integral.model.fixed_size
        known = found[:fixed, :fixed] if is_right[:fixed].all() else None
    return differenced_information(integral.evaluate, theta, point, known)


def _foretold(marginal: Marginal, theta: Array, information: Array) -> Array:
    """Which parts of the gradient it gets right, after a short step in each of a set of uncorrelated directions."""
    model, step = marginal.model, np.zeros(len(theta))
    assert model.random is not None
    # A variance that has vanished is held there, so no standard error rests on its curvature.
    free = np.append(np.ones(model.fixed_size, dtype=bool), ~_is_vanished(model.random, theta[model.fixed_size :]))
    lower = np.linalg.cholesky(positive_definite(information[np.ix_(free, free)]))
    step[free] = np.linalg.solve(lower.T, np.full(len(lower), _TRIAL_STEP))
    before, after = (marginal.gradient_aside(theta + sign * step) for sign in (-1, 1))
    miss = np.linalg.solve(lower, ((before - after) / 2 - information @ step)[free])
    return np.abs(miss) < _TRIAL_STEP * _FORMULA_ERROR


def _first_guess(marginal: Marginal, theta: Array) -> Array | None:
    """At the information. With many groups, the outer product of their scores will do."""
    assert marginal.model.random is not None
    if (found := information_by_formula(marginal, theta)) is not None:
        return found
    if marginal.model.random.is_crossed or marginal.model.random.levels[0].count < 8 * len(theta):
        return None
    scores = marginal.group_scores(theta)
    scores -= scores.mean(axis=1, keepdims=True)
    return scores @ scores.T


def climb(
    objective: Objective,
    starts: list[Array],
    known: Array | None = None,
    guess: Callable[[Array], Array | None] = lambda _: None,
    tolerance: float = 1e-7,
) -> Maximum:
    def curvature(theta: Array, point: Point) -> Array:
        information = guess(theta) if known is None else known
        return positive_definite(
            differenced_information(objective, theta, point) if information is None else information
        )

    return maximise(objective, starts, tolerance=tolerance, iterations=300, curvature=curvature)


def polish(integral: Integral, found: Maximum) -> Maximum:
    """Confirms a maximum with the real information, and climbs on where that shows there is more to gain."""
    objective = integral.evaluate
    for _ in range(4):
        if not (point := objective(found.theta)).is_finite:
            break
        information = information_of(integral, found.theta, point)
        step = newton_step(positive_definite(information), point.gradient)[0]
        if (rise := float(step @ point.gradient) / 2) < 1e-7 and np.isfinite(information).all():
            return Maximum(found.theta + step, point.value + rise, information, step, "converged")
        found = climb(objective, [found.theta], information)
    return replace(found, ending="failed")
