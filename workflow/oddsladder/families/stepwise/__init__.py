"""Ordinal models of one step at a time: adjacent categories, and continuation ratios."""

from typing import TYPE_CHECKING

from oddsladder.families.cumulative import Ordinal
from oddsladder.families.kind import Subject

if TYPE_CHECKING:
    from oddsladder.spec.schema import ModelSpec


class Stepwise(Ordinal):
    keys, has_splits = ("free", "prior", "intervals", "points"), True
    left_side: str
    cited = "Agresti 2010"

    def formula(self, spec: "ModelSpec", subject: Subject, u: str) -> str:
        return f"{self.left_side} = a_j + {'xb_j' if subject.has_free_slopes else 'xb'}{u}"


class Adjacent(Stepwise):
    name, left_side = "adjacent", "log(P(Y = j + 1) / P(Y = j))"

    def title(self, spec: "ModelSpec") -> str:
        return "adjacent-category logit"

    def introduction(self, subject: Subject) -> str:
        return f"It compares each level of {subject.outcome} with the one below it, {subject.order}."

    def equation_name(self, subject: Subject, equation: str) -> str:
        return equation and f"{subject.outcomes[subject.outcomes.index(equation) + 1]} vs {equation}"

    def passing(self, subject: Subject, equation: str) -> str:
        return f"“{subject.outcomes[subject.outcomes.index(equation) + 1]}” rather than “{equation}”"


class Continuation(Stepwise):
    name, left_side = "continuation", "logit P(Y > j | Y ≥ j)"

    def title(self, spec: "ModelSpec") -> str:
        return "continuation-ratio logit"

    def introduction(self, subject: Subject) -> str:
        return f"It treats {subject.outcome} as stages {subject.order}, and models going on from each."

    def equation_name(self, subject: Subject, equation: str) -> str:
        return equation and f"Beyond {equation}, once there"

    def passing(self, subject: Subject, equation: str) -> str:
        return f"going beyond “{equation}” once there"


POSITION, KINDS = 2, [Adjacent(), Continuation()]
