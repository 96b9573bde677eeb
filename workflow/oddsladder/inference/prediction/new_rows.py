"""Predictions for rows that the fit has not seen."""

from dataclasses import replace

import numpy as np

from oddsladder.core.arrays import Array, chunks, distinct, recode
from oddsladder.core.errors import Problems, Refusal, listing
from oddsladder.core.markers import OFFERED
from oddsladder.core.text import spell
from oddsladder.data.cases import by_alternative, value_label
from oddsladder.data.dataset import AS_READ, Dataset
from oddsladder.data.evaluate import Shares, Value, numbers_of
from oddsladder.data.recomputing import parents
from oddsladder.data.variable import Variable
from oddsladder.engine.model import Model
from oddsladder.inference.prediction.derived import recompute
from oddsladder.inference.prediction.predictor import population_predictor
from oddsladder.inference.prediction.profiles import scale_of
from oddsladder.inference.variance.pooling import Fits


def predict_rows(fitted: Fits, new: Dataset) -> dict[str, Array]:
    """Columns with one entry for each row of `new`. Multilevel predictions are for a new group, so averaged."""
    if not fitted.model.spec.kind.can_predict:
        raise Refusal("a model of matched sets does not estimate the sets' constants, so it cannot predict.")
    model, predictors = fitted.model, [population_predictor(fit) for fit in fitted.fits]
    values, is_complete = _inputs(model, new)
    rows = np.flatnonzero(is_complete)
    if model.spec.case:
        rows, offered = _cases(model, new, is_complete)
    expected = np.empty((len(model.labels), rows.shape[-1]))
    for chunk in chunks(0, rows.shape[-1], predictors[0].chunk_rows):
        own: dict[str, Value] = {name: value[rows[..., chunk]] for name, value in values.items()}
        own |= {OFFERED: offered[:, chunk]} if model.spec.case else {}
        encoded = predictors[0].encode(own, chunk.stop - chunk.start)
        expected[:, chunk] = _pooled(model, np.array([each.expected(*encoded) for each in predictors]))
    note = np.where(is_complete, "", "a predictor is missing, or has no estimate").astype(object)
    if model.spec.case:
        probability, is_best = np.full(len(note), np.nan), np.full(len(note), None)
        probability[rows[offered]] = expected[offered]
        is_best[rows[offered]] = (np.arange(len(rows))[:, None] == expected.argmax(axis=0))[offered]
        note[np.isnan(probability)] = "a predictor is missing in this case"
        return {"probability": probability, "most_likely": is_best, "note": note}
    table = np.full((len(model.labels), len(note)), np.nan)
    table[:, rows] = expected
    note[is_complete & np.isnan(table[0])] = "a term is undefined"
    if model.family.predicts != "categories":
        return dict(zip(("mean", "P(0)"), table, strict=False)) | {"note": note}
    crosses = (table < -1e-12).any(axis=0)
    table[:, crosses], note[crosses] = np.nan, "the lines cross here"
    best = np.array([*model.labels, None])[np.where(np.isnan(table[0]), -1, table.argmax(axis=0))]
    chances = {f"P({label})": row.clip(0) for label, row in zip(model.labels, table, strict=True)}
    return chances | {"most_likely": best, "note": note}


def _pooled(model: Model, every: Array) -> Array:
    """From (data sets, outcomes, rows). Probabilities are rescaled to sum to one."""
    if len(every) == 1:
        return np.asarray(every[0])
    by_row = every.transpose(0, 2, 1).reshape(len(every), -1)
    mean = scale_of(model, by_row.shape[1]).mean(by_row).reshape(-1, every.shape[1]).T
    return np.asarray(mean / mean.sum(axis=0) if model.family.predicts == "categories" else mean)


def _inputs(model: Model, new: Dataset) -> tuple[dict[str, Array], Array]:
    """A `from` variable is computed with the fit's own means and spreads, unless the new rows bring it themselves."""
    variables, problems = model.sample.variables, Problems()
    values: dict[str, Array] = {}

    def can_read(name: str) -> bool:
        return new.names.is_column(name.removesuffix(AS_READ)) and name + AS_READ not in variables

    def can_compute(name: str) -> bool:
        own = parents(variables[name])
        return bool(own) and all(can_read(parent) or can_compute(parent) for parent in own)

    def get(name: str) -> Array:
        if name not in values and variables[name].derivation and (can_compute(name) or not can_read(name)):
            found = recompute(variables[name], variables, {parent: get(parent) for parent in parents(variables[name])})
            if isinstance(found, Shares):
                found = np.where(np.isnan(found.of_level[:, 0]), -1, found.of_level.argmax(axis=1))
            values[name] = found
        elif name not in values:
            values[name] = _aligned(new.variable(name), variables[name], name in model.encoder.inputs)
        return values[name]

    needed = [*model.encoder.inputs, *filter(None, [model.spec.exposure])] or [new.source.contents.names[0]]
    new.load(name for name in [*model.inputs, *needed] if name != OFFERED)
    if needed[0] not in variables:
        return {}, np.ones(len(new.variable(needed[0], needed).values), dtype=bool)
    for name in needed:
        with problems.gather():
            get(name)
    problems.refuse_if_any()
    is_complete = ~np.any([replace(variables[name], values=values[name]).is_missing() for name in needed], axis=0)
    if exposure := model.spec.exposure:
        values[exposure] = numbers_of(replace(variables[exposure], values=values[exposure]))
        is_complete &= values[exposure] > 0
    return {name: values[name] for name in needed}, is_complete


def _aligned(given: Variable, known: Variable, must_occur: bool) -> Array:
    """New values in the fit's own coding."""
    if not known.levels:
        return numbers_of(given)
    given, positions = given.categorical(), []
    occurring, unknown = known.occurring(), []
    by_label = {each.label: at for at, each in reversed([*enumerate(known.levels)])}
    for level, count in zip(given.levels, given.counts(), strict=True):
        position = by_label.get(level.label) if level.label != spell(level.codes[0]) else None
        if position is None and count:
            position = known.match_level(level.label)
        # A level that the file had, but the sample did not, has no estimate: its rows get a note.
        positions.append(-1 if position is None or (must_occur and position not in occurring) else position)
        if count and position is None:
            unknown.append(repr(level.label))
    if unknown:
        raise Refusal(
            f"in the new rows '{known.name}' holds {listing(unknown)}, which the fit has not seen. "
            f"It knows {listing(known.levels[level].label for level in occurring)}."
        )
    return recode(given.values, positions)


def _cases(model: Model, new: Dataset, is_complete: Array) -> tuple[Array, Array]:
    """(alternatives, cases) of the cases whose rows are all complete: the row, and whether it is offered."""
    known = model.sample.variables[str(model.spec.alternative)].categorical()
    level = _aligned(new.variable(known.name, [known.name]), known, True)
    case = new.variable(str(model.spec.case), [str(model.spec.case)])
    of_case = distinct(case.values)[1].astype(np.intp)
    at = np.flatnonzero(~np.isin(of_case, [-1, *of_case[~is_complete | (level < 0)]]))
    slot, position = np.searchsorted(known.occurring(), level[at]), distinct(of_case[at])[1]
    rows, row = by_alternative(slot, position, len(model.labels))
    if row is not None:
        raise Refusal(f"in the new rows, case {value_label(case, case.values[at[row]])} lists an alternative twice.")
    return at[np.where(rows < 0, rows.max(axis=0), rows)], rows >= 0
