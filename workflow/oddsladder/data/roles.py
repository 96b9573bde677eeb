"""Refuses variables whose meaning is in doubt for the role that they play."""

import numpy as np

from oddsladder.core import limits
from oddsladder.core.arrays import Array, distinct
from oddsladder.core.errors import Refusal, listing
from oddsladder.core.text import setting, spell, yaml_list
from oddsladder.data.levels import evenly_spaced
from oddsladder.data.raw import Code
from oddsladder.data.variable import LOST_ORDER, Variable

FEW_WHOLE_NUMBERS = 15
_IDENTIFIER_LEVELS, _IDENTIFIER_ROWS = 50, 5


def _code_labels(variable: Variable) -> dict[Code, str]:
    return variable.labels | {code: level.label for level in variable.levels for code in level.codes}


def _occurring_codes(variable: Variable) -> list[float]:
    if variable.levels:
        return sorted(float(code) for level in variable.occurring() for code in variable.levels[level].codes)
    return [float(code) for code in distinct(variable.values)[0][: limits.OUTCOME_LEVELS + 1]]


def has_even_codes(variable: Variable) -> bool:
    if variable.is_text or variable.is_settled:
        return True
    codes = _occurring_codes(variable)
    return len(codes) < 3 or evenly_spaced(codes, [float(code) for code in _code_labels(variable)])


def is_scale(variable: Variable) -> bool:
    """Whether a linear model's outcome is text or a few whole numbers."""
    if variable.levels:
        return True
    if len(np.unique(variable.values[:1000])) > FEW_WHOLE_NUMBERS:
        return False
    found = distinct(variable.values)[0]
    return len(found) <= FEW_WHOLE_NUMBERS and bool((found % 1 == 0).all())


def check_quantity(variable: Variable) -> None:
    """No code in doubt may act as a number, here or in the variables that this one is computed from."""
    if questions := [doubt.question() for doubt in variable.doubts if doubt.rows.any()]:
        raise Refusal(*questions)


def check_predictor(variable: Variable, frequency: Array | None) -> None:
    """A code in doubt is harmless as a level of its own, but not once it is inside a band."""
    if not variable.levels or variable.hides_codes:
        check_quantity(variable)
    if variable.is_text and not variable.is_settled:
        levels = len(variable.occurring())
        if levels > _IDENTIFIER_LEVELS and variable.counts(frequency).sum() < _IDENTIFIER_ROWS * levels:
            raise Refusal(
                f"'{variable.name}' looks like an identifier: it has {levels:,} different texts, such as "
                f"'{variable.levels[0].label}', in {len(variable.values):,} rows. Remove it from the predictors; "
                f"if it holds numbers, {setting(variable.name, 'type', 'numeric')}."
            )


def check_ordered(outcome: Variable) -> None:
    name = outcome.name
    labels = [outcome.levels[level].label for level in outcome.occurring()] if outcome.levels else []
    if outcome.levels and outcome.unknown_level in outcome.occurring():
        raise Refusal(f"the outcome '{name}' is ordered, and a missing answer is not its top. Remove its `missing_as`.")
    if not outcome.is_ordered:
        cause = "is text, and alphabetical order would be a guess"
        if LOST_ORDER in outcome.notes:
            cause = "is marked as ordered, but the file does not hold its order"
        raise Refusal(
            f"the outcome '{name}' {cause}. Lowest first, "
            f"{setting(name, 'levels', yaml_list(labels[:20]))} in the right order."
        )
    check_quantity(outcome)
    if not outcome.is_even and not has_even_codes(outcome):
        codes = _occurring_codes(outcome)
        runs = np.split(codes, np.flatnonzero(np.diff(codes) > np.diff(codes).min() * 1.0001) + 1)
        strays = sorted(set(codes) - set(runs[np.argmax([len(run) for run in runs])]))
        raise Refusal(
            f"the outcome '{name}' has unevenly spaced codes ({listing(map(spell, codes), 15)}). If all are answers, "
            f"{setting(name, 'levels', yaml_list(codes[:20]))}; if some mean no answer, "
            f"`missing: {yaml_list(strays[:8])}`; to make bands, `cuts`."
        )


def check_counts(outcome: Variable, counts: Array) -> None:
    check_quantity(outcome)
    if (is_bad := (counts < 0) | (counts % 1 > 0)).any():
        value = spell(counts[np.argmax(is_bad)])
        raise Refusal(
            f"the outcome '{outcome.name}' holds {value}, but a count cannot be negative or fractional. Use family "
            f"linear, or {setting(outcome.name, 'recode', f'{{{value}: VALUE}}')}; if it means no answer, "
            f"`missing: [{value}]`."
        )
