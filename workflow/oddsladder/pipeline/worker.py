"""Processes that run jobs with a core to themselves. Each stays for the next job, since starting one takes a second.

`python -m oddsladder.pipeline.worker FILE ROOT` runs a job for each line of its input, and prints why any failed.
"""

import json
import subprocess
import sys
import threading
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path

from oddsladder.core.process import prepare
from oddsladder.pipeline.plan import JobId
from oddsladder.pipeline.planning import StoredPlan
from oddsladder.pipeline.run import Run
from oddsladder.pipeline.running import Order, run_job


class Workers:
    def __init__(self, run: Run) -> None:
        self.run, self._lock = run, threading.Lock()
        self._idle: list[subprocess.Popen[str]] = []
        self._count = 0

    def take(self, order: Order, most: int) -> bool:
        """Runs the job, unless so many workers are busy already."""
        with self._lock:
            if not most or (not self._idle and self._count >= most):
                return False
            if not self._idle:
                command = [sys.executable, "-P", "-m", __name__, str(self.run.plan.file), str(self.run.layout.root)]
                self._idle.append(subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True))
                self._count += 1
            process = self._idle.pop()
        assert process.stdin and process.stdout
        with suppress(OSError):
            print(json.dumps(asdict(order)), file=process.stdin, flush=True)
        answer = process.stdout.readline()
        with self._lock:
            self._idle += [process] if answer else []
            self._count -= not answer
        if failure := json.loads(answer) if answer else f"The step '{order.job}' was stopped.":
            self.run.failures.append(failure)
            raise RuntimeError(failure)
        return True

    def close(self) -> None:
        while self._idle:
            process = self._idle.pop()
            process.kill()
            process.communicate()


def _serve(file: Path, root: Path) -> None:
    stored = StoredPlan.read(file, root)
    assert stored is not None
    run = Run(stored.plan(file, root))
    for given in map(json.loads, sys.stdin):
        with suppress(Exception):  # it is among the run's failures
            run_job(run, Order(**given | {"job": JobId(**given["job"])}))
        print(json.dumps(" ".join(run.failures)), flush=True)
        run.failures.clear()


if __name__ == "__main__":
    prepare()
    with suppress(KeyboardInterrupt, BrokenPipeError):
        _serve(*map(Path, sys.argv[1:]))
