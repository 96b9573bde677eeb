"""What a survey's design says over the whole file: its units at each stage, and whether its columns can be believed."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import reduce

import numpy as np

from oddsladder.core.arrays import Array, distinct, nested_codes
from oddsladder.core.errors import Refusal, listing
from oddsladder.data.evaluate import numbers_of
from oddsladder.data.variable import Variable
from oddsladder.spec.design_keys import DesignSpec


@dataclass(frozen=True)
class Units:
    stratum: Array  # each row's, as a position in `counts`
    counts: Array  # of first-stage units, by stratum
    later: list[Array]  # for each further stage that has a population: the units drawn where each row's was


def count_units(design: DesignSpec, variables: Mapping[str, Variable], is_unit: Array, is_kept: Array) -> Units:
    """Over all rows that the design covers, since those that are dropped stay in it."""
    is_covered = ~reduce(np.logical_or, [variables[name].is_missing() for name in design.columns])
    stratum = np.zeros(len(is_kept), dtype=np.intp)
    if design.strata:
        stratum[is_covered] = distinct(variables[design.strata].values[is_covered])[1]
    within, drawn = stratum[is_covered], []
    repeats = numbers_of(variables[design.frequency])[is_covered].clip(0) if design.frequency else 1
    for stage in range(max(len(design.population), 1)):
        if stage < len(design.stages):
            units = nested_codes(within, variables[design.stages[stage]].values[is_covered])
            counted = np.flatnonzero(is_unit[is_covered])
            one_each = counted[np.unique(units[counted], return_index=True)[1]]
            counts = np.bincount(within[one_each], minlength=within.max() + 1)
        else:
            units, counts = within, np.bincount(within, is_unit[is_covered] * repeats)
        drawn.append(np.zeros(len(is_kept), dtype=np.int64))
        drawn[-1][is_covered] = counts[within]
        if stage < len(design.population):
            population = numbers_of(variables[design.population[stage]])[is_covered]
            _check_population(design, stage, population, within, counts)
        within = units
    if design.population and not design.weight:
        fractions = [
            sampled_share(each[is_kept], numbers_of(variables[name])[is_kept])
            for each, name in zip(drawn, design.population, strict=True)
        ]
        if np.ptp(np.log(np.prod(fractions, axis=0))) > 1e-6:
            raise Refusal("design.population: the rows had unequal chances of being drawn, so they need a `weight`.")
    # As in Stata, a stratum with no row in the sample adds no degrees of freedom.
    present, first = np.unique(stratum[is_kept], return_index=True)
    return Units(np.searchsorted(present, stratum), drawn[0][is_kept][first], drawn[1:])


def sampled_share(drawn: Array, population: Array) -> Array:
    """A population under 1 is the share itself."""
    return np.asarray(np.where(population < 1, population, drawn / np.maximum(population, 1)).clip(0, 1))


def _check_population(design: DesignSpec, stage: int, population: Array, within: Array, counts: Array) -> None:
    name = design.population[stage]
    where = f"each stratum of '{design.strata}'" if design.strata else "the file"
    if stage:
        where = f"each unit of '{design.stages[stage - 1]}'"
    one = np.zeros(len(counts))
    one[within] = population
    if (one[within] != population).any():
        raise Refusal(
            f"design.population: '{name}' must have one value in {where}: how many units there were to draw from."
        )
    if population.min() <= 0 or (population.max() > 1 and (population < counts[within]).any()):
        raise Refusal(f"design.population: somewhere '{name}' is below the number of units that were drawn from it.")


def check_replicates(design: DesignSpec, variables: Mapping[str, Variable]) -> None:
    """On the rows of the sample. A wrong method would give wrong standard errors, and nothing else would show it."""
    if not (replicates := design.replicates):
        return
    names = replicates.columns
    if len(set(names)) < max(len(names), 2) or design.weight in names:
        raise Refusal("design.replicates: list two or more columns, each once, and not the full sample's weight.")
    if len(replicates.scale) not in (0, 1, len(names)):
        raise Refusal(f"design.replicates: `scale` has {len(replicates.scale)} numbers for {len(names)} replicates.")
    if lacking := [name for name in names if variables[name].is_missing().any()]:
        raise Refusal(
            f"design.replicates: {listing(lacking, 3)} has no value in some rows that have a weight. Give those 0."
        )
    probe = np.arange(0, len(variables[names[0]].values), 1 + len(variables[names[0]].values) // 2_000)
    whole, *each = (numbers_of(variables[name].take(probe)) for name in (str(design.weight), *names))
    ratios = np.array(each) / whole
    if not 0.5 < (usual := float(np.median(ratios.mean(axis=0)))) < 2:
        raise Refusal(
            f"design.replicates: they are about {usual:.3g} times '{design.weight}'. Each must be a whole weight on "
            "the same scale, and not a multiplier of it."
        )
    if replicates.method in ("brr", "fay") and not replicates.scale:
        lower = float(np.quantile(ratios, 0.25))
        if abs(lower - (replicates.rho or 0)) > 0.1:
            raise Refusal(
                f"design.replicates: with this method half of the weights would be {replicates.rho or 0:g} times "
                f"'{design.weight}', but they are about {lower:.2f} times. Check `method` and `rho`, or set `scale`."
            )
