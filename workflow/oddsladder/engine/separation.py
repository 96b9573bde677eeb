"""Decides by linear programming whether a likelihood rises for ever, and says in which cell."""

from collections.abc import Iterator

import numpy as np

from oddsladder.core.arrays import Array
from oddsladder.data.cases import value_label
from oddsladder.engine.likelihood import Likelihood, likelihood_of
from oddsladder.engine.model import Model
from oddsladder.results.reasons import Reason

_ROWS_PER_ROUND = 1_000


def _constraints(likelihood: Likelihood) -> Iterator[Array]:
    return (rows / np.maximum(np.abs(rows).max(axis=1, keepdims=True), 1e-300) for rows in likelihood.recessions())


def separating_direction(model: Model) -> Array | None:
    """A direction along which some rows are fitted ever better and none worse, using as few slopes as it can.

    It is solved on some of the rows, adding those that contradict the answer until none does.
    """
    from scipy import sparse
    from scipy.optimize import linprog

    likelihood, size = likelihood_of(model), model.fixed_size
    total, count, working = np.zeros(size), 0, []
    step = max(1, len(model.rows) // _ROWS_PER_ROUND)
    for rows in _constraints(likelihood):
        total, count = total + rows.sum(axis=0), count + len(rows)
        working.append(sparse.csr_array(rows[::step]))
    cost = np.ones(size)
    cost[model.slots[:, 0][model.slots[:, 0] >= 0]] = 1e-3
    for _ in range(200):
        bounds = sparse.vstack([*working, sparse.csr_array(total[None] / count)])
        least = np.append(np.zeros(bounds.shape[0] - 1), 1)
        answer = linprog(np.tile(cost, 2), A_ub=sparse.hstack([-bounds, bounds]), b_ub=-least)
        if not answer.success:
            return None
        found, rounds = answer.x[:size] - answer.x[size:], len(working)
        for rows in _constraints(likelihood):
            slack = rows @ found
            worst = np.argsort(slack)[: max(10, _ROWS_PER_ROUND // len(likelihood.pieces))]
            if (worst := worst[slack[worst] < -1e-6]).size:
                working.append(sparse.csr_array(rows[worst]))
        if len(working) == rounds:
            return np.asarray(found)
    return None


def columns_along(model: Model, step: Array, share: float = 1e-6) -> tuple[int, ...]:
    sizes = np.where(model.slots >= 0, np.abs(step)[model.slots], 0).max(axis=0)
    sizes[0] = 0
    return tuple(int(column) for column in np.flatnonzero(sizes > share * max(sizes.max(), 1e-6 * np.abs(step).max())))


def explain(model: Model, found: Array) -> Reason:
    culprits, outcome = columns_along(model, found), model.outcome.name
    if not culprits:
        totals = zip(model.labels, model.rows.totals(len(model.labels) + 1), strict=False)
        return Reason("unseen", {"outcome": outcome, "levels": [label for label, total in totals if not total]})
    sizes = {at: np.abs(found[model.slots[at, model.slots[at] >= 0]]).max(initial=0) for at in model.main}
    moved = [model.equations[at].label for at in model.main if sizes[at] > 1e-6]
    facts = {
        "outcome": outcome,
        "terms": list(model.by_term(culprits)),
        "cells": _empty_cells(model, culprits, found)[:4],
        "equations": moved if len(moved) < len(model.main) else [],
        "is_free": bool(set(culprits) & set(model.free)),
    }
    return Reason("empty_cell" if facts["cells"] else "separation", facts)


def _empty_cells(model: Model, culprits: tuple[int, ...], found: Array) -> list[str]:
    """Combinations of a culprit's levels with an outcome that never occur, among those that the direction moves."""
    is_moved = np.abs(model.coefficient_matrix(found) @ model.rows.matrix).max(axis=0) > 1e-6
    is_counts = model.family.predicts == "counts"
    labels = ("0", "above 0") if is_counts else model.labels
    codes = np.minimum(model.rows.codes, len(labels) - 1)
    cells = []
    for term in dict.fromkeys(model.columns[column].term for column in culprits):
        variables = [model.sample.variables[name] for name in term.variables]
        values = np.array([np.atleast_2d(model.inputs[each.name])[0][model.rows.order] for each in variables])
        is_attribute = any(np.ptp(np.atleast_2d(model.inputs[each.name]), axis=0).any() for each in variables)
        if is_attribute or any(not each.levels and len(np.unique(each.values)) > 2 for each in variables):
            continue
        combinations, position = np.unique(values, axis=1, return_inverse=True)
        table = np.zeros((combinations.shape[1], len(labels)), dtype=bool)
        table[position.ravel(), codes] = True
        for row in np.flatnonzero(~table.all(axis=1) & (np.bincount(position.ravel(), is_moved) > 0)):
            named = zip(variables, combinations[:, row], strict=True)
            cell = " and ".join(f"{each.name} = {value_label(each, value)}" for each, value in named)
            absent = [at for at, is_seen in enumerate(table[row]) if not is_seen]
            # The upper side of a count, or of a split with several levels above it, is "above" a level already.
            is_above = absent == [1] and len(labels) == 2 and labels[1] not in model.levels
            named_levels = " or ".join(labels[at] for at in absent)
            cells.append(f"no row with {cell} has {model.outcome.name} {'' if is_above else '= '}{named_levels}")
    return cells
