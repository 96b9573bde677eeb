"""A receipt says that a job finished, under which key, and what it wrote.

Rules depend on receipts, so a result counts only while its receipt stands. A copied folder, a killed job and an
edited table all lose theirs, and are computed again.
"""

from pathlib import Path
from typing import Any

from oddsladder.pipeline.plan import JobName, Plan
from oddsladder.storage.files import read_json, sha256, write_json


def write(plan: Plan, job: JobName, files: list[Path]) -> None:
    results = plan.layout.root / plan.layout.results
    hashes = {
        file.relative_to(results).as_posix(): sha256(file) for file in sorted(files) if file.is_relative_to(results)
    }
    others = sorted(file.relative_to(plan.layout.root).as_posix() for file in files if not file.is_relative_to(results))
    receipt = {"key": plan.key(*job[:2]), "files": hashes, "others": others}
    write_json(plan.layout.root / plan.layout.receipt(*job), receipt)


def read(plan: Plan, job: JobName) -> dict[str, Any] | None:
    try:
        return dict(read_json(plan.layout.root / plan.layout.receipt(*job)))
    except (OSError, ValueError):
        return None


def hashes(plan: Plan, jobs: list[JobName]) -> dict[str, str]:
    """Of the files that these jobs wrote, by path within the results folder."""
    return dict(sorted(item for job in jobs if (receipt := read(plan, job)) for item in receipt["files"].items()))


def is_current(plan: Plan, job: JobName) -> bool:
    receipt = read(plan, job)
    return receipt is not None and receipt["key"] == plan.key(*job[:2])


def withdraw_outdated(plan: Plan) -> None:
    """A report or export need only exist: someone may have edited it on purpose."""
    root, results = plan.layout.root, plan.layout.root / plan.layout.results
    for job in plan.jobs:
        receipt = read(plan, job)
        stands = (
            receipt is not None
            and receipt["key"] == plan.key(*job[:2])
            and all(
                (results / name).is_file() and sha256(results / name) == each for name, each in receipt["files"].items()
            )
            and all((root / name).exists() for name in receipt["others"])
        )
        if not stands:
            (root / plan.layout.receipt(*job)).unlink(missing_ok=True)
