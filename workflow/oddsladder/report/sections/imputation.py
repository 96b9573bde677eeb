"""What was missing, what was put in its place, and what difference that makes."""

from oddsladder.report import numbers
from oddsladder.report.cells import count_cell, estimate_cell, fixed_cell, percent_cell
from oddsladder.report.document import Block, Cell, Paragraph, Section, Table, folded, line
from oddsladder.report.figures.canvas import colours
from oddsladder.report.figures.panels import Panel, curve_chart
from oddsladder.report.missing_data import UNSETTLED, imputations_needed, most_missing, shortcomings
from oddsladder.report.model_view import View, views_of
from oddsladder.report.sections.codebook import FEWEST_ROWS
from oddsladder.report.sections.paging import figures
from oddsladder.results.folder import Results, grouped
from oddsladder.results.tables import Row

_MOST_PATTERNS, _MOST_CHAINS, _MOST_TRACED = 10, 10, 12


def imputation_section(results: Results, featured: str) -> list[Section]:
    views = [view for view in views_of(results) if view.fit.get("imputations") and view.exists]
    holes = results.table("imputation/holes.csv")
    if not (views or holes):
        return []
    blocks: list[Block] = [_holes_table(results, holes)] if holes else []
    if view := next((each for each in views if each.name == featured), views[0] if views else None):
        blocks += [Paragraph(" ".join(_enough(view) + shortcomings(view))), *_complete_cases(view)]
    if holes:
        blocks += folded("Patterns of missing values", _patterns_table(results))
        blocks += folded("Observed against imputed values", _distributions_table(results))
        blocks += folded("Convergence of the chains", _traces(results, holes))
    return [Section("imputation", "Missing values", blocks)]


def _enough(view: View) -> list[str]:
    if (row := most_missing(view)) is None:
        return []
    among = "focus" if view.is_about(row["term"], view.results.study["focus"]) else "slopes"
    sentences = [
        f"Among the {among} of the {view.title}, most information is missing for "
        f"{view.column_label(row['term'], row['level'])}: {numbers.percent(row['missing_information'], 0)}."
    ]
    if imputations_needed(view) <= view.fit["imputations"]:
        sentences.append(
            f"So {view.fit['imputations']} imputations are enough: other ones would move an estimate by under a "
            "tenth of its standard error."
        )
    return sentences


def _holes_table(results: Results, rows: list[Row]) -> Table:
    lines = []
    for row in rows:
        name = results.label(row["variable"]) + ("" if row["role"] == "analysed" else f" ({row['role']})")
        cells = count_cell(row["missing"]), percent_cell(row["share"]), fixed_cell(row["r_hat"])
        lines.append(line(name, row["method"], *cells))
    note = f"R-hat compares the chains' later rounds; above {UNSETTLED} they have not settled."
    notes = [note] if any(row["r_hat"] for row in rows) else []
    header = [line("Variable", "Imputed by", "Missing", "Share", "R-hat")]
    return Table("The values that were imputed", header, lines, notes, ["imputation/holes.csv"], (0, 1))


def _complete_cases(view: View) -> list[Block]:
    rows = view.table("complete_cases")
    if not rows or rows[0]["reason"]:
        why = rows[0]["reason"] if rows else "The file has no original rows, so they cannot be told apart."
        return [Paragraph(f"The complete cases are not fitted beside it. {why}", "note")]
    complete, lines = grouped(rows, "term", "level", "equation"), []
    for (term, level), own in grouped(view.slopes, "term", "level").items():
        for row in own[:1] if own[0]["slope"] == "parallel" else own:
            as_ratio, where = (
                view.as_ratio and view.has_ratio(term),
                "" if row["slope"] == "parallel" or len(own) == 1 else view.equation_name(row["equation"]),
            )
            beside = [
                estimate_cell(each, as_ratio, True) for each in complete.get((term, level, row["equation"]), ())
            ] or [Cell(numbers.NONE)]
            share = percent_cell(row["missing_information"], 0)
            lines.append(
                line(Cell(view.column_label(term, level), where), estimate_cell(row, as_ratio, True), beside[0], share)
            )
    heads = [
        Cell(name, f"n = {numbers.count(size)}")
        for name, size in (("Pooled", view.fit["n"]), ("Complete cases", rows[0]["n"]))
    ]
    note = (
        f"{numbers.sentence(view.measure)}s with {view.level}s. Missing information is the share of the variance "
        "that the holes add."
    )
    sources = [view.source("coefficients"), view.source("complete_cases")]
    header = [line("Predictor", *heads, "Missing information")]
    return [Table(f"Pooled against complete cases: {view.title}", header, lines, [note], sources)]


def _patterns_table(results: Results) -> list[Block]:
    rows = [row for row in results.table("imputation/patterns.csv") if row["count"] >= FEWEST_ROWS][:_MOST_PATTERNS]
    lines = [
        line(
            row["missing"] or "None",
            count_cell(row["count"]),
            percent_cell(row["share"]),
        )
        for row in rows
    ]
    caption, header = "The commonest patterns of missing values", [line("Missing", "Rows", "Share")]
    return [Table(caption, header, lines, [], ["imputation/patterns.csv"])] if rows else []


def _distributions_table(results: Results) -> list[Block]:
    lines = []
    for name, own in grouped(results.table("imputation/distributions.csv"), "variable").items():
        if min(row["count"] for row in own) < FEWEST_ROWS:
            continue
        lines.append(line(results.label(name), style="group"))
        levels = grouped(own, "level")
        if own[0]["mean"] is not None:
            moments = [
                " (".join(numbers.number(row[key], row["sd"], 1) for key in ("mean", "sd")) + ")"
                for row in next(iter(levels.values()))
            ]
            lines.append(line("Mean (SD)", *moments, style="indent"))
        for level, cells in levels.items():
            if any(row["share"] for row in cells):
                lines.append(
                    line(
                        level,
                        *(percent_cell(row["share"]) for row in cells),
                        style="indent",
                    )
                )
    note = (
        "Unweighted. They need not agree: they differ where rows with holes differ from the others. Look for what "
        "is implausible."
    )
    caption, header = "Observed against imputed values", [line("Variable", "Observed", "Imputed")]
    return [Table(caption, header, lines, [note], ["imputation/distributions.csv"])] if lines else []


def _traces(results: Results, holes: list[Row]) -> list[Block]:
    traces, panels = grouped(results.table("imputation/chains.csv"), "variable"), []
    worst = sorted(
        (row for row in holes if row["variable"] in traces and row["missing"] >= FEWEST_ROWS),
        key=lambda row: -(row["r_hat"] or 0),
    )
    for name in (row["variable"] for row in worst[:_MOST_TRACED]):
        chains = list(grouped(traces[name], "chain").values())[:_MOST_CHAINS]
        lines = [[(row["iteration"], row["mean"], row["mean"], row["mean"]) for row in chain] for chain in chains]
        panels.append(
            Panel(f"{results.label(name)}, by round", list(zip(colours(len(chains), False), lines, strict=True)))
        )
    caption = (
        f"The mean of the imputed values in each round, for up to {_MOST_CHAINS} chains. Lines that mingle, with no "
        "drift, have settled."
    )
    pages = curve_chart(panels, [], "Standard deviations from the observed mean", False)
    return figures("imputation-chains", pages, caption, "A line for each chain, in a panel for each imputed variable.")
