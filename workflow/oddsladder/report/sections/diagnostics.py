"""How well a model fits, and the extra tables of the nominal, count and linear families."""

import math
from dataclasses import replace

from oddsladder.core.limits import MANY_OUTCOMES
from oddsladder.core.markers import RESIDUAL
from oddsladder.report import numbers
from oddsladder.report.cells import (
    TEST_HEADS,
    count_cell,
    estimate_cell,
    interval_cell,
    number_cell,
    p_cell,
    percent_cell,
    test_cells,
)
from oddsladder.report.document import Block, Cell, Paragraph, Table, folded, line
from oddsladder.report.figures.panels import bar_chart
from oddsladder.report.model_view import View
from oddsladder.report.sections.paging import figures
from oddsladder.results.folder import grouped

_SHARES = ("observed_share", "predicted_share")


def classification_blocks(view: View) -> list[Block]:
    rows, shares = view.table("classification"), view.table("shares")
    if not rows:
        return []
    total = sum(row["count"] for row in rows)
    right = sum(row["count"] for row in rows if row["observed"] == row["predicted"]) / total
    commonest = max(shares, key=lambda row: row["observed_share"])
    lines = []
    for (observed, own), share in zip(grouped(rows, "observed").items(), shares, strict=True):
        counts = [replace(count_cell(row["count"]), is_strong=row["predicted"] == observed) for row in own]
        lines.append(line(observed, *counts, *(percent_cell(share[key]) for key in _SHARES)))
    outcomes = view.fit["outcomes"]
    header = [
        line("", Cell("Most likely class", span=len(outcomes)), Cell("Share", span=2)),
        line("Observed", *outcomes, "Observed", "Predicted"),
    ]
    text = (
        f"The most likely class is the observed one for {numbers.percent(right)} of the sample. The base rate, "
        "from always "
        f"choosing “{commonest['outcome']}”, is {numbers.percent(commonest['observed_share'])}."
    )
    notes = ["These are the rows that the model was fitted to, so new rows will tend to be classified less well."]
    if len(outcomes) > MANY_OUTCOMES:
        return [Paragraph(f"{text} {notes[0]} The table is in {view.source('classification')}.")]
    if view.fit["design"]["weight"]:
        notes.append("Counts are weighted, and scaled to the sample size.")
    sources = [view.source("classification"), view.source("shares")]
    return [Paragraph(text), Table(f"Classification by the {view.title}", header, lines, notes, sources)]


def rootogram_blocks(view: View) -> list[Block]:
    rows = view.table("shares")
    if view.kind.outcome != "counts" or not rows:
        return []
    roots = [[math.sqrt(view.fit["n"] * row[key]) for key in _SHARES] for row in rows]
    names = [*map(str, range(len(rows) - 1)), f"{len(rows) - 1}+"]
    bars = [(fitted - seen, fitted, fitted) for seen, fitted in roots]
    chart = bar_chart(bars, names, view.outcome, "Square root of the number of rows", ("Observed", "Predicted"))
    zeros = (
        f"Zeros are {numbers.percent(rows[0]['observed_share'])} of the sample, and the model predicts "
        f"{numbers.percent(rows[0]['predicted_share'])}."
    )
    caption = (
        f"Rootogram of the {view.title}. Bars hang from the predicted curve; one that passes below zero is a count "
        "that the model predicts too rarely."
    )
    return [
        Paragraph(zeros),
        *figures(f"{view.name}-rootogram", [chart], caption, f"Observed against predicted counts. {zeros}"),
    ]


def linear_blocks(view: View) -> list[Block]:
    measures = {row["measure"]: row["value"] for row in view.table("diagnostics")}
    if not measures:
        return []
    blocks = _anova_table(view)
    text = (
        f"The residuals have skewness {numbers.fixed(measures['skewness'])} and excess kurtosis "
        f"{numbers.fixed(measures['excess_kurtosis'])}; a normal distribution has 0 for both."
    )
    if "lowest_score" in measures:
        low, high = (numbers.count(measures[key]) for key in ("lowest_score", "highest_score"))
        reach = " to ".join(numbers.fixed(measures[key]) for key in ("lowest_prediction", "highest_prediction"))
        text = (
            f"This model treats the steps of the scale as equal, and its errors as normal. {text} The scale runs "
            f"from {low} to {high}; "
            f"predictions run from {reach}, and {numbers.percent(measures['share_predicted_off_scale'])} of them "
            "are off the scale. "
            "Normal errors of this size would put "
            f"{numbers.percent(measures['share_of_normal_errors_off_scale'])} of answers beyond its ends. "
            "An ordinal model needs neither assumption."
        )
    if not (rows := view.table("residuals")):
        return [*blocks, Paragraph(text)]
    names = [
        f"< {numbers.number(rows[0]['high'], least=1)}",
        *(numbers.number((row["low"] + row["high"]) / 2, measures["residual_sd"], 1) for row in rows[1:-1]),
        "",
    ]
    bars = [(0.0, 100 * row["observed_share"], 100 * row["normal_share"]) for row in rows]
    chart = bar_chart(bars, names, "Residual", "Percent of rows", ("Observed", "Normal distribution"))
    caption = (
        f"Residuals of the {view.title}{', from its fixed part' if view.fit['random'] else ''}, against a normal "
        "distribution."
    )
    return [
        *blocks,
        Paragraph(text),
        *figures(f"{view.name}-residuals", [chart], caption, "A histogram of the residuals under a normal curve."),
    ]


def _anova_table(view: View) -> list[Block]:
    lines = []
    for row in view.table("anova"):
        squares = [
            number_cell(row[key], numbers.number(row[key], least=2)) for key in ("sum_of_squares", "mean_square")
        ]
        test = [] if row["p_value"] is None else test_cells(row)[::2]
        name = "Residual" if row["term"] == RESIDUAL else view.label(row["term"])
        lines.append(line(name, numbers.count(row["df"]), *squares, *test))
    notes = ["Type II: each term after all others that do not contain it."]
    notes += filter(None, grouped(view.table("anova"), "reason"))
    heads = ["Source", "df", "Sum of squares", "Mean square", "F", "p"]
    return view.shown("anova", f"Analysis of variance of {view.outcome}", heads, lines, *notes)


def nominal_blocks(view: View) -> list[Block]:
    return [
        *folded("Every pairwise contrast", _contrasts_table(view)),
        *folded("Can two outcomes be merged?", _merges_table(view) if view.slopes else []),
        *folded("Independence of irrelevant alternatives", _omissions_blocks(view)),
    ]


def _contrasts_table(view: View) -> list[Block]:
    lines = []
    for (term, level), own in grouped(view.table("contrasts"), "term", "level").items():
        lines.append(line(view.column_label(term, level), style="group"))
        for row in own:
            cells = [estimate_cell(row, True), interval_cell(row, True), p_cell(row["p_value"])]
            lines.append(
                line(f"{row['outcome']} vs {row['against']}", *cells, p_cell(row["p_bonferroni"]), style="indent")
            )
    heads = ["Contrast", "RRR", view.level, "p", "p, Bonferroni"]
    note = "Relative risk ratios. The correction is over each predictor's contrasts."
    return view.shown("contrasts", f"Pairwise contrasts: {view.title}", heads, lines, note)


def _merges_table(view: View) -> list[Block]:
    lines = [line(f"{row['against']} and {row['outcome']}", *test_cells(row)) for row in view.table("merge_tests")]
    note = "A small p-value says that the predictors tell the two levels apart, so merging them would lose information."
    caption = f"Wald tests of merging outcomes: {view.title}"
    return view.shown("merge_tests", caption, ["Levels", *TEST_HEADS], lines, note)


def _omissions_blocks(view: View) -> list[Block]:
    text = (
        "The model assumes independence of irrelevant alternatives: the odds between any two outcomes do not depend on "
        "which others are on offer. That fails when some outcomes are close substitutes. The test refits without each "
        "outcome and asks whether the other coefficients move. It is for information only: it has little power in "
        "small samples, and reacts to any misspecification in large ones."
    )
    lines = [line(row["omitted"] or numbers.NONE, *test_cells(row)) for row in view.table("iia")]
    note = "From the joint sandwich variance of the two fits."
    table = view.shown("iia", f"Hausman-McFadden tests: {view.title}", ["Left out", *TEST_HEADS], lines, note)
    return [Paragraph(text), *table] if table else []
