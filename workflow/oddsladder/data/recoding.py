"""`recode`: gives a code, a label or a text another value, before anything else."""

from dataclasses import replace

import numpy as np

from oddsladder.core.errors import Refusal, listing
from oddsladder.core.text import as_number, fold
from oddsladder.data.non_answers import is_non_answer
from oddsladder.data.raw import Code, RawColumn
from oddsladder.data.variable import codes_labelled, matching, single_precision


def recoded(name: str, raw: RawColumn, changes: dict[str, str]) -> RawColumn:
    """All changes are made at once, so two codes can swap."""
    return _recoded_numbers(name, raw, changes) if raw.texts is None else _recoded_texts(name, raw, changes)


def _recoded_texts(name: str, raw: RawColumn, changes: dict[str, str]) -> RawColumn:
    texts = list(raw.texts or ())
    entries = [(index, fold(text), raw.labels.get(text, "")) for index, text in enumerate(texts)]
    for old, new in changes.items():
        for index in matching(name, fold(old), entries):
            texts[index] = new
    unique = list(dict.fromkeys(texts))
    position = {text: at for at, text in enumerate(unique)}
    values = np.array([*map(position.get, texts), -1])[raw.values]
    gone = set(raw.texts or ()) - set(unique)
    labels = {code: label for code, label in raw.labels.items() if code not in gone}
    # The new values were typed with a decimal point, whatever mark the file has.
    typed = {new: number for new in changes.values() if (number := as_number(new)) is not None}
    return replace(raw, values=values, texts=unique, labels=labels, known_numbers=raw.known_numbers | typed)


def _recoded_numbers(name: str, raw: RawColumn, changes: dict[str, str]) -> RawColumn:
    values, tags, moves = raw.values.astype(float), dict(raw.tags), dict[float, float]()
    fresh: dict[Code, str] = {}
    for old, new in changes.items():
        tagged = [tag for tag, each in tags.items() if fold(old) in (fold(tag), fold(each.label))]
        codes = _codes_named(name, raw, old)
        if not codes and not tagged and raw.labels:
            raise Refusal(f"variables.{name}.recode: '{old}' is none of its labels ({listing(raw.labels.values())}).")
        if not codes and not tagged:
            raise Refusal(f"variables.{name}.recode: '{old}' is not a number. Give each code its own entry.")
        if not any(map(str.isalnum, new)):
            raise Refusal(f"variables.{name}.recode: to make {old} missing, write `missing: [{old}]` instead.")
        known = _codes_named(name, raw, new)
        targets = known or [float(code) for code, label in fresh.items() if label == new] or codes
        if not targets and tagged:
            raise Refusal(f"variables.{name}.recode: give '{old}' a number, or one of the column's labels.")
        for target in targets[:1]:
            if not known:  # a new word is a new label
                fresh[target] = new
            values[np.isin(raw.values, codes)] = target
            moves |= dict.fromkeys(codes, target)
            for tag in tagged:
                values[tags.pop(tag).rows] = target
    labels = {code: label for code, label in raw.labels.items() if code not in moves}
    for code, target in moves.items():
        is_shared = target not in moves and bool((raw.values == target).any())
        if code in raw.labels and not is_shared and (code == target or not is_non_answer(raw.labels[code])):
            labels.setdefault(target, raw.labels[code])
    return replace(raw, values=values, labels=labels | fresh, tags=tags)


def _codes_named(name: str, raw: RawColumn, word: str) -> list[float]:
    if (number := as_number(word)) is not None:
        return list(dict.fromkeys([number, single_precision(number)]))
    return codes_labelled(name, word, raw.labels)
