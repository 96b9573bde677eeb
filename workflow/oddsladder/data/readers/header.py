"""Finds the table on a sheet or in a text file: its header row, and where its rows end."""

import re
from collections import Counter
from collections.abc import Collection, Sequence

from oddsladder.errors import Refusal
from oddsladder.text import as_number, fold

HEAD_ROWS = 200
_TOTAL = re.compile(r"(?i)(grand )?(totals?|summe|gesamt)\b[\s:]*(\(.*\))?")
_NOTE = re.compile(r"(?i)[#*(]|(source|notes?|quelle|generated|exported|downloaded)\b|.*\b(rows?|records?)\b")


def filled(row: Sequence[str]) -> int:
    return sum(bool(cell.strip()) for cell in row)


def matches(row: Sequence[str], expected: Collection[str]) -> int:
    return len({fold(cell) for cell in row} & {fold(name) for name in expected})


def find_header(rows: Sequence[Sequence[str]], header_row: int | None, expected: Collection[str]) -> int:
    """The position in `rows` of the column names."""
    if header_row is not None:
        if header_row > len(rows) or not filled(rows[header_row - 1]):
            raise Refusal(f"row {header_row}, which `header_row` names, is empty.")
        return header_row - 1
    widths = [filled(row) for row in rows]
    if not any(widths):
        raise Refusal("the file is empty.")
    hits = [matches(row[:20_000], expected) if index < 50 else 0 for index, row in enumerate(rows)]
    if max(hits) > 1:
        return hits.index(max(hits))
    usual = Counter(width for width in widths if width).most_common(1)[0][0]
    first_number = next((i for i, row in enumerate(rows) if widths[i] >= usual and _has_number(row)), len(rows))
    above = [
        index for index in range(min(first_number + 1, len(rows))) if widths[index] >= max(usual - 1, min(usual, 2))
    ]
    named = [index for index in above if index < first_number and first_number < len(rows)]
    return max(named, key=lambda index: (hits[index], widths[index], -index)) if named else above[0]


def _has_number(row: Sequence[str]) -> bool:
    return any(as_number(cell.replace(",", ".")) is not None for cell in row)


def first_data_row(rows: Sequence[Sequence[str]], header: int) -> int:
    """Qualtrics puts each question's text and its import code under the names."""
    codes = (at for at in range(header + 1, min(header + 3, len(rows))) if "".join(rows[at]).startswith('{"ImportId"'))
    return next(codes, header) + 1


def footer_rows(tail: Sequence[Sequence[str]], width: int) -> int:
    """How many of the last rows are a total or notes under the table, and no data."""
    start = len(tail)
    for position in range(len(tail) - 1, -1, -1):
        row = tail[position]
        first = next((cell.strip() for cell in row if cell.strip()), "")
        is_lone_text = filled(row) == 1 and width > 1 and bool(row[0].strip()) and as_number(first) is None
        is_total = _TOTAL.fullmatch(first) and not any(first in earlier for earlier in tail[:position])
        if filled(row) and not is_total and not is_lone_text:
            break
        # Other lone text may be a row with only its first cell filled, unless a gap sets it apart.
        if not is_lone_text or _NOTE.match(first):
            start = position
    return len(tail) - start
