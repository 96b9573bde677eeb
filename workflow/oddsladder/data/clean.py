"""Turns a raw column and its entry under `variables` into a variable."""

import re
from collections import Counter
from dataclasses import replace

import numpy as np

from oddsladder.arrays import Array, compact, distinct, recode
from oddsladder.data import levels as grouping
from oddsladder.data.numbers import MISSING_AMONG_NUMBERS, iso_dates, parse_numbers
from oddsladder.data.raw import Code, RawColumn
from oddsladder.data.variable import Level, Variable, band, matching, single_precision
from oddsladder.errors import Refusal, listing
from oddsladder.spec.schema import VariableSpec
from oddsladder.text import as_number, fold, setting, spell, yaml_list

_DOUBTFUL_AMONG_TEXT = re.compile(r"(?i)na|n/a|null|nan|#n/a|<na>|\.")
_MOST_LISTED_VALUES = 5_000


def clean(name: str, raw: RawColumn, spec: VariableSpec, is_identifier: bool = False) -> Variable:
    """An identifier only has to tell rows apart, so nothing in it is in doubt."""
    raw = replace(raw, missing=Counter(raw.missing), labels={c: t.strip() for c, t in raw.labels.items() if t.strip()})
    if raw.texts is not None:
        raw = _drop_missing_texts(name, raw, spec)
        raw = _as_numbers(name, raw, spec, is_identifier) or raw
    if raw.texts is None:
        variable = _from_numbers(name, _drop_missing_numbers(name, raw, spec), spec, is_identifier)
    else:
        variable = _from_texts(name, raw, spec, is_identifier)
    unexplained = int(variable.is_missing().sum()) - raw.missing.total()
    if spec.reference is not None:
        variable = variable.categorical()
    return replace(
        variable,
        label=spec.label or raw.label.strip() or name,
        missing=dict(+(raw.missing + Counter({"empty": unexplained}))),
        is_settled=spec.levels is not None or spec.cuts is not None or spec.missing == (),
        reference=None if spec.reference is None else variable.find_level(spec.reference),
    )


def _reason(kind: str, code: Code, raw: RawColumn) -> str:
    return f"{kind}: {spell(code)}" + (f" ({raw.labels[code]})" if code in raw.labels else "")


def _text_counts(raw: RawColumn) -> Array:
    return np.bincount(raw.values.astype(np.intp) + 1, minlength=len(raw.texts or ()) + 1)[1:]


def _without_texts(raw: RawColumn, reasons: dict[int, str]) -> RawColumn:
    if not reasons:
        return raw
    texts, counts = raw.texts or [], _text_counts(raw)
    for index, reason in reasons.items():
        raw.missing[reason] += int(counts[index])
    is_kept = np.array([index not in reasons for index in range(len(texts))])
    kept = [text for text, keep in zip(texts, is_kept, strict=True) if keep]
    labels = {code: label for code, label in raw.labels.items() if code not in {texts[i] for i in reasons}}
    return replace(
        raw, texts=kept, labels=labels, values=recode(raw.values, np.where(is_kept, is_kept.cumsum() - 1, -1))
    )


def _drop_missing_texts(name: str, raw: RawColumn, spec: VariableSpec) -> RawColumn:
    texts = raw.texts or []
    reasons = {index: "empty" for index, text in enumerate(texts) if not text.strip()}
    for low, high in raw.missing_ranges:
        declared = (index for index, text in enumerate(texts) if str(low) <= text <= str(high))
        reasons |= {index: _reason("user-missing", texts[index], raw) for index in declared}
    entries = [(index, fold(text), raw.labels.get(text, "")) for index, text in enumerate(texts) if spec.missing]
    for word in spec.missing or ():
        for index in matching(name, fold(word), entries):
            if word == texts[index] or texts[index] not in (spec.levels or ()):
                reasons[index] = _reason("declared", texts[index], raw)
    return replace(_without_texts(raw, reasons), missing_ranges=())


def _as_numbers(name: str, raw: RawColumn, spec: VariableSpec, is_identifier: bool) -> RawColumn | None:
    """The column as numbers, or None when it is text."""
    must = spec.type == "numeric" or spec.cuts is not None
    listed = [as_number(word) for word in spec.levels or ()]
    is_coded = raw.is_typed and (raw.labels or is_identifier or all(text.isdigit() for text in raw.texts or ()))
    if not must and (is_coded or None in listed or spec.levels_need_spelling):
        return None
    texts, counts = [text.strip() for text in raw.texts or []], _text_counts(raw)
    gaps = {index: f"text: {text}" for index, text in enumerate(texts) if MISSING_AMONG_NUMBERS.fullmatch(text)}
    answers = [index for index in range(len(texts)) if index not in gaps]
    if is_identifier and not all(re.fullmatch(r"0|-?[1-9][0-9]{0,14}", texts[index]) for index in answers):
        return None
    numbers = parse_numbers(name, [texts[index] for index in answers], raw.decimal, raw.likely_decimal)
    is_word = np.isnan(numbers)
    if is_word.any():
        mostly_words = is_word.mean() >= 0.5 and counts[answers][is_word].sum() > counts[answers].sum() / 2
        if not must and (mostly_words or spec.type == "categorical" or listed):
            return None
        words = [texts[index] for index, word in zip(answers, is_word, strict=True) if word]
        raise Refusal(
            f"'{name}' holds numbers, but also {listing(map(repr, words))}. Correct those cells, or "
            f"{setting(name, 'missing', yaml_list(words[:8]))}, or `type: categorical` if its values are categories."
        )
    if spec.type == "categorical" and (numbers % 1).any() and len(set(numbers)) < len({texts[at] for at in answers}):
        return None  # as codes, 1.1 and 1.10 differ
    labels: dict[Code, str] = {n: label for c, label in raw.labels.items() if (n := as_number(spell(c))) is not None}
    return replace(raw, texts=None, labels=labels, values=np.append(numbers, np.nan)[_without_texts(raw, gaps).values])


def _drop_missing_numbers(name: str, raw: RawColumn, spec: VariableSpec) -> RawColumn:
    ranges = [("user-missing", float(low), float(high)) for low, high in raw.missing_ranges]
    codes = list(raw.labels)
    for word in spec.missing or ():
        named = matching(name, word, [(index, code, raw.labels[code]) for index, code in enumerate(codes)])
        numbers = {float(codes[index]) for index in named}
        if not named and not np.isnan(number := parse_numbers(name, [word], ".", None)[0]):
            numbers = {number} if np.isinf(number) else {number, single_precision(number)}
        elif not named:
            _check_missing_word(name, word, raw)
        ranges += [("declared", number, number) for number in numbers]
    values, labels = raw.values, raw.labels
    for kind, low, high in ranges:
        is_hit = (values >= low) & (values <= high)
        for code, count in zip(*np.unique(values[is_hit], return_counts=True), strict=True):
            raw.missing[_reason(kind, float(code), raw)] += int(count)
        values = np.where(is_hit, np.nan, values)
        labels = {code: label for code, label in labels.items() if not low <= float(code) <= high}
    return replace(raw, values=values, labels=labels)


def _check_missing_word(name: str, word: str, raw: RawColumn) -> None:
    """A misspelt label or a range under `missing` would leave its codes in the data."""
    if MISSING_AMONG_NUMBERS.fullmatch(word) or any(fold(word) in fold(reason) for reason in raw.missing):
        return
    if re.search("[0-9]", word):
        raise Refusal(
            f"variables.{name}.missing: '{word}' is not a number. List each code, as in `missing: [97, 98, 99]`; "
            "to leave out a range, use `keep`."
        )
    if raw.labels:
        raise Refusal(f"variables.{name}.missing: '{word}' is none of its labels ({listing(raw.labels.values())}).")


def _from_numbers(name: str, raw: RawColumn, spec: VariableSpec, is_identifier: bool) -> Variable:
    values = raw.values
    if values.dtype.kind == "f" and np.isinf(values).any():
        row = int(np.argmax(np.isinf(values)))
        raise Refusal(
            f"'{name}' holds an infinite value ({values[row]}, first in data row {row + 1}). "
            f"Correct it, or {setting(name, 'missing', '[inf, -inf]')}."
        )
    if spec.cuts is not None:
        words = tuple(spec.levels or grouping.band_labels(spec.cuts))
        bands = [Level(word, (float(index),)) for index, word in enumerate(dict.fromkeys(words))]
        merged = [[level.label for level in bands].index(word) for word in words]
        return Variable(name, name, recode(band(values, spec.cuts), merged), tuple(bands))
    numeric = Variable(name, name, values, labels=raw.labels)
    is_asked = spec.type == "categorical" or spec.levels is not None or spec.reference is not None
    if not is_asked and (not raw.labels or spec.type == "numeric" or is_identifier):
        return numeric
    found, positions = distinct(values)
    if not is_asked and sum(float(code) in raw.labels for code in found) * 2 <= len(found):
        return numeric
    codes: list[Code] = [*map(float, found)]
    variable = _categorical(name, codes, replace(raw, values=positions), spec)
    if spec.type == "numeric":
        return replace(numeric, labels={code: level.label for level in variable.levels for code in level.codes})
    return variable


def _from_texts(name: str, raw: RawColumn, spec: VariableSpec, is_identifier: bool) -> Variable:
    doubtful = {
        i: text.strip() for i, text in enumerate(raw.texts or []) if _DOUBTFUL_AMONG_TEXT.fullmatch(text.strip())
    }
    if spec.levels is None and spec.missing != () and not raw.is_ordered:
        is_dated = not is_identifier and not raw.labels
        answers = [text.strip() for index, text in enumerate(raw.texts or []) if index not in doubtful]
        dates = iso_dates(name, answers) if is_dated else None
        if dates is not None:
            raw = _without_texts(raw, {index: f"text: {text}" for index, text in doubtful.items()})
            raw = replace(raw, texts=dates, is_ordered=False)
        elif words := sorted({text for text in doubtful.values() if text not in raw.labels}):
            raise Refusal(
                f"'{name}' holds {listing(map(repr, words))}, which could be a category or a missing value. "
                f"If it is missing, {setting(name, 'missing', yaml_list(words))}; if not, list it under `levels`."
            )
    variable = _categorical(name, [*(raw.texts or [])], raw, spec)
    return replace(variable, is_ordered=raw.is_ordered or spec.levels is not None)


def _categorical(name: str, codes: list[Code], raw: RawColumn, spec: VariableSpec) -> Variable:
    """`raw.values` are positions in `codes`."""
    present = set(codes)
    codes = codes + [code for code in raw.labels if code not in present]
    counts = np.bincount(raw.values.astype(np.intp) + 1, minlength=len(codes) + 1)[1:]
    if spec.levels is None:
        found = grouping.found_levels(codes, counts, raw.labels, raw.is_ordered)
    elif len(codes) > max(_MOST_LISTED_VALUES, 10 * len(spec.levels)):
        raise Refusal(
            f"'{name}' has {len(codes):,} different values, far more than its `levels`. Use `cuts` for bands."
        )
    else:
        found = grouping.listed_levels(name, spec.levels, codes, counts, raw.labels)
    if not found.levels:
        return Variable(name, name, np.full(len(raw.values), np.nan))
    return Variable(name, name, compact(recode(raw.values, found.level_of)), found.levels, notes=found.notes)
