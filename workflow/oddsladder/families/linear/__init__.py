"""The linear model, with or without random effects."""

from typing import TYPE_CHECKING, ClassVar

from oddsladder.families.kind import Kind, Subject

if TYPE_CHECKING:
    from oddsladder.spec.schema import ModelSpec


class Linear(Kind):
    name, outcome, keys = "linear", "numbers", ("method",)
    reasons: ClassVar = {
        "exact": ("The predictors give {outcome} exactly.", "Leave out those that define it."),
        "few_rows": ("There are no more rows than coefficients.", "Use fewer predictors."),
    }

    def tables(self, spec: "ModelSpec") -> list[str]:
        return [*([] if spec.random else ["anova"]), "residuals", "diagnostics"]

    def title(self, spec: "ModelSpec") -> str:
        return "linear"

    def ratio(self, spec: "ModelSpec", is_zero_one: bool = False) -> None:
        return None

    def formula(self, spec: "ModelSpec", subject: Subject, u: str) -> str:
        return f"Y = a + xb{u} + e"

    def introduction(self, subject: Subject) -> str:
        return f"It models the mean of {subject.outcome}."

    def association(self, subject: Subject, equation: str, way: str) -> str:
        return f"a {way} mean of {subject.outcome}" + (f", {subject.towards(way)}" if subject.levels else "")


POSITION, KINDS = 5, [Linear()]
