"""What each step's results depend on besides its input files: its script, and its part of the analysis."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from oddsladder.pipeline.fingerprints import code_of, digest, versions
from oddsladder.pipeline.plan import SHARED, JobId, Plan, refitted

Settings = Callable[[Plan, str], Any]  # from the plan and the job's model


@dataclass(frozen=True)
class Step:
    script: str
    settings: Settings


def _sample(plan: Plan, model: str) -> Any:
    return plan.facts.samples.get(model)


def _crosstabs(plan: Plan, _: str) -> Any:
    choice = plan.models.get(plan.facts.choice_model or SHARED)
    cases = choice and [choice.case, choice.alternative, choice.case_predictors]
    shared = plan.analysis.model_dump(include={"outcome", "predictors", "crosstabs", "seed"})
    grouping = [plan.analysis.repeated_in, plan.analysis.report.describe_by]
    return [shared, plan.facts.outcome_kind, cases, grouping, len(plan.imputations(SHARED))]


def _model(*shared: str, is_resampling: bool = False) -> Settings:
    """The model's own keys, and these top-level ones."""
    unused = {"label"} if is_resampling else {"label", "bootstrap"}
    return lambda plan, model: [
        plan.models[model].model_dump(exclude=unused),
        plan.analysis.model_dump(include=set(shared)),
        len(plan.imputations(model)),
    ]


def _uncross(plan: Plan, model: str) -> Any:
    return [_model("confidence", "profiles", "focus")(plan, model), plan.tested_beside(model)]


def _chain(plan: Plan, _: str) -> Any:
    return [plan.analysis.seed, plan.analysis.impute.iterations]


def _chains(plan: Plan, _: str = SHARED) -> Any:
    return plan.facts.imputed and [_chain(plan, SHARED), plan.analysis.impute.chains]


def _variant_model(plan: Plan, model: str) -> Any:
    is_refitted = model in refitted(plan.analysis, plan.models)
    resampling = _model("seed", is_resampling=True)(plan, model)
    return [_uncross(plan, model), resampling, _sample(plan, model), is_refitted, _chains(plan)]


def _variant_data(plan: Plan, _: str) -> Any:
    samples = [_sample(plan, SHARED), _sample(plan, plan.facts.choice_model or SHARED)]
    return [samples, _crosstabs(plan, SHARED), _chains(plan)]


def _compare_variants(plan: Plan, _: str) -> Any:
    return [[each.described() for each in plan.facts.variants], list(plan.models)]


def _compare(plan: Plan, _: str) -> Any:
    shared = plan.analysis.model_dump(include={"predictors", "primary", "focus", "randomised", "impute"})
    return [shared, [[name, spec.label, spec.predictors] for name, spec in plan.models.items()]]


def _body(plan: Plan, _: str) -> Any:
    return [list(plan.models), plan.analysis.outcome, plan.analysis.report.of_the_body]


def _document(plan: Plan, _: str) -> Any:
    return [plan.text, plan.file.name, plan.analysis.name, plan.sources, versions()]


STEPS = {
    "assemble": Step("assemble", lambda plan, _: plan.facts.assembly),
    "import_data": Step("import_data", _sample),
    "import_model_data": Step("import_data", _sample),
    "impute": Step("impute", _chain),
    "impute_model_data": Step("impute", _chain),
    "describe_holes": Step("describe_holes", _chains),
    "crosstabs": Step("crosstabs", _crosstabs),
    "fit": Step("fit", _model("confidence")),
    "parallel_lines": Step("model_tables", _model("seed")),
    "bootstrap": Step("bootstrap", _model("seed", is_resampling=True)),
    "stability": Step("stability", _model("seed", is_resampling=True)),
    "effects": Step("model_tables", _model("confidence", "profiles", "focus")),
    "uncross": Step("uncross", _uncross),
    "diagnose": Step("model_tables", _model("confidence")),
    "variances": Step("model_tables", _model("confidence")),
    "compare": Step("compare", _compare),
    "variant_data": Step("variant_data", _variant_data),
    "variant_model": Step("variant_model", _variant_model),
    "variant_compare": Step("compare", _compare),
    "compare_variants": Step("compare_variants", _compare_variants),
    "compare_published": Step("compare_published", lambda plan, _: [plan.facts.printed, plan.analysis.confidence]),
    "figures": Step("figures", _body),
    "report": Step("report", _document),
    "export_word": Step("export_word", _document),
    "export_latex": Step("export_latex", _body),
    "export_excel": Step("export_excel", _body),
    "export_figures": Step("export_figures", _body),
}


def key_of(plan: Plan, job: JobId) -> str | None:
    """A hash of the job's code and settings, or None for a job that this plan cannot have."""
    if job.step not in STEPS or (job.variant and job.variant not in plan.variants):
        return None
    plan = plan.for_job(job)
    if job.model and job.model not in plan.models:
        return None
    step = STEPS[job.step]
    return digest([code_of(step.script), step.settings(plan, job.model or SHARED)])
