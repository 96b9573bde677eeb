"""Saves a variant's sample, any imputations, and its crosstabs."""

from oddsladder.pipeline.imputing import save_with_imputations
from oddsladder.pipeline.job import Job
from oddsladder.pipeline.plan import SHARED
from oddsladder.pipeline.samples import imported_by
from oddsladder.pipeline.tabulating import crosstab_files


def main(job: Job) -> None:
    samples, choice = save_with_imputations(job, imported_by(job, SHARED), "data"), job.plan.facts.choice_model
    job.save_files(crosstab_files(job.plan, [imported_by(job, choice).sample] if choice else samples), "crosstabs")
