"""Whether the conclusion holds: in sensitivity analyses, for other outcomes, and across subgroups."""

from dataclasses import replace

from oddsladder.core.text import series
from oddsladder.report import numbers
from oddsladder.report.model_view import View
from oddsladder.report.points import what_moves
from oddsladder.report.readings import way_of, with_many_slopes
from oddsladder.report.variant_view import Compared, Quantity, groups_of, measure_of, quantities_of
from oddsladder.results.tables import ALL_TERMS, Row


def variant_readings(main: View) -> list[str]:
    quantities, sentences = quantities_of(main), []
    for (kind, by), own in groups_of(main).items():
        if kind == "subgroup":
            sentences += _subgroups(main, by, own, quantities)
        elif kind == "outcome":
            sentences += [_own_directions("Among the other outcomes", own, each) for each in _once(quantities)]
        else:
            sentences += _sensitivities(main, own, quantities)
    compared = [each.view for (kind, _), own in groups_of(main).items() if kind != "subgroup" for each in own]
    many = {column for view in (main, *compared) if view for column in with_many_slopes(view)}
    if compared and any((each.term, each.level) in many for each in quantities):
        sentences.append(
            "Where a predictor has many slopes, “clear” allows for their number, which its intervals do not."
        )
    return sentences


def _once(quantities: list[Quantity]) -> list[Quantity]:
    """One for all the equations of a contrast."""
    return list({(each.term, each.level): replace(each, name=each.contrast) for each in quantities}.values())


def _sensitivities(main: View, variants: list[Compared], quantities: list[Quantity]) -> list[str]:
    """A variant that estimates something else can neither confirm nor reverse, so its own direction is named."""
    sentences = []
    for contrast in _once(quantities):
        own = [each for each in quantities if each.contrast == contrast.name]
        apart = [each for each in variants if each.own_rows(contrast) and not any(map(each.rows, own))]
        if alike := [each for each in variants if each not in apart]:
            sentences += [_sensitivity(Compared(main), alike, quantity, bool(apart)) for quantity in own]
        sentences += [
            _own_directions(f"In “{each.label}”, which estimates something else", [each], contrast) for each in apart
        ]
    return sentences


def _named(variants: list[Compared], joint: str = "and") -> str:
    return series((f"“{each.label}”" for each in variants), joint, 6)


def _ends(variants: list[Compared], quantity: Quantity) -> list[tuple[str, Compared]]:
    """The lowest and the highest of those on the main analysis's scale, with their variants."""
    found = [(row, each) for each in variants if each.is_on_scale(quantity) for row in each.rows(quantity)]
    found.sort(key=lambda pair: pair[0]["estimate"])
    return [(each.number(quantity, row), each) for row, each in (found[0], found[-1])] if found else []


def _sensitivity(main: Compared, variants: list[Compared], quantity: Quantity, are_some: bool) -> str:
    own = main.direction(quantity)
    by_way = {sign: [each for each in variants if each.direction(quantity) == sign] for sign in (1, -1, 0, None)}
    known = len(variants) - len(by_way[None])
    every = {1: "the sensitivity analysis", 2: "both sensitivity analyses"}.get(
        known, f"all {known} sensitivity analyses"
    )
    every += " with a comparable estimate" if by_way[None] or are_some else ""
    others = f"any {'comparable ' if are_some else ''}sensitivity analysis"
    way = f"The direction of the {'average ' if quantity.is_effect else ''}association with {quantity.name}"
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
        text = f"{way} is not settled in the main analysis, though it is clear in {_named(clear)}."
    else:
        text = f"{way} is not settled in the main analysis, nor in {others}."
    if (ends := _ends(variants, quantity)) and (rows := main.rows(quantity)):
        span = f"is {ends[0][0]}" if ends[0][0] == ends[1][0] else f"runs from {ends[0][0]} to {ends[1][0]}"
        text += (
            f" The {measure_of(main.main, quantity)} {span}, against {main.number(quantity, rows[0])} in the main "
            "analysis."
        )
    return text + (f" There is none to compare in {_named(by_way[None])}." if by_way[None] else "")


def _own_directions(opening: str, variants: list[Compared], quantity: Quantity) -> str:
    """Two outcomes may be scored in opposite ways, so each direction is named, and none is said to agree."""
    parts, unsettled = [], []
    for each in variants:
        shown = each.standing_for(quantity)
        rows, view = [row for row in each.own_rows(shown) if row["conf_low"] is not None], each.view
        if view is None:
            continue
        clear = view.clear(rows)
        unsettled += [each] if rows and not clear else []
        for row in clear:
            way = way_of(row)
            if shown.is_effect:
                moved = what_moves(view, row["outcome"]).removeprefix("the ")
                parts.append(
                    f"a {way} {moved} {'for' if view.kind.has_categories else 'of'} {view.outcome}, on average"
                )
            else:
                parts.append(view.kind.association(view.subject, row["equation"], way))
    subject = f"a higher value of {quantity.name}" if quantity.is_per_unit else quantity.name
    if parts:
        rest = f" Its direction is not settled for {_named(unsettled)}." if unsettled else ""
        return f"{opening}, {subject} goes with {series(dict.fromkeys(parts), 'and with', 6)}.{rest}"
    if unsettled:
        return f"{opening}, the direction of the association with {quantity.name} is not settled."
    return f"{opening}, there is no estimate for {quantity.name}."


def test_of(main: View, by: str, name: str) -> Row | None:
    """That a term differs between subgroups; or for a variable, that all of its terms do."""
    tests = {row["term"]: row for row in subgroup_tests(main, by) if row["p_value"] is not None}
    own = [row for term, row in tests.items() if main.is_about(term, [name])]
    is_alone = main.terms.get(name, {}).get("stands_alone") and name in tests
    return tests[name] if is_alone else tests.get(ALL_TERMS.format(name), own[0] if len(own) == 1 else None)


def subgroup_tests(main: View, by: str) -> list[Row]:
    rows = main.results.table("comparison/subgroup_tests.csv")
    return [row for row in rows if (row["model"], row["by"]) == (main.listed, by)]


def _subgroups(main: View, by: str, variants: list[Compared], quantities: list[Quantity]) -> list[str]:
    """The test decides. That one subgroup's interval is clear and another's is not shows no difference between them."""
    other, sentences = main.results.label(by), []
    names = [quantity.term for quantity in quantities] or main.results.study["focus"]
    for term in dict.fromkeys(name for name in names if not main.is_about(name, [by])):
        mine, test = [quantity for quantity in quantities if quantity.term == term], test_of(main, by, term)
        subject = f"the association with {main.label(term)} differs by {other}"
        if test is None:
            text = f"There is no test of whether {subject}."
        elif main.rejects(test):
            text = f"T{subject[1:]} ({numbers.test_phrase(test)})."
        else:
            text = f"The data do not settle whether {subject} ({numbers.test_phrase(test)})."
        if test and test["subgroups"] < sum(each.view is not None for each in variants):
            text += f" The test takes in {numbers.count(test['subgroups'])} of the {len(variants)} subgroups."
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
