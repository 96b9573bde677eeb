"""Builds a model from a sample and its keys, refusing what cannot be meant."""

from dataclasses import replace
from functools import cache
from importlib import import_module

import numpy as np

from oddsladder.core import limits, threads
from oddsladder.core.arrays import Array, chunks, part_of
from oddsladder.core.cache import remembered
from oddsladder.core.errors import ModelRefusal, OfModel, Problems, Refusal, about
from oddsladder.core.markers import OFFERED
from oddsladder.core.text import spell
from oddsladder.data import roles
from oddsladder.data.cases import Cases
from oddsladder.data.knots import with_knots
from oddsladder.data.sample import Sample
from oddsladder.data.terms import parse_terms, term_variables, written_terms
from oddsladder.data.variable import Variable
from oddsladder.engine.collinearity import independent, independent_columns
from oddsladder.engine.columns import CONSTANT, Column, Encoder, expand, make_encoder, named_columns
from oddsladder.engine.family import Family
from oddsladder.engine.likelihood import likelihood_of
from oddsladder.engine.model import Blueprint, Model, offset_of
from oddsladder.engine.multilevel.structure import make_structure
from oddsladder.engine.outcomes import MEAN, Outcome, read_outcome
from oddsladder.engine.rows import MANY_COLUMNS, Rows, group_by_code
from oddsladder.results.tables import Row
from oddsladder.spec import expressions
from oddsladder.spec.schema import ModelSpec

_FILL_ROWS = 65_536


def build_model(sample: Sample, spec: ModelSpec) -> Model:
    """`spec` must be complete: with its outcome, predictors and design."""
    problems = Problems()
    with problems.gather():
        outcome = read_outcome(sample, spec)
    _check_predictors(sample, spec, problems)
    problems.refuse_if_any()
    unit_rows = outcome.cases.chosen if outcome.cases else None
    design = sample.design(unit_rows)
    if spec.is_profiled and design.spec.is_sandwich:
        fault = "rests on the likelihood, which is not valid with weights, clusters or `robust`."
        raise ModelRefusal(f"{spec.profiling_key} {fault}")
    if spec.bootstrap and design.spec.replicates:
        raise ModelRefusal("bootstrap: replicate weights do not say which units to draw. Leave the key out.")
    columns, parts = _columns(sample, spec, outcome)
    inputs = _inputs(sample, spec, outcome.cases)
    used = {name: sample.variables[name] for column in columns for name in column.term.variables}
    encoder, rows = _matrix(used, columns, {name: inputs[name] for name in used}, outcome, design.weights)
    # A family's folder has its words too, which must load without the numerical libraries.
    builder = import_module(f"{type(spec.kind).__module__}.likelihood")
    family, equations = builder.build(Blueprint(spec, outcome, parts, encoder.columns))
    labels = outcome.levels or ((MEAN, "0") if family.predicts == "counts" else (MEAN,))
    labels = _split_labels(spec, outcome) if spec.kind.is_two_level else labels
    built = (family, encoder, _as_fitted(rows, spec, family, outcome, inputs), tuple(equations), inputs)
    model = Model(spec, sample, design, *built, outcome.variable, labels, outcome.levels, unit_rows=unit_rows)
    if spec.kind.outcome == "ordinal" and not spec.kind.frees_all:
        model = model.freeing(named_columns("free", spec.named_free, encoder.columns))
    if (size := (model.freeing(model.slopes) if spec.searches else model).fixed_size) > limits.PARAMETERS:
        raise Refusal(f"the model has {size:,} parameters, past the limit of {limits.PARAMETERS:,}. Merge some levels.")
    model = _without_collinear(model)
    if spec.random:
        slopes = {group: [0, *parts[f"random.{group}"]] for group in spec.random}
        main = [(model.equations[index].label, model.equations[index].loading) for index in model.main]
        model = replace(model, random=make_structure(sample, spec, design, model.rows, unit_rows, slopes, main))
    return model


def build_models(samples: list[Sample], spec: ModelSpec) -> list[Model]:
    """One model on each completed data set. They share the first's columns, so their parameters mean the same."""
    first, others = build_model(samples[0], spec), samples[1:]
    if not others:
        return [first]
    if spec.is_profiled or spec.bootstrap:
        key = "bootstrap" if spec.bootstrap else spec.profiling_key
        raise ModelRefusal(f"{key} cannot be pooled over imputations. Leave it out, or use `impute: 0`.")
    outcomes, inputs = [read_outcome(each, spec) for each in others], [_inputs(each, spec, None) for each in others]
    for sample, outcome in zip(others, outcomes, strict=True):
        factors = {name: each for name, each in first.encoder.variables.items() if each.levels}
        unlike = [name for name, each in factors.items() if each.occurring() != sample.variables[name].occurring()]
        if outcome.levels != first.levels:
            unlike.append(str(spec.outcome))
        if unlike:
            raise Refusal(
                f"impute: '{unlike[0]}' has a level that occurs in some imputations only. Merge it with another."
            )
    used = [{name: own[name] for name in first.encoder.variables} for own in inputs]
    models = [first]
    matrices = _matrices(first.encoder, used, outcomes, first.design.weights)
    for sample, outcome, own, rows in zip(others, outcomes, inputs, matrices, strict=True):
        random = first.random and first.random.reordered(first.rows.order, rows.order)
        rows = _as_fitted(rows, spec, first.family, outcome, own)
        models.append(replace(first, sample=sample, rows=rows, inputs=own, outcome=outcome.variable, random=random))
    return models


def _check_predictors(sample: Sample, spec: ModelSpec, problems: Problems) -> None:
    variables, frequency = sample.variables, sample.design().frequency
    for factor in dict.fromkeys(f for term in parse_terms(written_terms(spec), variables) for f in term.factors):
        with problems.gather():
            if spec.outcome in factor.variables:
                raise Refusal(f"the outcome '{spec.outcome}' cannot also be a predictor.")
            if factor.is_column:
                roles.check_predictor(variables[factor.text], frequency)
            else:
                of = factor.splined or factor
                for name in [of.text] if of.is_column else expressions.quantity_names(expressions.parse(of.text)):
                    roles.check_quantity(variables[name])
    if spec.exposure:
        with problems.gather():
            roles.check_quantity(variables[spec.exposure])
        if (smallest := sample.numbers(spec.exposure).min()) <= 0:
            remedy = f"Leave such rows out with `keep: [{spec.exposure} > 0]`."
            problems.add(
                OfModel(f"exposure: '{spec.exposure}' holds {spell(smallest)}, but must be positive. {remedy}")
            )


def _columns(sample: Sample, spec: ModelSpec, outcome: Outcome) -> tuple[list[Column], dict[str, list[int]]]:
    written = {"predictors": spec.predictors or (), "scale": spec.scale, "case_predictors": spec.case_predictors}
    if spec.zeros:
        written["zero_predictors"] = written["predictors"] if spec.zero_predictors is None else spec.zero_predictors
    written |= {f"random.{group}": slopes for group, slopes in spec.random.items()}
    positions = {CONSTANT: 0}
    parts: dict[str, list[int]] = {"zero_predictors": []}
    for key, terms in written.items():
        columns = expand(with_knots(parse_terms(terms, sample.variables), sample), sample.variables)
        if outcome.cases:
            alternatives = range(len(outcome.levels) if key == "predictors" else 1)
            columns = [replace(column, alternative=each) for each in alternatives for column in columns]
        parts[key] = [positions.setdefault(column, len(positions)) for column in columns]
    return list(positions), parts


def _inputs(sample: Sample, spec: ModelSpec, cases: Cases | None) -> dict[str, Array]:
    """The model's variables, and those that they are computed from."""
    names = term_variables(written_terms(spec), sample.variables)
    for name in names:
        if derivation := sample.variables[name].derivation:
            names += [parent for parent in derivation.parents.values() if parent not in names]
    inputs = {name: variable.values for name, variable in sample.variables.items() if name in names}
    if spec.exposure and not (spec.exposure in inputs and sample.variables[spec.exposure].levels):
        inputs[spec.exposure] = sample.numbers(spec.exposure)
    elif spec.exposure:
        raise ModelRefusal(f"exposure: '{spec.exposure}' cannot also be a categorical predictor.")
    if cases is None:
        return inputs
    of_case = {"case_predictors": [*spec.case_predictors], "design": sample.design_spec.every_column}
    of_case |= {f"random.{group}": [group, *slopes] for group, slopes in spec.random.items()}
    for key, terms in of_case.items():
        with about(f"{key}: ", OfModel):
            for name in term_variables(terms, sample.variables):
                cases.check_constant(sample, name, str(spec.case))
    return {name: values[cases.rows] for name, values in inputs.items()} | {OFFERED: cases.is_offered}


@remembered(most=2)
def _matrix(
    variables: dict[str, Variable],
    columns: list[Column],
    inputs: dict[str, Array],
    outcome: Outcome,
    weights: Array | None,
) -> tuple[Encoder, Rows]:
    return _filled(make_encoder(columns, variables, inputs), inputs, outcome, weights)


@remembered(most=1)
def _matrices(
    encoder: Encoder, inputs: list[dict[str, Array]], outcomes: list[Outcome], weights: Array | None
) -> list[Rows]:
    return [_filled(encoder, own, outcome, weights)[1] for own, outcome in zip(inputs, outcomes, strict=True)]


def _filled(
    encoder: Encoder, inputs: dict[str, Array], outcome: Outcome, weights: Array | None
) -> tuple[Encoder, Rows]:
    columns, variables = encoder.columns, encoder.variables
    # With the rows of a large factor's levels together, a run of rows has only a few of its dummies.
    largest = max(variables.values(), key=lambda each: len(each.levels), default=None)
    is_large = largest is not None and len(largest.levels) >= MANY_COLUMNS // 2 and not outcome.cases
    order, segments = group_by_code(outcome.codes, largest.values if largest and is_large else None)
    matrix, names = np.empty((len(columns), len(order))), encoder.inputs

    def fill(chunk: slice) -> Array:
        part = encoder.fill(matrix[:, chunk], {name: inputs[name].take(order[chunk], axis=-1) for name in names})
        return np.maximum(part.max(axis=1), -part.min(axis=1))

    encoder = replace(encoder, reach=np.max(threads.ordered_map(fill, list(chunks(0, len(order), _FILL_ROWS))), axis=0))
    for position, column in enumerate(columns):
        if not all(factor.is_column for factor in column.term.factors) and (bad := np.isnan(matrix[position]).sum()):
            raise Refusal(
                f"the term '{column.name}' is infinite or undefined in {bad:,} rows, as a log of zero is. "
                "Change the term, or leave those rows out with `keep`."
            )
    weights, response = (part_of(each, order) for each in (weights, outcome.response))
    return encoder, Rows(matrix, segments, order, weights, response)


def _split_labels(spec: ModelSpec, outcome: Outcome) -> tuple[str, ...]:
    levels, split = outcome.levels, outcome.position(spec.above, "above")
    if split == len(levels) - 1:
        raise ModelRefusal(
            f"above: '{levels[split]}' is the highest level of '{spec.outcome}', so no row lies above it."
        )
    lower = levels[0] if split == 0 else f"{levels[split]} or below"
    return lower, levels[-1] if split == len(levels) - 2 else f"above {levels[split]}"


def _as_fitted(rows: Rows, spec: ModelSpec, family: Family, outcome: Outcome, inputs: dict[str, Array]) -> Rows:
    """With any offset, and split in two if the family splits the outcome once."""
    if (offset := offset_of(spec, family, inputs)) is not None:
        rows = replace(rows, offset=offset[:, rows.order])
    if not spec.kind.is_two_level:
        return rows
    boundary = rows.segments[outcome.position(spec.above, "above")][2]
    return replace(rows, segments=((0, 0, boundary), (1, boundary, len(rows))))


def _without_collinear(model: Model) -> Model:
    is_kept = model.slots >= 0
    if model.spec.case:
        # Only differences between a case's alternatives count, and the information at zero is their cross-product.
        information = likelihood_of(model).evaluate(np.zeros(model.size)).information
        assert information is not None
        is_kept &= np.isin(model.slots, independent(information))
    else:
        kept_among = cache(lambda columns, least_code: independent_columns(model.rows, list(columns), least_code))
        for index, equation in enumerate(model.equations):
            sees_no_zeros = model.spec.zeros == "hurdle" and equation.role == "main"
            kept = kept_among(tuple(dict.fromkeys((0, *equation.columns))), int(sees_no_zeros))
            is_kept[index] &= np.isin(np.arange(len(model.columns)), kept)
    omitted: dict[tuple[str, str, str], Row] = {}
    for index, column in zip(*np.nonzero((model.slots >= 0) & ~is_kept), strict=True):
        values, role = model.rows.matrix[column], model.equations[index].role
        reason = "constant" if np.ptp(values) < 1e-9 and role != "attributes" else "collinear with earlier columns"
        if role == "attributes":
            where = "within the sets" if model.spec.is_matched else "between a case's alternatives"
            reason = f"does not differ {where}, beyond earlier columns"
        key = (role if role in ("scale", "zero") else "", model.columns[column].name, model.columns[column].level)
        omitted[key] = {"equation": key[0], "term": key[1], "level": key[2], "reason": reason}
    return replace(model.keeping(is_kept), omitted=tuple(omitted.values())) if omitted else model
