"""Whether an estimate changed by more than noise between two runs, and what that does to the conclusions."""

import math
from collections.abc import Iterator

import numpy as np

from oddsladder.core.errors import listing
from oddsladder.core.significance import two_sided
from oddsladder.report import numbers
from oddsladder.report.model_view import CONSTANTS, View
from oddsladder.report.variant_view import Compared, quantities_of, reported_view
from oddsladder.results.folder import Results, grouped
from oddsladder.results.tables import Row
from oddsladder.results.verdicts import SIGNIFICANCE, lead_test, leading_choices

HOW_TESTED = (
    "Each change is tested against both standard errors, as if the two samples were independent. Where they share "
    "rows, a smaller change could be real."
)
_DIRECTIONS = {1: "clearly positive", -1: "clearly negative", 0: "not settled", None: "no estimate"}
_KEYS = {
    "coefficients": ("term", "level", "equation"),
    "variances": ("group", "term", "level", "equation", "with", "with_level", "with_equation"),
}


def test_change(what: str, before: Row | None, now: Row | None) -> Iterator[str]:
    if not before or not now or None in (before["p_value"], now["p_value"]):
        return
    if (before["p_value"] < SIGNIFICANCE) != (is_significant := now["p_value"] < SIGNIFICANCE):
        change = " -> ".join(numbers.p_phrase(test["p_value"]) for test in (before, now))
        yield f"{what} is {'now' if is_significant else 'no longer'} significant ({change})"


def _p_value(first: Row, second: Row) -> float | None:
    if not all(row["estimate"] is not None and row["std_error"] for row in (first, second)):
        return None
    statistic = (second["estimate"] - first["estimate"]) / math.hypot(first["std_error"], second["std_error"])
    df = min((row["df"] for row in (first, second) if row.get("df")), default=None)
    return float(two_sided(np.asarray(statistic), df))


def _means_the_same(old: View, new: View, term: str) -> bool:
    def meaning(view: View) -> list[object]:
        """A coefficient is stated against reference levels, and in an interaction at them."""
        own = view.terms.get(term, {})
        tied = [name for name in view.terms if name != term and view.is_about(name, own.get("variables", ()))]
        split = view.fit["outcomes"][:1] if view.kind.is_two_level else None
        link = view.fit.get("form", {}).get("likelihood")
        of_term = [own.get("reference"), own.get("knots") or None, sorted(tied)]
        return [view.fit["outcome"], view.fit["base"], split, link, of_term]

    order = [
        [level for level in ours.fit["levels"] if level in theirs.fit["levels"]]
        for ours, theirs in ((old, new), (new, old))
    ]
    return meaning(old) == meaning(new) and (order[0] == order[1] or old.fit["base"] is not None)


def _judged(old: View, new: View, first: Row, second: Row) -> tuple[bool, str]:
    """Whether the change is beyond noise, and that in words."""
    if not _means_the_same(old, new, first["term"]):
        return False, "not comparable, as its reference, terms or outcome changed"
    if (p_value := _p_value(first, second)) is None:
        return False, ""
    if p_value >= SIGNIFICANCE:
        return False, f"within noise, {numbers.p_phrase(p_value)}"
    flipped = ", and the sign flipped" if first["estimate"] * second["estimate"] < 0 else ""
    return True, f"beyond noise, {numbers.p_phrase(p_value)}{flipped}"


def _pairs(old: View, new: View, table: str) -> Iterator[tuple[str, Row | None, Row | None]]:
    """A parallel slope comes once, or stands against each of the other run's freed ones."""
    before, now = (
        {key: rows[0] for key, rows in grouped(view.table(table), *_KEYS[table]).items()} for view in (old, new)
    )
    said, by_equation = set(), {key[:2] for key in before | now if key[2] and table == "coefficients"}
    for key in before | now:
        rows = [each.get(key) or each.get((*key[:2], "")) for each in (before, now)]
        if not key[2] and key[:2] in by_equation:
            continue
        is_parallel = all(row is None or row.get("slope") == "parallel" or not row["equation"] for row in rows)
        places = () if is_parallel and table == "coefficients" else (part and f"[{part}]" for part in key[2:])
        if (label := " ".join(filter(None, (*key[:2], *places)))) not in said:
            said.add(label)
            yield label, rows[0], rows[1]


def _shown(*rows: Row | None) -> list[str]:
    return ["absent" if row is None else numbers.estimate(row, least=4) for row in rows]


def _change(first: Row | None, second: Row | None) -> str:
    return " -> ".join(_shown(first, second))


def estimate_changes(old: View, new: View, table: str, only_real: bool = False) -> Iterator[str]:
    for label, first, second in _pairs(old, new, table):
        is_slope = first and second and first["term"] not in CONSTANTS and table == "coefficients"
        is_real, words = _judged(old, new, first, second) if first and second and is_slope else (False, "")
        if is_real or not (only_real or len(set(_shown(first, second))) == 1):
            yield f"{label}: {_change(first, second)}" + (f"  ({words})" if words else "")


def conclusion_changes(old: Results, new: Results, outcomes: list[str]) -> Iterator[str]:
    """Of the models that the findings rest on: which they are, and what they say of the focus or of any predictor."""
    before, now = ([choice for choice, _ in leading_choices(*each)] for each in zip((old, new), outcomes, strict=True))
    if (names := [[row["model"] or "none" for row in each] for each in (before, now)])[0] != names[1]:
        yield f"the findings rest on: {listing(names[0] or ['none'])} -> {listing(names[1] or ['none'])}"
    for was, is_now in zip(before, now, strict=False):
        tested = [View(results, row["ordered"]).table("parallel_lines") for results, row in ((old, was), (new, is_now))]
        yield from test_change("the test of parallel lines", lead_test(tested[0]), lead_test(tested[1]))
        if was["model"] and is_now["model"]:
            yield from _finding_changes(View(old, was["model"]), View(new, is_now["model"]))
    if (first := reported_view(old, outcomes[0])) and (second := reported_view(new, outcomes[1])):
        yield from _variant_changes(first, second)
    tests = [grouped(each.table("comparison/subgroup_tests.csv"), "model", "term", "by") for each in (old, new)]
    for (model, term, by), rows in tests[1].items():
        if now and model == (view := View(new, now[0]["model"])).listed and _is_of_interest(view, term):
            yield from test_change(
                f"the test that {term} differs by {by}", tests[0].get((model, term, by), [None])[0], rows[0]
            )


def _variant_changes(old: View, new: View) -> Iterator[str]:
    """Of the directions that the findings quote from sensitivity analyses and other outcomes."""
    before = {each["name"]: Compared(old, each) for each in old.results.variants if each["kind"] != "subgroup"}
    earlier = quantities_of(old)
    shared = [quantity for quantity in quantities_of(new) if quantity in earlier]
    for variant in [each for each in new.results.variants if each["name"] in before]:
        for quantity in shared:
            ways = [each.direction(quantity) for each in (before[variant["name"]], Compared(new, variant))]
            if ways[0] != ways[1]:
                yield f"in '{variant['name']}', {quantity.name}: " + " -> ".join(_DIRECTIONS[way] for way in ways)


def _is_of_interest(view: View, term: str) -> bool:
    focus = view.results.study.get("focus")
    return term not in CONSTANTS and (not focus or view.is_about(term, focus))


def _finding_changes(old: View, new: View) -> Iterator[str]:
    if old.freed != new.freed:
        yield "slopes that differ by split: " + " -> ".join(listing(each.freed or ["none"], 60) for each in (old, new))
    for label, first, second in _pairs(old, new, "coefficients"):
        if not (first and second and _is_of_interest(new, second["term"]) and new.has_ratio(second["term"])):
            continue
        is_real, words = _judged(old, new, first, second)
        was_clear, is_now_clear = (
            (row["term"], row["level"], row["equation"]) in view.clear_slopes
            for view, row in ((old, first), (new, second))
        )
        if was_clear != is_now_clear:
            verdict = "its direction is now clear" if is_now_clear else "its direction is no longer settled"
            yield f"{label}: {verdict} ({_change(first, second)}" + (f"; the change is {words})" if words else ")")
        elif is_real:
            yield f"{label}: {_change(first, second)}  ({words})"
