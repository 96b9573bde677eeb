"""A job's sample, which the jobs of one process share."""

from pathlib import Path

from oddsladder.data.sample import Sample
from oddsladder.data.stored_sample import load_sample
from oddsladder.pipeline.job import Job

SAMPLE_FILES = {
    "rows": "analysis.parquet",
    "variables": "variables.json",
    "flow": "sample.csv",
}  # by their names in the rules


def sample_key(job: Job, files: list[Path]) -> tuple[str | None, ...]:
    return ("sample", *map(job.hash_of, files))


def sample_of(job: Job) -> Sample:
    return sample_in(job, job.input("rows").parent)


def sample_in(job: Job, folder: Path) -> Sample:
    files = [folder / name for name in SAMPLE_FILES.values()]
    return job.cache.get(sample_key(job, files), lambda: load_sample(*files))
