"""Saves the comparison of the models, and which to report."""

from oddsladder.inference import comparison
from oddsladder.inference.recommendation import Intent, recommendation_rows
from oddsladder.pipeline.job import Job
from oddsladder.pipeline.plan import refitted
from oddsladder.results.files import read_json, read_table
from oddsladder.results.tables import UNCROSSED, model_tables


def main(job: Job) -> None:
    analysis, models, folder = job.plan.analysis, job.plan.models, job.results_folder / "models"
    fits = {name: read_json(folder / name / "fit.json") for name in models}
    uncrossed = [f"{name}/{UNCROSSED}" for name in refitted(analysis, models)]
    refits = {name: fit for name in uncrossed if (fit := read_json(folder / name / "fit.json"))}
    tested = [name for name, spec in models.items() if "parallel_lines" in model_tables(spec)]
    tests = {name: read_table(folder / name / "parallel_lines.csv") for name in tested}
    exact = {name for name, spec in models.items() if set(spec.predictors or ()) == set(analysis.predictors)}
    choices = recommendation_rows(fits, refits, tests, Intent(exact, analysis.primary))
    fits |= {row["model"]: refits[row["model"]] for row in choices if row["model"] in refits}
    labels = {name: spec.label for name, spec in models.items() if spec.label}
    files = {
        "models.csv": comparison.model_rows(fits),
        "lr_tests.csv": comparison.lr_test_rows(fits),
        "recommendation.csv": choices,
        "study.json": analysis.model_dump(include={"focus", "randomised", "primary"})
        | {"labels": labels, "imputes": analysis.impute.is_pooled or bool(analysis.impute.column)},
    }
    job.save_files(files, "folder" if job.id.variant else "")
