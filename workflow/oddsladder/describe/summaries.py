"""Means and shares of the variables within groups of rows."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np

from oddsladder.core.arrays import Array
from oddsladder.core.markers import ALL, UNKNOWN
from oddsladder.data.design import Design
from oddsladder.data.selection import Selection
from oddsladder.data.terms import term_variables
from oddsladder.data.variable import Level, Variable, stacked_copies
from oddsladder.describe.bands import tabulated_together
from oddsladder.describe.crosstabs import Units, has_few_values
from oddsladder.results.tables import Row


def _stacked(every: list[Units]) -> Units:
    """Completed data sets one below another, with each row counting as a fraction."""
    units, design, count = every[0], every[0].design, len(every)

    frequency = np.tile(np.ones(design.size) if design.frequency is None else design.frequency, count) / count
    weight = None if design.sampling_weight is None else np.tile(design.sampling_weight, count)
    variables = {name: stacked_copies([each.variables[name] for each in every]) for name in units.predictors}
    design = Design(design.spec, len(frequency), frequency, weight)
    return replace(units, outcome=stacked_copies([each.outcome for each in every]), variables=variables, design=design)


def grouped_by(every: list[Units], name: str, has_categories: bool) -> list[Units]:
    """With that variable's levels as the columns, and the outcome among the rows."""
    regrouped = []
    banded = tabulated_together([each.variables[name] for each in every], every[0].design.weights)
    for units, groups in zip(every, banded, strict=True):
        if (is_missing := groups.is_missing()).any():
            levels = (*groups.levels, Level(UNKNOWN, (UNKNOWN,)))
            groups = replace(groups, values=np.where(is_missing, len(groups.levels), groups.values), levels=levels)
        variables = units.variables | ({units.outcome.name: units.outcome} if has_categories else {})
        rows = [each for each in dict.fromkeys([units.outcome.name, *units.predictors]) if each != name]
        regrouped.append(replace(units, outcome=groups, variables=variables, predictors=rows))
    return regrouped


def by_outcome(every: list[Units]) -> list[Row]:
    """A paper's Table 1. Counts are of rows; percentages and means are weighted by the design."""
    units = every[0] if len(every) == 1 else _stacked(every)
    outcome, design = units.outcome, units.design
    labels = [level.label for level in outcome.levels]
    everyone = Variable(ALL, ALL, np.zeros(design.size, dtype=np.int8)).categorical()
    variables = [everyone, *(units.variables[name] for name in units.predictors)]
    return _summaries(variables, outcome.values.astype(np.intp), labels, design.frequency, design.weights, ALL)


def included_and_excluded(selection: Selection) -> list[Row]:
    """Among rows that met `keep`: those in the sample, beside those left out as incomplete. Unweighted."""
    study = selection.dataset.study
    names = [study.outcome, *term_variables(study.predictors, selection.variables)]
    is_excluded = selection.is_eligible & ~selection.is_kept
    if not is_excluded.any():
        return []
    variables = [selection.variables[name].take(selection.is_eligible) for name in names]
    frequency = selection.eligible_frequency()

    groups = is_excluded[selection.is_eligible].astype(np.intp)
    return _summaries(variables, groups, ["included", "excluded"], frequency, frequency, None)


def _summaries(
    variables: Iterable[Variable],
    groups: Array,
    labels: Sequence[str],
    frequency: Array | None,
    weights: Array | None,
    total: str | None,
) -> list[Row]:
    names = [*labels, *([total] if total else [])]

    def sums(values: Array | None, cells: Array = groups, levels: int = 1) -> Array:
        """(levels, groups), with a last column for all groups together."""
        table = np.bincount(cells, values, levels * len(labels)).reshape(levels, len(labels))
        return np.hstack([table, table.sum(axis=1, keepdims=True)])

    sizes, rows = sums(frequency)[0], []
    for variable in variables:
        is_missing = variable.is_missing()
        missing = (
            sums(is_missing if frequency is None else is_missing * frequency)[0] if is_missing.any() else 0 * sizes
        )
        shown = [
            (at, {"variable": variable.name, "group": name, "missing": round(missing[at])})
            for at, name in enumerate(names)
            if sizes[at]
        ]
        with np.errstate(all="ignore"):
            if has_few_values(variable.take(~is_missing) if is_missing.any() else variable):
                levelled = variable.categorical()
                cells, count = (levelled.values.astype(np.intp) + 1) * len(labels) + groups, len(levelled.levels) + 1
                counts = sums(frequency, cells, count)[1:]
                weighted = counts if weights is frequency else sums(weights, cells, count)[1:]
                percents = 100 * weighted / (weighted[:, -1:] if variable.name == ALL else weighted.sum(axis=0))
                rows += [
                    row
                    | {
                        "level": "" if variable.name == ALL else levelled.levels[level].label,
                        "count": round(counts[level, at]),
                        "percent": percents[level, at],
                    }
                    for level in np.flatnonzero(counts[:, -1])
                    for at, row in shown
                ]
                continue
            centre = float(variable.values[np.argmin(is_missing)])
            centred = np.where(is_missing, 0, variable.values - centre)
            weight = ~is_missing * (1.0 if weights is None else weights)
            mass, count = sums(weight)[0], sizes - missing
            mean = sums(weight * centred)[0] / mass
            spread = np.sqrt(np.maximum(sums(weight * centred**2)[0] / mass - mean**2, 0) * count / (count - 1))
        rows += [
            row | {"level": "", "count": round(count[at]), "mean": centre + mean[at], "sd": spread[at]}
            for at, row in shown
        ]
    return rows
