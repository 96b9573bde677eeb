"""Whether the lines are parallel: the tests, the search, and how much it matters."""

from oddsladder.core.markers import ALL
from oddsladder.core.text import series, yaml_list
from oddsladder.report import numbers
from oddsladder.report.cells import TEST_HEADS, number_cell, percent_cell, test_cells
from oddsladder.report.document import Block, Cell, Code, Paragraph, Section, Table, folded, line
from oddsladder.report.model_view import View, views_of
from oddsladder.results.folder import grouped
from oddsladder.results.tables import Row
from oddsladder.results.verdicts import BOOTSTRAP, RAO_SCOTT, SIGNIFICANCE, TESTS, lead_test

_NAMES = {"score": "Score", "brant": "Brant", "wald": "Wald", "lr": "Likelihood ratio"}
_MANY_TESTS, _MANY_LEVELS = 60, 5


def verdict(view: View) -> str:
    rows = view.table("parallel_lines")
    if (test := lead_test(rows)) is None:
        why = next((row["caution"] or row["reason"] for row in rows if row["caution"] or row["reason"]), "")
        return f"There is no verdict on parallel lines. {why}"
    name = _NAMES[test["test"]] if test["test"] in ("brant", "wald") else _NAMES[test["test"]].lower()
    result = numbers.test_phrase(test)
    if test["reference"] == BOOTSTRAP:  # beside its chi-square, such a p-value would look like a mistake
        result = f"{numbers.p_phrase(test['p_value'])}, by parametric bootstrap"
    if test["p_value"] >= SIGNIFICANCE:
        return (
            f"The {name} test does not reject parallel lines ({result}): the data are compatible with one slope for "
            "each predictor, though they do not prove it."
        )
    return f"The {name} test rejects parallel lines ({result})."


def _term_tests(view: View) -> list[Row]:
    """Of each whole term, by the test that leads."""
    rows = view.table("parallel_lines")
    lead = lead_test(rows)
    own = [row for row in rows if lead and row["test"] == lead["test"] and row["term"] != ALL and not row["level"]]
    return [row for row in own if row["p_value"] is not None and not row["caution"]]


def focus_disagreement(tested: View, reported: View) -> list[str]:
    lead, sentences = lead_test(tested.table("parallel_lines")), []
    for row in _term_tests(tested):
        if not lead or not tested.is_about(row["term"], tested.results.study["focus"]):
            continue
        start, result = f"For {tested.label(row['term'])} alone", numbers.p_phrase(row["p_value"])
        if row["p_value"] < SIGNIFICANCE <= lead["p_value"]:
            is_held = not any(each["slope"] == "free" for each in reported.slopes if each["term"] == row["term"])
            advice = f", so its one {reported.measure} may hide a difference between splits" if is_held else ""
            sentences.append(f"{start} it does reject them ({result}){advice}.")
        elif lead["p_value"] < SIGNIFICANCE <= row["p_value"]:
            sentences.append(f"{start} it does not reject them ({result}).")
    return sentences


def parallel_lines_section(view: View, key: str) -> list[Block]:
    rows = view.table("parallel_lines")
    if not view.exists or not rows or len(view.fit["outcomes"]) < 3:
        return []
    text = verdict(view)
    if terms := [view.label(row["term"]) for row in _term_tests(view) if row["p_value"] < SIGNIFICANCE]:
        text += (
            f" With one term freed at a time, it rejects them for {series(terms)}. A search frees slopes together, "
            "and may choose others."
        )
        if (count := len(_term_tests(view))) > _MANY_TESTS:
            text += f" Of {count:,} such tests, about {SIGNIFICANCE * count:.0f} would reject by chance alone."
    blocks: list[Block] = [Paragraph(text)]
    if any(row["p_value"] is not None for row in rows):
        table = _tests_table(view, rows)
        is_long = len(table.lines) > _MANY_TESTS
        overall = [_tests_table(view, [row for row in rows if row["term"] == ALL])] if is_long else [table]
        blocks += overall + folded("The tests of each term", [table] if is_long else [])
    if (test := lead_test(rows)) and test["p_value"] < SIGNIFICANCE and not view.fit["random"]:
        rival = (
            "A group whose answers are simply more spread out fails these tests too. An ordered model with “scale” "
            "tests that explanation."
        )
        blocks.append(Paragraph(rival, "note"))
    is_alone = sum(each.kind.has_cuts for each in views_of(view.results)) == 1
    has_brant = any(row["test"] == "brant" and row["p_value"] is not None for row in rows)
    title = "Tests of parallel lines" + (" (Brant and others)" if has_brant else "")
    return [Section(key, title, blocks, "" if is_alone else view.short_name)]


def _tests_table(view: View, rows: list[Row]) -> Table:
    tests = [test for test in TESTS if any(row["test"] == test and row["p_value"] is not None for row in rows)]

    def cells(own: list[Row]) -> list[Cell]:
        found = []
        by_test = {row["test"]: row for row in own if row["p_value"] is not None}
        for row in map(by_test.get, tests):
            if row is None:
                found += [Cell(numbers.NONE), Cell()]
                continue
            is_rejected = row["p_value"] < SIGNIFICANCE and not row["caution"]
            statistic = number_cell(row["statistic"], numbers.fixed(row["statistic"]) + ("†" if row["caution"] else ""))
            found += [statistic, Cell(numbers.p_value(row["p_value"]), value=row["p_value"], is_strong=is_rejected)]
        return [Cell(numbers.degrees(next(iter(by_test.values()), own[0]))), *found]

    by_term = grouped(rows, "term")
    lines = [line("All slopes", *cells(by_term.pop(ALL)), style="group")]
    for own in by_term.values():
        # A factor with two levels has one column, whose test is the term's.
        lines += view.term_lines([row for row in own if not row["level"] or len(grouped(own, "level")) > 2], cells)
    symbol = "F" if any(row["df2"] for row in rows) else "χ²"
    header = [
        line("", "", *(Cell(_NAMES[test], span=2) for test in tests)),
        line("Term", "df", *[symbol, "p"] * len(tests)),
    ]
    notes = [
        (
            "A small p-value says that the slope differs between splits. Score and likelihood-ratio tests free one "
            "term at a time; Brant and Wald tests leave the others free."
        )
    ]
    if any(row["reference"] == RAO_SCOTT for row in rows):
        notes.append(
            "Rao-Scott tests have fractional degrees of freedom, each its own; those shown are the first test's."
        )
    if any(row["reference"] == BOOTSTRAP for row in rows):
        notes.append("The score test's p-values are from a parametric bootstrap.")
    if cautions := dict.fromkeys(row["caution"] for row in rows if row["caution"]):
        notes.append(f"† Unreliable. {' '.join(cautions)}")
    notes += dict.fromkeys(
        f"{_NAMES[row['test']]}: {row['reason']}" for row in rows if row["reason"] and row["term"] == ALL
    )
    return Table(f"Tests of parallel lines in the {view.title}", header, lines, notes, [view.source("parallel_lines")])


def search_blocks(view: View) -> list[Block]:
    """For a partial model: what is free, how firmly, and what difference it makes."""
    fit, trace = view.fit, view.table("selection")
    opening = "The search" if fit.get("searched") else "The analysis file"
    text = f"{opening} holds every slope parallel, so this is the ordered model."
    if view.freed:
        text = f"{opening} lets the slopes of {series(view.freed)} differ between splits."
    if (test := fit["constraints_test"])["p_value"] is not None:
        text += f" A joint test of the slopes held parallel gives {numbers.test_phrase(test)}."
        if fit.get("searched"):
            text += " The search chose them for looking parallel, so that p-value is only a description."
        elif fit["design"]["kind"] != "independent":
            text += " It rests on a sandwich variance, so that p-value is only a description."
    blocks: list[Block] = [Paragraph(" ".join([text, *_violation(view)]))]
    if not fit.get("searched"):
        return blocks
    if fit["search_unreliable"]:
        blocks.append(Paragraph("The search is unreliable: it rested on a fit whose lines cross.", "warning"))
    blocks += [
        Paragraph(f"{view.column_label(row['term'], row['level'])} is held parallel. {row['reason']}", "note")
        for row in trace
        if row["reason"]
    ]
    stability = view.table("stability")
    blocks += [Paragraph(_stability_reading(view, stability))] if stability else []
    blocks += [Paragraph("To freeze this choice, give the model:"), Code(f"free: {yaml_list(fit['free'])}")]
    tables = _trace_table(view, trace) + (_stability_table(view, stability) if stability else [])
    return blocks + folded("The search, step by step, and its stability", tables)


def _violation(view: View) -> list[str]:
    rows = view.table("violation")
    if not rows or view.fit["status"] == "crossing":
        return []
    worst = max(rows, key=lambda row: row["mean_change"])
    mean, largest = (
        numbers.fixed(100 * each, 1) for each in (worst["mean_change"], max(row["largest_change"] for row in rows))
    )
    return [
        (
            f"Against the ordered model, predicted probabilities move most for “{worst['outcome']}”, by {mean} "
            f"percentage points on average; the largest move for any row and level is {largest} points."
        )
    ]


def _stability_reading(view: View, rows: list[Row]) -> str:
    sentences = []
    if known := [row for row in rows if row["share_freed"] is not None]:
        doubtful = [
            f"{view.column_label(row['term'], row['level'])} in {numbers.percent(row['share_freed'], 0)}"
            for row in known
            if 0.2 < row["share_freed"] < 0.8
        ]
        kind = "bootstrap resamples" if rows[0]["method"] == "bootstrap" else "simulated replications"
        basis = f"{numbers.count(rows[0]['replicates'])} {kind}"
        sentences.append(
            f"The choice is not firm. Of {basis}, the search freed {series(doubtful)}."
            if doubtful
            else f"In {basis} the search freed each slope either in at least 80% or in at most 20% of them."
        )
        if doubtful and len(view.fit["outcomes"]) > _MANY_LEVELS:
            sentences.append(
                "These carry over the sample's own chance differences, so with this many splits they often free a "
                "slope that is parallel."
            )
    for key, name in (("free_at_0.01", "At the 1% level"), ("free_with_bonferroni", "With Bonferroni’s correction")):
        if all(row[key] for row in rows):
            chosen = [view.column_label(row["term"], row["level"]) for row in rows if row[key] == "true"]
            is_same = chosen and all(row[key] == row["free"] for row in rows)
            sentences.append(f"{name} it frees {'the same slopes' if is_same else series(chosen) or 'none'}.")
    return " ".join(sentences)


def _trace_table(view: View, trace: list[Row]) -> list[Block]:
    lines = []
    for row in trace:
        cells = test_cells(row | {"reason": "not tested"})
        lines.append(line(row["step"], view.column_label(row["term"], row["level"]), row["decision"], *cells))
    note = (
        "From a fit with every slope free, the slope with the largest p-value is made parallel and the model is "
        "refitted, until all that remain differ significantly. The p-values are the search's working, and not "
        "tests of a stated size."
    )
    heads = ["Step", "Slope", "Decision", *TEST_HEADS]
    return view.shown("selection", f"The search for the {view.title}", heads, lines, note, labels=3)


def _stability_table(view: View, rows: list[Row]) -> list[Block]:
    words, lines = {"true": "free", "false": "parallel", "": numbers.NONE}, []
    for row in rows:
        chosen, *stricter = (words[row[key]] for key in ("free", "free_at_0.01", "free_with_bonferroni"))
        name = view.column_label(row["term"], row["level"])
        lines.append(line(name, chosen, percent_cell(row["share_freed"], 0), *stricter))
    method = "draws from the full fit's sampling distribution"
    if rows[0]["method"] == "bootstrap":
        method = "bootstrap resamples, of whole clusters where there are any"
    note = (
        f"Freed: the share of {numbers.count(rows[0]['replicates'])} {method}, in which the search left the slope free."
    )
    heads = ["Slope", "Chosen", "Freed", "At 1%", "With Bonferroni"]
    return view.shown("stability", f"Stability of the search for the {view.title}", heads, lines, note)
