"""`published`: a table of numbers as a paper prints them."""

import re
from dataclasses import dataclass
from pathlib import Path
from statistics import median_low

import numpy as np

from oddsladder.core import limits
from oddsladder.core.errors import Problems, Refusal, about, listing, suggestion
from oddsladder.core.text import as_number, fold, spell
from oddsladder.data.names import Names
from oddsladder.data.raw import RawColumn
from oddsladder.data.readers import open_source
from oddsladder.results.folder import grouped
from oddsladder.results.tables import TABLES, Row
from oddsladder.spec.data_keys import DataFile
from oddsladder.spec.paths import DELIMITED

COLUMNS = ("model", "term", "level", "equation", "quantity", "value")
OF_A_COEFFICIENT = [name for name, holds in TABLES["coefficients"].items() if not holds.is_text]
OF_A_FIT = [
    "n",
    "cases",
    "sets",
    "loglik",
    "aic",
    "bic",
    "pseudo_r2",
    "r2",
    "parameters",
    "imputations",
    "crossing_rows",
]
OF_A_FIT += [
    f"{test}.{part}" for test in ("model_test", "constraints_test") for part in ("statistic", "df", "df2", "p_value")
]
_NUMBER = re.compile(r"([<>]?)=?([+-]?)([\d.,]*\d)(?:e([+-]?\d{1,2}))?")
_PLAIN = str.maketrans(dict.fromkeys("−–—‐‑", "-") | dict.fromkeys("*†‡∗⁎()[]' ’") | {"·": ".", "≤": "<", "≥": ">"})


@dataclass(frozen=True)
class Printed:
    number: float
    unit: float  # of its last digit
    bound: str = ""  # as in "<0.001"

    @classmethod
    def of(cls, text: str, decimal: str) -> "Printed | None":
        if not (found := _NUMBER.fullmatch(fold(text).translate(_PLAIN))):
            return None
        bound, sign, digits, power = found.groups()
        whole, _, part = digits.partition(decimal)
        if not re.fullmatch(r"\d*|[1-9]\d{0,2}([.,]\d{3})+", whole) or not re.fullmatch(r"\d*", part):
            return None
        number = float(f"{sign}{re.sub('[.,]', '', whole)}.{part}0e{power or 0}")
        return cls(number, 10.0 ** (int(power or 0) - len(part)), bound)

    def agrees(self, ours: float | None, units: float = 0.5) -> bool:
        if ours is None or self.bound:
            return ours is not None and (ours < self.number if self.bound == "<" else ours > self.number)
        return abs(ours - self.number) <= units * self.unit * (1 + 1e-6)


def _texts(raw: RawColumn) -> list[str]:
    if raw.texts is not None:
        return [(text or "").strip() for text in raw.as_held()]
    # Stata's single precision would add digits that were never printed.
    short = [float(str(np.float32(each))) if float(np.float32(each)) == each else each for each in raw.values.tolist()]
    return ["" if np.isnan(each) else raw.labels.get(each) or spell(each) for each in short]


def _decimal_mark(values: list[str], likely: str | None) -> str:
    """The one that more of the values can be read with. "1,086" alone could be either."""
    read = {mark: sum(Printed.of(value, mark) is not None for value in values) for mark in ".,"}
    return (likely or ".") if read["."] == read[","] else max(read, key=read.__getitem__)


def read_printed(folder: Path, path: str, models: list[str], primary: str | None) -> list[Row]:
    with about("published: "):
        source = open_source(DataFile(path=path), folder, COLUMNS)
        names = Names(source.contents, (), Path(path).name)
        held = {name: names.find(name) for name in COLUMNS if names.is_column(name) or name == "value"}
        read = source.read(list(held.values()), list(held.values()))
        columns = {name: _texts(read[column]) for name, column in held.items()}
        if not 0 < len(columns["value"]) <= limits.PRINTED_NUMBERS:
            raise Refusal(f"{path} has {len(columns['value']):,} rows, but it takes 1 to {limits.PRINTED_NUMBERS:,}.")
    decimal = _decimal_mark(columns["value"], read[held["value"]].likely_decimal)
    problems, rows, known = Problems(), [], {fold(name): name for name in models}
    for number, cells in enumerate(zip(*columns.values(), strict=True), 1):
        row = dict.fromkeys(COLUMNS, "") | dict(zip(columns, cells, strict=True))
        with problems.gather(f"published: in data row {number} of {path}, "):
            rows += [_checked(row, known, primary, decimal)] if any(cells) else []
    problems.refuse_if_any()
    return rows if Path(path).suffix.lower() in DELIMITED else _with_lost_zeros(rows)


def _with_lost_zeros(rows: list[Row]) -> list[Row]:
    """A cell that shows 3.000 is stored as 3. It is held to the usual digits of its quantity, and at least to two."""
    stored = [row for row in rows if (number := as_number(row["value"])) is not None and spell(number) == row["value"]]
    for quantity, own in grouped(stored, "quantity").items():
        usual = min(median_low(row["printed"][1] for row in own), 0.01 if own[0]["term"] else 1)
        for row in own if quantity != "df" else ():
            row["printed"][1] = min(row["printed"][1], usual)
    return rows


def _checked(row: Row, models: dict[str, str], primary: str | None, decimal: str) -> Row:
    model = models.get(fold(row["model"] or primary or (min(models) if len(models) == 1 else "")))
    if model is None:
        raise Refusal(f"`model` must be one of {listing(models.values(), 20)}.")
    quantity = fold(row["quantity"]).replace(" ", "_").replace("-", "_") or "estimate"
    if quantity not in (known := OF_A_COEFFICIENT if row["term"] else OF_A_FIT):
        hint = suggestion(quantity, known) or f" They are {listing(known, 30)}."
        raise Refusal(f"'{quantity}' is no quantity of {'a term' if row['term'] else 'a fit with no `term`'}.{hint}")
    if (printed := Printed.of(row["value"], decimal)) is None:
        raise Refusal(f"'{row['value']}' is not one number.")
    return row | {"model": model, "quantity": quantity, "printed": [printed.number, printed.unit, printed.bound]}
