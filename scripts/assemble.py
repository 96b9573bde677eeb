"""Saves the columns that the analysis uses, merged, stacked and reshaped, with each row's origin."""

from oddsladder.data.assembly.stored import Assembled, save_assembled
from oddsladder.pipeline.importing import assemble, open_dataset
from oddsladder.pipeline.job import Job
from oddsladder.pipeline.sources import reading


def main(job: Job) -> None:
    plan = job.plan

    def read() -> Assembled:
        with reading(plan, plan.sources):
            return assemble(open_dataset(plan), plan.analysis)

    save_assembled(job.cache.get(plan.facts.assembly, read), job.destination("rows"), job.destination("described"))
