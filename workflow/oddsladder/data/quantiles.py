"""Bands of equal weight."""

from dataclasses import replace

import numpy as np

from oddsladder.core.arrays import Array
from oddsladder.core.errors import Refusal
from oddsladder.data.clean import clean
from oddsladder.data.raw import RawColumn
from oddsladder.data.variable import Variable
from oddsladder.spec.schema import VariableSpec


def with_cuts(spec: VariableSpec, cuts: tuple[float, ...]) -> VariableSpec:
    """The same bands, with their bounds fixed. Their labels do not change with the data."""
    levels = spec.levels or tuple(f"Q{number}" for number in range(1, len(cuts) + 2))
    return spec.model_copy(update={"quantiles": None, "cuts": cuts, "levels": levels})


def in_quantiles(name: str, raw: RawColumn, spec: VariableSpec, weights: Array) -> Variable:
    """Each bound is the lowest value that has its share of the weight at or below it."""
    count = spec.quantiles or 1
    values = clean(name, raw, VariableSpec(recode=spec.recode, missing=spec.missing, type="numeric")).values
    weights = np.where(np.isnan(values), 0, weights)
    found, positions = np.unique(values[weights > 0], return_inverse=True)
    if not len(found):
        raise Refusal(f"variables.{name}: no row that `keep` keeps has a value, so there are no quantiles.")
    below = np.bincount(positions, weights[weights > 0]).cumsum()
    at = np.searchsorted(below, below[-1] * np.arange(1, count) / count * (1 - 1e-12))
    if len(bounds := np.unique(at[at < len(found) - 1])) < count - 1:
        raise Refusal(
            f"variables.{name}: so many rows share a value that only {len(bounds) + 1} of its {count} quantiles "
            "would hold any. Ask for fewer, or give `cuts`."
        )
    cuts = tuple(map(float, found[bounds]))
    banded = with_cuts(spec, cuts)
    ends = "; ".join(f"{level}, up to {cut:.7g}" for level, cut in zip(banded.levels or (), cuts, strict=False))
    variable = clean(name, raw, banded)
    note = f"Bands of equal weight, as far as ties allow, among the rows that `keep` keeps: {ends}."
    return replace(variable, notes=(*variable.notes, note))
