"""Whether the conclusion holds: in sensitivity analyses, for other outcomes, and across subgroups."""

from oddsladder.core.text import series
from oddsladder.report import numbers
from oddsladder.report.model_view import View
from oddsladder.report.variant_view import Compared, Quantity, groups_of, measure_of, quantities_of
from oddsladder.results.tables import Row


def variant_readings(main: View) -> list[str]:
    quantities, sentences = quantities_of(main), []
    for (kind, by), own in groups_of(main).items():
        if kind == "subgroup":
            sentences += _subgroups(main, by, own, quantities)
        else:
            read = _sensitivity if kind == "sensitivity" else _outcomes
            sentences += [read(Compared(main), own, quantity) for quantity in quantities]
    return sentences


def _named(variants: list[Compared], joint: str = "and") -> str:
    return series((f"“{each.label}”" for each in variants), joint, 6)


def _ends(variants: list[Compared], quantity: Quantity) -> list[tuple[str, Compared]]:
    """The lowest and the highest of those on the main analysis's scale, with their variants."""
    found = [(row, each) for each in variants if each.is_on_scale(quantity) for row in each.rows(quantity)]
    found.sort(key=lambda pair: pair[0]["estimate"])
    return [(each.number(quantity, row), each) for row, each in (found[0], found[-1])] if found else []


def _sensitivity(main: Compared, variants: list[Compared], quantity: Quantity) -> str:
    own = main.direction(quantity)
    by_way = {way: [each for each in variants if each.direction(quantity) == way] for way in (1, -1, 0, None)}
    known = len(variants) - len(by_way[None])
    every = (
        "the sensitivity analysis"
        if known == 1
        else "both sensitivity analyses"
        if known == 2
        else f"all {known} sensitivity analyses"
    )
    every += " with an estimate" if by_way[None] else ""
    if not known:
        return f"No sensitivity analysis has an estimate to set beside that of {quantity.name}."
    if own and len(by_way[own]) == known:
        text = f"The finding on {quantity.name} holds in {every}: the direction is the same, and clear."
    elif own:
        parts = [f"is reversed in {_named(by_way[-own])}"] if by_way[-own] else []
        parts += [f"is not settled in {_named(by_way[0])}"] if by_way[0] else []
        parts += [f"is the same and clear in {_named(by_way[own])}"] if by_way[own] else []
        text = f"The finding on {quantity.name} does not hold throughout: its direction {series(parts)}."
    elif clear := by_way[1] + by_way[-1]:
        text = (
            f"For {quantity.name} the direction is not settled in the main analysis, though it is clear in "
            f"{_named(clear)}."
        )
    else:
        text = (
            f"For {quantity.name} the direction is not settled in the main analysis, nor in any sensitivity analysis."
        )
    if (ends := _ends(variants, quantity)) and (rows := main.rows(quantity)):
        span = f"is {ends[0][0]}" if ends[0][0] == ends[1][0] else f"runs from {ends[0][0]} to {ends[1][0]}"
        text += (
            f" The {measure_of(main.main, quantity)} {span}, against {main.number(quantity, rows[0])} in the main "
            "analysis."
        )
    return text + (f" There is none to compare in {_named(by_way[None])}." if by_way[None] else "")


def _outcomes(main: Compared, variants: list[Compared], quantity: Quantity) -> str:
    """Two outcomes may be scored in opposite ways, so each direction is named, and none is said to agree."""
    parts, unsettled = [], [each for each in variants if each.direction(quantity) == 0]
    for each in variants:
        if (way := each.direction(quantity)) and (view := each.view):
            row = next(row for row in each.rows(quantity) if row["estimate"] * way > 0)
            word = "higher" if way > 0 else "lower"
            if quantity.is_effect:
                parts.append(f"for {view.outcome}, an {measure_of(view, quantity)} of {each.number(quantity, row)}")
            else:
                parts.append(view.kind.association(view.subject, row["equation"], word))
    texts = [f"Among the other outcomes, {quantity.name} goes with {series(parts, 'and with', 6)}."] if parts else []
    if unsettled:
        texts.append(
            f"{'Its direction' if parts else f'The direction for {quantity.name}'} is not settled for "
            f"{_named(unsettled)}."
        )
    return " ".join(texts) or f"No other outcome has an estimate to set beside that of {quantity.name}."


def subgroup_tests(main: View, by: str) -> list[Row]:
    rows = main.results.table("comparison/subgroup_tests.csv")
    return [row for row in rows if (row["model"], row["by"]) == (main.listed, by)]


def _subgroups(main: View, by: str, variants: list[Compared], quantities: list[Quantity]) -> list[str]:
    """The test decides. That one subgroup's interval is clear and another's is not shows no difference between them."""
    tests, other, sentences = subgroup_tests(main, by), main.results.label(by), []
    for term in dict.fromkeys(quantity.term for quantity in quantities if not main.is_about(quantity.term, [by])):
        own = [row for row in tests if row["term"] == term and row["p_value"] is not None]
        mine = [quantity for quantity in quantities if quantity.term == term]
        is_whole = not mine[0].is_effect or len([row for row in tests if main.is_about(row["term"], [term])]) == 1
        subject = f"the association with {main.label(term)} differs by {other}"
        if not (own and is_whole):
            text = f"No single test says whether {subject}."
        elif own[0]["p_value"] < 1 - main.fit["confidence"]:
            text = f"T{subject[1:]} ({numbers.test_phrase(own[0])})."
        else:
            text = f"The data do not settle whether {subject} ({numbers.test_phrase(own[0])})."
        for quantity in mine[:3]:
            if (ends := _ends(variants, quantity)) and ends[0][1] is not ends[1][1]:
                is_pair = sum(len(each.rows(quantity)) for each in variants) == 2
                span = (" and " if is_pair else " to ").join(f"{number} in “{each.label}”" for number, each in ends)
                which = f" for {quantity.name}" if quantity.name != main.label(term) else ""
                text += f" The {measure_of(main, quantity)}{which} {'is' if is_pair else 'runs from'} {span}."
        sentences.append(text)
    if lost := [each for each in variants if each.view is None]:
        sentences.append(f"There is no sound estimate for {other} {_named(lost, 'or')}.")
    return sentences
