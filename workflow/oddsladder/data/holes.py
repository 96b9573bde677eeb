"""Which missing values are holes to fill, and the sample with them filled."""

import ast
from collections.abc import Iterable, Mapping
from dataclasses import replace
from functools import reduce

import numpy as np

from oddsladder.core.arrays import Array
from oddsladder.data.recomputing import ancestors, parents, recomputed, sources
from oddsladder.data.sample import Sample
from oddsladder.data.variable import Variable
from oddsladder.spec import expressions

Fill = dict[str, Array]  # one imputation: for each variable that it changes, the values of its missing rows


def can_be_filled(name: str, variables: Mapping[str, Variable]) -> Array:
    """A derived value that is missing though its sources are not, as when no case is true, is no hole."""
    return reduce(np.logical_or, [variables[source].is_missing() for source in sources(name, variables)])


def _items(variable: Variable) -> list[str]:
    formula = variable.derivation.formula if variable.derivation else ""
    tree = expressions.parse(formula) if formula else ast.Name("")
    return parents(variable) if expressions.function_of(tree) == expressions.SCORE else []


def find_holes(analysed: Iterable[str], variables: Mapping[str, Variable]) -> dict[str, Array]:
    """For each source, the rows to fill: those in which an analysed variable is missing for want of it.

    So a follow-up question that was rightly skipped is no hole. A score's items are filled throughout, so that they
    can predict one another.
    """
    holes: dict[str, Array] = {}

    def visit(name: str, is_needed: Array) -> None:
        if not (rows := is_needed & variables[name].is_missing()).any():
            return
        if not parents(variables[name]):
            holes[name] = holes.get(name, False) | rows
        for parent in parents(variables[name]):
            visit(parent, np.array(True) if parent in _items(variables[name]) else rows)

    for name in analysed:
        visit(name, np.array(True))
    return {name: holes[name] for name in variables if name in holes}


def depending_on(source: str, analysed: Iterable[str], variables: Mapping[str, Variable]) -> list[str]:
    """The derived variables between a source and the analysed ones, those included. Parents come first."""
    wanted = {each for name in analysed for each in (name, *ancestors(name, variables))}
    return [name for name in variables if name in wanted and source in ancestors(name, variables)]


def derive_missing(name: str, variables: Mapping[str, Variable], values: Mapping[str, Array]) -> Array:
    """At the rows where it is missing in `variables`, from the parents' `values`."""
    rows = variables[name].is_missing()
    return recomputed(variables[name], variables, {parent: values[parent][rows] for parent in parents(variables[name])})


def completed(sample: Sample, fill: Fill) -> Sample:
    variables = dict(sample.variables)
    for name, own in fill.items():
        values = variables[name].values.copy()
        values[variables[name].is_missing()] = own
        variables[name] = replace(variables[name], values=values)
    return replace(sample, variables=variables, holes=None)


def given_fills(sample: Sample) -> list[Fill]:
    """Those that the data file brought."""
    given = sample.holes.given if sample.holes else {}
    return [dict(zip(given, own, strict=True)) for own in zip(*given.values(), strict=True)]


def complete_rows(sample: Sample) -> Array:
    """Those that an analysis of complete cases would have."""
    assert sample.holes is not None
    gaps = [sample.variables[name].is_missing() for name in sample.holes.analysed if name not in sample.holes.auxiliary]
    return np.flatnonzero(~reduce(np.logical_or, gaps))
