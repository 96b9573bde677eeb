"""Excel and OpenDocument workbooks."""

import datetime
from collections.abc import Callable, Collection
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from python_calamine import CalamineWorkbook, CellError, SheetVisibleEnum

from oddsladder.core.arrays import compact
from oddsladder.core.text import spell
from oddsladder.data.numbers import likely_decimal
from oddsladder.data.raw import RawColumn
from oddsladder.data.readers.header import HEAD_ROWS, filled, footer_rows, matches, read_header, rows_to_examine
from oddsladder.data.readers.sheets import fittest_sheet, named_sheet
from oddsladder.spec.data_keys import DataFile


def cell_text(cell: Any) -> str:
    if isinstance(cell, CellError):
        return cell.value
    if isinstance(cell, datetime.datetime):
        return cell.isoformat(" ").removesuffix(" 00:00:00")
    return spell(cell) if isinstance(cell, float) else str(cell)


def _texts(rows: list[list[Any]]) -> list[list[str]]:
    return [[*map(cell_text, row)] for row in rows]


class Workbook:
    def __init__(self, path: Path, options: DataFile, expected: Collection[str]) -> None:
        with path.open("rb") as stream:
            book = CalamineWorkbook.from_filelike(stream)
            rows = _choose_sheet(book, partial(_cells, book, path.suffix.lower() != ".ods"), options.sheet, expected)
        self.header = header = read_header(_texts(rows[: rows_to_examine(options)]), options, expected)
        first = header.first_data_row
        body, own_rows = rows[first:], rows[first - len(header.own_rows) : first]
        kept = len(body) - footer_rows(_texts(body[-20:]), filled(header.names))
        self.contents = header.contents(sum(filled(row) > 0 for row in _texts(body[kept:])))
        self.rows = [row for row in body[:kept] if row not in own_rows and any(str(cell).strip() for cell in row)]
        self.decimal = options.decimal
        self.likely_decimal = likely_decimal(c for row in self.rows[:HEAD_ROWS] for c in row if isinstance(c, str))

    def read(self, names: list[str], as_text: Collection[str] = ()) -> dict[str, RawColumn]:
        return {
            name: replace(self._column(self.header.names.index(name)), label=self.header.label(name)) for name in names
        }

    def _column(self, position: int) -> RawColumn:
        cells = [row[position] for row in self.rows]
        if all(isinstance(cell, int | float) or cell == "" for cell in cells):
            return RawColumn(np.array([np.nan if cell == "" else cell for cell in cells], dtype=float))
        # Cells that are numbers already are spelt with the mark of the ones typed as text.
        mark = self.decimal or likely_decimal(cell for cell in cells if isinstance(cell, str)) or self.likely_decimal
        texts = [cell_text(c).replace(".", mark or ".") if isinstance(c, float) else cell_text(c) for c in cells]
        positions, found = pd.factorize(np.array(texts, dtype=object))
        return RawColumn(compact(positions), list(found), decimal=self.decimal, likely_decimal=mark)


def _cells(book: CalamineWorkbook, has_merges: bool, name: str) -> list[list[Any]]:
    """A cell merged down a column is the value of every row that it covers."""
    sheet = book.get_sheet_by_name(name, load_merged_cells=has_merges)
    rows: list[list[Any]] = sheet.to_python(skip_empty_area=False, preserve_errors=True)
    for (top, left), (bottom, _) in (sheet.merged_cell_ranges or ()) if has_merges else ():
        for row in rows[top + 1 : bottom + 1] if top < len(rows) and left < len(rows[top]) else ():
            row[left] = rows[top][left]
    return rows


def _choose_sheet(
    book: CalamineWorkbook, cells: Callable[[str], list[list[Any]]], sheet: str | None, expected: Collection[str]
) -> list[list[Any]]:
    names = book.sheet_names
    if sheet is not None:
        return cells(named_sheet(names, sheet, "sheet"))
    visible = [each.name for each in book.sheets_metadata if each.visible == SheetVisibleEnum.Visible] or names
    sheets = {name: cells(name) for name in visible}

    def fitness(rows: list[list[Any]]) -> int:
        head = _texts(rows[:50])
        if expected:
            return max((matches(row, expected) for row in head), default=0) * (len(rows) > 1)
        return len(rows) * max(map(filled, head), default=0)

    return sheets[fittest_sheet({name: fitness(rows) for name, rows in sheets.items()}, "sheet")]
