"""One table's numbers as CSV, unrounded, for a download."""

from oddsladder.report.document import Cell, Table
from oddsladder.report.numbers import About
from oddsladder.results.files import csv_text


def doubled_columns(table: Table) -> set[int]:
    """Those whose second lines, such as intervals, get a column of their own."""
    placed = (each for row in table.header + table.lines for each in table.placed(row))
    return {column + cell.span - 1 for column, cell in placed if cell.detail}


def exact_value(cell: Cell) -> float | None:
    return None if isinstance(cell.value, About) else cell.value


def as_csv(table: Table) -> bytes:
    """With a byte order mark, by which Excel knows the encoding."""
    doubled, grid = doubled_columns(table), []
    for row in table.header + table.lines:
        fields: list[object] = []
        for column, cell in table.placed(row):
            own: list[object] = [""] * sum(1 + (at in doubled) for at in range(column, column + cell.span))
            own[-1] = cell.detail
            own[0] = cell.text if exact_value(cell) is None else cell.value
            fields += own
        grid.append(fields)
    return csv_text([*map(str, grid[0])], grid[1:]).encode("utf-8-sig")
