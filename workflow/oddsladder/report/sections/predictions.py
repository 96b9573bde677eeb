"""What a model predicts: profiles, curves and average marginal effects."""

from collections.abc import Callable
from functools import partial

from oddsladder.core.markers import AT_MEANS
from oddsladder.core.text import series
from oddsladder.report import numbers
from oddsladder.report.document import Block, Cell, Paragraph, folded, line
from oddsladder.report.figures.canvas import BLUE, Canvas, page_width
from oddsladder.report.figures.panels import Estimate, Panel, curve_chart
from oddsladder.report.figures.rows import ChartRow, Mark, interval_chart, share_chart
from oddsladder.report.model_view import View
from oddsladder.report.points import contrast_of
from oddsladder.report.readings import way_of, with_many_slopes
from oddsladder.report.sections.estimates import chart_row, mark
from oddsladder.report.sections.paging import figures
from oddsladder.results.folder import grouped
from oddsladder.results.tables import AVERAGED, MEDIAN, Row
from oddsladder.results.verdicts import is_clear

_PANELS, _MOST_CURVES = 4, 5
_GROUPS = {MEDIAN: ", for a median group", AVERAGED: ", averaged over groups", "": ""}


def drawn_rows(view: View, table: str) -> tuple[list[Row], str]:
    """The rows that figures show: averaged over any groups, and for a count its mean."""
    kind, rows = next(reversed(grouped(view.table(table), "groups").items()), ("", []))
    return [row for row in rows if view.kind.has_categories or row["outcome"] == view.fit["outcomes"][0]], _GROUPS[kind]


def _moved(view: View, row: Row) -> str:
    return view.label(row["term"]) + (f" of {row['alternative']}" if row["alternative"] else "")


def prediction_blocks(view: View) -> list[Block]:
    kinds = grouped(view.table("predictions"), "groups")
    tables = [table for kind, rows in kinds.items() for table in _profile_table(view, kind, rows)]
    return _curve_figures(view) + tables if tables else []


def _profile_table(view: View, kind: str, rows: list[Row]) -> list[Block]:
    lines = []
    for profile, own in grouped(numbers.aligned(rows), "profile").items():
        cells = [Cell(numbers.estimate(row), numbers.interval(row), row["estimate"]) for row in own]
        name = "All predictors at their means" if profile == AT_MEANS else profile
        lines.append(
            line(name, *([Cell(f"No prediction. {own[0]['reason']}", span=len(own))] if own[0]["reason"] else cells))
        )
    what = "probabilities" if view.kind.has_categories else "values"
    note = f"With {view.level}s by the delta method. Variables that a profile leaves out stand at their means."
    caption = f"Predicted {what} of {view.outcome}{_GROUPS[kind]}: {view.title}"
    return view.shown("predictions", caption, ["Profile", *map(view.outcome_name, view.outcomes)], lines, note)


def _points(rows: list[Row]) -> list[Estimate]:
    return [(row["value"], row["estimate"], row["conf_low"], row["conf_high"]) for row in rows]


def _curve_figures(view: View) -> list[Block]:
    rows, groups = drawn_rows(view, "curves")
    is_categorical, outcomes = view.kind.has_categories, list(grouped(rows, "outcome"))
    is_whole = is_categorical and outcomes == view.fit["outcomes"]
    palette = {each: (view.whole if is_whole else view).colours[each] for each in outcomes}
    is_stacked = is_whole and len(outcomes) > _MOST_CURVES
    panels, steps = [], []
    for own in grouped(rows, "term", "alternative").values():
        title = _moved(view, own[0])
        if not own[0]["level"]:
            curves = grouped(own, "outcome")
            shown = list(curves)[view.kind.is_two_level :]
            panels.append(Panel(title, [(palette[each], _points(curves[each])) for each in shown]))
            continue
        for level, cells in grouped(own, "level").items():
            known = [cell for cell in cells if cell["estimate"] is not None]
            if is_whole:
                steps.append(ChartRow(level, title, shares=[cell["estimate"] for cell in known]))
                continue
            colours = palette if is_categorical else dict.fromkeys(palette, BLUE)
            marks = [Mark(row["estimate"], row["conf_low"], row["conf_high"], colours[row["outcome"]]) for row in known]
            steps.append(ChartRow(level, title, marks))
    what = f"Predicted {'probabilities' if is_categorical else 'mean'} of {view.outcome}"
    legend = list(palette.items()) if is_categorical else []
    y_title = "Predicted probability" if is_categorical else "Predicted mean"
    ending = f"{groups}, with the other predictors at their means: {view.title}."
    gaps = " A curve stops where the lines cross." if any(row["reason"] and not row["level"] for row in rows) else ""
    bands = "The levels are stacked, the first at the bottom." if is_stacked else f"Bands are {view.level}s."
    curve_pages = curve_chart(
        panels, legend[view.kind.is_two_level :], y_title, view.kind.outcome != "numbers", is_stacked
    )
    step_pages = (
        share_chart(steps, legend, y_title, "no prediction: the lines cross here")
        if is_whole
        else interval_chart(steps, f"{y_title}, with {view.level}", legend=legend, null=None)
    )
    of_curves = f"Curves of the {numbers.mid_sentence(what)} over {series(panel.x_title for panel in panels)}."
    of_steps = f"{what} at each level of {series(dict.fromkeys(row.group for row in steps))}."
    drawn = figures(f"{view.name}-curves", curve_pages, f"{what}{ending} {bands}{gaps}", of_curves)
    return drawn + figures(f"{view.name}-predicted", step_pages, f"{what} by level{ending}", of_steps)


def effect_blocks(view: View) -> list[Block]:
    rows = view.table("effects")
    if not rows:
        return []
    tables = [table for kind, own in grouped(rows, "groups").items() for table in _effects_table(view, kind, own)]
    return [
        *_effects_reading(view.whole),
        *_effects_figures(view),
        *folded("Average marginal effects, as numbers", tables),
    ]


def _by_move(rows: list[Row]) -> list[Row]:
    """An attribute's alternatives are shown like a factor's levels."""
    return [
        row | {"level": ", ".join(filter(None, (row["level"], row["alternative"] and f"of {row['alternative']}")))}
        for row in rows
    ]


def _effects_reading(view: View) -> list[Block]:
    interacting = grouped(view.table("effects_by"), "term")  # whose average may hide opposite effects
    many, rows = with_many_slopes(view), list[Row]()
    unsettled = many - {slope[:2] for slope in view.clear_slopes}
    for (term, level, _), own in grouped(drawn_rows(view, "effects")[0], "term", "level", "alternative").items():
        if own[0]["kind"] == "change" and term not in interacting and (term, level) not in unsettled:
            rows += view.clear(own) if (term, level) in many else filter(is_clear, own)
    if not rows or not view.kind.has_categories:
        return []
    row = max(rows, key=lambda each: (round(abs(each["estimate"]), 9), each["outcome"] == view.fit["outcomes"][-1]))
    change = contrast_of(view, row) + (f", as an attribute of {row['alternative']}" if row["alternative"] else "")
    return [
        Paragraph(
            f"Among the categorical predictors{' outside the interactions' if interacting else ''}, the largest clear "
            f"difference is for {change}: "
            "the probability of "
            f"“{row['outcome']}” is on average {numbers.fixed(100 * abs(row['estimate']), 1)} percentage points "
            f"{way_of(row)}."
        )
    ]


def effect_cells(view: View, own: list[Row]) -> list[Cell]:
    times, least = (100, 1) if view.kind.has_categories else (1, 3)
    if own[0]["reason"]:
        return [Cell(own[0]["reason"], span=len(own))]
    return [
        Cell(
            numbers.estimate(row, times=times, least=least),
            numbers.interval(row, times=times, least=least),
            row["estimate"] and row["estimate"] * times,
            is_strong=is_clear(row),
        )
        for row in own
    ]


def _effects_table(view: View, kind: str, rows: list[Row]) -> list[Block]:
    unit = "In percentage points, with" if view.kind.has_categories else "With"
    note = (
        f"{unit} {view.level}s. The average change from the reference level, or from 0 to 1; otherwise the average "
        "derivative, per unit."
    )
    caption = f"Average marginal effects on {view.outcome}{_GROUPS[kind]}: {view.title}"
    lines = view.term_lines(_by_move(numbers.aligned(rows)), partial(effect_cells, view), len(view.outcomes))
    return view.shown("effects", caption, ["Predictor", *map(view.outcome_name, view.outcomes)], lines, note)


def effect_charts(
    view: View, rows: list[Row], labelled: Callable[[Row, list[Mark]], ChartRow], *keys: str
) -> list[Canvas]:
    """A panel for each outcome, and a line for each combination of the keys."""
    every = list(grouped(rows, "outcome"))
    outcomes, times = every[view.kind.is_two_level :], 100 if view.kind.has_categories else 1
    axis = f"Change in {'probability, percentage points' if times == 100 else 'the mean'}, with {view.level}"
    pages, parts = [], -(-len(outcomes) // min(_PANELS, int(page_width() / 110)))
    for part in range(parts):
        shown, chart = outcomes[part * len(outcomes) // parts : (part + 1) * len(outcomes) // parts], []
        for own in grouped(rows, *keys).values():
            marks = []
            for row in (row for row in own if row["outcome"] in shown):
                marks += mark(row, view.colours[row["outcome"]], shown.index(row["outcome"]), times)
            chart.append(labelled(own[0], marks))
        pages += interval_chart(chart, axis, shown if times == 100 else [""])
    return pages


def _effects_figures(view: View) -> list[Block]:
    rows, groups = drawn_rows(view, "effects")
    outcomes = list(grouped(rows, "outcome"))[view.kind.is_two_level :]
    pages = effect_charts(
        view, _by_move(rows), lambda row, marks: chart_row(view, row["term"], row["level"], marks), "term", "level"
    )
    caption = (
        f"Average marginal effects on {view.outcome}{groups}: {view.title}. For a numeric predictor they are per unit."
    )
    names = series(map(view.outcome_name, outcomes))
    alt = f"Points with intervals for each predictor's average marginal effect on {names}."
    return figures(f"{view.name}-effects", pages, caption, alt)
