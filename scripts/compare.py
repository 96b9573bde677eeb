"""Saves the comparison of the models, and which to report."""

from oddsladder.inference import comparison
from oddsladder.pipeline.job import Job


def main(job: Job) -> None:
    results = job.read_results()
    fits = {name: results.fit(name) for name in results.models}
    tests = {
        name: results.table(f"models/{name}/parallel_lines.csv") for name in job.plan.models_with("parallel_lines")
    }
    job.save_table("comparison/models.csv", comparison.model_rows(fits))
    job.save_table("comparison/lr_tests.csv", comparison.lr_test_rows(fits))
    job.save_table("comparison/recommendation.csv", comparison.recommendation_rows(fits, tests))
