"""Short ways to fit, and to run the command."""

import re
import subprocess
import sys
from base64 import b64decode

import oddsladder
from oddsladder.data.selection import Selection, wanted_for
from oddsladder.pipeline.importing import open_dataset
from oddsladder.pipeline.layout import Layout
from oddsladder.pipeline.plan import Request
from oddsladder.results.files import read_json, read_table
from oddsladder.results.verdicts import lead_test
from oddsladder.spec.schema import Analysis
from simulated import MODELS, PREDICTORS, people

SMALL = "data: data.csv\noutcome: y\npredictors: [x, d, g]\nreport: {exports: []}\n"
TWO = SMALL + "models:\n  first: {family: ordered}\n  second: {family: binary}\n"


def fit_named(name, frame=None, predictors=PREDICTORS, **more):
    outcome, keys = MODELS[name]
    return oddsladder.fit(people() if frame is None else frame, outcome, predictors, **keys | more)


def selection(folder, file, **keys):
    analysis = Analysis.model_validate({"data": file, "outcome": "y", "predictors": ["x"], **keys})
    dataset = open_dataset(Request(folder / "analysis.yaml", "", analysis, Layout(folder, "analysis")))
    return Selection(dataset, wanted_for(dataset))


def lead_of(fit):
    return lead_test(fit._fitted.table("parallel_lines"))


def row_of(table, **where):
    for column, value in where.items():
        table = table[table[column] == value]
    return table.iloc[0]


def command(folder, *arguments, status=0, module="oddsladder", **options):
    done = subprocess.run(
        [sys.executable, "-m", module, *map(str, arguments)],
        cwd=folder,
        capture_output=True,
        text=True,
        timeout=280,
        **options,
    )
    said = done.stderr + done.stdout
    assert done.returncode == status, said
    assert "Traceback" not in said, said
    return said


def start(folder, analysis=SMALL, frame=None):
    folder.mkdir(exist_ok=True)
    (people() if frame is None else frame).to_csv(folder / "data.csv", index=False)
    (folder / "analysis.yaml").write_text(analysis, encoding="utf-8")
    return folder


def run(folder, *options, **more):
    """The jobs that ran."""
    return jobs_in(command(folder, "run", "analysis.yaml", *options, **more))


def jobs_in(said):
    """Each as its step and model. Snakemake writes its newlines apart, so a line may start with its words."""
    return {" ".join(job.split()[:2]) for job in re.findall(r"  (\w.*) \([\d.]+ s\)$", said, re.MULTILINE)}


def rewrite(folder, text):
    (folder / "analysis.yaml").write_text(text, encoding="utf-8")


def snakemake(folder, *options, **more):
    own = ("-s", oddsladder.SNAKEFILE, "--configfile", "analysis.yaml", "--cores", "2")
    return command(folder, *own, *options, module="snakemake", **more)


def outputs(folder):
    files = [file for top in ("results", "reports") for file in (folder / top).rglob("*") if file.is_file()]
    return {file.relative_to(folder).as_posix(): file.read_bytes() for file in files}


def result(folder, path):
    file = folder / "results" / "analysis" / path
    return read_json(file) if file.suffix == ".json" else read_table(file)


def with_downloads(page):
    """Each table's CSV as text, and no drawing."""
    page = re.sub(r'"data:text/csv[^"]*base64,([^"]*)"', lambda found: b64decode(found[1]).decode(), page)
    return re.sub(r'"data:[^"]*"', "", page)
