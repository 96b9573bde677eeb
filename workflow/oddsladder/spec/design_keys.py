"""The keys that say how the rows were drawn, and how their missing values are filled."""

from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, PositiveFloat, model_validator
from pydantic.json_schema import SkipJsonSchema

from oddsladder.core import limits
from oddsladder.spec.fields import Section, Word, Words, as_many, key


class Replicates(Section):
    """`design.replicates`: the variance is from refitting with each of these weights."""

    columns: Words = key("The replicate weights, as in `[rw1..rw80]`.", ..., min_length=1)
    method: Literal["brr", "fay", "jackknife", "bootstrap", "sdr"] = key("How they were made.", ...)
    rho: float | None = key("Fay's coefficient.", ge=0, lt=1)
    scale: Annotated[tuple[PositiveFloat, ...], BeforeValidator(as_many)] = key(
        "Replaces the method's multiplier of the squared differences: one number, or one for each replicate.", ()
    )
    df: int | None = key("The degrees of freedom. Default: one less than the replicates.", ge=1)

    @model_validator(mode="after")
    def _rho_is_fays(self) -> Self:
        if self.method == "fay" and self.rho is None and not self.scale:
            raise ValueError("method fay needs `rho`, which the survey's documentation gives.")
        if self.method != "fay" and self.rho is not None:
            raise ValueError("`rho` has no meaning without `method: fay`.")
        return self

    @property
    def multipliers(self) -> tuple[float, ...]:
        count = len(self.columns)
        own = {"jackknife": count - 1, "sdr": 4, "fay": 1 / (1 - (self.rho or 0)) ** 2}.get(self.method, 1) / count
        return self.scale if len(self.scale) > 1 else (self.scale or (own,)) * count


class DesignSpec(Section):
    """How the rows were drawn. It governs every table, test and interval."""

    weight: Word | None = key("A column of sampling weights.")
    strata: Word | None = key("A column of strata.")
    cluster: Word | None = key(
        "A column of clusters or primary sampling units; or a list, with the stages of sampling."
    )
    later_stages: SkipJsonSchema[Words] = ()
    population: Words = key(
        "For each stage, a column of population sizes or of sampling fractions: the finite-population correction.", ()
    )
    replicates: Replicates | None = key("Replicate weights, in place of strata and clusters.")
    frequency: Word | None = key("A column that says how many times each row was observed.")
    robust: bool = key("Sandwich standard errors for independent rows.", False)
    small_sample: bool = key(
        "Corrects for few clusters. `false` gives Stata's plain variance and tests at any number of them.", True
    )

    @model_validator(mode="before")
    @classmethod
    def _first_stage_is_the_cluster(cls, given: Any) -> Any:
        if isinstance(given, dict) and isinstance(listed := given.get("cluster"), list | tuple):
            return given | {"cluster": listed[0] if listed else None, "later_stages": listed[1:]}
        return given

    @model_validator(mode="after")
    def _is_coherent(self) -> Self:
        if self.replicates and not self.weight:
            raise ValueError("`replicates` need the full sample's `weight` too.")
        if self.replicates and (self.strata or self.cluster or self.population):
            raise ValueError("`replicates` already hold the strata, clusters and corrections. Remove those keys.")
        if self.frequency and (self.replicates or self.population):
            raise ValueError("`frequency` cannot be combined with `replicates` or `population`.")
        if len(self.population) > len(self.stages) + 1:
            raise ValueError("`population` lists more columns than there are stages under `cluster`.")
        return self

    @property
    def stages(self) -> tuple[str, ...]:
        return (self.cluster, *self.later_stages) if self.cluster else ()

    @property
    def is_survey(self) -> bool:
        return bool(self.weight or self.strata or self.population)

    @property
    def is_sandwich(self) -> bool:
        return bool(self.is_survey or self.cluster or self.robust)

    @property
    def columns(self) -> list[str]:
        """Those that a row must have."""
        return [name for name in (self.weight, self.frequency, self.strata, *self.stages, *self.population) if name]

    @property
    def quantities(self) -> list[str]:
        """The columns that hold numbers."""
        replicates = self.replicates.columns if self.replicates else ()
        return [name for name in (self.weight, self.frequency, *self.population, *replicates) if name]

    @property
    def every_column(self) -> list[str]:
        return list(dict.fromkeys([*self.columns, *self.quantities]))

    def within(self, column: str) -> Self:
        """For the rows that share a value of this column, which can no longer cluster them."""
        if self.cluster != column:
            return self
        rest = {"cluster": next(iter(self.later_stages), None), "later_stages": self.later_stages[1:]}
        return self.model_copy(update=rest | {"population": self.population[1:]})


class Impute(Section):
    """Multiple imputation. `impute: 20` is short for `impute: {times: 20}`."""

    times: int | None = key(
        "How many completed data sets to make. 0 uses complete cases. Default: 20.", ge=0, le=limits.IMPUTATIONS
    )
    using: Words = key("Further columns that help to predict the missing values.", ())
    iterations: int = key("Rounds of each chain.", 10, ge=2, le=1_000)
    column: Word | None = key(
        "The file stacks its own imputations, numbered in this column; 0 marks the original rows."
    )

    @model_validator(mode="before")
    @classmethod
    def _may_be_one_number(cls, given: Any) -> Any:
        words = {"true": {}, "yes": {}, "false": {"times": 0}, "no": {"times": 0}}
        return given if isinstance(given, dict | Impute) else words.get(str(given).lower(), {"times": given})

    @model_validator(mode="after")
    def _is_coherent(self) -> Self:
        if self.column and (self.times or self.using):
            raise ValueError("with `column` the file's own imputations are used, so `times` and `using` do not apply.")
        if self.times == 1:
            raise ValueError("one imputation would pass for real data. Ask for at least 2; 20 is usual.")
        return self

    @property
    def chains(self) -> int:
        return 0 if self.column else 20 if self.times is None else self.times

    @property
    def is_pooled(self) -> bool:
        return self.times != 0
