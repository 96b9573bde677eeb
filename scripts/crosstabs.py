"""Saves the crosstabs, their tests and the summary by outcome."""

from oddsladder.pipeline.job import Job
from oddsladder.pipeline.loading import sample_of
from oddsladder.pipeline.tabulating import crosstab_files


def main(job: Job) -> None:
    job.save_files(crosstab_files(job.plan, sample_of(job)))
