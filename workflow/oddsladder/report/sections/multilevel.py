"""The random part of a multilevel model."""

from itertools import pairwise

from oddsladder.core.markers import INTERCEPT, RESIDUAL
from oddsladder.core.text import series
from oddsladder.report import numbers
from oddsladder.report.cells import TEST_HEADS, error_cell, estimate_cell, number_cell, test_cells
from oddsladder.report.document import Block, Cell, Line, Paragraph, Table, folded, line
from oddsladder.report.figures.panels import Estimate, ranked_chart
from oddsladder.report.model_view import View
from oddsladder.report.sections.paging import figures
from oddsladder.results.folder import grouped
from oddsladder.results.tables import Row

_MOST_GROUPS_DRAWN, _PANELS_PER_PAGE = 150, 6


def method_phrase(random: Row) -> str:
    return {
        "ml": "maximum likelihood",
        "reml": "restricted maximum likelihood (REML)",
        "laplace": "maximum likelihood with Laplace’s approximation",
        "quadrature": f"maximum likelihood with {random['points']}-point adaptive Gauss-Hermite quadrature",
    }[random["method"]]


def structure_paragraphs(view: View) -> list[Block]:
    if not (random := view.fit["random"]):
        return []
    unit = "cases" if view.fit["cases"] else "rows"
    sizes = []
    for each in reversed(random["levels"]):
        groups = f"{numbers.count(each['groups'])} groups of {view.results.label(each['group'])}"
        span = f"{numbers.count(each['smallest'])} to {numbers.count(each['largest'])} {unit} each, "
        sizes.append(f"{groups} ({span if each['largest'] else ''}{numbers.fixed(each['mean'], 1)} on average)")
    text = f"The sample lies in {(', crossed with ' if random.get('crossed') else ', within ').join(sizes)}."
    for outer, inner in pairwise(random["levels"]):
        if inner["shares_ids"]:
            name, around = (view.results.label(each["group"]) for each in (inner, outer))
            text += f" The same value of {name} in two groups of {around} is read as two groups: they are nested."
    if view.exists:
        text += f" The fit is by {method_phrase(random)}."
        if view.kind.outcome != "numbers":
            text += " Its ratios and coefficients compare rows of the same group."
    unsettled = (
        "More quadrature points were too costly to try, so the last digits may change with them. Set “points” to check."
    )
    return [Paragraph(text), *([Paragraph(unsettled, "note")] if not random["settled"] else [])]


def _effect_name(view: View, row: Row, prefix: str = "") -> str:
    term, level, equation = row[prefix.rstrip("_") or "term"], row[f"{prefix}level"], row[f"{prefix}equation"]
    name = "intercept" if term == INTERCEPT else f"slope of {view.column_label(term, level)}"
    return f"{name} ({view.equation_name(equation)})" if equation else name


def _numbers(row: Row) -> list[Cell]:
    return [
        estimate_cell(row, False),
        error_cell(row),
        Cell(numbers.interval(row)),
    ]


def random_blocks(view: View) -> list[Block]:
    if not view.table("variances"):
        return []
    more = folded("Tests of the levels, and coverage intervals", _tests_table(view) + _coverage_table(view))
    return [_variances_table(view), *_partition(view), *_caterpillars(view), *more]


def _variances_table(view: View) -> Table:
    lines: list[Line] = []
    correlations = grouped(view.table("correlations"), "group")
    for group, rows in grouped(view.table("variances"), "group").items():
        if group == RESIDUAL:
            lines.append(line("Residual variance", *_numbers(rows[0]), style="total"))
            continue
        lines.append(line(view.results.label(group), style="group"))
        for kind, own in (("Covariance", rows), ("Correlation", correlations.get(group, []))):
            for row in own:
                name = f"{kind if row['with'] else 'Variance'} of {_effect_name(view, row)}"
                name += f" and {_effect_name(view, row, 'with_')}" if row["with"] else ""
                lines.append(line(name, *_numbers(row), style="indent"))
    notes = [
        (
            "Intervals are made on the log scale for variances, and on Fisher’s for correlations. One on its "
            "boundary has none."
        )
    ]
    sources = [view.source("variances"), *([view.source("correlations")] if correlations else [])]
    return Table(f"Random effects of the {view.title}", [line("", "Estimate", "SE", view.level)], lines, notes, sources)


def _partition(view: View) -> list[Block]:
    every = grouped(view.table("partition"), "group", "equation")
    levels = {key: own for key, own in every.items() if own[0]["estimate"] is not None}
    if not levels:
        return []
    names = {key: view.results.label(key[0]) + (f" ({view.equation_name(key[1])})" if key[1] else "") for key in levels}
    lines = [line(names[key], *(cell for row in own for cell in _numbers(row)[::2])) for key, own in levels.items()]
    scale = {"numbers": "", "counts": " on the log scale"}.get(view.kind.outcome, " on the latent scale")
    shares = series(
        f"{numbers.percent(own[0]['estimate'])} lies between groups of {names[key]}" for key, own in levels.items()
    )
    note = (
        "VPC: the level's share of the unexplained variance. ICC: the correlation between two rows of one group, "
        "which adds the levels above. With random slopes, variances are averaged over the rows."
    )
    heads = ["Level", "VPC", view.level, "ICC", view.level]
    table = view.shown("partition", f"Variance partition of the {view.title}", heads, lines, note)
    return [Paragraph(f"Of the variation that the predictors leave{scale}, {shares}."), *table]


def _tests_table(view: View) -> list[Block]:
    names, rows = {"level": "All effects", "slopes": "Random slopes"}, view.table("level_tests")
    lines = [line(f"{names[row['without']]} of {view.results.label(row['group'])}", *test_cells(row)) for row in rows]
    note = (
        "Zero is a variance's boundary, so p-values are from an equal mixture of chi-squares on df and df − 1. That "
        "is exact for one added effect, and cautious for several."
    )
    caption = f"Likelihood-ratio tests of the levels: {view.title}"
    return view.shown("level_tests", caption, ["Left out", *TEST_HEADS], lines, note)


def _coverage_table(view: View) -> list[Block]:
    lines = []
    for row in view.table("coverage"):
        ends, precision = (row[key] for key in ("centre", "low", "high")), (row["high"] - row["low"]) / 10
        cells = (number_cell(end, numbers.number(end, precision)) for end in ends)
        lines.append(line(view.results.label(row["group"]), _effect_name(view, row), *cells))
    note = (
        f"The range expected to hold the middle {view.confidence} of groups: around the fixed slope, "
        "or as departures from zero. It is not a confidence interval."
    )
    heads = ["Level", "Effect", "Centre", "From", "To"]
    return view.shown("coverage", f"Coverage intervals of the {view.title}", heads, lines, note, labels=2)


def _caterpillars(view: View) -> list[Block]:
    panels, is_thinned = [], False
    for (group, *_), rows in grouped(view.table("group_effects"), "group", "term", "level", "equation").items():
        ranked = sorted(rows, key=lambda row: row["estimate"])
        shown = min(len(ranked), _MOST_GROUPS_DRAWN)
        is_thinned |= shown < len(ranked)
        ranks = [step * (len(ranked) - 1) // (shown - 1) for step in range(shown)]
        points: list[Estimate] = [
            (rank + 1, ranked[rank]["estimate"], ranked[rank]["conf_low"], ranked[rank]["conf_high"]) for rank in ranks
        ]
        panels.append((f"Rank of {view.results.label(group)}: {_effect_name(view, rows[0])}", points))
    pages = [
        ranked_chart(panels[first : first + _PANELS_PER_PAGE]) for first in range(0, len(panels), _PANELS_PER_PAGE)
    ]
    caption = f"Predicted group effects of the {view.title}, in rank order, with {view.level}s."
    if is_thinned:
        caption += f" Where there are more than {_MOST_GROUPS_DRAWN} groups, evenly spaced ranks are drawn."
    alt = "Caterpillar plots: each group's predicted effect with its interval, from lowest to highest."
    return figures(f"{view.name}-caterpillar", pages, f"{caption} All are in {view.source('group_effects')}.", alt)
