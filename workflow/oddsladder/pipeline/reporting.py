"""The report that a job's result files give. Every rendering in one process shares it."""

from collections.abc import Hashable

from oddsladder.pipeline.job import Job
from oddsladder.pipeline.manifest import describe_run
from oddsladder.report.build import build_body, build_document
from oddsladder.report.document import Document, Section
from oddsladder.results.folder import Results


def report_key(job: Job) -> Hashable:
    return "report", *((path, job.hash_of(path)) for path in job.inputs["results"])


def _report(job: Job) -> tuple[Results, list[Section]]:
    def build() -> tuple[Results, list[Section]]:
        results = Results.of(job.results_folder, list(job.plan.models), job.inputs["results"])
        return results, build_body(results, job.plan.analysis.outcome, job.plan.analysis.report)

    return job.cache.get(report_key(job), build)


def body_of(job: Job) -> list[Section]:
    return _report(job)[1]


def document_of(job: Job) -> Document:
    return build_document(*_report(job), describe_run(job.plan), job.plan.text)
