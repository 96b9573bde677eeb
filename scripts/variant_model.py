"""Fits one model of a variant, and saves all of its tables."""

from oddsladder.engine.build import build_models
from oddsladder.inference.fitted import Fitted
from oddsladder.pipeline.fitted import fit_files, refit_files
from oddsladder.pipeline.imputing import save_with_imputations
from oddsladder.pipeline.job import Job
from oddsladder.pipeline.loading import completions_of, sample_of
from oddsladder.pipeline.plan import refitted
from oddsladder.pipeline.samples import imported_by
from oddsladder.results.tables import UNCROSSED, model_tables


def main(job: Job) -> None:
    plan, name = job.plan, str(job.id.model)
    if name in plan.facts.samples:
        imported = imported_by(job, name)
        sample, samples = imported.sample, save_with_imputations(job, imported, "folder", "data/")
    else:
        sample, samples = sample_of(job, plan, name), completions_of(job, plan, name)
    fitted = Fitted.of(build_models(samples, job.spec), plan.analysis, sample)
    job.save_files(fit_files(fitted, model_tables(job.spec)), "folder")
    if name in refitted(plan.analysis, plan.models):
        tests = [file for file in job.inputs["tested"] if file.name == "parallel_lines.csv"]
        job.save_files({f"{UNCROSSED}/{file}": each for file, each in refit_files(fitted, tests).items()}, "folder")
