"""Average marginal effects in words: overall, and within the levels of another variable."""

from oddsladder.core.text import series
from oddsladder.report import numbers
from oddsladder.report.model_view import View
from oddsladder.results.folder import grouped
from oddsladder.results.tables import MEDIAN, Row

_MOST_LEVELS_NAMED, _MOST_SENTENCES = 4, 4


def worded_effects(view: View, table: str = "effects") -> list[Row]:
    """Averaged over any groups. An attribute of a choice has one for each alternative, too many for a sentence."""
    rows = [row for row in view.table(table) if row["groups"] != MEDIAN and not row["alternative"]]
    return [row for row in rows if row["estimate" if "estimate" in row else "p_value"] is not None]


def scale_of(view: View) -> tuple[int, int]:
    """What an effect is multiplied by, and its fewest decimals."""
    return (100, 1) if view.kind.has_categories or view.subject.is_risk else (1, 2)


def what_moves(view: View, outcome: str) -> str:
    return (
        f"the chance of “{outcome}”" if view.kind.has_categories else "the risk" if view.subject.is_risk else "the mean"
    )


def signed(view: View, row: Row) -> str:
    times, least = scale_of(view)
    return f"{'+' if row['estimate'] > 0 else ''}{numbers.estimate(row, times=times, least=least)}"


def _sized(view: View, row: Row, is_searched: bool, with_unit: bool = True) -> str:
    """A searched slope's has no interval here, since none allows for the search."""
    times, least = scale_of(view)
    text = signed(view, row) + (" percentage points" if times == 100 and with_unit else "")
    if is_searched or row["conf_low"] is None:
        return text
    return f"{text} ({f'{view.level} ' if with_unit else ''}{numbers.interval(row, times=times, least=least)})"


def is_searched(view: View, name: str) -> bool:
    return any(row["searched_low"] is not None for row in view.slopes if view.is_about(row["term"], [name]))


def in_points(view: View, rows: list[Row], searched: bool) -> str:
    """One variable's effect on each outcome."""
    if not view.kind.has_categories:
        rows = rows[:1]
        if view.kind.outcome == "numbers" and view.terms.get(rows[0]["term"], {}).get("stands_alone"):
            return ""  # it is the coefficient
    elif len(rows) > 2 and view.kind.outcome == "nominal":
        rows = sorted(rows, key=lambda row: -abs(row["estimate"]))[:2]
    else:
        rows = [rows[-1], rows[0]] if len(rows) > 2 else rows[-1:]
    parts = [f"{what_moves(view, row['outcome'])} differs by {_sized(view, row, searched)}" for row in rows]
    return f"On average{', per unit,' if rows[0]['kind'] == 'derivative' else ''} {', and '.join(parts)}."


def told_outcome(view: View) -> str:
    """The one that a sentence about an interaction speaks of. It is fixed beforehand, so its test keeps its size."""
    return str(view.fit["outcomes"][-1 if view.kind.has_categories else 0])


def contrast_of(view: View, row: Row) -> str:
    label = view.results.label(row["term"])
    if row["kind"] == "derivative":
        return f"each unit of {label}"
    if not row["level"]:
        return f"{label} 1 rather than 0"
    reference = view.terms.get(row["term"], {}).get("reference")
    return f"{label} “{row['level']}” rather than {f'“{reference}”' if reference else 'its reference level'}"


def told_pairs(view: View, focus: list[str] | None) -> list[tuple[str, str]]:
    """Each interaction once: from the side of the focus, or else of the variable with fewer levels to contrast."""
    pairs, told = grouped(worded_effects(view, "effects_by"), "term", "by"), list[tuple[str, str]]()

    def awkwardness(pair: tuple[str, str]) -> tuple[bool, int]:
        return pairs[pair][0]["by_kind"] == "value", len(grouped(pairs[pair], "level"))

    for name, by in sorted(pairs, key=awkwardness):
        if (name in focus) if focus else (by, name) not in told:
            told.append((name, by))
    return told


def within_levels(view: View, name: str, by: str) -> list[str]:
    """For each level of a variable: its effect at each level of the other, and the test that those differ."""
    rows = grouped(worded_effects(view, "effects_by"), "term", "by", "outcome").get((name, by, told_outcome(view)), [])
    tests = grouped(worded_effects(view, "effect_tests"), "term", "level", "by", "outcome")
    searched, other, sentences = is_searched(view, name) or is_searched(view, by), view.results.label(by), []
    levels = list(grouped(rows, "level").items())
    for level, own in levels[:_MOST_SENTENCES]:
        ends = [each(own, key=lambda row: row["estimate"]) for each in (min, max)]
        shown = own if len(own) <= _MOST_LEVELS_NAMED else ends
        places = [f"“{row['by_level']}”" if row["by_kind"] == "level" else row["by_level"] for row in shown]
        sizes = [
            f"{_sized(view, row, searched, not at)} where {'it' if at else other} is {place}"
            for at, (row, place) in enumerate(zip(shown, places, strict=True))
        ]
        span = series(sizes) if shown is own else f"as little as {sizes[0]}, and as much as {sizes[1]}"
        text = f"With {contrast_of(view, own[0])}, {what_moves(view, own[0]['outcome'])} differs on average by {span}."
        for test in () if searched else tests.get((name, level, by, own[0]["outcome"]), ()):
            which = "These" if shown is own else f"The {len(own)} figures"
            is_found = view.rejects(test)
            verdict = f"{which} differ" if is_found else f"The data do not settle whether {which.lower()} differ"
            text += f" {verdict} ({numbers.test_phrase(test)})."
        sentences.append(text)
    if len(levels) > _MOST_SENTENCES:
        sentences.append(f"The other levels of {view.results.label(name)} are under Models.")
    return sentences
