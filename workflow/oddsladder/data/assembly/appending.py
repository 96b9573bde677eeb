"""`append`: the parts' rows, one below another."""

from collections.abc import Collection, Mapping
from itertools import accumulate

import numpy as np

from oddsladder.core.errors import Problems, Refusal, suggestion
from oddsladder.core.text import fold, yaml_list
from oddsladder.data.assembly.stacking import absent, stacked
from oddsladder.data.assembly.tables import Table, all_names
from oddsladder.data.raw import Provenance, RawColumn


class Appended(Table):
    def __init__(self, parts: Mapping[str, tuple[Table, tuple[str, ...]]], column: str | None) -> None:
        """Each part comes with the columns that it lacks. `column` is to hold the parts' names."""
        self.parts = {name: table for name, (table, _) in parts.items()}
        self.title, self.column = "the stacked data", column
        if column and (holder := next((each for each in self.parts.values() if each.names.is_column(column)), None)):
            raise Refusal(f"data.part: {holder.title} has a column '{column}' already. Choose another name.")
        self.contents = all_names(self.parts.values(), [column] if column else [])
        self.lacks = {name: set(map(fold, self.names.expand(lacks))) for name, (_, lacks) in parts.items()}

    def read(self, names: list[str], as_text: Collection[str] = ()) -> dict[str, RawColumn]:
        wanted, problems = [name for name in names if name != self.column], Problems()
        held = {part: [name for name in wanted if table.names.is_column(name)] for part, table in self.parts.items()}
        for part, table in self.parts.items():
            if lacked := [name for name in wanted if name not in held[part] and fold(name) not in self.lacks[part]]:
                problems.add(
                    f"data: the part '{part}' has no column "
                    f"'{lacked[0]}'.{suggestion(lacked[0], table.contents.names)} "
                    f"If it has another name there, give that part `rename: {{OLD: {lacked[0]}}}`; if it was not "
                    f"measured, `lacks: {yaml_list(lacked)}`."
                )
        problems.refuse_if_any()
        read = {part: table.get(held[part], as_text) for part, table in self.parts.items()}
        columns = {}
        for name in wanted:
            with problems.gather("data: "):
                pieces = {
                    f"the part '{part}'": read[part].get(name) or absent(table.size, f"not in {part}")
                    for part, table in self.parts.items()
                }
                columns[name] = stacked(name, pieces, name in as_text)
        problems.refuse_if_any()
        self.provenance = _stacked_provenance([table.provenance for table in self.parts.values()])
        if self.column in names:
            positions = np.arange(len(self.parts), dtype=np.int16).repeat([table.size for table in self.parts.values()])
            columns[str(self.column)] = RawColumn.of_levels(positions, list(self.parts))
        return columns


def _stacked_provenance(parts: list[Provenance]) -> Provenance:
    sizes = [part.flow[-1]["remaining"] for part in parts]
    flow = [
        step | {"remaining": step["remaining"] + above}
        for part, above in zip(parts, accumulate([0, *sizes]), strict=False)
        for step in part.flow
    ]
    files = tuple(dict.fromkeys(file for part in parts for file in part.files))
    file = [np.array([*map(files.index, part.files)], dtype=np.int16)[part.file] for part in parts]
    merged = {
        name: np.concatenate(
            [part.merged.get(name, np.zeros(size, np.int32)) for part, size in zip(parts, sizes, strict=True)]
        )
        for name in dict.fromkeys(name for part in parts for name in part.merged)
    }
    return Provenance(
        flow, files, np.concatenate(file), np.concatenate([np.asarray(part.row) for part in parts]), merged
    )
