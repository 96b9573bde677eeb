"""Runs one job: its script, its log, its line of progress, and the putting in place of its files."""

import runpy
import threading
import time
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from oddsladder.core import progress, threads
from oddsladder.core.errors import Refusal
from oddsladder.core.progress import say
from oddsladder.pipeline.job import Job
from oddsladder.pipeline.layout import WORKFLOW, relative
from oddsladder.pipeline.plan import JobId
from oddsladder.pipeline.receipts import Receipt
from oddsladder.pipeline.run import Run
from oddsladder.pipeline.steps import STEPS, key_of

_PATIENCE_SECONDS = 15


@dataclass(frozen=True)
class Order:
    """A job as Snakemake hands it over. Paths are relative to the working directory."""

    job: JobId
    inputs: dict[str, list[str]]
    outputs: dict[str, str]
    log: str
    threads: int


def run_job(run: Run, order: Order) -> None:
    started, here = time.monotonic(), Path.cwd()
    inputs = {
        name: [file for path in paths for file in _files_at(run, here / path)] for name, paths in order.inputs.items()
    }
    outputs = {name: here / path for name, path in order.outputs.items()}
    job = Job(order.job, run.plan, inputs, outputs, run.cache, run.hash_of)
    try:
        with _reporting_progress(str(job.id)):
            _run_script(run, job, order.threads)
        lines = [*(f"wrote {relative(path)}\n" for path in job.staged), f"took {time.monotonic() - started:.2f} s\n"]
        (here / order.log).write_text("".join(lines), encoding="utf-8")
    except Exception as error:
        run.failures.append(f"The step '{job.id}' failed: {_cause(error)} See {order.log}.")
        (here / order.log).write_text(traceback.format_exc(), encoding="utf-8")
        raise
    finally:
        for staged in job.staged.values():
            staged.unlink(missing_ok=True)
    say(f"  {job.id} ({time.monotonic() - started:.1f} s)")


def _named(run: Run, path: Path) -> str:
    return path.as_posix().removeprefix(f"{run.layout.root.as_posix()}/")


def _files_at(run: Run, path: Path) -> list[Path]:
    """A variant's folder stands for its results."""
    return [run.layout.root / file for file in run.plan.contents.get(_named(run, path), ())] or [path]


def _run_script(run: Run, job: Job, cores: int) -> None:
    named = partial(_named, run)
    results = [path for paths in job.inputs.values() for path in paths if run.layout.is_result(named(path))]
    read = {named(path): found for path in results if (found := run.hash_of(path))}
    threads.hold_blas_to_one_thread()  # for good: a job that ends must not lift the limit under the others
    with threads.using(cores), run.cache.in_use():
        runpy.run_path(str(WORKFLOW / "scripts" / f"{STEPS[job.id.step].script}.py"))["main"](job)
    for folder in set(job.outputs.values()) - job.staged.keys():
        folder.mkdir(exist_ok=True)
    wrote = {named(path): [str(run.hash_of(staged))] for path, staged in job.staged.items()}
    outputs = [named(path) for path in job.outputs.values()]
    receipt = Receipt(job.id, str(key_of(run.plan, job.id)), outputs, read, wrote, bool(job.inputs.get("sources")))
    run.owner.publish(receipt, {named(path): staged for path, staged in job.staged.items()})


def _cause(error: Exception) -> str:
    if isinstance(error, Refusal):
        return str(error)
    if isinstance(error, PermissionError) and error.filename2:
        # Windows will not rename or replace a file that a program holds open.
        held = error.filename2 if Path(error.filename2).exists() else error.filename
        return f"{relative(Path(held))} cannot be replaced ({error.strerror}). If it is open in a program, close it."
    if isinstance(error, OSError) and error.strerror:
        return f"{error.strerror}."
    return f"{type(error).__name__}: {error}."


@contextmanager
def _reporting_progress(title: str) -> Iterator[None]:
    started, finished = time.monotonic(), threading.Event()

    def keep_informed() -> None:
        while not finished.wait(_PATIENCE_SECONDS):
            say(f"  {title}: still running after {time.monotonic() - started:.0f} s")

    threading.Thread(target=keep_informed, daemon=True).start()
    token = progress.listener.set(lambda text: say(f"  {title}: {text}"))
    try:
        yield
    finally:
        finished.set()
        progress.listener.reset(token)
