"""Times each feature through `oddsladder run`, plain `snakemake` and the Python call, to show outliers."""

import re
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import pyreadstat
import yaml

import oddsladder
from fits import CROSSED, FAY
from harness import HERE, is_chosen, parser, workload

WRITERS: dict[str, Callable[[pd.DataFrame, Path], object]] = {
    "csv": partial(pd.DataFrame.to_csv, index=False),
    "dta": pyreadstat.write_dta,
    "sav": pyreadstat.write_sav,
    "xpt": pyreadstat.write_xport,
    "xlsx": lambda frame, path: frame.to_excel(path, index=False),
    "parquet": pd.DataFrame.to_parquet,
}


def widened(frame: pd.DataFrame, rng: np.random.Generator) -> pd.DataFrame:
    return frame.join(pd.DataFrame(rng.integers(1, 6, (len(frame), 2_983), dtype=np.int32)).add_prefix("q"))


def with_factor(frame: pd.DataFrame, rng: np.random.Generator) -> pd.DataFrame:
    return frame.assign(x15=[f"town {number}" for number in rng.integers(200, size=len(frame))])


def eleven_levels(frame: pd.DataFrame, rng: np.random.Generator) -> pd.DataFrame:
    return frame.assign(y=pd.qcut(frame["y"] + rng.normal(size=len(frame)), 11, labels=False))


def surveyed(frame: pd.DataFrame, rng: np.random.Generator) -> pd.DataFrame:
    return frame.assign(
        w=rng.lognormal(0, 0.5, len(frame)), s=rng.integers(100, size=len(frame)), psu=rng.integers(8, size=len(frame))
    )


def only(**keys: object) -> dict[str, object]:
    return {"models": {"model": keys}}


COUNTS = {
    f"m{at}": {"family": family, "zeros": zeros}
    for at, (family, zeros) in enumerate(
        (family, zeros) for family in ("poisson", "negative_binomial") for zeros in (None, "inflated", "hurdle")
    )
}
# name: workload, format, a change to the data, further keys
FEATURES = {
    **{f"{kind} file": ("survey", kind, None, {}) for kind in WRITERS},
    "3,000-column Stata file": ("paper", "dta", widened, {}),
    "factor with 200 levels": ("survey", "csv", with_factor, {}),
    "11 outcome levels": ("survey", "csv", eleven_levels, {}),
    "80 predictors, 7 levels": ("wide", "csv", None, {}),
    "survey design": ("survey", "csv", surveyed, {"design": {"weight": "w", "strata": "s", "cluster": "psu"}}),
    "bootstrap, 400 resamples": ("paper", "csv", None, only(family="partial", bootstrap=400)),
    "multinomial": ("registry", "csv", None, only(family="multinomial")),
    "adjacent and continuation": (
        "survey",
        "csv",
        None,
        {"models": {name: {"family": name} for name in ("adjacent", "continuation")}},
    ),
    "conditional": ("choices", "csv", None, only(family="conditional", case="case", alternative="alternative")),
    "six count models": ("counts", "csv", None, {"models": COUNTS}),
    "multilevel ladder": (
        "areas",
        "csv",
        None,
        {
            "models": {
                name: {"family": name, "random": {"area": []}}
                for name in ("binary", "ordered", "generalized", "partial")
            }
        },
    ),
    "multilevel binary, 20,000 groups": ("panel", "csv", None, only(family="binary", random={"area": []})),
    "multilevel multinomial": ("areas", "csv", None, only(family="multinomial", random={"area": []})),
    "multilevel linear": (
        "pupils",
        "csv",
        None,
        only(family="linear", random={"authority": [], "school": ["x0"], "cohort": []}),
    ),
    "200 predictors": ("many-predictors", "csv", None, {}),
    "200 levels": ("many-levels", "csv", None, {}),
    "50 outcome levels": ("many-splits", "csv", None, {}),
    "100 alternatives": (
        "many-alternatives",
        "csv",
        None,
        only(family="conditional", case="case", alternative="alternative"),
    ),
    "20 imputations": ("holes", "csv", None, {"impute": 20}),
    "80 replicate weights": ("replicates", "csv", None, {"design": FAY}),
    "crossed groups": ("crossed", "csv", None, only(family="ordered", **CROSSED)),
    "default": ("paper", "csv", None, {}),
    "small cells": ("paper", "csv", None, {"report": {"smallest_cell": 5}}),
    "no exports": ("paper", "csv", None, {"report": {"exports": []}}),
}


def timed(folder: Path, *command: object, is_cold: bool = True) -> tuple[float, str]:
    for made in ("results", "reports", ".snakemake") if is_cold else ():
        shutil.rmtree(folder / made, ignore_errors=True)
    started = time.perf_counter()
    done = subprocess.run([sys.executable, "-m", *command], cwd=folder, capture_output=True, text=True, check=False)
    if done.returncode:
        raise SystemExit(done.stdout + done.stderr)
    return time.perf_counter() - started, done.stderr


def every_table(file: Path, analysis: dict) -> None:
    keys = {key: analysis[key] for key in ("outcome", "predictors", "design", "impute") if key in analysis}
    models = analysis.get(
        "models", {name: {"family": name} for name in ("binary", "ordered", "generalized", "partial")}
    )
    is_wide = file.suffix == ".dta"
    frame = oddsladder.read(file, ["y", *analysis["predictors"]] if is_wide else None)
    for model in models.values():
        fit = oddsladder.fit(frame, **keys, **model)
        for name in ("summary", *fit.tables):
            getattr(fit, name)


def main() -> None:
    arguments = parser(__doc__)
    arguments.add_argument("--command-only", action="store_true")
    options = arguments.parse_args()
    print(
        "| Feature | Rows | `oddsladder run` | Slowest step | `verify` | `snakemake` | Python, every table |\n"
        + "|---" * 7
        + "|"
    )
    for name, (data, kind, change, keys) in FEATURES.items():
        if not is_chosen(name, options):
            continue
        frame = workload(data, options)
        frame = change(frame, np.random.default_rng(options.seed)) if change else frame
        analysis = {"data": f"data.{kind}", "outcome": "y", "predictors": list(frame.filter(regex=r"^x\d")), **keys}
        with tempfile.TemporaryDirectory() as scratch:
            folder, others = Path(scratch), ["", "", ""]
            WRITERS[kind](frame, folder / analysis["data"])
            (folder / "config.yaml").write_text(
                yaml.safe_dump(analysis, sort_keys=False).replace("zeros: null", "zeros:")
            )
            seconds, said = timed(folder, "oddsladder", "run", "config.yaml")
            slowest = max(re.findall(r"  (.*) \((.*) s\)", said), key=lambda step: float(step[1]))
            if not options.command_only:
                verifying = timed(folder, "oddsladder", "verify", "config.yaml", is_cold=False)[0]
                plain = timed(folder, "snakemake", "--snakefile", HERE.parent / "Snakefile")[0]
                started = time.perf_counter()
                every_table(folder / analysis["data"], analysis)
                others = [f"{each:.1f}" for each in (verifying, plain, time.perf_counter() - started)]
        print(
            f"| {name} | {len(frame):,} | {seconds:.1f} | {slowest[0]}, {slowest[1]} | {' | '.join(others)} |",
            flush=True,
        )


if __name__ == "__main__":
    main()
