"""Whether a curve is more than a line, and whether an ordered factor has a trend."""

from collections.abc import Iterator

import numpy as np

from oddsladder.data.non_answers import is_non_answer
from oddsladder.data.terms import Factor, Term
from oddsladder.engine.columns import Column
from oddsladder.engine.model import Model
from oddsladder.inference.coefficients import joint_test, natural, shown_places
from oddsladder.inference.diagnostics.pairwise import Levels, factors
from oddsladder.inference.prediction.derived import followers, movers
from oddsladder.inference.variance.estimator import Estimator
from oddsladder.results.tables import Row

_PROBED_ROWS = 2_000


def shape_rows(fitted: Estimator) -> list[Row]:
    model, found, rows = fitted.model, fitted.quantity(natural), []
    for name, columns in _bending_columns(model):
        places = {row: place for row, place in enumerate(shown_places(model)) if place[1] in columns}
        rows.append({"term": name, "test": "nonlinear", **joint_test(model, found, places).row()})
    by_factor: dict[str, list[Levels]] = {}
    for factor in factors(model):
        by_factor.setdefault(factor.variable.name, []).append(factor)
    for name, equations in by_factor.items():
        variable = equations[0].variable
        answers = [at for at, each in enumerate(variable.levels) if not is_non_answer(each.label)]
        scale = [at for at in answers if at != variable.unknown_level]
        levels = [level for level in scale if all(level in each.rows for each in equations)]
        if variable.is_ordered and len(levels) > 2:
            scores = np.searchsorted(scale, levels) - np.searchsorted(scale, levels).mean()
            contrasts = np.array([scores @ [each.rows[level] for level in levels] for each in equations])
            order = " < ".join(variable.levels[level].label for level in levels)
            basis = "bands" if variable.cuts else "listed"
            rows.append(
                {"term": name, "test": "trend", **found.mapped(contrasts).test().row(), "order": order, "basis": basis}
            )
    return rows


def _bending_columns(model: Model) -> Iterator[tuple[str, set[int]]]:
    """For each number that enters both as a line and otherwise: its other columns, those of interactions included."""
    used = sorted({column for equation in model.equations for column in equation.columns})
    for name in movers(model):
        if model.sample.variables[name].levels:
            continue
        own = {name, *(each.name for each in followers(model, name, True))}
        parts = {
            (column, factor, pick)
            for column in used
            for factor, pick in zip(model.columns[column].term.factors, model.columns[column].picks, strict=True)
            if own.issuperset(factor.variables)
        }
        if len(shapes := {part[1:] for part in parts}) > 1:
            lines = {shape for shape in shapes if _is_linear(model, name, *shape)}
            if lines and lines != shapes:
                yield name, {column for column, factor, pick in parts if (factor, pick) not in lines}


def _is_linear(model: Model, name: str, factor: Factor, pick: int | None) -> bool:
    x = model.inputs[name].ravel()
    rows = np.append(np.arange(0, len(x), 1 + len(x) // _PROBED_ROWS), [x.argmin(), x.argmax()])
    values = {each: model.inputs[each].ravel()[rows] for each in factor.variables}
    column = np.asarray(model.encoder.raw(Column(Term((factor,)), (pick,)), values), dtype=float)
    across, up = x[rows] - x[rows].mean(), column - column.mean()
    return bool(np.abs(up - across * (across @ up) / (across @ across)).max() <= 1e-9 * np.abs(up).max())
