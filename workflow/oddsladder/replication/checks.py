"""The scripts that refit a bundle's models in R and Stata, and the files that they read."""

import hashlib
import io
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.csv
from jinja2 import Environment, FileSystemLoader

from oddsladder.core.text import for_shell
from oddsladder.inference.variance.pooling import Fits
from oddsladder.replication.counterparts import counterpart, why_none
from oddsladder.results.files import csv_text
from oddsladder.results.tables import Row

_HERE = Path(__file__).parent


def from_template(name: str, **facts: Any) -> bytes:
    environment = Environment(loader=FileSystemLoader(_HERE), trim_blocks=True, keep_trailing_newline=True)
    environment.filters["plain"] = lambda text: re.sub(r"([\\`*_\[\]<>|&!#~$])", r"\\\1", " ".join(text.split()))
    environment.filters["shell"] = for_shell
    return environment.get_template(f"{name}.j2").render(facts).encode()


def _as_csv(rows: list[Row]) -> bytes:
    columns = list(dict.fromkeys(key for row in rows for key in row))
    return csv_text(columns, ([row.get(key, "") for key in columns] for row in rows)).encode()


def check_files(fits: Iterable[tuple[str, Fits]], results: str, with_data: bool) -> Iterator[tuple[str, bytes]]:
    models, places, samples = [], [], dict[bytes, str]()
    for number, (name, fit) in enumerate(fits, 1):
        row: Row = {"model": name, "reason": why_none(fit), "coefficients": f"{results}/models/{name}/coefficients.csv"}
        found = None if row["reason"] else counterpart(fit)
        if found:
            row |= found.facts | {"places": f"check/places-{number}.csv", "data": f"check/sample-{number}.csv"}
            yield row["places"], _as_csv(found.places)
        if found and with_data:
            pyarrow.csv.write_csv(pa.table(found.columns), stream := io.BytesIO())
            first = samples.setdefault(hashlib.sha256(stream.getbuffer()).digest(), row["data"])
            yield from [(first, stream.getvalue())] if first == row["data"] else []
            row["data"] = first
        models.append(row)
        places.append(found.places if found else [])
    yield "check/models.csv", _as_csv(models)
    yield "check.R", (_HERE / "check.R").read_bytes()
    yield "check.do", from_template("check.do", models=models, places=places)
