"""The glue between Snakemake's rules and a plan."""

import re
import sys
import threading
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from oddsladder.errors import Refusal, explain
from oddsladder.pipeline.opening import open_plan, reopen_plan
from oddsladder.pipeline.plan import JobName, Plan
from oddsladder.pipeline.running import closing_lines, run_apart, run_job, say

# How `oddsladder run` names the analysis file. Snakemake's own loader would read No as false, and can run templates.
FILE_KEY = "oddsladder_analysis"


class Rules:
    def __init__(self, workflow: Any, config: dict[str, Any], default: str) -> None:
        """Opens the one analysis file that was asked for. Nothing is inherited from `default`."""
        given = [Path(each) for each in workflow.overwrite_configfiles or ()]
        self.is_command = FILE_KEY in config
        file = (
            Path(unquote(config[FILE_KEY])) if self.is_command else given[-1] if given else Path(default)
        ).absolute()
        try:
            if len(given) > (not self.is_command) or set(workflow.config_settings.config or ()) - {FILE_KEY}:
                raise Refusal(
                    "an analysis is one file, so that it can be audited. Put these settings in it, not in "
                    "--config or a second --configfile."
                )
            self.plan: Plan = (open_plan if workflow.is_main_process else reopen_plan)(file, Path.cwd().resolve())
        except Refusal as refusal:
            say(explain(refusal, file.name))
            sys.exit(2)
        self.layout, self.is_scheduler = self.plan.layout, workflow.is_main_process
        self.cores: int = workflow.resource_settings.cores or 1

    @staticmethod
    def job(step: str, wildcards: Any) -> JobName:
        return (step, *filter(None, (wildcards.get("model"), wildcards.get("part"))))

    def receipts(self, jobs: Iterable[JobName]) -> list[str]:
        return [self.layout.receipt(*job) for job in jobs]

    def sample(self, wildcards: Any) -> str:
        """The receipt of the sample that a model is fitted to."""
        return self.layout.receipt(*self.plan.sample_job(wildcards.model))

    @staticmethod
    def any_of(names: Iterable[str]) -> str:
        return "|".join(map(re.escape, names)) or "(?!)"

    def key(self, step: str) -> Callable[[Any], str]:
        return lambda wildcards: self.plan.key(step, wildcards.get("model"))

    def threads(self, step: str) -> Callable[[Any], int]:
        return lambda wildcards: self.plan.threads(step, wildcards.get("model"), self.cores)

    def resources(self, step: str) -> dict[str, Callable[[Any, int], int]]:
        """A retry gets more of both."""
        return {
            "mem_mb": lambda wildcards, attempt: attempt * self.plan.memory_mb(step, wildcards.get("model")),
            "runtime": lambda wildcards, attempt: attempt * self.plan.minutes(step, wildcards.get("model")),
        }

    def run(self, step: str, wildcards: Any, threads: int) -> None:
        job = self.job(step, wildcards)
        if self.is_scheduler and self.cores > threads and self.plan.is_long(job):
            run_apart(self.plan, job, threads)
        else:
            run_job(self.plan, job, threads)

    def close(self) -> None:
        # Snakemake's rate limiter leaves timers that would hold up the exit for a second.
        for thread in threading.enumerate():
            if isinstance(thread, threading.Timer):
                thread.cancel()
        if not self.is_command:
            for line in closing_lines(self.plan):
                say(line)
