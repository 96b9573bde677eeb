"""Choice data: one row for each case and alternative."""

from dataclasses import dataclass

import numpy as np

from oddsladder.core.arrays import Array, distinct, recode
from oddsladder.core.errors import Refusal, listing
from oddsladder.core.text import fold, spell
from oddsladder.data.sample import Sample
from oddsladder.data.variable import Variable

_MARKS = {"1": True, "true": True, "yes": True, "0": False, "false": False, "no": False}


def value_label(variable: Variable, value: float) -> str:
    return variable.levels[int(value)].label if variable.levels else variable.labels.get(value) or spell(float(value))


def chosen_rows(outcome: Variable) -> Array:
    outcome = outcome.categorical()
    marks = [_MARKS.get(fold(level.label), _MARKS.get(fold(spell(level.codes[0])))) for level in outcome.levels]
    if unknown := [outcome.levels[level].label for level in outcome.occurring() if marks[level] is None]:
        raise Refusal(
            f"'{outcome.name}' must mark each case's choice with 1, true or yes, and its other rows with 0, false "
            f"or no, but holds {listing(unknown)}. Derive such a column under `variables:`."
        )
    return recode(outcome.values, [int(bool(mark)) for mark in marks]) == 1


def complete_cases(case: Variable, is_chosen: Array, is_kept: Array) -> Array:
    """The rows of cases that still offer a choice. A case that the file gives no choice, or several, is refused."""
    found, position = distinct(case.values)
    position = position.astype(np.intp) + 1

    def count(rows: Array) -> Array:
        return np.bincount(position[rows], minlength=len(found) + 1)

    is_present = count(is_kept) > 0
    for is_bad, fault in ((count(is_chosen) == 0, "no choice"), (count(is_chosen & is_kept) > 1, "several choices")):
        if (bad := np.flatnonzero(is_bad & is_present)).size:
            names = listing(value_label(case, value) for value in found[bad - 1])
            raise Refusal(f"in '{case.name}', case {names} has {fault}. Each case needs exactly one chosen row.")
    return np.asarray(((count(is_chosen & is_kept) == 1) & (count(is_kept) > 1))[position])


@dataclass(frozen=True)
class Cases:
    alternatives: Variable  # the one chosen, by case
    levels: list[int]  # the alternatives that occur
    rows: Array  # (alternatives, cases): the sample's row; the chosen row where the alternative is not offered
    is_offered: Array
    chosen: Array  # by case: the chosen row

    def check_constant(self, sample: Sample, name: str, case: str) -> None:
        values = sample.variables[name].values[self.rows]
        if (varies := (values != values[0]).any(axis=0)).any():
            label = value_label(sample.variables[case], sample.variables[case].values[self.chosen[np.argmax(varies)]])
            raise Refusal(f"'{name}' must be the same in all rows of a case, but differs within {case} {label}.")


def by_alternative(slot: Array, of_case: Array, alternatives: int) -> tuple[Array, int | None]:
    """Each row's position as (alternatives, cases), with -1 for none; and the first row that shares its place."""
    rows = np.full((alternatives, of_case.max(initial=-1) + 1), -1)
    rows[slot, of_case] = np.arange(len(slot))
    return rows, next(map(int, np.flatnonzero(rows[slot, of_case] != np.arange(len(slot)))), None)


def arrange_cases(sample: Sample, outcome: str, case: str, alternative: str) -> Cases:
    alternatives = sample.variables[alternative].categorical()
    levels = alternatives.occurring()
    found, of_case = distinct(sample.variables[case].values)
    slot = np.searchsorted(levels, alternatives.values)
    chosen = np.empty(len(found), dtype=np.intp)
    chosen_at = np.flatnonzero(chosen_rows(sample.variables[outcome]))
    chosen[of_case[chosen_at]] = chosen_at
    rows, row = by_alternative(slot, of_case, len(levels))
    if row is not None:
        raise Refusal(
            f"in '{case}', case {value_label(sample.variables[case], found[of_case[row]])} has two rows for the "
            f"alternative '{value_label(alternatives, alternatives.values[row])}'. Each case needs its own identifier."
        )
    return Cases(alternatives.take(chosen), levels, np.where(rows < 0, chosen, rows), rows >= 0, chosen)


def informative_sets(case: Variable, outcome: Variable, is_kept: Array) -> Array:
    """The rows of matched sets that have both a case and a control. The others say nothing about any slope."""
    sets, values = distinct(case.values)[1].astype(np.intp) + 1, outcome.values[is_kept]
    cases = np.bincount(sets[is_kept], values > values.min(), sets.max() + 1)
    return np.asarray(((cases > 0) & (cases < np.bincount(sets[is_kept], minlength=len(cases))))[sets])


def matched_sets(sample: Sample, case: str) -> Array:
    """Each row's set, from 0. A set is drawn whole, so its rows must share their design."""
    sets = distinct(sample.variables[case].values)[1]
    first = np.unique(sets, return_index=True)[1][sets]
    for name in sample.design_spec.every_column:
        if (varies := sample.variables[name].values != sample.variables[name].values[first]).any():
            label = value_label(sample.variables[case], sample.variables[case].values[np.argmax(varies)])
            raise Refusal(f"design: '{name}' must be the same in all rows of a set, but differs within {case} {label}.")
    return sets
