"""Saves the printed numbers beside ours."""

from oddsladder.pipeline.fitted import restored
from oddsladder.pipeline.job import Job
from oddsladder.replication.matching import Ours
from oddsladder.results.files import read_json, read_table
from oddsladder.results.folder import grouped


def main(job: Job) -> None:
    plan, compared = job.plan, {}
    for model, printed in grouped(plan.facts.printed, "model").items():
        folder = plan.layout.root / plan.layout.model(model)
        ours = Ours(restored(job, plan, model), read_json(folder / "fit.json"), read_table(folder / "coefficients.csv"))
        compared[model] = iter(ours.compared(printed))
    job.save_files({"published.csv": [next(compared[row["model"]]) for row in plan.facts.printed]})
