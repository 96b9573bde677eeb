"""What the benchmark scripts share: the seeded workloads, and timing."""

import argparse
import os
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import workloads

HERE = Path(__file__).resolve().parent


def parser(description: str) -> argparse.ArgumentParser:
    arguments = argparse.ArgumentParser(description=description)
    arguments.add_argument("only", nargs="*", help="run only the lines whose name contains one of these")
    arguments.add_argument("--seed", type=int, default=101)
    arguments.add_argument("--rscript", default="Rscript")
    if {"OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE"} & os.environ.keys():
        arguments.error("unset OPENBLAS_CORETYPE and OPENBLAS_L2_SIZE for this command: they slow every side down")
    return arguments


def is_chosen(name: str, options: argparse.Namespace) -> bool:
    return not options.only or any(word in name for word in options.only)


def workload(name: str, options: argparse.Namespace, **sizes: int) -> Any:
    return workloads.make(name, options.seed, **sizes)


def best_time(work: Callable[[], Any], most: int = 7, budget: float = 6.0) -> tuple[float, Any]:
    """The fastest of a few runs, and the last one's result. Slow work runs once."""
    times: list[float] = []
    while len(times) < most and sum(times) < budget:
        started = time.perf_counter()
        result = work()
        times.append(time.perf_counter() - started)
    return min(times), result
