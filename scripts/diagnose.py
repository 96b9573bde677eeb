"""Saves the tests of terms and the family's own checks."""

from oddsladder.pipeline.job import Job


def main(job: Job) -> None:
    job.save_model_tables(job.fitted())
