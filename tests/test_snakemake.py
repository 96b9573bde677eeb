"""The workflow as a Snakemake user meets it: targets, options, errors, `module`, and what it leans on."""

import inspect
import json
import logging
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from helpers import TWO, command, jobs_in, outputs, result, run, snakemake, start
from oddsladder.pipeline import fingerprints, snakemake_internals
from oddsladder.pipeline.steps import STEPS
from simulated import ROOT, people

HOST = """
import oddsladder

module ladder:
    snakefile: oddsladder.SNAKEFILE
    config: {"name": "paper", "data": "made/clean.csv", "outcome": "%s", "predictors": ["x"], "report": {"exports": []}}
    %s

use rule * from ladder as ladder_*

rule clean:
    input: "data.csv"
    output: "made/clean.csv"
    shell: "head -n 501 {input} > {output}"

onsuccess:
    ladder.onsuccess()
"""


def host(folder, *options, status=0):
    return command(folder, "--cores", "2", "ladder_all", *options, module="snakemake", status=status)


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    run(folder := start(tmp_path_factory.mktemp("finished"), TWO.replace("report: {exports: []}", "")))
    return folder


def test_every_file_is_a_declared_output(finished):
    declared = [line.split("\t")[0] for line in command(finished, "run", "analysis.yaml", "--summary").splitlines()]
    files = outputs(finished)
    assert len(files) > 40
    assert [name for name in files if name not in declared and name.rpartition("/")[0] not in declared] == []


def test_any_result_is_a_target(tmp_path):
    start(tmp_path, TWO)
    assert run(tmp_path, "results/analysis/models/second/crude.csv") == {"import_data", "fit second", "diagnose second"}
    assert not (tmp_path / "results/analysis/models/second/shares.csv").exists()
    run(tmp_path, figure := "results/analysis/figures/outcome-by-predictor.svg")
    assert (tmp_path / figure).exists() and not (tmp_path / "reports/analysis.html").exists()


@pytest.mark.parametrize("asked", [["--until", "crostabs"], ["results/analysis/models/first/iia.csv"]])
def test_snakemakes_own_errors_are_shown(finished, asked):
    said = command(finished, "run", "analysis.yaml", *asked, status=1)
    assert f"No rule to produce {asked[-1]}" in said and "did not finish" not in said


def test_the_linter_is_heard_and_content(finished):
    assert "in a good condition" in command(finished, "run", "analysis.yaml", "--lint")


def test_snakemakes_report_shows_tables_and_figures_but_no_rows(finished):
    command(finished, "run", "analysis.yaml", "--report", "all.html")
    shown = set(re.findall(r'"filename": "([^"]+)"', (finished / "all.html").read_text(encoding="utf-8")))
    assert {"coefficients.csv", "shares.csv", "outcome-by-predictor.svg", "analysis.html"} <= shown
    assert not {"analysis.parquet", "codebook.csv", "excluded.csv", "summary.csv"} & shown


def test_a_plain_run_says_a_line_for_each_step_whatever_the_users_settings(finished, tmp_path):
    start(tmp_path, (finished / "analysis.yaml").read_text())
    (tmp_path / "profiles/default").mkdir(parents=True)
    (tmp_path / "profiles/default/config.yaml").write_text("executor: another-cluster\n")
    (tmp_path / "matplotlibrc").write_text("savefig.bbox: tight\nsavefig.transparent: true\ntext.usetex: true\n")
    first, *steps, last = command(tmp_path, "run", "analysis.yaml").splitlines()
    assert first.startswith("Checking") and last.startswith("Report") and all(map(jobs_in, steps))
    assert outputs(tmp_path) == outputs(finished)
    assert "oddsladder run config.yaml" in (ROOT / "Makefile").read_text()


def test_numpy_is_silent_in_every_thread():
    work = "import numpy as np\nfrom oddsladder.core import threads\n"
    work += "with threads.using(2): print(threads.ordered_map(np.log, [0.0, -1.0]), np.exp(1e9))"
    done = subprocess.run([sys.executable, "-c", work], capture_output=True, text=True, check=True)
    assert "inf" in done.stdout and done.stderr == ""


def test_as_a_module_whose_data_another_rule_makes(tmp_path):
    (start(tmp_path) / "Snakefile").write_text(HOST % ("y", ""))
    assert "ladder_check" in host(tmp_path, "--dry-run") and not (tmp_path / "made").exists()
    assert "fit partial" in jobs_in(host(tmp_path, "--force-use-threads"))
    fit = tmp_path / "results/paper/models/binary/fit.json"
    assert json.loads(fit.read_text())["n"] == 500 and (tmp_path / "reports/paper.html").exists()
    assert "Nothing to be done" in host(tmp_path)
    # With two levels the ladder has one model, which only the new data can tell.
    people(400).eval("y = y > 2").to_csv(tmp_path / "data.csv", index=False)
    host(tmp_path, "--force-use-threads")
    assert json.loads(fit.read_text())["n"] == 400 and os.listdir(fit.parents[1]) == ["binary"]  # noqa: PTH208


def test_as_a_module_with_a_prefix_and_a_process_for_each_job(tmp_path):
    (start(tmp_path) / "Snakefile").write_text(HOST % ("d", 'prefix: "study"'))
    host(tmp_path)
    assert (tmp_path / "study/reports/paper.html").exists() and not (tmp_path / "results").exists()
    assert "Nothing to be done" in host(tmp_path)
    (tmp_path / "Snakefile").write_text(HOST % ("absent", 'prefix: "study"'))
    assert "no column 'absent'" in host(tmp_path, status=1) and (tmp_path / "study/reports/paper.html").exists()


def test_a_word_that_snakemake_read_as_false_is_refused(tmp_path):
    levels = '"variables": {"d": {"levels": {0: False, 1: True}}}, "design": {"robust": True}, "report"'
    (start(tmp_path) / "Snakefile").write_text((HOST % ("y", "")).replace('"report"', levels))
    assert "variables.d.levels.0: a word such as Yes or No" in host(tmp_path, status=2)


def test_reruns_do_not_rest_on_snakemakes_params(tmp_path):
    snakemake(start(tmp_path, TWO), "--rerun-triggers", "mtime")
    (tmp_path / "analysis.yaml").write_text(TWO.replace("binary}", "binary, link: probit}"))
    snakemake(tmp_path, "--rerun-triggers", "mtime")
    assert result(tmp_path, "models/second/fit.json")["title"] == "binary probit model"


def test_the_undocumented_names_are_where_they_were(tmp_path):
    (tmp_path / "Snakefile").write_text(
        "from oddsladder.pipeline.snakemake_internals import Invocation\nprint(Invocation.of(workflow))\n"
    )
    (tmp_path / "a.yaml").write_text("a: 1")
    said = command(tmp_path, "-n", "-c3", "--configfile", "a.yaml", "--config", "key=2", module="snakemake")
    assert "is_module=False, is_scheduler=True, is_dry_run=True, prefix=PosixPath('.'), cores=3" in said
    assert "a.yaml" in said and "config_keys={'key'}" in said
    records = []
    parsed = snakemake_internals.parse_options(["-n", "-s", str(tmp_path / "Snakefile"), "-d", str(tmp_path)])
    assert snakemake_internals.execute(*parsed, records.append)
    assert sum(map(snakemake_internals.starts_execution, records)) == 1
    assert [record.levelno for record in filter(snakemake_internals.is_greeting, records)] == [logging.INFO]
    jobs = inspect.getsource(sys.modules["snakemake.jobs"])
    assert "persistence.backup_output(Path(f))" in jobs and "persistence.restore_output(Path(f))" in jobs


def test_only_one_file_imports_snakemake():
    files = [file for top in ("workflow", "scripts") for file in (ROOT / top).rglob("*.py")]
    importing = [file.name for file in files if re.search(r"(from|import) snakemake\b", file.read_text("utf-8"))]
    assert importing == ["snakemake_internals.py"]


def test_fingerprints_cover_the_whole_package():
    covered = fingerprints.files_behind_all().union(*(fingerprints.files_behind(s.script) for s in STEPS.values()))
    files = {file for file in fingerprints.PACKAGE.rglob("*") if file.is_file() and "__pycache__" not in file.parts}
    assert len(files) > 100 and files <= covered


@pytest.mark.parametrize("script", ["import_data", "fit", "report", "export_word"])
def test_a_fingerprint_has_all_that_its_script_loads(script):
    work = f"import runpy, sys; runpy.run_path({str(ROOT / 'scripts' / script)!r} + '.py')\n"
    work += "print(*(each.__file__ for name, each in sys.modules.items() if name.startswith('oddsladder')), sep='\\n')"
    loaded = subprocess.run([sys.executable, "-c", work], capture_output=True, text=True, check=True).stdout
    assert len(loaded.splitlines()) > 10 and set(map(Path, loaded.splitlines())) <= fingerprints.files_behind(script)
