"""The cleaned rows of an analysis."""

import hashlib
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from oddsladder.core.arrays import Array, nested_codes
from oddsladder.data.design import Design
from oddsladder.data.evaluate import numbers_of
from oddsladder.data.raw import Provenance
from oddsladder.data.variable import Variable
from oddsladder.results.tables import Row
from oddsladder.spec.schema import DesignSpec


@dataclass(frozen=True)
class Sample:
    variables: dict[str, Variable]  # parents before their children
    rows: Array  # each row's number among the file's data rows, from 1
    flow: list[Row]
    design_spec: DesignSpec
    stratum: Array | None = None
    units: Array = field(default_factory=lambda: np.zeros(0))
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
        if rows is None:
            return self._whole_design
        return self._design(rows, len(rows))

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
        return Design(spec, size, frequency, weight, cluster, stratum, self.units)
