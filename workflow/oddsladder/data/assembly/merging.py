"""`merge`: other files' columns, beside the rows whose key they share."""

from collections.abc import Collection, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from oddsladder.core.arrays import Array, recode, tally
from oddsladder.core.errors import Problems, Refusal, about
from oddsladder.core.text import fold
from oddsladder.data.assembly.keys import as_written, key_codes, key_text
from oddsladder.data.assembly.stacking import stacked, taken
from oddsladder.data.assembly.tables import Table, all_names
from oddsladder.data.raw import RawColumn


class Merged(Table):
    def __init__(self, first: Table, others: Sequence[Table], key: list[str]) -> None:
        self.first, self.others, self.title = first, others, first.title
        with about("data.key: "):
            self.key = [first.names.find(name) for name in first.names.expand(key)]
            for table in others:
                for name in self.key:
                    table.names.find(name)
        self.contents = all_names([first, *others], [])
        self._rows: dict[int, Array] = {}  # for each other table, the row that matches each of the first's

    def read(self, names: list[str], as_text: Collection[str] = ()) -> dict[str, RawColumn]:
        is_first = not self._rows
        keys = self.key if is_first else []
        own = self.first.get([*(name for name in names if self.first.names.is_column(name)), *keys], as_text)
        found = {name: {self.first.title: own[name]} if name in own else {} for name in names}
        problems, provenance = Problems(), self.first.provenance if is_first else self.provenance
        for at, table in enumerate(self.others):
            held = [name for name in names if name not in self.key and table.names.is_column(name)]
            with problems.gather("data: "):
                read = table.get([*held, *keys], as_text) if held or keys else {}
                if is_first:
                    ours = {name: as_written(self.first, name, own[name]) for name in keys}
                    sides = {name: (ours[name], as_written(table, name, read[name])) for name in keys}
                    rows = self._rows[at] = _matching_rows(sides, self.first, table)
                    merged = provenance.merged | {table.title: (rows + 1).astype(np.int32)}
                    provenance = replace(provenance, flow=[*provenance.flow, _step(rows, table)], merged=merged)
                for name in held:
                    where = table.title if table.title not in found[name] else f"{table.title}, as merged again"
                    found[name][where] = taken(read[name], self._rows[at], f"no match in {table.title}")
        if problems.found:
            self._rows = {}
        problems.refuse_if_any()
        self.provenance = provenance
        return {name: self._agreed(name, versions, name in as_text) for name, versions in found.items()}

    def _agreed(self, name: str, versions: dict[str, RawColumn], as_text: bool) -> RawColumn:
        """A column that several files have. A value that only one of them gives is taken."""
        if len(versions) == 1:
            return next(iter(versions.values()))
        with about("data: "):
            every = stacked(name, versions, as_text)
        values = _comparable(every).reshape(len(versions), -1)
        giver, columns = (~np.isnan(values)).argmax(axis=0), np.arange(values.shape[1])
        if (differs := np.abs(values - values[giver, columns]) > 1e-7 * np.abs(values)).any():
            row, files = int(differs.any(axis=0).argmax()), list(versions)
            first, other = files[giver[row]], files[int(differs[:, row].argmax())]
            raise Refusal(
                f"data: {first} and {other} both have '{name}', and disagree on it in {differs.any(axis=0).sum():,} "
                f"rows, first in {self.provenance.place(row)}. Give one of them another name, as in "
                f"`merge: [{{path: {other}, rename: {{{name}: {name}_2}}}}]`."
            )
        return taken(every, giver * len(columns) + columns)


def _step(rows: Array, table: Table) -> dict[str, object]:
    step = f"merged with {table.title}"
    if unused := table.size - np.count_nonzero(tally(rows)):
        step += f", of whose {table.size:,} rows {unused:,} matched none"
    return {"step": step, "dropped": 0, "remaining": len(rows), "unmatched": int((rows < 0).sum())}


def _comparable(raw: RawColumn) -> Array:
    if raw.texts is None:
        return raw.values.astype(float)
    words = pd.factorize(np.array([*map(fold, raw.texts)], dtype=object))[0]
    return np.where(raw.values < 0, np.nan, recode(raw.values, words))


def _matching_rows(keys: dict[str, tuple[RawColumn, RawColumn]], first: Table, other: Table) -> Array:
    """For each row of the first table, the other's row with its key, or -1."""
    codes = np.zeros(first.size + other.size, dtype=np.int64)
    for at, (name, sides) in enumerate(keys.items()):
        own = key_codes(name, {first.title: sides[0], f"the merged {other.title}": sides[1]}).astype(np.int64)
        joint = pd.factorize(codes * (own.max() + 1) + own)[0] if at else own
        codes = np.where((codes < 0) | (own < 0), -1, joint)
    ours, theirs = codes[: first.size], codes[first.size :]

    def example(side: int, row: int) -> str:
        return ", ".join(f"{name} {key_text(sides[side], row)}" for name, sides in keys.items())

    row_of = np.full(codes.max() + 2, -1)
    row_of[theirs] = np.arange(len(theirs))
    if (is_repeated := (row_of[theirs] != np.arange(len(theirs))) & (theirs >= 0)).any():
        row = int(is_repeated.argmax())
        raise Refusal(
            f"{other.title} has more than one row for {example(1, row)} (data rows {row + 1} and "
            f"{row_of[theirs[row]] + 1}), so merging it would multiply rows. Remove the repeats, add a column to "
            "`key`, or make it the `path` and merge the other file into it."
        )
    rows = np.where(ours < 0, -1, row_of[ours])
    if (rows < 0).all():
        shown = [
            example(side, int(np.argmax(own >= 0))) if (own >= 0).any() else "none"
            for side, own in enumerate((ours, theirs))
        ]
        raise Refusal(
            f"no key of {other.title} matches one of {first.title}: the first are {shown[1]} and {shown[0]}. "
            "Check `key`, and that the files belong together."
        )
    return rows
