"""One model's result files, with the names and labels that every table and sentence about it shares."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property

from oddsladder.core.markers import ALPHA, CUT, INTERCEPT
from oddsladder.families import KINDS
from oddsladder.families.kind import Kind, Subject
from oddsladder.report import numbers
from oddsladder.report.document import Block, Cell, Line, Table, line
from oddsladder.report.figures.canvas import MUTED, colours
from oddsladder.results.folder import Results, grouped, listed_name
from oddsladder.results.tables import Row
from oddsladder.results.verdicts import allowing_for_search, clear_among

_STATISTICS = {"aic": ("AIC", 1), "bic": ("BIC", 1), "pseudo_r2": ("McFadden’s R²", 3), "r2": ("R²", 3)}
CONSTANTS: dict[str, str] = {INTERCEPT: "Intercept", CUT: "Cut", ALPHA: "Dispersion (alpha)"}


def level_colours(results: Results, outcome: str, shown: Iterable[str]) -> dict[str, str]:
    """A level has one colour in every figure, whichever model draws it. What is no one level is grey."""
    levelled = [fit for fit in map(results.fit, results.models) if fit["levels"]]
    fits = [fit for fit in levelled if outcome in (fit["outcome"], fit["alternative"])]
    levels = max((fit["levels"] for fit in fits), key=len, default=list(shown))
    if not set(levels) & set(shown):
        levels = list(shown)
    palette = dict(zip(levels, colours(len(levels), not (fits and all(fit["base"] for fit in fits))), strict=True))
    return {level: palette.get(level, MUTED) for level in shown}


@dataclass(frozen=True)
class View:
    results: Results
    name: str

    @cached_property
    def fit(self) -> Row:
        return self.results.fit(self.name)

    @property
    def exists(self) -> bool:
        return bool(self.fit["status"] != "not_estimable")

    @property
    def whole(self) -> "View":
        """All of it, where this is a part."""
        return self

    @property
    def outcomes(self) -> list[str]:
        return list(self.fit["outcomes"])

    @property
    def kind(self) -> Kind:
        return KINDS[self.fit["family"]].given(self.fit["alternative"])

    @cached_property
    def subject(self) -> Subject:
        fit = self.fit
        more = {"has_odds": self.as_ratio, "levels": tuple(fit["levels"]), "is_risk": fit["ratio"] == "risk ratio"}
        return Subject(self.outcome, fit["outcomes"], fit["base"], fit["above"], fit["zeros"], **more)

    @property
    def listed(self) -> str:
        return listed_name(self.name)

    @property
    def own_label(self) -> str | None:
        label: str | None = self.results.study.get("labels", {}).get(self.listed)
        return label

    @property
    def short_name(self) -> str:
        return (self.own_label or self.listed) + ("" if self.listed == self.name else ", uncrossed")

    @property
    def title(self) -> str:
        """With its label, or with its name where two models have one title."""
        others = [name for name in self.results.models if name == listed_name(name) and name != self.listed]
        is_shared = any(self.results.fit(other)["title"] == self.fit["title"] for other in others)
        title = self.fit["title"] if self.listed == self.name else f"uncrossed {self.fit['title']}"
        return f"{title} “{self.own_label or self.listed}”" if is_shared or self.own_label else str(title)

    @property
    def outcome(self) -> str:
        alternative = self.fit["alternative"]
        return (
            f"the chosen {self.results.label(alternative)}" if alternative else self.results.label(self.fit["outcome"])
        )

    @property
    def level(self) -> str:
        return f"{self.confidence} CI"

    @property
    def confidence(self) -> str:
        return f"{100 * self.fit['confidence']:g}%"

    @property
    def as_ratio(self) -> bool:
        return self.fit["ratio"] is not None

    @property
    def measure(self) -> str:
        return str(self.fit["ratio"] or "coefficient")

    @cached_property
    def colours(self) -> dict[str, str]:
        return level_colours(self.results, self.fit["alternative"] or self.fit["outcome"], self.fit["outcomes"])

    def source(self, table: str) -> str:
        return f"models/{self.name}/{table}.csv"

    def table(self, name: str) -> list[Row]:
        return self.results.table(self.source(name))

    def shown(
        self, name: str, caption: str, heads: Iterable[str], lines: list[Line], *notes: str, labels: int = 1
    ) -> list[Block]:
        """One of its result tables for the page, unless it has no lines. So many columns hold `labels`."""
        return (
            [Table(caption, [line(*heads)], lines, [*notes], [self.source(name)], (*range(labels),))] if lines else []
        )

    def clear(self, rows: list[Row]) -> list[Row]:
        return clear_among(rows, self.fit["confidence"])

    @cached_property
    def clear_slopes(self) -> set[tuple[str, str, str]]:
        """By term, level and equation: those that the text calls clear."""
        columns = grouped(self.concluding_slopes, "term", "level").values()
        return {(row["term"], row["level"], row["equation"]) for rows in columns for row in self.clear(rows)}

    def rejects(self, test: Row) -> bool:
        return bool(test["p_value"] < 1 - self.fit["confidence"])

    @cached_property
    def terms(self) -> dict[str, Row]:
        return {term["term"]: term for term in self.fit["terms"]}

    @property
    def slopes(self) -> list[Row]:
        return [row for row in self.table("coefficients") if row["term"] not in CONSTANTS]

    @property
    def concluding_slopes(self) -> list[Row]:
        """With intervals that allow for any search."""
        return [allowing_for_search(row) for row in self.slopes]

    @property
    def freed(self) -> list[str]:
        """The labels of the slopes that differ between splits."""
        free = (row for row in self.slopes if row["slope"] == "free")
        named = ((row["term"], row["level"] if self.has_ratio(row["term"]) else "") for row in free)
        return list(dict.fromkeys(self.column_label(*each) for each in named))

    def has_ratio(self, term: str) -> bool:
        """Whether a coefficient is a slope, whose exponential would mean something. A part of a spline is none."""
        return term not in CONSTANTS and not self.terms.get(term, {}).get("knots")

    def is_about(self, term: str, names: Iterable[str]) -> bool:
        return not {term, *self.terms.get(term, {}).get("variables", ())}.isdisjoint(names)

    def label(self, term: str) -> str:
        return str(self.terms[term]["label"]) if term in self.terms else CONSTANTS.get(term) or self.results.label(term)

    def column_label(self, term: str, level: str) -> str:
        return f"{self.label(term)} ({level})" if level else self.label(term)

    def equation_name(self, equation: str) -> str:
        """A split or a contrast, in words."""
        return self.kind.equation_name(self.subject, equation)

    def outcome_name(self, outcome: str) -> str:
        return outcome if self.kind.has_categories else "Chance of zero" if outcome == "0" else "Mean"

    def term_lines(
        self, rows: Iterable[Row], cells: Callable[[list[Row]], list[Cell]], reference_span: int = 0
    ) -> list[Line]:
        """A line for each column of each term. A factor gets a heading, and with `reference_span` its reference."""
        lines, terms = [], grouped(rows, "term")
        has_factors = any(row["level"] for own in terms.values() for row in own)
        for term, own in terms.items():
            levels, reference = grouped(own, "level"), self.terms.get(term, {}).get("reference")
            if list(levels) == [""]:
                lines.append(line(Cell(self.label(term), is_strong=has_factors), *cells(own)))
                continue
            lines.append(line(self.label(term), style="group"))
            if reference_span and reference is not None and reference not in levels:
                lines.append(line(reference, Cell("reference", span=reference_span), style="indent"))
            lines += [
                line(level or "All levels together", *cells(each), style="indent") for level, each in levels.items()
            ]
        return lines

    def footer(self) -> list[str]:
        """What stands under every table of estimates: n, the fit, and the formula."""
        fit, design = self.fit, self.fit["design"]
        facts = [f"n = {numbers.count(fit['n'])}"]
        facts[0] += f" rows in {numbers.count(fit['cases'])} cases" if fit["cases"] else ""
        facts[0] += f" in {numbers.count(fit['sets'])} matched sets" if fit.get("sets") else ""
        kind = "restricted " if fit["random"] and fit["random"]["method"] == "reml" else ""
        if fit.get("imputations"):
            facts.append(f"pooled over {fit['imputations']} imputations")
        elif not design["weight"]:  # a weighted one only reflects the weights' unit
            pseudo = "" if design["kind"] == "independent" else "pseudo"
            facts.append(f"{kind}log {pseudo}likelihood {numbers.fixed(fit['loglik'])}")
        for key, (name, decimals) in _STATISTICS.items():
            facts += [f"{name} {numbers.fixed(fit[key], decimals)}"] if fit.get(key) is not None else []
        if (test := fit["model_test"]) and test["p_value"] is not None:
            facts.append(f"{'LR' if test['test'] == 'lr' else 'Wald'} test of the slopes {numbers.test_phrase(test)}")
        errors = {
            "robust": "robust standard errors",
            "clustered": f"standard errors clustered on {design['cluster']} ({design['clusters']} clusters)"
            + (f", by the jackknife, with t on {design['df']} df" if design.get("jackknife") else ""),
            "survey": (
                f"{'replicate' if design.get('replicates') else 'linearised'} survey standard errors on "
                f"{design['df']} df"
            ),
        }
        facts += [errors[design["kind"]]] if design["kind"] in errors else []
        if fit.get("intervals") == "profile":
            facts.append(f"intervals and p-values by {'penalised ' if fit['prior'] else ''}profile likelihood")
        for term in self.terms.values():
            if term["kind"] == "spline":
                knots = ", ".join(f"{knot:.5g}".replace("-", "−") for knot in term["knots"][0])
                facts.append(f"{term['label']} has knots at {knots}")
        order = f" Y runs {' < '.join(fit['outcomes'])}." if self.kind.has_cuts or self.kind.has_splits else ""
        return ["; ".join(facts) + ".", f"Model: {fit['formula']}.{order}"]


def views_of(results: Results) -> list[View]:
    return [View(results, name) for name in results.models]
