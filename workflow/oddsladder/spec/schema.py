"""The keys of an analysis file: their types, defaults and descriptions."""

from itertools import pairwise
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, model_validator
from pydantic.json_schema import SkipJsonSchema

from oddsladder.core import limits
from oddsladder.core.text import as_number
from oddsladder.families import KINDS, takers_of
from oddsladder.families.cumulative import LADDER
from oddsladder.families.kind import Kind
from oddsladder.spec import expressions
from oddsladder.spec.data_keys import Data
from oddsladder.spec.design_keys import DesignSpec, Impute
from oddsladder.spec.fields import Conditions, Expression, FolderName, Section, Terms, Word, Words, as_many, key
from oddsladder.spec.report_keys import SECTIONS, ReportSpec


class VariableSpec(Section):
    """What the data file does not already say about a variable."""

    label: Word | None = key("The name shown in the report.")
    formula: Expression | None = key("An expression that computes the variable.", alias="from")
    cases: dict[Word, Word] | None = key(
        "`{level: condition}`, in order; the first true condition wins. The last may be `else`.", min_length=1
    )
    sum: Words | None = key("The items of a score that is their sum.", min_length=1)
    average: Words | None = key("The items of a score that is their mean.", min_length=1)
    reverse: Words = key("A score's items that are mirrored on the items' common range.", ())
    at_least: int | None = key("How many of a score's items must be answered. Default: all.", ge=1)
    recode: dict[Word, Word] | None = key(
        "`{old: new}` gives a code, label or text another value, before anything else."
    )
    missing: Words | None = key("Codes or labels that mean no answer. `[]` says that every code is an answer.")
    cuts: Annotated[tuple[float, ...], BeforeValidator(as_many)] | None = key("Inclusive upper bounds of bands.")
    closed: Literal["right", "left"] = key("`left` makes the `cuts` inclusive lower bounds.", "right")
    quantiles: int | None = key("A number of bands of equal weight, among the rows that `keep` keeps.", ge=2, le=100)
    missing_as: Word | None = key("Missing values become a last level with this label.")
    levels: dict[Word, Word] | Words | None = key(
        "The levels in order, by value or label; or `{code: label}`, where equal labels merge."
    )
    reference: Word | None = key("The level that the others are compared with. Default: the first that occurs.")
    type: Literal["categorical", "numeric"] | None = key("Overrides the type read from the file.")

    @property
    def items(self) -> tuple[str, ...]:
        return self.sum or self.average or ()

    @property
    def is_derived(self) -> bool:
        return bool(self.formula or self.cases or self.items)

    @property
    def is_banded(self) -> bool:
        return self.cuts is not None or self.quantiles is not None

    @property
    def vouched(self) -> set[float]:
        """The numbers that `recode` gives, which are meant as they stand."""
        return {number for word in (self.recode or {}).values() if (number := as_number(word)) is not None}

    @property
    def levels_need_spelling(self) -> bool:
        """Whether reading them as numbers would make two of the listed levels one, as with 010 and 10."""
        numbers = [as_number(word) for word in self.levels or ()]
        return len(set(numbers)) < len(numbers)

    @model_validator(mode="after")
    def _is_coherent(self) -> Self:
        if len([each for each in (self.formula, self.cases, self.sum, self.average) if each]) > 1:
            raise ValueError("give only one of `from`, `cases`, `sum` and `average`.")
        if (self.reverse or self.at_least) and not self.items:
            raise ValueError("`reverse` and `at_least` belong to a score, with `sum` or `average`.")
        if self.cases:
            self._check_cases(list(self.cases.values()))
        if self.cuts is not None and self.quantiles:
            raise ValueError("give `cuts` or `quantiles`, not both.")
        if self.closed == "left" and self.cuts is None:
            raise ValueError("`closed` has no meaning without `cuts`.")
        if self.cuts is not None and (not self.cuts or any(low >= high for low, high in pairwise(self.cuts))):
            raise ValueError("`cuts` must be a list of increasing numbers.")
        bands = self.quantiles or len(self.cuts or ()) + 1
        if self.is_banded and self.levels is not None and (isinstance(self.levels, dict) or len(self.levels) != bands):
            given = f"{bands} quantiles" if self.quantiles else f"{bands - 1} cuts"
            raise ValueError(f"{given} need a list of {bands} `levels`.")
        if self.levels is not None and not self.levels:
            raise ValueError("`levels` is empty.")
        if self.type == "numeric" and (self.reference or self.is_banded or self.cases or self.missing_as):
            raise ValueError(
                "`reference`, `cuts`, `quantiles`, `cases` and `missing_as` belong to a categorical variable, not to "
                "`type: numeric`."
            )
        return self

    def _check_cases(self, conditions: list[str]) -> None:
        if self.levels or self.is_banded or self.recode or self.missing:
            raise ValueError("`cases` gives the levels itself, so it takes no `levels`, `cuts`, `recode` or `missing`.")
        *tested, last = conditions
        if any(map(is_else, tested)) or (is_else(last) and not tested):
            raise ValueError("under `cases`, `else` comes last, after at least one condition.")
        for condition in tested if is_else(last) else conditions:
            expressions.parse(condition)


def is_else(condition: str) -> bool:
    return condition.strip().casefold() == "else"


class ModelSpec(Section):
    """One model. A key that its family does not take is refused."""

    family: Literal[tuple(KINDS)] = key("The kind of model.", ...)  # type: ignore[valid-type]
    label: Word | None = key("Its name in the report.")
    outcome: Word | None = key("Replaces the top-level outcome.")
    predictors: Terms | None = key("Replaces the top-level predictors.")
    design: DesignSpec | None = key("Replaces the top-level design.")
    link: Literal["logit", "probit", "cloglog", "loglog", "cauchit"] = key("The function F.", "logit")
    above: Word | None = key("The model is of lying above this level. Default: the lowest.")
    scale: Terms = key("Terms that stretch the latent spread.", ())
    free: Literal["auto"] | Terms | None = key(
        "Terms whose slopes differ by split; `term[level]` frees one level of a factor. "
        "`auto`, the default for `partial`, searches for them."
    )
    alpha: float = key("The search's significance level.", 0.05, gt=0, lt=1)
    select_by: Literal["column", "term"] = key("Whether the search tests each dummy or a factor whole.", "column")
    bootstrap: int = key(
        "Resamples on which the search is repeated. 0 draws from the full fit's sampling distribution instead.",
        0,
        ge=0,
        le=limits.BOOTSTRAP_REPLICATES,
    )
    crossing: Literal["allow", "prevent"] = key(
        "`prevent` gives the maximum among fits that give no row a negative probability.", "allow"
    )
    prior: Literal["cauchy", "firth"] | None = key(
        "A Cauchy(0, 2.5) prior on each slope, in its own units; or, for a binary logit, Firth's penalty."
    )
    intervals: Literal["wald", "profile"] = key(
        "`profile` takes the coefficients' intervals and p-values from the likelihood, as `prior: firth` does.", "wald"
    )
    base: Word | None = key("The level that the others are contrasted with. Default: the first.")
    exclude: dict[Word, Words] = key("`{term: [levels]}` keeps a term out of those levels' contrasts.", {})
    case: Word | None = key("The column that identifies a choice, or a matched set.")
    alternative: Word | None = key("The column that names a row's alternative. Without it, the cases are matched sets.")
    case_predictors: Terms = key("Terms that describe the case, with a slope for each alternative.", ())
    zeros: Literal["inflated", "hurdle"] | None = key("Adds a logit of being a zero.")
    zero_predictors: Terms | None = key("The terms of the zero part. Default: `predictors`.")
    exposure: Word | None = key("A column of positive times or sizes, whose log is an offset.")
    random: dict[Word, Terms] = key(
        "`{group: [random slopes]}` for nested groups, outermost first, or crossed ones.", {}
    )
    groups: Literal["nested", "crossed"] | None = key(
        "How to read an inner identifier of `random` that occurs in several outer groups. Default: nested, if the "
        "data do not say otherwise."
    )
    points: int | None = key(
        "Quadrature points for each random effect; 1 is Laplace. Default: raised until the estimates settle.",
        ge=1,
        le=101,
    )
    method: Literal["ml", "reml"] = key("How a linear model with `random` is fitted.", "reml")

    @property
    def kind(self) -> Kind:
        return KINDS[self.family].given(self.alternative)

    @property
    def is_matched(self) -> bool:
        return bool(self.case and not self.alternative)

    @property
    def searches(self) -> bool:
        return self.kind.can_search and self.free in (None, "auto")

    @property
    def is_profiled(self) -> bool:
        return self.intervals == "profile" or self.prior == "firth"

    @property
    def profiling_key(self) -> str:
        return "prior: firth" if self.prior == "firth" else "intervals: profile"

    @property
    def lacking(self) -> dict[str, str]:
        """The keys that would have no meaning here, each with what it needs."""
        needs = {
            "`free: auto`": (self.searches, ["alpha", "select_by", "bootstrap"]),
            "`zeros`": (self.zeros, ["zero_predictors"]),
            "`random`": (self.random, ["points", "method"]),
            "two groupings under `random`": (len(self.random) > 1, ["groups"]),
        }
        return {key: need for need, (is_met, keys) in needs.items() if not is_met for key in keys}

    @property
    def named_free(self) -> tuple[str, ...]:
        return self.free if isinstance(self.free, tuple) else ()

    @model_validator(mode="after")
    def _keys_suit_the_family(self) -> Self:
        given = self.model_fields_set
        for name in sorted(given - set(KINDS[self.family].keys)):
            if takers := takers_of(name):
                raise ValueError(f"`{name}` is not a key of family {self.family}; only of {', '.join(takers)}.")
        for name, need in self.lacking.items():
            if name in given:
                raise ValueError(f"`{name}` has no meaning without {need}.")
        if "case" in self.kind.keys and not self.case:
            raise ValueError(f"family {self.family} needs `case`; and for choices, not matched sets, `alternative`.")
        if self.is_matched and (others := given & {"random", "base", "case_predictors"}):
            raise ValueError(f"`{min(others)}` has no meaning for matched sets. For choices, add `alternative`.")
        if self.groups == "crossed" and ((self.points or 1) > 1 or self.bootstrap):
            raise ValueError(
                "crossed groups are fitted by Laplace's approximation, and take no `points` or `bootstrap`."
            )
        if self.free == "auto" and not self.kind.can_search:
            raise ValueError(f"only family {takers_of('alpha')[0]} searches; list the terms, as in `free: [age]`.")
        for name in ("prior", "scale", "zeros"):
            if self.random and getattr(self, name):
                raise ValueError(f"`{name}` cannot be combined with `random`.")
        if self.random and (self.crossing == "prevent" or self.is_profiled):
            raise ValueError("`crossing: prevent` and `intervals: profile` cannot be combined with `random`.")
        if self.prior == "firth" and not (self.kind.is_two_level and self.link == "logit"):
            raise ValueError("`prior: firth` is for a binary logit. Use `prior: cauchy` here.")
        if self.is_profiled and self.crossing == "prevent":
            raise ValueError("`intervals: profile` cannot be combined with `crossing: prevent`.")
        if self.prior and self.scale:
            raise ValueError("`prior` cannot be combined with `scale`, which changes the slopes' units.")
        if len(self.random) > limits.RANDOM_LEVELS:
            raise ValueError(f"`random` takes at most {limits.RANDOM_LEVELS} grouping columns (four levels).")
        return self


class Study(Section):
    """The keys that the analysis file and the Python call share."""

    outcome: Word = key("The variable to explain.", ...)
    predictors: Terms = key("Terms: a column, `a:b`, `a*b`, `log(x)`, `x^2` or `spline(x, 4)`.", ...)
    variables: dict[Word, VariableSpec] = key("Labels, missing codes, levels and derived variables, in order.", {})
    keep: Conditions = key("Conditions that a row must meet.", ())
    design: DesignSpec = key("Weights, strata and clusters.", DesignSpec())
    impute: Impute = key("Fills missing values by multiple imputation. Default: complete cases.", Impute(times=0))
    profiles: dict[Word, dict[Word, Word]] = key("Named rows to predict; other variables stand at their means.", {})
    focus: Terms = key("The predictors that the paper is about. Findings lead with them; the others adjust.", ())
    confidence: float = key("The level of every interval.", 0.95, ge=0.5, lt=1)
    seed: int = key("Seeds every Monte Carlo test, draw and bootstrap.", 2012, ge=0)

    def complete(self, model: ModelSpec) -> ModelSpec:
        """The model with the top-level keys that it does not override."""
        inherited = {name: getattr(self, name) for name in ("outcome", "predictors", "design")}
        model = model.model_copy(update={name: own for name, own in inherited.items() if getattr(model, name) is None})
        design = model.design or self.design
        if model.is_matched and design.is_sandwich and not (design.cluster or design.replicates):
            return model.model_copy(update={"design": design.model_copy(update={"cluster": model.case})})
        return model


class Analysis(Study):
    """An analysis file."""

    outcome: Word = key("The variable to explain. With a list, the analysis is repeated for each after the first.", ...)
    other_outcomes: SkipJsonSchema[Words] = ()
    data: Data = key("The data file, or a mapping of the keys under Data.", ...)
    name: FolderName = key("Names the results folder and the report. Default: the analysis file's stem.", "analysis")
    title: Word | None = key("The report's title.")
    crosstabs: Words | None = key("Variables to tabulate. Default: every categorical or two-valued predictor.")
    models: dict[FolderName, ModelSpec] | None = key(
        "Models by name. Default: binary, ordered, generalized and partial; for two levels, only the first.",
        min_length=1,
        max_length=limits.MODELS,
    )
    primary: Word | None = key(
        "The model that the findings rest on. Default: chosen among those that have the top-level predictors, or "
        "failing that the most."
    )
    randomised: Words = key("Predictors that were assigned at random, so the report may speak of their effect.", ())
    by: Words = key("The analysis is repeated within each level of this variable, or of each of these.", ())
    variants: dict[FolderName, dict[str, Any]] = key(
        "Sensitivity analyses by name. A variant's `keep` adds to the file's, its `variables` replace by name, its "
        "`title` labels it, and its other keys replace.",
        {},
        max_length=limits.VARIANTS,
    )
    published: Word | None = key("A table of a paper's printed numbers, which are compared with ours.")
    report: ReportSpec = key("Your own text and tables, small cells, and the exports.", ReportSpec())

    @model_validator(mode="before")
    @classmethod
    def _first_outcome_is_the_main_one(cls, given: Any) -> Any:
        if isinstance(given, dict) and isinstance(listed := given.get("outcome"), list | tuple) and listed:
            return given | {"outcome": listed[0], "other_outcomes": listed[1:]}
        return given

    @property
    def listed_models(self) -> dict[str, ModelSpec]:
        return self.models or {name: ModelSpec.model_validate({"family": name}) for name in LADDER}

    @property
    def tabulated(self) -> tuple[str, ...]:
        """The variables that only the descriptive tables may need."""
        return (*(self.crosstabs or ()), *filter(None, [self.report.describe_by]))

    @property
    def repeated_in(self) -> list[str]:
        """The groupings that a model of the outcome allows for, where the design itself has no clusters."""
        for spec in () if self.design.cluster else self.listed_models.values():
            if spec.outcome in (None, self.outcome) and (spec.random or spec.is_matched):
                return list(spec.random)[: None if spec.groups == "crossed" else 1] or [str(spec.case)]
        return []

    @model_validator(mode="after")
    def _names_are_known(self) -> Self:
        models = list(self.listed_models)
        if len({name.casefold() for name in models}) < len(models):
            raise ValueError("two names under `models` differ only in letter case, and would share a folder.")
        if self.primary is not None and self.primary not in models:
            raise ValueError(f"primary: '{self.primary}' is none of the models ({', '.join(models)}).")
        for name in (name for table in self.report.tables for name in table.models if name not in models):
            raise ValueError(f"report.tables: '{name}' is none of the models ({', '.join(models)}).")
        for section in self.report.text.keys() - {*SECTIONS, *models}:
            raise ValueError(f"report.text: '{section}' is none of {', '.join([*SECTIONS, *models])}.")
        return self
