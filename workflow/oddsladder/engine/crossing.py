"""Lines that are not parallel: where they cross, and the best fit in which they do not."""

from dataclasses import replace
from functools import partial

import numpy as np

from oddsladder.core.arrays import Array
from oddsladder.engine.model import Model
from oddsladder.engine.newton import maximise
from oddsladder.engine.objective import objective_of
from oddsladder.engine.single_level import solution_at
from oddsladder.engine.solution import Solution
from oddsladder.results.reasons import Reason

_SLACK = 1e-9


def mark_crossing(model: Model, solution: Solution) -> Solution:
    """Counts the rows to which lines that are not parallel give a negative probability."""
    if not solution.exists or not model.free or not model.family.can_cross:
        return solution
    gaps, rows, count = np.diff(model.coefficient_matrix(solution.theta), axis=0), model.rows, 0.0
    if np.maximum(*(gaps * ends for ends in rows.extremes)).sum(axis=1).max() < -_SLACK:
        return solution  # not even at the corners of the box that holds the rows
    for run in rows.runs:
        crosses = (gaps[:, run.columns] @ run.matrix).max(axis=0) > 0
        count += (
            crosses.sum() if model.design.frequency is None else model.design.frequency[rows.order[run.span]] @ crosses
        )
    if not count:
        return solution
    reason = Reason("crossing", {"rows": round(count), "n": model.design.n})
    return replace(solution, status="crossing", reasons=(reason, *solution.reasons), crossing_rows=round(count))


def keep_apart(model: Model, plain: Solution) -> Solution:
    """The maximum among fits that cross at no row. It may exist where the plain one does not."""
    if plain.status == "ok" or not model.free:
        return plain
    safe, broken = model.family.null_start(model), partial(_most_crossed, model)
    nearer = [safe + share * (plain.theta - safe) for share in (0.99, 0.9, 0.5)] if plain.exists else []
    start = next((each for each in nearer if not len(broken(each))), safe)
    found = maximise(objective_of(model), [start], unit=model.units, within=broken)
    if found.ending != "converged" or len(broken(found.theta)):
        return plain
    # A hair towards the null model, so that rounding leaves no probability below zero.
    solution = solution_at(model, replace(found, theta=found.theta + 1e-7 * (safe - found.theta)))
    return replace(solution, status="boundary", reasons=(Reason("kept_apart"),))


def _most_crossed(model: Model, theta: Array) -> Array:
    """For each pair of neighbouring splits, the constraints of the few rows at which they cross furthest."""
    matrix, columns, found = model.rows.matrix, [0, *model.free], []
    for split, gap in enumerate(np.diff(model.coefficient_matrix(theta), axis=0)):
        overlap = gap @ matrix
        crossed = np.flatnonzero(overlap > _SLACK)
        for row in crossed[np.argsort(-overlap[crossed], kind="stable")[: len(columns)]]:
            constraint = np.zeros(model.size)
            constraint[model.slots[split, columns]] = matrix[columns, row]
            constraint[model.slots[split + 1, columns]] = -matrix[columns, row]
            found.append(constraint)
    return np.reshape(found, (len(found), model.size))
