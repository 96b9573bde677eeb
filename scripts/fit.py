"""Fits a model, and saves what later steps carry on from."""

from oddsladder.inference.fit import Fitted
from oddsladder.pipeline.job import Job


def main(job: Job) -> None:
    fitted = Fitted.of(job.model(), job.plan.analysis)
    job.save_json("fit.json", fitted.summary())
    job.save_json("state.json", fitted.state(), indent=None)
    job.save_model_tables(fitted)
