"""The steps that several files go through, each of which is itself a source of columns."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Iterable, Mapping
from dataclasses import replace
from functools import cached_property

import numpy as np

from oddsladder.core.errors import about
from oddsladder.core.text import fold
from oddsladder.data.names import Names
from oddsladder.data.raw import Contents, Provenance, RawColumn, Source, check_rows, skipped_steps
from oddsladder.data.recoding import recoded


class Table(ABC):
    title: str  # for messages
    contents: Contents
    provenance: Provenance  # known once a column has been read

    @cached_property
    def names(self) -> Names:
        return Names(self.contents, (), self.title)

    @abstractmethod
    def read(self, names: list[str], as_text: Collection[str] = ()) -> dict[str, RawColumn]:
        """By the names in `contents`."""

    def get(self, names: Collection[str], as_text: Collection[str] = ()) -> dict[str, RawColumn]:
        """By names in any letter case, since formats differ in that. With none, it still learns its rows."""
        own = {name: self.names.find(name) for name in names}
        wanted = list(dict.fromkeys(own.values())) or [next(filter(None, self.contents.names))]
        read = self.read(wanted, {column for name, column in own.items() if name in as_text})
        return {name: read[column] for name, column in own.items()}

    @property
    def size(self) -> int:
        return int(self.provenance.flow[-1]["remaining"])


class File(Table):
    def __init__(self, source: Source, title: str) -> None:
        self.source, self.title, self.contents = source, title, replace(source.contents, skipped={})

    def read(self, names: list[str], as_text: Collection[str] = ()) -> dict[str, RawColumn]:
        columns = self.source.read(names, as_text)
        check_rows(columns, self.title)
        size = len(columns[names[0]].values)
        flow = skipped_steps(size, self.source.contents.skipped, self.title)
        if len(flow) == 1:
            flow[0]["step"] = f"rows in {self.title}"
        self.provenance = Provenance(flow, (self.title,), np.zeros(size, np.int16), np.arange(1, size + 1))
        return columns


class Renamed(Table):
    def __init__(self, table: Table, rename: Mapping[str, str], recode: Mapping[str, dict[str, str]]) -> None:
        self.table, self.title = table, table.title
        with about("data: in `rename`, "):
            new = {table.names.find(old): name for old, name in rename.items()}
        aliases = {alias: new.get(name, name) for alias, name in table.contents.aliases.items()}
        self.contents = Contents([new.get(name, name) for name in table.contents.names], aliases)
        self._old = {name: old for old, name in new.items()}
        with about("data: in `recode`, "):
            self._recode = {self.names.find(rename.get(name, name)): changes for name, changes in recode.items()}

    def read(self, names: list[str], as_text: Collection[str] = ()) -> dict[str, RawColumn]:
        old = {name: self._old.get(name, name) for name in names}
        read = self.table.read(list(old.values()), {old[name] for name in as_text})
        self.provenance, columns = self.table.provenance, {name: read[old[name]] for name in names}
        with about(f"data: in {self.title}, "):
            return columns | {
                name: recoded(name, columns[name], self._recode[name]) for name in names if name in self._recode
            }


def all_names(tables: Iterable[Table], more: list[str]) -> Contents:
    """The first table's columns, and then each new one."""
    names: list[str] = []
    aliases: dict[str, str] = {}
    for table in tables:
        known = set(map(fold, names))
        names += [name for name in table.contents.names if fold(name) not in known]
        aliases = table.contents.aliases | aliases
    return Contents([*names, *more], aliases)
