"""The files of the crosstabs."""

from dataclasses import replace
from typing import Any

from oddsladder.data.sample import Sample
from oddsladder.describe.crosstabs import clustered_on, crosstabs, pooled_units
from oddsladder.describe.summaries import by_outcome, grouped_by
from oddsladder.pipeline.plan import Plan


def crosstab_files(plan: Plan, samples: list[Sample]) -> dict[str, Any]:
    analysis, choice = plan.analysis, plan.models.get(plan.facts.choice_model or "")
    every = pooled_units(samples, analysis.outcome, analysis.predictors, plan.facts.outcome_kind, choice)
    design = clustered_on(every[0], analysis.repeated_in)
    every = [replace(units, design=design) for units in every]
    by = None if analysis.report.describe_by == analysis.outcome else analysis.report.describe_by
    counts, tests = crosstabs(every, analysis.crosstabs, analysis.seed)
    return {
        "design.json": design.describe() | {"outcome": every[0].outcome.name, "described_by": by},
        "counts.csv": counts,
        "tests.csv": tests,
        "summary.csv": by_outcome(
            grouped_by(every, by, bool(choice) or plan.facts.outcome_kind == "categories") if by else every
        ),
    }
