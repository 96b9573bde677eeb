"""What the results settle: which test decides, which interval is clear, and which model is the main one."""

from oddsladder.core.markers import ALL
from oddsladder.results.folder import Results, grouped
from oddsladder.results.tables import Row

BOOTSTRAP, MIXTURE = "parametric bootstrap", "chi-square mixture"  # as a test's `reference`
RAO_SCOTT = "Rao-Scott F"
SIGNIFICANCE, FEW_EQUATIONS = 0.05, 4
TESTS = ("score", "brant", "wald", "lr")


def lead_test(rows: list[Row]) -> Row | None:
    """The first overall test that exists and can be trusted. The score test needs no generalized fit, so it leads."""
    overall = [row for row in rows if row["term"] == ALL and row["reference"] and not row["caution"]]
    return min(overall, key=lambda row: TESTS.index(row["test"]), default=None)


def caution_about(fit: Row) -> str:
    if fit["status"] == "crossing":
        return "Its lines cross, so its likelihood is unreliable."
    return "The search that chose it rested on a fit whose lines cross." if fit.get("search_unreliable") else ""


def held_parallel(form: Row) -> Row:
    """The form of the same model with no slope freed."""
    return form | {"parts": [part for part in form["parts"] if not part.startswith("free")]}


def clearness(rows: list[Row]) -> float:
    """How many standard errors from zero the furthest of a column's slopes lies."""
    return float(max(abs(row["statistic"] or 0) for row in rows))


def is_clear(row: Row) -> bool:
    """Whether the interval leaves out zero."""
    return row.get("conf_low") is not None and (row["conf_low"] > 0 or row["conf_high"] < 0)


def clear_among(rows: list[Row], confidence: float, at_least: int = 0) -> list[Row]:
    """Of one column's estimates. Of many, some look clear by chance, so Benjamini and Hochberg's rule decides.

    They count as `at_least` so many, where they are set beside others that must meet the same standard.
    """
    clear = [row for row in rows if is_clear(row)]
    if (count := max(len(rows), at_least)) <= FEW_EQUATIONS:
        return clear
    ranked = sorted(row["p_value"] for row in rows if row["p_value"] is not None)
    passing = [p_value for rank, p_value in enumerate(ranked, 1) if p_value * count < rank * (1 - confidence)]
    return [row for row in clear if passing and (row["p_value"] or 0) <= passing[-1]]


def allowing_for_search(row: Row) -> Row:
    """A coefficient with the interval that conclusions rest on."""
    if row.get("searched_low") is None:
        return row
    return row | {"conf_low": row["searched_low"], "conf_high": row["searched_high"]}


def leading_choices(results: Results, outcome: str) -> list[tuple[Row, list[str]]]:
    """For each outcome, the recommendation that its findings rest on, and its set. The main one is first."""
    sets = grouped(results.table("comparison/models.csv"), "set")
    choices = [
        (choice, [row["model"] for row in sets[choice["set"]]])
        for choice in results.table("comparison/recommendation.csv")
    ]

    def rank(each: tuple[Row, list[str]]) -> tuple[bool, bool, bool, int, int]:
        fit = results.fit(each[1][0])
        is_primary = each[0]["basis"] == "primary"
        return is_primary, fit["outcome"] == outcome, bool(each[0]["model"]), len(fit["outcomes"]), len(each[1])

    # The first release did not record which lead.
    return sorted((each for each in choices if each[0].get("leads", "true") == "true"), key=rank, reverse=True)


def main_choice(results: Results, outcome: str) -> tuple[Row, list[str]] | None:
    return next(iter(leading_choices(results, outcome)), None)
