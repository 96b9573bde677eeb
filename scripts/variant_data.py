"""Saves a variant's sample and its crosstabs."""

from oddsladder.pipeline.job import Job
from oddsladder.pipeline.plan import SHARED
from oddsladder.pipeline.samples import imported_by, save_imported
from oddsladder.pipeline.tabulating import crosstab_files


def main(job: Job) -> None:
    save_imported(job, imported_by(job, SHARED), "data")
    tabulated = imported_by(job, job.plan.facts.choice_model or SHARED)
    job.save_files(crosstab_files(job.plan, tabulated.sample), "crosstabs")
