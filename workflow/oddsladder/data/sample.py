"""The cleaned rows of an analysis."""

import hashlib
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self

import numpy as np

from oddsladder.core.arrays import Array, nested_codes, part_of
from oddsladder.data.design import Design
from oddsladder.data.evaluate import numbers_of
from oddsladder.data.raw import Provenance
from oddsladder.data.survey import sampled_share
from oddsladder.data.variable import Variable
from oddsladder.results.tables import Row
from oddsladder.spec.design_keys import DesignSpec


@dataclass(frozen=True)
class Holes:
    """What filling a sample's missing values must respect."""

    analysed: list[str]  # the variables that are to be complete, with any auxiliary ones
    outcomes: dict[str, str]  # and for each, whether it is read as categories, counts or numbers
    auxiliary: list[str] = field(default_factory=list)
    terms: list[str] = field(default_factory=list)  # of every model that uses the sample
    groupings: list[list[str]] = field(default_factory=list)  # each as the columns that together identify a group
    exposures: list[str] = field(default_factory=list)
    # Where the file brought its imputations: each variable's values at its missing rows, (imputations, rows).
    given: dict[str, Array] = field(default_factory=dict)
    has_originals: bool = True  # if not, the holes are known only where the imputations differ


@dataclass(frozen=True)
class Sample:
    variables: dict[str, Variable]  # parents before their children
    rows: Array  # each row's number among the file's data rows, from 1
    flow: list[Row]
    design_spec: DesignSpec
    stratum: Array | None = None
    units: Array = field(default_factory=lambda: np.zeros(0))
    drawn: tuple[Array, ...] = ()  # for each later stage of a survey: the units drawn where each row's was
    holes: Holes | None = None  # set where its variables have missing values that are to be filled
    provenance: Provenance = field(default_factory=Provenance)
    knots: dict[str, list[float]] = field(default_factory=dict)  # in a subgroup, those of the whole sample's splines

    def numbers(self, name: str) -> Array:
        return numbers_of(self.variables[name])

    @cached_property
    def fingerprint(self) -> str:
        """Equal for two samples of one file exactly when they hold the same rows."""
        return hashlib.sha256(np.ascontiguousarray(self.rows, dtype=np.int64).data).hexdigest()[:16]

    def design(self, rows: Array | None = None) -> Design:
        """The design of the sample, or of some of its rows."""
        return self._whole_design if rows is None else self._design(rows, len(rows))

    @cached_property
    def _whole_design(self) -> Design:
        return self._design(slice(None), len(self.rows))

    def _design(self, rows: Array | slice, size: int) -> Design:
        spec = self.design_spec
        stratum = None if self.stratum is None else self.stratum[rows].astype(np.intp)
        cluster = None
        if spec.cluster:
            cluster = nested_codes(*([] if stratum is None else [stratum]), self.variables[spec.cluster].values[rows])
        frequency, weight = (self.numbers(name)[rows] if name else None for name in (spec.frequency, spec.weight))
        replicates = tuple(self.numbers(name)[rows] for name in spec.replicates.columns) if spec.replicates else ()
        design = Design(spec, size, frequency, weight, cluster, stratum, self.units, replicate_weights=replicates)
        return self._corrected(design, rows) if spec.population else design

    def _corrected(self, design: Design, rows: Array | slice) -> Design:
        """A stage's variance counts by the share of its population not drawn, and of each outer one that was."""
        spec, stages, reached = self.design_spec, [], np.ones(design.size)
        within = np.zeros(design.size, dtype=np.intp) if design.stratum is None else design.stratum
        for stage, name in enumerate(spec.population):
            drawn = self.drawn[stage - 1][rows] if stage else self.units[within]
            share = sampled_share(drawn, self.numbers(name)[rows])
            counts = np.ones(within.max() + 1) if stage else self.units.astype(float)
            shrink, units = np.zeros(len(counts)), None
            counts[within], shrink[within] = drawn, reached * (1 - share)
            if stage < len(spec.stages):
                units = nested_codes(within, self.variables[spec.stages[stage]].values[rows])
            stages.append(replace(design, cluster=units, stratum=within, units=counts, shrink=shrink))
            within, reached = within if units is None else units, reached * share
        return replace(design, shrink=stages[0].shrink, added=tuple(stages[1:]))

    def take(self, rows: Array) -> Self:
        """Some of its rows. In a survey the others stay in the design."""
        return replace(
            self,
            variables={name: each.take(rows) for name, each in self.variables.items()},
            rows=self.rows[rows],
            stratum=part_of(self.stratum, rows),
            drawn=tuple(each[rows] for each in self.drawn),
            provenance=self.provenance.take(rows),
            holes=None,
        )
