"""Bundles every example, and a simulated study with every family, and runs each bundle's check.R."""

import argparse
import json
import shutil
import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
sys.path.insert(0, str(ROOT / "tests"))

from simulated import MODELS, PREDICTORS, designed  # noqa: E402

MORE = {
    "clustered": {"family": "ordered", "design": {"cluster": "set"}},
    "robust": {"family": "linear", "outcome": "score", "design": {"robust": True}},
    "weighted": {"family": "multinomial", "base": 3, "design": {"weight": "w"}},
    "repeated": {"family": "linear", "outcome": "score", "design": {"frequency": "n"}},
    "matched": {"family": "conditional", "outcome": "d", "predictors": ["x", "g"], "case": "set"},
    "quadrature": {"family": "ordered", "random": {"group": []}},
    "crossed": {"family": "poisson", "outcome": "more", "random": {"group": ["x"], "item": []}, "groups": "crossed"},
}


def every_family(folder: Path) -> Path:
    folder.mkdir()
    designed().to_csv(folder / "data.csv", index=False)
    models = {name: {"outcome": outcome, **keys} for name, (outcome, keys) in MODELS.items()} | MORE
    analysis = {
        "data": "data.csv",
        "outcome": "y",
        "predictors": PREDICTORS,
        "models": models,
        "report": {"exports": []},
    }
    (folder / "analysis.yaml").write_text(json.dumps(analysis))
    return folder / "analysis.yaml"


def main() -> int:
    arguments = argparse.ArgumentParser(description=__doc__)
    arguments.add_argument("only", nargs="*", help="run only the examples whose name contains one of these")
    arguments.add_argument("--rscript", default="Rscript")
    options, failures = arguments.parse_args(), 0
    with tempfile.TemporaryDirectory() as scratch:
        shutil.copytree(
            ROOT / "examples", scratch, dirs_exist_ok=True, ignore=shutil.ignore_patterns("results", "reports", ".*")
        )
        every_family(Path(scratch, "every-family"))
        for file in sorted(Path(scratch).glob("*/*.yaml")):
            if options.only and not any(word in file.parent.name for word in options.only):
                continue
            bundle, opened = file.with_suffix(".zip"), file.with_suffix(".opened")
            command = [sys.executable, "-m", "oddsladder", "bundle", str(file), "--with-data", "--output", str(bundle)]
            if (made := subprocess.run(command, capture_output=True, text=True)).returncode:
                sys.exit(made.stderr[-2_000:])
            with zipfile.ZipFile(bundle) as archive:
                archive.extractall(opened)
            done = subprocess.run([options.rscript, "check.R"], cwd=opened, capture_output=True, text=True)
            print(f"## {file.parent.name}/{file.name}: exit status {done.returncode}\n{done.stdout}", flush=True)
            failures += done.returncode == 1 or "could not be checked" in done.stdout
    return int(failures > 0)


if __name__ == "__main__":
    sys.exit(main())
