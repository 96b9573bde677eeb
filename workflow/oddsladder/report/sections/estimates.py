"""A model's coefficients, as a table and as a figure."""

from collections.abc import Callable
from dataclasses import replace

from oddsladder.core.markers import CUT
from oddsladder.core.text import series
from oddsladder.report import numbers
from oddsladder.report.cells import TEST_HEADS, error_cell, estimate_cell, interval_cell, p_cell, test_cells
from oddsladder.report.document import Block, Cell, Line, Table, folded, line
from oddsladder.report.figures.canvas import BLUE, MUTED, RULE, colours
from oddsladder.report.figures.rows import ChartRow, Mark, interval_chart
from oddsladder.report.model_view import CONSTANTS, View
from oddsladder.report.sections.paging import figures
from oddsladder.results.folder import grouped
from oddsladder.results.tables import Row
from oddsladder.results.verdicts import allowing_for_search, is_clear

_SHORT_NAMES = {"odds ratio": "OR", "rate ratio": "Ratio", "risk ratio": "RR", "relative risk ratio": "RRR"}


def _is_wide(view: View) -> bool:
    """Whether each predictor has a slope in each of several equations."""
    return view.kind.has_splits or (view.kind.outcome == "nominal" and not view.kind.has_cases)


def _coefficient_cells(row: Row) -> list[Cell]:
    return [estimate_cell(row, False), error_cell(row)]


def _p_cell(row: Row) -> Cell:
    return Cell() if row["p_value"] is None else p_cell(row["p_value"])


def estimate_tables(view: View) -> list[Block]:
    if not _is_wide(view):
        return [_long_table(view)]
    return [
        _wide_table(view),
        *_searched_table(view),
        *folded("Coefficients, standard errors and p-values", [_long_table(view)]),
    ]


def _searched_table(view: View) -> list[Block]:
    lines = []
    for row in numbers.aligned(view.slopes):
        if row["searched_low"] is not None and view.has_ratio(row["term"]):
            names = view.column_label(row["term"], row["level"]), view.equation_name(row["equation"])
            intervals = (interval_cell(each, view.as_ratio) for each in (row, allowing_for_search(row)))
            lines.append(line(*names, estimate_cell(row, view.as_ratio), *intervals))
    heads = ["Slope", "Split", numbers.sentence(view.measure), f"Plain {view.level}", "Allowing for the search"]
    note = (
        "These slopes were freed because they looked unequal, so their plain intervals and p-values overstate the "
        "evidence. The text and the figure rest on the last column."
    )
    caption = f"Slopes that the search freed in the {view.title}"
    return view.shown("coefficients", caption, heads, lines, note, labels=2)


def _long_table(view: View) -> Table:
    crude = {(row["term"], row["level"]): row for row in numbers.aligned(view.table("crude"))}
    short = _SHORT_NAMES.get(view.measure, numbers.sentence(view.measure))

    def cells(rows: list[Row]) -> list[Cell]:
        row, is_slope = rows[0], view.has_ratio(rows[0]["term"])
        found = [Cell(), Cell()] if crude else []
        if is_slope and (alone := crude.get((row["term"], row["level"]))):
            found = [estimate_cell(alone, view.as_ratio), Cell(numbers.interval(alone, view.as_ratio))]
        if not view.as_ratio:
            return [*found, *_coefficient_cells(row), Cell(numbers.interval(row)), _p_cell(row)]
        value, error = _coefficient_cells(row)
        if not is_slope:  # it has no ratio, so its interval stands under the coefficient
            return [*found, Cell(), Cell(), replace(value, detail=numbers.interval(row)), error, _p_cell(row)]
        return [*found, estimate_cell(row, True), Cell(numbers.interval(row, True)), value, error, _p_cell(row)]

    heads = [short, view.level, "Coefficient", "SE", "p"] if view.as_ratio else ["Coefficient", "SE", view.level, "p"]
    header = [line("Predictor", *heads)]
    if crude:
        header = [
            line("", Cell("Crude", span=2), Cell("Adjusted", span=len(heads))),
            line("Predictor", short, view.level, *heads),
        ]
    lines = _equation_lines(view, cells, len(heads) + 2 * bool(crude))
    notes = ["Crude: each predictor alone, on the same rows."] if crude else []
    if any(row["searched_low"] is not None for row in view.slopes):
        notes.append("The intervals and p-values of freed slopes do not allow for the search.")
    if any(row["equation"] == "zero" for row in view.slopes) and view.kind.outcome == "counts":
        notes.append("Ratios are rate ratios in the count part, and odds ratios of a zero in the zero part.")
    sources = [view.source("coefficients"), *([view.source("crude")] if crude else []), f"models/{view.name}/fit.json"]
    caption = f"{numbers.sentence(view.title)} of {view.outcome}" + (": coefficients" if _is_wide(view) else "")
    return Table(caption, header, lines, notes + view.footer(), sources)


def _equation_lines(view: View, cells: Callable[[list[Row]], list[Cell]], width: int) -> list[Line]:
    rows, lines = numbers.aligned(view.table("coefficients")), []
    cuts = [row for row in rows if row["term"] == CUT]
    equations = grouped((row for row in rows if row["term"] != CUT), "equation")
    for equation, own in equations.items():
        if len(equations) > 1:
            lines.append(line(Cell(view.equation_name(equation) or "Location", span=width + 1), style="total"))
        lines += view.term_lines(own, cells, width)
    if cuts:
        outcomes = view.fit["outcomes"]
        lines.append(line("Cuts", style="group"))
        lines += [
            line(f"{row['equation']} | {following}", *cells([row | {"p_value": None}]), style="indent")
            for row, following in zip(cuts, outcomes[1:], strict=True)
        ]
    return lines


def _wide_table(view: View) -> Table:
    rows = numbers.aligned(view.table("coefficients"))
    equations = list(grouped(rows, "equation"))

    def cells(own: list[Row]) -> list[Cell]:
        as_ratio = view.as_ratio and view.has_ratio(own[0]["term"])
        if own[0]["slope"] == "parallel":
            return [estimate_cell(own[0], as_ratio, True, len(equations))]
        by_equation = {row["equation"]: row for row in own}
        found = [
            estimate_cell(by_equation[each], as_ratio, True) if each in by_equation else Cell("left out")
            for each in equations
        ]
        return [Cell(cell.text, cell.detail, cell.value) for cell in found] if own[0]["term"] in CONSTANTS else found

    lines = view.term_lines([row for row in rows if row["term"] not in CONSTANTS], cells, len(equations))
    constants = cells([row for row in rows if row["term"] in CONSTANTS])
    lines.append(line("Intercept (log odds)" if view.as_ratio else "Intercept", *constants, style="total"))
    key = (
        f"{numbers.sentence(view.measure)}s with {view.level}s; bold where the interval leaves out "
        f"{int(view.as_ratio)}."
    )
    if any(row["slope"] == "parallel" for row in rows):
        key += " A single number across the columns is a parallel slope."
    if view.as_ratio and not all(view.has_ratio(row["term"]) for row in view.slopes):
        key += " A spline's parts are coefficients, not ratios."
    header = [line("Predictor", *map(view.equation_name, equations))]
    sources = [view.source("coefficients"), f"models/{view.name}/fit.json"]
    return Table(f"{numbers.sentence(view.title)} of {view.outcome}", header, lines, [key, *view.footer()], sources)


def term_tests_table(view: View) -> list[Block]:
    rows = view.table("term_tests")
    has_parts = len({row["equation"] for row in rows}) > 1
    parts = [f" ({row['equation']})" if has_parts and row["equation"] else "" for row in rows]
    lines = [line(view.label(row["term"]) + part, *test_cells(row)) for row, part in zip(rows, parts, strict=True)]
    note = "Each tests that all of the term's coefficients, in every equation, are zero."
    return view.shown("term_tests", f"Wald tests of whole terms: {view.title}", ["Term", *TEST_HEADS], lines, note)


def mark(row: Row, colour: str, panel: int = 0, times: float = 1) -> list[Mark]:
    if row["estimate"] is None:
        return []
    low, high = (None if row[key] is None else row[key] * times for key in ("conf_low", "conf_high"))
    return [Mark(row["estimate"] * times, low, high, colour, panel, is_clear(row))]


def chart_row(view: View, term: str, level: str, marks: list[Mark], guide: Mark | None = None) -> ChartRow:
    reference = view.terms.get(term, {}).get("reference")
    group = view.label(term) + (f" (against {reference})" if reference is not None else "")
    return ChartRow(level, group, marks, guide=guide) if level else ChartRow(view.label(term), "", marks, guide=guide)


def _palette(view: View, is_by_split: bool) -> dict[str, str]:
    """A colour for each equation, where a predictor has several slopes."""
    equations = list(grouped(view.slopes, "equation"))
    if len(equations) < 2 or (view.kind.has_splits and not is_by_split):
        return {}
    if view.fit["base"] is not None:
        return {each: view.colours.get(each, MUTED) for each in equations}
    return dict(zip(equations, colours(len(equations), is_by_split), strict=True))


def estimates_figure(view: View, parallel: View | None) -> list[Block]:
    """A forest plot, in which slopes that differ by split stand against the ordered model's one slope."""
    is_by_split = any(row["slope"] == "free" for row in view.slopes)
    palette = _palette(view, is_by_split)
    guides = (
        {(row["term"], row["level"]): mark(row, RULE)[0] for row in parallel.slopes} if parallel and is_by_split else {}
    )
    rows = []
    drawn = [row for row in view.concluding_slopes if view.has_ratio(row["term"])]
    for (term, level), own in grouped(drawn, "term", "level").items():
        if own[0]["slope"] == "parallel":
            marks = mark(own[0], MUTED if is_by_split else BLUE)
        else:
            marks = [
                each for row in own for each in mark(row, palette.get(row["equation"], MUTED if palette else BLUE))
            ]
        rows.append(chart_row(view, term, level, marks, guides.get((term, level))))
    legend = [(view.equation_name(equation) or "Location", colour) for equation, colour in palette.items()]
    if is_by_split and any(row["slope"] == "parallel" for row in view.slopes):
        legend.append(("Parallel: one slope for all splits", MUTED))
    if guides:
        legend.append(("Ordered model", RULE))
    measure = "Ratio" if view.kind.outcome == "counts" and palette else numbers.sentence(view.measure)
    axis = f"{measure}{' (log scale)' if view.as_ratio else ''}, with {view.level}"
    charts = interval_chart(rows, axis, legend=legend, is_log=view.as_ratio)
    what = "Slopes by split" if is_by_split else f"{measure}s"
    caption = f"{what} in the {view.title}. A hollow point's interval covers {int(view.as_ratio)}."
    if guides:
        caption += " The grey band is the ordered model's single slope, with its interval."
    clear = [view.column_label(*key) for key, own in grouped(drawn, "term", "level").items() if any(map(is_clear, own))]
    alt = (
        f"{what} with intervals, one row for each predictor. An interval leaves out {int(view.as_ratio)} for "
        f"{series(clear) or 'none of them'}."
    )
    return figures(f"{view.name}-{'slopes-by-split' if is_by_split else 'forest'}", charts, caption, alt)
