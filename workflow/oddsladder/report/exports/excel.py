"""Every table on a sheet of one workbook. Numbers keep their full precision, and text is never a formula."""

import datetime
import io
from collections.abc import Callable, Sequence
from functools import cache
from itertools import accumulate
from typing import Any

import xlsxwriter

from oddsladder.report.document import Cell, Table
from oddsladder.report.exports.spreadsheet import doubled_columns, exact_value


def render_excel(tables: Sequence[Table]) -> bytes:
    stream = io.BytesIO()
    with xlsxwriter.Workbook(stream, {"in_memory": True}) as book:
        book.set_properties({"created": datetime.datetime(2000, 1, 1)})  # no clock time, so that reruns are identical
        style = cache(lambda **properties: book.add_format(properties))
        contents = book.add_worksheet("Contents")
        contents.set_column(0, 0, 10)
        contents.set_column(1, 1, 100)
        for row, table in enumerate(tables):
            name = f"Table {table.number}"
            contents.write_url(row, 0, f"internal:'{name}'!A1", string=name)
            contents.write_string(row, 1, table.caption)
            _write(book.add_worksheet(name), table, style)
    return stream.getvalue()


def _number_format(cell: Cell) -> str:
    """Shows the digits that the report shows."""
    if cell.text.startswith("<"):
        return '[<0.001]"<0.001";0.000'
    if "e" in cell.text:
        return "0.000000000000" if cell.text.startswith("1 ") else "0.00E+00"
    decimals = sum(map(str.isdigit, cell.text.partition(".")[2]))
    marks = cell.text[len(cell.text.rstrip("†*")) :]
    suffix = "%" if cell.text.endswith("%") else marks and f'"{marks}"'
    return "#,##0" + ("." + "0" * decimals if decimals else "") + suffix


def _write(sheet: Any, table: Table, style: Callable[..., Any]) -> None:
    doubled = doubled_columns(table)
    starts = [0, *accumulate(1 + (column in doubled) for column in range(table.width))]
    sheet.hide_gridlines(2)
    sheet.write_string(0, 0, f"Table {table.number}. {table.caption}", style(bold=True))
    rows = table.header + table.lines
    for position, row in enumerate(rows):
        is_head, at = position < len(table.header), position + 2
        rules = {
            "top": int(not position or row.style == "total"),
            "bottom": int(position in (len(table.header) - 1, len(rows) - 1)),
        }
        for column in range(starts[-1]) if any(rules.values()) else ():
            sheet.write_blank(at, column, None, style(**rules))
        for column, cell in table.placed(row):
            first, last = starts[column], starts[column + cell.span] - 1 - bool(cell.detail)
            align = "center" if cell.span > 1 or (is_head and last > first) else "right"
            align = "left" if column in table.text_columns else align
            look = rules | {"bold": is_head or row.is_bold(column, cell), "align": align, "text_wrap": is_head}
            look["indent"] = int(not column and row.style == "indent")
            if last > first and align != "right" and cell.text:
                sheet.merge_range(at, first, at, last, "", style(**look))
            if exact_value(cell) is not None:
                sheet.write_number(at, first, cell.value, style(**look, num_format=_number_format(cell)))
            elif cell.text:
                sheet.write_string(at, first, cell.text, style(**look))
            if cell.detail:
                sheet.write_string(at, last + 1, cell.detail, style(**rules))
    for offset, note in enumerate([*table.notes, f"Source: {', '.join(table.sources)}"]):
        sheet.write_string(len(rows) + 3 + offset, 0, note, style(font_size=9))
    sheet.set_column(0, 0, 42)
    sheet.set_column(1, starts[-1], 17)
    sheet.freeze_panes(2 + len(table.header), 1)
