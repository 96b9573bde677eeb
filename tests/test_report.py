"""The page in a browser, the exports in their programs, and users' text in all of them."""

import html
import json
import re
import shutil
import subprocess

import docx
import numpy as np
import openpyxl
import pandas as pd
import pytest

from browser import in_browser
from helpers import command, result, run, start
from simulated import ROOT, people

AWKWARD = ["<script>alert(1)</script>", "=1+1", r"50% of $x_1 & {\input{b}} #~^", "@home"]
TEXT = """data: data.csv
title: "<i>Title</i> & more"
variables:
  g: {label: "*stars* <b>"}
outcome: y
predictors: [x, g]
design: {cluster: person}
confidence: 0.9
report: {text: {summary: "My **own** words <img src=x> ![a](http://example.org/a.png)", ordered: "- a point"}}
"""
MEASURE = """return {
  overflow: page.documentElement.scrollWidth - page.documentElement.clientWidth,
  anchors: all('a[href^="#"]').filter(a => !page.querySelector(a.getAttribute('href'))).length,
  images: [...page.images].filter(image => !image.naturalWidth || !image.alt).length,
  loaded: view.performance.getEntriesByType('resource').length}"""


def check_page(report, scratch):
    page = report.read_text(encoding="utf-8")
    assert not re.search(r">\s*-?(nan|inf|None%)\s*<|\bnan\b|<script|src=\"(?!data:)", page)
    assert page.count("<figure>") == page.count("<figcaption>") > 0 and page.count("<table") == page.count(
        'class="sources"'
    )
    assert not re.search(r'<a [^>]*href="(?!#|http|data:)', page)
    for width in (360, 1280):
        assert in_browser(page, width, MEASURE, scratch) == {"overflow": 0, "anchors": 0, "images": 0, "loaded": 0}


@pytest.mark.parametrize(
    "file", sorted(ROOT.glob("examples/*/*.yaml")), ids=lambda file: f"{file.parent.name}/{file.name}"
)
def test_every_example(file, tmp_path):
    command(tmp_path, "init", "--example", file.parent.name)
    assert "could not be estimated" not in command(tmp_path, "run", file.name)
    (report,) = (tmp_path / "reports").glob("*.html")
    check_page(report, tmp_path)
    assert ("These data are simulated" in report.read_text(encoding="utf-8")) == (file.parent / "simulate.py").exists()


def test_many_predictors_levels_and_long_labels(tmp_path):
    rng = np.random.default_rng(0)
    names = [f"{'年齢と学歴' * 6 if at % 2 else 'Averyveryverylongword' * 4} {at}" for at in range(60)]
    frame = pd.DataFrame(rng.integers(2, size=(6_000, 60)), columns=names).assign(y=rng.integers(11, size=6_000))
    levels = {level: f"Уровень удовлетворённости номер {level}" for level in range(11)}
    models = {"o": {"family": "ordered"}, "p": {"family": "partial", "free": names[:2]}}
    analysis = {
        "data": "data.csv",
        "outcome": "y",
        "predictors": names,
        "variables": {"y": {"levels": levels}},
        "models": models,
        "report": {"exports": []},
    }
    run(start(tmp_path, json.dumps(analysis), frame))
    check_page(tmp_path / "reports/analysis.html", tmp_path)


def test_twenty_models_with_a_failure(tmp_path):
    models = {
        f"m{at}": {"family": family, "predictors": terms}
        for at, (family, terms) in enumerate(
            (f, t)
            for f in ("binary", "ordered", "multinomial", "adjacent", "linear")
            for t in ([], ["x"], ["g*d"], ["top"])
        )
    }
    analysis = {"data": "data.csv", "outcome": "y", "predictors": ["x"], "models": models}
    run(start(tmp_path, json.dumps(analysis), people().eval("top = y == 4")))
    assert result(tmp_path, "models/m3/fit.json")["status"] == "not_estimable"
    check_page(tmp_path / "reports/analysis.html", tmp_path)


@pytest.fixture(scope="module")
def awkward(tmp_path_factory):
    frame = people().assign(g=np.resize(AWKWARD, 600), person=[f"secret{row // 2}" for row in range(600)])
    run(folder := start(tmp_path_factory.mktemp("awkward"), TEXT, frame))
    return folder


def test_text_stays_text_on_the_page(awkward, tmp_path):
    check_page(report := awkward / "reports/analysis.html", tmp_path)
    page = report.read_text(encoding="utf-8")
    assert all(label in html.unescape(page) for label in AWKWARD) and "<i>" not in page
    assert "My <strong>own</strong> words &lt;img" in page and "90% CI" in page and "95%" not in page
    assert "secret" not in page and str(awkward) not in page
    assert ",'=1+1," in (awkward / "results/analysis/crosstabs/counts.csv").read_text(encoding="utf-8")


def test_excel_holds_numbers_and_no_formula(awkward):
    book = openpyxl.load_workbook(awkward / "reports/analysis-tables.xlsx")
    cells = [cell for sheet in book for row in sheet.iter_rows() for cell in row if cell.value is not None]
    assert not [cell for cell in cells if cell.data_type == "f"] and set(AWKWARD) <= {cell.value for cell in cells}
    slope = result(awkward, "models/ordered/coefficients.csv")[0]["estimate"]
    assert any(cell.value == pytest.approx(slope, abs=1e-14) for cell in cells if cell.data_type == "n")


def test_word_has_all_that_the_page_has(awkward, tmp_path):
    file, page = awkward / "reports/analysis.docx", (awkward / "reports/analysis.html").read_text(encoding="utf-8")
    document = docx.Document(file)
    assert (len(document.tables), len(document.inline_shapes)) == (page.count("<table"), page.count("<figure>"))
    assert set(AWKWARD) <= {cell.text for table in document.tables for row in table.rows for cell in row.cells}
    words = {re.sub(r"\s+", " ", each.text) for each in document.paragraphs}
    plain = {re.sub(r"\s+", " ", html.unescape(each)) for each in re.findall(r"<p>([^<]+)</p>", page)}
    assert len(plain) > 10 and plain - words == set()
    assert len(list((awkward / "reports/analysis-figures").glob("*.pdf"))) == page.count("<figure>")


@pytest.mark.skipif(not shutil.which("soffice"), reason="needs LibreOffice")
def test_libreoffice_opens_the_word_file(awkward, tmp_path):
    office, file = shutil.which("soffice"), awkward / "reports/analysis.docx"
    subprocess.run(
        [office, f"-env:UserInstallation={tmp_path.as_uri()}", "--headless", "--convert-to", "pdf", file],
        cwd=tmp_path,
        check=True,
        capture_output=True,
        timeout=200,
    )
    assert (tmp_path / "analysis.pdf").stat().st_size > 100_000


@pytest.mark.parametrize("engine", ["pdflatex", "xelatex"])
def test_latex_compiles(awkward, tmp_path, engine):
    file = awkward / "reports/analysis-tables.tex"
    assert r"50\% of \$x\_1 \& \{\textbackslash{}input\{b\}\}" in file.read_text(encoding="utf-8")
    if not shutil.which(engine):
        pytest.skip(f"needs {engine}")
    done = subprocess.run(
        [engine, "-halt-on-error", "-interaction=nonstopmode", file],
        cwd=tmp_path,
        capture_output=True,
        text=True,
        errors="replace",
        timeout=200,
    )
    assert done.returncode == 0, done.stdout[-1500:]
