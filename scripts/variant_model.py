"""Fits one model of a variant, and saves all of its tables."""

from oddsladder.engine.build import build_model
from oddsladder.inference.fitted import Fitted
from oddsladder.pipeline.fitted import fit_files, refit_files
from oddsladder.pipeline.job import Job
from oddsladder.pipeline.loading import sample_in
from oddsladder.pipeline.plan import refitted
from oddsladder.pipeline.samples import imported_by, save_imported
from oddsladder.results.tables import UNCROSSED, model_tables


def main(job: Job) -> None:
    plan, name = job.plan, str(job.id.model)
    if name in plan.facts.samples:
        save_imported(job, imported := imported_by(job, name), "folder", "data/")
        sample = imported.sample
    else:
        sample = sample_in(job, job.inputs["data"][0].parent)
    fitted = Fitted.of(build_model(sample, job.spec), plan.analysis)
    job.save_files(fit_files(fitted, model_tables(job.spec)), "folder")
    if name in refitted(plan.analysis, plan.models):
        tests = [file for file in job.inputs["tested"] if file.name == "parallel_lines.csv"]
        job.save_files({f"{UNCROSSED}/{file}": each for file, each in refit_files(fitted, tests).items()}, "folder")
