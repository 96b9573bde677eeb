"""What shows that a recode did what was meant: each derived variable against its sources, and a score's alpha."""

import numpy as np

from oddsladder.core.arrays import Array, distinct, last_rows, nested_codes
from oddsladder.core.text import series, spell
from oddsladder.data.evaluate import numbers_of
from oddsladder.data.selection import Selection
from oddsladder.data.variable import Variable
from oddsladder.results.tables import Row
from oddsladder.spec.schema import VariableSpec

_FEW_VALUES, _MOST_CELLS = 12, 60


def reliability(name: str, spec: VariableSpec, selection: Selection, note: str) -> Row:
    """Cronbach's alpha, among the rows that met `keep` and answered every item."""
    parents = selection.dataset.parents(name)
    signs = np.array([[-1.0 if item in spec.reverse else 1.0] for item in spec.items])
    items = signs * [numbers_of(selection.variables[parents[item]])[selection.is_eligible] for item in spec.items]
    frequency = selection.eligible_frequency()
    repeats = np.ones(items.shape[1]) if frequency is None else frequency
    is_complete = ~np.isnan(items).any(axis=0) & (repeats > 0)
    if is_complete.sum() < 5 or not (covariance := np.cov(items[:, is_complete], aweights=repeats[is_complete])).any():
        return {}
    alpha = len(items) / (len(items) - 1) * (1 - np.trace(covariance) / max(covariance.sum(), 1e-300))
    note += (
        f" Cronbach's alpha is {alpha:.2f}, unweighted, in the {repeats[is_complete].sum():,.0f} rows with every item."
    )
    with_the_rest = covariance.sum(axis=1) - np.diag(covariance)
    if against := [item for item, each in zip(spec.items, with_the_rest, strict=True) if each < 0]:
        note += f" Against the other items, {series(against)} ran the opposite way: check `reverse`."
    return {"alpha": alpha, "note": note}


def recodes(selection: Selection) -> list[Row]:
    """A row for each source of each cell. A cell is a result, with one combination of its sources' values."""
    dataset, rows = selection.dataset, []
    for name, variable in selection.variables.items():
        if name in dataset.formulas and name not in selection.wanted.identifiers:
            parents = dataset.parents(name).values()
            sources = [selection.variables[each] for each in parents if each not in selection.wanted.identifiers]
            if dataset.specs[name].items:
                answered = np.sum([~source.is_missing() for source in sources], axis=0)
                sources = [Variable("items answered", "", answered)]
            rows += _against_sources(variable, sources, selection)
    return rows


def _coarse(variable: Variable, most: int) -> tuple[Array, list[str] | None]:
    """Its levels or values where they are few, and otherwise whether it is missing."""
    if len(np.unique(variable.values[:2_000])) <= most + 1:
        values = np.where(variable.is_missing(), np.nan, variable.values) if variable.levels else variable.values
        found, positions = distinct(values)
        if len(found) <= most:
            return positions, [variable.levels[int(each)].label if variable.levels else spell(each) for each in found]
    return -variable.is_missing().astype(np.int8), None


def _against_sources(result: Variable, sources: list[Variable], selection: Selection) -> list[Row]:
    own = _coarse(result, _MOST_CELLS if result.levels else 2)
    for most in (_FEW_VALUES, 4, 0):
        parts = [own, *(_coarse(source, most) for source in sources)]
        cells = nested_codes(*(np.where(positions < 0, 127, positions) for positions, _ in parts))
        if cells.max() < _MOST_CELLS:
            break
    else:
        parts = [own, *((np.zeros(len(cells), dtype=np.int8), None) for _ in sources)]
        cells = nested_codes(own[0])
    counts, in_sample = np.bincount(cells), np.bincount(cells, selection.is_kept)
    variables, example = [result, *sources], last_rows(cells)
    described = [_described(variable, *part, cells, example) for variable, part in zip(variables, parts, strict=True)]
    return [
        {"variable": result.name, "cell": cell + 1, "count": counts[cell], "count_in_sample": round(in_sample[cell])}
        | {"role": "source" if position else "result", **each[cell]}
        for cell in range(len(counts))
        for position, each in enumerate(described)
    ]


def _described(
    variable: Variable, positions: Array, labels: list[str] | None, cells: Array, example: Array
) -> list[Row]:
    lowest, highest = np.full((2, len(example)), np.nan)
    if labels is None and not variable.levels:
        np.fmin.at(lowest, cells, variable.values.astype(float))
        np.fmax.at(highest, cells, variable.values.astype(float))
    return [
        {"name": variable.name, "is_missing": at < 0, "value": labels[at] if labels and at >= 0 else ""}
        | {"minimum": lowest[cell], "maximum": highest[cell]}
        for cell, at in enumerate(positions[example].tolist())
    ]
