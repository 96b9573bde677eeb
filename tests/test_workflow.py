"""Reruns follow content, results are reproducible, and nothing is lost."""

import hashlib
import ntpath
import os
import resource
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

from helpers import SMALL, TWO, command, outputs, result, rewrite, run, snakemake, start
from oddsladder import cli
from oddsladder.pipeline import importing, layout
from oddsladder.results.files import sha256
from simulated import ROOT, choices, people

CLOSING = {"compare", "figures", "report"}
SECOND = {"fit second", "effects second", "diagnose second"}
EVERYTHING = (
    {"import_data", "crosstabs", "fit first", "parallel_lines first", "effects first", "diagnose first"}
    | SECOND
    | CLOSING
)


def launch(folder):
    return subprocess.Popen(
        [sys.executable, "-m", "oddsladder", "run", "analysis.yaml"],
        cwd=folder,
        stderr=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        text=True,
    )


def test_exactly_what_changed_is_rerun(tmp_path):
    data = start(tmp_path, TWO) / "data.csv"
    assert run(tmp_path) == EVERYTHING
    assert run(tmp_path) == set()
    os.utime(data, (time.time() + 100,) * 2)
    assert run(tmp_path) == set()
    rewrite(tmp_path, TWO + "title: New\n")
    assert run(tmp_path) == {"report"}
    rewrite(tmp_path, TWO.replace("binary}", "binary, link: probit}"))
    assert run(tmp_path) == SECOND | CLOSING
    rewrite(tmp_path, TWO.replace("binary}", "binary, predictors: [time]}"))
    assert run(tmp_path) == {"import_model_data second"} | SECOND | CLOSING
    rewrite(tmp_path, TWO)
    people(seed=1).to_csv(data, index=False)
    os.utime(data, (1e9, 1e9))
    assert run(tmp_path) == EVERYTHING
    (tmp_path / "results/analysis/models/second/effects.csv").write_text("edited")
    assert run(tmp_path) == {"effects second", "figures", "report"}
    assert "Nothing to be done" in snakemake(tmp_path, "--dry-run")


def test_changed_code_or_packages_rerun_what_uses_them(tmp_path):
    for part in ("workflow", "scripts", "profiles"):
        shutil.copytree(ROOT / part, tmp_path / "copy" / part)
    shutil.copy(ROOT / "Snakefile", tmp_path / "copy")
    library, folder = tmp_path / "copy/workflow", start(tmp_path / "study", TWO)
    environment = os.environ | {"PYTHONPATH": str(library)}
    run(folder, env=environment)
    for file, jobs in (
        ("report/html.py", {"report"}),
        ("report/templates/report.css", CLOSING - {"compare"}),
        ("engine/newton.py", EVERYTHING - {"import_data", "crosstabs"}),
    ):
        with (library / "oddsladder" / file).open("a") as stream:
            stream.write("# changed\n")
        assert run(folder, env=environment) == jobs
    (library / "matplotlib-99.dist-info").mkdir()
    (library / "matplotlib-99.dist-info/METADATA").write_text("Name: matplotlib\nVersion: 99\n")
    assert run(folder, env=environment) == {"figures", "report"}


def test_a_removed_model_leaves_everything_but_the_users_own_files(tmp_path):
    run(start(tmp_path, TWO.replace("exports: []", "exports: [latex]")))
    (tmp_path / "results/analysis/notes.txt").write_text("mine")
    rewrite(tmp_path, TWO.replace("  second: {family: binary}\n", "").replace("ordered", "multinomial"))
    run(tmp_path)
    files = outputs(tmp_path)
    assert not [name for name in files if "second" in name or "parallel_lines" in name or name.endswith(".tex")]
    assert (
        b"second" not in files["results/analysis/manifest.json"]
        and "“second”".encode() not in files["reports/analysis.html"]
    )
    assert files["results/analysis/notes.txt"] == b"mine"


def test_the_same_bytes_anywhere_and_on_any_cores(tmp_path):
    text = SMALL.replace("report: {exports: []}", "models: {o: {family: ordered}, p: {family: partial, bootstrap: 60}}")
    first, second = start(tmp_path / "one", text), start(tmp_path / "another place", text)
    data = (first / "data.csv").read_bytes()
    run(first, "--cores", "1")
    run(second, "--cores", "3")
    files, manifest = outputs(first), result(first, "manifest.json")
    assert files == outputs(second)
    assert (first / "data.csv").read_bytes() == data and manifest["data"]["sha256"] == hashlib.sha256(data).hexdigest()
    stored = {
        name.removeprefix("results/analysis/"): hashlib.sha256(content).hexdigest()
        for name, content in files.items()
        if name.startswith("results/analysis/")
    }
    unlisted = ("manifest.json", ".gitignore", "figures/.snakemake_timestamp")
    assert manifest["results"] == {name: digest for name, digest in stored.items() if name not in unlisted}
    assert (manifest["format"], manifest["analysis"]["models"]["p"]["alpha"]) == (1, 0.05)


def test_a_step_alone_and_analyses_side_by_side(tmp_path):
    start(tmp_path, TWO)
    assert run(tmp_path, "--until", "crosstabs") == {"import_data", "crosstabs"}
    assert run(tmp_path, "results/analysis/models/first/fit.json") == {"fit first"}
    run(tmp_path)
    (tmp_path / "other (2).yaml").write_text(TWO.replace("[x, d, g]", "[x]"))
    assert command(tmp_path.parent, "run", tmp_path / "other (2).yaml").strip().endswith("reports/other (2).html")
    assert run(tmp_path) == set()
    (tmp_path / "third.yaml").write_text(TWO + "name: analysis\n")
    assert "already keeps its results" in command(tmp_path, "run", "third.yaml", status=2)


def test_plain_snakemake_inherits_nothing(tmp_path):
    start(tmp_path, TWO + "variables: {d: {levels: {0: No, 1: Yes}}}\n")
    (tmp_path / "config.yaml").write_text(TWO + "keep: [x > 0]\n")
    command(tmp_path, "-s", ROOT / "Snakefile", "--configfile", "analysis.yaml", module="snakemake")
    assert result(tmp_path, "models/first/fit.json")["n"] == 600
    assert result(tmp_path, "models/first/coefficients.csv")[1]["level"] == "Yes"
    rewrite(tmp_path, TWO + "crostabs: []")
    assert "crosstabs" in command(
        tmp_path, "-s", ROOT / "Snakefile", "--configfile", "analysis.yaml", module="snakemake", status=2
    )


def test_a_refusal_changes_nothing(tmp_path):
    run(start(tmp_path, TWO))
    before = outputs(tmp_path)
    people().assign(y=lambda frame: frame["y"].replace(4, 9)).to_csv(tmp_path / "data.csv", index=False)
    said = command(tmp_path, "run", "analysis.yaml", status=2)
    assert "y: {missing: [9]}" in said and "reports/analysis.html is the earlier report" in said
    assert "snakemake" not in said.lower() and outputs(tmp_path) == before
    rewrite(tmp_path, TWO.replace("data.csv", "results/analysis/data/analysis.parquet"))
    assert "writes its own output" in command(tmp_path, "run", "analysis.yaml", status=2)


def test_a_failed_model_is_a_result(tmp_path):
    frame = people()
    said = command(
        start(tmp_path, frame=frame[(frame["g"] != "c") | (frame["y"] != 4)]), "run", "analysis.yaml"
    ).splitlines()
    assert "'generalized' could not be estimated" in said[-2] and said[-1] == "Report: reports/analysis.html"
    assert "no row with g = c has y = 4" in (tmp_path / "reports/analysis.html").read_text(encoding="utf-8")


@pytest.fixture(scope="module")
def undisturbed(tmp_path_factory):
    run(folder := start(tmp_path_factory.mktemp("undisturbed")))
    return outputs(folder)


@pytest.mark.parametrize("stop", [signal.SIGKILL, signal.SIGINT])
def test_the_next_run_finishes_after_a_kill(tmp_path, undisturbed, stop):
    with launch(start(tmp_path)) as process:
        next(line for line in process.stderr if "fit" in line)
        process.send_signal(stop)
        assert "Traceback" not in process.stderr.read()
    assert process.returncode != 0
    assert all(
        undisturbed[name] == content for name, content in outputs(tmp_path).items() if not name.endswith("-partial")
    )
    run(tmp_path)
    assert outputs(tmp_path) == undisturbed


def test_the_next_run_finishes_after_a_full_disk(tmp_path, undisturbed):
    said = command(
        start(tmp_path),
        "run",
        "analysis.yaml",
        status=1,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (120_000,) * 2),
    )
    assert "File too large" in said and not (tmp_path / "reports/analysis.html").exists()
    run(tmp_path)
    assert outputs(tmp_path) == undisturbed


def test_a_second_run_waits(tmp_path, undisturbed):
    with launch(start(tmp_path)) as first:
        next(line for line in first.stderr if "import_data" in line)
        first.send_signal(signal.SIGSTOP)
        with launch(tmp_path) as second:
            waiting = second.stderr.readline()
            first.send_signal(signal.SIGCONT)
            assert "Waiting" in waiting and "fit" not in second.stderr.read()
    assert (first.returncode, second.returncode) == (0, 0) and outputs(tmp_path) == undisturbed


def test_lost_figures_return_and_the_users_copies_stay(tmp_path):
    text = TWO.replace("exports: []", "exports: [figures]")
    run(start(tmp_path, text))
    figure = min((tmp_path / "reports/analysis-figures").glob("*.svg"))
    own = [figure.rename(figure.with_stem(figure.stem + " copy")), tmp_path / "logs/analysis/mine.log"]
    own[1].write_text("mine")
    assert run(tmp_path) == {"export_figures"} and figure.exists()
    rewrite(tmp_path, TWO)
    run(tmp_path)
    assert list(figure.parent.glob("[!.]*")) == own[:1] and own[1].exists()


def test_a_job_elsewhere_runs_the_text_that_was_checked(tmp_path):
    start(tmp_path, TWO)
    (tmp_path / "edited.yaml").write_text(TWO.replace("binary}", "binary, link: probit}"))
    submit = "sh -c 'cp edited.yaml analysis.yaml; sh $1 >/dev/null 2>&1; echo done' -"
    options = ("--executor", "cluster-generic", "--cluster-generic-submit-cmd", submit, "--jobs", "2")
    run(tmp_path, "results/analysis/models/second/fit.json", *options, "--seconds-between-status-checks", "1")
    assert "probit" in (tmp_path / "analysis.yaml").read_text()
    assert result(tmp_path, "models/second/fit.json")["title"] == "binary logit model"


def test_a_second_run_in_one_process_sees_an_edit(tmp_path):
    arguments = ["run", str(start(tmp_path, TWO) / "analysis.yaml")]
    assert cli.main(arguments) == 0
    rewrite(tmp_path, TWO + "keep: [x > 0]\n")
    assert cli.main(arguments) == 0
    assert result(tmp_path, "models/first/fit.json")["n"] == (people()["x"] > 0).sum()


@pytest.mark.parametrize("has_facts", [False, True])
def test_data_saved_between_hashing_and_reading(tmp_path, monkeypatch, capsys, has_facts):
    arguments, reader = ["run", str(start(tmp_path, TWO) / "analysis.yaml")], importing.open_data
    if has_facts:  # then the job reads the data, and not the check before it
        run(tmp_path, "--until", "check")

    def save_then_read(*given):
        people(500, seed=1).to_csv(tmp_path / "data.csv", index=False)
        return reader(*given)

    with monkeypatch.context() as patch:
        patch.setattr(importing, "open_data", save_then_read)
        assert cli.main(arguments) != 0
    assert "was saved again" in capsys.readouterr().err and not outputs(tmp_path)
    run(tmp_path)
    assert result(tmp_path, "models/first/fit.json")["n"] == 500
    assert result(tmp_path, "manifest.json")["data"]["sha256"] == sha256(tmp_path / "data.csv")


def test_a_folder_copied_without_its_state_is_computed_afresh(tmp_path):
    run(start(tmp_path, TWO))
    shutil.rmtree(tmp_path / ".snakemake")
    people(500).to_csv(tmp_path / "data.csv", index=False)
    os.utime(tmp_path / "data.csv", (1e9, 1e9))
    rewrite(tmp_path, TWO.replace("  second: {family: binary}\n", ""))
    assert run(tmp_path, "--until", "crosstabs") == {"import_data", "crosstabs"}
    assert run(tmp_path) == EVERYTHING - SECOND - {"import_data", "crosstabs"}
    assert result(tmp_path, "models/first/fit.json")["n"] == 500
    # The manifest vouches for the results, and nothing does for the report.
    assert [name for name in outputs(tmp_path) if "kept" in name or "second" in name] == [
        "reports/analysis (kept).html"
    ]


def test_a_data_file_that_snakemake_cannot_take_as_an_input(tmp_path):
    start(tmp_path, TWO.replace("data.csv", '"d {x}.csv"')).joinpath("data.csv").rename(tmp_path / "d {x}.csv")
    assert run(tmp_path) == EVERYTHING
    start(tmp_path, TWO, people(500))
    os.utime(tmp_path / "data.csv", (time.time() + 1e4,) * 2)
    assert run(tmp_path) == EVERYTHING


def test_a_path_on_another_drive(monkeypatch):
    monkeypatch.setattr(layout.os.path, "relpath", lambda *_: ntpath.relpath("D:/data", "C:/work"))
    assert layout.relative(Path("data")) == Path("data").absolute()


def test_crosstabs_of_choice_data_count_cases(tmp_path):
    model = "models: {m: {family: conditional, case: case, alternative: option}}"
    text = f"data: data.csv\noutcome: chosen\npredictors: [price]\ncrosstabs: [rich]\n{model}\nreport: {{exports: []}}"
    run(start(tmp_path, text, choices().eval("rich = income > 0")))
    counts = result(tmp_path, "crosstabs/counts.csv")
    assert sum(row["count"] for row in counts) == 300 and {row["outcome"] for row in counts} == set("pqrs")
