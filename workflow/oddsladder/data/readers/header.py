"""Finds the table on a sheet or in a text file: its one or two rows of names, and where its rows end."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from itertools import zip_longest

from oddsladder.core.errors import Refusal
from oddsladder.core.text import as_number, fold
from oddsladder.data.non_answers import is_non_answer
from oddsladder.data.numbers import MISSING_AMONG_NUMBERS
from oddsladder.data.raw import Contents
from oddsladder.spec.data_keys import DataFile

Rows = Sequence[Sequence[str]]
HEAD_ROWS = 200
_TOTAL = re.compile(r"(?i)(grand )?(totals?|summe|gesamt)\b[\s:]*(\(.*\))?")
_NOTE = re.compile(r"(?i)[#*(]|(source|notes?|quelle|generated|exported|downloaded)\b|.*\b(rows?|records?)\b")
_FILLERS = ("response", "open-ended response")  # what SurveyMonkey puts under a question with one answer


@dataclass(frozen=True)
class Header:
    names: list[str]
    labels: list[str]
    aliases: dict[str, str]
    own_rows: list[list[str]]  # as written, to know them when they repeat
    first_data_row: int
    rows_above: int

    def contents(self, rows_under: int) -> Contents:
        skipped = {
            "above the column names": self.rows_above,
            "further rows of the header": len(self.own_rows) - 1,
            "a total or notes under the table": rows_under,
        }
        return Contents(self.names, self.aliases, {what: count for what, count in skipped.items() if count})

    def label(self, name: str) -> str:
        return self.labels[self.names.index(name)]


def filled(row: Sequence[str]) -> int:
    return sum(bool(cell.strip()) for cell in row)


def matches(row: Sequence[str], expected: Collection[str]) -> int:
    return len({fold(cell) for cell in row} & {fold(name) for name in expected})


def rows_to_examine(options: DataFile) -> int:
    return HEAD_ROWS + (options.header_row or 0) + (options.header_rows or 0)


def read_header(rows: Rows, options: DataFile, expected: Collection[str]) -> Header:
    top = _find_names(rows, options.header_row, expected)
    may_lie_above = options.header_row is None and options.header_rows != 1 and top > 0
    if may_lie_above and not _is_second_row(rows, top + 1) and _is_first_row(rows[top - 1], rows[top], expected):
        top, count = top - 1, 2
    else:
        count = 2 if _is_second_row(rows, top + 1) else 1
    # Qualtrics adds a row of import codes.
    coded = [at - top + 1 for at in range(top + 1, min(top + 3, len(rows))) if _is_import_codes(rows[at])]
    count = options.header_rows or max([count, *coded])
    own = [[cell.strip() for cell in row] for row in rows[top : top + count]]
    if len(own) > 1 and not _is_import_codes(own[1]):
        names, labels, aliases = _names_of_two_rows(own[0], own[1], expected)
    else:
        names, labels, aliases = own[0], [""] * len(own[0]), {}
    above = sum(filled(row) > 0 and not "".join(row).startswith("sep=") for row in rows[:top])
    return Header(names, labels, aliases, own, top + count, above)


def _is_import_codes(row: Sequence[str]) -> bool:
    return "".join(row).startswith('{"ImportId"')


def _find_names(rows: Rows, header_row: int | None, expected: Collection[str]) -> int:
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


def _is_number(cell: str) -> bool:
    return as_number(cell.replace(",", ".")) is not None


def _has_number(row: Sequence[str]) -> bool:
    return any(map(_is_number, row))


def _is_first_row(upper: Sequence[str], lower: Sequence[str], expected: Collection[str]) -> bool:
    """Whether the row above the names belongs with them, and is no title."""
    pairs = [(above.strip(), below.strip()) for above, below in zip_longest(upper, lower, fillvalue="")]
    needs_it = any(above and (not below or fold(below) in _FILLERS) for above, below in pairs)
    is_complete = all(above for above, below in pairs if below) and filled(upper) > 2 and not _has_number(upper)
    repeats = len({below for _, below in pairs if below}) < filled(lower)
    return filled(upper) > 1 and (needs_it or repeats or is_complete or matches(upper, expected) > 0)


def _is_second_row(rows: Rows, at: int) -> bool:
    """Whether the row is wording and no respondent: words that none of the columns of numbers or categories holds."""
    if at + 1 >= len(rows):
        return False
    cells = [cell.strip() for cell in rows[at]]
    if any(cell == "Open-Ended Response" for cell in cells):
        return True
    body = [row for row in rows[at + 1 :] if filled(row) and not _is_import_codes(row)]
    numeric, categorical = [], []
    for position, cell in enumerate(cells[:2_000]):
        if not any(map(str.isalnum, cell)):
            continue
        if not any(map(str.isalpha, cell)):
            return False
        column = [each for row in body if position < len(row) and (each := row[position].strip())]
        values = {fold(each) for each in column}
        if fold(cell) in values and len(values) > 1:  # under a tick box, the one value is the option's own wording
            return False
        if column and sum(map(_is_number, column)) > 0.8 * len(column):
            numeric.append(cell)
        elif 1 < len(values) <= len(column) / 3:
            categorical.append(cell)
    closed = numeric + categorical
    if any(MISSING_AMONG_NUMBERS.fullmatch(cell) or (is_non_answer(cell) and len(cell.split()) < 5) for cell in closed):
        return False
    worded = [
        cell for cell in closed if cell.endswith(("?", ":", ".")) or len(cell.split()) > 3 or fold(cell) in _FILLERS
    ]
    plain = [cell for cell in numeric if not any(map(str.isdigit, cell))]
    return len(closed) > 1 and bool(plain or (worded and numeric) or len(worded) > 1 or len(closed) > 2)


def _names_of_two_rows(
    upper: list[str], lower: list[str], expected: Collection[str]
) -> tuple[list[str], list[str], dict[str, str]]:
    """Each column's name and label, and its other names. A cell above blanks is a question over a grid of items."""
    pairs = [
        (above, "" if fold(below) in _FILLERS else below) for above, below in zip_longest(upper, lower, fillvalue="")
    ]
    hits = [matches(row, expected) for row in (upper, lower)]
    lengths = [sum(len(pair[side]) for pair in pairs if all(pair)) for side in (0, 1)]
    is_named_below = hits[1] > hits[0] or (
        hits[1] == hits[0] and lengths[1] < lengths[0] and filled(upper) == filled(lower)
    )
    items, question = Counter(fold(below) for _, below in pairs), ""
    names, labels, others = [], [], []
    for position, (above, below) in enumerate(pairs):
        question = above or question
        starts_grid = position + 1 < len(pairs) and not pairs[position + 1][0] and bool(pairs[position + 1][1])
        whole = f"{question} - {below}" if question and below else ""
        if below and (not above or starts_grid):
            name, label = below if items[fold(below)] == 1 or not whole else whole, ""
        else:
            name, label = (below, above) if is_named_below and below and items[fold(below)] == 1 else (above, below)
        names.append(name)
        labels.append(" ".join(label.split()))
        others.append({"" if starts_grid else above, below, whole} - {"", name})
    taken = Counter(fold(other) for own in others for other in own) + Counter(map(fold, names))
    aliases = {other: name for name, own in zip(names, others, strict=True) for other in own if taken[fold(other)] == 1}
    return names, labels, aliases


def footer_rows(tail: Rows, width: int) -> int:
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
