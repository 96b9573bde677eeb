"""`oddsladder verify`: recomputes in a scratch folder, and compares with the stored results cell by cell."""

import csv
import math
import tempfile
from argparse import Namespace
from collections.abc import Iterator
from itertools import islice, zip_longest
from pathlib import Path
from typing import Any

from oddsladder.commands.run import run_workflow
from oddsladder.commands.stored import kind_of_table, read_manifest, stored_layout
from oddsladder.core.text import as_number
from oddsladder.pipeline.layout import Layout
from oddsladder.results.files import read_json, sha256
from oddsladder.results.folder import files_read
from oddsladder.results.tables import ADDED_COLUMNS, TABLES
from oddsladder.spec.load import load

# Another processor rounds sums differently. Standard errors of multilevel models, which come from differences of
# gradients, carry that into the seventh digit.
_RELATIVE, _ABSOLUTE = 1e-6, 1e-14
_MOST_CELLS = 20
_PROSE = ("reason", "caution")  # worded anew by each version; an edit to them shows in the file's hash


def main(options: Namespace) -> int:
    file = options.file.absolute()
    stored = stored_layout(file, load(file).name)
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        fresh = Layout(Path(scratch).resolve(), stored.name)
        if run_workflow(file, fresh.root, ["--until", "report"], is_scratch=True):
            return 1
        before, now = (read_manifest(each.root / each.results) for each in (stored, fresh))
        for package, version in now["packages"].items():
            if before["packages"].get(package) != version:
                print(f"Note: {package} is {version} now, and was {before['packages'].get(package)}.")
        differences = list(_differences(stored, fresh, before, now))
    if differences:
        print(f"The results in {stored.results} do not reproduce:", *(f"  - {each}" for each in differences), sep="\n")
    else:
        print(f"The results reproduce: all {len(now['results'])} files in {stored.results} agree with a fresh run.")
    return int(bool(differences))


def _differences(stored: Layout, fresh: Layout, before: dict[str, Any], now: dict[str, Any]) -> Iterator[str]:
    old, new = stored.root / stored.results, fresh.root / fresh.results
    for was, is_now in zip_longest(files_read(before), files_read(now)):
        if not was or not is_now or was["sha256"] != is_now["sha256"]:
            yield f"the data file {(is_now or was)['file']} is not the one that the results were made from."
    is_same_software = before["packages"] == now["packages"]
    if is_same_software:
        yield from (
            f"manifest.json: analysis{each}" for each in _json_differences(before["analysis"], now["analysis"], "")
        )
    for name in sorted(now["results"].keys() | before["results"].keys()):
        if not is_same_software and name not in before["results"]:
            continue  # a later version may write more
        if not (old / name).is_file():
            yield f"{name} is missing from the stored results."
            continue
        if name not in now["results"]:
            yield f"{name} is not made by a fresh run."
            continue
        if (found := sha256(old / name)) != before["results"].get(name):
            yield f"{name} does not have the hash that the manifest records, so one of them was edited."
        if found != now["results"][name]:
            cells = list(islice(_cell_differences(old / name, new / name), _MOST_CELLS + 1))
            yield from (f"{name}: {cell}" for cell in cells[:_MOST_CELLS])
            if len(cells) > _MOST_CELLS:
                yield f"{name}: and more."
    report = stored.root / stored.report
    if before != now:
        print(f"Note: {stored.report} was not compared, because the inputs, versions or last digits differ.")
    elif not report.exists() or sha256(report) != sha256(fresh.root / fresh.report):
        yield f"{stored.report} is not the report that these results and this analysis file give."


def _agree(stored: Any, fresh: Any, scale: float = 0.0) -> bool:
    if isinstance(stored, int | float) and isinstance(fresh, int | float):
        return math.isclose(stored, fresh, rel_tol=_RELATIVE, abs_tol=max(_ABSOLUTE, _RELATIVE * scale))
    return bool(stored == fresh)


def _cell_differences(stored: Path, fresh: Path) -> Iterator[str]:
    """Drawings and a fit's inner state only restate the tables, so they are held to their recorded hashes alone."""
    try:
        if stored.suffix == ".csv":
            yield from _csv_differences(stored, fresh)
        elif stored.suffix == ".parquet":
            yield from _parquet_differences(stored, fresh)
        elif stored.suffix == ".json" and stored.name != "state.json":
            yield from (each.lstrip(".") for each in _json_differences(read_json(stored), read_json(fresh), ""))
    except (ValueError, csv.Error, OSError):
        yield "it cannot be read."


def _csv_differences(stored: Path, fresh: Path) -> Iterator[str]:
    worded = {column for column, holds in TABLES[kind_of_table(fresh)].items() if holds.is_text}
    with stored.open(encoding="utf-8-sig", newline="") as first, fresh.open(encoding="utf-8", newline="") as second:
        for number, (old, new) in enumerate(zip_longest(csv.DictReader(first), csv.DictReader(second)), 2):
            names = ", ".join(cell for column, cell in list((new or old).items())[:3] if column in worded and cell)
            if old is None or new is None:
                yield f"row {number} ({names}) is {'missing' if old is None else 'not in a fresh run'}."
                continue
            error = as_number(new.get("std_error", "")) or 0.0
            for column, cell in new.items():
                if (column not in old and column in ADDED_COLUMNS) or (column in _PROSE and old.get(column) and cell):
                    continue
                values = [text if column in worded or not text else as_number(text) for text in (old.get(column), cell)]
                # An estimate near zero is rounded relative to its standard error, and a tiny p-value relative to 1e-3.
                scale = 1e-3 if column.startswith(("p_", "stat")) else 0.0
                if column in ("estimate", "conf_low", "conf_high"):
                    scale = error
                if not _agree(values[0], values[1], scale):
                    yield f"row {number} ({names}), column {column}: stored {old.get(column)!r}, fresh {cell!r}."


def _json_differences(stored: Any, fresh: Any, path: str) -> Iterator[str]:
    if isinstance(stored, dict) and isinstance(fresh, dict):
        for key in stored:  # a later version may have more
            if key in _PROSE and stored[key] and fresh.get(key):
                continue
            yield from _json_differences(stored.get(key), fresh.get(key), f"{path}.{key}")
    elif isinstance(stored, list) and isinstance(fresh, list) and len(stored) == len(fresh):
        for position, pair in enumerate(zip(stored, fresh, strict=True)):
            yield from _json_differences(pair[0], pair[1], f"{path}[{position}]")
    elif not _agree(stored, fresh):
        yield f"{path}: stored {stored!r:.100}, fresh {fresh!r:.100}."


def _parquet_differences(stored: Path, fresh: Path) -> Iterator[str]:
    import numpy as np
    import pandas as pd

    old, new = pd.read_parquet(stored), pd.read_parquet(fresh)
    if old.shape != new.shape or list(old) != list(new):
        yield f"stored {len(old):,} rows of {old.shape[1]} columns, fresh {len(new):,} rows of {new.shape[1]}."
        return
    for column in new:
        if all(each[column].dtype.kind in "iuf" for each in (old, new)):
            is_same = np.isclose(old[column], new[column], rtol=1e-12, atol=_ABSOLUTE, equal_nan=True)
        else:
            is_same = (old[column].astype(object).fillna("") == new[column].astype(object).fillna("")).to_numpy()
        for row in np.flatnonzero(~is_same)[:_MOST_CELLS]:
            yield f"row {row + 1}, column {column}: stored {old[column].iloc[row]}, fresh {new[column].iloc[row]}."
