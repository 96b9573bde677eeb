"""Fits a model, and saves what later steps carry on from."""

from oddsladder.inference.fitted import Fitted
from oddsladder.pipeline.fitted import fit_files, model_of
from oddsladder.pipeline.job import Job


def main(job: Job) -> None:
    job.save_files(fit_files(Fitted.of(model_of(job), job.plan.analysis), ["coefficients"]))
