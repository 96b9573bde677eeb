"""Every pair of a factor's levels, with Bonferroni's allowance for there being many."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from oddsladder.core.arrays import Array
from oddsladder.core.helper import helper
from oddsladder.core.significance import bonferroni
from oddsladder.data.variable import Variable
from oddsladder.engine.model import Model
from oddsladder.inference.coefficients import natural, shown_places
from oddsladder.inference.variance.estimator import Estimator
from oddsladder.results.tables import Row

MOST_LEVELS = 15


@dataclass(frozen=True)
class Levels:
    """A factor that is in no other term, in one equation."""

    variable: Variable
    equation: str
    rows: dict[int, Array]  # for each level, the map from the coefficients to its own, which is zero for the reference


def factors(model: Model) -> Iterator[Levels]:
    """Those of three or more levels. Equations that share all of a factor's slopes give it once."""
    places = {place: row for row, place in enumerate(shown_places(model))}
    terms = {column.term for column in model.columns}
    for name, columns in model.by_term(range(1, len(model.columns))).items():
        variable = model.encoder.variables.get(name)
        if not (variable and variable.levels) or sum(name in term.variables for term in terms) > 1:
            continue
        if len(occurring := variable.occurring()) < 3:
            continue
        by_slots: dict[tuple[int, ...], list[int]] = {}
        for index in range(len(model.equations)):
            if own := [(index, column) for column in columns if (index, column) in places]:
                by_slots.setdefault(tuple(model.slots[place] for place in own), []).append(index)
        for first, *sharing in by_slots.values():
            rows = {variable.reference_among(occurring): np.zeros(len(places))}
            for column in columns:
                if (first, column) in places:
                    rows[model.columns[column].picks[0] or 0] = np.eye(1, len(places), places[first, column])[0]
            equation = model.equations[first]
            is_shared = sharing or (model.spec.kind.has_cuts and equation.role == "main")
            yield Levels(variable, "" if is_shared else equation.label, dict(sorted(rows.items())))


def adjust(rows: list[Row]) -> None:
    tested = [row for row in rows if row["std_error"] > 0]
    for row, adjusted in zip(tested, helper().call(bonferroni, [row["p_value"] for row in tested]), strict=True):
        row["p_bonferroni"] = adjusted


def pairwise_rows(fitted: Estimator, confidence: float) -> list[Row]:
    found, rows = fitted.quantity(natural), []
    for factor in factors(fitted.model):
        names, levels = {"term": factor.variable.name, "equation": factor.equation}, factor.variable.levels
        if len(factor.rows) > MOST_LEVELS:
            rows.append(names | {"reason": f"It has more than {MOST_LEVELS} levels."})
        elif pairs := list(combinations(factor.rows, 2)):
            contrasts = found.mapped(np.array([factor.rows[second] - factor.rows[first] for first, second in pairs]))
            adjust(numbers := contrasts.rows(confidence))
            margins = contrasts.margins(1 - (1 - confidence) / len(pairs))
            for (first, second), own, margin in zip(pairs, numbers, margins, strict=True):
                together = {"simultaneous_low": own["estimate"] - margin, "simultaneous_high": own["estimate"] + margin}
                rows.append(names | {"level": levels[second].label, "against": levels[first].label} | own | together)
    return rows
