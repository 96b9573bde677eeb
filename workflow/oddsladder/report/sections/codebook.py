"""The codebook, and each derived variable against its sources."""

import math

from oddsladder.core.text import spell
from oddsladder.report.cells import count_cell
from oddsladder.report.document import Cell, Table, line
from oddsladder.results.folder import Results, grouped
from oddsladder.results.tables import Row

FEWEST_ROWS = 5  # a description of fewer rows describes individuals, which a shared report must not do
_MOST_CODEBOOK_LEVELS, _MOST_SOURCES = 30, 6


def _is_listed(whole: Row, levels: list[Row]) -> bool:
    """The values of a column that only selects or groups rows, or that hold a row or two each, may name people."""
    if whole["role"] == "selection" or len(levels) > _MOST_CODEBOOK_LEVELS:
        return False
    is_text = all(row["code"] == row["label"] for row in levels)
    return whole["role"] == "analysed" or not is_text or all(row["count"] >= FEWEST_ROWS for row in levels)


def codebook_table(results: Results) -> Table:
    def counts(row: Row) -> list[Cell]:
        return [count_cell(row[key]) for key in ("count", "count_in_sample")]

    lines, notes, derived = [], [], grouped(results.table("data/recodes.csv"), "variable")
    for variable, (whole, *entries) in grouped(results.table("data/codebook.csv"), "variable").items():
        label = variable if whole["variable_label"] == variable else f"{variable}: {whole['variable_label']}"
        levels = [row for row in entries if row["entry"] != "missing"]
        missing: list[Row] = [
            row | {"label": f"Missing, {row['label']}"} for row in entries if row["entry"] == "missing"
        ]
        kind, is_listed = whole["type"], _is_listed(whole, levels)
        if not is_listed:
            kind += f", {len(levels):,} levels" if levels else ""
            total = sum(row["count"] for row in missing)
            levels, missing = [], [row | {"label": "Missing", "count": total} for row in missing[:1]]
        if whole["note"] and (is_listed or variable in derived):
            notes.append(f"{variable}: {whole['note']}")
        if 0 < whole["count"] - whole["count_in_sample"] < FEWEST_ROWS:
            # The two counts of a level would differ by the answers of those few rows.
            levels = [row | {"count": None} for row in levels if row["count_in_sample"]]
        lines.append(line(label, kind, *counts(whole), style="group"))
        for row in (*levels, *missing):
            code = "" if row["code"] == row["label"] else row["code"]
            lines.append(line(row["label"], code, *counts(row), style="indent"))
    header = [line("Variable", "Type or code", "In the file", "In the sample")]
    return Table("Codebook", header, lines, notes, ["data/codebook.csv"], (0, 1))


def recode_tables(results: Results) -> list[Table]:
    roles = {row["variable"]: row["role"] for row in results.table("data/codebook.csv")}
    found = [
        _against_sources(name, rows)
        for name, rows in grouped(results.table("data/recodes.csv"), "variable").items()
        if roles[name] != "selection"
    ]
    return [table for table in found if table]


def _rounded(value: float, outwards: int) -> str:
    """To three digits, since the end of a range is one row's own value."""
    if not value:
        return "0"
    digits = 2 - math.floor(math.log10(abs(value)))
    whole = outwards * math.ceil(outwards * round(value * 10**digits, 6))
    return spell(round(whole / 10**digits, digits)).replace("-", "−")


def _values(row: Row, ends: tuple[float, float]) -> str:
    """The lowest and highest of all are left open, as they could single someone out."""
    if row["is_missing"] == "true" or row["value"] or row["minimum"] is None:
        return "missing" if row["is_missing"] == "true" else row["value"] or "any"
    low = "lowest" if row["minimum"] == ends[0] else _rounded(row["minimum"], -1)
    high = "highest" if row["maximum"] == ends[1] else _rounded(row["maximum"], 1)
    return "any" if (low, high) == ("lowest", "highest") else low if low == high else f"{low} to {high}"


def _against_sources(name: str, rows: list[Row]) -> Table | None:
    cells = list(grouped(rows, "cell").values())
    # With a few rows left out of the sample, the difference from the codebook's counts would be their answers.
    left_out = sum(cell[0]["count"] - cell[0]["count_in_sample"] for cell in cells if cell[0]["is_missing"] != "true")
    key, head = ("count_in_sample", "In the sample") if 0 < left_out < FEWEST_ROWS else ("count", "In the file")
    shown = [cell for cell in cells if cell[0][key] >= FEWEST_ROWS]
    if len(shown) < 2 or len(cells[0]) > _MOST_SOURCES + 1:
        return None
    ranged = [[row for row in column if row["minimum"] is not None] for column in zip(*cells, strict=True)]
    ends = [
        (min((row["minimum"] for row in own), default=0), max((row["maximum"] for row in own), default=0))
        for own in ranged
    ]
    lines = [line(*map(_values, cell, ends), count_cell(cell[0][key])) for cell in shown]
    notes = ["Ranges are rounded outwards."] if any(ranged) else []
    if len(shown) < len(cells):
        notes.append(f"Combinations of under {FEWEST_ROWS} rows are only in the source file.")
    header = [line(*(row["name"] for row in cells[0]), head)]
    return Table(f"{name} against its sources", header, lines, notes, ["data/recodes.csv"], tuple(range(len(cells[0]))))
