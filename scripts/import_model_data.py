"""Saves the sample of a model that needs its own."""

from oddsladder.pipeline.job import Job


def main(job: Job) -> None:
    job.save_sample(job.imported())
