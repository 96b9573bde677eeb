"""Stata, SPSS and SAS files, with their labels and missing values."""

import io
from collections.abc import Callable, Collection, Iterable
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyreadstat

from oddsladder.core.arrays import distinct
from oddsladder.core.decoding import decode, is_encoding, likely_encoding
from oddsladder.core.errors import Refusal, about
from oddsladder.data.raw import Code, Contents, RawColumn, Tag
from oddsladder.data.readers import transport
from oddsladder.data.readers.dates import Clock, clock_of
from oddsladder.data.readers.frames import from_series
from oddsladder.data.readers.header import matches
from oddsladder.data.readers.sheets import fittest_sheet, named_sheet
from oddsladder.spec.data_keys import DataFile

_READERS: dict[str, Any] = {
    ".dta": pyreadstat.read_dta,
    ".sav": pyreadstat.read_sav,
    ".zsav": pyreadstat.read_sav,
    ".por": pyreadstat.read_por,
    ".sas7bdat": pyreadstat.read_sas7bdat,
    ".xpt": pyreadstat.read_xport,
}
# pyreadstat decodes every label, used or not. As Latin-1 none can fail, and each character gives back its byte.
_AS_BYTES = "iso-8859-1"


class StatisticalFile:
    def __init__(self, path: Path, options: DataFile, catalog: Path | None, expected: Collection[str]) -> None:
        self.path, self.suffix, self.chosen = path, path.suffix.lower(), options.encoding
        self.options: dict[str, Any] = {"output_format": "dict", "disable_datetime_conversion": True}
        if self.suffix != ".por":
            self.options["encoding"] = _AS_BYTES
        if self.suffix not in (".por", ".xpt"):
            self.options["user_missing"] = True
        self.content = self._data_set(options.sheet, expected) if self.suffix == ".xpt" else None
        self.formats = pyreadstat.read_sas7bcat(catalog, encoding=_AS_BYTES)[1].value_labels if catalog else {}
        meta = self._open(self.content, metadataonly=True)[1]
        self.declared = self._declared_encoding()
        label_sets = [*meta.value_labels.values(), *self.formats.values()]
        wording = [*meta.column_names, *meta.column_labels, *(each for own in label_sets for each in own.values())]
        self.wording = [text for text in wording if isinstance(text, str) and not text.isascii()]
        as_text = self._decoder(meta.column_names)
        self.stored_names = {_or_as_stored(as_text, name): name for name in meta.column_names}
        self.contents = Contents([_or_as_stored(as_text, name) for name in meta.column_names])

    def _open(self, content: bytes | None, **more: Any) -> tuple[Any, Any]:
        source = self.path if content is None else io.BytesIO(content)
        return _READERS[self.suffix](source, **self.options, **more)

    def _declared_encoding(self) -> str | None:
        """SPSS and SAS files name one, which pyreadstat reports only when it is left to apply it."""
        if self.suffix not in (".sav", ".zsav", ".sas7bdat"):
            return None
        try:
            name = _READERS[self.suffix](self.path, metadataonly=True, output_format="dict")[1].file_encoding
        except (pyreadstat.ReadstatError, UnicodeError):  # some label is not in that encoding
            return None
        return name if name and is_encoding(name) else None

    def _data_set(self, sheet: str | None, expected: Collection[str]) -> bytes:
        sets = transport.data_sets(self.path.read_bytes())
        if sheet is not None:
            return sets[named_sheet(list(sets), sheet, "data set")]
        columns = {name: self._open(content, metadataonly=True)[1].column_names for name, content in sets.items()}
        return sets[fittest_sheet({name: 1 + matches(own, expected) for name, own in columns.items()}, "data set")]

    def _decoder(self, texts: Iterable[Any]) -> Callable[[str], str]:
        """For these texts. Where the file names no encoding, they and all of its labels are the evidence."""
        own = [text for text in texts if isinstance(text, str) and not text.isascii()]
        if not own or self.suffix == ".por":
            return str
        likely = self.chosen or self.declared or likely_encoding("\n".join(self.wording + own).encode(_AS_BYTES))
        return lambda text: text if text.isascii() else decode(text.encode(_AS_BYTES), self.chosen, likely)

    def read(self, names: list[str], as_text: Collection[str] = ()) -> dict[str, RawColumn]:
        stored = {name: self.stored_names[name] for name in names}
        cells, meta = self._open(self.content, usecols=list(stored.values()))
        columns = {}
        for name, own in stored.items():
            with about(f"in '{name}', "):
                columns[name] = self._decoded(self._column(own, cells.pop(own), meta))
        return columns

    def _column(self, name: str, cells: Any, meta: Any) -> RawColumn:
        labels = meta.variable_value_labels.get(name) or self._catalog_labels(meta.variable_to_label.get(name, ""))
        is_text = meta.readstat_variable_types.get(name) == "string"
        series = pd.Series(cells, dtype=object)
        tagged = {tag: (series == tag).to_numpy() for tag in meta.missing_user_values.get(name, ())}
        if tagged:
            series = series.mask(np.any(list(tagged.values()), axis=0))
        raw = from_series(series if is_text else series.astype(float))
        if self.content is not None and not is_text and np.isnan(raw.values).any():
            widths = self._open(self.content, metadataonly=True)[1].variable_storage_width
            tagged = transport.special_missing(self.content, widths, name, len(series))
        own = {code: label for code, label in labels.items() if isinstance(code, str) == is_text}
        ranges = [(each["lo"], each["hi"]) for each in meta.missing_ranges.get(name, ())]
        raw = replace(
            raw,
            label=meta.column_names_to_labels.get(name) or "",
            labels={code if is_text else float(code): label for code, label in own.items() if code == code},
            missing_ranges=tuple((-np.inf if lo != lo else lo, np.inf if hi != hi else hi) for lo, hi in ranges),
            tags={f".{tag}": Tag(labels.get(tag, ""), rows) for tag, rows in tagged.items()},
        )
        clock = None if is_text else clock_of(self.suffix, meta.original_variable_types.get(name) or "")
        return _as_dates(raw, clock) if clock else raw

    def _decoded(self, raw: RawColumn) -> RawColumn:
        bounds = [bound for pair in raw.missing_ranges for bound in pair]
        wording = [raw.label, *raw.labels, *raw.labels.values(), *(tag.label for tag in raw.tags.values())]
        as_text = self._decoder([*wording, *bounds, *(raw.texts or ())])
        if as_text is str:
            return raw

        def code(value: Code) -> Code:
            return as_text(value) if isinstance(value, str) else value

        return replace(
            raw,
            texts=None if raw.texts is None else [*map(as_text, raw.texts)],
            label=as_text(raw.label),
            labels={code(value): as_text(label) for value, label in raw.labels.items()},
            missing_ranges=tuple((code(low), code(high)) for low, high in raw.missing_ranges),
            tags={name: replace(tag, label=as_text(tag.label)) for name, tag in raw.tags.items()},
        )

    def _catalog_labels(self, format_name: str) -> dict[Any, str]:
        wanted = format_name.rstrip(".0123456789")
        return next((dict(labels) for name, labels in self.formats.items() if name.rstrip(".0123456789") == wanted), {})


def _or_as_stored(as_text: Callable[[str], str], name: str) -> str:
    """A name that cannot be decoded matters only if it is asked for, and is then not found."""
    try:
        return as_text(name)
    except Refusal:
        return name


def _as_dates(raw: RawColumn, clock: Clock) -> RawColumn:
    found, positions = distinct(raw.values)
    spelt = {float(number): clock.spell(float(number)) for number in found}
    declared = [
        text for number, text in spelt.items() if any(float(lo) <= number <= float(hi) for lo, hi in raw.missing_ranges)
    ]
    return replace(
        raw,
        values=positions,
        texts=list(spelt.values()),
        labels={spelt[float(code)]: label for code, label in raw.labels.items() if code in spelt},
        missing_ranges=tuple((text, text) for text in declared),
        serials={text: number for number, text in spelt.items()},
        is_typed=True,
    )
