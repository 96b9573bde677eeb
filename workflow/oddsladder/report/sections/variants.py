"""The findings across subgroups, other outcomes and sensitivity analyses: a table, a forest plot and tests."""

import math

from oddsladder.core.text import series
from oddsladder.report import numbers
from oddsladder.report.cells import TEST_HEADS, count_cell, p_cell, test_cells
from oddsladder.report.document import Block, Bullets, Cell, Line, Paragraph, Section, Table, folded, line
from oddsladder.report.figures.canvas import BLUE, INK, RULE
from oddsladder.report.figures.rows import ChartRow, interval_chart
from oddsladder.report.model_view import View
from oddsladder.report.points import scale_of
from oddsladder.report.sections.estimates import mark
from oddsladder.report.sections.paging import figures
from oddsladder.report.variant_readings import subgroup_tests, test_of, variant_readings
from oddsladder.report.variant_view import Compared, Quantity, groups_of, measure_of, quantities_of, reported_view
from oddsladder.results.folder import Results
from oddsladder.results.verdicts import is_clear

_COLUMNS = 4
_HEADINGS = {"subgroup": "Subgroups", "outcome": "Other outcomes", "sensitivity": "Sensitivity analyses"}
_SOURCE = "comparison/variants.csv"


def variants_section(results: Results, outcome: str) -> list[Section]:
    if not results.variants:
        return []
    kinds = [
        heading.lower() for kind, heading in _HEADINGS.items() if any(each["kind"] == kind for each in results.variants)
    ]
    opening = (
        "Each is the analysis again with one change, on its own rows. Its full results are under variants/ in the "
        "results folder."
    )
    blocks: list[Block] = [Paragraph(opening)]
    if (main := reported_view(results, outcome)) is None:
        blocks.append(Paragraph(f"The main analysis has no findings to set them against; see {_SOURCE}.", "note"))
    else:
        blocks += _comparison(main)
    return [Section("variants", numbers.sentence(series(kinds)), blocks)]


def _comparison(main: View) -> list[Block]:
    quantities, groups, blocks = quantities_of(main), groups_of(main), list[Block]()
    if not main.results.study["focus"]:
        blocks.append(
            Paragraph("No “focus” is set, so the clearest predictors of the main analysis are shown.", "note")
        )
    if not quantities:
        blocks.append(
            Paragraph(f"No one estimate stands for the findings here; every coefficient is in {_SOURCE}.", "note")
        )
    if sentences := variant_readings(main):
        blocks.append(Bullets(sentences))
    for number, term in enumerate(dict.fromkeys(quantity.term for quantity in quantities), 1):
        own = [quantity for quantity in quantities if quantity.term == term]
        for first in range(0, len(own), _COLUMNS):
            part = "abc"[first // _COLUMNS] if len(own) > _COLUMNS else ""
            blocks += _forest(main, groups, own[first : first + _COLUMNS], f"variants-{number}{part}")
    blocks += [
        _table(main, groups, quantities[first : first + _COLUMNS]) for first in range(0, len(quantities) or 1, _COLUMNS)
    ]
    tests = [_tests_table(main, by) for kind, by in groups if kind == "subgroup" and subgroup_tests(main, by)]
    return blocks + folded("Tests that subgroups differ, for every term", tests)


def _heading(main: View, kind: str, by: str) -> str:
    return main.results.label(by) if by else _HEADINGS[kind]


def _forest(
    main: View, groups: dict[tuple[str, str], list[Compared]], quantities: list[Quantity], key: str
) -> list[Block]:
    first, whole = quantities[0], Compared(main)
    times, is_log = scale_of(main)[0] if first.is_effect else 1, main.as_ratio and not first.is_effect
    guide = mark(whole.rows(first)[0], RULE, 0, times)[0] if len(quantities) == 1 else None

    def row(each: Compared, group: str) -> ChartRow:
        marks = [
            drawn
            for panel, quantity in enumerate(quantities)
            for own in (each.rows(quantity) if each.is_on_scale(quantity) else ())
            for drawn in mark(own, BLUE if each.variant else INK, panel, times)
        ]
        return ChartRow(f"{each.label} (n = {numbers.count(each.size)})", group, marks, guide=guide)

    rows = [row(whole, ""), *(row(each, _heading(main, *key)) for key, own in groups.items() for each in own)]
    measure = measure_of(main, first).rstrip(",")
    axis = f"{numbers.sentence(measure)}{' (log scale)' if is_log else ''}, with {main.level}"
    panels = [quantity.name for quantity in quantities] if len(quantities) > 1 else [""]
    subject = first.name if len(quantities) == 1 else main.label(first.term)
    if (reference := main.terms.get(first.term, {}).get("reference")) and not first.is_effect:
        subject += f", against “{reference}”,"
    caption = (
        f"The {measure} for {subject} in each variant of the {main.title}. A hollow point's interval covers "
        f"{int(is_log)}."
    )
    caption += " The grey band is the main analysis's interval." if guide else ""
    if any(len(each.rows(quantity)) > 1 for own in groups.values() for each in own for quantity in quantities):
        caption += " Several points in a line are a slope that differs by split, lowest split first."
    alt = f"A forest plot of the {measure} for {subject}, with a line for each variant."
    return figures(key, interval_chart(rows, axis, panels, is_log=is_log), caption, alt)


def _cell(each: Compared, quantity: Quantity) -> Cell:
    if (effect := each.standing_for(quantity)) != quantity and each.view and each.rows(effect):
        cell = _cell(each, effect)
        return Cell(cell.text, f"{measure_of(each.view, effect).rstrip(',')}: {cell.detail}", is_strong=cell.is_strong)
    rows = each.rows(quantity)
    if len(rows) != 1 or each.view is None:
        several = " / ".join(each.number(quantity, row) + ("*" if is_clear(row) else "") for row in rows)
        return Cell(several, "by equation") if rows else Cell(numbers.NONE)
    value = rows[0]["estimate"]
    if quantity.is_effect:
        value *= scale_of(each.view)[0]
    elif each.view.as_ratio:
        value = math.exp(min(value, 700))
    return Cell(each.number(quantity, rows[0]), each.interval(quantity, rows[0]), value, is_strong=is_clear(rows[0]))


def _line(each: Compared, quantities: list[Quantity]) -> Line:
    size, view, main = count_cell(each.size), each.view, each.main
    if view is None:
        return line(
            each.label, size, Cell(f"No estimate. {each.why_not}", span=max(len(quantities), 1)), style="indent"
        )
    is_other = view.listed != main.listed or view.fit["title"] != main.fit["title"]
    remarks = [f"{view.title}, {view.measure}s"] if is_other else []
    if view.kind.has_categories and view.fit["outcomes"][-1] != main.fit["outcomes"][-1] and not view.fit["base"]:
        remarks.append(f"towards “{view.fit['outcomes'][-1]}”")
    cells = [_cell(each, quantity) for quantity in quantities] or [Cell()]
    return line(Cell(each.label, "; ".join(remarks)), size, *cells, style="indent" if each.variant else "")


def _table(main: View, groups: dict[tuple[str, str], list[Compared]], quantities: list[Quantity]) -> Table:
    lines = [_line(Compared(main), quantities)]
    for (kind, by), own in groups.items():
        lines += [line(_heading(main, kind, by), style="group"), *(_line(each, quantities) for each in own)]
        if subgroup_tests(main, by) and quantities:
            found = [(test_of(main, by, quantity.term) or {}).get("p_value") for quantity in quantities]
            lines.append(
                line(
                    "Test that the term differs, p",
                    "",
                    *map(p_cell, found),
                    style="indent",
                )
            )
    notes = [
        f"With {main.level}s. Bold or *: the interval leaves out no association. A dash: the variant has no estimate "
        "of the "
        "same contrast, as when it lacks a level or codes the outcome otherwise."
    ]
    if any(kind == "subgroup" for kind, _ in groups):
        notes.append("Judge a difference between subgroups by the test, and not by which intervals are bold.")
    heads = [Cell(quantity.name, measure_of(main, quantity).rstrip(",")) for quantity in quantities] or [Cell()]
    sources = [_SOURCE, *(["comparison/subgroup_tests.csv"] if any(by for _, by in groups) else [])]
    return Table(f"The {main.title} in each variant", [line("Variant", "n", *heads)], lines, notes, sources)


def _tests_table(main: View, by: str) -> Table:
    rows = subgroup_tests(main, by)
    lines = [line(main.label(row["term"]), count_cell(row["subgroups"]), *test_cells(row)) for row in rows]
    notes = [
        "Wald tests that all of a term's coefficients are the same in every subgroup that has a sound estimate. They "
        "are not "
        "adjusted for one another, so one in twenty is below 0.05 by chance."
    ]
    if main.fit.get("searched"):
        notes.append("For the tests, each subgroup has the slopes free that the main analysis has.")
    if main.as_ratio and main.kind.has_categories:
        notes.append("Ratios also differ where the outcome is simply more spread out in one subgroup.")
    caption = f"Tests that terms differ by {_heading(main, 'subgroup', by)}: {main.title}"
    return Table(caption, [line("Term", "Subgroups", *TEST_HEADS)], lines, notes, ["comparison/subgroup_tests.csv"])
