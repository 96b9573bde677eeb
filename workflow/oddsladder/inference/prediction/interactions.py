"""Each variable of an interaction: its average effect within the other's levels, and whether those differ."""

from dataclasses import replace
from functools import partial
from itertools import permutations

import numpy as np

from oddsladder.core.arrays import Array, part_of
from oddsladder.core.cache import remembered
from oddsladder.core.significance import Test
from oddsladder.core.text import spell
from oddsladder.data.evaluate import Value
from oddsladder.data.recomputing import ancestors
from oddsladder.engine.model import Model
from oddsladder.inference.prediction.derived import alternatives_of, followers, movers, recompute
from oddsladder.inference.prediction.effects import Averaged, Move, average_effects, labelled_effects, moves_of
from oddsladder.inference.prediction.predictor import kinds_of_prediction
from oddsladder.inference.variance.estimator import Estimate, Estimator, Inferred, Linearised
from oddsladder.results.reasons import NO_ROWS
from oddsladder.results.tables import Row

_NUMBERS = ("estimate", "std_error", "statistic", "p_value", "conf_low", "conf_high")


def interacting(model: Model) -> list[tuple[str, str]]:
    """Each variable that has an effect, with each other one that moves a column together with it."""
    leaders, variables = movers(model), model.sample.variables
    moved = {name: {name} | {each.name for each in followers(model, name, False)} - set(leaders) for name in leaders}
    terms = {model.columns[column].term for equation in model.equations for column in equation.columns}
    movers_of = [
        [name for name in leaders if not moved[name].isdisjoint(own)] for own in (term.variables for term in terms)
    ]
    together = {pair for own in movers_of for pair in permutations(own, 2)}
    apart = [(a, b) for a, b in together if a not in ancestors(b, variables) and b not in ancestors(a, variables)]
    pairs = [(name, by) for name, by in apart if alternatives_of(model, by) == [None]]
    return sorted(pairs, key=lambda pair: [*map(leaders.index, pair)])


def _of_units(model: Model, name: str) -> Array:
    return np.atleast_2d(model.inputs[name])[0]


def _strata(model: Model, by: str) -> tuple[dict[str, float], bool]:
    """Its levels, whose rows are averaged over; or its quartiles, at which all rows are stood."""
    variable, values = model.sample.variables[by], _of_units(model, by)
    if variable.levels:
        return {variable.levels[level].label: level for level in variable.occurring()}, True
    if variable.is_two_valued():
        return {variable.labels.get(end) or spell(end): end for end in (float(values.min()), float(values.max()))}, True
    for shares in ([0.25, 0.5, 0.75], [0.05, 0.5, 0.95], [0, 0.5, 1]):  # wider where most rows share one value
        found = np.unique(np.quantile(values, shares, method="inverted_cdf", weights=model.design.weights))
        if len(found) > 1:
            break
    return {spell(float(f"{value:.7g}")): float(value) for value in found}, False


def _at_level(by: str, level: float, model: Model) -> Averaged:
    rows, weights = np.flatnonzero(_of_units(model, by) == level), model.design.weights
    inputs = {name: values[..., rows] for name, values in model.inputs.items()}
    return Averaged(inputs, part_of(weights, rows), len(rows))


def _at_value(by: str, value: float, model: Model) -> Averaged:
    inputs: dict[str, Value] = {**model.inputs, by: np.full(model.inputs[by].shape, value)}
    for variable in followers(model, by, False):
        inputs[variable.name] = recompute(variable, model.sample.variables, inputs)
    return replace(Averaged.sample(model), inputs=inputs)


def _by_stratum(
    moves: list[Move], groups: str, by: str, strata: list[float], are_levels: bool, fit: Estimate
) -> Linearised:
    parts = [
        average_effects(moves, groups, partial(_at_level if are_levels else _at_value, by, each), fit)
        for each in strata
    ]
    return Linearised(
        np.concatenate([part.values for part in parts]), np.concatenate([part.jacobian for part in parts])
    )


def _is_seen(model: Model, moves: list[Move], by: str, level: float) -> Array:
    """For each effect: whether rows of this level bear on it. Otherwise it would come from the other levels alone."""
    seen = []
    for move in moves:
        present = np.unique(model.inputs[move.name][..., _of_units(model, by) == level])
        seen += [move.targets[0] in present and each in present for each in move.targets[1:]] or [len(present) > 1]
    return np.repeat(seen, len(model.labels))


def _differences(found: Inferred, rows: Array) -> Test:
    if len(rows) < 2:
        return Test(reason="It has an effect in fewer than two levels.")
    return found.differences(rows[1:], rows[:1]).test()


@remembered()
def interaction_rows(fitted: Estimator, confidence: float) -> tuple[list[Row], list[Row]]:
    """The effects, and for each outcome a test that they are the same throughout."""
    model, effects, tests = fitted.model, list[Row](), list[Row]()
    for name, by in interacting(model):
        moves, (strata, are_levels) = moves_of(model, name), _strata(model, by)
        for groups in kinds_of_prediction(model):
            found = fitted.quantity(partial(_by_stratum, moves, groups, by, list(strata.values()), are_levels))
            numbers, places = found.rows(confidence), np.arange(len(found.values)).reshape(len(strata), -1)
            is_known = np.isfinite(found.values)[places]
            for at, (label, value) in enumerate(strata.items()):
                rows = labelled_effects(model, moves, groups, [numbers[place] for place in places[at]])
                is_seen = _is_seen(model, moves, by, value) if are_levels else np.ones(len(rows), dtype=bool)
                is_known[at] &= is_seen
                stratum = {"by": by, "by_level": label, "by_kind": "level" if are_levels else "value"}
                unseen = dict.fromkeys(_NUMBERS) | {"reason": NO_ROWS}
                effects += [row | stratum | ({} if seen else unseen) for row, seen in zip(rows, is_seen, strict=True)]
            for row, own, known in zip(rows, places.T, is_known.T, strict=True):
                # A middle value's effect follows from those at the ends, all but exactly.
                test = _differences(found, own[known] if are_levels else own[[0, -1]][known[[0, -1]]])
                names = {key: row[key] for key in ("term", "level", "outcome", "alternative", "groups")}
                tests.append(names | {"by": by} | test.row())
    return effects, tests
