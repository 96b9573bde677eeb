"""Finds a single-level model's maximum, or the reason that it has none."""

from dataclasses import replace
from functools import partial

import numpy as np

from oddsladder.core.arrays import Array
from oddsladder.engine import separation
from oddsladder.engine.likelihood import likelihood_of
from oddsladder.engine.model import Model
from oddsladder.engine.newton import Maximum, cholesky, maximise
from oddsladder.engine.objective import objective_of
from oddsladder.engine.solution import Solution
from oddsladder.results.reasons import Reason

_PILOT_SHARE, _PILOT_ROWS = 16, 3_000
_FLAT = 1e-5  # information below which a direction is on its way to infinity
_NONE = 1e-14


def fit_single_level(model: Model, starts: list[Array], tolerance: float = 1e-7) -> Solution:
    if (exact := model.family.exact_solution(model)) is not None:
        return exact
    found = _climb(model, starts, tolerance)
    # Far along a separating direction the likelihood is flat to rounding, which looks like convergence.
    if found.ending != "converged" or cholesky(found.information - _FLAT * np.eye(len(found.theta))) is None:
        if not model.spec.prior and (direction := separation.separating_direction(model)) is not None:
            reason, culprits = separation.explain(model, direction), separation.columns_along(model, direction)
            return Solution("not_estimable", (reason,), culprits=culprits)
        if (boundary := _at_boundary(model, found)) is not None:
            return boundary
        # No direction rises for ever, so a maximum exists. One far outlier can make the way to it long.
        found = maximise(objective_of(model), [found.theta], iterations=200, unit=model.units, is_patient=True)
        if found.ending != "converged":
            return unreached(model, found)
        values, vectors = np.linalg.eigh(found.information)
        if values[0] < _NONE:
            return unreached(model, replace(found, step=vectors[:, 0], ending="singular"))
    return solution_at(model, found)


def solution_at(model: Model, found: Maximum) -> Solution:
    loglik = likelihood_of(model).evaluate(found.theta).value if model.spec.prior else found.value
    return Solution("ok", (), found.theta, loglik, found.information)


def _climb(model: Model, starts: list[Array], tolerance: float) -> Maximum:
    safe = model.family.null_start(model)
    climb = partial(maximise, objective_of(model), tolerance=tolerance, unit=model.units)
    pilot = None if starts or model.spec.prior else _pilot(model)
    if pilot is not None and (rough := _climb(pilot, [], 1e-3)).ending == "converged":
        starts = [rough.theta, (3 * rough.theta + safe) / 4]
    rivals = [] if starts else model.family.rival_starts(model, lambda simpler, to: _climb(simpler, [], to).theta)
    if not rivals:
        return climb([*starts, safe])
    found = [climb([start, safe]) for start in rivals]
    best = max(each.value for each in found)
    near = [each for each in found if each.value >= best - 1e-7]
    return next((each for each in near if each.ending == "converged"), near[-1])


def _pilot(model: Model) -> Model | None:
    """Every so many rows, whose maximum saves several passes over all of them."""
    rows = len(model.rows)
    wanted = max(rows // _PILOT_SHARE, _PILOT_ROWS * (4 if model.spec.zeros else 1), 60 * model.fixed_size)
    if rows < 4 * wanted or not model.family.is_row_wise:
        return None
    pilot = model.rows.take(np.arange(0, rows, rows // wanted))
    return replace(model, rows=pilot) if len(pilot.segments) == len(model.rows.segments) else None


def _at_boundary(model: Model, found: Maximum) -> Solution | None:
    if found.ending == "failed" and not abs(found.step @ found.information @ found.step) < 1e-5:
        return None
    values, vectors = np.linalg.eigh(found.information)
    held = vectors[:, np.abs(values) < _FLAT]
    reasons = model.family.limits_reached(model, found.theta, np.linalg.norm(held, axis=1) > 1e-2)
    if not reasons or values.min() < -_FLAT:
        return None
    return Solution("boundary", tuple(reasons.values()), found.theta, found.value, found.information, held)


def unreached(model: Model, found: Maximum) -> Solution:
    culprits = separation.columns_along(model, found.step[: model.fixed_size], 0.2)
    terms = list(model.by_term(culprits)) or ["the intercepts"]
    reason = Reason("singular" if found.ending == "singular" else "unreached", {"terms": terms})
    return Solution("not_estimable", (reason,), culprits=culprits)
