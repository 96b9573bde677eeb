"""Poisson and negative binomial counts: plain, zero-inflated and hurdle."""

from typing import TYPE_CHECKING, ClassVar

from oddsladder.families.kind import Kind, Subject

if TYPE_CHECKING:
    from oddsladder.spec.schema import ModelSpec

_ZEROS = {
    # its title, source, formula, and whom the count part is about
    None: ("{}", "Cameron and Trivedi 2013", "", ""),
    "inflated": (
        "zero-inflated {}",
        "Lambert 1992",
        "; logit P(structural zero) = c + zg",
        " among those who are not structural zeros",
    ),
    "hurdle": ("{} hurdle", "Mullahy 1986", ", truncated at zero; logit P(Y = 0) = c + zg", " among those above zero"),
}


class Count(Kind):
    outcome, keys = "counts", ("zeros", "zero_predictors", "exposure", "intervals", "points")
    reasons: ClassVar = {
        "unseen": (
            "'{outcome}' has no zeros, or no counts above 1, so no finite estimate exists.",
            "Remove that part of the model, or those rows.",
        ),
        "no_dispersion": (
            "The dispersion vanished: the counts vary no more than Poisson counts do.",
            "Use family poisson.",
        ),
        "endless_dispersion": ("The dispersion grew without limit, so the count part's intercept is not finite.", ""),
        "no_inflation": (
            "The share of structural zeros vanished: the count part alone gives enough zeros.",
            "Leave out `zeros`.",
        ),
        "certain_inflation": (
            "The share of structural zeros reached 0 or 1 for some values of {terms}, so those coefficients of the "
            "zero part are not finite.",
            "Use fewer `zero_predictors`.",
        ),
    }
    distribution: str
    moments: str

    def tables(self, spec: "ModelSpec") -> list[str]:
        return ["shares"]

    def title(self, spec: "ModelSpec") -> str:
        return _ZEROS[spec.zeros][0].format(self.distribution)

    def source(self, spec: "ModelSpec") -> str:
        return _ZEROS[spec.zeros][1]

    def ratio(self, spec: "ModelSpec", is_zero_one: bool = False) -> str:
        return "risk ratio" if is_zero_one and not spec.exposure else "rate ratio"

    def formula(self, spec: "ModelSpec", subject: Subject, u: str) -> str:
        offset = f" + log({spec.exposure})" if spec.exposure else ""
        return f"log m = a + xb{u}{offset}, for {self.moments}{_ZEROS[spec.zeros][2]}"

    def introduction(self, subject: Subject) -> str:
        if subject.is_risk:
            return f"It models the logarithm of the chance that {subject.outcome} is 1, so its ratios are risk ratios."
        return f"It models {subject.outcome} as a count."

    def association(self, subject: Subject, equation: str, way: str) -> str:
        if equation == "zero":
            return f"{way} odds of a {'structural zero' if subject.zeros == 'inflated' else 'zero'}"
        if subject.is_risk:
            return f"a {way} risk of {subject.outcome}"
        return f"a {way} count of {subject.outcome}{_ZEROS[subject.zeros][3]}"

    def sense(self, subject: Subject, equation: str) -> tuple[str, ...]:
        return (equation,) if equation == "zero" else ()

    def measure(self, subject: Subject, equation: str) -> str | None:
        return "odds ratio" if equation == "zero" else "untruncated rate ratio" if subject.zeros == "hurdle" else None

    def equation_name(self, subject: Subject, equation: str) -> str:
        return "Count part" if equation == "count" else "Zero part"


class Poisson(Count):
    name, distribution, moments = "poisson", "Poisson", "a Poisson count with mean m"


class NegativeBinomial(Count):
    name, distribution = "negative_binomial", "negative binomial"
    moments = "a count with mean m and variance m + alpha m²"


POSITION, KINDS = 4, [Poisson(), NegativeBinomial()]
