"""Saves the search's trace and its stability."""

from dataclasses import replace

from oddsladder.pipeline.job import Job
from oddsladder.storage.files import read_table


def main(job: Job) -> None:
    parts = [read_table(job.folder / f"bootstrap/{part}.csv") for *_, part in job.plan.bootstrap_jobs(job.name[1])]
    job.save_model_tables(replace(job.fitted(), bootstrap=[row for part in parts for row in part] if parts else None))
