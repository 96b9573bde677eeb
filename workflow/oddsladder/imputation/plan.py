"""What an imputation must respect, and what cannot be imputed soundly."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from oddsladder.core import limits
from oddsladder.core.arrays import Array
from oddsladder.core.errors import Problems, Refusal
from oddsladder.core.text import setting
from oddsladder.data import roles
from oddsladder.data.holes import find_holes
from oddsladder.data.recomputing import sources
from oddsladder.data.sample import Holes, Sample
from oddsladder.data.selection import Selection
from oddsladder.data.terms import term_variables, written_terms
from oddsladder.data.variable import Variable
from oddsladder.spec.schema import ModelSpec

_FEWEST_ANSWERS, _FEWEST_UNASKED, _FEW_LEVELS = 10, 20, 50


def with_holes(selection: Selection, sample: Sample, models: Iterable[ModelSpec]) -> Sample:
    """`models` are those that use the sample. With nothing to fill, it is as it was."""
    study, wanted, specs = selection.dataset.study, selection.wanted, list(models)
    holes = find_holes(wanted.fillable, sample.variables)
    auxiliary = [name for name in study.impute.using if name not in wanted.required + wanted.further]
    if not any(sample.variables[name].is_missing().any() for name in wanted.fillable if name not in auxiliary):
        return sample
    if sample.design_spec.frequency:
        raise Refusal("impute: a row with a `frequency` stands for several people, who cannot share one imputed value.")
    problems = Problems()
    for name in auxiliary:
        with problems.gather("impute.using: "):
            roles.check_predictor(sample.variables[name], None)
    random = [term for spec in specs for terms in spec.random.values() for term in terms]
    slopes = {source for name in term_variables(random, sample.variables) for source in sources(name, sample.variables)}
    for name, rows in holes.items():
        with problems.gather("impute: "):
            _check_answers(sample.variables[name], name in slopes)
            _check_was_asked(name, rows, selection, sample)
    problems.refuse_if_any()
    kinds = {"counts": "counts", "numbers": "numbers"}
    outcomes = dict.fromkeys(wanted.outcomes, "numbers")
    for spec in sorted(specs, key=lambda spec: spec.kind.has_categories):  # categories, if any model reads it so
        outcomes[str(spec.outcome)] = kinds.get(spec.kind.outcome, "categories")
    design = sample.design_spec
    groupings = [[*filter(None, [design.strata]), design.cluster]] if design.cluster else []
    for spec in specs:
        groups = list(spec.random)
        groupings += [[name] if spec.groups == "crossed" else groups[: at + 1] for at, name in enumerate(groups)]
    terms = [*study.predictors, *(term for spec in specs for term in written_terms(spec))]
    plan = Holes(
        list(dict.fromkeys([*wanted.outcomes, *wanted.fillable])),
        outcomes,
        auxiliary,
        list(dict.fromkeys(terms)),
        [list(each) for each in dict.fromkeys(map(tuple, groupings))],
        list(dict.fromkeys(spec.exposure for spec in specs if spec.exposure)),
    )
    return replace(sample, holes=plan)


def _check_answers(variable: Variable, has_random_slope: bool) -> None:
    name = variable.name
    if has_random_slope:
        raise Refusal(
            f"'{name}' has a random slope, whose variance its imputed values would shrink. Leave those rows out with "
            f'`keep: ["not missing({name})"]`.'
        )
    if (answers := int((~variable.is_missing()).sum())) < _FEWEST_ANSWERS:
        raise Refusal(f"'{name}' has only {answers} values in the sample, too few to impute the others from.")
    if variable.levels and len(variable.occurring()) > limits.IMPUTED_LEVELS:
        raise Refusal(
            f"'{name}' has more than the limit of {limits.IMPUTED_LEVELS} levels. Merge some, or "
            f"{setting(name, 'missing_as', 'Unknown')}."
        )


def _check_was_asked(name: str, holes: Array, selection: Selection, sample: Sample) -> None:
    """No one can say what a non-smoker's number of cigarettes, or a wave's unasked question, would have been."""
    remedy = (
        f'A question that was not asked is no hole. Give those rows a value, as with `from: "if(TEST, {name}, 0)"` or '
        "`recode`; or a level, with `missing_as`; or leave them out with `keep`."
    )
    unasked = np.broadcast_to(selection.dataset.unasked(name), selection.size)[sample.rows - 1]
    if count := int((unasked & holes).sum()):
        raise Refusal(f"in {count:,} rows '{name}' is marked as not applicable. {remedy}")
    skipped = {name, *selection.wanted.identifiers, *sample.design_spec.quantities}
    others = [
        each
        for other, each in sample.variables.items()
        if other not in skipped and name not in sources(other, sample.variables)
    ]
    if sample.provenance.file is not None:
        files = sample.provenance.files
        others.append(
            Variable("the file", "", sample.provenance.file, labels={float(at): file for at, file in enumerate(files)})
        )
    is_answered = ~sample.variables[name].is_missing()
    for other in others:
        if other.levels or len(np.unique(other.values[:2_000])) <= _FEW_LEVELS:
            levelled = other.categorical()
            is_skipped = (levelled.counts(is_answered) == 0) & (levelled.counts(holes) >= _FEWEST_UNASKED)
            if is_skipped.any():
                label = levelled.levels[int(is_skipped.argmax())].label
                raise Refusal(f"'{name}' is missing in every row where {other.name} is {label}. {remedy}")
