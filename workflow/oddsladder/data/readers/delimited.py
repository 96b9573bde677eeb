"""CSV and TSV files."""

import csv
import io
import re
from collections import Counter
from collections.abc import Collection, Iterator
from dataclasses import replace
from itertools import islice
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv as arrow_csv

from oddsladder.core.arrays import compact
from oddsladder.core.decoding import decode
from oddsladder.core.errors import Refusal
from oddsladder.data.numbers import UNKNOWN_MARK, likely_decimal
from oddsladder.data.raw import RawColumn
from oddsladder.data.readers.header import filled, footer_rows, matches, read_header, rows_to_examine
from oddsladder.spec.data_keys import DataFile

_SEPARATORS = (",", ";", "\t", "|", " ")
_HEAD_CHARACTERS = 2_000_000
_TAIL_ROWS = 20
csv.field_size_limit(2**31 - 1)


class DelimitedFile:
    def __init__(self, path: Path, options: DataFile, expected: Collection[str]) -> None:
        text = decode(path.read_bytes(), options.encoding)
        head = text[:_HEAD_CHARACTERS]
        given = "\t" if options.separator in ("tab", "\\t") else options.separator
        if given is not None and len(given.encode()) != 1:
            raise Refusal(f"`separator` must be one character or `tab`, not '{given}'.")
        self.separator = given or max(_SEPARATORS, key=lambda separator: _fitness(head, separator, expected))
        rows = _rows(head, self.separator, rows_to_examine(options))
        self.header = read_header(rows, options, expected)
        self.names, first = self.header.names, self.header.first_data_row
        body = [row for row in rows[first:] if filled(row)]
        self.decimal, self.likely_decimal = options.decimal, _file_decimal(self.separator, body)
        self.is_padded = self.separator == " " or f'{self.separator} "' in head
        self.has_quotes = '"' in text
        start = io.StringIO(head, newline="")
        list(islice(csv.reader(start, delimiter=self.separator, skipinitialspace=True), first))
        if self._has_row_names(body, is_quoted=head[start.tell() :].startswith('"')):
            self.names = ["", *self.names]
            self.header = replace(self.header, names=self.names, labels=["", *self.header.labels])
        end, rows_under = self._end_of_table(text, start.tell())
        self.body, self.contents = text[start.tell() : end].encode(), self.header.contents(rows_under)
        if self.has_quotes and any(line.count(b'"') % 2 for line in io.BytesIO(self.body)):
            self._check_quotes()

    def _has_row_names(self, body: list[list[str]], is_quoted: bool) -> bool:
        """R's write.table starts each row with a unique, quoted name that the header lacks."""
        is_wider = all(len(row) == len(self.names) + 1 and row[-1].strip() for row in body[:-1] or body)
        return is_quoted and is_wider and len({row[0] for row in body}) == len(body) > 0

    def _check_quotes(self) -> None:
        """A quote that is never closed makes the rows after it part of one cell."""
        for number, row in enumerate(_reader(self.body.decode(), self.separator), 1):
            for cell in filter(lambda cell: "\n" in cell or "\r" in cell, row):
                later = [line for line in cell.splitlines()[1:] if line.strip()]
                wide = [line for line in later if line.count(self.separator) >= len(self.names) - 1]
                rows = [line for line in wide if re.search("[0-9]", line)]
                if len(rows) > len(later) / 2 or (len(later) > 50 and len(rows) > 10):
                    raise Refusal(
                        f"row {number} under the header opens a quote that it does not close, which would swallow the "
                        f"{len(later):,} lines after it. Close or remove that quote."
                    )

    def _end_of_table(self, text: str, start: int) -> tuple[int, int]:
        """Where it is in the text, and how many rows under it hold something."""
        lines = io.StringIO(text[max(start, len(text) - 200_000) :], newline="").readlines()[-_TAIL_ROWS:]
        if any(line.count('"') % 2 for line in lines):
            return len(text), 0
        tail = [(_rows(line.replace("\x1a", ""), self.separator, 1) or [[]])[0] for line in lines]
        kept = len(lines) - footer_rows(tail, len(self.names))
        return len(text) - sum(map(len, lines[kept:])), sum(filled(row) > 0 for row in tail[kept:])

    def read(self, names: list[str], as_text: Collection[str] = ()) -> dict[str, RawColumn]:
        positions = [self.names.index(name) for name in names]
        table = None if self.is_padded else self._parse(self.body, positions)
        if table is not None and self._has_spare_rows(table, names):
            blank = rb'(?m)^[ "\t%b]*(\r\n|\r|\n|\Z)' % re.escape(self.separator.encode())
            table = self._parse(re.sub(blank, b"", self.body), positions)
            table = None if table is None or self._repeats_header(table, names) else table
        cells = self._parse_row_by_row(positions) if table is None else table.columns
        del table
        columns = {
            name: replace(self._column(cells.pop(0), name in as_text), label=self.header.label(name)) for name in names
        }
        pa.default_memory_pool().release_unused()  # it would hold the cells' room while the models' matrices are made
        return columns

    def _parse(self, body: bytes, positions: list[int]) -> pa.Table | None:
        """None when the rows are not all as wide as the header."""
        wanted = [str(position) for position in positions]
        try:
            return arrow_csv.read_csv(
                pa.BufferReader(body),
                arrow_csv.ReadOptions(column_names=[*map(str, range(len(self.names)))], block_size=1 << 22),
                arrow_csv.ParseOptions(delimiter=self.separator, newlines_in_values=self.has_quotes),
                arrow_csv.ConvertOptions(
                    include_columns=wanted,
                    column_types=dict.fromkeys(wanted, pa.string()),
                    null_values=[""],
                    strings_can_be_null=True,
                    check_utf8=False,
                ),
            )
        except pa.ArrowInvalid:
            return None

    def _has_spare_rows(self, table: pa.Table, names: list[str]) -> bool:
        is_blank = None
        for column in table.columns:
            is_empty = pc.or_kleene(pc.is_null(column), pc.utf8_is_space(column))
            is_blank = is_empty if is_blank is None else pc.and_(is_blank, is_empty)
            if not pc.any(is_blank).as_py():
                return self._repeats_header(table, names)
        return True

    def _repeats_header(self, table: pa.Table, names: list[str]) -> bool:
        written = self.header.own_rows[0]
        cells = [written[at] if (at := self.names.index(name)) < len(written) else "" for name in names]
        return all(
            not cell or pc.any(pc.equal(column, cell)).as_py()
            for column, cell in zip(table.columns, cells, strict=True)
        )

    def _parse_row_by_row(self, positions: list[int]) -> list[pa.ChunkedArray]:
        """For typed and pasted files: short rows, padded fields, a header that repeats."""
        columns: list[list[str | None]] = [[] for _ in positions]
        width = len(self.names)
        for number, row in enumerate(_reader(self.body.decode(), self.separator), 1):
            if not "".join(row).strip() or [*map(str.strip, row)] in self.header.own_rows:
                continue
            if len(row) == 1 and width > 1 and row[0].startswith("#"):
                continue
            if filled(row[width:]):
                raise Refusal(
                    f"row {number} under the header has {len(row)} fields, but the header has {width}. Put "
                    f"quotes around text that holds {self.separator!r}, or set `separator` or `header_row`."
                )
            for column, position in zip(columns, positions, strict=True):
                column.append(row[position] or None if position < len(row) else None)
        return [pa.chunked_array([column], pa.string()) for column in columns]

    def _column(self, cells: pa.ChunkedArray, as_text: bool) -> RawColumn:
        if not as_text and (self.decimal or self.likely_decimal) in (".", None) and (numbers := _plain_numbers(cells)):
            return numbers
        encoded = pc.dictionary_encode(cells).combine_chunks()
        positions = compact(encoded.indices.fill_null(-1).to_numpy())
        texts = encoded.dictionary.to_pylist()
        return RawColumn(positions, texts, decimal=self.decimal, likely_decimal=self.likely_decimal)


def _file_decimal(separator: str, rows: list[list[str]]) -> str | None:
    """Commas inside a comma-separated file's cells are as often lists, and semicolons go with either mark."""
    likely = likely_decimal(cell for row in rows for cell in row[:200])
    return None if separator == likely else likely or (UNKNOWN_MARK if separator == ";" else None)


def _plain_numbers(cells: pa.ChunkedArray) -> RawColumn | None:
    """The common case, without a Python object for each value."""
    try:
        pc.cast(cells[:100], pa.float64())
        numbers = pc.cast(cells, pa.float64()).to_numpy()
    except pa.ArrowInvalid:
        return None
    if np.nanmax(np.abs(numbers), initial=0) >= 2**53:
        return None  # long identifiers would lose digits
    missing = Counter({"text: NaN": int(np.isnan(numbers).sum()) - cells.null_count})
    is_whole = not cells.null_count and (numbers[:100] % 1 == 0).all() and (np.rint(numbers) == numbers).all()
    return RawColumn(compact(numbers.astype(np.int64)) if is_whole else numbers, missing=+missing)


def _reader(text: str, separator: str) -> Iterator[list[str]]:
    return csv.reader(io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=True)


def _rows(text: str, separator: str, most: int) -> list[list[str]]:
    return list(islice(_reader(text, separator), most))


def _fitness(head: str, separator: str, expected: Collection[str]) -> tuple[bool, int, float, int]:
    """Best is the separator that shows the expected names, then one that gives rows of equal width."""
    rows = [row for row in _rows(head[:300_000], separator, 60) if filled(row)]
    if not rows:
        return (False, 0, 0, 0)
    width, count = Counter(map(len, rows)).most_common(1)[0]
    hits = max(matches(row, expected) for row in rows[:50]) if expected else 0
    has_names = any(len(row) >= width and not any(cell[:1].isdigit() for cell in row[:3]) for row in rows)
    is_credible = width > 1 and (separator != " " or not any(mark in " ".join(rows[-1]) for mark in ",;\t|"))
    return (is_credible, hits, count / len(rows) + has_names, width)
