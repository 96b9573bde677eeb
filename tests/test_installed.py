"""The package as others install it: from a wheel or a git URL, outside the checkout, and on a cluster."""

import os
import shutil
import subprocess
import sys
from dataclasses import replace

import pytest

from helpers import SMALL, command, outputs, run, start
from oddsladder.core.cache import Cache
from oddsladder.pipeline import resources
from oddsladder.pipeline.plan import JobId
from oddsladder.pipeline.planning import open_plan, open_request
from simulated import ROOT

ANALYSIS = SMALL.replace("exports: []", "exports: [latex]") + (
    "design: {weight: w, strata: region}\nmodels: {my model: {family: partial, bootstrap: 60}, o: {family: "
    "ordered, predictors: [g, time]}}\n"
)


def install(tmp_path, kind):
    """An environment in which `oddsladder` is the installed copy."""
    source = tmp_path / "source"
    shutil.copytree(ROOT, source, ignore=shutil.ignore_patterns(".venv", ".git", ".*cache", ".snakemake", "reports"))
    target = str(source)
    if kind == "git":
        for step in (
            ["init"],
            ["add", "."],
            ["-c", "user.name=test", "-c", "user.email=test@example.org", "commit", "-m", "test"],
        ):
            subprocess.run(["git", *step], cwd=source, check=True, capture_output=True)
        target = f"git+{source.as_uri()}"
    pip = [sys.executable, "-m", "pip", "install", "--quiet", "--no-deps", "--no-build-isolation", "--no-index"]
    subprocess.run([*pip, "--target", tmp_path / "site", target], check=True, capture_output=True)
    shutil.rmtree(source)
    environment = os.environ | {"PYTHONPATH": str(tmp_path / "site")}
    where = "from oddsladder.pipeline.layout import WORKFLOW; print(WORKFLOW)"
    assert (
        str(tmp_path / "site")
        in subprocess.run(
            [sys.executable, "-c", where], env=environment, capture_output=True, text=True, check=True
        ).stdout
    )
    return environment


@pytest.mark.skipif(not shutil.which("git"), reason="needs git")
def test_from_a_git_url(tmp_path):
    environment = install(tmp_path, "git")
    command(tmp_path, "init", "--example", "instructor-ratings", "--output", "study", env=environment)
    assert "Report: study/reports/ratings.html" in command(tmp_path, "run", "study/analysis.yaml", env=environment)


def test_a_cluster_gives_the_same_bytes(tmp_path):
    environment = install(tmp_path, "wheel")
    local, cluster = start(tmp_path / "local", ANALYSIS), start(tmp_path / "cluster", ANALYSIS)
    run(local, env=environment)
    submit = (
        f"sh -c 'echo $1 $2 $3 >> {tmp_path}/asked; sh $4 >/dev/null 2>&1; echo done' - {{threads}} "
        f"{{resources.mem_mb}} {{resources.runtime}}"
    )
    options = [
        "--executor",
        "cluster-generic",
        "--cluster-generic-submit-cmd",
        submit,
        "--jobs",
        "8",
        "--seconds-between-status-checks",
        "1",
    ]
    run(cluster, *options, env=environment)
    assert outputs(cluster) == outputs(local)
    asked = [[*map(int, line.split())] for line in (tmp_path / "asked").read_text().splitlines()]
    assert len(asked) == len(list((local / "logs").rglob("*.log"))) - 1  # all but `check`, which is local


def test_resources_follow_the_size_of_a_model(tmp_path):
    models = "models: {plain: {family: partial, bootstrap: 50}, mixed: {family: ordered, random: {group: []}}}\n"
    small = open_plan(open_request(start(tmp_path, SMALL + models) / "analysis.yaml", tmp_path), Cache())
    large = replace(small, facts=replace(small.facts, rows=10_000_000, data_bytes=400_000_000))
    fit, mixed = JobId("fit", "plain"), JobId("fit", "mixed")
    assert (resources.threads(small, fit, 16), resources.threads(large, fit, 16)) == (1, 8)
    matrix_mb = 10_000_000 * large.facts.parameters["plain"] * 8 / 1e6
    assert resources.memory_mb(small, fit) < 1_100 < 2 * matrix_mb < resources.memory_mb(large, fit) < 10 * matrix_mb
    assert resources.memory_mb(large, JobId("report")) == resources.memory_mb(small, JobId("report"))
    wider = replace(large, facts=replace(large.facts, parameters={"plain": 10 * large.facts.parameters["plain"]}))
    assert resources.memory_mb(wider, fit) > 2 * 10 * matrix_mb
    assert resources.memory_mb(large, JobId("import_data")) > 2 * large.facts.data_bytes / 1e6
    minutes = [resources.minutes(large, job) for job in (fit, JobId("bootstrap", "plain", "1"), mixed)]
    assert minutes == sorted(set(minutes))
