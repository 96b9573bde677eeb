"""The main findings' estimates as each variant has them, where they can be compared."""

from dataclasses import dataclass, replace
from functools import cached_property

from oddsladder.report import numbers
from oddsladder.report.model_view import View
from oddsladder.report.points import contrast_of, scale_of, signed, told_outcome, what_moves, worded_effects
from oddsladder.report.readings import readable
from oddsladder.results.folder import Results, grouped
from oddsladder.results.tables import UNCROSSED, Row
from oddsladder.results.verdicts import caution_about, clear_among, clearness, main_choice

_CLEAREST, _MOST_QUANTITIES = 3, 12


@dataclass(frozen=True)
class Quantity:
    """A coefficient of the reported model or, for a variable in several terms, its average effect."""

    term: str
    level: str
    equation: str  # empty where one number stands for all
    is_effect: bool
    name: str  # in a sentence
    contrast: str  # the same, without the equation
    is_per_unit: bool


def quantities_of(view: View) -> list[Quantity]:
    """Those of the focus, or failing one, of the clearest predictors."""
    columns, focus = readable(view), view.results.study["focus"]
    if focus:
        columns = [rows for rows in columns if view.is_about(rows[0]["term"], focus)]
    else:
        ranked = sorted(columns, key=clearness, reverse=True)
        clearest = list(dict.fromkeys(rows[0]["term"] for rows in ranked))[:_CLEAREST]
        columns = [rows for rows in columns if rows[0]["term"] in clearest]
    found = []
    for rows in columns:
        term, level = rows[0]["term"], rows[0]["level"]
        name = view.label(term) + (f" “{level}”" if level else "")
        if len(rows) == 1 or rows[0]["slope"] == "parallel":
            found.append(Quantity(term, level, "", False, name, name, not level))
        else:
            places = {row["equation"]: view.equation_name(row["equation"]) or "Location" for row in rows}
            found += [
                Quantity(term, level, each, False, f"{name} ({numbers.mid_sentence(place)})", name, not level)
                for each, place in places.items()
            ]
    covered = {name for rows in columns for name in view.terms[rows[0]["term"]]["variables"]}
    for row in worded_effects(view):
        is_wanted = row["term"] in focus or not (focus or columns)
        if is_wanted and row["outcome"] == told_outcome(view) and row["term"] not in covered:
            name = contrast_of(view, row) if row["kind"] != "derivative" else view.results.label(row["term"])
            found.append(Quantity(row["term"], row["level"], "", True, name, name, row["kind"] == "derivative"))
    return found[:_MOST_QUANTITIES]


@dataclass(frozen=True)
class Compared:
    """A variant beside the main analysis; or with no `variant`, that analysis itself."""

    main: View
    variant: Row | None = None

    @property
    def label(self) -> str:
        return str(self.variant["label"]) if self.variant else "Main analysis"

    @property
    def kind(self) -> str:
        return str(self.variant["kind"]) if self.variant else ""

    @cached_property
    def view(self) -> View | None:
        """The same model; or where that is unsound or absent, the one that the variant's own findings would rest on."""
        if self.variant is None or not self.variant["models"]:
            return None if self.variant else self.main
        results: Results = self.main.results.of_variant(self.variant)
        own = main_choice(results, results.fit(results.models[0])["outcome"])
        names = [self.main.listed, f"{self.main.listed}/{UNCROSSED}", own[0]["model"] if own else ""]
        views = [View(results, name) for name in names if name in results.models]
        if self.variant["kind"] == "subgroup":  # it must be of the same thing
            views = [each for each in views if _is_alike(each, self.main)]
        return next((each for each in views if each.exists and not caution_about(each.fit)), None)

    @property
    def size(self) -> float:
        size: float = self.view.fit["n"] if self.view else (self.variant or {})["rows"]
        return size

    @property
    def why_not(self) -> str:
        """That it has no model to show."""
        assert self.variant is not None
        if refused := self.variant["refused"].get(self.main.listed):
            return numbers.sentence(refused)
        if self.main.listed not in self.variant["models"]:
            return "None of its models has a sound estimate."
        fit = self.main.results.of_variant(self.variant).fit(self.main.listed)
        return str(caution_about(fit) or fit["reason"] or "It lacks the outcome level that the others are set against.")

    def own_rows(self, quantity: Quantity) -> list[Row]:
        """Whatever it has on that contrast, in any equation. A parallel slope comes once."""
        view = self.view
        references = {each.terms.get(quantity.term, {}).get("reference") for each in (view, self.main) if each}
        if view is None or len(references - {None}) > 1:
            return []
        if quantity.is_effect:
            rows = [row for row in worded_effects(view) if row["outcome"] == told_outcome(view)]
        else:
            rows = [row for own in readable(view) for row in own]
        rows = grouped(rows, "term", "level").get((quantity.term, quantity.level), [])
        return rows[:1] if rows and rows[0].get("slope") == "parallel" else rows

    def rows(self, quantity: Quantity) -> list[Row]:
        """Those of the same thing as the main analysis's. Several where the variant frees a parallel slope."""
        view, main, rows = self.view, self.main, self.own_rows(quantity)
        if view is None or not (self.has_same_outcome or self.kind == "outcome"):
            return []
        if quantity.is_effect:
            is_nominal = "nominal" in (view.kind.outcome, main.kind.outcome)
            is_same = told_outcome(view) == told_outcome(main) or not (is_nominal or self.kind == "subgroup")
            return rows if is_same and scale_of(view) == scale_of(main) else []
        sense = main.kind.sense(main.subject, quantity.equation)
        rows = [row for row in rows if view.kind.sense(view.subject, row["equation"]) == sense]
        is_split = len(rows) > 1 and quantity.equation and main.kind.has_splits
        return [row for row in rows if not is_split or row["equation"] == quantity.equation]

    def _redefines(self, name: str) -> bool:
        return name in (self.variant or {}).get("differences", {}).get("variables", ())

    @cached_property
    def has_same_outcome(self) -> bool:
        """Whether "higher" is known to mean what it does in the main analysis."""
        if self.view is None or self.view.fit["outcome"] != self.main.fit["outcome"]:
            return False
        ours, theirs = (each.fit["levels"] or [] for each in (self.view, self.main))
        worded = [level for level in ours if level in theirs and any(map(str.isalpha, level))]
        is_aligned = len(worded) > 1 and (
            worded == [each for each in theirs if each in worded] or self.view.fit["base"]
        )
        return not self._redefines(self.main.fit["outcome"]) or bool(is_aligned)

    def standing_for(self, quantity: Quantity) -> Quantity:
        """The average effect, where this variant alone spreads the variable over several terms."""
        if quantity.equation or self.own_rows(quantity) or not self.view or self.view.kind.outcome == "nominal":
            return quantity
        return replace(quantity, is_effect=True)

    def is_on_scale(self, quantity: Quantity) -> bool:
        """Whether its number measures what the main analysis's does."""
        if self.view is None or (quantity.is_per_unit and self._redefines(quantity.term)):
            return False
        measures = {measure_of(each, quantity) for each in (self.view, self.main)}
        likelihoods = {each.fit["form"]["likelihood"] for each in (self.view, self.main)}
        return quantity.is_effect or (len(measures) == 1 and (self.view.as_ratio or len(likelihoods) == 1))

    def direction(self, quantity: Quantity) -> int | None:
        """1 or -1 where it is clear, and nowhere clearly the opposite; 0 where it is not; None with no estimate."""
        quantity = self.standing_for(quantity)
        rows = [row for row in self.rows(quantity) if row["conf_low"] is not None]
        own = self.own_rows(quantity)
        in_main = len(Compared(self.main).own_rows(quantity)) if len(own) > 1 else 0
        clear = clear_among(own, self.main.fit["confidence"], in_main)
        signs = {1 if row["estimate"] > 0 else -1 for row in rows if row in clear}
        return (signs.pop() if len(signs) == 1 else 0) if rows else None

    def number(self, quantity: Quantity, row: Row) -> str:
        assert self.view is not None
        return signed(self.view, row) if quantity.is_effect else numbers.estimate(row, self.view.as_ratio)

    def interval(self, quantity: Quantity, row: Row) -> str:
        assert self.view is not None
        times, least = scale_of(self.view)
        if quantity.is_effect:
            return numbers.interval(row, times=times, least=least)
        return numbers.interval(row, self.view.as_ratio)


def _is_alike(view: View, main: View) -> bool:
    if not view.exists:
        return False
    same_split = not main.kind.is_two_level or view.fit["outcomes"][0] == main.fit["outcomes"][0]
    kinds = {(each.fit["form"]["likelihood"], each.kind.is_two_level) for each in (view, main)}
    return same_split and len(kinds) == 1 and all(view.fit[key] == main.fit[key] for key in ("outcome", "base"))


def measure_of(view: View, quantity: Quantity) -> str:
    if not quantity.is_effect:
        return view.kind.measure(view.subject, quantity.equation) or view.measure
    unit = ", in percentage points," if scale_of(view)[0] == 100 else ""
    return (
        f"average change{' per unit' if quantity.is_per_unit else ''} in {what_moves(view, told_outcome(view))}{unit}"
    )


def groups_of(main: View) -> dict[tuple[str, str], list[Compared]]:
    """By kind and, for subgroups, their variable."""
    kinds = grouped(main.results.variants, "kind", "by")
    return {
        key: [Compared(main, variant) for variant in own]
        for key, own in sorted(kinds.items(), key=lambda each: each[0][0] != "subgroup")
    }


def reported_view(results: Results, outcome: str) -> View | None:
    chosen = main_choice(results, outcome) if results.variants else None
    return View(results, chosen[0]["model"]) if chosen and chosen[0]["model"] else None
