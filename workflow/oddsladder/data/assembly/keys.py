"""Which values of a key, in one file or two, name the same thing."""

from collections.abc import Callable

import numpy as np
import pandas as pd

from oddsladder.core.arrays import Array, recode
from oddsladder.core.text import as_number, fold, spell
from oddsladder.data.assembly.stacking import common_labels, settled
from oddsladder.data.assembly.tables import Table
from oddsladder.data.raw import RawColumn


def as_written(table: Table, name: str, raw: RawColumn) -> RawColumn:
    """With decimals as they are spelt, since section 1.10 is not section 1.1."""
    return table.get([name], [name])[name] if raw.texts is None and (raw.values % 1 > 0).any() else raw


def key_text(raw: RawColumn, row: int) -> str:
    return spell(float(raw.values[row])) if raw.texts is None else raw.texts[raw.values[row]]


def _unpadded(text: str) -> str:
    return (text.lstrip("0") or "0") if text.isdecimal() else fold(text)


def key_codes(name: str, named: dict[str, RawColumn]) -> Array:
    """For the files' rows, one below another: a number from 0 for each key, or -1.

    Letter case and zeros, which formats change, count only where a file itself tells keys apart by them.
    """
    is_spelt = any(map(_spells_a_number_twice, named.values()))
    sides = [settled(name, side, as_text=is_spelt or _is_padded(side)) for side in named.values()]
    worded = {fold(text) for side in sides if any(each.labels for each in sides) for text in side.texts or ()}
    if all(side.texts is None for side in sides) and not (worded := _moved_labels(sides)):
        common_labels(name, dict(zip(named, sides, strict=True)))
        return np.asarray(pd.factorize(_at_one_precision([side.values for side in sides]))[0])
    listed = [_key_texts(side, worded) for side in sides]
    form: Callable[[str], str] = _unpadded
    if any(len(set(map(form, texts))) < len(set(texts)) for _, texts in listed):
        form = str
    codes = pd.factorize(np.array([form(text) for _, texts in listed for text in texts], dtype=object))[0]
    parts = np.split(codes, np.cumsum([len(texts) for _, texts in listed])[:-1])
    return np.concatenate([recode(positions, own) for (positions, _), own in zip(listed, parts, strict=True)])


def _moved_labels(sides: list[RawColumn]) -> set[str]:
    """Those that the files number differently, as Stata's `encode` does when it sees other values."""
    first, last = ({fold(label): code for code, label in side.labels.items()} for side in (sides[0], sides[-1]))
    return {label for label, code in first.items() if last.get(label, code) != code}


def _at_one_precision(sides: list[Array]) -> Array:
    """Stata stores 0.1 in single precision, unless told otherwise."""
    values = np.concatenate(sides)
    if any((side % 1 > 0).any() and np.array_equal(side, side.astype(np.float32), equal_nan=True) for side in sides):
        return np.where(values % 1 > 0, values.astype(np.float32), values)
    return values


def _spells_a_number_twice(raw: RawColumn) -> bool:
    texts = {text.strip() for text in raw.texts or () if "." in text}
    numbers = [number for number in map(as_number, texts) if number is not None]
    return len(set(numbers)) < len(numbers)


def _is_padded(raw: RawColumn) -> bool:
    return any(text[:1] == "0" and text[1:].isdecimal() for text in raw.texts or ())


def _key_texts(raw: RawColumn, worded: set[str]) -> tuple[Array, list[str]]:
    """A labelled code goes by its label, where that is what the other file holds."""
    if raw.texts is not None:
        return raw.values, [text.strip() for text in raw.texts]
    positions, found = pd.factorize(raw.values)
    labels = raw.labels if worded & set(map(fold, raw.labels.values())) else {}
    return positions, [labels.get(code) or spell(code) for code in map(float, found)]
