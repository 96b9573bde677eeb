"""Tests of curves and trends, and each pair of a factor's levels."""

from oddsladder.report import numbers
from oddsladder.report.cells import TEST_HEADS, estimate_cell, interval_cell, p_cell, test_cells
from oddsladder.report.document import Block, Cell, line
from oddsladder.report.model_view import View
from oddsladder.results.folder import grouped

_MOST_PAIRS = 150


def shape_tables(view: View) -> list[Block]:
    rows = view.table("shape_tests")
    tested = [f"Trend over {row['order']}" if row["order"] else "Not a straight line" for row in rows]
    lines = [
        line(view.results.label(row["term"]), what, *test_cells(row)) for row, what in zip(rows, tested, strict=True)
    ]
    notes = ["Wald tests, in all of the model's equations together."]
    if any(row["order"] for row in rows):
        notes.append("A trend takes the levels as evenly spaced, and means something only if their order does.")
    caption = f"Tests of curves and trends: {view.title}"
    return view.shown("shape_tests", caption, ["Variable", "Test", *TEST_HEADS], lines, *notes, labels=2)


def pairwise_tables(view: View) -> list[Block]:
    rows, lines = view.table("pairwise"), []
    for (term, equation), own in grouped(rows, "term", "equation").items():
        where = view.equation_name(equation) if equation else ""
        lines.append(line(view.label(term) + (f": {where}" if where else ""), style="group"))
        if own[0]["reason"] or len(rows) > _MOST_PAIRS:
            lines.append(line("", Cell(own[0]["reason"] or "They are in the source file.", span=3), style="indent"))
            continue
        for row in own:
            together = row | {"conf_low": row["simultaneous_low"], "conf_high": row["simultaneous_high"]}
            interval = interval_cell(together, view.as_ratio)
            p_value = p_cell(row["p_bonferroni"])
            name = f"{row['level']} against {row['against']}"
            lines.append(line(name, estimate_cell(row, view.as_ratio), interval, p_value, style="indent"))
    notes = ["Intervals and p-values have Bonferroni's adjustment for the pairs under one heading."]
    if any(row["searched_low"] is not None for row in view.slopes):
        notes.append("They do not allow for the search.")
    heads = ["Levels", numbers.sentence(view.measure), f"Simultaneous {view.level}", "Adjusted p"]
    return view.shown("pairwise", f"Each pair of levels: {view.title}", heads, lines, *notes)
