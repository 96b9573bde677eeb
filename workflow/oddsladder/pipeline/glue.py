"""The glue between Snakemake's rules and a run."""

import re
import sys
import threading
import time
from collections.abc import Callable, Iterable
from contextlib import ExitStack, closing
from contextvars import ContextVar
from dataclasses import asdict
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from oddsladder.core.errors import Refusal, explain
from oddsladder.core.progress import say
from oddsladder.pipeline import resources
from oddsladder.pipeline.layout import STATE, relative
from oddsladder.pipeline.plan import JobId, Plan, Request, refitted
from oddsladder.pipeline.planning import StoredPlan, open_request, plan_path
from oddsladder.pipeline.run import Run, holding
from oddsladder.pipeline.running import Order, run_job
from oddsladder.pipeline.snakemake_internals import Invocation, skip_backups
from oddsladder.pipeline.sources import written_sources
from oddsladder.pipeline.steps import key_of
from oddsladder.pipeline.worker import Workers
from oddsladder.results.files import write_json
from oddsladder.results.tables import model_tables
from oddsladder.spec.load import config_as_file
from oddsladder.spec.paths import locate

# How `oddsladder run` names the analysis file. Snakemake's own loader would read No as false, and can run templates.
FILE_KEY = "oddsladder_analysis"
commanded: ContextVar[Run | None] = ContextVar("commanded", default=None)  # the run that the command has opened


class Glue:
    def __init__(self, workflow: Any, config: dict[str, Any], default: str) -> None:
        """Opens the one analysis that was asked for. Nothing is inherited from the file `default`."""
        self.how = how = Invocation.of(workflow)
        self._held = ExitStack()
        self.root = Path.cwd() / how.prefix
        file, self.text = Path(default), None
        try:
            if how.is_module:
                file, self.text = config_as_file(config)
            else:
                file = _named_file(how, config) or file
            self.file = file.absolute()
            self.run = commanded.get() or self._open()
        except Refusal as refusal:
            say(explain(refusal, "The module's config" if how.is_module else file.name))
            sys.exit(2)
        self.layout, self.plan_path = self.run.layout, plan_path(self.file)
        self._workers = self._held.enter_context(closing(Workers(self.run)))
        skip_backups(self._is_output)

    def _open(self) -> Run:
        how = self.how
        if not how.is_scheduler and (stored := StoredPlan.read(self.file, self.root)):
            return Run(stored.plan(self.file, self.root))
        run = Run(self._request())
        # A module's data may be made by another rule, so it is checked in its turn. Its host does the locking.
        if how.is_scheduler and not how.is_module:
            if not how.is_dry_run:
                self._held.enter_context(holding(self.root))
                if how.cores > 1 and run.is_first:
                    self._held.enter_context(run.helped())
            run.check()
        return run

    def _request(self) -> Request:
        return open_request(self.file, self.root, self.text)

    def _is_output(self, path: Path) -> bool:
        name = relative(path, self.root).as_posix()
        return self.layout.holds(name) or name.startswith(f"{STATE}/")

    @property
    def plan(self) -> Plan:
        return self.run.plan

    def models_with(self, table: str) -> str:
        """A wildcard constraint."""
        return any_of(name for name, tables in self._tables().items() if table in tables)

    def variants(self) -> str:
        return any_of(self.plan.variants) if self.run.is_checked else "[^/]+"

    def models_refitted(self) -> str:
        return any_of(refitted(self.plan.analysis, self.plan.models) if self.run.is_checked else self._tables())

    def models_with_samples(self) -> str:
        return any_of(filter(None, self.plan.facts.samples) if self.run.is_checked else self._tables())

    def models_by_table(self) -> str:
        """A constraint on the model in a table's path, which lets through only the tables that it has."""
        return "|".join(rf"{re.escape(name)}(?=/(?:{any_of(tables)})\.)" for name, tables in self._tables().items())

    def _tables(self) -> dict[str, list[str]]:
        models = self.plan.models if self.run.is_checked else self.run.request.analysis.listed_models
        return {name: model_tables(spec) for name, spec in models.items()}

    def stands(self, step: str, wildcards: Any) -> bool:
        return not self.how.is_scheduler or job_id(step, wildcards) in self.run.standing

    def files_to_check(self) -> list[str]:
        paths = self._source_paths() if self.how.is_module else [relative(self.file), *self._source_paths()]
        return [path.as_posix() for path in paths if _can_be_input(path)]

    def sources(self, job: JobId) -> list[str]:
        """A job that stands keeps the inputs that it had, since a change to them would rerun it."""
        paths = self._source_paths(self.plan.for_job(job).analysis.data.paths)
        if self.how.is_scheduler and job in self.run.standing:
            is_declared = self.run.standing[job].has_sources
        else:
            is_declared = all(map(_can_be_input, paths))
        return [path.as_posix() for path in paths] if is_declared else []

    def _source_paths(self, written: list[str] | None = None) -> list[Path]:
        request = self.run.request
        written = written or written_sources(request.analysis)
        if self.how.is_module:  # spelt as the rule that makes them spells them
            return [Path(path).expanduser() for path in written]
        return [relative(locate(request.file.parent, path)) for path in written]

    def _of_job(self, step: str, compute: Callable[[Plan, JobId], Any], meanwhile: Any) -> Callable[[Any], Any]:
        """A module has no plan until its checkpoint has run, and Snakemake then asks again."""
        return lambda wildcards: compute(self.plan, job_id(step, wildcards)) if self.run.is_checked else meanwhile

    def key(self, step: str) -> Callable[[Any], str]:
        return self._of_job(step, key_of, "")

    def threads(self, step: str) -> Callable[[Any], int]:
        return self._of_job(step, lambda plan, job: resources.threads(plan.for_job(job), job, self.how.cores), 1)

    def resources(self, step: str) -> dict[str, Callable[[Any, int], int]]:
        """A retry gets more of both."""
        memory = self._of_job(step, lambda plan, job: resources.memory_mb(plan.for_job(job), job), 1)
        minutes = self._of_job(step, lambda plan, job: resources.minutes(plan.for_job(job), job), 1)
        return {
            "mem_mb": lambda wildcards, attempt: attempt * memory(wildcards),
            "runtime": lambda wildcards, attempt: attempt * minutes(wildcards),
        }

    def revision(self) -> tuple[int, bool]:
        return self._as_asked().revision()

    def _as_asked(self) -> Run:
        """A process that was started for one job has opened the stored plan, which `check` is to replace."""
        return self.run if self.how.is_scheduler else Run(self._request())

    def save_plan(self, output: str, revision: int) -> None:
        run = self._as_asked()
        try:
            run.owner.inherit()
            write_json(Path(output), asdict(StoredPlan.of(run.plan, revision)))
        except (Refusal, OSError) as error:
            # Snakemake would take the earlier plan as this job's output, and never check again.
            Path(output).unlink(missing_ok=True)
            if isinstance(error, Refusal):
                say(explain(error, "The module's config" if self.how.is_module else self.file.name))
            else:
                run.failures.append(f"The step 'check' failed: {error.strerror}.")
            raise

    def execute(self, step: str, inputs: Any, outputs: Any, log: Any, wildcards: Any, threads: int) -> None:
        handed = {
            name: [str(paths)] if isinstance(paths, str) else [*map(str, paths)] for name, paths in inputs.items()
        }
        made = {name: str(path) for name, path in outputs.items()}
        order = Order(job_id(step, wildcards), handed, made, str(log[0]), threads)
        has_room = self.how.is_scheduler and self.how.cores > threads
        if not (has_room and self._workers.take(order, resources.workers(self.plan, order.job, self.how.cores))):
            run_job(self.run, order)

    def start(self) -> None:
        if self.how.cores > 1 and self.run.is_checked:
            self._held.enter_context(self.run.helped())

    def close(self, is_done: bool) -> None:
        # Snakemake's rate limiter leaves timers that would hold up the exit for a second.
        for thread in threading.enumerate():
            if isinstance(thread, threading.Timer):
                thread.cancel()
        if commanded.get() is None and is_done:
            for line in self.run.close():
                say(line)
        self._held.close()


def job_id(step: str, wildcards: Any) -> JobId:
    return JobId(step, wildcards.get("model"), wildcards.get("part"), wildcards.get("variant"))


def any_of(names: Iterable[str]) -> str:
    return "|".join(map(re.escape, names)) or "(?!)"


def _can_be_input(path: Path) -> bool:
    """Snakemake reads braces as wildcards, and fails a job whose input is dated in the future.

    Such a file is left undeclared. Its hash counts all the same.
    """
    return "{" not in str(path) and not (path.exists() and path.stat().st_mtime > time.time())


def _named_file(how: Invocation, config: dict[str, Any]) -> Path | None:
    is_command = FILE_KEY in config
    if len(how.config_files) > (0 if is_command else 1) or how.config_keys - {FILE_KEY}:
        raise Refusal(
            "an analysis is one file, so that it can be audited. Put these settings in it, not in "
            "--config or a second --configfile."
        )
    return Path(unquote(config[FILE_KEY])) if is_command else next(iter(how.config_files), None)
