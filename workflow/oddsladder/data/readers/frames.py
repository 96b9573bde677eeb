"""Data frames and Parquet files."""

import json
from collections.abc import Collection
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
from pandas.api import types

from oddsladder.arrays import compact
from oddsladder.data.levels import text_order
from oddsladder.data.raw import Code, RawColumn
from oddsladder.text import spell

# Where `oddsladder.read` leaves the labels and codes that a data frame has no place for.
ATTRIBUTE = "oddsladder"
_NUMERIC_OBJECTS = ("integer", "floating", "mixed-integer-float", "decimal", "boolean")


def from_series(series: pd.Series) -> RawColumn:
    if isinstance(series.dtype, pd.CategoricalDtype):
        return _from_categorical(series)
    kind = types.infer_dtype(series) if series.dtype == object else ""
    if types.is_numeric_dtype(series.dtype) or kind in _NUMERIC_OBJECTS:
        if types.is_integer_dtype(series.dtype) and series.dtype.itemsize == 8 and _loses_digits(series):
            return from_series(series.astype("string"))
        if isinstance(series.dtype, np.dtype) and series.dtype.kind in "iuf":
            return RawColumn(series.to_numpy())
        return RawColumn(series.to_numpy(dtype=float, na_value=np.nan))
    positions, found = pd.factorize(series)
    texts = [spell(cell) if isinstance(cell, float) else str(cell).removesuffix(" 00:00:00") for cell in found]
    return RawColumn(compact(positions), texts, is_typed=not kind.startswith("mixed"))


def _loses_digits(series: pd.Series) -> bool:
    """Identifiers too long for a float are long throughout, so the first rows tell."""
    return bool((series.iloc[:1000].abs() >= 2**53).any())


def _from_categorical(series: pd.Series) -> RawColumn:
    categories, positions = series.cat.categories, series.cat.codes.to_numpy()
    if types.is_numeric_dtype(categories.dtype) and categories.is_monotonic_increasing:
        codes = categories.to_numpy(dtype=float)
        return RawColumn(np.append(codes, np.nan)[positions], labels={float(code): spell(code) for code in codes})
    texts = [spell(cell) if isinstance(cell, float) else str(cell) for cell in categories]
    is_ordered = series.cat.ordered or texts not in (sorted(texts), sorted(texts, key=text_order))
    return RawColumn(positions, texts, labels={text: text for text in texts}, is_ordered=is_ordered, is_typed=True)


class Frame:
    def __init__(self, frame: pd.DataFrame) -> None:
        self.frame = frame
        self.names = [str(name) for name in frame.columns]
        self.remembered = json.loads(frame.attrs.get(ATTRIBUTE, "{}"))

    def read(self, names: list[str], as_text: Collection[str] = ()) -> dict[str, RawColumn]:
        return {name: self._column(name) for name in names}

    def _column(self, name: str) -> RawColumn:
        raw = from_series(self.frame.iloc[:, self.names.index(name)])
        remembered = self.remembered.get(name, {})
        labels: dict[Code, str] = dict(remembered.get("labels", ()))
        raw = replace(raw, label=remembered.get("label", ""))
        if raw.texts is None:
            return replace(raw, labels=raw.labels or labels)
        code_of = {label: code for code, label in reversed(labels.items())}
        codes = [code_of.get(text) for text in raw.texts]
        if labels and None not in codes and (np.diff(np.array(codes, dtype=float)) > 0).all():
            return RawColumn(np.array([*codes, np.nan])[raw.values], label=raw.label, labels=labels)
        return raw


class ParquetFile:
    def __init__(self, path: Path) -> None:
        import pyarrow.parquet as parquet

        self.file = parquet.ParquetFile(path)
        self.names: list[str] = self.file.schema_arrow.names

    def read(self, names: list[str], as_text: Collection[str] = ()) -> dict[str, RawColumn]:
        table, columns = self.file.read(names), {}
        for name in names:
            column = table.column(name)
            series = column.to_pandas(integer_object_nulls=False)
            # A dictionary that is not marked as ordered is only a way to store text.
            is_plain_text = isinstance(series.dtype, pd.CategoricalDtype) and not series.cat.ordered
            columns[name] = from_series(series.astype(object) if is_plain_text else series)
        return columns
