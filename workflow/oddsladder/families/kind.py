"""What the rest of the library may ask of a family, in place of its name."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import TYPE_CHECKING, ClassVar, Literal

if TYPE_CHECKING:
    from oddsladder.spec.schema import ModelSpec


@dataclass(frozen=True)
class Subject:
    """What a fitted model is about, for its words."""

    outcome: str
    outcomes: list[str]  # as the model predicts them
    base: str | None = None
    above: str | None = None  # the level that a two-level model splits at, where several lie above it
    zeros: str | None = None
    has_free_slopes: bool = False
    has_odds: bool = True
    levels: tuple[str, ...] = ()  # of the outcome as it was measured
    is_risk: bool = False  # a model of counts has an outcome of 0 or 1

    def towards(self, way: str) -> str:
        """Names the end of the scale, since "higher" need not mean more of what its label asks about."""
        end, which = (self.levels[-1], "highest") if way == "higher" else (self.levels[0], "lowest")
        return f"towards “{end}”" if any(map(str.isalpha, end)) else f"towards its {which} level “{end}”"

    @property
    def order(self) -> str:
        return f"from “{self.outcomes[0]}” (lowest) to “{self.outcomes[-1]}” (highest)"

    def chance(self, way: str) -> str:
        return f"{way} odds" if self.has_odds else f"a {way} chance"


class Kind(ABC):
    name: ClassVar[str]
    keys: ClassVar[tuple[str, ...]]  # those of a model's keys that not every family takes
    outcome: ClassVar[Literal["ordinal", "nominal", "counts", "numbers"]]
    reasons: ClassVar[dict[str, tuple[str, str]]] = {}  # the cause and remedy for each code of its own
    cited = ""  # the work that describes it, if any
    is_two_level = False  # it splits the outcome once
    has_cuts = False  # it states one slope for all splits, and cuts in place of intercepts
    has_splits = False  # it states each slope at each split
    frees_all = False
    can_predict = True
    relaxes: str | None = None  # the family that it is with every slope parallel, where that is another

    @property
    def has_categories(self) -> bool:
        return self.outcome in ("ordinal", "nominal")

    @property
    def has_cases(self) -> bool:
        """Whether several rows make one choice."""
        return "alternative" in self.keys

    def given(self, alternative: str | None) -> "Kind":
        """The kind that the name stands for, with or without that key."""
        return self

    @property
    def can_search(self) -> bool:
        return "alpha" in self.keys

    @abstractmethod
    def tables(self, spec: "ModelSpec") -> list[str]:
        """Beyond those that every model has."""

    @abstractmethod
    def title(self, spec: "ModelSpec") -> str: ...

    def source(self, spec: "ModelSpec") -> str:
        return self.cited

    @abstractmethod
    def formula(self, spec: "ModelSpec", subject: Subject, u: str) -> str:
        """Programs disagree on signs and links. `u` is " + u" where there are random effects."""

    @abstractmethod
    def introduction(self, subject: Subject) -> str: ...

    @abstractmethod
    def association(self, subject: Subject, equation: str, way: str) -> str:
        """What a predictor goes with. `way` is "higher" or "lower"."""

    def sense(self, subject: Subject, equation: str) -> tuple[str, ...]:
        """What a positive slope means: empty for more of the outcome. Slopes of two senses cannot agree or disagree."""
        return ()

    def ratio(self, spec: "ModelSpec", is_zero_one: bool = False) -> str | None:
        """What the exponential of a slope is, where it is anything."""
        return "odds ratio" if spec.link == "logit" and not spec.scale else None

    def measure(self, subject: Subject, equation: str) -> str | None:
        """Its name in this equation, where that is another."""
        return None

    def equation_name(self, subject: Subject, equation: str) -> str:
        return ""

    def passing(self, subject: Subject, equation: str) -> str:
        """What the equation of one split gives the odds of."""
        raise NotImplementedError
