"""The result files as they may go to someone who is not to see the rows."""

from collections.abc import Iterator
from pathlib import PurePosixPath
from typing import Any

from oddsladder.report.numbers import About
from oddsladder.report.sections.codebook import FEWEST_ROWS
from oddsladder.report.sections.data import without_small_means
from oddsladder.results.files import json_bytes, table_bytes
from oddsladder.results.folder import Results, grouped
from oddsladder.results.tables import TABLES, Row, declared_part

# These hold single rows' values, or the names of groups.
_OF_ROWS = (
    "variables",
    "assembled",
    "state",
    "codebook",
    "recodes",
    "excluded",
    "group_effects",
    "distributions",
    "chains",
)


def shareable_files(results: Results) -> Iterator[tuple[str, bytes]]:
    """`results` may be screened. Then a variant's files stay behind, as they could be set against the main ones."""
    for name in sorted(results.current):
        path = PurePosixPath(name)
        is_of_rows = path.suffix == ".parquet" or (path.stem in _OF_ROWS and path.suffix != ".svg")
        if is_of_rows or (results.smallest_cell and path.parts[0] == "variants"):
            continue
        if path.suffix == ".csv" and path.stem in TABLES and (results.smallest_cell or path.stem == "summary"):
            rows = _without_individuals(results.table(name)) if path.stem == "summary" else results.table(name)
            yield name, table_bytes([_exact(declared_part(path.stem, row)) for row in rows], path.stem)
        elif path.suffix == ".json" and results.smallest_cell:
            yield name, json_bytes(_exact(results.record(name)))
        else:
            yield name, (results.folder / name).read_bytes()


def _exact(value: Any) -> Any:
    """A file cannot say "about", so a rounded count is left empty."""
    if isinstance(value, dict):
        return {key: _exact(each) for key, each in value.items()}
    return [*map(_exact, value)] if isinstance(value, list) else None if isinstance(value, About) else value


def _without_individuals(summary: list[Row]) -> list[Row]:
    rows = [row for own in grouped(summary, "variable").values() for row in without_small_means(own)]
    return [
        row | ({"sd": None} if row["percent"] is None and (row["count"] or 0) < FEWEST_ROWS else {}) for row in rows
    ]
