"""Saves the whole report as a Word document."""

from oddsladder.pipeline.drawing import drawings_of
from oddsladder.pipeline.job import Job
from oddsladder.pipeline.reporting import document_of
from oddsladder.report.exports.word import render_word


def main(job: Job) -> None:
    word = render_word(document_of(job), lambda: {figure.key: picture for figure, picture in drawings_of(job, "png")})
    job.save_bytes("document", word)
