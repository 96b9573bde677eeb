"""Several files as one table: merged, stacked and reshaped. Only the columns that are asked for are read."""

from collections.abc import Collection, Sequence
from itertools import groupby
from pathlib import Path

from oddsladder.core.errors import Refusal
from oddsladder.data.assembly.appending import Appended
from oddsladder.data.assembly.merging import Merged
from oddsladder.data.assembly.reshaping import Reshaped
from oddsladder.data.assembly.tables import File, Renamed, Table
from oddsladder.data.raw import Source
from oddsladder.data.readers import open_source
from oddsladder.spec.data_keys import Data, DataFile, Part
from oddsladder.spec.paths import shown


def open_data(data: Data, folder: Path, expected: Collection[str] = ()) -> Source:
    """`expected` names help to find each file's sheet and header row."""
    if not data.is_assembled:
        return open_source(data, folder, expected)
    return _open(data, folder, {*expected})


def origin_of(data: Data) -> str:
    """What messages call the data."""
    return "the combined data" if data.append or data.merge else Path(data.path).name


def _open(part: Part, folder: Path, expected: set[str]) -> Table:
    expected = expected | {*part.key, *part.rename, *(name for each in part.merge for name in each.key)}
    if part.long:
        expected |= {part.long.id, *(name for names in part.long.columns.values() for name in names)}

    def file(keys: DataFile) -> File:
        return File(open_source(keys, folder, expected | {*getattr(keys, "rename", ())}), shown(keys.path))

    first: Table
    if isinstance(part, Data) and part.append:
        parts = {name: (_open(each, folder, expected), each.lacks) for name, each in part.append.items()}
        first = Appended(parts, part.part)
    else:
        first = file(part)
    tables = [first, *(Renamed(file(each), each.rename, each.recode) for each in part.merge)]
    table = _joined(tables, part)
    return Reshaped(table, part.long) if part.long else table


def _joined(tables: Sequence[Table], part: Part) -> Table:
    """A part's `rename` comes first, in whichever of its files has the column, so that it can align their keys."""
    for old in part.rename:
        if not any(table.names.is_column(old) for table in tables):
            raise Refusal(f"data: `rename` names '{old}', but {tables[0].title} has no such column.")
    first, *others = (
        Renamed(table, {old: new for old, new in part.rename.items() if table.names.is_column(old)}, {})
        for table in tables
    )
    joined: Table = first
    keys = ([part.rename.get(name, name) for name in each.key or part.key] for each in part.merge)
    for key, pairs in groupby(zip(keys, others, strict=True), lambda pair: pair[0]):
        joined = Merged(joined, [table for _, table in pairs], key)
    recode = {part.rename.get(name, name): changes for name, changes in part.recode.items()}
    return Renamed(joined, {}, recode)
