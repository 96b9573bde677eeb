"""`long`: a row for each occasion, from a column for each."""

from collections.abc import Collection
from dataclasses import replace

import numpy as np

from oddsladder.core.arrays import Array
from oddsladder.core.errors import Refusal, about
from oddsladder.core.text import as_number, spell
from oddsladder.data.assembly.keys import key_codes, key_text
from oddsladder.data.assembly.stacking import absent, stacked, taken
from oddsladder.data.assembly.tables import Table
from oddsladder.data.raw import Contents, RawColumn
from oddsladder.spec.data_keys import Long


class Reshaped(Table):
    def __init__(self, wide: Table, keys: Long) -> None:
        self.wide, self.index, self.title = wide, keys.index, wide.title
        with about("data.long: "):
            self.person = wide.names.find(keys.id)
            self.columns = {
                new: [old and wide.names.find(old) for old in wide.names.expand(listed)]
                for new, listed in keys.columns.items()
            }
            count = max(map(len, self.columns.values()))
            self.levels = list(keys.levels or map(str, range(1, count + 1)))
            self._check()
        self.contents = Contents([*wide.contents.names, keys.index, *self.columns], wide.contents.aliases)

    def _check(self) -> None:
        if len(set(self.levels)) < len(self.levels):
            raise Refusal("a level is listed twice.")
        for new in (self.index, *self.columns):
            if self.wide.names.is_column(new) or (new == self.index and new in self.columns):
                raise Refusal(f"there is a column '{new}' already. Choose another name, or `rename` that one.")
        for new, listed in self.columns.items():
            if len(listed) != len(self.levels):
                raise Refusal(
                    f"'{new}' lists {len(listed)} columns for {len(self.levels)} occasions. Write \"\" for an "
                    "occasion on which it was not measured."
                )
            if len(set(filter(None, listed))) < len(list(filter(None, listed))):
                raise Refusal(f"'{new}' lists a column twice.")

    def read(self, names: list[str], as_text: Collection[str] = ()) -> dict[str, RawColumn]:
        behind = {name: list(filter(None, self.columns.get(name, [name]))) for name in names if name != self.index}
        wanted = [self.person, *(old for listed in behind.values() for old in listed)]
        read = self.wide.get(wanted, {old for name in as_text for old in behind.get(name, ())})
        self._check_people(read[self.person])
        size, count = self.wide.size, len(self.levels)
        person, occasion = np.divmod(np.arange(size * count), count)
        step = {"step": f"reshaped to a row for each {self.index}", "dropped": 0, "remaining": size * count}
        self.provenance = replace(self.wide.provenance.take(person), flow=[*self.wide.provenance.flow, step])
        columns = {}
        for name in names:
            if name == self.index:
                columns[name] = self._occasions(occasion)
            elif name in self.columns:
                pieces = {
                    f"the column '{old or level}'": read[old] if old else absent(size, "not measured")
                    for old, level in zip(self.columns[name], self.levels, strict=True)
                }
                with about("data.long: "):
                    whole = stacked(name, pieces, name in as_text)
                labels = {piece.label for piece in pieces.values() if piece.label}  # if several, each names one visit
                rows = taken(whole, occasion * size + person)
                columns[name] = replace(rows, label=whole.label if len(labels) == 1 else "", missing=whole.missing)
            else:
                columns[name] = taken(read[name], person)
        return columns

    def _occasions(self, positions: Array) -> RawColumn:
        """Levels that are rising numbers keep them as codes, so that `type: numeric` makes them a time."""
        times = np.array([as_number(level) for level in self.levels], dtype=float)
        if np.isnan(times).any() or not (np.diff(times) > 0).all():
            return RawColumn.of_levels(positions, self.levels)
        return RawColumn(times[positions], labels={time: spell(time) for time in times.tolist()})

    def _check_people(self, people: RawColumn) -> None:
        codes = key_codes(self.person, {self.title: people})
        if (is_repeated := (np.bincount(codes + 1)[codes + 1] > 1) & (codes >= 0)).any():
            raise Refusal(
                f"data.long: {self.title} has more than one row for {self.person} "
                f"{key_text(people, int(is_repeated.argmax()))}, but `id` must name one row for each person."
            )
