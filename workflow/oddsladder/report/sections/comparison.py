"""The models side by side, and which to report."""

from dataclasses import replace

from oddsladder.core.limits import MANY_OUTCOMES
from oddsladder.report import numbers
from oddsladder.report.abridged import Abridged
from oddsladder.report.cells import TEST_HEADS, count_cell, estimate_cell, fixed_cell, test_cells
from oddsladder.report.choice import recommendation
from oddsladder.report.document import Block, Cell, Paragraph, Section, Table, folded, line
from oddsladder.report.model_view import View, views_of
from oddsladder.results.folder import Results, grouped
from oddsladder.results.tables import Row
from oddsladder.results.verdicts import MIXTURE, is_clear

_SIDE_BY_SIDE = 5


def comparison_section(results: Results) -> list[Section]:
    # A weighted log likelihood only reflects the weights' unit.
    rows = [
        row | ({"loglik": None} if results.fit(row["model"])["design"]["weight"] else {})
        for row in results.table("comparison/models.csv")
    ]
    if len(rows) < 2:
        return []
    sets = grouped(rows, "set")
    are_several = sum(len(own) > 1 for key, own in sets.items() if key) > 1
    blocks: list[Block] = []
    for choice in results.table("comparison/recommendation.csv"):
        if len(sets[choice["set"]]) > 1:
            prefix = f"Set {numbers.count(choice['set'])}: " if are_several else ""
            chosen = [f"The model to report is the {View(results, choice['model']).title}."] if choice["model"] else []
            blocks.append(Paragraph(prefix + " ".join(chosen + recommendation(results, choice))))
    if any(row[key] is not None for row in rows for key in ("loglik", "aic", "pseudo_r2")):
        blocks.append(_fit_table(results, sets))
    every = results.table("comparison/lr_tests.csv")
    if reasons := dict.fromkeys(row["reason"] for row in every if row["p_value"] is None):
        blocks.append(Paragraph(f"Some nested models have no likelihood-ratio test. {' '.join(reasons)}", "note"))
    if tests := [row for row in every if row["p_value"] is not None]:
        table = _lr_table(results, tests)
        blocks += [table] if len(tests) <= 6 else folded("Likelihood-ratio tests", [table])
    views = [view for view in views_of(results) if view.exists and view.slopes]
    parts = [views[first : first + _SIDE_BY_SIDE] for first in range(0, len(views), _SIDE_BY_SIDE)]
    blocks += folded("The models side by side", map(_side_by_side, parts if len(views) > 1 else []))
    return [Section("comparison", "Comparison", blocks)]


def _fit_table(results: Results, sets: dict[float | None, list[Row]]) -> Table:
    lines = []
    for number, rows in sorted(sets.items(), key=lambda each: each[0] is None):
        view = View(results, rows[0]["model"])
        split = f" “{view.fit['outcomes'][-1]}” or not" if len(view.fit["outcomes"]) < len(view.fit["levels"]) else ""
        heading = f"Set {numbers.count(number)}: {view.outcome}{split}, n = {numbers.count(rows[0]['n'])}"
        lines.append(line(Cell(heading if number else "No estimate", span=6), style="group"))
        lowest = {
            key: min((row[key] for row in rows if row[key] is not None and not row["caution"]), default=None)
            for key in ("aic", "bic")
        }
        for row in rows:
            is_best = {key: len(rows) > 1 and row[key] is not None and row[key] == lowest[key] for key in lowest}
            cells = [fixed_cell(row["parameters"], 0), fixed_cell(row["loglik"])]
            cells += [replace(fixed_cell(row[key], 1), is_strong=is_best[key]) for key in lowest]
            name = View(results, row["model"]).short_name + (" †" if row["caution"] else "")
            lines.append(line(name, *cells, fixed_cell(row["pseudo_r2"], 3), style="indent"))
    every = [row for rows in sets.values() for row in rows]
    notes = [
        "Only models within a set, of one outcome on the same rows, can be compared. Lower AIC and BIC are better."
    ]
    if any((results.fit(row["model"])["random"] or {}).get("points") for row in every):
        notes.append("A multilevel fit whose integral is rough is in a set only with those that have as many points.")
    notes += dict.fromkeys(f"† Unreliable. {row['caution']}" for row in every if row["caution"])
    notes += dict.fromkeys(row["reason"] for row in every if row["reason"])
    header = [line("Model", "Parameters", "Log likelihood", "AIC", "BIC", "Pseudo R²")]
    return Table("Fit of the models", header, lines, notes, ["comparison/models.csv"])


def _lr_table(results: Results, tests: list[Row]) -> Table:
    cautions = list(dict.fromkeys(row["caution"] for row in tests if row["caution"]))
    marks = {caution: "†‡§¶"[at] for at, caution in enumerate(cautions)}
    lines = []
    for row in tests:
        smaller, larger = (View(results, row[key]).short_name for key in ("smaller", "larger"))
        lines.append(line(smaller, f"{larger} {marks.get(row['caution'], '')}".strip(), *test_cells(row)))
    notes = [f"{symbol} {caution}" for caution, symbol in marks.items()]
    if any(row["reference"] == MIXTURE for row in tests):
        notes.append(
            "Where the smaller model sets a variance or dispersion to zero, the p-value is from mixed chi-squares."
        )
    header = [line("Smaller", "Larger", *TEST_HEADS)]
    return Table("Likelihood-ratio tests of nested models", header, lines, notes, ["comparison/lr_tests.csv"], (0, 1))


def _side_by_side(views: list[View]) -> Table:
    def cell(view: View, rows: list[Row]) -> Cell:
        if rows and not view.has_ratio(rows[0]["term"]):
            return Cell("included")
        if len(rows) < 2 or rows[0]["slope"] == "parallel":
            return estimate_cell(rows[0], view.as_ratio, True) if rows else Cell()
        if len(rows) >= MANY_OUTCOMES:
            return Cell("see its table", "one for each equation")
        several = (numbers.estimate(row, view.as_ratio) + ("*" if is_clear(row) else "") for row in rows)
        return Cell(" / ".join(several), "by equation")

    by_model = [grouped(numbers.aligned(view.concluding_slopes), "term", "level") for view in views]
    labels = {key: view.column_label(*key) for view, own in zip(views, by_model, strict=True) for key in own}
    shown = {
        key for view, own in zip(views, by_model, strict=True) for key in own.keys() - Abridged.of(view).hidden_slopes
    }
    lines = [
        line(label, *(cell(view, own.get(key, [])) for view, own in zip(views, by_model, strict=True)))
        for key, label in labels.items()
        if key in shown
    ]
    lines.append(line("n", *(count_cell(view.fit["n"]) for view in views), style="total"))
    heads = (Cell(view.short_name + (" †" if view.fit["status"] == "crossing" else ""), view.measure) for view in views)
    header = [line("Predictor", *heads)]
    notes = [
        (
            f"With {views[0].level}s. Bold or *: the interval leaves out no association. Several numbers follow the "
            "order of the model's own table."
        )
    ]
    if len(shown) < len(labels):
        notes.append(
            f"Of {len(labels):,} slopes, these are the {len(shown)} that the models' own tables show, picked "
            "chiefly for lying far from zero."
        )
    if any(view.fit["status"] == "crossing" for view in views):
        notes.append("† Its lines cross.")
    return Table("The models side by side", header, lines, notes, [view.source("coefficients") for view in views])
