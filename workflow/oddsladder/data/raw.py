"""What a reader hands over: columns as the file holds them."""

from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass, field, replace
from typing import Protocol, Self

import numpy as np

from oddsladder.core.arrays import Array
from oddsladder.core.errors import Refusal
from oddsladder.results.tables import Row

Code = float | str


@dataclass(frozen=True)
class Tag:
    """A missing value with a name of its own, such as Stata's .a."""

    label: str
    rows: Array


@dataclass(frozen=True)
class RawColumn:
    values: Array  # numbers with NaN for none; or, with `texts`, positions in it with -1 for none
    texts: list[str] | None = None
    label: str = ""
    labels: dict[Code, str] = field(default_factory=dict)
    missing_ranges: tuple[tuple[Code, Code], ...] = ()
    missing: Counter[str] = field(default_factory=Counter)  # rows already set to none, by reason
    tags: dict[str, Tag] = field(default_factory=dict)
    known_numbers: dict[str, float] = field(default_factory=dict)  # texts whose number does not depend on the file
    serials: dict[str, float] = field(default_factory=dict)  # in a column of dates, the number that each was stored as
    has_lost_order: bool = False  # the file says that its levels had an order, but not which
    is_ordered: bool = False  # the order of `texts` was chosen by someone
    is_typed: bool = False  # the file says that this is text, so whole numbers in it are names
    decimal: str | None = None  # the mark that the user set
    likely_decimal: str | None = None  # the mark that the rest of the file uses

    @classmethod
    def of_levels(cls, positions: Array, texts: list[str], is_ordered: bool = True) -> Self:
        """Texts that are names, however much they look like numbers or dates."""
        return cls(positions, texts, labels={text: text for text in texts}, is_ordered=is_ordered, is_typed=True)

    def as_held(self) -> Array:
        return self.values if self.texts is None else np.array([*self.texts, None], dtype=object)[self.values]


@dataclass(frozen=True)
class Contents:
    names: list[str]  # the columns in order; a name may repeat
    aliases: dict[str, str] = field(default_factory=dict)  # the other names that a header of two rows gives them
    skipped: dict[str, int] = field(default_factory=dict)  # rows that hold something, but no data


class Source(Protocol):
    """A data file or a data frame."""

    @property
    def contents(self) -> Contents: ...

    def read(self, names: list[str], as_text: Collection[str] = ()) -> dict[str, RawColumn]:
        """Those columns alone. The ones in `as_text` keep their spelling, so 010 is not 10."""


@dataclass(frozen=True)
class Provenance:
    """Where the rows of data that were put together came from."""

    flow: list[Row] = field(default_factory=list)
    files: tuple[str, ...] = ()  # those that gave rows
    file: Array | None = None  # each row's, as a position among them
    row: Array | None = None  # among its file's data rows, from 1
    merged: dict[str, Array] = field(default_factory=dict)  # the row that it took from each merged file, or 0

    def take(self, rows: Array) -> Self:
        if self.file is None or self.row is None:
            return self
        merged = {name: each[rows] for name, each in self.merged.items()}
        return replace(self, file=self.file[rows], row=self.row[rows], merged=merged)

    def place(self, row: int) -> str:
        if self.file is None or self.row is None:
            return f"data row {row + 1}"
        return f"data row {self.row[row]} of {self.files[self.file[row]]}"


def provenance_of(source: Source) -> Provenance:
    """Known once a column has been read. A single file needs none."""
    return getattr(source, "provenance", Provenance())


def skipped_steps(size: int, skipped: dict[str, int], file: str) -> list[Row]:
    """The steps of a sample's flow for the rows around a table of this size."""
    remaining = size + sum(skipped.values())
    flow = [{"step": f"rows in {file}, besides its names", "dropped": 0, "remaining": remaining}]
    for what, count in skipped.items():
        remaining -= count
        flow.append({"step": f"skipped: {what}", "dropped": count, "remaining": remaining})
    return flow


def check_rows(columns: dict[str, RawColumn], origin: str) -> None:
    """There are some, and a spreadsheet's row of sums does not pass for an observation."""
    if not len(next(iter(columns.values())).values):
        raise Refusal(f"{origin} has column names but no rows.")
    known = [raw.values for raw in columns.values() if raw.texts is None and not np.isnan(raw.values[-1])]
    for values in known:
        if not np.isclose(values[-1], np.nansum(values[:-1], dtype=float), rtol=1e-9, atol=0):
            return
    if any(np.count_nonzero(values > 0) > 10 and values[-1] > 2 * np.nanmax(values[:-1]) for values in known):
        raise Refusal(f"the last row of {origin} is the sum of the rows above it. Remove that total from the file.")


class Remembering:
    """Reads each column once, however many variants of an analysis ask for it."""

    def __init__(self, source: Source) -> None:
        self.source, self.contents = source, source.contents
        self._read: dict[tuple[str, bool], RawColumn] = {}

    @property
    def provenance(self) -> Provenance:
        return provenance_of(self.source)

    def read(self, names: list[str], as_text: Collection[str] = ()) -> dict[str, RawColumn]:
        if new := [name for name in names if (name, name in as_text) not in self._read]:
            read = self.source.read(new, {name for name in new if name in as_text})
            self._read |= {(name, name in as_text): column for name, column in read.items()}
        return {name: self._read[name, name in as_text] for name in names}
