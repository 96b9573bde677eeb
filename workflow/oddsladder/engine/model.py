"""A model ready to fit: its family, its numbers, and which parameter stands where."""

from collections.abc import Collection
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Literal, NamedTuple, Self

import numpy as np

from oddsladder.core.arrays import Array
from oddsladder.core.markers import OFFERED
from oddsladder.data.design import Design
from oddsladder.data.evaluate import Values
from oddsladder.data.sample import Sample
from oddsladder.data.variable import Variable
from oddsladder.engine.columns import Column, Encoder
from oddsladder.engine.embedding import Embedding
from oddsladder.engine.family import Direction, Family, direction
from oddsladder.engine.multilevel.structure import RandomStructure
from oddsladder.engine.outcomes import Outcome
from oddsladder.engine.rows import Rows
from oddsladder.results.tables import Row
from oddsladder.spec.schema import ModelSpec


@dataclass(frozen=True)
class Equation:
    label: str
    loading: tuple[float, ...]  # how far it moves each of the family's indices
    columns: tuple[int, ...]  # rows of the matrix; 0 is the intercept
    role: Literal["main", "scale", "zero", "dispersion", "attributes"] = "main"
    is_tested: bool = True  # whether the test of all slopes covers it


@dataclass(frozen=True)
class Blueprint:
    """What a family builds its likelihood and equations from."""

    spec: ModelSpec
    outcome: Outcome
    parts: dict[str, list[int]]  # the columns of each key that lists terms
    columns: tuple[Column, ...]

    @property
    def levels(self) -> tuple[str, ...]:
        return self.outcome.levels

    @property
    def slopes(self) -> tuple[int, ...]:
        return (0, *self.parts["predictors"])


@dataclass(frozen=True)
class Block:
    """Columns whose parameters move the indices in one direction."""

    loading: Array
    columns: Array
    parameters: Array


@dataclass(frozen=True)
class ActiveBlock:
    towards: Direction
    columns: Array | slice
    parameters: Array


class Entries(NamedTuple):
    """Each place where a parameter acts: it moves an index by `sizes` times a column."""

    indices: Array
    columns: Array
    parameters: Array
    sizes: Array


@dataclass(frozen=True)
class Model:
    spec: ModelSpec
    sample: Sample
    design: Design
    family: Family
    encoder: Encoder
    rows: Rows
    equations: tuple[Equation, ...]
    inputs: dict[str, Array]  # the variables in the sample's order; (alternatives, cases) in choice data
    outcome: Variable
    labels: tuple[str, ...]  # of the outcomes that the model predicts
    levels: tuple[str, ...] = ()  # of a categorical outcome; for `binary`, before they are split in two
    parallel: frozenset[int] = frozenset()  # columns that have one slope in all main equations
    omitted: tuple[Row, ...] = ()
    random: RandomStructure | None = None
    unit_rows: Array | None = field(default=None, repr=False)  # in choice data, each case's chosen row

    @property
    def columns(self) -> tuple[Column, ...]:
        return self.encoder.columns

    @property
    def units_in_sample(self) -> Array:
        """The sample's row for each of the design's: in choice data, each case's chosen one."""
        return np.arange(self.design.size) if self.unit_rows is None else self.unit_rows

    @property
    def is_least_squares(self) -> bool:
        return self.family.predicts == "mean" and self.random is None

    @cached_property
    def slots(self) -> Array:
        """The parameter of each (equation, column), or -1. Intercepts come first."""
        numbers: dict[object, int] = {}
        slots = np.full((len(self.equations), len(self.columns)), -1)
        places = [(index, column) for index, equation in enumerate(self.equations) for column in equation.columns]
        for index, column in sorted(places, key=lambda place: place[1] > 0):
            role, key = self.equations[index].role, object()
            if role == "attributes":
                key = replace(self.columns[column], alternative=None)
            elif role == "main" and column in self.parallel:
                key = column
            slots[index, column] = numbers.setdefault(key, len(numbers))
        return slots

    @cached_property
    def fixed_size(self) -> int:
        return int(self.slots.max(initial=-1)) + 1

    @property
    def size(self) -> int:
        """Any parameters of the random effects follow the others."""
        return self.fixed_size + (self.random.size if self.random else 0)

    @cached_property
    def blocks(self) -> list[Block]:
        owners: dict[tuple[int, int], tuple[int, ...]] = {}  # the equations of each (column, parameter)
        for index, (equation, slots) in enumerate(zip(self.equations, self.slots.tolist(), strict=True)):
            for column in equation.columns:
                owners[column, slots[column]] = (*owners.get((column, slots[column]), ()), index)
        loadings = {own: tuple(self._loadings[list(own)].sum(axis=0).tolist()) for own in set(owners.values())}
        members: dict[tuple[float, ...], list[tuple[int, int]]] = {}
        for key, own in owners.items():
            members.setdefault(loadings[own], []).append(key)
        return [Block(np.array(loading), *np.array(sorted(keys)).T) for loading, keys in members.items()]

    @cached_property
    def _loadings(self) -> Array:
        return np.array([equation.loading for equation in self.equations], dtype=float)

    @cached_property
    def block_loadings(self) -> Array:
        return np.reshape([block.loading for block in self.blocks], (-1, self.family.indices))

    @cached_property
    def _acting(self) -> dict[tuple[int, ...], list[ActiveBlock]]:
        return {}

    def acting_on(self, indices: list[int]) -> list[ActiveBlock]:
        """The blocks that move any of these indices."""
        if (key := tuple(indices)) not in self._acting:
            moving = np.flatnonzero(self.block_loadings[:, indices].any(axis=1))
            self._acting[key] = [
                ActiveBlock(direction(block.loading[indices]), _as_slice(block.columns), block.parameters)
                for block in (self.blocks[at] for at in moving)
            ]
        return self._acting[key]

    @cached_property
    def entries(self) -> Entries:
        places = [
            (index, column, parameter, size)
            for block in self.blocks
            for index, size in direction(block.loading)
            for column, parameter in zip(block.columns.tolist(), block.parameters.tolist(), strict=True)
        ]
        table = np.array(sorted(places), dtype=float).reshape(-1, 4).T
        return Entries(table[0].astype(np.intp), table[1].astype(np.intp), table[2].astype(np.intp), table[3])

    @cached_property
    def units(self) -> Array:
        """A change in each parameter that matters. Beside a far outlier a tiny step still moves that row a long way."""
        units = np.ones(self.fixed_size)
        for block in self.blocks:
            units[block.parameters] = np.minimum(
                units[block.parameters], 1e3 / np.maximum(self.encoder.reach[block.columns], 1e3)
            )
        return units

    def coefficient_matrix(self, theta: Array) -> Array:
        """(indices, columns): times the design matrix, it gives the indices."""
        (indices, columns, parameters, sizes), width = self.entries, len(self.columns)
        cells = np.bincount(indices * width + columns, sizes * theta[parameters], self.family.indices * width)
        return cells.reshape(-1, width).astype(float, copy=False)

    @cached_property
    def main(self) -> list[int]:
        return [index for index, equation in enumerate(self.equations) if equation.role == "main"]

    @cached_property
    def slopes(self) -> list[int]:
        """The columns of the main equations, without the intercept."""
        return sorted({column for index in self.main for column in self.equations[index].columns} - {0})

    @property
    def free(self) -> list[int]:
        return [column for column in self.slopes if column not in self.parallel] if len(self.main) > 1 else []

    def by_term(self, columns: Collection[int]) -> dict[str, list[int]]:
        terms: dict[str, list[int]] = {}
        for column in sorted(columns):
            terms.setdefault(self.columns[column].name, []).append(column)
        return terms

    def freeing(self, columns: Collection[int]) -> Self:
        """The same model with just these slopes differing between the main equations."""
        return replace(self, parallel=frozenset(self.slopes) - set(columns))

    def freeing_as(self, other: "Model") -> Self:
        """With the slopes free that are so in the same model of other rows."""
        free = {other.columns[column].written for column in other.free}
        return self.freeing([column for column in self.slopes if self.columns[column].written in free])

    def keeping(self, is_kept: Array) -> Self:
        """The model with only the (equation, column) places marked."""
        equations = [
            replace(equation, columns=tuple(column for column in equation.columns if is_kept[index, column]))
            for index, equation in enumerate(self.equations)
        ]
        return replace(self, equations=tuple(equations))

    def without(self, role: str) -> Self:
        return self.keeping(np.array([[equation.role != role] * len(self.columns) for equation in self.equations]))

    def on(self, rows: Rows) -> Self:
        """The same model on other rows. It keeps what has been worked out of its layout, which no row affects."""
        other = replace(self, rows=rows)
        vars(other).update(vars(self) | vars(other))
        return other

    def embedding(self, inner: "Model") -> Embedding:
        sources, is_shared = np.full(self.size, -1), (self.slots >= 0) & (inner.slots >= 0)
        sources[self.slots[is_shared]] = inner.slots[is_shared]
        if inner.random:
            sources[self.fixed_size :] = np.arange(inner.fixed_size, inner.size)
        return Embedding(sources, inner.size)

    def offset(self, values: Values) -> Array | None:
        return offset_of(self.spec, self.family, values)


def offset_of(spec: ModelSpec, family: Family, values: Values) -> Array | None:
    if spec.alternative:
        return np.where(np.asarray(values[OFFERED]), 0.0, -np.inf)
    if spec.exposure is None:
        return None
    return np.outer(np.eye(family.indices)[0], np.log(np.asarray(values[spec.exposure], dtype=float)))


def _as_slice(columns: Array) -> Array | slice:
    """A slice is a view; a list of positions makes a copy."""
    first, last = int(columns[0]), int(columns[-1])
    return slice(first, last + 1) if columns.tolist() == list(range(first, last + 1)) else columns
