"""Sets each printed number against ours, and tries the usual explanations of a difference."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

from oddsladder.core.errors import listing, suggestion
from oddsladder.core.markers import ALPHA, CUT, INTERCEPT
from oddsladder.core.text import fold
from oddsladder.inference.coefficients import coefficient_rows
from oddsladder.inference.fitted import Fitted
from oddsladder.inference.variance.estimator import Estimate
from oddsladder.inference.variance.pooling import pooled
from oddsladder.replication.printed import Printed
from oddsladder.results.tables import Row

_CONSTANTS = dict.fromkeys(("_cons", "constant", "intercept"), INTERCEPT) | {"cut": CUT, "alpha": ALPHA}
_MIRRORED = {"estimate": "estimate", "statistic": "statistic", "conf_low": "conf_high", "conf_high": "conf_low"}
_INVERTED = {"ratio": "ratio", "ratio_low": "ratio_high", "ratio_high": "ratio_low"}
_LOGS = {"ratio": "estimate", "ratio_low": "conf_low", "ratio_high": "conf_high"}
Guess = tuple[str, float | None]  # an explanation, and the number that it would give


@dataclass(frozen=True)
class Ours:
    """One model's results."""

    fitted: Fitted
    fit: Row
    coefficients: list[Row]

    def compared(self, printed: list[Row]) -> list[Row]:
        sizes = [
            row for row in printed if row["quantity"] == "n" and not Printed(*row["printed"]).agrees(self.fit["n"])
        ]
        is_other_sample = sizes and not Printed(*sizes[0]["printed"]).agrees(self.fit["cases"])
        fallback = "the paper has another n" if is_other_sample else ""
        return [self._compared(row, "" if row in sizes else fallback) for row in printed]

    def _compared(self, row: Row, fallback: str) -> Row:
        printed, quantity, lack = Printed(*row["printed"]), row["quantity"], ""
        if row["term"]:
            place, lack = self._place(row)
            ours = self._at_reference(row) if place is None else self.coefficients[place][quantity]
            guesses = self._of_coefficient(row, place)
        else:
            outer, _, inner = quantity.partition(".")
            ours = (self.fit.get(outer) or {}).get(inner) if inner else self.fit.get(outer)
            guesses = self._of_fit(quantity)
        found = {key: value for key, value in row.items() if key != "printed"} | {"ours": ours}
        if printed.agrees(ours):
            return found | {"verdict": "matches"}
        explanation = next((words for words, number in guesses if not printed.bound and printed.agrees(number)), "")
        if ours is None:
            explanation = explanation or lack or "the fit has no such number"
        elif not explanation and not printed.bound and quantity != "n" and printed.agrees(ours, 1):
            explanation = "off by one in the last digit, as when it is cut or rounded twice"
        return found | {"verdict": "differs", "explanation": explanation or fallback}

    def _of_term(self, written: str) -> list[int]:
        labels = {fold(term["label"]): term["term"] for term in self.fit["terms"]}

        def parts(name: str) -> list[str]:
            return sorted(fold(name).replace(" ", "").split(":"))

        for name in (written, labels.get(fold(written)), _CONSTANTS.get(fold(written))):
            if own := [at for at, row in enumerate(self.coefficients) if name and parts(row["term"]) == parts(name)]:
                return own
        return []

    def _place(self, printed: Row) -> tuple[int | None, str]:
        """Its row among the coefficients, or why it has none."""
        if not self.coefficients:
            return None, "the model has no estimate"
        if not (places := self._of_term(printed["term"])):
            terms = list(dict.fromkeys(row["term"] for row in self.coefficients))
            return None, f"the model has no such term.{suggestion(printed['term'], terms)}".rstrip(".")
        for key in ("level", "equation"):
            own = {at: self.coefficients[at][key] for at in places}
            # One number stands for every split, and for the 1 of a dummy.
            implied = ["1", "true"] if key == "level" else self.fit["levels"]
            if printed[key] and (any(own.values()) or fold(printed[key]) not in map(fold, implied)):
                places = [at for at, text in own.items() if fold(text) == fold(printed[key])]
            if not places:
                known = listing(dict.fromkeys(filter(None, own.values())), 8)
                return None, f"its {key} is none of ours: {known or 'it has none'}"
        if len({self.coefficients[at]["estimate"] for at in places}) > 1:
            return None, "the term has several coefficients, so give its `level` and `equation`"
        return places[0], ""

    def _reference_of(self, term: str) -> str | None:
        names = {self.coefficients[at]["term"] for at in self._of_term(term)}
        return next((each["reference"] for each in self.fit["terms"] if each["term"] in names), None)

    def _at_reference(self, printed: Row) -> float | None:
        reference = self._reference_of(printed["term"])
        is_reference = reference is not None and fold(reference) == fold(printed["level"])
        return {"estimate": 0.0, "ratio": 1.0}.get(printed["quantity"]) if is_reference else None

    def _of_fit(self, quantity: str) -> Iterator[Guess]:
        if quantity == "n":
            yield "the paper counts cases, and we count rows", self.fit["cases"]
            yield from (
                (f"the rows that remain at the step “{row['step']}”", row["remaining"])
                for row in self.fitted.sample.flow
            )
        if quantity == "loglik" and (loglik := self.fit["loglik"]):
            yield from (("opposite sign", -loglik), ("−2 times the log likelihood", -2 * loglik))

    def _of_coefficient(self, printed: Row, place: int | None) -> Iterator[Guess]:
        quantity, row = printed["quantity"], {} if place is None else self.coefficients[place]
        why = "another reference level, or convention" if row.get("level") else "another convention"
        if mirrored := row.get(_MIRRORED.get(quantity, "")):
            yield f"opposite sign, as under {why}", -mirrored
        if inverted := row.get(_INVERTED.get(quantity, "")):
            yield f"reciprocal, as under {why}", 1 / inverted
        for ratio, log in _LOGS.items():
            yield from [("the paper gives the ratio", row.get(ratio))] if quantity == log else []
            yield from [("the paper gives the coefficient", row.get(log))] if quantity == ratio else []
        if quantity == "std_error" and row.get("ratio") and row["std_error"]:
            yield "the paper gives the ratio's standard error", row["ratio"] * row["std_error"]
        if quantity in ("estimate", "ratio"):
            for words, difference in self._rebased(printed, row):
                yield words, math.exp(min(difference, 700)) if quantity == "ratio" else difference
        elif place is not None:
            yield from (
                (f"matches with {keys}", rows[place].get(quantity)) for keys, rows in self._other_errors.items()
            )

    def _rebased(self, printed: Row, row: Row) -> Iterator[tuple[str, float]]:
        """Against each other level of the predictor, and of a nominal outcome. Our own reference stands at zero."""
        own = [self.coefficients[at] for at in self._of_term(printed["term"])]
        own = [each for each in own if each["estimate"] is not None]
        reference = self._reference_of(printed["term"])
        for key, same, ours, name in (
            ("level", "equation", reference, "reference level"),
            ("equation", "level", self.fit["base"], "base"),
        ):
            if ours is not None and (row.get("estimate") is not None or fold(printed[key]) == fold(ours)):
                for other in own:
                    if other is not row and (not printed[same] or fold(other[same]) in ("", fold(printed[same]))):
                        yield f"matches with “{other[key]}” as the {name}", row.get("estimate", 0) - other["estimate"]

    @cached_property
    def _other_errors(self) -> dict[str, list[Row]]:
        """The same estimates, with the standard errors that another program would give by default."""
        design, changes = self.fitted.estimate.model.design, dict[str, Row]()
        if design.spec.cluster and design.spec.small_sample:
            changes["`small_sample: false`"] = {"small_sample": False}
        is_plain = not any(self.fit[key] for key in ("random", "sets", "prior")) and self.fit["intervals"] == "wald"
        if is_plain and not design.spec.is_survey:
            changes |= {
                "model-based standard errors": {"cluster": None, "robust": False},
                "`robust: true`": {"cluster": None, "robust": True},
            }
        found = {}
        for words, change in changes.items():
            spec = design.spec.model_copy(update=change)
            other = replace(design, spec=spec, cluster=design.cluster if spec.cluster else None)
            fits = [Estimate.of(replace(fit.model, design=other), fit.solution) for fit in self.fitted.estimate.fits]
            found[words] = coefficient_rows(pooled(fits), self.fit["confidence"])
        return found
