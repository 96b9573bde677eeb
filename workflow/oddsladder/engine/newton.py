"""Newton's method with step halving, and its quasi-Newton form where there is no exact information."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np
from scipy.linalg import lapack

from oddsladder.core.arrays import Array

_MOST_ROUNDS = 30


@dataclass(frozen=True)
class Point:
    value: float
    gradient: Array
    information: Array | None  # minus the Hessian

    def __add__(self, other: "Point") -> "Point":
        information = None if self.information is None else self.information + other.information
        return Point(self.value + other.value, self.gradient + other.gradient, information)

    @property
    def is_finite(self) -> bool:
        parts = (self.value, self.gradient, 0 if self.information is None else self.information)
        return all(np.isfinite(part).all() for part in parts)


Objective = Callable[[Array], Point]
Solver = Callable[[Array], Array]
Constraints = Callable[[Array], Array]  # of rows a that must have a·theta >= 0, the worst that theta breaks


@dataclass(frozen=True)
class Maximum:
    theta: Array
    value: float
    information: Array
    step: Array  # the last Newton step, or for `singular` a direction with no information
    # `drifting`: the value has stopped rising but the steps do not shrink, as when the maximum is at infinity.
    ending: Literal["converged", "drifting", "singular", "failed"]


def _scaled(information: Array) -> tuple[Array, Array]:
    lengths = np.sqrt(np.abs(np.diag(information)))
    lengths[lengths == 0] = 1
    return information / np.outer(lengths, lengths), lengths


def cholesky(matrix: Array, least: float = 0.0) -> Array | None:
    """The lower factor of a symmetric matrix, if its diagonal is all above `least`."""
    lower, failure = lapack.dpotrf(matrix.T, lower=True)
    return None if failure or not lower.diagonal().min(initial=np.inf) > least else lower


def solver(information: Array) -> Solver | None:
    """Multiplies by the inverse, if the information is positive definite."""
    scaled, lengths = _scaled(information)
    if not len(scaled):
        return np.positive
    if (lower := cholesky(scaled, 1e-7)) is None:
        return None
    return lambda values: (lapack.dpotrs(lower, (values.T / lengths).T, lower=True)[0].T / lengths).T


def newton_step(information: Array, gradient: Array) -> tuple[Array, bool]:
    """An ascent direction, and whether the information was positive definite."""
    if solve := solver(information):
        return solve(gradient), True
    scaled, lengths = _scaled(information)
    values, vectors = np.linalg.eigh(scaled)
    return vectors @ (vectors.T @ (gradient / lengths) / np.maximum(np.abs(values), 1e-10)) / lengths, False


def _allowed_step(
    information: Array, theta: Array, step: Array, broken: Constraints, rows: Array
) -> tuple[Array, Array]:
    """The quadratic model's maximum within the constraints, by its dual, and those that bind. `rows` bound the last."""
    from scipy.optimize import nnls

    scaled, lengths = _scaled(information)
    lower = cholesky(scaled, 1e-4)
    root = np.linalg.cholesky(positive_definite(information, 1e-10)) if lower is None else lower * lengths[:, None]
    whiten, target = lapack.dtrtri(root, lower=True)[0], theta + step
    for _ in range(_MOST_ROUNDS):
        if len(rows):
            turned = whiten @ rows.T
            turned /= np.linalg.norm(turned, axis=0)
            multipliers = nnls(turned, -root.T @ target, maxiter=100 * len(rows))[0]
            step, rows = target - theta + whiten.T @ (turned @ multipliers), rows[multipliers > 0]
        if not len(more := broken(theta + step)):
            break
        rows = np.vstack([rows, more])
    return step, rows


def inverse(information: Array) -> Array:
    scaled, lengths = _scaled(information)
    if len(scaled) and (lower := cholesky(scaled)) is not None:
        half = lapack.dpotri(lower, lower=True, overwrite_c=True)[0]
        half[np.diag_indices(len(half))] /= 2
    else:
        half = np.linalg.inv(scaled) / 2
    return (half + half.T) / np.outer(lengths, lengths)


class Approach(NamedTuple):
    theta: Array
    value: float  # expected there
    step: Array  # the one that led there
    rise: float
    rate: float  # of this step's length to the last one's


def approach(objective: Objective, theta: Array, solve: Solver, last_rise: float) -> Iterator[Approach]:
    """Newton's steps with the information of a point nearby, for as long as they shrink fast.

    With many columns a gradient costs a small part of what the information does. `last_rise` is of the step to `theta`.
    """
    for _ in range(_MOST_ROUNDS):
        if not (point := objective(theta)).is_finite:
            return
        step = solve(point.gradient)
        rise = max(float(step @ point.gradient) / 2, 0.0)
        if (rate := (rise / max(last_rise, 1e-20)) ** 0.5) > 0.5:
            return
        theta, last_rise = theta + step, rise
        yield Approach(theta, point.value + rise, step, rise, rate)


def maximise(
    objective: Objective,
    starts: list[Array],
    *,
    tolerance: float = 1e-7,
    iterations: int = 100,
    unit: Array | float = 1.0,
    is_patient: bool = False,
    curvature: Callable[[Array, Point], Array] | None = None,
    within: Constraints | None = None,
) -> Maximum:
    """Climbs from the first start that has a likelihood.

    With exact information it stops when each step is below `tolerance` times its parameter, or its `unit`. With
    `curvature`, which gives the first approximation to the information, it stops when the value can rise by no more
    than `tolerance`. Any constraints must hold at the starts.
    """
    for theta in starts:
        if (point := objective(theta)).is_finite:
            break
    else:
        return Maximum(theta, -np.inf, np.eye(len(theta)), np.zeros(len(theta)), "failed")
    information = curvature(theta, point) if curvature else point.information
    assert information is not None
    step, idle, binding = np.zeros(len(theta)), 0, np.zeros((0, len(theta)))
    for _ in range(iterations):
        step, is_concave = newton_step(information, point.gradient)
        if within:
            step, binding = _allowed_step(information, theta, step, within, binding)
        rise = float(step @ point.gradient) / 2
        size = float(np.max(np.abs(step) / np.maximum(unit, np.abs(theta)), initial=0))
        is_still = (size < tolerance and rise < 1e3 * tolerance) or (rise < 1e-15 and size < 1e-4)
        is_small = rise < tolerance if curvature else is_still
        if is_small and (is_concave or curvature):
            return Maximum(theta + step, point.value + rise, information, step, "converged")
        if is_small:
            scaled, lengths = _scaled(information)
            return Maximum(theta, point.value, information, np.linalg.eigh(scaled)[1][:, 0] / lengths, "singular")
        idle = idle + 1 if rise < 1e-9 else 0
        if idle > 2 and not is_patient:
            return Maximum(theta, point.value, information, step, "drifting")
        # Far from a concave bowl the quadratic model says little, so long steps are cut short.
        longest = 1 if curvature else np.inf if is_concave and size < 10 else 5
        move = step * min(1, longest / size)
        for _ in range(40):
            trial = objective(theta + move)
            if trial.is_finite and trial.value >= point.value - 1e-12 * abs(point.value):
                break
            move = move / 2
        else:
            break
        information = _updated(information, move, point.gradient - trial.gradient) if curvature else trial.information
        assert information is not None
        theta, point = theta + move, trial
    return Maximum(theta, point.value, information, step, "failed")


def _updated(information: Array, move: Array, change: Array) -> Array:
    """The BFGS update, damped as Powell proposed so that it stays positive definite."""
    expected = information @ move
    bend, seen = move @ expected, move @ change
    if bend <= 0:
        return information
    if seen < 0.2 * bend:
        change = expected + (change - expected) * 0.8 * bend / (bend - seen)
    return information - np.outer(expected, expected) / bend + np.outer(change, change) / (move @ change)


def differenced_information(objective: Objective, theta: Array, point: Point, known: Array | None = None) -> Array:
    """From differences of an exact gradient, but for the leading block if that is `known`."""
    information, first = np.zeros((len(theta), len(theta))), 0 if known is None else len(known)
    steps = 1e-5 * np.eye(len(theta))[first:]
    information[first:] = np.array([point.gradient - objective(theta + step).gradient for step in steps]) / 1e-5
    if known is not None:
        information[:first] = np.hstack([known, information[first:, :first].T])
    return (information + information.T) / 2


def positive_definite(information: Array, least: float = 1e-4) -> Array:
    scaled, lengths = _scaled(np.nan_to_num(information))
    values, vectors = np.linalg.eigh(scaled)
    return (vectors * np.maximum(np.abs(values), least)) @ vectors.T * lengths * lengths[:, None]
