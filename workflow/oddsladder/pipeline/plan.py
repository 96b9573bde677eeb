"""An analysis, checked against its data: its models, and the files that it asks for."""

import math
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any, Literal, Self

from oddsladder.pipeline.layout import SAMPLE_FILES, Layout
from oddsladder.results.tables import UNCROSSED, UNCROSSED_TABLES, OutcomeKind, model_tables
from oddsladder.spec.schema import Analysis, ModelSpec
from oddsladder.spec.variants import Keys, changed, variant_of

SHARED = ""  # in place of a model's name: the sample that all models use
RESAMPLES_PER_JOB = 50
Sources = dict[str, dict[str, str]]  # for each data file or catalog, by its path as written: its name and SHA-256


@dataclass(frozen=True)
class JobId:
    step: str
    model: str | None = None
    part: str | None = None  # a batch of resamples, or a table
    variant: str | None = None

    @classmethod
    def of_words(cls, step: str, *rest: str) -> Self:
        if step.startswith("variant_") and rest:
            return replace(cls(step, *rest[1:]), variant=rest[0])
        return cls(step, None, *rest[:1]) if step == "impute" else cls(step, *rest)

    @property
    def words(self) -> list[str]:
        return [word for word in (self.step, self.variant, self.model, self.part) if word]

    def __str__(self) -> str:
        return " ".join(self.words)


@dataclass(frozen=True)
class Request:
    """What the user asked for."""

    file: Path  # paths in the analysis are relative to it
    text: str
    analysis: Analysis
    layout: Layout


@dataclass(frozen=True)
class Facts:
    """What only the data can tell. They are kept between runs, so that a rerun need not read the data."""

    rows: int
    data_bytes: int
    parameters: dict[str, int]  # by model, for the models that are fitted
    samples: dict[str, str]  # a hash of what decides each sample: the shared one, and that of any model with its own
    outcome_kind: OutcomeKind
    choice_model: str | None  # the conditional model whose cases the crosstabs count
    imputed: list[str] = field(default_factory=list)  # the owners of the samples that have holes
    assembly: str = ""  # a hash of the files and columns that are put together, where any are
    resolved: Keys = field(default_factory=dict)  # the keys that the data spell out
    variants: "list[Variant]" = field(default_factory=list)
    printed: list[dict[str, Any]] = field(default_factory=list)  # the rows of `published`

    @classmethod
    def read(cls, stored: dict[str, Any]) -> Self:
        variants = [
            Variant(**each | {"facts": each["facts"] and cls(**each["facts"])}) for each in stored.get("variants", ())
        ]
        return replace(cls(**stored), variants=variants)


@dataclass(frozen=True)
class Variant:
    """The analysis again, with one change."""

    name: str  # of its folder
    kind: Literal["subgroup", "outcome", "sensitivity"]
    label: str
    changes: Keys
    facts: Facts | None  # None for a subgroup in which nothing can be fitted
    rows: int
    by: str = ""
    by_label: str = ""
    refused: dict[str, str] = field(default_factory=dict)  # in a subgroup, why a model cannot be fitted
    differences: dict[str, list[str]] = field(default_factory=dict)  # its keys, with the conditions or variables named

    def described(self) -> dict[str, Any]:
        """For the report."""
        keys = ("name", "kind", "label", "rows", "by", "by_label", "refused", "differences")
        own = {key: getattr(self, key) for key in keys}
        return own | {"models": list(self.facts.parameters) if self.facts else []}


def refitted(analysis: Analysis, models: dict[str, ModelSpec]) -> list[str]:
    """The models that are fitted again if their lines cross, because the findings may have to rest on them."""
    able = {name: spec for name, spec in models.items() if "crossing" in spec.kind.keys and not spec.random}
    searched = {(spec.outcome, spec.predictors) for spec in able.values() if spec.searches}
    return [
        name
        for name, spec in able.items()
        if spec.crossing == "allow"
        and (name == analysis.primary or not spec.kind.frees_all or (spec.outcome, spec.predictors) not in searched)
    ]


@dataclass(frozen=True)
class Plan(Request):
    sources: Sources
    facts: Facts
    written: Analysis  # before the data spelt anything out
    variant: Variant | None = None

    @classmethod
    def of(cls, request: Request, sources: Sources, facts: Facts) -> Self:
        analysis = changed(request.analysis, facts.resolved)
        return cls(request.file, request.text, analysis, request.layout, sources, facts, request.analysis)

    @cached_property
    def variants(self) -> dict[str, "Plan"]:
        """Those that are fitted."""
        return {
            each.name: replace(
                self,
                analysis=variant_of(self.analysis, each.changes),
                layout=replace(self.layout, variant=each.name),
                facts=each.facts,
                variant=each,
            )
            for each in self.facts.variants
            if each.facts
        }

    def for_job(self, job: JobId) -> "Plan":
        return self.variants[job.variant] if job.variant else self

    @cached_property
    def models(self) -> dict[str, ModelSpec]:
        listed = self.analysis.listed_models
        return {name: self.analysis.complete(listed[name]) for name in self.facts.parameters}

    def sample_folder(self, model: str | None) -> str:
        return self.layout.sample(model if model in self.facts.samples else SHARED)

    def imputations(self, model: str | None) -> list[str]:
        """The files of the chains that fill its sample's holes."""
        has_holes = (model if model in self.facts.samples else SHARED) in self.facts.imputed
        chains = range(1, self.analysis.impute.chains + 1) if has_holes else ()
        return [f"{self.sample_folder(model)}/imputations/{number}.parquet" for number in chains]

    def tested_beside(self, model: str) -> list[str]:
        """The models whose tests of parallel lines decide whether this model is reported. A primary one always is."""
        shared = {"outcome", "predictors", "design", "link"}
        own = self.models[model].model_dump(include=shared)
        return [
            name
            for name, spec in self.models.items()
            if model != self.analysis.primary
            and "parallel_lines" in model_tables(spec)
            and spec.model_dump(include=shared) == own
        ]

    def batches(self, model: str) -> list[str]:
        count = math.ceil(self.models[model].bootstrap / RESAMPLES_PER_JOB)
        return [f"{self.layout.model(model)}/bootstrap/{part + 1}.csv" for part in range(count)]

    @cached_property
    def files(self) -> list[str]:
        """Those that hold numbers, without any variant's."""
        folders = {
            f"{self.layout.results}/crosstabs": ["counts.csv", "tests.csv", "summary.csv", "design.json"],
            f"{self.layout.results}/comparison": ["models.csv", "lr_tests.csv", "recommendation.csv", "study.json"],
        }
        for owner in self.facts.samples:
            folders[self.layout.sample(owner)] = [*SAMPLE_FILES.values(), "codebook.csv", "recodes.csv"]
        folders[self.layout.sample(SHARED)].append("excluded.csv")
        if SHARED in self.facts.imputed and not self.variant:
            tables = ["holes.csv", "patterns.csv", "distributions.csv", "chains.csv"]
            folders[f"{self.layout.results}/imputation"] = tables
        if self.facts.assembly:
            folders[self.layout.sample(SHARED)] += ["assembled.parquet", "assembled.json"]
        if self.facts.printed:
            folders[f"{self.layout.results}/comparison"].append("published.csv")
        if self.facts.variants:
            folders[f"{self.layout.results}/comparison"] += ["variants.csv", "subgroup_tests.csv", "variants.json"]
        for name, spec in self.models.items():
            tables = [f"{table}.csv" for table in model_tables(spec)]
            folders[self.layout.model(name)] = ["fit.json", "state.json", *tables]
        for name in refitted(self.analysis, self.models):
            tables = [f"{table}.csv" for table in UNCROSSED_TABLES]
            folders[f"{self.layout.model(name)}/{UNCROSSED}"] = ["fit.json", "state.json", *tables]
        chains = [file for owner in self.facts.samples for file in self.imputations(owner)]
        batches = [batch for name in self.models for batch in self.batches(name) if not self.variant]
        return [f"{folder}/{name}" for folder, names in folders.items() for name in names] + batches + chains

    @property
    def folders(self) -> list[str]:
        """A variant's outputs. With a job for each of their files, thirty subgroups would mostly wait on Snakemake."""
        own = [f"{self.layout.results}/{name}" for name in ("data", "crosstabs", "comparison")]
        return own + [self.layout.model(name) for name in self.models]

    @cached_property
    def contents(self) -> dict[str, list[str]]:
        """The files in each of the variants' folders."""
        return {
            folder: [file for file in plan.files if file.startswith(f"{folder}/")]
            for plan in self.variants.values()
            for folder in plan.folders
        }

    @property
    def results(self) -> list[str]:
        """Snakemake finds the rules that make them."""
        return [*self.files, *self.contents]

    @property
    def targets(self) -> list[str]:
        """Everything that a whole run leaves."""
        layout = self.layout
        beside = [f"{layout.results}/{name}" for name in (".gitignore", "figures", "manifest.json")]
        return [*self.results, *beside, layout.report, *map(layout.export, self.analysis.report.exports)]
