"""Saves the marginal effects, profiles and curves."""

from oddsladder.pipeline.job import Job


def main(job: Job) -> None:
    job.save_model_tables(job.fitted())
