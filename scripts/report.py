"""Saves the manifest and the HTML report."""

from oddsladder.pipeline.job import Job
from oddsladder.pipeline.manifest import describe_run
from oddsladder.pipeline.reporting import document_of
from oddsladder.report.document import Figure, find
from oddsladder.report.html import render_html


def main(job: Job) -> None:
    document = document_of(job)
    drawings = {figure.key: job.input("figures") / f"{figure.key}.svg" for figure in find(document.sections, Figure)}
    files = [*job.inputs["results"], *drawings.values()]
    hashes = {file.relative_to(job.results_folder).as_posix(): job.hash_of(file) for file in files}
    job.save_bytes("page", render_html(document, {key: file.read_bytes() for key, file in drawings.items()}).encode())
    job.save_files({"manifest.json": describe_run(job.plan) | {"results": dict(sorted(hashes.items()))}})
