"""What the reported model says of the focus, or failing one of its clearest predictors."""

from oddsladder.core.text import series
from oddsladder.report import numbers
from oddsladder.report.document import Block, Bullets, Paragraph
from oddsladder.report.model_view import View
from oddsladder.report.points import in_points, is_searched, told_pairs, within_levels, worded_effects
from oddsladder.report.readings import (
    NOT_ABSENT,
    by_chance,
    is_randomised,
    joint_readings,
    readable,
    reading,
    size_of,
    subject_of,
)
from oddsladder.results.folder import grouped
from oddsladder.results.tables import Row
from oddsladder.results.verdicts import clearness, is_clear

_CLEAREST, _MOST_NAMED, _MOST_SIZES = 4, 40, 10


def finding_blocks(view: View) -> list[Block]:
    moved = {row["term"] for row in view.table("effects")}
    named = view.results.study["focus"]
    focus = [name for name in named if name in moved or any(view.is_about(term, [name]) for term in view.terms)]
    blocks = _focus_blocks(view, focus) if focus else _clearest_blocks(view)
    if missed := [view.results.label(name) for name in named if name not in focus]:
        blocks.append(Paragraph(f"This model says nothing of {series(missed)}, which it leaves out.", "note"))
    return blocks


def _focus_blocks(view: View, focus: list[str]) -> list[Block]:
    others = [
        view.label(term)
        for term in grouped(view.slopes, "term")
        if not view.is_about(term, focus) and set(focus).isdisjoint(view.terms[term].get("made_from", ()))
    ]
    lead = f"Adjusted for {series(others, most=_MOST_NAMED)}" if others else "With no other predictor in the model"
    found: list[str] = []
    for name in focus:
        if columns := [rows for rows in readable(view) if view.is_about(rows[0]["term"], [name])]:
            found += [_finding(view, rows, is_focus=True) for rows in columns]
        else:  # it enters through several terms, which only its average effect combines
            found += _through_several_terms(view, name)
    if len(focus) > 1:
        mutual = f"{series(map(view.label, focus))} adjusted for one another"
        lead = f"{lead}, and with {mutual}" if others else f"With {mutual}"
    joint = joint_readings(view, focus)
    return [
        Paragraph(f"{lead}:"),
        *([Bullets(found)] if found else []),
        *([Paragraph(" ".join(joint))] if joint else []),
    ]


def _through_several_terms(view: View, name: str) -> list[str]:
    """Where it interacts, one average could hide opposite effects, so those within levels come first."""
    found = [text for pair in told_pairs(view, [name]) for text in within_levels(view, *pair)]
    over = "over all rows and terms" if found else "taking all of its terms together"
    for level, rows in grouped((row for row in worded_effects(view) if row["term"] == name), "level").items():
        subject = subject_of(view, name, level).rstrip(",") if name in view.terms else view.column_label(name, level)
        points = in_points(view, rows, is_searched(view, name))
        found.append(f"{subject}, {over}: {numbers.mid_sentence(points)}")
    return found


def _clearest_blocks(view: View) -> list[Block]:
    clear = [rows for rows in readable(view) if view.clear(rows)]
    clear.sort(key=clearness, reverse=True)
    terms, joint, blocks = list(grouped(view.slopes, "term")), joint_readings(view), list[Block]()
    if clear:
        held = f", with {series(map(view.label, terms), most=_MOST_NAMED)} adjusted for one another"
        which = f"The {_CLEAREST} clearest of {len(clear)} results" if len(clear) > _CLEAREST else "What is clear"
        blocks += [
            Paragraph(f"{which}{held if len(terms) > 1 else ''}:"),
            Bullets([_finding(view, rows) for rows in clear[:_CLEAREST]]),
        ]
    if joint:
        blocks.append(Paragraph(" ".join(joint)))
    if within := [text for pair in told_pairs(view, None)[:_CLEAREST] for text in within_levels(view, *pair)]:
        blocks.append(Bullets(within))
    if blocks or not terms:
        return blocks
    why = [by_chance(view)] if any(is_clear(row) for rows in readable(view) for row in rows) else []
    return [Paragraph(" ".join(["No predictor's direction is settled by these data.", *why, NOT_ABSENT]))]


def _finding(view: View, rows: list[Row], is_focus: bool = False) -> str:
    term, level = rows[0]["term"], rows[0]["level"]
    if view.clear(rows):
        sentences = [reading(view, rows)]
    elif all(row["conf_low"] is None for row in rows):
        return f"{subject_of(view, term, level)} has no interval in this model."
    else:
        absent = "That is not evidence that it has no effect." if is_randomised(view, term) else NOT_ABSENT
        why = [by_chance(view)] if any(map(is_clear, rows)) else []
        sentences = [f"{subject_of(view, term, level)} has no settled direction ({_sizes(view, rows)}).", *why, absent]
    if is_focus and (crude := grouped(view.table("focus"), "term", "level").get((term, level))):
        sentences.append(f"Unadjusted, on the same rows: {_sizes(view, crude)}.")
    effects = grouped(worded_effects(view), "term", "level").get((term, level))
    if effects:
        sentences.append(in_points(view, effects, rows[0]["searched_low"] is not None))
    return " ".join(sentences).strip()


def _sizes(view: View, rows: list[Row]) -> str:
    if len({row["estimate"] for row in rows}) == 1:
        return size_of(view, rows[0]["term"], rows[0])
    if len(known := [row for row in rows if row["estimate"] is not None]) > _MOST_SIZES:
        ends = [each(known, key=lambda row: row["estimate"]) for each in (min, max)]
        return f"the lowest and highest of {len(rows)}: {_sizes(view, ends)}"
    named = ((view.equation_name(row["equation"]) or "Location", size_of(view, row["term"], row)) for row in rows)
    return "; ".join(f"{equation}, {size}" for equation, size in named)
