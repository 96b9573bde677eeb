"""Fits a model, and saves what later steps carry on from."""

from oddsladder.inference.fitted import Fitted
from oddsladder.pipeline.fitted import fit_files, models_of
from oddsladder.pipeline.job import Job
from oddsladder.pipeline.loading import sample_of


def main(job: Job) -> None:
    plan, model = job.plan, str(job.id.model)
    fitted = Fitted.of(models_of(job, plan, model), plan.analysis, sample_of(job, plan, model))
    job.save_files(fit_files(fitted, ["coefficients"]))
