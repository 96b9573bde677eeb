"""Resampled and simulated copies of a model's rows."""

from collections.abc import Callable, Collection
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.random import Generator

from oddsladder.core.arrays import Array, members, nested_codes, part_of
from oddsladder.data.design import Design
from oddsladder.engine.model import Model
from oddsladder.engine.solution import Solution
from oddsladder.engine.solve import solve
from oddsladder.inference.variance.estimator import Estimate, Inferred, Linearised


def repeated(model: Model, positions: Array, copies: Array | None, frequency: Array | None) -> Model:
    """The model on these rows, sorted and perhaps repeated. `copies` tells one draw of a cluster from another."""
    rows, old = model.rows.take(positions), model.design
    cluster, stratum, weight = (part_of(each, rows.order) for each in (old.cluster, old.stratum, old.sampling_weight))
    if copies is not None and cluster is not None:
        cluster = nested_codes(cluster, copies)
    design = Design(old.spec, len(rows), frequency, weight, cluster, stratum, old.units)
    random = model.random
    if random is not None:
        drawn = [] if copies is None else [random.levels[0].groups[positions], copies]
        levels = tuple(replace(each, groups=nested_codes(*drawn, each.groups[positions])) for each in random.levels)
        random = replace(random, levels=levels)
    inputs = {name: values[..., rows.order] for name, values in model.inputs.items()}
    rows = replace(rows, order=np.arange(len(rows)), weights=design.weights)
    return replace(model, rows=rows, design=design, random=random, inputs=inputs)


def resample(model: Model, rng: Generator) -> Model:
    """Draws clusters, or outermost groups, or else rows, with replacement.

    A survey draws one fewer than each stratum has, and scales their weights up (Rao and Wu). Its design is left
    as it was, since a single unit in a stratum has no variance of its own.
    """
    design, order = model.design, model.rows.order
    frequency = part_of(design.frequency, order)
    stratum = np.zeros(len(order), dtype=np.intp) if design.stratum is None else design.stratum[order]
    unit = model.random.levels[0].groups if model.random else part_of(design.cluster, order)
    unit_stratum, chances = stratum, np.ones(len(order)) if frequency is None else frequency
    if unit is not None:
        unit_stratum, chances = np.zeros(unit.max() + 1, dtype=np.intp), np.ones(unit.max() + 1)
        unit_stratum[unit] = stratum
    draws = np.zeros(len(chances), dtype=np.int64)
    sizes = design.units if design.spec.is_survey else np.array([round(chances.sum())])
    drawn = np.maximum(sizes - 1, 1) if design.spec.is_survey else sizes
    for own, size, count in zip(members(unit_stratum), sizes, drawn, strict=True):
        outside = [] if size == round(chances[own].sum()) else [0.0]  # units with no row in the sample
        draws[own] = rng.multinomial(count, np.append(chances[own] / size, outside))[: len(own)]
    if design.spec.is_survey:
        factors = draws / chances * (sizes / drawn)[unit_stratum]
        if design.spec.population:
            factors = 1 + np.sqrt(np.asarray(design.shrink))[unit_stratum] * (factors - 1)
        weights = model.rows.every_weight * (factors if unit is None else factors[unit])
        return replace(model, rows=replace(model.rows, weights=weights).take(np.flatnonzero(weights)))
    if unit is None:
        positions, copies = np.flatnonzero(draws), None
        frequency = draws[positions].astype(float)
    else:
        positions = np.repeat(np.arange(len(order)), draws[unit])
        copies = np.arange(len(positions)) - np.searchsorted(positions, positions)
        frequency = part_of(frequency, positions)
    return repeated(model, positions, copies, frequency)


@dataclass(frozen=True)
class Reweighted:
    """An estimator for a survey's resample: its own estimates, with the covariance of the whole sample's."""

    model: Model
    solution: Solution
    whole: Estimate

    def quantity(self, of: Callable[[Estimate], Linearised]) -> Inferred:
        return replace(self.whole, solution=replace(self.whole.solution, theta=self.solution.theta)).quantity(of)

    def freeing(self, columns: Collection[int]) -> Self:
        model, whole = self.model.freeing(columns), Estimate.of(self.whole.model.freeing(columns))
        return type(self)(model, solve(model, [whole.theta]) if whole.solution.exists else whole.solution, whole)
