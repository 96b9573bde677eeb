"""Saves every figure as PDF and SVG, numbered as in the report."""

import json

from oddsladder.pipeline.job import Job
from oddsladder.pipeline.manifest import FIGURE_LIST, exported_figures


def main(job: Job) -> None:
    folder = job.plan.layout.export("figures")
    files: dict[str, bytes] = {}
    for figure, drawing in job.drawings("pdf"):
        stem = f"figure-{figure.number}-{figure.key}"
        files |= {f"{stem}.pdf": drawing, f"{stem}.svg": (job.results / f"figures/{figure.key}.svg").read_bytes()}
    for earlier in exported_figures(job.plan.layout.root / folder):
        earlier.unlink(missing_ok=True)
    for name, content in ({FIGURE_LIST: json.dumps(list(files)).encode()} | files).items():
        job.save_bytes(f"{folder}/{name}", content)
