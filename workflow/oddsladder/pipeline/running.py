"""Runs one job: its script, its log, its line of progress and its receipt."""

import os
import runpy
import subprocess
import sys
import threading
import time
import traceback
from pathlib import Path

from oddsladder import progress, threads
from oddsladder.pipeline import receipts
from oddsladder.pipeline.layout import WORKFLOW
from oddsladder.pipeline.plan import JobName, Plan
from oddsladder.storage.files import read_json

failures: list[str] = []  # for the command, which hides Snakemake's own account of them
_PATIENCE_SECONDS = 15
_printing = threading.Lock()


def say(text: str) -> None:
    with _printing:
        print(text, file=sys.stderr, flush=True)


def _keep_informed(title: str, finished: threading.Event) -> None:
    started = time.monotonic()
    while not finished.wait(_PATIENCE_SECONDS):
        say(f"  {title}: still running after {time.monotonic() - started:.0f} s")


def run_job(plan: Plan, name: JobName, cores: int) -> None:
    from oddsladder.pipeline.job import Job

    started, job, title = time.monotonic(), Job(plan, name), " ".join(name)
    log = plan.layout.root / plan.layout.log(*name)
    token = progress.listener.set(lambda text: say(f"  {title}: {text}"))
    finished = threading.Event()
    threading.Thread(target=_keep_informed, args=(title, finished), daemon=True).start()
    try:
        log.parent.mkdir(parents=True, exist_ok=True)
        threads.hold_blas_to_one_thread()
        with threads.using(cores):
            runpy.run_path(str(WORKFLOW / "scripts" / f"{name[0]}.py"))["main"](job)
        written = [path.relative_to(plan.layout.root).as_posix() for path in job.written]
        log.write_text("".join(f"wrote {path}\n" for path in written), encoding="utf-8")
        receipts.write(plan, name, job.written)
    except Exception as error:
        cause = error.strerror if isinstance(error, OSError) and error.strerror else f"{type(error).__name__}: {error}"
        failures.append(f"The step '{title}' failed: {cause}. See {plan.layout.log(*name)}.")
        log.write_text(traceback.format_exc(), encoding="utf-8")
        raise
    finally:
        finished.set()
        progress.listener.reset(token)
    say(f"  {title} ({time.monotonic() - started:.1f} s)")


def run_apart(plan: Plan, name: JobName, cores: int) -> None:
    """In a process of its own, which has a core to itself."""
    command = [sys.executable, "-P", "-m", "oddsladder.pipeline.worker", str(plan.file), str(cores), *name]
    if subprocess.run(command, cwd=plan.layout.root, check=False).returncode:
        failures.append(f"The step '{' '.join(name)}' failed. See {plan.layout.log(*name)}.")
        raise RuntimeError(failures[-1])


def closing_lines(plan: Plan) -> list[str]:
    """Any model that needs attention, then where the report is."""
    layout, lines = plan.layout, []
    for model in plan.models:
        if receipts.is_current(plan, ("fit", model)):
            fit = read_json(layout.root / layout.model(model) / "fit.json")
            trouble = {
                "not_estimable": "could not be estimated",
                "crossing": "is unreliable",
                "boundary": "is on a boundary",
            }
            lines += [f"Model '{model}' {trouble[fit['status']]}. {fit['reason']}"] if fit["status"] in trouble else []
    report = Path(os.path.relpath(layout.root / layout.report))
    return [*lines, f"Report: {report}"] if receipts.is_current(plan, ("report",)) and report.exists() else lines
