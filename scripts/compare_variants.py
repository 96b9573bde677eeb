"""Saves the variants' coefficients side by side, and the tests that subgroups differ."""

from oddsladder.engine.build import build_model
from oddsladder.inference.fitted import Fitted
from oddsladder.inference.subgroups import subgroup_test_rows
from oddsladder.inference.variance.estimator import Estimate
from oddsladder.pipeline.job import Job
from oddsladder.pipeline.loading import sample_in
from oddsladder.pipeline.plan import Plan
from oddsladder.results.files import read_json, read_table
from oddsladder.results.tables import MAIN


def _restored(job: Job, plan: Plan, model: str) -> Estimate:
    root = plan.layout.root
    built = build_model(sample_in(job, root / plan.sample_folder(model)), plan.models[model])
    return Fitted.restore(built, plan.analysis, read_json(root / plan.layout.model(model) / "state.json")).estimate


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
            fits = [_restored(job, plan, model) for plan in subgroups if model in plan.models]
            tests += [
                {"model": model, "by": by, **row}
                for row in subgroup_test_rows(_restored(job, whole, model).model, fits)
            ]
    described = [variant.described() for variant in whole.facts.variants]
    job.save_files(
        {"variants.csv": coefficients, "subgroup_tests.csv": tests, "variants.json": {"variants": described}}
    )
