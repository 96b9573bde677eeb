"""The sampling design, and the variance of a total under it."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from oddsladder.core.arrays import Array, totals_by
from oddsladder.spec.design_keys import DesignSpec

FEW_CLUSTERS = 50
# Row scores in pieces: the rows' positions in the sample, and their unweighted scores as (parameters, rows).
ScoreChunks = Iterable[tuple[Array, Array]]


@dataclass(frozen=True)
class Design:
    spec: DesignSpec
    size: int
    frequency: Array | None = None
    sampling_weight: Array | None = None
    cluster: Array | None = None  # from 0, unique across strata
    stratum: Array | None = None  # position in `units`
    # Sampling units by stratum. A survey counts those of the whole file, as dropped rows stay in the design.
    units: Array = field(default_factory=lambda: np.zeros(0))
    shrink: Array | float = 1.0  # multiplies each stratum's variance: the finite-population correction
    added: "tuple[Design, ...]" = ()  # whose variances add to this one's, as those of later stages do
    replicate_weights: tuple[Array, ...] = ()

    @cached_property
    def n(self) -> int:
        return self.size if self.frequency is None else round(float(self.frequency.sum()))

    @cached_property
    def weight_scale(self) -> float:
        """The mean sampling weight. Fits divide by it, so that tolerances do not depend on the weights' unit."""
        return 1.0 if self.sampling_weight is None else float(np.average(self.sampling_weight, weights=self.frequency))

    @cached_property
    def weights(self) -> Array | None:
        """Frequencies times scaled sampling weights; they sum to n."""
        if self.sampling_weight is None:
            return self.frequency
        scaled = self.sampling_weight / self.weight_scale
        return scaled if self.frequency is None else scaled * self.frequency

    @cached_property
    def clusters(self) -> int:
        return self.n if self.cluster is None else int(self.cluster.max()) + 1

    @property
    def rank(self) -> int:
        """The most constraints that a sandwich variance can test at once."""
        if self.spec.replicates:
            return self.spec.replicates.df or len(self.replicate_weights) - 1
        return int(self.units.sum()) - len(self.units) if self.spec.is_survey else self.clusters - 1

    @property
    def df(self) -> int | None:
        """Degrees of freedom of t and F; None where the references are normal and chi-square."""
        return self.rank if self.spec.is_survey or self.is_jackknifed else None

    @property
    def is_jackknifed(self) -> bool:
        spec = self.spec
        return bool(spec.cluster) and spec.small_sample and not spec.is_survey and self.clusters < FEW_CLUSTERS

    def variance_of_total(self, scores: ScoreChunks, width: int) -> Array:
        """The variance of the weighted sum of the scores."""
        if self.spec.replicates:
            changes = np.zeros((len(self.replicate_weights), width))
            for rows, chunk in scores:
                changes += (self.replicates_of(rows) - np.asarray(self.weights)[rows]) @ chunk.T
            return self.variance_of_replicates(changes)
        scores = list(scores) if self.added else scores
        return sum((each.variance_of_total(scores, width) for each in self.added), self._between_units(scores, width))

    def replicates_of(self, rows: Array) -> Array:
        """(replicates, rows), on the scale of `weights`."""
        found = np.empty((len(self.replicate_weights), len(rows)))
        for own, weights in zip(found, self.replicate_weights, strict=True):
            np.divide(weights[rows], self.weight_scale, out=own)
        return found

    def variance_of_replicates(self, changes: Array) -> Array:
        """From each replicate's difference from the full sample's estimate."""
        assert self.spec.replicates is not None
        return (changes.T * self.spec.replicates.multipliers) @ changes

    def _between_units(self, scores: ScoreChunks, width: int) -> Array:
        units = self.units if self.spec.is_survey else np.array([self.clusters])
        # A stratum's only unit has no neighbour to differ from, so it is measured from the overall mean.
        factor = units / np.maximum(units - 1, 1) * self.shrink
        strata = np.zeros(self.size, dtype=np.intp) if self.stratum is None else self.stratum
        cross, sums, lone = np.zeros((width, width)), np.zeros((width, len(units))), units == 1
        for unit_strata, unit_scores, repeats in self._by_unit(scores, strata, width):
            cross += (unit_scores * (factor[unit_strata] * repeats)) @ unit_scores.T
            sums += totals_by(unit_strata, unit_scores * repeats, len(units))
        if not self.spec.is_survey:
            return cross
        cross -= (sums * (factor / units)) @ sums.T
        apart = sums[:, lone] - sums.sum(axis=1, keepdims=True) / units.sum()
        return cross + (apart * factor[lone]) @ apart.T

    def _by_unit(self, scores: ScoreChunks, strata: Array, width: int) -> Iterable[tuple[Array, Array, Array | float]]:
        if self.cluster is None:
            for rows, chunk in scores:
                weight = 1.0 if self.sampling_weight is None else self.sampling_weight[rows] / self.weight_scale
                yield strata[rows], chunk * weight, 1.0 if self.frequency is None else self.frequency[rows]
            return
        cluster_strata = np.zeros(self.clusters, dtype=np.intp)
        cluster_strata[self.cluster] = strata
        yield cluster_strata, self.cluster_totals(scores, width), 1.0

    def cluster_totals(self, scores: ScoreChunks, width: int) -> Array:
        assert self.cluster is not None
        totals = np.zeros((width, self.clusters))
        for rows, chunk in scores:
            present, positions = np.unique(self.cluster[rows], return_inverse=True)
            weighted = chunk if self.weights is None else chunk * self.weights[rows]
            totals[:, present] += totals_by(positions, weighted, len(present))
        return totals

    def describe(self) -> dict[str, object]:
        spec = self.spec
        kind = (
            "survey" if spec.is_survey else "clustered" if spec.cluster else "robust" if spec.robust else "independent"
        )
        return {
            "kind": kind,
            **spec.model_dump(exclude={"robust"}),
            "clusters": (int(self.units.sum()) if spec.is_survey else self.clusters) if spec.cluster else None,
            "strata_count": len(self.units) if spec.strata else None,
            "single_unit_strata": int(((self.units == 1) & (self.shrink > 0)).sum()),
            "df": self.df,
            "jackknife": self.is_jackknifed,
        }
