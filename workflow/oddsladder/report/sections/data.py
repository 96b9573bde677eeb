"""The data: where the rows went, and what the sample looks like."""

from oddsladder.report import numbers
from oddsladder.report.document import Block, Cell, Line, Paragraph, Section, Table, folded, line
from oddsladder.report.view import grouped, number_cell
from oddsladder.storage.results import Results
from oddsladder.tables import ALL, Row

_MOST_CODEBOOK_LEVELS = 30


def data_section(results: Results, outcome: str) -> Section:
    flow = results.table("data/sample.csv")
    start, end = flow[0]["remaining"], flow[-1]["remaining"]
    text = f"The data file has {numbers.plural(start, 'row')}, and the analysis uses "
    text += "all of them." if start == end else f"{numbers.count(end)} ({numbers.percent(end / start)})."
    steps: list[Block] = [flow_table(flow, "data/sample.csv", "From the file to the sample")]
    blocks: list[Block] = [Paragraph(text), _table_one(results, outcome)]
    blocks += steps if len(flow) > 1 else folded("Sample flow", steps)
    if excluded := results.table("data/excluded.csv"):
        blocks += folded("Included against excluded rows", [_excluded_table(results, excluded)])
    return Section("data", "Data", blocks + folded("Codebook", [_codebook(results)]))


def flow_table(flow: list[Row], source: str, caption: str) -> Table:
    lines = [
        line(
            numbers.sentence(row["step"]),
            *(number_cell(row[key], numbers.count(row[key])) for key in ("dropped", "remaining")),
        )
        for row in flow
    ]
    return Table(caption, [line("Step", "Dropped", "Remaining")], lines, [], [source])


def _summary_cell(row: Row | None) -> Cell:
    if row is None:
        return Cell(numbers.NONE)
    if row["percent"] is not None:
        return Cell(f"{numbers.count(row['count'])} ({numbers.fixed(row['percent'], 1)}%)")
    mean, spread = (numbers.number(row[key], row["sd"], 1) for key in ("mean", "sd"))
    return Cell(f"{mean} ({spread})" if row["mean"] is not None else numbers.NONE)


def _summary_lines(results: Results, rows: list[Row], groups: list[str], missing: dict[str, float]) -> list[Line]:
    lines = []
    for variable, own in grouped(rows, "variable").items():
        gaps = number_cell(missing.get(variable), numbers.count(missing.get(variable)) if variable in missing else "")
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


def _table_one(results: Results, outcome: str) -> Table:
    rows, codebook = results.table("crosstabs/summary.csv"), grouped(results.table("data/codebook.csv"), "variable")
    missing = {name: sum(row["count"] for row in own if row["entry"] == "missing") for name, own in codebook.items()}
    groups = list(grouped(rows, "group"))
    header = [line("", Cell(outcome, span=len(groups) - 1), "", ""), line("", *groups[:-1], "All", "Missing")]
    notes = [
        (
            "Counts with column percentages, or means with standard deviations. Missing values are counted over "
            "the whole file."
        )
    ]
    if results.fit(results.models[0])["design"]["weight"]:
        notes.append("Counts are of rows; percentages and means are weighted.")
    sources = ["crosstabs/summary.csv", "data/codebook.csv"]
    return Table(f"The sample, by {outcome}", header, _summary_lines(results, rows, groups, missing), notes, sources)


def _excluded_table(results: Results, rows: list[Row]) -> Table:
    missing = {row["variable"]: row["missing"] for row in rows if row["group"] == "excluded"}
    lines = _summary_lines(results, rows, ["included", "excluded"], missing)
    note = (
        "Unweighted, among rows that met every “keep” condition. Large differences suggest that the complete rows "
        "are not typical."
    )
    header = [line("", "Included", "Excluded", "Missing")]
    return Table("Included rows against those excluded as incomplete", header, lines, [note], ["data/excluded.csv"])


def _codebook(results: Results) -> Table:
    lines, notes = [], []
    for variable, (whole, *entries) in grouped(results.table("data/codebook.csv"), "variable").items():
        label = variable if whole["variable_label"] == variable else f"{variable}: {whole['variable_label']}"
        levels = [row for row in entries if row["entry"] != "missing"]
        # Levels that hold a row or two each are a list of individuals, which the report must not carry.
        shown = levels if len(levels) <= _MOST_CODEBOOK_LEVELS else []
        kind = whole["type"] + (f", {len(levels):,} levels" if len(shown) < len(levels) else "")
        for row in (whole, *shown, *(row for row in entries if row["entry"] == "missing")):
            counts = [number_cell(row[key], numbers.count(row[key])) for key in ("count", "count_in_sample")]
            name = f"Missing, {row['label']}" if row["entry"] == "missing" else row["label"]
            code = "" if row["code"] == row["label"] else row["code"]
            lines.append(
                line(label, kind, *counts, style="group") if row is whole else line(name, code, *counts, style="indent")
            )
        notes += [f"{variable}: {whole['note']}"] if whole["note"] else []
    header = [line("Variable", "Type or code", "In the file", "In the sample")]
    return Table("Codebook", header, lines, notes, ["data/codebook.csv"], (0, 1))
