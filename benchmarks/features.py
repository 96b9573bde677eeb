"""Times each feature through `oddsladder run`, plain `snakemake` and the Python call, to show outliers."""

import re
import shutil
import subprocess
import sys
import tempfile
import time
from argparse import Namespace
from contextlib import chdir
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import pyreadstat
import yaml

import oddsladder
from feature_list import GROUPS, LADDER, Feature
from harness import HERE, is_chosen, parser, workload

WRITERS = {
    "csv": partial(pd.DataFrame.to_csv, index=False),
    "dta": pyreadstat.write_dta,
    "sav": pyreadstat.write_sav,
    "xpt": pyreadstat.write_xport,
    "xlsx": lambda frame, path: frame.to_excel(path, index=False),
    "parquet": pd.DataFrame.to_parquet,
}
NOT_IN_PYTHON = {"by", "variants", "published", "report"}


def prepare(folder: Path, feature: Feature, times: int, options: Namespace) -> tuple[dict, int]:
    """Writes the files. Returns the analysis, and its number of rows."""
    frame = workload(feature.workload, options, **{key: times * size for key, size in feature.sizes.items()})
    frame = feature.change(frame, np.random.default_rng(options.seed))
    files = feature.files(frame) if feature.files else {f"data.{feature.format}": frame}
    for name, table in files.items():
        WRITERS[name.rpartition(".")[2]](table, folder / name)
    analysis = {"data": next(iter(files)), "outcome": "y", "predictors": list(frame.filter(regex=r"^x\d"))}
    analysis |= feature.keys
    (folder / "config.yaml").write_text(yaml.safe_dump(analysis, sort_keys=False))
    return analysis, len(frame)


def timed(folder: Path, *command: object, is_cold: bool = True) -> tuple[float, str]:
    for made in ("results", "reports", ".snakemake") if is_cold else ():
        shutil.rmtree(folder / made, ignore_errors=True)
    started = time.perf_counter()
    done = subprocess.run([sys.executable, "-m", *command], cwd=folder, capture_output=True, text=True, check=False)
    if done.returncode:
        raise SystemExit(done.stdout + done.stderr)
    return time.perf_counter() - started, done.stderr


def every_table(analysis: dict) -> float:
    started, data = time.perf_counter(), analysis["data"]
    keys = {key: analysis[key] for key in ("outcome", "predictors", "design", "impute") if key in analysis}
    columns = ["y", *analysis["predictors"]] if str(data).endswith(".dta") else None
    frame = oddsladder.read(**data) if isinstance(data, dict) else oddsladder.read(data, columns)
    for model in analysis.get("models", LADDER).values():
        fit = oddsladder.fit(frame, **keys | model)
        for name in ("summary", *fit.tables):
            getattr(fit, name)
    return time.perf_counter() - started


def measure(feature: Feature, times: int, options: Namespace) -> tuple[int, float, list[str]]:
    """The rows, the command's seconds, and the cells that follow them."""
    with tempfile.TemporaryDirectory() as scratch, chdir(folder := Path(scratch)):
        analysis, rows = prepare(folder, feature, times, options)
        seconds, said = timed(folder, "oddsladder", "run", "config.yaml")
        if feature.command:
            return rows, timed(folder, "oddsladder", *feature.command, "config.yaml", is_cold=False)[0], ["", "", ""]
        step, took = max(re.findall(r"  (.*) \((.*) s\)", said), key=lambda each: float(each[1]))
        plain = python = ""
        if not options.command_only:
            plain = f"{timed(folder, 'snakemake', '--snakefile', HERE.parent / 'Snakefile')[0]:.1f}"
        if not options.command_only and NOT_IN_PYTHON.isdisjoint(analysis):
            python = f"{every_table(analysis):.1f}"
    return rows, seconds, [plain, python, f"{step}, {took}"]


def main() -> None:
    arguments = parser(__doc__)
    arguments.add_argument("--command-only", action="store_true")
    options = arguments.parse_args()
    usual = min(measure(Feature("paper"), 1, Namespace(**vars(options) | {"command_only": True}))[1] for _ in range(3))
    print(f"The default run on `paper` takes {usual:.1f} s.")
    heads = ["Rows", "Times `paper`", "`oddsladder`", "`snakemake`", "Python", "Slowest step"]
    for group, features in GROUPS.items():
        chosen = [name for name in features if is_chosen(f"{group} {name}", options)]
        if chosen:
            print(f"\n| {' | '.join([group, *heads])} |\n{'|---' * 7}|")
        for name in chosen:
            for times in (1, 10) if features[name].sizes else (1,):
                rows, seconds, others = measure(features[name], times, options)
                cells = [name if times == 1 else "", f"{rows:,}", f"{seconds / usual:.1f}", f"{seconds:.1f}", *others]
                print(f"| {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
