"""The manual's commands run, its links hold, and the library's imports go one way."""

import ast
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from helpers import SMALL, command, result, run, start
from oddsladder.families import KINDS
from oddsladder.pipeline.steps import STEPS
from simulated import ROOT

# A family's words come before the analysis file that names it; its likelihood comes after the engine.
LAYERS = ["core", "families", "spec", "results", "data", "describe", "engine", "likelihoods", "imputation"]
LAYERS += ["inference", "report", "replication", "pipeline", "commands", "api", "cli"]
PACKAGE = ROOT / "workflow/oddsladder"


@pytest.mark.parametrize("page", ["README.md", "docs/tutorial.md", "docs/tutorial-nhanes.md"])
def test_the_commands_of_a_page(page, tmp_path):
    """`sh` and `python` blocks are run. A `yaml` block replaces the analysis file, or without `data` adds to it."""
    shutil.copytree(
        ROOT / "examples/anes", tmp_path / "examples/anes", ignore=shutil.ignore_patterns("results", "reports", ".*")
    )
    environment = os.environ | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    for kind, text in re.findall(
        r"```(sh|python|yaml)\n(.*?)```", (ROOT / page).read_text(encoding="utf-8"), re.DOTALL
    ):
        if kind == "yaml":
            with (tmp_path / "analysis.yaml").open("w" if re.search("^data:", text, re.MULTILINE) else "a") as stream:
                stream.write(text)
            command(tmp_path, "check", "analysis.yaml")
        else:
            done = subprocess.run(
                [*(["sh", "-e"] if kind == "sh" else [sys.executable]), "-c", text],
                cwd=tmp_path,
                env=environment,
                capture_output=True,
                text=True,
            )
            assert done.returncode == 0, done.stderr
    assert (tmp_path / "reports/analysis.html").exists()


def test_links_in_the_manual():
    pages = [ROOT / "README.md", *ROOT.glob("docs/*.md")]
    links = [
        page.parent / link for page in pages for link in re.findall(r"\]\(([^)#]+)", page.read_text(encoding="utf-8"))
    ]
    assert len(links) > 15 and [link for link in links if not link.exists()] == []


def test_the_manual_shows_every_rule():
    rules = {
        name
        for file in ROOT.glob("workflow/rules/*.smk")
        for name in re.findall(r"^rule (\w+)", file.read_text(), re.MULTILINE)
    }
    graph = re.search(r"```mermaid(.*?)```", (ROOT / "docs/snakemake.md").read_text(encoding="utf-8"), re.DOTALL)[1]
    assert rules == {"check", *STEPS} and rules <= set(re.findall(r"\w+", graph))
    assert {step.script for step in STEPS.values()} == {file.stem for file in ROOT.glob("scripts/*.py")}


def layer_of(parts):
    is_module = parts[2:3] not in ([], ["__init__"]) and PACKAGE.joinpath(*parts[:3]).with_suffix(".py").exists()
    return LAYERS.index("likelihoods" if parts[0] == "families" and is_module else parts[0])


def test_imports_go_one_way():
    upward = []
    for file in set(PACKAGE.rglob("*.py")) - set(PACKAGE.glob("__*.py")):
        tree, own = ast.parse(file.read_text(encoding="utf-8")), file.relative_to(PACKAGE).with_suffix("").parts
        tree.body = [node for node in tree.body if not ast.unparse(node).startswith("if TYPE_CHECKING")]
        nodes = [node for node in ast.walk(tree) if isinstance(node, ast.Import | ast.ImportFrom)]
        assert not any(getattr(node, "level", 0) for node in nodes), file
        names = [f"{getattr(node, 'module', '')}.{each.name}".strip(".") for node in nodes for each in node.names]
        ours = [name.split(".")[1:] for name in names if name.startswith("oddsladder.")]
        ours = [["api"] if parts[0] in ("fit", "read", "Fit") else parts for parts in ours]
        ours = [parts for parts in ours if parts[0] in LAYERS]
        upward += [(file.name, parts) for parts in ours if layer_of(parts) > layer_of(list(own))]
    assert upward == []


def test_only_a_familys_folder_branches_on_its_name():
    names = "|".join(KINDS)
    branch = re.compile(rf"""((family("\])?|(kind|family)\.name) (==|!=|in|not in) [({{\[]?|case )["']({names})["']""")
    files = [file for file in PACKAGE.rglob("*.py") if "families" not in file.relative_to(PACKAGE).parts]
    assert [file.name for file in files if branch.search(file.read_text(encoding="utf-8"))] == []


def test_a_new_family_is_one_folder(tmp_path):
    copy = tmp_path / "copy"
    for part in ("workflow", "scripts", "profiles"):
        shutil.copytree(ROOT / part, copy / part)
    shutil.copy(ROOT / "Snakefile", copy)
    (toy := copy / "workflow/oddsladder/families/toy").mkdir()
    (toy / "likelihood.py").write_text("from oddsladder.families.counts.likelihood import build\n")
    (toy / "__init__.py").write_text(
        "from oddsladder.families.counts import Poisson\n"
        "class Toy(Poisson):\n"
        "    name, distribution, ratio = 'toy', 'toy', lambda *_: 'hazard ratio'\n"
        "POSITION, KINDS = 9, [Toy()]\n"
    )
    models = "models: {new: {family: toy, outcome: visits}, old: {family: poisson, outcome: visits}}\n"
    folder = start(tmp_path / "study", SMALL + models)
    run(folder, env=os.environ | {"PYTHONPATH": str(copy / "workflow")})
    new, old = (result(folder, f"models/{name}/coefficients.csv") for name in ("new", "old"))
    assert new == old and len(new) == 5
    page = (folder / "reports/analysis.html").read_text(encoding="utf-8")
    assert "Toy model of visits" in page and ">Hazard ratio<" in page


def test_help_and_an_idle_rerun_load_no_statistics(tmp_path):
    command(start(tmp_path), "run", "analysis.yaml")
    for arguments, unwanted in ((["--help"], "pydantic"), (["run", "analysis.yaml"], "scipy")):
        said = command(tmp_path, *arguments, env=os.environ | {"PYTHONPROFILEIMPORTTIME": "1"})
        assert "oddsladder.cli" in said and unwanted not in said
