"""A file that stacks imputations made elsewhere: which of its rows are whose, in which imputation."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from oddsladder.core import limits
from oddsladder.core.arrays import Array, distinct, members
from oddsladder.core.errors import Refusal, about
from oddsladder.core.text import yaml_word
from oddsladder.data.dataset import Dataset
from oddsladder.data.evaluate import numbers_of
from oddsladder.data.variable import Variable
from oddsladder.spec import expressions

# As SPSS, Stata's mi and ice, mice and SAS name the imputation, and the person.
_NUMBERS = ("Imputation_", "_mi_m", "_mj", ".imp", "X.imp", "_Imputation_")
_PEOPLE = ("_mi_id", "mi_id", "_mi", ".id", "X.id")


def reserved_columns(dataset: Dataset, names: tuple[str, ...] = _NUMBERS + _PEOPLE) -> list[str]:
    return [dataset.names.find(name) for name in names if dataset.names.is_column(name)]


def check_is_not_stacked(dataset: Dataset) -> None:
    """Unless `keep` already chooses among its imputations."""
    kept = {name.casefold() for name in dataset.with_ancestors(expressions.names_in(*dataset.study.keep))}
    for column in reserved_columns(dataset, _NUMBERS):
        if column.casefold() not in kept and len(distinct(dataset.source.read([column])[column].values)[0]) > 1:
            raise Refusal(
                f"{dataset.origin} stacks several imputations, numbered in '{column}', so each person would count many "
                f"times. To pool them add `impute: {{column: {yaml_word(column)}}}`; with `times: 0` in it, the "
                "original rows alone are used."
            )


@dataclass(frozen=True)
class Stack:
    rows: Array  # (imputations, people): each one's row of the file
    originals: Array | None  # (people,)

    def check_same_people(self, is_kept: Array, step: str) -> None:
        if (differs := (is_kept[self.rows] != is_kept[self.rows[0]]).any(axis=0)).any():
            raise Refusal(
                f"impute: '{step}' leaves out {differs.sum():,} rows in some imputations and not in others, so the "
                "samples could not be pooled. Select on variables that were not imputed."
            )

    def with_holes(
        self, variables: Mapping[str, Variable], people: Array
    ) -> tuple[dict[str, Variable], dict[str, Array]]:
        """These people's variables, missing where they were imputed, and each imputation's values there."""
        holey, given, rows = {}, {}, self.rows[:, people]
        for name, variable in variables.items():
            first, values = variable.take(rows[0]), variable.values[rows]
            is_hole = ((values != values[0]) & ((values == values) | (values[0] == values[0]))).any(axis=0)
            if self.originals is not None:
                is_hole |= variable.take(self.originals[people]).is_missing() & ~first.is_missing()
            holey[name] = first
            if is_hole.any():
                doubts = tuple(replace(each, rows=np.logical_or.reduce(each.rows[rows])) for each in variable.doubts)
                emptied = np.where(is_hole, -1 if first.levels else np.nan, first.values)
                holey[name] = replace(first, values=emptied, doubts=doubts)
                given[name] = values[:, holey[name].is_missing()].astype(float)
        return holey, given


def imputation_numbers(dataset: Dataset) -> Array:
    column = str(dataset.study.impute.column)
    with about("impute.column: "):
        numbers = numbers_of(dataset.variable(column, [column]))
        if not ((numbers >= 0) & (numbers % 1 == 0)).all():
            raise Refusal(f"'{column}' must number every row's imputation, with 0 for the original rows.")
    return numbers


def read_stack(dataset: Dataset, variables: Mapping[str, Variable], outcome: str) -> Stack:
    """People are matched by the identifier that those programs write, or else by their order."""
    numbers, column = imputation_numbers(dataset), dataset.study.impute.column
    found, position = distinct(numbers)
    groups = members(position)
    originals = groups.pop(0) if found[0] == 0 else None
    if not 2 <= len(groups) <= limits.IMPUTATIONS:
        raise Refusal(
            f"impute.column: '{column}' numbers {len(groups):,} imputations, but it takes 2 to {limits.IMPUTATIONS}."
        )
    first = groups[0] if originals is None else originals
    if name := next(iter(reserved_columns(dataset, _PEOPLE)), None):
        person = distinct(dataset.source.read([name])[name].values)[1].astype(np.intp)
        rows = np.array([_by_person(person, first, own, originals is not None) for own in groups])
    elif all(len(own) == len(first) for own in groups):
        rows = np.array(groups)
    else:
        raise Refusal(
            f"impute.column: the imputations in '{column}' have different numbers of rows. Save each one whole."
        )
    if any(len(own) < len(first) for own in groups) and _uses_other_rows(dataset, variables):
        raise Refusal(
            "impute.column: a mean or rank over the file needs whole imputations. In Stata, `mi convert flong`."
        )
    if originals is not None and not dataset.parents(outcome):
        known = ~variables[outcome].take(originals).is_missing()
        if (variables[outcome].values[rows[:, known]] != variables[outcome].values[originals[known]]).any():
            raise Refusal(
                f"impute.column: '{outcome}' differs between the original rows and their copies. Sort each "
                "imputation alike."
            )
    return Stack(rows, originals)


def _uses_other_rows(dataset: Dataset, variables: Mapping[str, Variable]) -> bool:
    trees = [expressions.parse(dataset.formulas[name]) for name in variables.keys() & dataset.formulas]
    has_means = any(map(expressions.uses_other_rows, trees))
    return has_means or any(dataset.specs[name].quantiles for name in variables.keys() & dataset.specs)


def _by_person(person: Array, first: Array, own: Array, may_be_partial: bool) -> Array:
    """Stata's mlong style repeats only the rows that have a hole."""
    row_of = np.full(person.max() + 2, -1)
    row_of[person[own]] = own
    rows = row_of[person[first]]
    is_unique = len(np.unique(person[first])) == len(first)
    if (rows >= 0).sum() != len(own) or not is_unique or ((rows < 0).any() and not may_be_partial):
        raise Refusal("impute.column: the imputations do not hold the same people, once each.")
    return np.where(rows < 0, first, rows)
