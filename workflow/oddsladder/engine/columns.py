"""Terms as columns of numbers."""

import re
from collections.abc import Collection, Container, Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import product
from math import prod

import numpy as np

from oddsladder.core import limits
from oddsladder.core.arrays import Array
from oddsladder.core.errors import ModelRefusal, Refusal, listing, suggestion
from oddsladder.core.markers import INTERCEPT
from oddsladder.core.text import fold
from oddsladder.data.evaluate import Shares, Value, Values
from oddsladder.data.terms import Factor, Term, parse_terms
from oddsladder.data.variable import Variable
from oddsladder.engine.bases import basis_of


@dataclass(frozen=True)
class Column:
    term: Term  # with no factors for the intercept
    picks: tuple[int | None, ...] = ()  # a level for each categorical factor, and a part of each spline
    labels: tuple[str, ...] = ()  # of those picks
    alternative: int | None = None  # in choice data, whose values it reads

    @property
    def name(self) -> str:
        return self.term.name or INTERCEPT

    @cached_property
    def level(self) -> str:
        return ":".join(label for label, pick in zip(self.labels, self.picks, strict=True) if pick is not None)

    @property
    def curve_level(self) -> str:
        """The same, without the part of any spline."""
        return replace(self, picks=self.curve[1]).level

    @property
    def is_spline(self) -> bool:
        return any(factor.splined for factor in self.term.factors)

    @property
    def curve(self) -> tuple[Term, tuple[int | None, ...]]:
        """Equal for the columns that make one spline."""
        return self.term, tuple(
            None if each.splined else pick for each, pick in zip(self.term.factors, self.picks, strict=True)
        )

    @property
    def written(self) -> str:
        """As `free` names it."""
        return f"{self.name}[{self.level}]" if self.level else self.name


CONSTANT = Column(Term(()))


def expand(terms: list[Term], variables: Mapping[str, Variable]) -> list[Column]:
    """A factor leaves out its reference level, unless the term that it would be compared within is absent."""
    present = {term.key for term in [*terms, CONSTANT.term]}
    columns: list[Column] = []
    for term in terms:
        bases = [basis_of(factor, variables) for factor in term.factors]
        options, references = [basis.labels() for basis in bases], [basis.reference() for basis in bases]
        for factor, labels, reference in zip(term.factors, options, references, strict=True):
            if term.key - {factor} in present and len(labels) > 1:
                labels.pop(reference, None)
        if len(columns) + prod(map(len, options)) > limits.DESIGN_COLUMNS:
            raise Refusal(
                f"with the {prod(map(len, options)):,} columns of '{term.name}', the model passes the limit of "
                f"{limits.DESIGN_COLUMNS:,} columns. Merge levels, or put a grouping column under `random` or `design`."
            )
        cells = list(product(*options))
        if None not in references and len(cells) > 1:
            cells = [cell for cell in cells if cell != tuple(references)]
        for picks in cells:
            columns.append(
                Column(term, picks, tuple(labels[pick] for labels, pick in zip(options, picks, strict=True)))
            )
    return columns


def _of_alternative(value: Value, alternative: int | None) -> Value:
    if alternative is None:
        return value
    return Shares(value.of_level[alternative]) if isinstance(value, Shares) else value[alternative]


@dataclass(frozen=True)
class Encoder:
    """Fills a design matrix, laid out as (columns, rows). Columns are centred and scaled, for the sake of rounding."""

    columns: tuple[Column, ...]
    variables: Mapping[str, Variable]
    centre: Array
    scale: Array
    reach: Array  # each column's largest size, once scaled

    @property
    def inputs(self) -> list[str]:
        return list(dict.fromkeys(name for column in self.columns for name in column.term.variables))

    def raw(self, column: Column, values: Values) -> Array | float:
        result: Array | float = 1.0
        for position, (factor, pick) in enumerate(zip(column.term.factors, column.picks, strict=True)):
            own = {name: _of_alternative(values[name], column.alternative) for name in factor.variables}
            part = basis_of(factor, self.variables).column(pick, own)
            result = np.multiply(result, part, dtype=float) if position else part
        return result

    def fill(self, out: Array, values: Values, positions: Collection[int] | None = None) -> Array:
        for position in range(len(self.columns)) if positions is None else positions:
            row = out[position]
            row[...] = self.raw(self.columns[position], values)
            if self.centre[position]:
                row -= self.centre[position]
            if self.scale[position] != 1:
                row /= self.scale[position]
        return out

    def reading(self, names: Collection[str]) -> list[int]:
        """The columns that change when these variables do."""
        return [position for position, column in enumerate(self.columns) if set(column.term.variables) & set(names)]


def make_encoder(columns: list[Column], variables: Mapping[str, Variable], values: Mapping[str, Array]) -> Encoder:
    """Centres on medians and scales by typical distances, which one far outlier cannot move."""
    encoder = Encoder(tuple(columns), variables, np.zeros(len(columns)), np.ones(len(columns)), np.ones(len(columns)))
    probe = {name: value[..., :: max(1, value.shape[-1] // 500)] for name, value in values.items()}
    shared: dict[Column, int] = {}
    for position, column in enumerate(columns):
        first = shared.setdefault(replace(column, alternative=None), position)
        if first < position:
            encoder.centre[position], encoder.scale[position] = encoder.centre[first], encoder.scale[first]
        elif None in column.curve[1]:
            for source in (probe, values):
                numbers = np.asarray(encoder.raw(column, source), dtype=float)
                numbers = numbers[np.isfinite(numbers)]
                centre = _median(numbers) if len(numbers) else 0.0
                distances = np.abs(numbers[numbers != centre] - centre)
                encoder.centre[position] = centre
                if len(distances):
                    encoder.scale[position] = max(_median(distances), 1e-12 * abs(centre))
                    if encoder.scale[position] < 1e-11 * abs(centre):
                        encoder.scale[position] = abs(centre)  # a constant, apart from rounding
                    break
    return encoder


def _median(numbers: Array) -> float:
    return float(np.partition(numbers, len(numbers) // 2)[len(numbers) // 2])


def _unsplined(term: Term) -> set[Factor]:
    """A spline goes by its variable's name too."""
    return {factor.splined or factor for factor in term.factors}


def _of_term(term: Term, columns: tuple[Column, ...]) -> list[int]:
    own = [at for at, column in enumerate(columns) if column.term.key == term.key]
    return own or [at for at, column in enumerate(columns) if _unsplined(column.term) == _unsplined(term)]


def named_columns(key: str, written: Iterable[str], columns: tuple[Column, ...]) -> set[int]:
    """The columns of terms, where `term[level]` names a single one."""
    variables: Container[str] = {name for column in columns for name in column.term.variables}
    found = set()
    for text in written:
        single = [at for at, column in enumerate(columns) if column.level and fold(column.written) == fold(text)]
        if single:
            found.update([at for at in single if columns[at].written == text] or single)
            continue
        is_level = text not in variables and re.search(r"\[.*\]$", text)
        groups = [] if is_level else [_of_term(term, columns) for term in parse_terms([text], variables)]
        if is_level or not all(groups):
            known = list(dict.fromkeys(column.written if is_level else column.name for column in columns[1:]))
            hint = suggestion(text, known) or f" They are {listing(known)}."
            raise ModelRefusal(f"{key}: '{text}' is not among the model's predictors.{hint}")
        found.update(*groups)
    return found
