"""Saves the whole report as a Word document."""

from oddsladder.pipeline.job import Job
from oddsladder.report.exports.word import render_word


def main(job: Job) -> None:
    pictures = {figure.key: picture for figure, picture in job.drawings("png")}
    job.save_bytes(job.plan.layout.export("word"), render_word(job.document(), pictures))
