"""What else changes when a variable is moved: the `from` variables computed from it."""

from collections.abc import Mapping

import numpy as np

from oddsladder.data.evaluate import Shares, Value, Values
from oddsladder.data.recomputing import ancestors, parents, recomputed
from oddsladder.data.variable import Variable
from oddsladder.engine.model import Model
from oddsladder.spec import expressions


def smooth_parents(variable: Variable) -> set[str]:
    """Those that it has a derivative by. Bands and comparisons only jump."""
    if variable.derivation is None or variable.levels:
        return set()
    smooth = expressions.smooth_names(expressions.parse(variable.derivation.formula))
    return {variable.derivation.parents[name] for name in smooth}


def recompute(
    variable: Variable, variables: Mapping[str, Variable], values: Values, steps_at: Values | None = None
) -> Value:
    levels = recomputed(variable, variables, values, steps_at)
    if not variable.levels:
        return levels
    is_known = np.isin(levels, variable.occurring())
    if is_known.all():
        return levels
    # The fit knows nothing of such a level, which must not pass for the reference.
    return Shares(np.where(is_known[..., None], levels[..., None] == np.arange(len(variable.levels)), np.nan))


def followers(model: Model, name: str, is_small_step: bool) -> list[Variable]:
    """The model's inputs that move with `name`, parents first."""
    moving, found = {name}, []
    for variable in model.sample.variables.values():
        if variable.name not in model.inputs:
            continue
        own = smooth_parents(variable) if is_small_step else parents(variable)
        if not moving.isdisjoint(own):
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
    inputs = [name for name in model.inputs if name in variables]
    numeric = [name for name in inputs if not variables[name].levels]
    reach = {name: {each.name for each in followers(model, name, True)} & set(names) for name in inputs}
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
