"""How well a model fits, and the extra tables of the nominal, count and linear families."""

import math

from oddsladder.core.limits import MANY_OUTCOMES
from oddsladder.core.markers import RESIDUAL
from oddsladder.report import numbers
from oddsladder.report.document import Block, Cell, Paragraph, Table, folded, line
from oddsladder.report.figures.panels import bar_chart
from oddsladder.report.model_view import TEST_HEADS, View, number_cell, test_cells
from oddsladder.report.sections.estimates import estimate_cell
from oddsladder.report.sections.paging import figures
from oddsladder.results.folder import grouped
from oddsladder.results.verdicts import is_clear


def _share_cell(share: float | None) -> Cell:
    return number_cell(share, numbers.percent(share))


def classification_blocks(view: View) -> list[Block]:
    rows, shares = view.table("classification"), view.table("shares")
    if not rows:
        return []
    total = sum(row["count"] for row in rows)
    right = sum(row["count"] for row in rows if row["observed"] == row["predicted"]) / total
    commonest = max(shares, key=lambda row: row["observed_share"])
    lines = [
        line(
            observed,
            *(
                Cell(numbers.count(row["count"]), value=row["count"], is_strong=row["predicted"] == observed)
                for row in own
            ),
            _share_cell(share["observed_share"]),
            _share_cell(share["predicted_share"]),
        )
        for (observed, own), share in zip(grouped(rows, "observed").items(), shares, strict=True)
    ]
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
    return [
        Paragraph(text),
        Table(
            f"Classification by the {view.title}",
            header,
            lines,
            notes,
            [view.source("classification"), view.source("shares")],
        ),
    ]


def rootogram_blocks(view: View) -> list[Block]:
    rows = view.table("shares")
    if view.kind.outcome != "counts" or not rows:
        return []
    roots = [[math.sqrt(view.fit["n"] * row[key]) for key in ("observed_share", "predicted_share")] for row in rows]
    names = [*map(str, range(len(rows) - 1)), f"{len(rows) - 1}+"]
    chart = bar_chart(
        [(fitted - seen, fitted, fitted) for seen, fitted in roots],
        names,
        view.outcome,
        "Square root of the number of rows",
        ("Observed", "Predicted"),
    )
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
    blocks: list[Block] = [_anova_table(view)] if view.table("anova") else []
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
    chart = bar_chart(
        [(0, 100 * row["observed_share"], 100 * row["normal_share"]) for row in rows],
        names,
        "Residual",
        "Percent of rows",
        ("Observed", "Normal distribution"),
    )
    caption = (
        f"Residuals of the {view.title}{', from its fixed part' if view.fit['random'] else ''}, against a normal "
        "distribution."
    )
    return [
        *blocks,
        Paragraph(text),
        *figures(f"{view.name}-residuals", [chart], caption, "A histogram of the residuals under a normal curve."),
    ]


def _anova_table(view: View) -> Table:
    lines = []
    for row in view.table("anova"):
        squares = [
            number_cell(row[key], numbers.number(row[key], least=2)) for key in ("sum_of_squares", "mean_square")
        ]
        test = [] if row["p_value"] is None else test_cells(row)[::2]
        lines.append(
            line(
                "Residual" if row["term"] == RESIDUAL else view.label(row["term"]),
                numbers.count(row["df"]),
                *squares,
                *test,
            )
        )
    notes = [
        "Type II: each term after all others that do not contain it.",
        *{row["reason"] for row in view.table("anova")} - {""},
    ]
    return Table(
        f"Analysis of variance of {view.outcome}",
        [line("Source", "df", "Sum of squares", "Mean square", "F", "p")],
        lines,
        notes,
        [view.source("anova")],
    )


def nominal_blocks(view: View) -> list[Block]:
    contrasts, merges, omissions = (view.table(name) for name in ("contrasts", "merge_tests", "iia"))
    blocks: list[Block] = []
    if contrasts:
        lines = []
        for (term, level), own in grouped(contrasts, "term", "level").items():
            lines.append(line(view.column_label(term, level), style="group"))
            for row in own:
                p_values = [number_cell(row[key], numbers.p_value(row[key])) for key in ("p_value", "p_bonferroni")]
                interval = Cell(numbers.interval(row, True), is_strong=is_clear(row))
                lines.append(
                    line(
                        f"{row['outcome']} vs {row['against']}",
                        estimate_cell(row, True),
                        interval,
                        *p_values,
                        style="indent",
                    )
                )
        header = [line("Contrast", "RRR", view.level, "p", "p, Bonferroni")]
        note = "Relative risk ratios. The correction is over each predictor's contrasts."
        blocks += folded(
            "Every pairwise contrast",
            [Table(f"Pairwise contrasts: {view.title}", header, lines, [note], [view.source("contrasts")])],
        )
    if merges and view.slopes:
        lines = [line(f"{row['against']} and {row['outcome']}", *test_cells(row)) for row in merges]
        note = (
            "A small p-value says that the predictors tell the two levels apart, so merging them would lose "
            "information."
        )
        blocks += folded(
            "Can two outcomes be merged?",
            [
                Table(
                    f"Wald tests of merging outcomes: {view.title}",
                    [line("Levels", *TEST_HEADS)],
                    lines,
                    [note],
                    [view.source("merge_tests")],
                )
            ],
        )
    if omissions:
        text = (
            "The model assumes independence of irrelevant alternatives: the odds between any two outcomes do not "
            "depend on which others are on offer. "
            "That fails when some outcomes are close substitutes. The test refits without each outcome and asks "
            "whether the other coefficients move. "
            "It is for information only: it has little power in small samples, and reacts to any "
            "misspecification in large ones."
        )
        lines = [line(row["omitted"] or numbers.NONE, *test_cells(row)) for row in omissions]
        table = Table(
            f"Hausman-McFadden tests: {view.title}",
            [line("Left out", *TEST_HEADS)],
            lines,
            ["From the joint sandwich variance of the two fits."],
            [view.source("iia")],
        )
        blocks += folded("Independence of irrelevant alternatives", [Paragraph(text), table])
    return blocks
