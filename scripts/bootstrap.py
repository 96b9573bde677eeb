"""Saves what the search chose on one batch of resamples."""

from oddsladder.inference.parallel_lines.stability import bootstrap_rows
from oddsladder.pipeline.fitted import models_of
from oddsladder.pipeline.job import Job
from oddsladder.pipeline.plan import RESAMPLES_PER_JOB
from oddsladder.results.files import table_bytes


def main(job: Job) -> None:
    (model,) = models_of(job, job.plan, str(job.id.model))
    last = int(str(job.id.part)) * RESAMPLES_PER_JOB
    replicates = range(last - RESAMPLES_PER_JOB, min(last, job.spec.bootstrap))
    job.save_bytes("batch", table_bytes(bootstrap_rows(model, job.plan.analysis.seed, replicates), "bootstrap"))
