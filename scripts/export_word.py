"""Saves the whole report as a Word document."""

from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context

from oddsladder.pipeline.drawing import drawings_of
from oddsladder.pipeline.job import Job
from oddsladder.pipeline.reporting import document_of
from oddsladder.report.exports.word import render_word


def main(job: Job) -> None:
    document = document_of(job)
    with ThreadPoolExecutor(1) as beside:
        drawing = beside.submit(copy_context().run, drawings_of, job, "png")
        word = render_word(document, lambda: {figure.key: picture for figure, picture in drawing.result()})
    job.save_bytes("document", word)
