"""Plainer fits that stand beside the model's own: each predictor by itself, and the complete cases."""

from dataclasses import replace

import numpy as np

from oddsladder.core.arrays import last_rows
from oddsladder.core.errors import Refusal
from oddsladder.core.markers import Marker
from oddsladder.core.progress import counted
from oddsladder.data.holes import complete_rows
from oddsladder.data.sample import Sample
from oddsladder.engine.build import build_model
from oddsladder.engine.columns import Encoder
from oddsladder.engine.model import Model
from oddsladder.engine.rows import group_by_code
from oddsladder.engine.solve import solve
from oddsladder.inference.coefficients import coefficient_rows
from oddsladder.inference.variance.estimator import Estimate, working_tolerance
from oddsladder.inference.variance.pooling import Fits, estimate, pooled
from oddsladder.results.reasons import NONE_COMPLETE, REFUSED, as_cells
from oddsladder.results.tables import Row, declared_part


def crude_rows(fitted: Fits, confidence: float) -> list[Row]:
    """A term that shares a variable with another has no meaning alone, and gets no row."""
    model, rows = fitted.model, []
    terms = model.by_term(model.slopes)
    uses = [name for columns in terms.values() for name in model.columns[columns[0]].term.variables]
    for term, columns in counted(terms.items(), "crude fits"):
        if all(uses.count(name) == 1 for name in model.columns[columns[0]].term.variables):
            alone = [_alone(fit.model, [0, *columns]) for fit in fitted.fits]
            crude = pooled([Estimate.of(each, solve(each, tolerance=working_tolerance(each))) for each in alone])
            if crude.solution.exists:
                found = coefficient_rows(crude, confidence)
                rows += [declared_part("crude", row) for row in found if row["term"] == term]
    return rows


def focus_rows(fitted: Fits, focus: tuple[str, ...], confidence: float) -> list[Row]:
    """Each focus with no adjustment, in the same kind of model and on the same rows."""
    model, rows = fitted.model, []
    for name in focus:
        is_own = np.array([name == column.name or set(column.term.variables) == {name} for column in model.columns])
        is_kept = np.tile(is_own | (np.arange(len(is_own)) == 0), (len(model.equations), 1))
        alone = [
            replace(fit.model.keeping(is_kept), spec=model.spec.model_copy(update={"free": ()})) for fit in fitted.fits
        ]
        if is_own.any() and alone[0].size < model.size and (crude := estimate(alone)).solution.exists:
            found = [row for row in coefficient_rows(crude, confidence) if not isinstance(row["term"], Marker)]
            rows += [declared_part("focus", row) for row in found]
    return rows


def complete_case_rows(imputed: Model, sample: Sample, confidence: float) -> list[Row]:
    """The same model, with the same slopes free, on the rows that had no hole."""
    if sample.holes is None or not sample.holes.has_originals:
        return []
    if not len(rows := complete_rows(sample)):
        return [{"n": 0, "reason": NONE_COMPLETE}]
    spec = imputed.spec.model_copy(update={"free": ()} if imputed.spec.searches else {})
    factors = [factor for column in imputed.columns for factor in column.term.factors]
    knots = {factor.text: list(factor.knots) for factor in factors if factor.splined}
    try:
        model = build_model(replace(sample.take(rows), knots=knots), spec)
    except Refusal as refusal:
        return [{"n": len(rows), "reason": " ".join(refusal.problems), "reason_code": REFUSED}]
    references = [
        {name: each.reference_among(each.occurring()) for name, each in own.encoder.variables.items() if each.levels}
        for own in (model, imputed)
    ]
    if model.levels != imputed.levels or references[0] != references[1]:
        return [{"n": len(rows), "reason": "The complete rows lack a reference level, or a level of the outcome."}]
    if imputed.spec.searches:
        model = model.freeing_as(imputed)
    if not (fit := Estimate.of(model)).solution.exists:
        return [{"n": len(rows), **as_cells("", fit.solution.reasons, spec)}]
    return [declared_part("complete_cases", row) | {"n": model.design.n} for row in coefficient_rows(fit, confidence)]


def _alone(model: Model, columns: list[int]) -> Model:
    old = model.encoder
    chosen = tuple(old.columns[column] for column in columns)
    encoder = Encoder(chosen, old.variables, old.centre[columns], old.scale[columns], old.reach[columns])
    rows, variables = model.rows, [old.variables[name] for name in encoder.inputs]
    if len(variables) == 1 and (variables[0].levels or variables[0].is_zero_one) and not model.design.spec.is_sandwich:
        # Rows that are alike count as one, with a weight.
        cells = variables[0].values[rows.order].astype(np.intp) * len(model.labels) + rows.codes
        weights = np.bincount(cells, rows.weights)
        occurring = np.flatnonzero(weights)
        order, segments = group_by_code(occurring % len(model.labels))
        occurring = occurring[order]
        rows = replace(rows.take(last_rows(cells)[occurring], segments), weights=weights[occurring].astype(float))
    rows = replace(rows, matrix=rows.matrix[columns])
    equations = tuple(replace(each, columns=tuple(range(len(columns)))) for each in model.equations)
    return replace(model, encoder=encoder, rows=rows, equations=equations, parallel=frozenset(range(1, len(columns))))
