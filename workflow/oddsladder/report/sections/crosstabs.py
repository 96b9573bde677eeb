"""Each categorical predictor against the outcome."""

from oddsladder.core.text import series
from oddsladder.report import numbers
from oddsladder.report.cells import HIDDEN, TEST_HEADS, count_cell, fixed_cell, hiding_note, test_cells
from oddsladder.report.document import Block, Cell, Paragraph, Section, Table, find, folded, line
from oddsladder.report.figures.rows import ChartRow, share_chart
from oddsladder.report.model_view import level_colours
from oddsladder.report.screened import WITHHELD
from oddsladder.report.sections.paging import figures
from oddsladder.results.folder import Results, grouped
from oddsladder.results.tables import Row
from oddsladder.results.verdicts import SIGNIFICANCE

_NAMES = {
    "pearson": "Pearson",
    "likelihood_ratio": "Likelihood ratio",
    "fisher_exact": "Fisher’s exact test",
    "monte_carlo": "Pearson, Monte Carlo p",
    "rao_scott": "Rao-Scott F",
}
_PREFERRED = ("rao_scott", "fisher_exact", "monte_carlo", "pearson")
_MOST_UNFOLDED, _MOST_CELLS, _MANY_TABLES, _SHOWN_TABLES = 4, 500, 40, 15
_IN_PART = (
    f"The report leaves out {{}}, for which see crosstabs/counts.csv. It shows none of over {_MOST_CELLS} cells, and "
    f"of more than {_MANY_TABLES} it shows the {_SHOWN_TABLES} with the strongest association."
)
_SOURCES = ["crosstabs/counts.csv", "crosstabs/tests.csv"]


def crosstabs_section(results: Results, outcome: str) -> Section:
    counts, tests = (grouped(results.table(source), "variable") for source in _SOURCES)
    if not counts and tests:
        return Section(
            "crosstabs", "Crosstabs", [Paragraph("They are withheld, as they would give small counts away.", "note")]
        )
    if not counts:
        of_cases = " of a whole case" if any(results.fit(name)["alternative"] for name in results.models) else ""
        text = (
            f"No predictor{of_cases} is categorical or two-valued. Name variables under “crosstabs” to tabulate them "
            "in bands."
        )
        return Section("crosstabs", "Crosstabs", [Paragraph(text, "note")])
    leading = {
        name: min((row for row in own if row["test"] in _PREFERRED), key=lambda row: _PREFERRED.index(row["test"]))
        for name, own in tests.items()
    }
    shown = _shown(results, counts, leading)
    tables: list[Block] = [_crosstab(results.label(name), outcome, shown[name], tests[name]) for name in shown]
    known = {name: test for name, test in leading.items() if test["p_value"] is not None}
    omitted = (
        [_IN_PART.format(numbers.plural(len(counts) - len(shown), "crosstab"))] if len(shown) < len(counts) else []
    )
    if len(counts) > _MANY_TABLES:
        for table in find(tables, Table):
            table.notes += omitted
    blocks = [
        _reading(results, outcome, leading),
        *(_figure(results, outcome, shown, omitted) if shown else [Paragraph(omitted[0], "note")]),
        *([_tests_table(results, outcome, known)] if known else []),
    ]
    blocks += tables if len(tables) <= _MOST_UNFOLDED else folded("Each crosstab", tables)
    return Section("crosstabs", "Crosstabs", blocks)


def _shown(results: Results, counts: dict[str, list[Row]], tests: dict[str, Row]) -> dict[str, list[Row]]:
    focus = results.study.get("focus", ())
    small = [name for name, own in counts.items() if len(own) <= _MOST_CELLS or name in focus]
    if len(small) > _MANY_TABLES:
        small.sort(key=lambda name: (name not in focus, -(tests.get(name, {}).get("cramers_v") or 0)))
        del small[_SHOWN_TABLES:]
    return {name: own for name, own in counts.items() if name in small}


def _reading(results: Results, outcome: str, tests: dict[str, Row]) -> Paragraph:
    known = {results.label(name): test for name, test in tests.items() if test["p_value"] is not None}
    clear = sorted(
        (name for name in known if known[name]["p_value"] < SIGNIFICANCE), key=lambda name: -known[name]["cramers_v"]
    )
    sentences = []
    if clear:
        strength = numbers.fixed(known[clear[0]]["cramers_v"])
        strongest = f"most strongly with {clear[0]} " if len(clear) > 1 else ""
        sentences.append(
            f"Taken one at a time, {outcome} is associated with {series(clear)} at the 5% "
            f"level{', ' if strongest else ' '}{strongest}(Cramér’s V = {strength})."
        )
    if rest := [name for name in known if name not in clear]:
        sentences.append(f"The data do not settle whether {outcome} differs by {series(rest, 'or')}.")
    if known:
        sentences.append("These comparisons do not adjust for the other predictors.")
    if withheld := [results.label(name) for name, test in tests.items() if test["reason"] == WITHHELD]:
        sentences.append(f"No test is given for {series(withheld)}, as it would give a small count away.")
    sentences += [
        f"{results.label(name)} cannot be tested. {test['reason']}"
        for name, test in tests.items()
        if test["reason"] not in ("", WITHHELD)
    ]
    return Paragraph(" ".join(sentences))


def _figure(results: Results, outcome: str, counts: dict[str, list[Row]], notes: list[str]) -> list[Block]:
    levels = max(([*grouped(own, "outcome")] for own in counts.values()), key=len)
    levels = list(dict.fromkeys([*levels, *grouped(results.table(_SOURCES[0]), "outcome")]))
    palette = level_colours(results, results.record("crosstabs/design.json").get("outcome", ""), levels)
    rows = []
    for name, own in counts.items():
        for level, cells in grouped(own, "level").items():
            shares = {cell["outcome"]: cell["row_percent"] for cell in cells}
            shown = [] if None in shares.values() else [shares.get(each, 0) / 100 for each in levels]
            rows.append(ChartRow(level, results.label(name), shares=shown))
    charts = share_chart(rows, list(palette.items()), "Share within the level", "withheld")
    alt = f"Stacked bars of the shares of {outcome} within each level of {series(map(results.label, counts))}."
    caption = " ".join([f"Shares of {outcome} by predictor, in percent.", *notes])
    return figures("outcome-by-predictor", charts, caption, alt)


def _tests_table(results: Results, outcome: str, tests: dict[str, Row]) -> Table:
    lines = [
        line(
            results.label(name),
            _NAMES[test["test"]],
            *test_cells(test),
            fixed_cell(test["cramers_v"]),
        )
        for name, test in tests.items()
    ]
    is_sparse = any(test["test"] in _PREFERRED[1:3] for test in tests.values())
    notes = ["Where an expected count is below 5, the p-value is exact or simulated."] if is_sparse else []
    header = [line("Variable", "Test", *TEST_HEADS, "Cramér’s V")]
    return Table(f"Tests of independence from {outcome}", header, lines, notes, _SOURCES[1:], (0, 1))


def _total(cells: list[Row], key: str) -> float:
    """Where cells may be hidden, each brings its totals."""
    return float(cells[0][key] if key in cells[0] else sum(cell["count"] for cell in cells))


def _crosstab(label: str, outcome: str, counts: list[Row], tests: list[Row]) -> Table:
    columns, lines = grouped(counts, "outcome"), []
    for level, own in grouped(counts, "level").items():
        cells = []
        for cell in own:
            residual = cell["adjusted_residual"]
            detail = f"{numbers.fixed(cell['row_percent'], 1)}%"
            detail += "" if residual is None else f" [{numbers.fixed(residual, 1)}]"
            shown = Cell(numbers.count(cell["count"]), detail, cell["count"], is_strong=abs(residual or 0) > 1.96)
            cells.append(Cell(HIDDEN) if cell["count"] is None else shown)
        lines.append(line(level, *cells, count_cell(_total(own, "level_total"))))
    totals = [_total(own, "outcome_total") for own in columns.values()]
    lines.append(line("Total", *map(count_cell, [*totals, sum(totals)]), style="total"))
    is_weighted = counts[0].get("is_weighted", counts[0]["weighted_count"] is not None)
    key = f"Counts, with {'weighted ' if is_weighted else ''}row percentages"
    if counts[0]["adjusted_residual"] is not None:
        key += " and [adjusted residuals]; bold where the residual is beyond ±1.96"
    notes = [f"{key}.", *hiding_note(lines)]
    if tests[0]["reason"] != WITHHELD:
        notes += [_noted(test) for test in tests if test["test"] != "likelihood_ratio" or test["p_value"] is not None]
    header = [line("", Cell(outcome, span=len(columns)), ""), line(label, *columns, "Total")]
    return Table(f"Counts of {outcome} by {label}", header, lines, notes, _SOURCES)


def _noted(test: Row) -> str:
    name = _NAMES[test["test"]].removesuffix(" F")
    if test["p_value"] is None:
        return f"{name}: {test['reason']}"
    return f"{name}: {numbers.p_phrase(test['p_value']) if test['statistic'] is None else numbers.test_phrase(test)}."
