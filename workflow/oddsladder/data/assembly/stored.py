"""The assembled columns on disk, as the files hold them, and where each row came from."""

from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as parquet

from oddsladder.core.markers import FILE, FILE_ROW, spelt
from oddsladder.data.raw import Contents, Provenance, RawColumn, Tag
from oddsladder.data.stored_sample import origin_columns, positions_in, stored_fields
from oddsladder.results.files import json_bytes, read_json
from oddsladder.results.tables import Row


@dataclass(frozen=True)
class Assembled:
    """A source that has only the columns that were read."""

    contents: Contents
    columns: dict[str, RawColumn]
    provenance: Provenance

    def read(self, names: list[str], as_text: Collection[str] = ()) -> dict[str, RawColumn]:
        return {name: self.columns[name] for name in names}


def _tag_column(name: str, tag: str) -> str:
    return f"({name} is {tag})"


def _merged_column(file: str) -> str:
    return f"(row in {file})"


def save_assembled(assembled: Assembled, rows: Path, described: Path) -> None:
    provenance, columns = assembled.provenance, origin_columns(assembled.provenance)
    columns |= {_merged_column(file): pa.array(own, mask=own == 0) for file, own in provenance.merged.items()}
    for name, raw in assembled.columns.items():
        if raw.texts is None:
            columns[spelt(name)] = pa.array(raw.values, from_pandas=True)
        else:
            positions = pa.array(raw.values, mask=raw.values < 0)
            columns[spelt(name)] = pa.DictionaryArray.from_arrays(positions, pa.array(raw.texts, pa.string()))
        columns |= {_tag_column(name, tag): pa.array(each.rows) for tag, each in raw.tags.items()}
    worded = [name for name, column in columns.items() if pa.types.is_dictionary(column.type)]
    parquet.write_table(pa.table(columns), rows, use_dictionary=worded, write_statistics=False)
    record = {
        "names": assembled.contents.names,
        "aliases": assembled.contents.aliases,
        "flow": provenance.flow,
        "files": provenance.files,
        "merged": list(provenance.merged),
        "columns": {name: _description(raw) for name, raw in assembled.columns.items()},
    }
    described.write_bytes(json_bytes(record, indent=None))


def _description(raw: RawColumn) -> Row:
    """JSON has no infinity, so the ends of a range of numbers are written as text."""
    ranges = [[*map(str, each)] for each in raw.missing_ranges]
    own = stored_fields(raw, "values")
    tags = {tag: each.label for tag, each in raw.tags.items()}
    return own | {"labels": list(raw.labels.items()), "tags": tags, "missing_ranges": ranges}


def load_assembled(rows: Path, described: Path) -> Assembled:
    with parquet.ParquetFile(rows) as file:
        table, record = file.read(), read_json(described)
    columns = {}
    for name, own in record["columns"].items():
        column, kind = table.column(spelt(name)), float if own["texts"] is None else str
        tags = {tag: Tag(label, table.column(_tag_column(name, tag)).to_numpy()) for tag, label in own["tags"].items()}
        restored = {
            "values": column.to_numpy() if own["texts"] is None else positions_in(column, own["texts"]),
            "labels": dict(own["labels"]),
            "missing": Counter(own["missing"]),
            "missing_ranges": tuple(tuple(map(kind, each)) for each in own["missing_ranges"]),
        }
        columns[name] = RawColumn(**own | restored | {"tags": tags})
    merged = {file: table.column(_merged_column(file)).fill_null(0).to_numpy() for file in record["merged"]}
    file_of = positions_in(table.column(spelt(FILE)), record["files"]).astype(np.int16)
    provenance = Provenance(
        record["flow"], tuple(record["files"]), file_of, table.column(spelt(FILE_ROW)).to_numpy(), merged
    )
    return Assembled(Contents(record["names"], record["aliases"]), columns, provenance)
