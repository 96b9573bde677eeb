"""An analysis, checked against its data: which jobs it has, and what each depends on."""

import math
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from oddsladder.pipeline.fingerprints import code_of, digest, versions
from oddsladder.pipeline.layout import Layout
from oddsladder.spec.schema import Analysis, ModelSpec
from oddsladder.tables import OutcomeKind, model_tables

JobName = tuple[str, ...]  # a step, then any model and part
SHARED = ""  # in place of a model's name: the sample that all models use
RESAMPLES_PER_JOB = 50
_MOST_THREADS = 8
_LARGE_CELLS = 2_000_000  # rows times parameters, from which a job gains from more threads
_LONG_CELLS = 100_000
_THREADED_STEPS = ("fit", "parallel_lines", "stability", "effects", "diagnose", "variances")


@dataclass(frozen=True)
class Facts:
    """What only the data can tell. They are kept between runs, so that a rerun need not read the data."""

    rows: int
    data_bytes: int
    parameters: dict[str, int]  # by model, for the models that are fitted
    samples: dict[str, str]  # a hash of what decides each sample: the shared one, and that of any model with its own
    outcome_kind: OutcomeKind
    choice_model: str | None  # the conditional model whose cases the crosstabs count


@dataclass(frozen=True)
class Plan:
    file: Path
    text: str
    analysis: Analysis
    layout: Layout
    inputs: dict[str, dict[str, str]]  # the data file and any catalog: name and SHA-256
    facts: Facts

    @cached_property
    def models(self) -> dict[str, ModelSpec]:
        listed = self.analysis.listed_models
        return {name: self.analysis.complete(listed[name]) for name in self.facts.parameters}

    def sample_of(self, model: str | None) -> str:
        return model if model in self.facts.samples else SHARED

    def sample_job(self, model: str | None) -> JobName:
        return ("import_model_data", model) if model and self.sample_of(model) else ("import_data",)

    def bootstrap_jobs(self, model: str) -> list[JobName]:
        return [
            ("bootstrap", model, str(part + 1))
            for part in range(math.ceil(self.models[model].bootstrap / RESAMPLES_PER_JOB))
        ]

    def models_with(self, step: str) -> list[str]:
        return [name for name, spec in self.models.items() if step in model_tables(spec)]

    @cached_property
    def result_jobs(self) -> list[JobName]:
        """The jobs that write tables."""
        jobs: list[JobName] = [("import_data",), ("crosstabs",)]
        for name, spec in self.models.items():
            jobs += [self.sample_job(name), *((step, name) for step in model_tables(spec)), *self.bootstrap_jobs(name)]
        return [*dict.fromkeys(jobs), ("compare",)]

    @property
    def jobs(self) -> list[JobName]:
        exports = [(f"export_{kind}",) for kind in self.analysis.report.exports]
        return [*self.result_jobs, ("figures",), ("report",), *exports]

    def key(self, step: str, model: str | None = None) -> str:
        """A hash of everything that the job's results depend on."""
        return digest([code_of(step), self._settings(step, model)])

    def _settings(self, step: str, model: str | None) -> Any:
        analysis, facts = self.analysis, self.facts
        if step.startswith("import"):
            return facts.samples[model or SHARED]
        if step == "crosstabs":
            choice = self.models.get(facts.choice_model or "")
            cases = choice and [choice.case, choice.alternative, choice.case_predictors]
            return [
                self.key(*self.sample_job(facts.choice_model)),
                analysis.crosstabs,
                analysis.seed,
                facts.outcome_kind,
                cases,
            ]
        if model is not None:
            spec, is_resampling = self.models[model], step in ("bootstrap", "stability")
            return [
                self.key(*self.sample_job(model)),
                spec.model_dump(exclude=set() if is_resampling else {"bootstrap"}),
                None if step == "bootstrap" else analysis.confidence,
                analysis.profiles if step == "effects" else None,
                analysis.seed if is_resampling or step == "parallel_lines" else None,
            ]
        if step == "compare":
            return [(job, self.key(*job)) for job in self.result_jobs if job[0] in ("fit", "parallel_lines")]
        front = [self.text, self.file.name, analysis.name, self.inputs, versions()]
        return [self._results_key, front if step in ("report", "export_word") else None]

    @cached_property
    def _results_key(self) -> str:
        return digest([(job, self.key(*job[:2])) for job in self.result_jobs])

    def _cells(self, model: str | None) -> int:
        return self.facts.rows * (self.facts.parameters[model] if model else max(self.facts.parameters.values()))

    def threads(self, step: str, model: str | None, cores: int) -> int:
        """Models side by side use cores better than one model can, so a large one gets only its share."""
        is_large = self._cells(model) * (50 if model and self.models[model].random else 1) > _LARGE_CELLS
        costly = [name for name, spec in self.models.items() if spec.random] or list(self.models)
        return min(max(cores // len(costly), 1), _MOST_THREADS) if is_large and step in _THREADED_STEPS else 1

    def is_long(self, job: JobName) -> bool:
        """Whether it holds the interpreter's lock for seconds, beside other jobs that do."""
        integrated = [name for name, spec in self.models.items() if spec.random and spec.family != "linear"]
        if job[0] == "bootstrap":
            return len(self.bootstrap_jobs(job[1])) > 1
        is_integrating = job[0] in ("fit", "parallel_lines", "stability") and job[1] in integrated
        return is_integrating and len(integrated) > 1 and self._cells(job[1]) > _LONG_CELLS

    def memory_mb(self, step: str, model: str | None = None) -> int:
        if step.startswith("import"):
            return 1_000 + 8 * self.facts.data_bytes // 10**6 + 16 * self._cells(None) // 10**6
        is_tables_only = step in ("compare", "figures", "report") or step.startswith("export")
        return 1_000 if is_tables_only else 1_000 + 32 * self._cells(model) // 10**6 + 200 * self.facts.rows // 10**6

    def minutes(self, step: str, model: str | None = None) -> int:
        """Generous, since a job that runs out of time is lost."""
        work = self._cells(model) * (self.facts.parameters[model] if model else 20) / 2e9
        spec = self.models.get(model or "")
        return 10 + math.ceil(
            work * (RESAMPLES_PER_JOB if step == "bootstrap" else 1) * (500 if spec and spec.random else 1)
        )
