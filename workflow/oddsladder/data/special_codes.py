"""Finds the codes among a column's numbers that may not be quantities, such as 999 among ages."""

import math
import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from oddsladder.core.arrays import Array
from oddsladder.core.errors import listing
from oddsladder.core.text import setting, spell, yaml_list, yaml_word
from oddsladder.data.non_answers import is_non_answer
from oddsladder.data.raw import Code

_USUAL = re.compile(r"-[1-9]|[789]|-?(66+|77+|88+|55+|9+[4-9]|99+0|9{2,}\.9+)|-(9+[0-9]|11+|22+|33+|44+)")
_BOUND = re.compile(
    r"(?i)[<>≤≥+]|\b((or|and|&) (more|over|older|above|higher|greater|up|less|fewer|under|younger|below|lower)"
    r"|(more|less|greater|fewer) than|over|under|at (least|most)|(top|bottom).?cod\w*|max\w*"
    r"|(ou|et) plus|(oder|und) (mehr|älter)|[oy] más|[oe] (più|oltre)|(of|en) (meer|ouder)|ou mais)\b"
)
_NOTHING = re.compile(r"(?i)\W*0?\W*(none|zero|nothing|never|no|nil)\b.*")
_TAIL_ROWS = 10


@dataclass(frozen=True)
class Doubt:
    """Codes of one column that must be settled before it is used as a quantity."""

    column: str
    codes: dict[Code, str]  # with any label
    others: tuple[float, float] | None  # the range that they stand apart from; None for labels that say "no answer"
    rows: Array  # true where a value rests on one of them
    has_missing: bool  # whether the column has a `missing` list already

    items: tuple[str, ...] = ()  # where `column` is a score, those that hold the codes

    def take(self, rows: Array) -> Self:
        return replace(self, rows=self.rows[rows])

    def question(self) -> str:
        shown = ", ".join(f"{spell(code)} ({label})" if label else spell(code) for code, label in self.codes.items())
        first, listed = yaml_word(next(iter(self.codes))), yaml_list(self.codes)
        kept = f"recode: {{{first}: {first}}}" if self.has_missing else "missing: []"
        if self.others is None:
            return (
                f"'{self.column}' holds {shown}, which would count as an answer on its scale. To leave it out, "
                f"{setting(self.column, 'missing', listed)}; to give it a value, `recode: {{{first}: VALUE}}`; to keep "
                f"it, `{kept}`."
            )
        span = f"({self.others[0]:g} to {self.others[1]:g})"
        start = f"'{self.column}' holds {shown}, far from its other values {span}."
        if self.items:
            start = f"the items of '{self.column}' ({listing(self.items, 3)}) hold {shown}, far from the others {span}."
        if any(self.codes.values()):
            return (
                f"{start} If it stands for a quantity, {setting(self.column, 'recode', f'{{{first}: VALUE}}')}; if it "
                f"is a true value, `{kept}`; if it means no answer, `missing: {listed}`."
            )
        return (
            f"{start} If that means no answer, as it often does, {setting(self.column, 'missing', listed)}; "
            f"if it stands for another value, `recode: {{{first}: VALUE}}`; if it is a true value, `{kept}`."
        )


def find_doubts(
    name: str, values: Array, labels: dict[Code, str], vouched: set[float], has_missing: bool
) -> list[Doubt]:
    """`values` are numbers with NaN for none. The user has given the `vouched` ones their meaning."""
    named = {float(code): label for code, label in labels.items()}
    ends = [float(end(values, initial=values[0])) for end in (np.fmin.reduce, np.fmax.reduce)] if len(values) else []
    may_be_stray = any(end % 1 == 0 and abs(end) > 99 for end in ends)
    if not (named or may_be_stray or any(map(is_usual_code, ends))):  # most columns, at the cost of two passes
        return []
    found, counts = np.unique(values[values == values], return_counts=True)
    declared = [code for code in named if code in found and code not in vouched and is_non_answer(named[code])]
    is_answer = ~np.isin(found, declared)
    found, counts = found[is_answer].astype(float), counts[is_answer]

    def is_candidate(code: float) -> bool:
        if code in vouched:
            return False
        return not _is_quantity(code, named[code]) if code in named else is_usual_code(code)

    high = _standing_apart(found, counts, 1, named, is_candidate)
    for strays in (1, 2, 3):  # a year typed among ages must not hide the 999s below it
        if not high and len(found) > strays and counts[-strays:].sum() <= 3 <= counts[-strays - 1]:
            high = _standing_apart(found[:-strays], counts[:-strays], 1, named, is_candidate)
    is_below = found < min(high, default=np.inf)
    found, counts = found[is_below], counts[is_below]
    low = _standing_apart(-found[::-1], counts[::-1], -1, named, is_candidate)
    others = (float(found[len(low)]), float(found[-1])) if low or high else None
    return [
        Doubt(
            name, {_as_typed(code): named.get(code, "") for code in codes}, apart, np.isin(values, codes), has_missing
        )
        for codes, apart in ((declared, None), (sorted(low + high), others))
        if codes
    ]


def _as_typed(code: float) -> float:
    """Single precision stores 99.9 as 99.90000153."""
    return code if code % 1 == 0 else float(f"{code:.7g}")


def is_usual_code(code: float) -> bool:
    return math.isfinite(code) and bool(_USUAL.fullmatch(spell(_as_typed(code))))


def _is_quantity(code: float, label: str) -> bool:
    """Whether the label gives the code's own size, as "89 or older" and "None" do."""
    words = re.sub(rf"^[(\[]?{re.escape(spell(code))}([.)\]:]| ?[-=]) ", "", label)
    numbers = [float(each) for each in re.findall(r"[0-9]+", re.sub(r"(?<=[0-9])[,. ](?=[0-9]{3})", "", words))]
    if code == 0 and _NOTHING.fullmatch(words):
        return True
    if abs(code) in numbers or (_BOUND.search(words) and abs(code) - 1 in numbers):
        return True
    # A bracket is often given its middle, and an open one somewhat more than its bound.
    is_bracket = bool(numbers) and min(numbers) / 2 <= abs(code) <= max(numbers) * 2 and not is_usual_code(code)
    is_spelt_bound = bool(_BOUND.search(words)) and code % 10 == 0 and code > 0  # "Fifty or more"
    return is_bracket or (not numbers and (is_spelt_bound or bool(re.search(r"(?i)(top|bottom).?cod", words))))


def _standing_apart(
    found: Array, counts: Array, sign: int, named: dict[float, str], is_candidate: Callable[[float], bool]
) -> list[float]:
    """The largest of the ascending values, as far down as they could be codes and a gap sets them off."""
    apart: list[float] = []
    for start in range(len(found) - 1, max(len(found) - 13, 1), -1):
        code = float(sign * found[start])
        if not is_candidate(code):
            break
        rest, gap = found[:start], found[start] - found[start - 1]
        if code in named and not is_usual_code(code):
            is_unused_label = any(rest[-1] < sign * each < found[start] for each in named)  # a point nobody chose
            bar = 0.005 if gap > 0.25 * (rest[-1] - rest[0]) and not is_unused_label else 0.0
        else:
            bar = _bar(sign * rest, sign * found[start:], code in named)
            if -8 < code < 0 and code not in named and gap < 10 and (gap < 5 or gap < (rest[-1] - rest[0]) / 2):
                # Near zero only a pile of rows on each side tells a code from the thin tail of a signed quantity.
                is_piled = sign < 0 and min(counts[start - 1 : start + 1]) >= 3 and len(rest) > 2
                is_beside_a_scale = gap < 3 and rest[-1] <= -1 and found[-1] != -rest[0]
                bar = 0 if not is_piled else 1 if is_beside_a_scale else bar
        if bar == 1 or (bar and _chance_of_reaching(found, counts, start) < bar):
            apart = [float(sign * each) for each in found[start:]]
    return apart


def _bar(rest: Array, codes: Array, is_labelled: bool) -> float:
    """How unlikely these codes must be as true values. Both arrays run outwards.

    The less often a true extreme would happen to look like a code, the less is asked.
    """
    code, edge = codes[0], rest[-1]
    gap, is_whole = abs(code - edge), not (rest[-_TAIL_ROWS:] % 1).any()
    if (code < 0) != (code < edge):
        is_far_below = code >= 77 and gap > 3 * abs(edge - rest[0]) and len(rest) > _TAIL_ROWS  # as 99 is from years
        return 1 if is_far_below else 0.005 if is_labelled else 0
    if code < 0 <= edge and rest[-_TAIL_ROWS:][0] - edge > 5 * _TAIL_ROWS:
        return 1  # amounts such as incomes are too spread out to show a gap
    if code < 0:
        return 0 if gap < 3 and not is_labelled else 0.2 if edge >= 0 and gap >= 5 else 0.001
    if is_labelled:
        return 0.005 if code < 100 else 0.05
    if code < 10 and is_whole:  # beside a short scale, and not as the last of doses such as 1, 2, 4 and 8
        is_run = rest[0] >= 0 and (np.diff(rest) == 1).all()
        if not is_run and code == 9 and gap >= 4 and len(rest) >= 4 and np.diff(rest).max() <= 2:
            return 0.02
        if not is_run or (gap <= 2 and 9 not in codes):
            return 0
        return 0.002 if rest[0] == 0 else 0.02  # from zero it may be a count, with a tail
    is_price = len(rest) > 2 and (rest[-3:] % 10 == 9).all()
    is_top_code = code in (94, 95) and not (codes[1:] < 100).any()
    is_step = code < 88 and (np.diff(rest) >= 5).all()  # as the last of some speed limits or midpoints is
    if is_price or is_top_code or is_step or gap < 0.08 * (edge - rest[0]):
        return 0
    return 0.002 if code < 100 and gap < edge - rest[0] else 0.05


def _chance_of_reaching(found: Array, counts: Array, start: int) -> float:
    """That so many rows would lie at `found[start]` or beyond, if the tail below it went on thinning as it does.

    The tail is taken as geometric on a log scale, which is lenient to long ones.
    """
    rest = found[:start]
    first = max(start - 1 - int(np.searchsorted(counts[:start][::-1].cumsum(), _TAIL_ROWS)), 0)
    if found[start] - rest[-1] <= 1.5 * np.diff(rest[-5:]).max():
        return 1.0
    step = float(np.median(np.diff(rest[min(first, start - 2) :])))
    reach = rest[first] - rest[0] + step
    steps = reach / step * np.log1p((found[first : start + 1] - rest[first]) / reach)
    rows, excess = counts[first:start].sum(), counts[first:start] @ steps[:-1] + 1
    expected, seen = rows * (excess / (excess + rows)) ** steps[-1], int(counts[start:].sum())
    # A few rows say more than one does, but true values heap too, so the rest add nothing.
    seen = min(seen, 4)
    return float(min(expected, 1e3) ** seen / math.factorial(seen))
