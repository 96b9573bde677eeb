"""For each interaction: each variable's effect within the other's levels."""

from functools import partial

from oddsladder.report.cells import p_cell
from oddsladder.report.document import Block, Bullets, Paragraph, Table, folded, line
from oddsladder.report.figures.rows import ChartRow, Mark
from oddsladder.report.model_view import View
from oddsladder.report.points import contrast_of, is_searched, told_pairs, within_levels
from oddsladder.report.sections.paging import figures
from oddsladder.report.sections.predictions import drawn_rows, effect_cells, effect_charts
from oddsladder.results.folder import grouped
from oddsladder.results.tables import Row

_MOST_LINES = 120  # of one table or figure; more are left to the result file


def interaction_blocks(view: View) -> list[Block]:
    rows, groups = drawn_rows(view, "effects_by")
    if not rows:
        return []
    focus = [name for name in view.results.study.get("focus", ()) if any(row["term"] == name for row in rows)]
    told = told_pairs(view, focus)
    told += [pair for pair in told_pairs(view, None) if pair not in told and pair[::-1] not in told]
    blocks: list[Block] = []
    if sentences := [text for pair in told for text in within_levels(view, *pair) if view.fit["status"] != "crossing"]:
        blocks += [Paragraph("Within the interactions:"), Bullets(sentences)]
    tables: list[Block] = []
    for number, ((name, by), own) in enumerate(grouped(rows, "term", "by").items(), 1):
        how = "within each level"
        if own[0]["by_kind"] == "value":
            how = "at three values" if len(grouped(own, "by_level")) == 3 else "at two values"
        what = f"marginal effects of {view.results.label(name)} {how} of {view.results.label(by)}{groups}: {view.title}"
        if len(grouped(own, "level", "alternative", "by_level")) > _MOST_LINES:
            text = f"The average {what}. They are too many to show, and are in {view.source('effects_by')}."
            tables.append(Paragraph(text, "note"))
            continue
        tables.append(_table(view, own, f"Average {what}"))
        if (name, by) in told:
            pages = effect_charts(view, own, partial(_chart_row, view), "level", "alternative", "by_level")
            key, alt = f"{view.name}-interaction-{number}", f"Points with intervals for the average {what}."
            blocks += figures(key, pages, f"Average {what}.", alt)
    return blocks + folded("Effects within levels, as numbers", tables)


def _heading(view: View, row: Row) -> str:
    return f"With {contrast_of(view, row)}" + (f", of {row['alternative']}" if row["alternative"] else "")


def _place(view: View, row: Row) -> str:
    is_bare = row["by_kind"] == "value" or not any(map(str.isalpha, row["by_level"]))
    return f"{view.results.label(row['by'])} = {row['by_level']}" if is_bare else str(row["by_level"])


def _chart_row(view: View, row: Row, marks: list[Mark]) -> ChartRow:
    return ChartRow(_place(view, row), _heading(view, row), marks)


def _table(view: View, rows: list[Row], caption: str) -> Table:
    keys = ("term", "level", "by", "outcome", "alternative", "groups")
    tests, lines = grouped(view.table("effect_tests"), *keys), []
    for own in grouped(rows, "level", "alternative").values():
        lines.append(line(_heading(view, own[0]), style="group"))
        for cells in grouped(own, "by_level").values():
            lines.append(line(cells[0]["by_level"], *effect_cells(view, cells), style="indent"))
        found = [tests[tuple(row[key] for key in keys)][0]["p_value"] for row in cells]
        lines.append(line("Test that they differ, p", *map(p_cell, found), style="indent"))
    over = "Each is averaged over the rows of its own level, so they can also differ because those rows do."
    if rows[0]["by_kind"] == "value":
        over = (
            "All rows are stood at each value: the quartiles, or where those coincide, values further out. The test "
            "compares the outer two."
        )
    notes = [f"{'In percentage points, with' if view.kind.has_categories else 'With'} {view.level}s. {over}"]
    if is_searched(view, rows[0]["term"]) or is_searched(view, rows[0]["by"]):
        notes.append("The intervals and tests do not allow for the search.")
    header = [line(view.results.label(rows[0]["by"]), *map(view.outcome_name, grouped(rows, "outcome")))]
    return Table(caption, header, lines, notes, [view.source("effects_by"), view.source("effect_tests")])
