"""Saves every table in one workbook."""

from oddsladder.pipeline.job import Job
from oddsladder.report.document import Table, find
from oddsladder.report.exports.excel import render_excel


def main(job: Job) -> None:
    job.save_bytes(job.plan.layout.export("excel"), render_excel(list(find(job.report_body(), Table))))
