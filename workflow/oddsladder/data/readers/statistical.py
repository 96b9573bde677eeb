"""Stata, SPSS and SAS files, with their labels and missing values."""

from collections import Counter
from collections.abc import Collection
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyreadstat

from oddsladder.data.raw import Code, RawColumn
from oddsladder.data.readers.frames import from_series

_READERS: dict[str, Any] = {
    ".dta": pyreadstat.read_dta,
    ".sav": pyreadstat.read_sav,
    ".zsav": pyreadstat.read_sav,
    ".por": pyreadstat.read_por,
    ".sas7bdat": pyreadstat.read_sas7bdat,
    ".xpt": pyreadstat.read_xport,
}


class StatisticalFile:
    def __init__(self, path: Path, encoding: str | None, catalog: Path | None) -> None:
        self.path, suffix = path, path.suffix.lower()
        self.reader = _READERS[suffix]
        self.options: dict[str, Any] = {"encoding": encoding} if encoding else {}
        self.formats = pyreadstat.read_sas7bcat(catalog, **self.options)[1].value_labels if catalog else {}
        if suffix not in (".por", ".xpt"):
            self.options["user_missing"] = True
        self.names: list[str] = self.reader(path, metadataonly=True, output_format="dict", **self.options)[
            1
        ].column_names

    def read(self, names: list[str], as_text: Collection[str] = ()) -> dict[str, RawColumn]:
        cells, meta = self.reader(self.path, usecols=names, output_format="dict", **self.options)
        return {name: self._column(name, cells.pop(name), meta) for name in names}

    def _column(self, name: str, cells: Any, meta: Any) -> RawColumn:
        labels = meta.variable_value_labels.get(name) or self._catalog_labels(meta.variable_to_label.get(name, ""))
        series, missing = pd.Series(cells, dtype=object), Counter[str]()
        for tag in meta.missing_user_values.get(name, ()):
            is_tagged = series == tag
            missing[f"user-missing: .{tag}" + (f" ({labels[tag]})" if tag in labels else "")] = int(is_tagged.sum())
            series = series.mask(is_tagged)
        is_text = meta.readstat_variable_types.get(name) == "string"
        raw = from_series(series.astype(float) if not is_text and series.isna().all() else series)
        codes: dict[Code, str] = {
            code if is_text else float(code): label
            for code, label in labels.items()
            if isinstance(code, str) == is_text and code == code
        }
        ranges = tuple((each["lo"], each["hi"]) for each in meta.missing_ranges.get(name, ()))
        if raw.texts is not None and not is_text:  # dates
            codes, ranges = {}, ()
        bounds = tuple((-np.inf if low != low else low, np.inf if high != high else high) for low, high in ranges)
        label = meta.column_names_to_labels.get(name) or ""
        return replace(raw, label=label, labels=codes, missing_ranges=bounds, missing=missing)

    def _catalog_labels(self, format_name: str) -> dict[Any, str]:
        wanted = format_name.rstrip(".0123456789")
        return next((dict(labels) for name, labels in self.formats.items() if name.rstrip(".0123456789") == wanted), {})
