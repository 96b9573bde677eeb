"""Puts several files' versions of one column into one coding, or says why they have none in common."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import replace
from itertools import combinations

import numpy as np

from oddsladder.core.arrays import Array, distinct, recode
from oddsladder.core.errors import Refusal, about, listing
from oddsladder.core.text import as_number, fold, spell, yaml_word
from oddsladder.data.coded_text import lists_of_codes
from oddsladder.data.non_answers import is_non_answer
from oddsladder.data.numbers import iso_dates
from oddsladder.data.raw import Code, RawColumn, Tag
from oddsladder.data.text_columns import gaps_among_numbers, read_numbers, text_counts, without_texts

Pieces = Mapping[str, RawColumn]  # by where each is from


def taken(raw: RawColumn, rows: Array, gap: str = "") -> RawColumn:
    """Those rows. -1 gives a missing value, for the reason `gap`."""
    is_gap = rows < 0
    values = raw.values[rows]
    if is_gap.any():
        values = np.where(is_gap, np.nan if raw.texts is None else -1, values)
    tags = {name: replace(tag, rows=tag.rows[rows] & ~is_gap) for name, tag in raw.tags.items()}
    return replace(raw, values=values, tags=tags, missing=+Counter({gap: int(is_gap.sum())}))


def absent(size: int, reason: str) -> RawColumn:
    return RawColumn(np.full(size, np.nan), missing=Counter({reason: size}))


def settled(name: str, raw: RawColumn, as_text: bool = False) -> RawColumn:
    """With what holds for its own file alone applied: its missing codes, decimal mark and spelling of dates."""
    if raw.texts is None:
        return _tagging_ranges(raw)
    ranges = [(str(low), str(high)) for low, high in raw.missing_ranges]
    declared = {
        at: f"user-missing: {text}" for at, text in enumerate(raw.texts) if any(a <= text <= b for a, b in ranges)
    }
    declared |= {at: "empty" for at, text in enumerate(raw.texts) if not text.strip()}
    raw = replace(without_texts(raw, declared), missing_ranges=())
    return raw if as_text or raw.labels or raw.serials else _in_plain_spelling(name, raw)


def _tagging_ranges(raw: RawColumn) -> RawColumn:
    """As tags, `recode` can still name them."""
    values, labels, tags = raw.values, raw.labels, dict(raw.tags)
    for low, high in ((float(low), float(high)) for low, high in raw.missing_ranges):
        is_hit = (values >= low) & (values <= high)
        tags |= {
            spell(code): Tag(labels.get(code, ""), values == code) for code in map(float, np.unique(values[is_hit]))
        }
        values = np.where(is_hit, np.nan, values)
        labels = {code: label for code, label in labels.items() if not low <= float(code) <= high}
    return replace(raw, values=values, labels=labels, tags=tags, missing_ranges=())


def _in_plain_spelling(name: str, raw: RawColumn) -> RawColumn:
    answered = without_texts(raw, gaps_among_numbers(raw))
    answers = [text.strip() for text in answered.texts or ()]
    if dates := iso_dates(name, answers):
        return replace(answered, texts=dates)
    is_named = all(text.isdigit() for text in answers) and (raw.is_typed or max(map(len, answers), default=0) > 15)
    if (answers and is_named) or lists_of_codes(answers, text_counts(answered)):
        return raw
    numbers, coded = read_numbers(name, answers, raw, raw.decimal)
    if not np.isnan(numbers).any():
        labels: dict[Code, str] = {code: text for text, code in coded.items()}
        return RawColumn(np.append(numbers, np.nan)[answered.values], None, raw.label, labels, missing=answered.missing)
    # Its words are for cleaning to settle. Its numbers lose their file's notation, and digits alone have none.
    found = [(text, each) for text, each in zip(answers, numbers, strict=True) if not np.isnan(each)]
    plain = {text: spell(each) for text, each in found if not text.isdigit() and text not in coded}
    return replace(raw, texts=[plain.get(text, text) for text in map(str.strip, raw.texts or ())])


def stacked(name: str, pieces: Pieces, as_text: bool = False) -> RawColumn:
    """One below another."""
    own = {}
    for where, raw in pieces.items():
        with about(f"in {where}: "):
            own[where] = settled(name, raw, as_text)
    labels = common_labels(name, own)
    tagged = {fold(tag.label): code for raw in own.values() for code, tag in raw.tags.items() if tag.label}
    own = {where: _as_codes(_with_tags(raw, tagged), labels) for where, raw in own.items()}
    parts = list(own.values())

    def rows_with(code: str) -> Array:
        own = [each.tags[code].rows if code in each.tags else np.zeros(len(each.values), bool) for each in parts]
        return np.concatenate(own)

    tags = {code: Tag(tag.label, rows_with(code)) for part in reversed(parts) for code, tag in part.tags.items()}
    whole = RawColumn(
        np.zeros(0),
        label=next((part.label for part in parts if part.label), ""),
        missing=sum((part.missing for part in parts), Counter()),
        tags=tags,
        has_lost_order=any(part.has_lost_order for part in parts),
    )
    if all(part.texts is None for part in parts):
        of_numbers: dict[Code, str] = {code: label for code, label in labels.items() if not isinstance(code, str)}
        return replace(whole, values=np.concatenate([part.values for part in parts]), labels=of_numbers)
    _check_kinds(name, own)
    return _stacked_texts(whole, [_as_texts(part, labels) for part in parts])


def _is_label(code: Code, label: str) -> bool:
    return bool(label.strip()) and label != spell(code)


def common_labels(name: str, pieces: Pieces) -> dict[Code, str]:
    labelled = {
        where: {code: text for code, text in raw.labels.items() if _is_label(code, text)}
        for where, raw in pieces.items()
    }
    for (first, ours), (second, theirs) in combinations(labelled.items(), 2):
        if ours == theirs:
            continue
        remedy = (
            f"Give one of them the other's codes, with `recode: {{{yaml_word(name)}: {{OLD: NEW}}}}` beside its `path`"
        )
        if any(label.startswith(spell(code)) for code, label in theirs.items()):
            remedy += ", and write OLD and NEW in full, as the files do"
        for code in [code for code in ours if fold(ours[code]) != fold(theirs.get(code, ours[code]))]:
            raise Refusal(
                f"in '{name}', {spell(code)} means '{ours[code]}' in {first} but '{theirs[code]}' in {second}. "
                f"{remedy}; if only the wording differs, NEW is the other's label."
            )
        codes = {fold(label): code for code, label in theirs.items() if code not in ours}
        for code in [code for code in ours if code not in theirs and fold(ours[code]) in codes]:
            other = spell(codes[fold(ours[code])])
            raise Refusal(f"in '{name}', '{ours[code]}' is {spell(code)} in {first} but {other} in {second}. {remedy}.")
    every = [raw.labels for raw in pieces.values()] + [*reversed(labelled.values())]
    return {code: label for labels in every for code, label in labels.items()}


def _with_tags(raw: RawColumn, tagged: dict[str, str]) -> RawColumn:
    """Text that spells the label of another file's missing code is that code."""
    if not tagged or raw.texts is None:
        return raw
    found = {at: tagged[text] for at, text in enumerate(map(fold, raw.texts)) if text in tagged}
    if not found:
        return raw
    tags = {
        code: Tag(raw.texts[at], np.isin(raw.values, [each for each in found if found[each] == code]))
        for at, code in found.items()
    }
    return replace(without_texts(raw, dict.fromkeys(found, "")), missing=raw.missing, tags=tags)


def _as_codes(raw: RawColumn, labels: dict[Code, str]) -> RawColumn:
    """Text that spells other files' labels, as their codes."""
    codes = {fold(label): float(code) for code, label in labels.items() if not isinstance(code, str)}
    if raw.texts is None or len(codes) < sum(not isinstance(code, str) for code in labels):
        return raw
    found = [codes.get(fold(raw.labels.get(text, text))) for text in raw.texts[: len(codes) * 10 + 1]]
    if None in found or len(found) < len(raw.texts):
        return raw
    return RawColumn(np.array([*found, np.nan])[raw.values], label=raw.label, missing=raw.missing, tags=raw.tags)


def _check_kinds(name: str, pieces: Pieces) -> None:
    """Words from one file must not become further levels beside the bare codes of another."""
    unlabelled = {where: raw for where, raw in pieces.items() if raw.texts is None and not raw.labels}
    coded = [where for where, raw in unlabelled.items() if not np.isnan(raw.values).all()]
    for where, raw in pieces.items() if coded else ():
        words = [text for text in raw.texts or () if not is_non_answer(text)]
        if words and all(as_number(word) is None for word in words):
            raise Refusal(
                f"'{name}' holds numbers in {coded[0]}, but words in {where} ({listing(words, 4)}). Give them their "
                f"numbers, with `recode: {{{yaml_word(name)}: {{{yaml_word(words[0])}: VALUE}}}}` beside that `path`."
            )


def _as_texts(raw: RawColumn, labels: dict[Code, str]) -> RawColumn:
    if raw.texts is not None:
        return raw
    found, positions = distinct(raw.values)
    texts = [labels.get(code) or spell(code) for code in map(float, found)]
    return RawColumn(positions, texts, is_typed=not texts, is_ordered=not texts)


def _stacked_texts(whole: RawColumn, parts: list[RawColumn]) -> RawColumn:
    lists = [part.texts or [] for part in parts]
    texts = list(dict.fromkeys(text for own in (max(lists, key=len), *lists) for text in own))
    position = {text: at for at, text in enumerate(texts)}
    places = [[position[text] for text in own] for own in lists]
    # An order stands only where one file has all the levels, and the others agree with it.
    is_ordered = all(part.is_ordered for part in parts) and len(texts) == max(map(len, lists))
    return replace(
        whole,
        values=np.concatenate([recode(part.values, own) for part, own in zip(parts, places, strict=True)]),
        texts=texts,
        labels={code: label for part in reversed(parts) for code, label in part.labels.items()},
        is_ordered=is_ordered and all(own == sorted(own) for own in places),
        is_typed=any(part.is_typed and part.texts for part in parts),
    )
