"""A receipt records the bytes that a job read and wrote, which Snakemake does not know.

It tells oddsladder's files from the user's. It also shows a result to be out of date where Snakemake would take it as
current: one that was edited, one that a failed job left in place, and one that it has no record of.
"""

from collections.abc import Callable
from dataclasses import asdict, dataclass, field
from functools import cache
from pathlib import Path

from oddsladder.pipeline.layout import Layout
from oddsladder.pipeline.plan import JobId, Plan
from oddsladder.pipeline.steps import key_of
from oddsladder.results.files import read_json, write_json

Hasher = Callable[[Path], str | None]  # None where there is no file


@dataclass(frozen=True)
class Receipt:
    """Paths are relative to the analysis's root."""

    job: JobId
    key: str = ""  # none until all of the job's files are in place
    outputs: list[str] = field(default_factory=list)  # as its rule declares them
    read: dict[str, str] = field(default_factory=dict)
    wrote: dict[str, list[str]] = field(default_factory=dict)  # while a file is being replaced, both of its hashes
    has_sources: bool = False  # whether the data files were among its declared inputs

    @classmethod
    def of(cls, layout: Layout, job: JobId) -> "Receipt":
        try:
            return cls(**read_json(_path(layout, job)) | {"job": job})
        except (OSError, ValueError, TypeError):
            return cls(job)

    def save(self, layout: Layout) -> None:
        write_json(_path(layout, self.job), asdict(self), indent=None)

    def discard(self, layout: Layout) -> None:
        _path(layout, self.job).unlink(missing_ok=True)

    def stands(self, plan: Plan, hash_of: Callable[[str], str | None]) -> bool:
        """A report or export need only exist: someone may have edited it on purpose."""
        layout = plan.layout
        return (
            self.key == key_of(plan, self.job)
            and all(hash_of(path) == each for path, each in self.read.items())
            and all(
                hash_of(path) in hashes if layout.is_result(path) else (layout.root / path).is_file()
                for path, hashes in self.wrote.items()
            )
        )


def _path(layout: Layout, job: JobId) -> Path:
    return layout.root / layout.receipts / f"{'/'.join(job.words)}.json"


def all_receipts(layout: Layout) -> list[Receipt]:
    folder = layout.root / layout.receipts
    names = [path.relative_to(folder).with_suffix("").parts for path in folder.rglob("*.json")]
    return [Receipt.of(layout, JobId.of_words(*name)) for name in sorted(names) if len(name) <= 3]


def standing(plan: Plan, hash_of: Hasher) -> dict[JobId, Receipt]:
    """The receipts that stand now. Each file is looked at once, though many jobs read it."""
    layout = plan.layout
    once = cache(lambda path: hash_of(layout.root / path))
    return {receipt.job: receipt for receipt in all_receipts(layout) if receipt.stands(plan, once)}
