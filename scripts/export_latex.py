"""Saves every table as LaTeX."""

from oddsladder.pipeline.job import Job
from oddsladder.report.document import Table, find
from oddsladder.report.exports.latex import render_latex


def main(job: Job) -> None:
    job.save_bytes(job.plan.layout.export("latex"), render_latex(find(job.report_body(), Table)).encode())
