"""The threads, memory and time that a job asks for, from the rows and parameters of its model."""

import math

from oddsladder.pipeline.plan import RESAMPLES_PER_JOB, JobId, Plan

_MOST_THREADS = 8
_LARGE_CELLS = 2_000_000  # rows times parameters, from which a job gains from more threads
_LONG_CELLS, _MANY_JOBS, _MANY_IMPUTATIONS = 100_000, 16, 10
_MANY_PARAMETERS, _MANY_IN_A_CHOICE = 250, 50
_MOST_COPIED_CELLS = 100_000_000  # each process holds the data


def _cells(plan: Plan, model: str | None) -> int:
    parameters = plan.facts.parameters
    return plan.facts.rows * (parameters[model] if model else max(parameters.values()))


def _is_multilevel(plan: Plan, job: JobId) -> bool:
    return bool(job.model and plan.models[job.model].random)


def threads(plan: Plan, job: JobId, cores: int) -> int:
    """Models side by side use cores better than one model can, so a large one gets only its share."""
    if job.model is None or job.step in ("import_model_data", "impute_model_data", "bootstrap"):
        return 1
    if _cells(plan, job.model) * (50 if _is_multilevel(plan, job) else 1) <= _LARGE_CELLS:
        return 1
    costly = [name for name, spec in plan.models.items() if spec.random] or list(plan.models)
    return min(max(cores // len(costly), 1), _MOST_THREADS)


def workers(plan: Plan, job: JobId, cores: int) -> int:
    """How many processes besides the run's own may be busy with such jobs, since threads share one lock."""
    own = plan.for_job(job)
    if _is_long(own, job):
        return cores
    if job.step.startswith("impute"):
        return min(cores - 1, _MOST_THREADS) if own.facts.rows * own.analysis.impute.chains >= _LONG_CELLS else 0
    if job.model and job.variant is None and _is_wide(plan):
        return min(cores - 1, _MOST_THREADS)
    is_one_of_many = len(plan.variants) * len(plan.models) >= _MANY_JOBS and job.model not in own.facts.samples
    return min(cores - 1, _MOST_THREADS) if job.step == "variant_model" and is_one_of_many else 0


def _is_wide(plan: Plan) -> bool:
    """With many parameters, models or imputations, the time goes in short steps that hold the interpreter's lock."""
    has_wide = any(
        plan.facts.parameters[name] >= (_MANY_IN_A_CHOICE if spec.alternative else _MANY_PARAMETERS)
        for name, spec in plan.models.items()
    )
    chains = plan.analysis.impute.chains
    is_repeated = len(plan.models) >= _MANY_JOBS or (chains >= _MANY_IMPUTATIONS and len(plan.models) > 1)
    return (has_wide or is_repeated) and _cells(plan, None) * max(chains, 1) <= _MOST_COPIED_CELLS


def _is_long(plan: Plan, job: JobId) -> bool:
    """Whether it holds the interpreter's lock for seconds, beside other jobs that do."""
    if job.model is None:
        return False
    if job.step == "bootstrap":
        return len(plan.batches(job.model)) > 1
    integrated = [name for name, spec in plan.models.items() if spec.random and "points" in spec.kind.keys]
    is_integrating = job.step in ("fit", "parallel_lines", "stability", "variant_model") and job.model in integrated
    return is_integrating and len(integrated) > 1 and _cells(plan, job.model) > _LONG_CELLS


def memory_mb(plan: Plan, job: JobId) -> int:
    facts = plan.facts
    if job.step.startswith(("import", "assemble", "variant_data")) or (job.variant and job.model in facts.samples):
        return 1_000 + (8 * facts.data_bytes + 16 * _cells(plan, None)) // 10**6
    if job.model or job.step in ("crosstabs", "compare_variants", "compare_published", "impute", "describe_holes"):
        copies = 32 + 12 * len(plan.imputations(job.model))
        return 1_000 + (copies * _cells(plan, job.model) + 200 * facts.rows) // 10**6
    return 1_000


def minutes(plan: Plan, job: JobId) -> int:
    """Generous, since a job that runs out of time is lost."""
    work = _cells(plan, job.model) * (plan.facts.parameters[job.model] if job.model else 20) / 2e9
    repeats = RESAMPLES_PER_JOB if job.step == "bootstrap" else 1
    if job.step == "variant_model":  # it does all of a model's steps
        repeats = 10 + plan.models[str(job.model)].bootstrap
    repeats *= len(plan.imputations(job.model)) or 1
    return 10 + math.ceil(work * repeats * (500 if _is_multilevel(plan, job) else 1))
