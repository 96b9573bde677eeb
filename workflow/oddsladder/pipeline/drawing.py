"""The figures of a job's report."""

from collections.abc import Callable

from oddsladder.core.helper import helper
from oddsladder.pipeline.job import Job
from oddsladder.pipeline.reporting import body_of, report_key
from oddsladder.report.document import Figure, find
from oddsladder.report.figures.canvas import drawn

_EXPORTED = {"word": "png", "figures": "pdf"}


def drawings_of(job: Job, kind: str) -> list[tuple[Figure, bytes]]:
    """The first to ask sets every kind going, so that the helper draws while this process writes the documents."""
    figures = list(find(body_of(job), Figure))

    def ordered(wanted: str) -> list[Callable[[], bytes]]:
        key = ("drawings", wanted, report_key(job))
        return job.cache.get(key, lambda: [helper().later(drawn, figure.canvas, wanted) for figure in figures])

    own = ordered(kind)
    for export, later in _EXPORTED.items():
        if export in job.plan.analysis.report.exports:
            ordered(later)
    return [(figure, drawing()) for figure, drawing in zip(figures, own, strict=True)]
