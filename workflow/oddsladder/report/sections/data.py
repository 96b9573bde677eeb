"""The data: where the rows went, and what the sample looks like."""

import math
from dataclasses import replace

from oddsladder.core.limits import MANY_OUTCOMES
from oddsladder.core.markers import ALL, spelt
from oddsladder.report import numbers
from oddsladder.report.cells import HIDDEN, count_cell, hiding_note
from oddsladder.report.document import Block, Cell, Line, Paragraph, Section, Table, folded, line
from oddsladder.report.sections.codebook import FEWEST_ROWS, codebook_table, recode_tables
from oddsladder.results.folder import Results, grouped
from oddsladder.results.tables import DATA_ROWS, Row, rows_in_data

_TOO_FEW = f"A dash stands for a figure that would describe fewer than {FEWEST_ROWS} rows."


def data_section(results: Results, outcome: str) -> Section:
    flow = results.table("data/sample.csv")
    start, end = rows_in_data(flow), flow[-1]["remaining"]
    is_combined = "data/assembled.json" in results.current
    text = (
        f"The {'assembled data have' if is_combined else 'data file has'} {numbers.plural(start, 'row')}, and the "
        "analysis uses "
    )
    share = "" if isinstance(start, numbers.About) else f" ({numbers.percent(end / start)})"
    text += "all of them." if start == end and share else f"{numbers.count(end)}{share}."
    if skipped := sum(row["dropped"] for row in flow[: [row["step"] for row in flow].index(DATA_ROWS)]):
        text += f" That does not count {numbers.plural(skipped, 'row')} of titles, wording or notes around the table."
    steps: list[Block] = [
        flow_table(flow, "data/sample.csv", f"From the file{'s' if is_combined else ''} to the sample")
    ]
    blocks: list[Block] = [Paragraph(text), _table_one(results, outcome)]
    blocks += steps if len(flow) > 1 else folded("Sample flow", steps)
    blocks += folded("Included against excluded rows", _excluded_table(results))
    if smallest := results.smallest_cell:
        text = (
            f"No count under {smallest} is shown. Rare levels are joined to a neighbour in tables of counts, further "
            "cells are hidden where totals would give one away, and sample sizes other than the main one are "
            "rounded. Models' estimates are not altered."
        )
        return Section("data", "Data", [Paragraph(text, "note"), *blocks])
    return Section("data", "Data", blocks + folded("Codebook", [codebook_table(results), *recode_tables(results)]))


def flow_table(flow: list[Row], source: str, caption: str) -> Table:
    keys = ["dropped", "remaining", *(["unmatched"] if any(row.get("unmatched") is not None for row in flow) else [])]
    lines = [
        line(numbers.sentence(row["step"]), *(Cell() if row[key] is None else count_cell(row[key]) for key in keys))
        for row in flow
    ]
    notes = ["Unmatched rows are kept, with no values from the merged file."] if "unmatched" in keys else []
    return Table(caption, [line("Step", *map(numbers.sentence, keys))], lines, notes, [source])


def _summary_cell(row: Row | None) -> Cell:
    if row is None:
        return Cell(numbers.NONE)
    if row["count"] is None:
        return Cell(HIDDEN)
    if row["percent"] is not None:
        return Cell(f"{numbers.count(row['count'])} ({numbers.fixed(row['percent'], 1)}%)")
    mean, spread = (numbers.number(row[key], row["sd"], 1) for key in ("mean", "sd"))
    return Cell(f"{mean} ({spread})" if row["mean"] is not None else numbers.NONE)


def _summary_lines(results: Results, rows: list[Row], groups: list[str], missing: dict[str, float]) -> list[Line]:
    lines = []
    for variable, own in grouped(rows, "variable").items():
        gaps = count_cell(missing[variable]) if variable in missing else Cell()
        levels = {level: {row["group"]: row for row in each} for level, each in grouped(own, "level").items()}
        cells = {level: [_summary_cell(each.get(group)) for group in groups] for level, each in levels.items()}
        if variable == ALL:
            lines.append(line("n", *cells[""]))
        elif list(levels) == [""]:
            lines.append(line(Cell(f"{results.label(variable)}, mean (SD)", is_strong=True), *cells[""], gaps))
        elif list(levels) == ["0", "1"]:
            lines.append(line(Cell(f"{results.label(variable)} = 1", is_strong=True), *cells["1"], gaps))
        else:
            lines.append(line(results.label(variable), *[""] * len(groups), gaps, style="group"))
            lines += [line(level, *own_cells, style="indent") for level, own_cells in cells.items()]
    return lines


def without_small_means(rows: list[Row]) -> list[Row]:
    """One variable's rows. The last is of all groups together, and is rounded so that subtraction reveals nothing."""
    *groups, total = rows
    if total["percent"] is not None:
        return rows
    shown = [row for row in groups if row["count"] >= FEWEST_ROWS]
    if total["count"] < FEWEST_ROWS:
        return [total | {"mean": None}]
    if 0 < total["count"] - sum(row["count"] for row in shown) < FEWEST_ROWS and total["sd"]:
        digits = -math.ceil(math.log10(4 * total["sd"] / total["count"]))
        total = total | {key: round(total[key], digits) for key in ("mean", "sd")}
    return [*shown, total]


def _column_name(group: str) -> str:
    """A user's label that is spelt like one of ours stands in quotes."""
    return group if spelt(group) == str(group) else f"“{group}”"


def _table_one(results: Results, outcome: str) -> Table:
    every, excluded = results.table("crosstabs/summary.csv"), results.table("data/excluded.csv")
    missing = {row["variable"]: 0.0 for row in excluded or every}
    missing |= {row["variable"]: row["missing"] for row in excluded if row["group"] == "excluded"}
    holes = [row for row in results.table("imputation/holes.csv") if row["role"] == "analysed"]
    missing |= {row["variable"]: row["missing"] + missing.get(row["variable"], 0) for row in holes}
    groups = list(grouped(every, "group"))
    rows = [row for own in grouped(every, "variable").values() for row in without_small_means(own)]
    design = results.record("crosstabs/design.json")
    by = results.label(design["described_by"]) if design.get("described_by") else outcome
    gaps, caption = [] if results.smallest_cell else ["Missing"], f"The sample, by {by}"
    header = [line("", Cell(by, span=len(groups) - 1)), line("", *map(_column_name, groups[:-1]), "All", *gaps)]
    if is_pooled := len(groups) - 1 > MANY_OUTCOMES and not design.get("described_by"):
        header, caption, groups = [line("", "All", *gaps)], "The sample", groups[-1:]
    lines = [
        replace(row, cells=row.cells[: 1 + len(groups) + len(gaps)])
        for row in _summary_lines(results, rows, groups, missing)
    ]
    key = "Counts with column percentages, or means with standard deviations"
    if holes:
        key += ", averaged over the completed data sets"
    elif gaps:
        key += (
            ". Missing values are counted among the rows that met every “keep” condition, and those rows are not in "
            "the other columns"
        )
    notes = [f"{key}.", *hiding_note(lines)]
    if design["weight"]:
        notes.append("Counts are of rows; percentages and means are weighted.")
    if design["kind"] == "clustered":
        where = f"{numbers.count(design['clusters'])} groups of {results.label(design['cluster'])}"
        notes.append(f"The rows lie in {where}, so a group counts once for each of its rows.")
    if is_pooled:
        notes.append(f"The result file has the same for each level of {by}.")
    elif len(rows) < len(every):
        notes.append(_TOO_FEW)
    sources = ["crosstabs/summary.csv", "data/excluded.csv"]
    return Table(caption, header, lines, notes, sources)


def _excluded_table(results: Results) -> list[Block]:
    every = results.table("data/excluded.csv")
    described = [
        own for own in grouped(every, "variable", "group").values() if sum(row["count"] for row in own) >= FEWEST_ROWS
    ]
    if not any(own[0]["group"] == "excluded" for own in described):
        return []
    shown = {id(row) for own in described for row in own}
    # A level that only the hidden rows have is theirs too.
    held = {(row["variable"], row["level"]) for own in described for row in own if row["count"]}
    rows = [row for row in every if id(row) in shown and (row["variable"], row["level"]) in held]
    missing = {row["variable"]: row["missing"] for row in every if row["group"] == "excluded"}
    notes = [
        "Unweighted, among rows that met every “keep” condition. Large differences suggest that the complete rows "
        "are not typical."
    ]
    if len(rows) < len(every):
        notes.append(_TOO_FEW)
    header = [line("", "Included", "Excluded", "Missing")]
    lines = _summary_lines(results, rows, ["included", "excluded"], missing)
    return [Table("Included rows against those excluded as incomplete", header, lines, notes, ["data/excluded.csv"])]
