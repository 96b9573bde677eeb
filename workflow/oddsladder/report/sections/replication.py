"""The paper's printed numbers against ours."""

from oddsladder.report import numbers
from oddsladder.report.cells import count_cell, fixed_cell, number_cell
from oddsladder.report.document import Block, Cell, Paragraph, Pointer, Section, Table, folded, line
from oddsladder.report.model_view import View
from oddsladder.results.folder import Results, grouped
from oddsladder.results.tables import Row

_SOURCE = "comparison/published.csv"


def tally_blocks(results: Results) -> list[Block]:
    if not (rows := results.table(_SOURCE)):
        return []
    differing = [row for row in rows if row["verdict"] != "matches"]
    count, explained = len(differing), sum(bool(row["explanation"]) and row["ours"] is not None for row in differing)
    text = (
        f"This run reproduces {numbers.count(len(rows) - count)} of the "
        f"{numbers.plural(len(rows), 'printed number')}, to the digits printed."
    )
    if count:
        text += f" {numbers.count(count)} {'differs' if count == 1 else 'differ'}"
        verb = "has" if explained == 1 else "have"
        text += f", of which {numbers.count(explained)} {verb} a possible explanation." if explained else "."
    return [Paragraph(text, "warning" if count else ""), Pointer({"printed numbers": _SOURCE})]


def replication_section(results: Results) -> list[Section]:
    if not (verdicts := grouped(results.table(_SOURCE), "verdict")):
        return []
    blocks: list[Block] = []
    if differing := verdicts.get("differs"):
        note = (
            "An explanation is a change that would give the printed number. It may fit by chance, above all with "
            "few digits."
        )
        blocks.append(_table(results, differing, "Printed numbers that differ from ours", [note]))
    if "matches" in verdicts:
        matching = [_table(results, verdicts["matches"], "Printed numbers that match ours", [])]
        blocks += folded("The numbers that match", matching) if blocks else matching
    return [Section("replication", "Replication", blocks)]


def _ours(row: Row) -> Cell:
    """With one digit more than the paper has."""
    if row["ours"] is None or row["ours"] % 1 == 0:
        return count_cell(row["ours"])
    decimals = sum(map(str.isdigit, row["value"].replace(",", ".").rpartition(".")[2])) + 1
    if "e" in row["value"].lower():
        return number_cell(row["ours"], numbers.scientific(row["ours"]))
    return fixed_cell(row["ours"], min(decimals, 10))


def _table(results: Results, rows: list[Row], caption: str, notes: list[str]) -> Table:
    lines, why = [], [] if rows[0]["verdict"] == "matches" else ["Possible explanation"]
    for model, own in grouped(rows, "model").items():
        lines.append(line(View(results, model).short_name, style="group"))
        for row in own:
            what = ", ".join(filter(None, (row["term"], row["level"], row["equation"]))) or "The fit"
            explanation = [row["explanation"] or "none found"] if why else []
            lines.append(line(what, row["quantity"], row["value"], _ours(row), *explanation, style="indent"))
    return Table(caption, [line("Number", "Quantity", "Printed", "Ours", *why)], lines, notes, [_SOURCE], (0, 1, 4))
