"""`report.smallest_cell`: the results as every rendering, and the bundle, may see them."""

import math
from functools import cache, cached_property

from oddsladder.report.numbers import About
from oddsladder.report.screened_counts import ScreenedCounts
from oddsladder.results.folder import Results
from oddsladder.results.reasons import REFUSED, Reason, without_counts
from oddsladder.results.tables import DATA_ROWS, MISSING, TABLES, Holds, Row, rows_in_data

WITHHELD = "It is withheld, as it would give a small count away."

_SIZES = ("n", "cases", "sets", "crossing_rows")
# Each is a further breakdown, which could be set against the crosstabs.
_BREAKDOWNS = ("recodes", "excluded", "distributions", "patterns")


@cache
def _counts_of_rows(kind: str) -> list[str]:
    return [key for key, holds in TABLES.get(kind, {}).items() if holds is Holds.COUNT and key != "subgroups"]


class Screened(Results):
    def __init__(self, whole: Results, smallest: int, main_size: float | None = None) -> None:
        """`main_size` is the main analysis's n, if this is a variant."""
        self.whole, self.smallest_cell, self.is_variant = whole, smallest, main_size is not None
        self.size = main_size or whole.table("data/sample.csv")[-1]["remaining"]
        self.folder, self.current, self.models, self._tables = whole.folder, whole.current, whole.models, {}
        self._of_variants = {}

    def _size(self, count: float | None) -> float | None:
        """Two sample sizes could differ by a few rows, so all but the main one are rounded."""
        if count is None or (count == self.size >= self.smallest_cell):
            return count
        return self._rounded(count)

    def _sizes(self, fit: Row) -> Row:
        """BIC less AIC would give n exactly."""
        size = self._size(fit["n"]) or About(0)
        return {"n": size, "bic": fit["bic"] and fit["bic"] + fit["parameters"] * math.log(max(size, 1) / fit["n"])}

    def _rounded(self, count: float) -> About:
        step = 2 * self.smallest_cell
        return About(step * int(count / step + 0.5))

    @cached_property
    def _tiny_variants(self) -> set[str]:
        return {each["name"] for each in self.whole.variants if each["rows"] < self.smallest_cell}

    @cached_property
    def _counts(self) -> ScreenedCounts:
        counts, summary = (self.whole.table(f"crosstabs/{name}.csv") for name in ("counts", "summary"))
        return ScreenedCounts(counts, summary, self.whole.record("crosstabs/design.json"), self.smallest_cell)

    def table(self, path: str) -> list[Row]:
        if path not in self._tables:
            rows = self.whole.table(path)
            self._tables[path] = [self._worded(row) for row in self._screened(path, rows)] if rows else []
        return self._tables[path]

    def _worded(self, row: Row) -> Row:
        reasons = map(Reason, row.get("reason_code", "").split())
        return row | {"reason": without_counts(row["reason"], reasons), "reason_code": ""} if row.get("reason") else row

    def _screened(self, path: str, rows: list[Row]) -> list[Row]:
        folder, _, kind = path.removesuffix(".csv").rpartition("/")
        if kind in _BREAKDOWNS or (self.is_variant and kind in ("counts", "summary", "tests", "crude", "focus")):
            return []
        if kind in ("counts", "summary"):
            return list(getattr(self._counts, kind))
        if kind == "sample":
            return self._flow(rows, is_main=rows == self.whole.table("data/sample.csv") and not self.is_variant)
        if kind in ("classification", "shares", "residuals"):
            return rows if self._has_no_small_class(folder, kind) else []
        return [row | self._changes(kind, row) for row in rows if self._is_kept(kind, row)]

    def _is_kept(self, kind: str, row: Row) -> bool:
        match kind:
            case "codebook":
                return bool(row["entry"] == "values")
            case "crude" | "focus":
                return row["term"] not in self._counts.altered
            case "variants":
                return row["variant"] not in self._tiny_variants
        return True

    def _changes(self, kind: str, row: Row) -> Row:
        match kind:
            case "codebook":
                return dict.fromkeys(("count", "count_in_sample", "minimum", "maximum")) | {"note": ""}
            case "tests" if row["variable"] in self._counts.altered:
                return dict.fromkeys(("statistic", "df", "df2", "p_value", "cramers_v")) | {"reason": WITHHELD}
            case "holes":
                count = self._rounded(row["missing"])
                return {"missing": count, "share": count / self.size or None}
            case "published" if row["quantity"] in _SIZES and row["ours"] != self.size:
                return {"ours": None, "explanation": "our count is withheld"}
            case "models":
                return self._sizes(row)
        return {key: self._size(row[key]) for key in _counts_of_rows(kind)}

    def _has_no_small_class(self, folder: str, kind: str) -> bool:
        fit = self.whole.record(f"{folder}/fit.json")
        shares = self.whole.table(f"{folder}/{'residuals' if kind == 'residuals' else 'shares'}.csv")
        counts = [(fit["cases"] or fit["n"]) * row["observed_share"] + 1e-6 for row in shares]
        if kind == "classification":
            counts += [row["count"] for row in self.whole.table(f"{folder}/classification.csv")]
        return fit["n"] == self.size and not fit["design"]["weight"] and min(counts) >= self.smallest_cell

    def _flow(self, rows: list[Row], is_main: bool) -> list[Row]:
        """A step that drops a few rows is joined to the next, or else to the last."""
        start = [row["step"] for row in rows].index(DATA_ROWS)
        first, steps = rows[start] | {"dropped": 0, "unmatched": None}, list[Row]()
        for row in (row | {"unmatched": None} for row in rows[start + 1 :] if row["dropped"]):
            steps.append(_joined(steps.pop(), row) if steps and steps[-1]["dropped"] < self.smallest_cell else row)
        if len(steps) > 1 and steps[-1]["dropped"] < self.smallest_cell:
            steps[-2:] = [_joined(*steps[-2:])]
        if is_main and not 0 < rows_in_data(rows) - self.size < self.smallest_cell:
            return [first, *steps]
        rounded = [
            row | {"dropped": self._rounded(row["dropped"]), "remaining": self._size(row["remaining"])} for row in steps
        ]
        step = 2 * self.smallest_cell  # upwards, so that the file never seems smaller than the sample
        whole = rows_in_data(rows)
        whole = whole if whole == self.size else About(step * math.ceil(whole / step))
        return [first | {"remaining": whole}, *rounded]

    def record(self, path: str) -> Row:
        record = self.whole.record(path)
        if path.endswith("variants.json") and record:
            return {"variants": [self._variant(each) for each in record["variants"]]}
        return self._fit(record) if path.endswith("fit.json") and record else record

    def _variant(self, variant: Row) -> Row:
        refused = {model: without_counts(text, [Reason(REFUSED)]) for model, text in variant["refused"].items()}
        own: Row = {"rows": self._size(variant["rows"]), "refused": refused}
        if variant["rows"] < self.smallest_cell:
            own |= {"models": [], "refused": dict.fromkeys(self.models, "it has too few rows, and is withheld.")}
        return variant | own

    def _fit(self, fit: Row) -> Row:
        is_main = fit["n"] == self.size
        reason = without_counts(fit["reason"], [Reason(**each) for each in fit["reasons"]])
        own: Row = {**self._sizes(fit), "crossing_rows": None, "reason": reason}
        own |= {key: self._rounded(fit[key]) for key in ("cases", "sets") if fit.get(key) and not is_main}
        own["reasons"] = [reason | {"facts": {}} for reason in fit["reasons"]]
        if fit["random"]:
            own["random"] = fit["random"] | {
                "levels": [level | {"smallest": None, "largest": None} for level in fit["random"]["levels"]]
            }
        return fit | own

    def of_variant(self, variant: Row) -> Results:
        if variant["name"] not in self._of_variants:
            self._of_variants[variant["name"]] = Screened(self.whole.of_variant(variant), self.smallest_cell, self.size)
        return self._of_variants[variant["name"]]


def _joined(first: Row, second: Row) -> Row:
    step = second["step"].removeprefix(MISSING) if first["step"].startswith(MISSING) else second["step"]
    return second | {"step": f"{first['step']} or {step}", "dropped": first["dropped"] + second["dropped"]}


def as_shared(results: Results, smallest: int | None) -> Results:
    return Screened(results, smallest) if smallest else results
