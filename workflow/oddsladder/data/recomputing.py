"""A derived variable again, from other values of its parents."""

import ast
from collections.abc import Mapping

import numpy as np

from oddsladder.core.arrays import Array, recode
from oddsladder.data.evaluate import Evaluator, Values
from oddsladder.data.variable import Variable, band
from oddsladder.spec import expressions


def parents(variable: Variable) -> list[str]:
    return list(variable.derivation.parents.values()) if variable.derivation else []


def ancestors(name: str, variables: Mapping[str, Variable]) -> set[str]:
    return {each for parent in parents(variables[name]) for each in (parent, *ancestors(parent, variables))}


def sources(name: str, variables: Mapping[str, Variable]) -> list[str]:
    """The variables that it is computed from in the end, or itself."""
    own = parents(variables[name])
    return list(dict.fromkeys(source for parent in own for source in sources(parent, variables))) if own else [name]


def recomputed(
    variable: Variable, variables: Mapping[str, Variable], values: Values, steps_at: Values | None = None
) -> Array:
    derivation = variable.derivation
    assert derivation is not None
    tree = expressions.parse(derivation.formula)
    if derivation.level_map and not derivation.cuts and isinstance(tree, ast.Name):
        levels = recode(np.asarray(values[parents(variable)[0]]), list(derivation.level_map))
    else:
        named = derivation.parents.items()
        own, held = (
            {written: each[parent] for written, parent in named} if each else None for each in (values, steps_at)
        )
        inputs = {written: variables[parent] for written, parent in named}
        evaluator = Evaluator(inputs, own or {}, dict(derivation.constants), steps_at=held, labels=derivation.labels)
        numbers = evaluator.numbers(tree)
        if derivation.missing:
            numbers = np.where(np.isin(numbers, derivation.missing), np.nan, numbers)
        if not variable.levels:
            return numbers
        if derivation.cuts:
            levels = band(numbers, derivation.cuts, derivation.is_left_closed)
            levels = recode(levels, list(derivation.level_map)) if derivation.level_map else levels
        elif derivation.level_map:
            levels = recode(np.nan_to_num(numbers, nan=-1).astype(np.intp), list(derivation.level_map))
        else:
            levels = np.full(numbers.shape, -1)
            for position, level in enumerate(variable.levels):
                levels[np.isin(numbers, level.codes)] = position
    if variable.missing_level is not None:
        levels = np.where(levels < 0, variable.missing_level, levels)
    return levels
