"""Saves every figure as PDF and SVG, numbered as in the report."""

from oddsladder.pipeline.job import Job


def main(job: Job) -> None:
    folder = job.plan.layout.export("figures")
    for earlier in (job.plan.layout.root / folder).glob("figure-[S0-9]*"):
        earlier.unlink()
    for figure, drawing in job.drawings("pdf"):
        stem = f"{folder}/figure-{figure.number}-{figure.key}"
        job.save_bytes(f"{stem}.pdf", drawing)
        job.save_bytes(f"{stem}.svg", (job.results / f"figures/{figure.key}.svg").read_bytes())
