"""Saves the variants' coefficients side by side, and the tests that subgroups differ."""

from oddsladder.inference.subgroups import subgroup_test_rows
from oddsladder.pipeline.fitted import restored
from oddsladder.pipeline.job import Job
from oddsladder.results.files import read_table
from oddsladder.results.tables import MAIN


def main(job: Job) -> None:
    whole, tests = job.plan, []
    coefficients = [
        {"variant": name, "model": model, **row}
        for name, plan in {MAIN: whole, **whole.variants}.items()
        for model in plan.models
        for row in read_table(plan.layout.root / plan.layout.model(model) / "coefficients.csv")
    ]
    for by in whole.analysis.by:
        subgroups = [plan for plan in whole.variants.values() if plan.variant and plan.variant.by == by]
        for model in whole.models:
            fits = [restored(job, plan, model).estimate for plan in subgroups if model in plan.models]
            tests += [
                {"model": model, "by": by, **row}
                for row in subgroup_test_rows(restored(job, whole, model).estimate.model, fits)
            ]
    described = [variant.described() for variant in whole.facts.variants]
    job.save_files(
        {"variants.csv": coefficients, "subgroup_tests.csv": tests, "variants.json": {"variants": described}}
    )
