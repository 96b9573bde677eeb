"""Turns a raw column and its entry under `variables` into a variable."""

import re
from collections import Counter
from dataclasses import replace

import numpy as np

from oddsladder.core.arrays import compact, distinct, recode, tally
from oddsladder.core.errors import Refusal, listing
from oddsladder.core.text import fold, setting, spell, yaml_list
from oddsladder.data import levels as grouping
from oddsladder.data.non_answers import is_non_answer
from oddsladder.data.numbers import MISSING_AMONG_NUMBERS, iso_dates, parse_numbers
from oddsladder.data.raw import Code, RawColumn
from oddsladder.data.recoding import recoded
from oddsladder.data.special_codes import Doubt, find_doubts
from oddsladder.data.text_columns import as_dates, as_numbers, without_texts
from oddsladder.data.variable import LOST_ORDER, Level, Variable, band, codes_labelled, matching, single_precision
from oddsladder.spec.schema import VariableSpec

_DOUBTFUL_AMONG_TEXT = re.compile(r"(?i)na|n/a|null|nan|#n/a|<na>|\.|#(div/0|ref|value|num|null|spill|calc)!|#name\?")

_MOST_LISTED_VALUES, _MOST_VALUES_AS_LEVELS = 5_000, 15


def clean(
    name: str, raw: RawColumn, spec: VariableSpec, is_identifier: bool = False, is_scale: bool = False
) -> Variable:
    """An identifier only has to tell rows apart, so nothing in it is in doubt. The points of a scale never merge."""
    if raw.labels:
        raw = replace(raw, labels={code: _label(code, text) for code, text in raw.labels.items() if text.strip()})
    if spec.recode:
        raw = recoded(name, raw, spec.recode)
    tagged = {
        f"user-missing: {tag}" + (f" ({each.label})" if each.label else ""): int(each.rows.sum())
        for tag, each in raw.tags.items()
    }
    raw = replace(raw, missing=raw.missing + Counter(tagged))
    if raw.texts is not None:
        raw = _drop_missing_texts(name, raw, spec)
        raw = as_dates(name, raw, spec) if raw.serials else as_numbers(name, raw, spec, is_identifier) or raw
    if raw.texts is not None and spec.levels is None and spec.missing != () and not raw.is_ordered:
        raw = _without_doubtful_texts(name, raw, is_identifier)
    doubts: list[Doubt] = []
    if raw.texts is None:
        raw = _drop_missing_numbers(name, raw, spec)
        if not is_identifier and spec.missing != () and (spec.levels is None or spec.cuts):
            doubts = find_doubts(name, raw.values, raw.labels, spec.vouched, bool(spec.missing))
    if is_scale:
        raw = replace(raw, labels=grouping.told_apart(raw.labels, but=spec.levels or ()))
    variable = _from_numbers(name, raw, spec, is_identifier) if raw.texts is None else _from_texts(name, raw, spec)
    if raw.has_lost_order and spec.levels is None and spec.cuts is None:
        variable = replace(variable, is_ordered=False, notes=(*variable.notes, LOST_ORDER))
    unexplained = int(variable.is_missing().sum()) - raw.missing.total()
    if spec.missing_as is not None:
        variable = _with_missing_level(variable, spec.missing_as)
    if spec.reference is not None:
        variable = variable.categorical()
    return replace(
        variable,
        label=spec.label or raw.label.strip() or name,
        missing=dict(+(raw.missing + Counter({"empty": unexplained}))),
        is_settled=spec.levels is not None or spec.cuts is not None or spec.missing == (),
        hides_codes=spec.cuts is not None,
        reference=None if spec.reference is None else variable.find_level(spec.reference),
        doubts=(*doubts, *variable.doubts),
    )


def _with_missing_level(variable: Variable, label: str) -> Variable:
    """A label that a level has already sends the missing values to that level."""
    if not variable.levels and len(distinct(variable.values)[0]) > _MOST_VALUES_AS_LEVELS:
        raise Refusal(
            f"variables.{variable.name}: `missing_as` makes a level, but this is a number. Add `cuts` or `quantiles`, "
            f'or give the missing ones a value, as in `from: "coalesce({variable.name}, 0)"`.'
        )
    variable = variable.categorical()
    levels, level, unknown = variable.levels, variable.match_level(label), None
    if level is None:
        level = unknown = len(levels)
        code = label if variable.is_text or not levels else max(float(each.codes[-1]) for each in levels) + 1
        levels = (*levels, Level(label, (code,)))
    values = compact(np.where(variable.values < 0, level, variable.values.astype(np.int32)))
    notes = (*variable.notes, f"Missing values are in the level '{levels[level].label}'.")
    return replace(variable, values=values, levels=levels, notes=notes, missing_level=level, unknown_level=unknown)


def _label(code: Code, text: str) -> str:
    """Dots or a dash only hold the place of a point that has no words."""
    return spell(code) if not isinstance(code, str) and re.fullmatch(r"[\s._…·]+|\s*[-–—]\s*", text) else text.strip()


def _reason(kind: str, code: Code, raw: RawColumn) -> str:
    return f"{kind}: {spell(code)}" + (f" ({raw.labels[code]})" if code in raw.labels else "")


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
    return replace(without_texts(raw, reasons), missing_ranges=())


def _drop_missing_numbers(name: str, raw: RawColumn, spec: VariableSpec) -> RawColumn:
    ranges = [("user-missing", float(low), float(high)) for low, high in raw.missing_ranges]
    for word in spec.missing or ():
        numbers = set(codes_labelled(name, word, raw.labels))
        if not numbers and not np.isnan(number := parse_numbers(name, [word], ".", None)[0]):
            numbers = {number} if np.isinf(number) else {number, single_precision(number)}
        elif not numbers:
            _check_missing_word(name, word, raw)
        ranges += [("declared", number, number) for number in numbers]
    values, labels, missing = raw.values, raw.labels, raw.missing.copy()
    for kind, low, high in ranges:
        is_hit = (values >= low) & (values <= high)
        for code, count in zip(*np.unique(values[is_hit], return_counts=True), strict=True):
            missing[_reason(kind, float(code), raw)] += int(count)
        values = np.where(is_hit, np.nan, values)
        labels = {code: label for code, label in labels.items() if not low <= float(code) <= high}
    return replace(raw, values=values, labels=labels, missing=missing) if ranges else raw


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
        words = tuple(spec.levels or grouping.band_labels(spec.cuts, spec.closed == "left"))
        bands = [Level(word, (float(index),)) for index, word in enumerate(dict.fromkeys(words))]
        merged = [[level.label for level in bands].index(word) for word in words]
        positions = recode(band(values, spec.cuts, spec.closed == "left"), merged)
        return Variable(name, name, positions, tuple(bands), cuts=spec.cuts)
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


def _without_doubtful_texts(name: str, raw: RawColumn, is_identifier: bool) -> RawColumn:
    """Among dates, a text such as NA is missing. Among words it could be a category."""
    texts = [text.strip() for text in raw.texts or []]
    doubtful = {at: text for at, text in enumerate(texts) if _DOUBTFUL_AMONG_TEXT.fullmatch(text)}
    answers = [text for at, text in enumerate(texts) if at not in doubtful]
    if not (is_identifier or raw.labels) and (dates := iso_dates(name, answers)):
        return replace(without_texts(raw, {at: f"text: {text}" for at, text in doubtful.items()}), texts=dates)
    if words := sorted({text for text in doubtful.values() if text not in raw.labels}):
        raise Refusal(
            f"'{name}' holds {listing(map(repr, words))}, which could be a category or a missing value. "
            f"If it is missing, {setting(name, 'missing', yaml_list(words))}; if not, list it under `levels`."
        )
    return raw


def _from_texts(name: str, raw: RawColumn, spec: VariableSpec) -> Variable:
    variable = _categorical(name, [*(raw.texts or [])], raw, spec)
    # Text has no size, but its place in an order that the file gave does count.
    strays = {at: each.label for at, each in enumerate(variable.levels) if raw.is_ordered and is_non_answer(each.label)}
    doubts: tuple[Doubt, ...] = ()
    if strays and spec.levels is None and spec.missing != ():
        rows = np.isin(variable.values, list(strays))
        doubts = (Doubt(name, dict.fromkeys(strays.values(), ""), None, rows, bool(spec.missing)),)
    return replace(variable, is_ordered=raw.is_ordered or spec.levels is not None, doubts=doubts)


def _categorical(name: str, codes: list[Code], raw: RawColumn, spec: VariableSpec) -> Variable:
    """`raw.values` are positions in `codes`."""
    present = set(codes)
    codes = codes + [code for code in raw.labels if code not in present]
    counts = tally(raw.values, len(codes))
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
