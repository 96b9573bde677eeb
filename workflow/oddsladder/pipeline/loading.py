"""A job's sample and its completions, which the jobs of one process share."""

from pathlib import Path

from oddsladder.data.sample import Sample
from oddsladder.data.stored_sample import load_sample
from oddsladder.imputation.stored import load_completions
from oddsladder.pipeline.job import Job
from oddsladder.pipeline.layout import SAMPLE_FILES
from oddsladder.pipeline.plan import Plan


def sample_key(job: Job, files: list[Path]) -> tuple[str | None, ...]:
    return ("sample", *map(job.hash_of, files))


def _files(plan: Plan, model: str | None) -> list[Path]:
    return [plan.layout.root / plan.sample_folder(model) / name for name in SAMPLE_FILES.values()]


def sample_of(job: Job, plan: Plan, model: str | None) -> Sample:
    """With any holes."""
    files = _files(plan, model)
    return job.cache.get(sample_key(job, files), lambda: load_sample(*files))


def completions_of(job: Job, plan: Plan, model: str | None) -> list[Sample]:
    sample, fills = sample_of(job, plan, model), [plan.layout.root / file for file in plan.imputations(model)]
    if sample.holes is None:
        return [sample]
    return job.cache.get(
        ("completions", *sample_key(job, [*_files(plan, model), *fills])), lambda: load_completions(sample, fills)
    )
