"""The one entry to fitting: any family, with or without random effects."""

from collections.abc import Iterable
from dataclasses import replace
from functools import partial

import numpy as np

from oddsladder.core.arrays import Array
from oddsladder.core.cache import remembered
from oddsladder.engine.crossing import keep_apart, mark_crossing
from oddsladder.engine.likelihood import likelihood_of
from oddsladder.engine.model import Model
from oddsladder.engine.multilevel.integrator import information_of, integrator_of
from oddsladder.engine.newton import Objective, Point, approach, newton_step, solver
from oddsladder.engine.rows import MANY_COLUMNS
from oddsladder.engine.single_level import fit_single_level
from oddsladder.engine.solution import Solution

# Keys that act only through a model's likelihood and equations. Models that differ in no others share a fit.
_BUILT_IN = {
    "family": "",
    "link": "",
    "scale": (),
    "free": None,
    "alpha": 0,
    "select_by": "",
    "bootstrap": 0,
    "label": "",
    "intervals": "",
}
_LOGLIK_ERROR = 1e-8  # of the gain, or of a ten-thousandth of the whole


def solve(model: Model, starts: Iterable[Array] = (), points: int | None = None, tolerance: float = 1e-7) -> Solution:
    """`starts` are tried in order. `points` keeps a related fit's quadrature, so that the two can be compared."""
    if model.random is None:
        plain = mark_crossing(model, fit_single_level(model, list(starts), tolerance))
        # A search holds parallel what has no plain estimate, which is far quicker than learning if it has a bound one.
        is_bound = model.spec.crossing == "prevent" and (plain.exists or not model.spec.searches)
        return keep_apart(model, plain) if is_bound else plain
    # Random effects cannot cure separation, so the single-level fit also settles whether a maximum exists.
    pooled = fit_single_level(replace(model, random=None), [], tolerance=1e-3)
    if not pooled.exists:
        return pooled
    return mark_crossing(model, integrator_of(model).fit(pooled.theta, list(starts), points or model.spec.points))


def solve_once(model: Model, starts: Iterable[Array] = (), points: int | None = None) -> Solution:
    """`solve`, which a run does once for each likelihood."""
    built_in = _BUILT_IN if model.spec.crossing == "allow" else {}
    return _solve_once(replace(model, spec=model.spec.model_copy(update=built_in)), list(starts), points)


_solve_once = remembered()(solve)


def derivatives_at(model: Model, theta: Array, points: int | None) -> Point:
    if model.random is None:
        return likelihood_of(model).evaluate(theta)
    integral = integrator_of(model).integral(theta, points)
    point = integral.evaluate(theta)
    return replace(point, information=information_of(integral, theta, point))


def scores_at(model: Model, theta: Array, points: int | None) -> Iterable[tuple[Array, Array]]:
    """With random effects, each outermost group's score, as if it all came from the group's first row."""
    if model.random is None:
        return likelihood_of(model).scores(theta)
    first = np.unique(model.random.levels[0].groups, return_index=True)[1]
    scores = integrator_of(model).integral(theta, points).group_scores(theta)
    return [(model.rows.order[first], scores / model.rows.every_weight[first])]


def nested_start(outer: Model, solution: Solution, inner: Model, tolerance: float | None = None) -> Array:
    """The inner model's maximum if the outer log likelihood were exactly quadratic.

    A wide model's start is then brought within any `tolerance` of the true one, so that one information will do.
    """
    embedding = outer.embedding(inner)
    information, pull = embedding.within(solution.information), embedding.summed(solution.information @ solution.theta)
    if (by_inverse := solver(information)) is None:
        return newton_step(information, pull)[0]
    start = by_inverse(pull)
    if tolerance and len(inner.columns) >= MANY_COLUMNS and not (inner.random or inner.spec.prior):
        move = embedding @ start - solution.theta
        fall = float(move @ solution.information @ move) / 2
        for near in approach(_gradient_only(inner), start, by_inverse, fall):
            start = near.theta
            if np.abs(near.step).max() * near.rate < tolerance / 5:
                break
    return start


def loglik_near(model: Model, theta: Array, point: Point, points: int | None) -> Solution | None:
    """A maximum with no information, from the derivatives at `theta`; None if that is too far from it."""
    assert point.information is not None
    if by_inverse := solver(point.information):
        step = by_inverse(point.gradient)
        objective = integrator_of(model).integral(theta, points).evaluate if model.random else _gradient_only(model)
        for near in approach(objective, theta + step, by_inverse, float(step @ point.gradient) / 2):
            allowed = _LOGLIK_ERROR * max(1, near.value - point.value, 1e-4 * abs(point.value))
            if near.rise * near.rate < allowed and np.abs(near.step).max() < 1e-2:
                return mark_crossing(model, Solution("ok", (), near.theta, near.value))
    return None


def _gradient_only(model: Model) -> Objective:
    return partial(likelihood_of(model).evaluate, curvature=None)


def without_slopes(model: Model) -> Model:
    """The model that a model test compares with."""
    is_kept = np.zeros(model.slots.shape, dtype=bool)
    is_kept[:, 0] = True
    is_kept[[not equation.is_tested for equation in model.equations]] = True
    return replace(model.keeping(is_kept), parallel=frozenset())
