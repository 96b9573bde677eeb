"""A fit as a table for a terminal or a notebook."""

from html import escape

from oddsladder.report import numbers
from oddsladder.results.tables import Row


def _heading(summary: Row) -> list[str]:
    lines = [f"{numbers.sentence(summary['title'])} of {summary['outcome']}", summary["formula"]]
    facts = [f"n = {summary['n']:,}", f"status: {summary['status']}"]
    facts += [
        f"{name} = {numbers.fixed(summary[key], 4)}"
        for key, name in (("loglik", "log likelihood"), ("aic", "AIC"), ("bic", "BIC"))
        if summary[key] is not None
    ]
    omitted = [f"Left out: {each['term']} {each['level']} ({each['reason']})" for each in summary["omitted"]]
    return [*lines, ", ".join(facts), *filter(None, [summary["reason"]]), *omitted]


def _grids(summary: Row, coefficients: list[Row], variances: list[Row]) -> list[list[list[str]]]:
    """Each has three columns of text, then numbers."""
    level = f"{100 * summary['confidence']:g}% CI"

    def estimates(row: Row) -> list[str]:
        own = [numbers.estimate(row, key=key, least=4) for key in ("estimate", "std_error")]
        return [*own, numbers.interval(row, least=4)]

    def effect(row: Row, term: str, prefix: str) -> str:
        return " ".join(filter(None, (row[f"{prefix}equation"], row[term], row[f"{prefix}level"])))

    fixed = [
        [row["equation"], row["term"], row["level"], *estimates(row), numbers.p_value(row["p_value"])]
        for row in coefficients
    ]
    random = [
        [row["group"], effect(row, "term", ""), effect(row, "with", "with_"), *estimates(row)] for row in variances
    ]
    heads = (
        ["equation", "term", "level", "estimate", "std error", level, "p"],
        ["group", "variance of", "with", "estimate", "std error", level],
    )
    return [[head, *rows] for head, rows in zip(heads, (fixed, random), strict=True) if rows]


def as_text(summary: Row, coefficients: list[Row], variances: list[Row]) -> str:
    lines = _heading(summary)
    for grid in _grids(summary, coefficients, variances):
        widths = {
            at: max(len(row[at]) for row in grid) for at in range(len(grid[0])) if any(row[at] for row in grid[1:])
        }
        shown = [
            "  ".join(row[at].ljust(width) if at < 3 else row[at].rjust(width) for at, width in widths.items())
            for row in grid
        ]
        lines += ["", shown[0], "-" * len(shown[0]), *shown[1:]]
    return "\n".join(lines).replace("−", "-")


def as_html(summary: Row, coefficients: list[Row], variances: list[Row]) -> str:
    parts = ["<p>" + "<br>".join(map(escape, _heading(summary))) + "</p>"]
    for head, *rows in _grids(summary, coefficients, variances):
        body = "".join("<tr>" + "".join(f"<td>{escape(cell)}</td>" for cell in row) + "</tr>" for row in rows)
        parts.append(
            f"<table><thead><tr>{''.join(f'<th>{escape(cell)}</th>' for cell in head)}</tr></thead>"
            f"<tbody>{body}</tbody></table>"
        )
    return "".join(parts)
