"""Runs one chain of equations, and saves the values that it ends on."""

from oddsladder.imputation.chain import impute
from oddsladder.imputation.stored import save_imputed
from oddsladder.pipeline.job import Job
from oddsladder.pipeline.loading import sample_of


def main(job: Job) -> None:
    sample = sample_of(job, job.plan, job.id.model)
    save_imputed(impute(sample, job.plan.analysis, int(str(job.id.part))), sample, job.destination("fill"))
