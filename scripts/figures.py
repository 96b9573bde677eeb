"""Saves every figure as SVG."""

from oddsladder.pipeline.job import Job


def main(job: Job) -> None:
    for figure, drawing in job.drawings("svg"):
        job.save_bytes(f"{job.plan.layout.results}/figures/{figure.key}.svg", drawing)
