"""Cells that are codes and not quantities: "1 - Not at all", and the "1,3" of a select-all question."""

import re
from itertools import pairwise

from oddsladder.core.arrays import Array
from oddsladder.core.text import as_number, fold

_CODE, _WORDS = r"(?P<code>[-−]?[0-9]{1,4})", r"(?P<words>[^\W\d_].*?)"
_CODED = [
    re.compile(form)
    for form in (
        rf"{_CODE}\s*(?:[-–—:=)]|\.\s)\s*{_WORDS}",
        rf"[(\[]{_CODE}[)\]]\s*{_WORDS}",
        rf"{_CODE}\s*\({_WORDS}\)",
        rf"{_WORDS}\s*\({_CODE}\)",
        rf"{_WORDS}\s+[-–—=]\s+{_CODE}",
    )
]
_SPACED = re.compile(rf"{_CODE}\s+{_WORDS}")
_MONTH = re.compile(r"(?i)(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)(\W.*)?")
_LIST = re.compile(r"[1-9][0-9]?(, ?[1-9][0-9]?)+")


def labelled_codes(texts: list[str]) -> dict[str, float]:
    """The code of each text that gives one with its words, provided that codes and words pair off."""
    found = {text: match for text in texts if (match := next(filter(None, (f.fullmatch(text) for f in _CODED)), None))}
    found = found or _words_on_the_ends(texts)
    codes = {text: float(match["code"].replace("−", "-")) for text, match in found.items()}
    pairs = {(codes[text], fold(match["words"])) for text, match in found.items()}
    words = [each for _, each in pairs if any(map(str.isalpha, each))]
    # Dates, and quantities with a unit, repeat their words.
    is_paired = len(set(codes.values())) == len(pairs) and len(set(words)) >= min(len(pairs), 2)
    return codes if is_paired and not any(map(_MONTH.fullmatch, words)) else {}


def _words_on_the_ends(texts: list[str]) -> dict[str, re.Match[str]]:
    """With only a space, "1 Never" differs from "5 years" by standing with its opposite at an end of the scale."""
    found = {text: match for text in texts if (match := _SPACED.fullmatch(text)) and match["words"][0].isupper()}
    codes = [float(match["code"].replace("−", "-")) for match in found.values()]
    bare = [number for text in texts if (number := as_number(text)) is not None]
    is_scale = len(codes) > 1 and bool(bare) and min(codes) < min(bare) and max(bare) < max(codes) <= 100
    return found if is_scale else {}


def lists_of_codes(texts: list[str], counts: Array) -> list[str]:
    """The texts with a comma, if they look more like several ticks than like decimals."""
    commas = {text: count for text, count in zip(texts, counts, strict=True) if "," in text and count}
    if not commas or not all(map(_LIST.fullmatch, commas)):
        return []
    lists = [[int(part) for part in text.split(",")] for text in commas]
    if any(len(set(each)) < len(each) for each in lists):
        return []
    if any(len(each) > 2 for each in lists):
        return list(commas)
    is_unlike_ticks = any(each[0] > 5 for each in lists) or "3,5" in commas or "2,5" in commas
    if len(lists) > 1 and {each[1] for each in lists} == {5} and is_unlike_ticks:
        return []  # halves
    ticked, alone = {code for each in lists for code in each}, {int(text) for text in texts if text.isdecimal()}
    is_rising = all(low < high for each in lists for low, high in pairwise(each))
    is_varied = len({each[0] for each in lists}) > 1 and sum(commas.values()) >= 20 and max(ticked) <= 30
    # Decimals would have had a 3,3 or a 4,0 among so many.
    is_like_codes = (is_rising or is_varied) and 2 * len(ticked & alone) > len(ticked)
    return list(commas) if is_like_codes or (is_rising and is_varied and len(ticked) < 2 * len(lists)) else []
