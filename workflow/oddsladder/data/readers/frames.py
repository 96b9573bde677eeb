"""Data frames."""

import json
from collections.abc import Collection
from dataclasses import replace

import numpy as np
import pandas as pd
from pandas.api import types

from oddsladder.core.arrays import compact
from oddsladder.core.text import spell
from oddsladder.data.levels import text_order, told_apart
from oddsladder.data.raw import Code, Contents, RawColumn

# Where `oddsladder.read` leaves the labels and codes that a data frame has no place for.
ATTRIBUTE = "oddsladder"
_NUMERIC_OBJECTS = ("integer", "floating", "mixed-integer-float", "decimal", "boolean")


def from_series(series: pd.Series) -> RawColumn:
    if isinstance(series.dtype, pd.CategoricalDtype):
        return _from_categorical(series)
    kind = types.infer_dtype(series) if series.dtype == object else ""
    if types.is_numeric_dtype(series.dtype) or kind in _NUMERIC_OBJECTS:
        is_long = types.is_integer_dtype(series.dtype) and series.dtype.itemsize == 8
        if (is_long or kind in ("integer", "decimal")) and _loses_digits(series):
            return from_series(series.astype("string"))
        if isinstance(series.dtype, np.dtype) and series.dtype.kind in "iuf":
            return RawColumn(series.to_numpy())
        return RawColumn(series.to_numpy(dtype=float, na_value=np.nan))
    positions, found = pd.factorize(series)
    texts = [spell(cell) if isinstance(cell, float) else str(cell).removesuffix(" 00:00:00") for cell in found]
    return RawColumn(compact(positions), texts, is_typed=not kind.startswith("mixed"))


def _loses_digits(series: pd.Series) -> bool:
    """Whether it holds identifiers too long for a float."""
    whole = (series if series.dtype in (np.int64, np.uint64) else series.dropna()).to_numpy()
    return bool(len(whole) and max(int(whole.max()), -int(whole.min())) >= 2**53)


def _from_categorical(series: pd.Series) -> RawColumn:
    categories, positions = series.cat.categories, series.cat.codes.to_numpy()
    if types.is_numeric_dtype(categories.dtype) and categories.is_monotonic_increasing:
        codes = categories.to_numpy(dtype=float)
        return RawColumn(np.append(codes, np.nan)[positions], labels={float(code): spell(code) for code in codes})
    texts = [spell(cell) if isinstance(cell, float) else str(cell) for cell in categories]
    is_ordered = series.cat.ordered or texts not in (sorted(texts), sorted(texts, key=text_order))
    return RawColumn.of_levels(positions, texts, is_ordered)


class Frame:
    def __init__(self, frame: pd.DataFrame) -> None:
        self.frame = frame
        self.contents = Contents([str(name) for name in frame.columns])
        self.remembered = json.loads(frame.attrs.get(ATTRIBUTE, "{}"))

    def read(self, names: list[str], as_text: Collection[str] = ()) -> dict[str, RawColumn]:
        return {name: self._column(name) for name in names}

    def _series(self, position: int) -> pd.Series:
        """By its name where that finds it, which takes a third of the time."""
        columns = self.frame.columns
        is_named = columns.is_unique and columns.nlevels == 1
        return self.frame[columns[position]] if is_named else self.frame.iloc[:, position]

    def _column(self, name: str) -> RawColumn:
        raw = from_series(self._series(self.contents.names.index(name)))
        remembered = self.remembered.get(name, {})
        labels: dict[Code, str] = dict(remembered.get("labels", ()))
        raw = replace(raw, label=remembered.get("label", ""))
        if raw.texts is None:
            return replace(raw, labels=raw.labels or labels)
        code_of = {label: code for code, label in told_apart(labels).items()}
        codes = [code_of.get(text) for text in raw.texts]
        if labels and None not in codes and (np.diff(np.array(codes, dtype=float)) > 0).all():
            is_lost = remembered.get("has_lost_order", False) and not raw.is_ordered
            return RawColumn(
                np.array([*codes, np.nan])[raw.values], label=raw.label, labels=labels, has_lost_order=is_lost
            )
        return raw
