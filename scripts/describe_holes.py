"""Saves the pattern of missing values, the imputed against the observed ones, and the chains' traces."""

from oddsladder.imputation.description import distribution_rows, hole_rows, pattern_rows
from oddsladder.imputation.stored import load_imputed
from oddsladder.pipeline.job import Job
from oddsladder.pipeline.loading import completions_of, sample_of
from oddsladder.results.tables import declared_part


def main(job: Job) -> None:
    sample = sample_of(job, job.plan, None)
    trace = [row for file in job.inputs["fills"] for row in load_imputed(file).trace]
    files = {
        "holes.csv": hole_rows(sample, trace),
        "patterns.csv": pattern_rows(sample),
        "distributions.csv": distribution_rows(sample, completions_of(job, job.plan, None)),
        "chains.csv": [declared_part("chains", row) for row in trace],
    }
    job.save_files(files)
