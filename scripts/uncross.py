"""Saves a model's refit with `crossing: prevent`, where it needs one."""

from oddsladder.pipeline.fitted import fitted_of, refit_files
from oddsladder.pipeline.job import Job


def main(job: Job) -> None:
    job.save_files(refit_files(fitted_of(job), job.inputs["tests"]))
