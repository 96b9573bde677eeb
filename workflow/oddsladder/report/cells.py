"""A number as a table's cell: rounded for the page, and whole for a spreadsheet."""

import math

from oddsladder.report import numbers
from oddsladder.report.document import Cell, Line
from oddsladder.results.tables import Row
from oddsladder.results.verdicts import is_clear

TEST_HEADS = ("Statistic", "df", "p")
HIDDEN = "×"


def number_cell(value: float | None, text: str) -> Cell:
    return Cell(text, value=value if numbers.is_number(value) else None)


def count_cell(count: float | None) -> Cell:
    return number_cell(count, numbers.count(count))


def fixed_cell(value: float | None, decimals: int = 2) -> Cell:
    return number_cell(value, numbers.fixed(value, decimals))


def percent_cell(share: float | None, decimals: int = 1) -> Cell:
    return number_cell(share, numbers.percent(share, decimals))


def p_cell(p_value: float | None) -> Cell:
    return number_cell(p_value, numbers.p_value(p_value))


def error_cell(row: Row) -> Cell:
    return number_cell(row["std_error"], numbers.estimate(row, key="std_error"))


def interval_cell(row: Row, as_ratio: bool) -> Cell:
    return Cell(numbers.interval(row, as_ratio), is_strong=is_clear(row))


def estimate_cell(row: Row, as_ratio: bool, with_interval: bool = False, span: int = 1) -> Cell:
    value = row["estimate"]
    if as_ratio and value is not None:
        value = math.exp(value) if abs(value) < 700 else None
    detail = numbers.interval(row, as_ratio) if with_interval else ""
    return Cell(numbers.estimate(row, as_ratio), detail, value, span, with_interval and is_clear(row))


def test_cells(test: Row) -> list[Cell]:
    """Statistic, degrees of freedom and p-value; or the reason that there are none."""
    if not numbers.is_number(test["p_value"]):
        return [Cell(test["reason"], span=3)]
    return [fixed_cell(test["statistic"]), Cell(numbers.degrees(test)), p_cell(test["p_value"])]


def hiding_note(lines: list[Line]) -> list[str]:
    is_hiding = any(cell.text == HIDDEN for row in lines for cell in row.cells[1:])
    return [f"{HIDDEN} hides a small count, or one from which a small count could be worked out."] if is_hiding else []
