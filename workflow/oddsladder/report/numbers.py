"""Numbers as a paper prints them. Nothing that is not finite is ever shown."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

NONE = "–"


class About(float):
    """A count that was rounded so as not to give a small one away. So is any sum with it."""

    def __add__(self, other: float) -> "About":
        return About(float(self) + float(other))

    __radd__ = __add__


def is_number(value: Any) -> bool:
    return value is not None and math.isfinite(value)


def fixed(value: float | None, decimals: int = 2) -> str:
    if value is None or not is_number(value):
        return NONE
    text = f"{value:,.{decimals}f}"
    return text.lstrip("-") if not text.strip("-0.,") else text.replace("-", "−")


def scientific(value: float) -> str:
    mantissa, exponent = f"{value:.2e}".split("e")
    return f"{mantissa}e{int(exponent)}".replace("-", "−")


def decimals_for(precision: float | None, least: int = 3) -> int:
    """Enough to show two digits of a standard error."""
    if precision is None or not is_number(precision) or precision <= 0:
        return least
    needed = 1 - math.floor(math.log10(precision))
    return max(needed, least) if needed > 0 else max(needed + 1, 0)


def number(value: float | None, precision: float | None = None, least: int = 3) -> str:
    """`precision` is the value's standard error, where it has one."""
    if value is None or not is_number(value):
        return NONE
    decimals = decimals_for(precision or abs(value) / 10, least)
    return scientific(value) if value and (decimals > 6 or abs(value) >= 1e9) else fixed(value, min(decimals, 6))


def ratio(log: float | None, precision: float | None = None) -> str:
    """The exponential, with the digits needed to tell it from 1."""
    if log is None or not is_number(log):
        return NONE
    if abs(log) > 700:
        return f"exp({scientific(log)})"
    if abs(log) > 9:
        return scientific(math.exp(log))
    decimals = max(2, decimals_for(precision, 3) - 1, 1 - math.floor(log / math.log(10)))
    if decimals > 6:
        return f"1 {'−' if log < 0 else '+'} {scientific(abs(math.expm1(log)))}"
    return fixed(math.exp(log), decimals if log < 4.6 else 0)


def aligned(rows: Sequence[Mapping[str, Any]]) -> list[dict[str, Any]]:
    """Rows that will all be shown with the same decimals, but for any in a unit that needs over five."""
    usual = [row["std_error"] for row in rows if is_number(row["std_error"]) and row["std_error"] >= 1e-4]
    return [
        {**row, "precision": min(usual)} if usual and not 0 < (row["std_error"] or 0) < 1e-4 else {**row}
        for row in rows
    ]


def estimate(
    row: Mapping[str, Any], as_ratio: bool = False, key: str = "estimate", times: float = 1, least: int = 3
) -> str:
    value, error = (row.get(name) * times if is_number(row.get(name)) else None for name in (key, "std_error"))  # type: ignore[operator]
    error = row["precision"] * times if "precision" in row else error
    return ratio(value, error) if as_ratio else number(value, error, least)


def interval(row: Mapping[str, Any], as_ratio: bool = False, times: float = 1, least: int = 3) -> str:
    if not is_number(row.get("conf_low")):
        return NONE
    return " to ".join(estimate(row, as_ratio, key, times, least) for key in ("conf_low", "conf_high"))


def p_value(value: float | None) -> str:
    return "<0.001" if value is not None and value < 0.001 else fixed(value, 3)


def p_phrase(value: float) -> str:
    return "p < 0.001" if value < 0.001 else f"p = {fixed(value, 3)}"


def percent(share: float | None, decimals: int = 1) -> str:
    return fixed(100 * share, decimals) + "%" if share is not None and is_number(share) else NONE


def count(value: float | None) -> str:
    return ("about " + fixed(value, 0) if value else "a few") if isinstance(value, About) else fixed(value, 0)


def degrees(test: Mapping[str, Any]) -> str:
    parts = [test[key] for key in ("df", "df2") if is_number(test.get(key))]
    texts = ("∞" if part > 1e8 else fixed(part, 0 if part == round(part) or part > 1_000 else 2) for part in parts)
    return ", ".join(text.replace(",", "") for text in texts) or NONE


def test_phrase(test: Mapping[str, Any]) -> str:
    symbol = "F" if is_number(test.get("df2")) else "χ²"
    return f"{symbol}({degrees(test)}) = {fixed(test['statistic'])}, {p_phrase(test['p_value'])}"


def plural(number_of: float, noun: str) -> str:
    return f"{count(number_of)} {noun}{'s' if number_of != 1 else ''}"


def sentence(text: str) -> str:
    """For text that starts with our own words, never a user's."""
    return text[:1].upper() + text[1:]


def mid_sentence(text: str) -> str:
    """For text that starts with our own words, never a user's."""
    return text[:1].lower() + text[1:]
