"""The partial proportional odds search: start with every slope free, and constrain them one at a time."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property, partial
from itertools import pairwise
from typing import Any, Generic, Protocol, Self, TypeVar

import numpy as np

from oddsladder.core.arrays import Array
from oddsladder.core.significance import Test
from oddsladder.engine.model import Model
from oddsladder.inference.variance.estimator import Estimate, Estimator, Inferred, Linearised
from oddsladder.inference.variance.pooling import Fits, estimate
from oddsladder.results.reasons import as_cells
from oddsladder.results.tables import Row

Unit = tuple[int, ...]  # columns that are tested together
Fit = TypeVar("Fit", bound=Estimator)
CONSTRAINED, UNTESTABLE = -1.0, 2.0  # in place of p-values; a slope that the design cannot test goes first


@dataclass(frozen=True)
class _Differences:
    """A matrix with a 1 and a -1 in each row."""

    later: Array
    first: Array

    def __matmul__(self, matrix: Array) -> Array:
        return matrix[self.later] - matrix[self.first]

    def __getitem__(self, rows: Any) -> "_Differences":
        return _Differences(self.later[rows], self.first[rows])


def _slope_differences(columns: list[int], fit: Estimate) -> Linearised:
    slots = fit.model.slots[np.ix_(fit.model.main, columns)].T
    differences = _Differences(slots[:, 1:].ravel(), slots[:, 0].repeat(slots.shape[1] - 1))
    return Linearised(differences @ fit.theta, differences)


def slope_differences(fitted: Estimator, columns: list[int]) -> Inferred:
    """Each later equation's slope minus the first's, column by column."""
    return fitted.quantity(partial(_slope_differences, columns))


class Stage(Protocol):
    """Where one search stands, or many side by side."""

    @property
    def p_values(self) -> Array:
        """(searches, units)."""

    def constraining(self, searches: Array, units: Array) -> Self: ...


AnyStage = TypeVar("AnyStage", bound=Stage)


def descend(stage: AnyStage, alpha: float) -> Iterator[AnyStage]:
    """The rule of the search. The largest p-value goes while it is at least alpha, and the earliest wins a tie."""
    while True:
        yield stage
        p_values = stage.p_values
        going_on = np.flatnonzero(p_values.max(axis=1, initial=CONSTRAINED) >= alpha)
        if not len(going_on):
            return
        stage = stage.constraining(going_on, p_values.argmax(axis=1)[going_on])


@dataclass(frozen=True)
class Refitted(Generic[Fit]):
    """A stage of the search on the data, which fits the model again at each step."""

    fitted: Fit

    @cached_property
    def tests(self) -> dict[Unit, Test]:
        free = units(self.fitted.model, self.fitted.model.free) if self.fitted.solution.exists else []
        return {unit: slope_differences(self.fitted, list(unit)).test() for unit in free}

    @property
    def p_values(self) -> Array:
        return np.array([[test.p_value if test.exists else UNTESTABLE for test in self.tests.values()]])

    def constraining(self, searches: Array, units: Array) -> "Refitted[Fit]":
        return Refitted(self.fitted.freeing(set(self.fitted.model.free) - set(list(self.tests)[units[0]])))


@dataclass(frozen=True)
class Search(Generic[Fit]):
    final: Fit
    trace: list[Row] = field(default_factory=list)
    constraints_test: Test = field(default_factory=Test)
    rests_on_crossing: bool = False


def units(model: Model, columns: list[int]) -> list[Unit]:
    if model.spec.select_by == "term":
        return [tuple(own) for own in model.by_term(columns).values()]
    curves: dict[object, list[int]] = {}
    for column in columns:
        curves.setdefault(model.columns[column].curve, []).append(column)
    return [tuple(own) for own in curves.values()]


def unit_names(model: Model, unit: Unit) -> Row:
    column = model.columns[unit[0]]
    # A spline is one unit, at each level of any factor that it interacts with.
    level = column.curve_level if column.is_spline and len(unit) > 1 else column.level
    return {"term": column.name, "level": level if model.spec.select_by == "column" else ""}


def all_free(models: list[Model]) -> Fits:
    return estimate([model.freeing(model.slopes) for model in models])


def fullest(fitted: Fit) -> tuple[Fit, dict[Unit, Row]]:
    """From the fit with every slope free to one that exists, and why the slopes that it holds cannot be freed."""
    held: dict[Unit, Row] = {}
    while not fitted.solution.exists and (free := units(fitted.model, fitted.model.free)):
        for unit in [unit for unit in free if set(unit) & set(fitted.solution.culprits)] or free:
            held[unit] = as_cells("It cannot be freed.", fitted.solution.reasons, fitted.model.spec)
        fitted = fitted.freeing([column for unit in free if unit not in held for column in unit])
    return fitted, held


def search(start: Fit) -> Search[Fit]:
    """`start` has every slope free."""
    model, (full, held) = start.model, fullest(start)
    trace = [{"step": 0, **unit_names(model, unit), "decision": "parallel", **why} for unit, why in held.items()]
    path: list[dict[Unit, Test]] = []
    crossed = False
    for stage in descend(Refitted(full), model.spec.alpha):
        path.append(stage.tests)
        crossed |= stage.fitted.solution.status == "crossing"
    for step, (tests, following) in enumerate(pairwise([*path, None]), 1):
        assert tests is not None
        shown = tests if following is None else [unit for unit in tests if unit not in following][:1]
        decision = "free" if following is None else "parallel"
        trace += [
            {"step": step, **unit_names(model, unit), **tests[unit].row(), "decision": decision} for unit in shown
        ]
    final = stage.fitted
    if not final.solution.exists:
        return Search(final, trace)
    final = final if final is full else final.freeing(final.model.free)
    return Search(final, trace, constraints_test(full, final.model), crossed)


def constraints_test(full: Estimator, chosen: Model) -> Test:
    """One joint test, in the full fit, of everything that the chosen model holds parallel."""
    if not full.solution.exists:
        return Test(reason="The fit with every slope free has no estimate.")
    if imposed := [column for column in full.model.free if column not in chosen.free]:
        return slope_differences(full, imposed).test()
    return Test(reason="No slope that could be freed was constrained.")


def written_free(model: Model) -> list[str]:
    """The `free` list that gives this model."""
    written = []
    for term, columns in model.by_term(model.slopes).items():
        free = [column for column in columns if column in model.free]
        written += [term] if free == columns else [model.columns[column].written for column in free]
    return written


def named_rows(model: Model) -> list[Row]:
    """In place of a trace, when `free` names the slopes."""
    decisions = {column: "free" if column in model.free else "parallel" for column in model.slopes}
    return [
        {"step": 0, **unit_names(model, (column,)), "decision": each, "reason": "Set by `free`."}
        for column, each in decisions.items()
    ]
