"""Saves the random part of a multilevel model."""

from oddsladder.pipeline.job import Job


def main(job: Job) -> None:
    job.save_model_tables(job.fitted())
