"""Saves the crosstabs, their tests and the summary by outcome."""

from oddsladder.pipeline.job import Job
from oddsladder.pipeline.loading import completions_of
from oddsladder.pipeline.tabulating import crosstab_files


def main(job: Job) -> None:
    job.save_files(crosstab_files(job.plan, completions_of(job, job.plan, job.plan.facts.choice_model)))
