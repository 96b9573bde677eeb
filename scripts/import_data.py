"""Saves the shared sample, its codebook, and what is known of the rows left out."""

from oddsladder.pipeline.job import Job
from oddsladder.storage.files import write_bytes


def main(job: Job) -> None:
    # Results hold row-level data, which must not reach a repository by accident.
    if not (ignore := job.results.parent / ".gitignore").exists():
        write_bytes(ignore, b"*\n")
    imported = job.imported()
    job.save_sample(imported)
    job.save_table("data/excluded.csv", imported.excluded)
