"""What the findings must say about missing values: that they were imputed, or how many rows they cost."""

import math

from oddsladder.core.text import series
from oddsladder.report import numbers
from oddsladder.report.document import Block, Paragraph
from oddsladder.report.model_view import View
from oddsladder.results.tables import MISSING, Row

_MANY_DROPPED, _MONTE_CARLO_SHARE, UNSETTLED = 0.05, 0.1, 1.2


def missing_data_blocks(view: View) -> list[Block]:
    flow = view.results.table(f"models/{view.listed}/data/sample.csv") or view.results.table("data/sample.csv")
    steps = [row for row in flow if row["step"].startswith(MISSING)]
    dropped, sentences = sum(row["dropped"] for row in steps), []
    eligible = steps[0]["remaining"] + steps[0]["dropped"] if steps else 1
    if count := view.fit.get("imputations"):
        complete = next(
            (f", of which {numbers.count(row['n'])} were complete" for row in view.table("complete_cases")), ""
        )
        sentences.append(
            f"Missing values were imputed {count} times, and the results pooled. That assumes that they are missing at "
            f"random, given the other variables. The analysis has {numbers.count(view.fit['n'])} rows{complete}."
        )
        sentences += shortcomings(view)
    if dropped > _MANY_DROPPED * eligible:
        worst = view.results.label(max(steps, key=lambda row: row["dropped"])["step"].removeprefix(MISSING))
        sentences.append(
            f"{numbers.count(dropped)} of the {numbers.count(eligible)} eligible rows "
            f"({numbers.percent(dropped / eligible)}) "
            f"were left out for missing values, most of them on {worst}. If they differ from the others, the results "
            "are biased."
        )
        cannot_impute = view.fit["alternative"] or view.fit.get("sets") or view.fit["design"]["frequency"]
        if not (count or cannot_impute or view.results.study.get("imputes")):
            sentences.append("To impute them, add the line “impute: 20”.")
    return [Paragraph(" ".join(sentences), "" if count and len(sentences) == 1 else "note")] if sentences else []


def most_missing(view: View) -> Row | None:
    """Among the focus, if there is one."""
    focus, rows = view.results.study["focus"], [row for row in view.slopes if row["missing_information"] is not None]
    about = [row for row in rows if view.is_about(row["term"], focus)]
    return max(about or rows, key=lambda row: row["missing_information"], default=None)


def imputations_needed(view: View) -> int:
    """So that another seed would move an estimate by under a tenth of its standard error."""
    row = most_missing(view)
    needed = math.ceil(row["missing_information"] / _MONTE_CARLO_SHARE**2) if row else 0
    return needed if needed <= view.fit["imputations"] else 5 * math.ceil(needed / 5)


def shortcomings(view: View) -> list[str]:
    results, sentences, holes = view.results, [], view.results.table("imputation/holes.csv")
    if (needed := imputations_needed(view)) > view.fit["imputations"]:
        more = f"“impute: {needed}”" if results.table("imputation/chains.csv") else f"{needed} imputations"
        sentences.append(f"So few imputations leave the estimates unsteady: {more} would be enough.")
    if unsettled := [results.label(row["variable"]) for row in holes if (row["r_hat"] or 0) > UNSETTLED]:
        sentences.append(f"The chains had not settled for {series(unsettled)}; raise “impute.iterations”.")
    curved = {row["term"] for row in view.table("shape_tests") if row["test"] == "nonlinear"}
    often = [row["variable"] for row in holes if (row["share"] or 0) > _MANY_DROPPED]
    if flattened := [results.label(name) for name in often if name in curved]:
        sentences.append(
            f"The imputed values of {series(flattened)} know nothing of its curve, which they will flatten somewhat."
        )
    return sentences
