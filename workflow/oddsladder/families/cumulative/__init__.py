"""P(Y > j) = F(eta_j): the binary, ordered, generalized and partial models."""

from typing import TYPE_CHECKING, ClassVar

from oddsladder.families.kind import Kind, Subject

if TYPE_CHECKING:
    from oddsladder.spec.schema import ModelSpec

_DISTRIBUTIONS = {
    "logit": "F(t) = 1 / (1 + exp(−t))",
    "probit": "F the standard normal distribution function",
    "cloglog": "F(t) = 1 − exp(−exp(t))",
    "loglog": "F(t) = exp(−exp(−t))",
    "cauchit": "F(t) = 1/2 + arctan(t) / π",
}
_KEYS = ("link", "prior", "intervals", "points")


class Ordinal(Kind):
    outcome = "ordinal"

    def tables(self, spec: "ModelSpec") -> list[str]:
        crude = [] if self.has_splits or spec.random or spec.scale else ["crude"]
        return [*crude, "classification", "shares"]

    def association(self, subject: Subject, equation: str, way: str) -> str:
        return f"a shift in {subject.outcome} {subject.towards(way)}"

    def equation_name(self, subject: Subject, equation: str) -> str:
        return f"Above “{equation}”" if equation in subject.outcomes[:-1] else equation and "Scale"

    def passing(self, subject: Subject, equation: str) -> str:
        is_last = equation == subject.outcomes[-2]
        return f"reaching the highest level, “{subject.outcomes[-1]}”" if is_last else f"lying above “{equation}”"


class Binary(Ordinal):
    name, keys, is_two_level = "binary", (*_KEYS, "above"), True

    def title(self, spec: "ModelSpec") -> str:
        return f"binary {spec.link}"

    def formula(self, spec: "ModelSpec", subject: Subject, u: str) -> str:
        return f"P(Y is {subject.outcomes[-1]}) = F(a + xb{u}), with {_DISTRIBUTIONS[spec.link]}"

    def introduction(self, subject: Subject) -> str:
        return f"It contrasts {subject.outcome} “{subject.outcomes[-1]}” with “{subject.outcomes[0]}”."

    def association(self, subject: Subject, equation: str, way: str) -> str:
        upper = f"“{subject.outcomes[-1]}”" if subject.above is None else f"above “{subject.above}”"
        return f"{subject.chance(way)} of {subject.outcome} being {upper}"


class Ordered(Ordinal):
    name, keys, has_cuts = "ordered", (*_KEYS, "scale"), True
    cited = "McCullagh 1980"

    def tables(self, spec: "ModelSpec") -> list[str]:
        return ["parallel_lines", *super().tables(spec)]

    def title(self, spec: "ModelSpec") -> str:
        return f"location-scale ordered {spec.link}" if spec.scale else f"ordered {spec.link}"

    def formula(self, spec: "ModelSpec", subject: Subject, u: str) -> str:
        index = f"cut_j − xb{u and ' − u'}"
        return f"P(Y ≤ j) = F({f'({index}) / exp(zg)' if spec.scale else index}), with {_DISTRIBUTIONS[spec.link]}"

    def introduction(self, subject: Subject) -> str:
        slopes = "gives each predictor one slope for all splits of the scale"
        return f"It orders {subject.outcome} {subject.order}, and {slopes}."

    def association(self, subject: Subject, equation: str, way: str) -> str:
        if equation == "scale":
            return f"a {'wider' if way == 'higher' else 'narrower'} spread of {subject.outcome}"
        return super().association(subject, equation, way)

    def sense(self, subject: Subject, equation: str) -> tuple[str, ...]:
        return (equation,) if equation == "scale" else ()

    def measure(self, subject: Subject, equation: str) -> str | None:
        return "ratio of spreads" if equation == "scale" else None


class Generalized(Ordinal):
    name, has_splits, frees_all, relaxes = "generalized", True, True, "ordered"
    keys: ClassVar[tuple[str, ...]] = (*_KEYS, "crossing")
    cited = "Williams 2006"

    def title(self, spec: "ModelSpec") -> str:
        return f"generalized ordered {spec.link}"

    def formula(self, spec: "ModelSpec", subject: Subject, u: str) -> str:
        slopes = "xb_j" if subject.has_free_slopes or self.frees_all else "xb"
        return f"P(Y > j) = F(a_j + {slopes}{u}), with {_DISTRIBUTIONS[spec.link]}"

    def introduction(self, subject: Subject) -> str:
        return f"It gives each predictor a slope of its own at each split of {subject.outcome}, {subject.order}."


class Partial(Generalized):
    name, keys, frees_all = "partial", (*_KEYS, "crossing", "free", "alpha", "select_by", "bootstrap"), False
    cited = "Peterson and Harrell 1990"

    def tables(self, spec: "ModelSpec") -> list[str]:
        return ["selection", "stability", *super().tables(spec), "violation"]

    def title(self, spec: "ModelSpec") -> str:
        return "partial proportional odds" if spec.link == "logit" else f"partially parallel ordered {spec.link}"

    def introduction(self, subject: Subject) -> str:
        own = f"one for each split of {subject.outcome}, {subject.order}"
        return f"It keeps a slope parallel where it can, and otherwise gives it {own}."


POSITION, KINDS = 1, [Binary(), Ordered(), Generalized(), Partial()]
LADDER = [kind.name for kind in KINDS]  # the models of an analysis that names none
