"""Saves the crosstabs, their tests and the summary by outcome."""

from oddsladder.describe.crosstabs import crosstabs, units_of
from oddsladder.describe.summaries import by_outcome
from oddsladder.pipeline.job import Job


def main(job: Job) -> None:
    analysis, facts = job.plan.analysis, job.plan.facts
    choice = job.plan.models.get(facts.choice_model or "")
    units = units_of(job.sample(facts.choice_model), analysis.outcome, analysis.predictors, facts.outcome_kind, choice)
    counts, tests = crosstabs(units, analysis.crosstabs, analysis.seed)
    job.save_table("crosstabs/counts.csv", counts)
    job.save_table("crosstabs/tests.csv", tests)
    job.save_table("crosstabs/summary.csv", by_outcome(units))
