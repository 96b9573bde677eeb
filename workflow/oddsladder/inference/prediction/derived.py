"""What else changes when a variable is moved: the `from` variables computed from it."""

import ast
from collections.abc import Mapping

import numpy as np

from oddsladder.core.arrays import recode
from oddsladder.data.evaluate import Evaluator, Shares, Value, Values
from oddsladder.data.variable import Variable, band
from oddsladder.engine.model import Model
from oddsladder.spec import expressions


def parents(variable: Variable) -> list[str]:
    return list(variable.derivation.parents.values()) if variable.derivation else []


def ancestors(name: str, variables: Mapping[str, Variable]) -> set[str]:
    return {each for parent in parents(variables[name]) for each in (parent, *ancestors(parent, variables))}


def smooth_parents(variable: Variable) -> set[str]:
    """Those that it has a derivative by. Bands and comparisons only jump."""
    if variable.derivation is None or variable.levels:
        return set()
    return {
        variable.derivation.parents[name]
        for name in expressions.smooth_names(expressions.parse(variable.derivation.formula))
    }


def recompute(
    variable: Variable, variables: Mapping[str, Variable], values: Values, steps_at: Values | None = None
) -> Value:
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
    is_known = np.isin(levels, variable.occurring())
    if is_known.all():
        return levels
    # The fit knows nothing of such a level, which must not pass for the reference.
    return Shares(np.where(is_known[..., None], levels[..., None] == np.arange(len(variable.levels)), np.nan))


def followers(model: Model, name: str, is_small_step: bool) -> list[Variable]:
    """The model's inputs that move with `name`, parents first."""
    moving, found = {name}, []
    for variable in model.sample.variables.values():
        if variable.name in model.inputs and moving & set(
            smooth_parents(variable) if is_small_step else parents(variable)
        ):
            moving.add(variable.name)
            found.append(variable)
    return found


def movers(model: Model) -> list[str]:
    """The variables that have an effect and a curve of their own.

    One that is a smooth function of another predictor follows it. Several that are functions of one variable outside
    the model follow that variable.
    """
    variables = model.sample.variables
    used = {column for equation in model.equations for column in equation.columns}
    names = list(dict.fromkeys(name for column in sorted(used) for name in model.columns[column].term.variables))
    numeric = [name for name in model.inputs if name in variables and not variables[name].levels]
    reach = {
        name: {each.name for each in followers(model, name, True)} & set(names)
        for name in model.inputs
        if name in variables
    }
    leaders = list(names)
    for name in reversed(numeric):  # the nearest shared parent first
        if name not in leaders and len(reach[name]) > 1:
            covered = any(
                reach[name] <= reach[other] | {other} and name in ancestors(other, variables) for other in leaders
            )
            leaders += [] if covered else [name]
    led = {name for leader in leaders for name in reach[leader]}
    ordered = [leader for name in names for leader in leaders if name == leader or name in reach[leader]]
    return [name for name in dict.fromkeys(ordered) if name not in led]


def alternatives_of(model: Model, name: str) -> list[int | None]:
    """An attribute is moved for one alternative at a time; anything else for the whole row."""
    values = model.inputs[name]
    return [*range(len(values))] if values.ndim == 2 and (values != values[0]).any() else [None]
