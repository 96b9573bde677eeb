"""Saves a sample and its codebook, and for the shared one what is known of the rows left out."""

from oddsladder.pipeline.job import Job
from oddsladder.pipeline.plan import SHARED
from oddsladder.pipeline.samples import imported_by, save_imported

_IGNORED = b"""\
# These hold row-level data, which must not reach a repository by accident.
/.gitignore
/manifest.json
/comparison/
/crosstabs/
/data/
/figures/
/imputation/
/models/
/variants/
"""


def main(job: Job) -> None:
    save_imported(job, imported_by(job, job.id.model or SHARED))
    if job.id.model is None:
        job.save_bytes("ignore", _IGNORED)
