"""What predicts a variable's missing values: the analysis's terms, its outcome, its design, and fellow items."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from oddsladder.core.arrays import Array, nested_codes
from oddsladder.data.evaluate import numbers_of
from oddsladder.data.knots import with_knots
from oddsladder.data.recomputing import sources
from oddsladder.data.sample import Holes, Sample
from oddsladder.data.terms import Factor, Term, parse_terms
from oddsladder.data.variable import Variable
from oddsladder.engine.columns import Column, Encoder, expand

_MOST_DUMMIES, _MOST_MEANS = 50, 40
Values = Mapping[str, Array]


@dataclass(frozen=True)
class Feature:
    reads: frozenset[str]
    compute: Callable[[Values], Array]
    serves: frozenset[str] | None = None  # if it is only for the sources of these variables


def groupings_of(sample: Sample, holes: Holes) -> list[Array]:
    """Those that get a random effect. Strata do too, if they are too many for dummies."""
    strata = sample.design_spec.strata
    named = holes.groupings + ([[strata]] if strata and len(sample.units) > _MOST_DUMMIES else [])
    found = [nested_codes(*(sample.variables[name].values for name in columns)) for columns in named]
    return list({codes.tobytes(): codes for codes in found if 0 < codes.max() < len(codes) - 1}.values())


def features_of(sample: Sample, holes: Holes, groupings: list[Array]) -> list[Feature]:
    """`sample` has had its holes filled in some way, so that its knots and levels are known."""
    variables = sample.variables
    plain = [Term((Factor(name, True),)) for name in holes.analysed if name not in holes.outcomes]
    terms = list(
        {term.key: term for term in [*plain, *with_knots(parse_terms(holes.terms, variables), sample)]}.values()
    )
    terms = [term for term in terms if not (len(term.factors) == 1 and term.name in holes.outcomes)]
    encoder = Encoder((), variables, np.zeros(0), np.zeros(0), np.zeros(0))

    def of_columns(own: list[Term]) -> list[Feature]:
        return [
            Feature(frozenset(column.term.variables), partial(_column, encoder, column))
            for column in expand(own, variables)
        ]

    outcomes = [feature for name, kind in holes.outcomes.items() for feature in _of_outcome(variables[name], kind)]
    features = [*outcomes, *of_columns(terms)]
    for term in terms:  # if x's slope depends on z, then what the outcome says of x depends on z too
        for factor in term.factors if len(term.factors) > 1 else ():
            others = of_columns([Term(tuple(each for each in term.factors if each != factor))])
            features += [
                _product(outcome, other, frozenset(factor.variables)) for outcome in outcomes for other in others
            ]
    for name in holes.analysed:
        for source in sources(name, variables):
            if source not in holes.analysed and not variables[source].is_missing().any():
                features += [
                    replace(each, serves=frozenset([name])) for each in of_columns([Term((Factor(source, True),))])
                ]
    means = [each for each in features if each.serves is None]
    for groups in groupings:  # a group's other rows speak for its random effect
        features += [
            replace(each, compute=partial(_group_mean, each, groups))
            for each in (means if len(means) <= _MOST_MEANS else outcomes)
        ]
    return features + [Feature(frozenset(), partial(_fixed, column)) for column in _of_design(sample, holes)]


def _fixed(column: Array, _: Values) -> Array:
    return column


def _column(encoder: Encoder, column: Column, values: Values) -> Array:
    return np.asarray(encoder.raw(column, values))


def _product(first: Feature, second: Feature, serves: frozenset[str]) -> Feature:
    return Feature(
        first.reads | second.reads, lambda values: first.compute(values) * 1.0 * second.compute(values), serves
    )


def _group_mean(feature: Feature, groups: Array, values: Values) -> Array:
    return np.asarray((np.bincount(groups, feature.compute(values)) / np.bincount(groups))[groups])


def _of_outcome(outcome: Variable, kind: str) -> list[Feature]:
    """As one number, an ordered outcome would force parallel lines on the filled values."""
    name, computes = outcome.name, list[Callable[[Values], Array]]()

    def numbers(values: Values) -> Array:
        return numbers_of(replace(outcome, values=values[name]))

    def is_at(code: float, values: Values) -> Array:
        return values[name] == code

    if kind == "categories" or outcome.is_text or any(len(level.codes) > 1 for level in outcome.levels):
        computes = [partial(is_at, code) for code in np.unique(outcome.values)[1:]]
    elif kind == "counts":
        computes = [numbers, lambda values: np.log1p(numbers(values).clip(0)), lambda values: numbers(values) == 0]
    return [Feature(frozenset([name]), compute) for compute in computes or [numbers]]


def _of_design(sample: Sample, holes: Holes) -> Iterator[Array]:
    for name in filter(None, [sample.design_spec.weight, *holes.exposures]):
        yield np.log(sample.numbers(name).clip(1e-300))
    if sample.stratum is not None and len(sample.units) <= _MOST_DUMMIES:
        yield from (sample.stratum == stratum for stratum in range(1, len(sample.units)))
