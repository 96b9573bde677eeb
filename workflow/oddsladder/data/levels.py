"""Groups a variable's codes into labelled levels, in order."""

from collections import Counter, defaultdict
from collections.abc import Collection
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from oddsladder.core.arrays import Array
from oddsladder.core.errors import Refusal, listing
from oddsladder.core.text import as_number, fold, setting, spell, yaml_list, yaml_word
from oddsladder.data.raw import Code
from oddsladder.data.variable import Level, matching


@dataclass(frozen=True)
class Grouping:
    levels: tuple[Level, ...]
    level_of: list[int]  # for each code given; -1 for one that no row has and no level takes
    notes: tuple[str, ...]


def text_order(text: str) -> tuple[float, str, str]:
    """Alphabetical, except that text which is all a number sorts as that number."""
    number = as_number(text)
    return (np.inf if number is None else number, fold(text), text)


def _grouping(labelled: list[tuple[str, list[int]]], codes: list[Code], counts: Array) -> Grouping:
    level_of, levels, notes = [-1] * len(codes), [], []
    for position, (label, members) in enumerate(labelled):
        for member in members:
            level_of[member] = position
        own = tuple(dict.fromkeys(codes[member] for member in members if counts[member]))
        if len(own) > 1:
            notes.append(f"{listing(repr(spell(code)) for code in own)} are one level, '{label}'.")
        unused = codes[members[0]] if members else as_number(label)
        levels.append(Level(label, own or (label if unused is None else unused,)))
    return Grouping(tuple(levels), level_of, tuple(notes[:20]))


def found_levels(codes: list[Code], counts: Array, labels: dict[Code, str], keep_order: bool) -> Grouping:
    """Levels when the user lists none. Equal labels, and spellings of one word, merge."""

    def place(index: int) -> tuple[float, str, str]:
        code = codes[index]
        return text_order(code) if isinstance(code, str) else (code, "", "")

    groups: dict[str, list[int]] = defaultdict(list)
    for index in range(len(codes)) if keep_order else sorted(range(len(codes)), key=place):
        groups[fold(labels.get(codes[index]) or spell(codes[index]))].append(index)
    labelled = []
    for members in groups.values():
        commonest = codes[max(members, key=lambda member: counts[member])]
        labelled.append((labels.get(commonest) or spell(commonest).strip(), members))
    return _grouping(labelled, codes, counts)


def listed_levels(
    name: str, listed: dict[str, str] | tuple[str, ...], codes: list[Code], counts: Array, labels: dict[Code, str]
) -> Grouping:
    """Levels in the user's order. Every value that occurs must be among them."""
    if len(set(listed)) < len(listed):
        raise Refusal(f"variables.{name}.levels: a level is listed twice.")
    entries = [
        (i, code.strip() if isinstance(code, str) else code, labels.get(code, "")) for i, code in enumerate(codes)
    ]
    claimed: dict[int, str] = {}
    for word in listed:
        claimed |= {index: word for index, code, label in entries if word in (code, label) and index not in claimed}
    members: dict[str, list[int]] = {}
    for word in listed:
        # Matching one entry at a time finds every spelling; matching all at once finds ambiguity.
        matching(name, word, entries)
        own = [entry[0] for entry in entries if matching(name, word, [entry])]
        own = [index for index in own if claimed.setdefault(index, word) == word]
        file_label = next((labels[codes[index]] for index in own if codes[index] in labels), word)
        label = listed[word] if isinstance(listed, dict) else file_label
        if not own and (number := as_number(word)) is not None and not any(isinstance(c, str) for c in codes):
            own, codes, counts = [len(codes)], [*codes, number], np.append(counts, 0)
        members.setdefault(label or word, []).extend(own)
    unlisted = [code for index, code in enumerate(codes) if counts[index] and index not in claimed]
    if len(unlisted) == np.count_nonzero(counts) > 1:
        raise Refusal(
            f"variables.{name}.levels: none of these is a value of '{name}', which holds "
            f"{listing(map(spell, unlisted))}. "
            f"To name its values, write `levels: {{{yaml_word(unlisted[0])}: a label, ...}}`."
        )
    if unlisted:
        shown = listing(f"'{spell(code)}'" + (f" ({labels[code]})" if code in labels else "") for code in unlisted)
        raise Refusal(
            f"'{name}' holds {shown}, which its `levels` leave out. Add to `levels`, "
            f"or {setting(name, 'missing', yaml_list(unlisted[:8]))}."
        )
    return _grouping(list(members.items()), codes, counts)


def band_labels(cuts: tuple[float, ...], is_left_closed: bool = False) -> tuple[str, ...]:
    if is_left_closed:
        between = [f"{spell(low)} to under {spell(high)}" for low, high in pairwise(cuts)]
        return (f"Under {spell(cuts[0])}", *between, f"{spell(cuts[-1])} or more")
    between = [f"Over {spell(low)} to {spell(high)}" for low, high in pairwise(cuts)]
    return (f"Up to {spell(cuts[0])}", *between, f"Over {spell(cuts[-1])}")


def evenly_spaced(occurring: list[float], labelled: list[float]) -> bool:
    """Whether the codes rise in even steps, once unused labels between them fill the gaps."""
    inside = [code for code in labelled if min(occurring) < code < max(occurring)]
    steps = (np.diff(sorted(codes)) for codes in (occurring, {*occurring, *inside}))
    return any(np.allclose(step, step[:1], rtol=1e-4, atol=0) for step in steps)


def told_apart(labels: dict[Code, str], but: Collection[str] = ()) -> dict[Code, str]:
    """Equal labels, each followed by its code, so that they do not merge. Those in `but` stay as they are."""
    repeats = Counter(map(fold, labels.values()))
    shared = {label for label, count in repeats.items() if count > 1} - set(map(fold, but))
    return {code: f"{label} ({spell(code)})" if fold(label) in shared else label for code, label in labels.items()}
