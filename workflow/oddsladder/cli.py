"""The `oddsladder` command. Each subcommand's module is imported only when it is the one asked for."""

import argparse
import gc
import io
import os
import sys
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import Any

from oddsladder import __version__
from oddsladder.core.errors import Refusal, explain
from oddsladder.core.process import prepare

_READING_KEYS = ("sheet", "header_row", "header_rows", "separator", "decimal", "encoding", "catalog")


def _add_reading_options(command: argparse.ArgumentParser) -> None:
    group = command.add_argument_group("how to read the data file", "The keys of `data`; each is found if left out.")
    shared: dict[str, Any] = {"dest": "data", "action": "append", "default": []}
    for key in _READING_KEYS:
        group.add_argument(f"--{key.replace('_', '-')}", type=partial(_pair, key), metavar=key.upper(), **shared)
    group.add_argument(
        "--data",
        type=lambda text: text.partition("=")[::2],
        metavar="KEY=VALUE",
        help="any of them by its key",
        **shared,
    )


def _pair(key: str, value: str) -> tuple[str, str]:
    return key, value


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="oddsladder",
        description="From a data file and a short YAML file to ordered logit models, their relatives and a report.",
        epilog="Exit status: 0 finished, 2 the analysis file or the data were refused, 1 anything else.",
    )
    parser.add_argument("--version", action="version", version=f"oddsladder {__version__}")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")

    def add(name: str, purpose: str, takes_analysis: bool = True) -> argparse.ArgumentParser:
        command = commands.add_parser(name, help=purpose, description=f"{purpose[0].upper()}{purpose[1:]}.")
        if takes_analysis:
            command.add_argument("file", type=Path, metavar="FILE", help="the analysis file")
        return command

    init = add("init", "write a starter analysis file from a data file, or copy an example", False)
    source = init.add_mutually_exclusive_group(required=True)
    source.add_argument("file", type=Path, nargs="?", metavar="DATA", help="the data file")
    source.add_argument("--example", metavar="NAME", help="copy a bundled example; an unknown name lists them")
    init.add_argument("--outcome", metavar="NAME", help="the variable to explain (default: a guess)")
    init.add_argument(
        "--output",
        type=Path,
        metavar="PATH",
        help="the file to write (default: analysis.yaml), or an example's folder (default: this one)",
    )
    _add_reading_options(init)
    add("check", "check an analysis file against its data, fitting nothing")
    run = add("run", "run an analysis; results/ and reports/ appear beside the file")
    run.add_argument(
        "snakemake", nargs=argparse.REMAINDER, metavar="...", help="options for Snakemake, such as --cores 4 or -n"
    )
    add("verify", "rerun in a scratch folder, and say whether the stored results reproduce")
    diff = add("diff", "show what changed between two results folders", False)
    diff.add_argument("first", type=Path, metavar="RESULTS_A")
    diff.add_argument("second", type=Path, metavar="RESULTS_B")
    predict = add("predict", "give each new row's probabilities and most likely class, from stored results")
    predict.add_argument("rows", type=Path, metavar="NEW_DATA", help="a data file with the predictors")
    predict.add_argument("--model", metavar="NAME", help="default: the model that the report recommends")
    predict.add_argument("--id", action="append", default=[], metavar="COLUMN", help="a column to copy into the output")
    _add_reading_options(predict)
    predict.add_argument("--output", type=Path, metavar="CSV", help="a new file (default: standard output)")
    bundle = add("bundle", "bring the results up to date, and pack them for a journal's data editor")
    bundle.add_argument("--output", type=Path, metavar="ZIP", help="a new file (default: NAME.zip)")
    bundle.add_argument("--with-data", action="store_true", help="include the data files and the cleaned rows")
    add("schema", "print the analysis file's JSON Schema, for an editor", False)
    return parser


def main(arguments: list[str] | None = None) -> int:
    options = _parser().parse_args(arguments)
    try:
        return int(import_module(f"oddsladder.commands.{options.command}").main(options))
    except Refusal as refusal:
        print(explain(refusal, str(getattr(options, "file", None) or "The command")), file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        print("Stopped. Run the command again to carry on.", file=sys.stderr)
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except OSError as error:
        print(f"{error.strerror or error}{f': {error.filename}' if error.filename else ''}", file=sys.stderr)
    return 1


def entry() -> None:
    """The installed command. Collecting the libraries' objects, as they load and again at exit, costs half a second."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")  # a label that the terminal cannot show is no failure
    prepare()
    sys.setswitchinterval(0.001)  # the scheduler waits this long for a busy job after each of its system calls
    status = main()
    gc.freeze()
    sys.exit(status)
