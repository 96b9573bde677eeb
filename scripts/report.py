"""Saves the manifest and the HTML report."""

from oddsladder.pipeline.job import Job
from oddsladder.pipeline.manifest import make_manifest, remove_outdated
from oddsladder.report.document import Figure, find
from oddsladder.report.html import render_html


def main(job: Job) -> None:
    manifest = make_manifest(job.plan)
    remove_outdated(job.plan, manifest)
    document = job.document()
    drawings = {
        each.key: (job.results / f"figures/{each.key}.svg").read_bytes() for each in find(document.sections, Figure)
    }
    job.save_json("manifest.json", manifest)
    job.save_bytes(job.plan.layout.report, render_html(document, drawings).encode())
