"""Which groups have which random effects, and how their covariance is parametrised."""

from dataclasses import dataclass, replace
from functools import cached_property
from itertools import combinations
from typing import Self

import numpy as np

from oddsladder.core import limits
from oddsladder.core.arrays import Array, nested_codes
from oddsladder.core.errors import ModelRefusal
from oddsladder.data.design import Design
from oddsladder.data.sample import Sample
from oddsladder.engine.collinearity import independent_columns
from oddsladder.engine.multilevel.crossed import Crossing
from oddsladder.engine.multilevel.nested import Hierarchy
from oddsladder.engine.multilevel.shared_ids import check_not_crossed
from oddsladder.engine.rows import Rows
from oddsladder.spec.schema import ModelSpec


@dataclass(frozen=True)
class Grouping:
    name: str
    groups: Array  # by row, from 0, and ordered like the groups around them
    effects: tuple[tuple[int, int], ...]  # (channel, column of the matrix)
    shares_ids: bool = False  # whether an identifier occurs in several outer groups

    @cached_property
    def count(self) -> int:
        return int(self.groups.max()) + 1


@dataclass(frozen=True)
class RandomStructure:
    """The effects of a row's groups are root @ u for standard normal u, with root lower triangular by level."""

    levels: tuple[Grouping, ...]  # outermost first
    channels: Array  # (channels, indices): how an effect moves the family's indices
    channel_labels: tuple[str, ...]
    is_crossed: bool = False

    def arranged(self, groups: list[Array]) -> "Hierarchy | Crossing":
        """For some rows, given each level's groups among them."""
        return Crossing(self.spans, groups) if self.is_crossed else Hierarchy.of(self.spans, groups)

    @cached_property
    def effects(self) -> list[tuple[int, int]]:
        return [effect for level in self.levels for effect in level.effects]

    @cached_property
    def spans(self) -> list[slice]:
        ends = np.cumsum([len(level.effects) for level in self.levels])
        return [slice(int(end) - len(level.effects), int(end)) for level, end in zip(self.levels, ends, strict=True)]

    @property
    def placed(self) -> list[tuple[Grouping, slice]]:
        return list(zip(self.levels, self.spans, strict=True))

    @cached_property
    def entries(self) -> tuple[Array, Array]:
        """Where each parameter stands in the root."""
        pairs = [(i, j) for span in self.spans for i in range(span.start, span.stop) for j in range(span.start, i + 1)]
        return np.array([i for i, _ in pairs]), np.array([j for _, j in pairs])

    @property
    def size(self) -> int:
        return len(self.entries[0])

    def root(self, parameters: Array) -> Array:
        root = np.zeros((len(self.effects), len(self.effects)), dtype=parameters.dtype)
        root[self.entries] = parameters
        return root

    def reordered(self, old: Array, new: Array) -> Self:
        """For the same rows in another order. Both give each row's position in the sample."""
        position = np.argsort(old)[new]
        return replace(self, levels=tuple(replace(level, groups=level.groups[position]) for level in self.levels))

    def without_level(self, position: int) -> Self | None:
        levels = self.levels[:position] + self.levels[position + 1 :]
        return replace(self, levels=levels, is_crossed=self.is_crossed and len(levels) > 1) if levels else None


def make_structure(
    sample: Sample,
    spec: ModelSpec,
    design: Design,
    rows: Rows,
    unit_rows: Array | None,
    columns: dict[str, list[int]],
    main: list[tuple[str, tuple[float, ...]]],
) -> RandomStructure:
    """`main` gives each main equation's label and loading."""
    channels, labels = np.array([loading for _, loading in main]), tuple(label for label, _ in main)
    if spec.kind.outcome != "nominal":
        channels, labels = channels.sum(axis=0, keepdims=True), ("",)
    positions = rows.order if unit_rows is None else unit_rows[rows.order]
    levels: list[Grouping] = []
    is_crossed = spec.groups == "crossed"
    for name in spec.random:
        if len(independent_columns(rows, columns[name])) < len(columns[name]):
            raise ModelRefusal(f"random.{name}: a slope is constant, or collinear with the others. Leave it out.")
        identifiers = nested_codes(sample.variables[name].values[positions])
        groups = identifiers if is_crossed else nested_codes(*(level.groups for level in levels[-1:]), identifiers)
        effects = tuple((channel, column) for channel in range(len(channels)) for column in columns[name])
        level = Grouping(name, groups, effects, bool(groups.max() > identifiers.max()))
        if level.shares_ids and spec.groups != "nested":
            check_not_crossed(rows, (levels[-1].name, name), levels[-1].groups, identifiers)
        outer = levels[-1] if levels and not is_crossed else None
        _check_groups(level, outer, design.n if spec.kind.outcome == "numbers" else None)
        levels.append(level)
    structure = RandomStructure(tuple(levels), channels, labels, is_crossed)
    if is_crossed:
        _check_crossed(levels, design)
    dimensions = len(structure.effects)
    if dimensions > limits.RANDOM_EFFECTS:
        raise ModelRefusal(f"random: {dimensions} effects for a row are past the limit of {limits.RANDOM_EFFECTS}.")
    if (spec.points or 1) ** dimensions > limits.QUADRATURE_NODES:
        raise ModelRefusal(
            f"points: {spec.points} points in {dimensions} dimensions are past the limit of "
            f"{limits.QUADRATURE_NODES:,} nodes. Use fewer, or leave the key out."
        )
    _check_design(design, rows, levels[0])
    return structure


def _check_groups(level: Grouping, outer: Grouping | None, observations: int | None) -> None:
    if outer is None and level.count < 2:
        raise ModelRefusal(f"random: '{level.name}' has a single group, so it has no variance to estimate.")
    if outer is not None and level.count == outer.count:
        raise ModelRefusal(
            f"random: '{level.name}' does not divide the groups of '{outer.name}'. List the outermost one first."
        )
    if level.count == observations:
        raise ModelRefusal(
            f"random: every group of '{level.name}' has one row, so its variance is the residual's. Remove it."
        )


def _check_crossed(levels: list[Grouping], design: Design) -> None:
    if design.spec.is_sandwich:
        raise ModelRefusal("design: crossed groups tie all rows together, so only `frequency` can be set with them.")
    for first, second in combinations(levels, 2):
        if first.count == second.count == nested_codes(first.groups, second.groups).max() + 1:
            raise ModelRefusal(f"random: '{first.name}' and '{second.name}' make the same groups. Keep one.")
    if (size := sum(sorted(level.count * len(level.effects) for level in levels)[:-1])) > limits.CROSSED_EFFECTS:
        raise ModelRefusal(
            f"random: besides the largest grouping there are {size:,} crossed effects, past the limit of "
            f"{limits.CROSSED_EFFECTS:,}."
        )


def _check_design(design: Design, rows: Rows, outermost: Grouping) -> None:
    spec, remedy = design.spec, f"With `random`, `design` takes `frequency`, and `cluster: {outermost.name}`."
    if spec.is_survey:
        raise ModelRefusal(
            f"design: a multilevel model needs a sampling weight for each level, not one for the row. {remedy}"
        )
    if design.cluster is None:
        if spec.robust:
            raise ModelRefusal(
                f"design: `robust` treats rows as independent, which rows of one group are not. {remedy}"
            )
    elif not design.clusters == outermost.count == nested_codes(outermost.groups, design.cluster[rows.order]).max() + 1:
        raise ModelRefusal(f"design: the likelihood has scores only for the groups of '{outermost.name}'. {remedy}")
