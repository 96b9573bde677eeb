"""Refuses variables whose meaning is in doubt for the role that they play."""

import ast
from collections.abc import Mapping

import numpy as np

from oddsladder import limits
from oddsladder.arrays import Array, distinct
from oddsladder.data.levels import evenly_spaced, is_non_answer
from oddsladder.data.raw import Code
from oddsladder.data.variable import Variable
from oddsladder.errors import Refusal, listing
from oddsladder.spec import expressions
from oddsladder.text import setting, spell, yaml_list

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


def check_answers(variable: Variable, variables: Mapping[str, Variable]) -> None:
    """No code that means "no answer" may act as a number, here or in the variables that this one is computed from."""
    if not variable.is_settled:
        suspects = {code: label for code, label in _code_labels(variable).items() if is_non_answer(label)}
        if variable.levels and suspects:
            present = {code for level in variable.occurring() for code in variable.levels[level].codes}
        else:
            present = {code for code in suspects if (variable.values == code).any()}
        if codes := [code for code in suspects if code in present]:
            raise Refusal(
                f"'{variable.name}' holds {listing(f'{spell(code)} ({suspects[code]})' for code in codes)}, "
                "which would "
                "count as an answer on its scale. To leave it out, "
                f"{setting(variable.name, 'missing', yaml_list(codes))}"
                "; to keep it, `missing: []`."
            )
    derivation = variable.derivation
    if derivation and not (derivation.level_map and not derivation.cuts):
        check_formula(
            derivation.formula, {written: variables[name] for written, name in derivation.parents.items()}, variables
        )


def check_formula(formula: str, inputs: Mapping[str, Variable], variables: Mapping[str, Variable]) -> None:
    tree = expressions.parse(formula)
    naming = (ast.Eq, ast.NotEq, ast.In, ast.NotIn)
    only_named = {
        id(side)
        for node in ast.walk(tree)
        if isinstance(node, ast.Compare) and all(isinstance(op, naming) for op in node.ops)
        for side in (node.left, *node.comparators)
    }
    for node in ast.walk(tree):
        if isinstance(node, ast.Name) and node.id in inputs and id(node) not in only_named:
            check_answers(inputs[node.id], variables)


def check_predictor(variable: Variable, variables: Mapping[str, Variable], frequency: Array | None) -> None:
    if not variable.levels or (variable.derivation and variable.derivation.cuts):
        check_answers(variable, variables)
    if variable.is_text and not variable.is_settled:
        levels = len(variable.occurring())
        if levels > _IDENTIFIER_LEVELS and variable.counts(frequency).sum() < _IDENTIFIER_ROWS * levels:
            raise Refusal(
                f"'{variable.name}' looks like an identifier: it has {levels:,} different texts, such as "
                f"'{variable.levels[0].label}', in {len(variable.values):,} rows. Remove it from the predictors; "
                f"if it holds numbers, {setting(variable.name, 'type', 'numeric')}."
            )


def check_ordered(outcome: Variable, variables: Mapping[str, Variable]) -> None:
    name = outcome.name
    if not outcome.is_ordered:
        labels = [outcome.levels[level].label for level in outcome.occurring()]
        raise Refusal(
            f"the outcome '{name}' is text, and alphabetical order would be a guess. Lowest first, "
            f"{setting(name, 'levels', yaml_list(labels[:20]))} in the right order."
        )
    check_answers(outcome, variables)
    if not outcome.is_even and not has_even_codes(outcome):
        codes = _occurring_codes(outcome)
        runs = np.split(codes, np.flatnonzero(np.diff(codes) > np.diff(codes).min() * 1.0001) + 1)
        strays = sorted(set(codes) - set(runs[np.argmax([len(run) for run in runs])]))
        raise Refusal(
            f"the outcome '{name}' has unevenly spaced codes ({listing(map(spell, codes), 15)}). If some "
            "mean no answer, "
            f"{setting(name, 'missing', yaml_list(strays[:8]))}; if all are answers, "
            f"`levels: {yaml_list(codes[:20])}`; to make bands, `cuts`."
        )


def check_counts(outcome: Variable, counts: Array, variables: Mapping[str, Variable]) -> None:
    check_answers(outcome, variables)
    if (is_bad := (counts < 0) | (counts % 1 > 0)).any():
        value = spell(counts[np.argmax(is_bad)])
        raise Refusal(
            f"the outcome '{outcome.name}' holds {value}, but a count cannot be negative or fractional. "
            f"Correct it, or {setting(outcome.name, 'missing', f'[{value}]')}."
        )
