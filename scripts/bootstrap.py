"""Saves what the search chose on one batch of resamples."""

from oddsladder.inference.stability import bootstrap_rows
from oddsladder.pipeline.job import Job
from oddsladder.pipeline.plan import RESAMPLES_PER_JOB


def main(job: Job) -> None:
    part = int(job.name[2])
    replicates = range((part - 1) * RESAMPLES_PER_JOB, min(part * RESAMPLES_PER_JOB, job.spec.bootstrap))
    job.save_table(
        f"bootstrap/{part}.csv", bootstrap_rows(job.model(), job.plan.analysis.seed, replicates), "bootstrap"
    )
