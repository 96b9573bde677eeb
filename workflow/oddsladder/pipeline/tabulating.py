"""The files of the crosstabs."""

from typing import Any

from oddsladder.data.sample import Sample
from oddsladder.describe.crosstabs import clustered_on, crosstabs, units_of
from oddsladder.describe.summaries import by_outcome
from oddsladder.pipeline.plan import Plan


def crosstab_files(plan: Plan, sample: Sample) -> dict[str, Any]:
    analysis, choice = plan.analysis, plan.models.get(plan.facts.choice_model or "")
    units = units_of(sample, analysis.outcome, analysis.predictors, plan.facts.outcome_kind, choice)
    if analysis.repeated_in in units.variables:
        units = clustered_on(units, str(analysis.repeated_in))
    counts, tests = crosstabs(units, analysis.crosstabs, analysis.seed)
    return {
        "design.json": units.design.describe(),
        "counts.csv": counts,
        "tests.csv": tests,
        "summary.csv": by_outcome(units),
    }
