"""`oddsladder run`: the Snakemake workflow, without Snakemake's own noise."""

import io
import os
import signal
import sys
from argparse import Namespace
from contextlib import chdir, redirect_stderr
from pathlib import Path
from urllib.parse import quote

from oddsladder.errors import Refusal
from oddsladder.pipeline import running
from oddsladder.pipeline.layout import WORKFLOW
from oddsladder.pipeline.opening import open_plan
from oddsladder.pipeline.rules import FILE_KEY

_NOT_FOR_USERS = ("--config", "-C", "--configfile", "--configfiles", "--directory", "-d")


def main(options: Namespace) -> int:
    file = options.file.absolute()
    return run(file, file.parent.resolve(), options.snakemake)


def _stop_at_once(*_: object) -> None:
    """Snakemake would wait for running fits. Nothing is lost by not waiting, since files appear only when whole."""
    os.write(sys.stderr.fileno(), b"Stopped. Run the command again to carry on.\n")
    os._exit(1)


def run(file: Path, root: Path, extra: list[str], is_closed: bool = True) -> int:
    """`root` is where results/ and reports/ go."""
    if any(option.split("=")[0] in _NOT_FOR_USERS for option in extra):
        raise Refusal(
            "an analysis is one file, with its results beside it, so --config, --configfile and --directory "
            "do not apply."
        )
    plan = open_plan(file, root)

    from snakemake.cli import args_to_api, parse_args
    from snakemake.settings.enums import Quietness

    bundled = {name: str(WORKFLOW / "profiles" / name) for name in ("slurm",) if not Path(name).exists()}
    extra = [
        bundled.get(option, option) if before in ("--profile", "--workflow-profile") else option
        for before, option in zip(["", *extra], extra, strict=False)
    ]
    own = [
        "--config",
        f"{FILE_KEY}={quote(str(file))}",
        "--snakefile",
        str(WORKFLOW / "Snakefile"),
        "--directory",
        str(root),
    ]
    said = io.StringIO()
    try:
        with redirect_stderr(said):
            parser, arguments = parse_args([*own, *extra])
    except SystemExit as stop:
        running.say(said.getvalue().strip().rpartition("\n")[2])
        return int(bool(stop.code))
    is_plain = not (arguments.dryrun or arguments.verbose) and arguments.executor in (None, "local")
    if is_plain and arguments.quiet is None:
        arguments.quiet = {Quietness.ALL}
    if is_plain and is_closed:  # `verify` must still remove its scratch folder
        signal.signal(signal.SIGINT, _stop_at_once)
    with chdir(Path.cwd()):
        is_done = args_to_api(arguments, parser)
    if not is_done:
        running.say(
            "\n".join(
                [*running.failures, "The run did not finish. What was finished is kept, and the next run carries on."]
            )
        )
    elif is_closed and not arguments.dryrun:
        is_printing = any(
            getattr(arguments, name) for name in ("dag", "rulegraph", "filegraph", "summary", "detailed_summary")
        )
        print(*running.closing_lines(plan), sep="\n", file=sys.stderr if is_printing else sys.stdout)
    return int(not is_done)
