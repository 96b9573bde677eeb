"""Outcomes with no order: the multinomial and conditional logit models."""

from typing import TYPE_CHECKING

from oddsladder.core.text import series
from oddsladder.families.kind import Kind, Subject

if TYPE_CHECKING:
    from oddsladder.spec.schema import ModelSpec


class Nominal(Kind):
    outcome = "nominal"
    cited = "McFadden 1974"

    def tables(self, spec: "ModelSpec") -> list[str]:
        return ["classification", "shares", *([] if self.has_cases else ["contrasts", "merge_tests"]), "iia"]

    def title(self, spec: "ModelSpec") -> str:
        return f"{self.name} logit"

    def association(self, subject: Subject, equation: str, way: str) -> str:
        what = f"“{equation}” rather than “{subject.base}”" if equation else "an alternative being chosen"
        return f"{way} odds of {what}"

    def sense(self, subject: Subject, equation: str) -> tuple[str, ...]:
        return (equation, str(subject.base)) if equation else ()

    def equation_name(self, subject: Subject, equation: str) -> str:
        return f"{equation} vs {subject.base}" if equation else "Attributes"


class Multinomial(Nominal):
    name, keys = "multinomial", ("base", "exclude", "intervals", "points")

    def ratio(self, spec: "ModelSpec", is_zero_one: bool = False) -> str:
        return "relative risk ratio"

    def formula(self, spec: "ModelSpec", subject: Subject, u: str) -> str:
        return f"log(P(Y = k) / P(Y = base)) = a_k + xb_k{u and u + '_k'}"

    def introduction(self, subject: Subject) -> str:
        return (
            f"It gives the levels of {subject.outcome} no order, and contrasts each with “{subject.base}”. A "
            "coefficient's sign need not be that of the change in probability, so the probabilities come first."
        )


class Conditional(Nominal):
    name, keys = "conditional", ("base", "case", "alternative", "case_predictors", "intervals", "points")

    def given(self, alternative: str | None) -> Kind:
        return self if alternative else _MATCHED

    def formula(self, spec: "ModelSpec", subject: Subject, u: str) -> str:
        index = f"a_k + x_k b + w c_k{u and u + '_k'}"
        return f"P(k is chosen) is proportional to exp({index}), for attributes x and case predictors w"

    def introduction(self, subject: Subject) -> str:
        contrasts = f"Constants and case predictors are contrasts with “{subject.base}”."
        return f"Each case chooses among {series(subject.outcomes)}. {contrasts}"


class Matched(Kind):
    """`conditional` with no `alternative`: each set has a constant of its own, which is conditioned away."""

    name, keys, outcome, is_two_level, can_predict = "conditional", ("case", "intervals"), "ordinal", True, False

    def tables(self, spec: "ModelSpec") -> list[str]:
        return []

    def title(self, spec: "ModelSpec") -> str:
        return "matched conditional logit"

    def formula(self, spec: "ModelSpec", subject: Subject, u: str) -> str:
        given = "given how many of each set are"
        return f"log odds that Y is {subject.outcomes[-1]} = a_set + xb, by the exact likelihood {given}"

    def introduction(self, subject: Subject) -> str:
        return (
            f"It contrasts {subject.outcome} “{subject.outcomes[-1]}” with “{subject.outcomes[0]}” within each matched "
            "set. The sets' constants are not estimated, so it gives no probabilities."
        )

    def association(self, subject: Subject, equation: str, way: str) -> str:
        upper = f"“{subject.outcomes[-1]}”" if subject.above is None else f"above “{subject.above}”"
        return f"{way} odds of {subject.outcome} being {upper}, within a set"


_MATCHED = Matched()
POSITION, KINDS = 3, [Multinomial(), Conditional()]
