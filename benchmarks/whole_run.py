"""Times `oddsladder run`, cold, from a CSV file to the default report, beside ladder.Rmd."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from harness import HERE, is_chosen, parser, workload

SIZES = ("paper", "survey", "registry", "census")


def timed(command: list[str], folder: Path) -> tuple[float, float]:
    """Seconds, and peak memory in GiB."""
    started = time.perf_counter()
    process = subprocess.Popen(command, cwd=folder, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit(f"{' '.join(command)} failed")
    return time.perf_counter() - started, usage.ru_maxrss / 2**20


def main() -> None:
    arguments = parser(__doc__)
    arguments.add_argument("--alone", action="store_true", help="do not run R")
    options = arguments.parse_args()
    ours = [sys.executable, "-m", "oddsladder", "run", "analysis.yaml"]
    render = [options.rscript, "-e", "rmarkdown::render('ladder.Rmd', quiet = TRUE)"]
    print("| Workload | Ours (s) | Peak (GiB) | Rerun (s) | R Markdown (s) | Ratio | Same model |\n" + "|---" * 7 + "|")
    for name in filter(lambda name: is_chosen(name, options), SIZES):
        with tempfile.TemporaryDirectory() as scratch:
            folder, repeats = Path(scratch), 5 if name == "paper" else 1
            # Written by another process, whose memory a child of this one would otherwise be charged with.
            subprocess.run(
                [sys.executable, HERE / "workloads.py", name, folder / "data.csv", str(options.seed)], check=True
            )
            predictors = list(workload("paper", options).filter(regex=r"^x\d"))
            (folder / "analysis.yaml").write_text(f"data: data.csv\noutcome: y\npredictors: {predictors}\n")
            cold = []
            for _ in range(repeats):
                for made in ("results", "reports", "logs", ".snakemake"):
                    shutil.rmtree(folder / made, ignore_errors=True)
                cold.append(timed(ours, folder))
            (seconds, memory), beside, same = min(cold), "| ", ""
            rerun = timed(ours, folder)[0]
            if name != "census" and not options.alone:
                shutil.copy(HERE / "ladder.Rmd", folder)
                theirs = min(timed(render, folder)[0] for _ in range(repeats))
                loglik, *free = (folder / "chosen.txt").read_text().split()
                fit = json.loads((folder / "results/analysis/models/partial/fit.json").read_text())
                same = "yes" if fit["free"] == free and abs(fit["loglik"] - float(loglik)) < 1e-3 else "NO"
                beside = f"{theirs:.3g} | {theirs / seconds:.1f}×"
            print(
                f"| {name} | {seconds:.3g} | {memory:.1f} | {rerun:.2g} | {beside} | {same} |",
                flush=True,
            )


if __name__ == "__main__":
    main()
