"""Sentences that say what a model's estimates mean: of association, and never that an unclear one is absent."""

import math
from collections.abc import Container, Iterable

from oddsladder.core.text import series
from oddsladder.report import numbers
from oddsladder.report.model_view import View
from oddsladder.results.folder import grouped
from oddsladder.results.tables import Row
from oddsladder.results.verdicts import FEW_EQUATIONS, is_clear

NOT_ABSENT = "That is not evidence that there is no association."


def reading(view: View, rows: list[Row]) -> str:
    """Of one column's slopes, of which at least one is clear."""
    term, level = rows[0]["term"], rows[0]["level"]
    return f"{subject_of(view, term, level)} {_predicate(view, term, rows)}."


def readable(view: View) -> list[list[Row]]:
    """The slopes of each column that can be read alone."""
    rows = [row for row in view.concluding_slopes if numbers.is_number(row["estimate"])]
    return [own for (term, _), own in grouped(rows, "term", "level").items() if view.terms[term]["stands_alone"]]


def readings(view: View, hidden: Container[tuple[str, str]] = ()) -> list[str]:
    """The clear slopes that are `hidden` are only counted."""
    columns = [rows for rows in readable(view) if any(row["conf_low"] is not None for row in rows)]
    clear, rest = list[list[Row]](), list[list[Row]]()
    for rows in columns:
        (clear if view.clear(rows) else rest).append(rows)
    sentences = [reading(view, rows) for rows in clear if (rows[0]["term"], rows[0]["level"]) not in hidden]
    if (unsaid := len(clear) - len(sentences)) > 0:
        sentences.append(
            f"Of the slopes that are not shown, {unsaid:,} {'has' if unsaid == 1 else 'have'} a clear direction too."
        )
    sentences += joint_readings(view)
    if doubtful := _labels(view, (rows for rows in rest if any(map(is_clear, rows)))):
        sentences.append(f"The direction is not settled for {series(doubtful)}. {by_chance(view)} {NOT_ABSENT}")
    if unclear := _labels(view, (rows for rows in rest if not any(map(is_clear, rows)))):
        sentences.append(
            f"The direction is not settled for {series(unclear)}: "
            f"{'its interval covers' if len(unclear) == 1 else 'their intervals cover'} both higher and lower values. "
            f"{NOT_ABSENT}"
        )
    return sentences


def _labels(view: View, columns: Iterable[list[Row]]) -> list[str]:
    return [view.column_label(rows[0]["term"], rows[0]["level"]) for rows in columns]


def with_many_slopes(view: View) -> set[tuple[str, str]]:
    columns = grouped((row for row in view.slopes if row["slope"] != "parallel"), "term", "level")
    return {column for column, rows in columns.items() if len(rows) > FEW_EQUATIONS}


def by_chance(view: View) -> str:
    return f"Not every interval covers {int(view.as_ratio)}, but no slope is clear once their number is allowed for."


def is_randomised(view: View, term: str) -> bool:
    return view.is_about(term, view.results.study.get("randomised", ()))


def subject_of(view: View, term: str, level: str) -> str:
    described = view.terms[term]
    if described["kind"] == "factor":
        return f"{described['label']} “{level}”, compared with “{described['reference']}”,"
    if described["kind"] == "indicator":
        return f"{described['label']} (1 rather than 0)"
    return f"A higher value of {view.column_label(term, level)}"


def size_of(view: View, term: str, row: Row) -> str:
    per_unit = "" if view.terms[term]["kind"] in ("factor", "indicator") else " per unit"
    own = view.kind.measure(view.subject, row["equation"])
    as_ratio = view.as_ratio or own is not None
    interval = f"{view.level} {numbers.interval(row, as_ratio)}"
    if row.get("searched_low") is not None:
        interval += ", allowing for the search"
    return f"{own or view.measure} {numbers.estimate(row, as_ratio)}{per_unit}, {interval}"


def way_of(row: Row) -> str:
    return "higher" if row["estimate"] > 0 else "lower"


def _predicate(view: View, term: str, rows: list[Row]) -> str:
    if view.kind.has_splits and len(rows) > 1 and rows[0]["slope"] == "free":
        return _by_split(view, term, rows)
    clear = view.clear(rows[:1] if view.kind.has_splits else rows)
    found = [
        f"{view.kind.association(view.subject, row['equation'], way_of(row))} ({size_of(view, term, row)})"
        for row in clear
    ]
    return (
        "leads to " + series(found, "and to") if is_randomised(view, term) else "goes with " + series(found, "and with")
    )


def _by_split(view: View, term: str, rows: list[Row]) -> str:
    clear = view.clear(rows)

    def at(row: Row) -> str:
        passing = view.kind.passing(view.subject, row["equation"])
        return f"{view.subject.chance(way_of(row))} of {passing} ({size_of(view, term, row)})"

    goes, joint = ("leads", "to") if is_randomised(view, term) else ("goes", "with")
    first, last = clear[0], clear[-1]
    if len({row["estimate"] > 0 for row in clear}) > 1:
        other = next(row for row in reversed(clear) if (row["estimate"] > 0) != (first["estimate"] > 0))
        return f"changes direction along the scale: it {goes} {joint} {at(first)}, but {at(other)}"
    strongest = max(clear, key=lambda row: math.fabs(row["estimate"]))
    shift = view.kind.association(view.subject, first["equation"], way_of(first))
    if len(clear) == len(rows):
        return f"{goes} {joint} {shift} at every split, most of all {joint} {at(strongest)}"
    rest = f"At the other split{'s' if len(rows) - len(clear) > 1 else ''} its direction is not settled"
    if len(clear) < sum(map(is_clear, rows)):
        rest += ", allowing for their number"
    if len(clear) == 1:
        where = {0: "at the bottom of the scale", len(rows) - 1: "at the top of the scale"}.get(rows.index(first))
        return f"has a clear direction only {where or 'at one split'}, where it {goes} {joint} {at(first)}. {rest}"
    if len(clear) == 2:
        return f"{goes} {joint} {at(first)} and {joint} {at(last)}. {rest}"
    return (
        f"{goes} {joint} {shift} at {len(clear)} of the {len(rows)} splits, most of all {joint} {at(strongest)}. {rest}"
    )


def _is_in_others(view: View, term: str) -> bool:
    return any(view.is_about(other, view.terms[term]["variables"]) for other in view.terms if other != term)


def shape_readings(view: View, focus: list[str] | None) -> list[str]:
    """A trend is told only of bands: other levels may be listed in an order that means nothing."""
    sentences = []
    for row in view.table("shape_tests"):
        if row["p_value"] is None or (focus is not None and row["term"] not in focus) or row["basis"] == "listed":
            continue
        is_found, label = view.rejects(row), view.results.label(row["term"])
        if row["test"] == "trend":
            verdict = (
                f"{'There is' if is_found else 'The data do not settle whether there is'} a trend across the bands "
                f"of {label}"
            )
        elif is_found:
            verdict = f"The association with {label} is curved, so its figure says more than any one slope"
        else:
            verdict = f"The data do not settle whether the association with {label} departs from a straight line"
        sentences.append(f"{verdict} ({numbers.test_phrase(row)}).")
    return sentences


def joint_readings(view: View, focus: list[str] | None = None) -> list[str]:
    """A variable that enters through several terms has no one coefficient to read."""
    shared = [term for term in grouped(view.slopes, "term") if not view.terms[term]["stands_alone"]]
    shared = [term for term in shared if focus is None or view.is_about(term, focus)]
    sentences = []
    for row in view.table("term_tests"):
        if row["term"] in shared and view.terms[row["term"]]["kind"] == "interaction" and row["p_value"] is not None:
            is_found = view.rejects(row)
            verdict = (
                "is clear: the association of each depends on the other" if is_found else "is not settled by these data"
            )
            part = f" in the {row['equation']} part" if row["equation"] else ""
            sentences.append(f"The interaction {view.label(row['term'])}{part} {verdict} ({numbers.test_phrase(row)}).")
    sentences += shape_readings(view, focus)
    if shared := [term for term in shared if view.terms[term]["kind"] != "spline" or _is_in_others(view, term)]:
        sentences.append(
            f"The terms {series(map(view.label, shared))} share variables, so none of their "
            "coefficients can be read alone."
            + (" The average marginal effects and predictions combine them." if view.kind.can_predict else "")
        )
    return sentences
