"""Each variable against the outcome: counts, percentages and tests."""

from dataclasses import dataclass, replace

import numpy as np

from oddsladder.core.arrays import Array, nested_codes
from oddsladder.core.helper import helper
from oddsladder.core.significance import Test
from oddsladder.data.cases import arrange_cases
from oddsladder.data.design import Design
from oddsladder.data.sample import Sample
from oddsladder.data.terms import term_variables
from oddsladder.data.variable import Variable
from oddsladder.describe import independence
from oddsladder.describe.bands import tabulated, tabulated_together
from oddsladder.results.reasons import SINGLE_VALUE
from oddsladder.results.tables import OutcomeKind, Row
from oddsladder.spec.schema import ModelSpec

_NOT_INDEPENDENT = Test(
    reason="It assumes independent, equally weighted rows; the Rao-Scott test allows for the design."
)


_NOT_POOLED = Test(reason="It would take imputed values for observed ones; the Rao-Scott test allows for the imputing.")


@dataclass(frozen=True)
class Units:
    """What the descriptive tables count: rows, or in choice data the cases, each with its chosen alternative."""

    outcome: Variable  # in levels
    variables: dict[str, Variable]
    design: Design
    predictors: list[str]
    tabulable: list[str]  # predictors that describe the unit, and not its chosen alternative


def units_of(
    sample: Sample, outcome: str, predictors: tuple[str, ...], kind: OutcomeKind, choice: ModelSpec | None
) -> Units:
    if choice is None:
        design, names = sample.design(), term_variables(predictors, sample.variables)
        return Units(tabulated(sample.variables[outcome], design.weights, kind), sample.variables, design, names, names)
    cases = arrange_cases(sample, outcome, str(choice.case), str(choice.alternative))
    variables = {name: variable.take(cases.chosen) for name, variable in sample.variables.items()}
    of_case = term_variables(choice.case_predictors, variables)
    names = list(dict.fromkeys(term_variables(predictors, variables) + of_case))
    return Units(cases.alternatives, variables, sample.design(cases.chosen), names, of_case)


def pooled_units(
    samples: list[Sample], outcome: str, predictors: tuple[str, ...], kind: OutcomeKind, choice: ModelSpec | None
) -> list[Units]:
    """One for each completed data set, with the outcome in the same bands."""
    every = [units_of(sample, outcome, predictors, kind, choice) for sample in samples]
    if len(every) == 1:
        return every
    outcomes = tabulated_together([sample.variables[outcome] for sample in samples], every[0].design.weights, kind)
    return [replace(units, outcome=own) for units, own in zip(every, outcomes, strict=True)]


def clustered_on(units: Units, names: list[str]) -> Design:
    """Crossed groupings add their variances, less that of their cells, which would count twice."""
    design, groupings = units.design, []
    for variable in (units.variables[name] for name in names if name in units.variables):
        alone = np.where(variable.is_missing(), np.arange(1, design.size + 1), 0)  # a row of no known group is its own
        if (groups := nested_codes(np.where(alone, 0, variable.values), alone)).any():
            groupings.append(
                replace(design, spec=design.spec.model_copy(update={"cluster": variable.name}), cluster=groups)
            )
    if design.spec.is_survey or not groupings:
        return design
    fewest, *others = sorted(groupings, key=lambda each: each.clusters)
    cells = nested_codes(*(np.asarray(each.cluster) for each in groupings))
    return replace(fewest, added=(*others, replace(fewest, cluster=cells, shrink=-len(others)))) if others else fewest


def has_few_values(variable: Variable) -> bool:
    return bool(variable.levels) or variable.is_two_valued()


def crosstabs(every: list[Units], names: tuple[str, ...] | None, seed: int) -> tuple[list[Row], list[Row]]:
    units = every[0]
    if names is None:
        names = tuple(name for name in units.tabulable if has_few_values(units.variables[name]))
        names = names or tuple(units.tabulable if units.tabulable != units.predictors else ())
    counts: list[Row] = []
    tests: list[Row] = []
    for name in dict.fromkeys(names):
        copies = tabulated_together([each.variables[name] for each in every], units.design.weights)
        own_counts, own_tests = _crosstab(copies, every, seed)
        counts += [{"variable": name, **row} for row in own_counts]
        tests += [{"variable": name, **row} for row in own_tests]
    return counts, tests


def _crosstab(copies: list[Variable], every: list[Units], seed: int) -> tuple[list[Row], list[Row]]:
    """With several completed data sets, the cells are their means."""
    variable, design, outcome = copies[0], every[0].design, every[0].outcome
    shape = (len(variable.levels), len(outcome.levels))
    cells = [
        np.where(own.values < 0, -1, own.values.astype(np.intp) * shape[1] + units.outcome.values)
        for own, units in zip(copies, every, strict=True)
    ]
    cells = cells[:1] if all(np.array_equal(each, cells[0]) for each in cells[1:]) else cells

    def totals(weights: Array | None) -> Array:
        return np.array(
            [np.bincount(own + 1, weights, shape[0] * shape[1] + 1)[1:].reshape(shape) for own in cells], dtype=float
        )

    tables = totals(design.frequency)
    rows, columns = np.flatnonzero(tables.sum(axis=(0, 2))), np.flatnonzero(tables.sum(axis=(0, 1)))
    counted = tables.mean(axis=0)[np.ix_(rows, columns)]
    tables = (tables if design.sampling_weight is None else totals(design.weights))[:, rows][:, :, columns]
    table, is_classic = tables.mean(axis=0), not (design.spec.is_survey or design.spec.cluster or len(cells) > 1)
    expected, residuals, strength = table, np.full(table.shape, np.nan), None
    if min(table.shape) == 1:
        tests = {"pearson": Test(reason=SINGLE_VALUE)}
    else:
        found = helper().call(independence.association, table, seed if is_classic else None)
        expected, strength, tests = found.expected, found.cramers_v, found.tests
        if is_classic:
            residuals = found.residuals
        else:
            position = np.full(shape[0] * shape[1] + 1, -1)
            position[(rows[:, None] * shape[1] + columns).ravel()] = np.arange(table.size)
            own_cells, why_not = [position[own] for own in cells], _NOT_INDEPENDENT if len(cells) == 1 else _NOT_POOLED
            corrected = independence.rao_scott(tables, tests["pearson"].statistic, own_cells, design)
            tests = {"rao_scott": corrected} | dict.fromkeys(tests, why_not)
    counts = [
        {
            "level": variable.levels[level].label,
            "outcome": outcome.levels[column].label,
            "count": round(counted[i, j]),
            "weighted_count": None if design.sampling_weight is None else table[i, j] * design.weight_scale,
            "row_percent": 100 * table[i, j] / table[i].sum(),
            "column_percent": 100 * table[i, j] / table[:, j].sum(),
            "expected": expected[i, j] if is_classic else None,
            "adjusted_residual": residuals[i, j],
        }
        for i, level in enumerate(rows)
        for j, column in enumerate(columns)
    ]
    return counts, [{"test": name, **test.row(), "cramers_v": strength} for name, test in tests.items()]
