"""Decides whether a column of texts holds numbers, and reads them."""

import re
from dataclasses import replace

import numpy as np

from oddsladder.core.arrays import Array, recode, tally
from oddsladder.core.errors import Refusal, listing
from oddsladder.core.text import as_number, setting, spell, yaml_list, yaml_word
from oddsladder.data.coded_text import labelled_codes, lists_of_codes
from oddsladder.data.non_answers import is_non_answer
from oddsladder.data.numbers import MISSING_AMONG_NUMBERS, parse_numbers
from oddsladder.data.raw import Code, RawColumn
from oddsladder.spec.schema import VariableSpec

_MOST_CODES = 500


def text_counts(raw: RawColumn) -> Array:
    return tally(raw.values, len(raw.texts or ()))


def without_texts(raw: RawColumn, reasons: dict[int, str]) -> RawColumn:
    if not reasons:
        return raw
    texts, counts, missing = raw.texts or [], text_counts(raw), raw.missing.copy()
    for index, reason in reasons.items():
        missing[reason] += int(counts[index])
    is_kept = np.array([index not in reasons for index in range(len(texts))])
    kept = [text for text, keep in zip(texts, is_kept, strict=True) if keep]
    labels = {code: label for code, label in raw.labels.items() if code not in {texts[i] for i in reasons}}
    values = recode(raw.values, np.where(is_kept, is_kept.cumsum() - 1, -1))
    return replace(raw, texts=kept, labels=labels, values=values, missing=missing)


def gaps_among_numbers(raw: RawColumn) -> dict[int, str]:
    """The texts that can only mean a missing number, each with its reason."""
    texts = map(str.strip, raw.texts or ())
    return {at: f"text: {text}" for at, text in enumerate(texts) if MISSING_AMONG_NUMBERS.fullmatch(text)}


def read_numbers(name: str, texts: list[str], raw: RawColumn, mark: str | None) -> tuple[Array, dict[str, float]]:
    """Each text's number or NaN, and those of them that give a code with its words."""
    numbers = np.full(len(texts), np.nan)
    if raw.known_numbers:
        numbers = np.array([raw.known_numbers.get(text) for text in texts], dtype=float)
    unknown = np.flatnonzero(np.isnan(numbers))
    numbers[unknown] = parse_numbers(name, [texts[at] for at in unknown], mark, raw.likely_decimal)
    coded = labelled_codes(texts) if np.isnan(numbers).any() and len(texts) <= _MOST_CODES else {}
    return np.array([*map(coded.get, texts, numbers)]) if coded else numbers, coded


def _wants_numbers(spec: VariableSpec) -> bool:
    return spec.type == "numeric" or spec.cuts is not None


def as_dates(name: str, raw: RawColumn, spec: VariableSpec) -> RawColumn:
    """A column that the file marks as dates. `type: numeric` gives the numbers that they are stored as."""
    texts = raw.texts or []
    if _wants_numbers(spec):
        numbers = np.array([*(raw.serials.get(text, as_number(text)) for text in texts), None], dtype=float)
        return replace(raw, texts=None, labels={}, values=numbers[raw.values])
    if odd := [text for text in texts if as_number(text) is not None or is_non_answer(raw.labels.get(text, ""))]:
        raise Refusal(
            f"'{name}' holds dates, but also {listing(odd)}, which is no date. If it means that the date is not known, "
            f"{setting(name, 'missing', yaml_list(odd[:8]))}; to give it one, `recode`."
        )
    return replace(raw, labels={})


def _is_meant_as_text(raw: RawColumn, spec: VariableSpec, is_identifier: bool) -> bool:
    are_names = not raw.known_numbers and all(text.isdigit() for text in raw.texts or ())
    is_coded = raw.is_typed and (bool(raw.labels) or is_identifier or are_names)
    return is_coded or None in map(as_number, spec.levels or ()) or spec.levels_need_spelling


def as_numbers(name: str, raw: RawColumn, spec: VariableSpec, is_identifier: bool) -> RawColumn | None:
    """The column as numbers, or None when it is text."""
    must = _wants_numbers(spec)
    if not must and _is_meant_as_text(raw, spec, is_identifier):
        return None
    raw = without_texts(raw, gaps_among_numbers(raw))
    texts, counts = [text.strip() for text in raw.texts or []], text_counts(raw)
    if is_identifier and not all(re.fullmatch(r"0|-?[1-9][0-9]{0,14}", text) for text in texts):
        return None
    ticks = [] if must else lists_of_codes(texts, counts)
    mark = "," if ticks else raw.decimal  # which spares the question whether its commas are for thousands
    numbers, coded = read_numbers(name, texts, raw, mark)
    labels: dict[Code, str] = {n: label for c, label in raw.labels.items() if (n := as_number(spell(c))) is not None}
    labels |= {code: text for text, code in coded.items()}
    is_word = np.isnan(numbers)
    mostly_words = is_word.any() and is_word.mean() >= 0.5 and counts[is_word].sum() > counts.sum() / 2
    if (ticks or is_word.any()) and not must and (mostly_words or spec.type == "categorical" or spec.levels):
        return None
    if ticks:
        raise Refusal(
            f"'{name}' holds {listing(map(repr, ticks), 4)}, which look like several ticks of a select-all question. "
            f"To take each combination as a level, {setting(name, 'type', 'categorical')}; if they are decimals, "
            "`type: numeric`."
        )
    if is_word.any():
        raise Refusal(_about_words(name, [texts[at] for at in np.flatnonzero(is_word)]))
    if spec.type == "categorical" and (numbers % 1).any() and len(set(numbers)) < len(set(texts)):
        return None  # as codes, 1.1 and 1.10 differ
    return replace(raw, texts=None, labels=labels, values=np.append(numbers, np.nan)[raw.values])


def _about_words(name: str, words: list[str]) -> str:
    start, listed = f"'{name}' holds numbers, but also {listing(map(repr, words))}.", yaml_list(words[:8])
    answers = [word for word in words if not is_non_answer(word) and not word.startswith("#")]
    if not answers:
        return f"{start} Correct those cells, or to leave them out, {setting(name, 'missing', listed)}."
    return (
        f"{start} To give such a text its number, {setting(name, 'recode', f'{{{yaml_word(answers[0])}: VALUE}}')}; if "
        f"the values are categories, `type: categorical`; if the text means no answer, `missing: {listed}`."
    )
