"""CSV and JSON at full precision, written whole or not at all."""

import csv
import glob
import hashlib
import io
import json
import math
import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from oddsladder.core.markers import unspelt
from oddsladder.core.text import NUMBER
from oddsladder.results.tables import TABLES, Holds, Table, as_columns

_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")
_PARTIAL = ".oddsladder-partial"


def partial_path(path: Path) -> Path:
    """Where to write a file until it is whole. What a killed run left there is removed."""
    path.parent.mkdir(parents=True, exist_ok=True)
    for abandoned in path.parent.glob(f".{glob.escape(path.name)}.*{_PARTIAL}"):
        abandoned.unlink(missing_ok=True)
    return path.with_name(f".{path.name}.{os.getpid()}{_PARTIAL}")


@contextmanager
def written_whole(path: Path) -> Iterator[Path]:
    """Where to write. It takes the file's place only if nothing goes wrong."""
    partial = partial_path(path)
    try:
        yield partial
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def write_bytes(path: Path, content: bytes) -> None:
    with written_whole(path) as partial:
        partial.write_bytes(content)


def sha256(path: Path) -> str:
    with path.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()


def signature(path: Path) -> tuple[int, ...]:
    """It changes whenever the file is written to or replaced."""
    status = path.stat()
    return status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns


def _plain(value: Any) -> Any:
    if getattr(value, "ndim", 0) and value.dtype.kind == "f" and math.isfinite(value.sum()):
        return value.tolist()
    value = value.tolist() if hasattr(value, "tolist") else value
    if isinstance(value, Mapping):
        return {key: _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value


def json_bytes(record: Any, indent: int | None = 2) -> bytes:
    return (json.dumps(_plain(record), indent=indent, ensure_ascii=False) + "\n").encode()


def write_json(path: Path, record: Any, indent: int | None = 2) -> None:
    write_bytes(path, json_bytes(record, indent))


def read_json(path: Path) -> Any:
    return json.loads(path.read_bytes())


def _is_formula(text: str) -> bool:
    return text.lstrip("'").startswith(_FORMULA_STARTS) and not NUMBER.fullmatch(text)


def _cell(value: Any) -> str:
    if isinstance(value, str):
        return "'" + value if _is_formula(value) else value
    value = value.item() if hasattr(value, "item") else value
    if isinstance(value, float):
        return repr(value + 0.0).removesuffix(".0") if math.isfinite(value) else ""
    return "" if value is None else str(value).lower()


def csv_text(columns: Sequence[str], rows: Iterable[Iterable[Any]]) -> str:
    stream = io.StringIO()
    csv.writer(stream, lineterminator="\n").writerows(map(_cell, row) for part in ([columns], rows) for row in part)
    return stream.getvalue()


def table_bytes(table: Table, kind: str) -> bytes:
    columns = as_columns(kind, table)
    return csv_text(list(columns), zip(*columns.values(), strict=True)).encode()


def read_table(path: Path, kind: str = "") -> list[dict[str, Any]]:
    return parsed_table(path.read_bytes(), kind or path.stem)


def parsed_table(content: bytes, kind: str) -> list[dict[str, Any]]:
    """Text as it was before it was guarded, numbers as floats, and None for an empty number."""

    def value(holds: Holds, cell: str) -> Any:
        if not holds.is_text:
            return float(cell) if cell else None
        text = cell[1:] if cell[:1] == "'" and _is_formula(cell) else cell
        return unspelt(text) if holds is Holds.NAME else text

    columns, *rows = csv.reader(io.StringIO(content.decode(), newline=""))
    kinds = [TABLES[kind].get(column, Holds.TEXT) for column in columns]
    return [dict(zip(columns, map(value, kinds, row), strict=True)) for row in rows]
