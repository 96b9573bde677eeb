"""`oddsladder run`: the Snakemake workflow, without Snakemake's own noise."""

import io
import logging
import os
import signal
import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from contextlib import ExitStack, chdir, contextmanager, nullcontext, redirect_stderr
from pathlib import Path
from urllib.parse import quote

import yaml

from oddsladder import SNAKEFILE
from oddsladder.core.errors import Refusal
from oddsladder.core.progress import say
from oddsladder.pipeline import snakemake_internals
from oddsladder.pipeline.glue import FILE_KEY, commanded
from oddsladder.pipeline.layout import WORKFLOW
from oddsladder.pipeline.planning import open_request
from oddsladder.pipeline.run import Run, holding

_NOT_FOR_USERS = ("--config", "-C", "--configfile", "--configfiles", "--directory", "-d")


def main(options: Namespace) -> int:
    file = options.file.absolute()
    return run_workflow(file, file.parent.resolve(), options.snakemake)


def run_workflow(file: Path, root: Path, extra: list[str], is_scratch: bool = False) -> int:
    """`root` is where results/ and reports/ go."""
    run = Run(open_request(file, root))
    parsed = _parse(file, root, extra) if extra else None
    is_first = not extra and run.is_first and (os.cpu_count() or 1) > 1
    with nullcontext() if parsed and parsed[1].dryrun else holding(root), run.helped() if is_first else nullcontext():
        run.check()
        # Loading Snakemake takes three times as long as finding that it has nothing to do.
        if parsed is None and run.is_finished():
            is_done = has_run = True
        else:
            is_done, has_run = _execute(run, *(parsed or _parse(file, root, extra)), is_scratch)
        if run.failures:
            say("\n".join(run.failures))
            say("The run did not finish. Earlier files stay until their steps succeed, and the next run carries on.")
        elif is_done and has_run and not is_scratch:
            for line in run.close():
                print(line)
    return int(not is_done)


def _execute(run: Run, parser: ArgumentParser, options: Namespace, is_scratch: bool) -> tuple[bool, bool]:
    """Whether Snakemake succeeded, and whether it was asked to run jobs rather than to list or draw them."""
    folders = [f"{run.layout.results}/figures", run.layout.export("figures"), *run.plan.contents]
    options.targets = [_whole_folder(_within(run.layout.root, target), folders) for target in options.targets or ()]
    console = _Console(run, is_plain=not (options.dryrun or options.verbose) and options.executor in (None, "local"))
    if options.delete_all_output and not options.dryrun:
        run.owner.inherit()
        run.owner.remove_unplanned(run.plan)
        run.owner.rescue(run.plan.targets)
    with ExitStack() as stack:
        if console.is_plain and not is_scratch:  # a scratch folder must still be removed
            stack.enter_context(_stopping_at_once())
        stack.enter_context(chdir(Path.cwd()))
        stack.callback(commanded.reset, commanded.set(run))
        is_done = snakemake_internals.execute(parser, options, console.shows)
    return is_done, console.is_executing and not options.dryrun


def _parse(file: Path, root: Path, extra: list[str]) -> tuple[ArgumentParser, Namespace]:
    if any(option.split("=")[0] in _NOT_FOR_USERS for option in extra):
        raise Refusal(
            "an analysis is one file, with its results beside it, so --config, --configfile and --directory "
            "do not apply."
        )
    bundled = {} if Path("slurm").exists() else {"slurm": str(WORKFLOW / "profiles" / "slurm")}
    extra = [
        bundled.get(option, option) if before in ("--profile", "--workflow-profile") else option
        for before, option in zip(["", *extra], extra, strict=False)
    ]
    own = {
        "--config": f"{FILE_KEY}={quote(str(file))}",
        "--snakefile": SNAKEFILE,
        "--directory": str(root),
    }
    words = [word for pair in own.items() for word in pair]
    if not any(option.startswith("--workflow-profile") for option in extra):
        words = [*_default_options(), *words]
    said = io.StringIO()
    try:
        with redirect_stderr(said):
            return snakemake_internals.parse_options([*words, *extra])
    except SystemExit as stop:
        say(said.getvalue().strip().rpartition("\n")[2])
        sys.exit(int(bool(stop.code)))


def _default_options() -> list[str]:
    """The workflow's own profile. Left to itself, Snakemake would prefer a user's folder called profiles/default."""
    profile = yaml.safe_load((WORKFLOW / "profiles" / "default" / "config.yaml").read_bytes())
    options = [f"--{key}" if value is True else f"--{key}={value}" for key, value in profile.items()]
    return ["--workflow-profile=none", *options]


def _within(root: Path, target: str) -> str:
    """A result may be named as the shell completes it, from wherever the command is typed."""
    path = Path(target).resolve()
    is_output = any(path.is_relative_to(root / folder) for folder in ("results", "reports"))
    return path.relative_to(root).as_posix() if is_output else target


def _whole_folder(target: str, folders: list[str]) -> str:
    """The figures, and each of a variant's folders, are one output."""
    return next((folder for folder in folders if Path(target).is_relative_to(folder)), target)


class _Console:
    """In a plain run the jobs speak for themselves, and Snakemake only when it has an error of its own."""

    def __init__(self, run: Run, is_plain: bool) -> None:
        self.run, self.is_plain, self.is_executing = run, is_plain, False

    def shows(self, record: logging.LogRecord) -> bool:
        self.is_executing = self.is_executing or snakemake_internals.starts_execution(record)
        if self.is_plain and self.is_executing:
            return record.levelno >= logging.ERROR and not self.run.failures
        return not snakemake_internals.is_greeting(record)


@contextmanager
def _stopping_at_once() -> Iterator[None]:
    """Snakemake would wait for running fits. Nothing is lost by not waiting, since files appear only when whole."""

    def stop(*_: object) -> None:
        os.write(sys.stderr.fileno(), b"Stopped. Run the command again to carry on.\n")
        os._exit(1)

    earlier = signal.signal(signal.SIGINT, stop)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, earlier)
