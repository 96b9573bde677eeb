"""A cleaned variable: its values, its levels and where it came from."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self

import numpy as np

from oddsladder.core.arrays import Array, distinct, tally
from oddsladder.core.errors import Refusal, listing, suggestion
from oddsladder.core.text import as_number, fold, setting, spell
from oddsladder.data.non_answers import is_non_answer
from oddsladder.data.raw import Code
from oddsladder.data.special_codes import Doubt

LOST_ORDER = "The file marks it as ordered, but does not hold the order."


@dataclass(frozen=True)
class Level:
    label: str
    codes: tuple[Code, ...]


@dataclass(frozen=True)
class Derivation:
    """Enough to compute a `from` variable again when a parent moves."""

    formula: str
    parents: dict[str, str]  # name in the formula: variable
    constants: dict[str, float]  # each mean() and sd(), held fixed
    cuts: tuple[float, ...] = ()
    level_map: tuple[int, ...] = ()  # from the band, the label or the copied parent's level, to this one's
    is_left_closed: bool = False
    labels: tuple[str, ...] = ()  # what the formula chooses among, where it gives no number
    missing: tuple[float, ...] = ()  # results that mean no answer


@dataclass(frozen=True)
class Variable:
    name: str
    label: str
    values: Array  # numbers with NaN for missing; or, with `levels`, positions in them with -1 for missing
    levels: tuple[Level, ...] = ()
    reference: int | None = None
    labels: dict[Code, str] = field(default_factory=dict)  # of a numeric variable's codes
    is_ordered: bool = True  # false for text that was only sorted, and where the file has lost the order
    is_settled: bool = False  # the user vouched for every code, by `levels` or `missing: []`
    hides_codes: bool = False  # its levels are bands or results, in which a code in doubt cannot be seen
    is_even: bool = False  # the codes of the whole file were evenly spaced
    missing: dict[str, int] = field(default_factory=dict)  # over the whole file, by reason
    notes: tuple[str, ...] = ()
    derivation: Derivation | None = None
    cuts: tuple[float, ...] = ()  # of its bands
    missing_level: int | None = None  # the level that took its missing values
    unknown_level: int | None = None  # the same, if it holds nothing else, and so has no place in the order
    doubts: tuple[Doubt, ...] = ()  # its own, and those of the variables that it is computed from

    @property
    def is_text(self) -> bool:
        return any(isinstance(code, str) for level in self.levels for code in level.codes)

    def is_missing(self) -> Array:
        if self.levels:
            return self.values < 0
        return np.isnan(self.values) if self.values.dtype.kind == "f" else np.zeros(len(self.values), dtype=bool)

    def take(self, rows: Array) -> Self:
        return replace(self, values=self.values[rows], doubts=tuple(doubt.take(rows) for doubt in self.doubts))

    def counts(self, weights: Array | None = None) -> Array:
        return tally(self.values, len(self.levels), weights)

    def occurring(self) -> list[int]:
        return list(self._occurring)

    @cached_property
    def _occurring(self) -> list[int]:
        """Kept, because it scans the whole sample and effects ask again for every run of rows."""
        return [int(level) for level in np.flatnonzero(self.counts())]

    def reference_among(self, occurring: list[int]) -> int:
        if self.reference is None:
            return next((level for level in occurring if not is_non_answer(self.levels[level].label)), occurring[0])
        if self.reference not in occurring:
            raise Refusal(
                f"variables.{self.name}.reference: no row of the sample has '{self.levels[self.reference].label}'. "
                f"Choose from {listing(self.levels[level].label for level in occurring)}."
            )
        return self.reference

    def is_two_valued(self) -> bool:
        return all(((part == part.min()) | (part == part.max())).all() for part in (self.values[:200], self.values))

    @cached_property
    def is_zero_one(self) -> bool:
        return not self.levels and all(
            ((part == 0) | (part == 1) | (part != part)).all() for part in (self.values[:100], self.values)
        )

    def categorical(self) -> Self:
        """Each value of a numeric variable as a level."""
        if self.levels:
            return self
        found, positions = distinct(self.values)
        levels = tuple(Level(self.labels.get(code) or spell(code), (code,)) for code in map(float, found))
        return replace(self, values=positions, levels=levels)

    def level_numbers(self) -> Array:
        """The code of each level, for arithmetic."""
        if self.is_text or any(len(level.codes) > 1 for level in self.levels):
            kind = "text" if self.is_text else "levels that merge several codes"
            raise Refusal(
                f"'{self.name}' holds {kind}, which cannot be used in arithmetic. Compare it with a level "
                f"instead or, if it does hold numbers, {setting(self.name, 'type', 'numeric')}."
            )
        return np.array([np.nan if at == self.unknown_level else each.codes[0] for at, each in enumerate(self.levels)])

    def match_level(self, word: str) -> int | None:
        pairs = [(index, code, level.label) for index, level in enumerate(self.levels) for code in level.codes]
        found = matching(self.name, word, pairs)
        return found[0] if found else None

    def find_level(self, word: str) -> int:
        level = self.match_level(word)
        if level is None:
            labels = [level.label for level in self.levels]
            hint = suggestion(word, labels) or f" Its levels are {listing(labels)}."
            raise Refusal(f"'{self.name}' has no level '{word}'.{hint}")
        return level

    def find_number(self, word: str) -> float:
        """A numeric variable's value, given as a number or as a code's label."""
        found, truth = codes_labelled(self.name, word, self.labels), {"true": 1.0, "false": 0.0}.get(fold(word))
        number = found[0] if found else as_number(word) if truth is None else truth
        if number is None:
            raise Refusal(f"'{self.name}' is numeric, and '{word}' is neither a number nor one of its labels.")
        return number


def stacked_copies(copies: list[Variable]) -> Variable:
    """Several versions of one variable, one below another."""
    return replace(copies[0], values=np.concatenate([each.values for each in copies]), doubts=())


def codes_labelled(name: str, word: str, labels: dict[Code, str]) -> list[float]:
    """The labelled codes that `word` names."""
    codes = list(labels)
    return [
        float(codes[at]) for at in matching(name, word, [(at, code, labels[code]) for at, code in enumerate(codes)])
    ]


def matching(name: str, word: str, pairs: Iterable[tuple[int, Code, str]]) -> list[int]:
    """The keys of the (key, code, label) entries that `word` names, by code or by label."""
    entries, number, folded = list(pairs), as_number(word), fold(word)

    def named(texts: list[tuple[int, str]]) -> list[int]:
        exact = [key for key, text in texts if text == word]
        return exact or [key for key, text in texts if fold(text) == folded]

    by_label = named([(key, label) for key, _, label in entries if label])
    by_code = named([(key, code) for key, code, _ in entries if isinstance(code, str)])
    if number is not None and not by_code:
        numbers = [(key, as_number(code) if isinstance(code, str) else code) for key, code, _ in entries]
        by_code = [key for key, each in numbers if each in (number, single_precision(number))]
    if by_label and by_code and not set(by_code) & set(by_label):
        raise Refusal(
            f"in '{name}', '{word}' is the code of one level and the label of another. "
            f"Give the levels labels that are not codes: {setting(name, 'levels', '{code: label, ...}')}."
        )
    return list(dict.fromkeys(by_label + by_code))


def single_precision(number: float) -> float:
    """Stata stores most fractions in single precision, where 0.1 is 0.10000000149."""
    return number if number == round(number) or abs(number) > 1e30 else float(np.float32(number))


def band(numbers: Array, cuts: tuple[float, ...], is_left_closed: bool = False) -> Array:
    """The band that each number falls in. A cut belongs to the band below it, unless they are closed on the left."""
    if is_left_closed:
        found = np.searchsorted([min(cut, single_precision(cut)) for cut in cuts], numbers, "right")
    else:
        found = np.searchsorted([max(cut, single_precision(cut)) for cut in cuts], numbers)
    return np.where(np.isnan(numbers), -1, found).astype(np.int32)
