"""The report once it is mailed, pasted, narrowed or printed; and the author's own tables and figures."""

import base64
import csv
import io
import re
import shutil
import subprocess

import docx
import numpy as np
import openpyxl
import pytest
from pytest import approx

import oddsladder
from browser import in_browser
from helpers import SMALL, command, result, run, start
from oddsladder.report.figures.lettering import text_width
from simulated import PREDICTORS, people

LONG = "How satisfied the respondent said they were, all things considered, with their own local council in "
ANALYSIS = f"""\
data: data.csv
variables:
  y: {{from: score, quantiles: 11, label: Rating αβΩά}}
  d: {{label: "{LONG}spring"}}
  e: {{from: n > 1, label: "{LONG}autumn"}}
outcome: y
predictors: [x, d, e, g]
models:
  binary: {{family: binary, link: probit}}
  ordered: {{family: ordered}}
  partial: {{family: partial, free: [d]}}
primary: partial
report:
  describe_by: g
  figures: {{width: 150, font: DejaVu Serif}}
  tables:
    - {{title: Own, models: {{binary: First, ordered: Second}}, stars: [0.05, 0.001], digits: 2,
       rows: {{x: Dose, "g[c]": Site C}},
       lines: {{Fixed effects: [No, Yes]}}, footer: [n, loglik]}}
    - {{title: Ratios, models: partial, show: [ratio, interval], equations: columns, rows: [d]}}
    - {{title: Errors, models: ordered, show: [ratio, std_error], layout: columns, rows: [x]}}
"""


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    run(folder := start(tmp_path_factory.mktemp("sent"), ANALYSIS, people(2_000)))
    return folder


@pytest.fixture(scope="module")
def page(folder):
    return (folder / "reports/analysis.html").read_text(encoding="utf-8")


def download(page, caption):
    encoded = re.search(r'download="table-[^>]*base64,([^"]*)', page[page.index(f"</b> {caption}") :])[1]
    return list(csv.reader(io.StringIO(base64.b64decode(encoded).decode("utf-8-sig"))))


def test_mailed_alone_it_holds_its_numbers_and_figures(folder, page):
    assert not re.search(r'href="(?!#|data:)', page) and page.count('download="figure') == page.count("<figure>")
    slope = result(folder, "models/ordered/coefficients.csv")[0]
    assert repr(float(np.exp(slope["estimate"])))[:14] in str(download(page, "Ordered logit model of"))


def test_findings_link_to_their_tables(page):
    findings = page[page.index('id="summary"') : page.index('id="data"')]
    numbers = re.findall(r'href="#table-(\w+)"', findings)
    captions = [re.search(rf"Table {number}\.</b> ([^<]*)", page)[1] for number in numbers]
    assert captions[0].startswith("Partial proportional") and any("parallel lines" in each for each in captions)
    assert "Brant" in page[page.index("<nav") : page.index("</nav>")]


def test_the_authors_own_tables(folder, page):
    tables = docx.Document(folder / "reports/analysis.docx").tables
    cells = next(
        [[cell.text for cell in row.cells] for row in table.rows]
        for table in tables
        if table.cell(0, 1).text == "First"
    )
    x, loglik = (
        result(folder, "models/ordered/coefficients.csv")[0],
        result(folder, "models/ordered/fit.json")["loglik"],
    )
    assert [row[0] for row in cells[2:]] == ["Dose", "Site C", "Fixed effects", "n", "Log likelihood"]
    assert [cells[row][2] for row in (2, 4, 5, 6)] == [
        f"{x['estimate']:.2f}**\n({x['std_error']:.2f})",
        "Yes",
        "2,000",
        f"−{-loglik:,.2f}",
    ]
    assert [*map(float, download(page, "Errors")[1][1:])] == approx([x["ratio"], x["ratio"] * x["std_error"]])
    ratios = [row["ratio"] for row in result(folder, "models/partial/coefficients.csv") if row["term"] == "d"]
    assert [float(each) for each in download(page, "Ratios")[2][1::2]] == approx(ratios)


def test_a_row_that_no_model_has_is_refused(tmp_path):
    analysis = SMALL.replace("exports: []", "tables: [{models: ordered, rows: [xx]}]")
    assert "'xx' is not a term" in command(start(tmp_path, analysis), "check", "analysis.yaml", status=2)


def test_table_one_by_an_identifier_is_refused(tmp_path):
    start(
        tmp_path, SMALL.replace("exports: []", "describe_by: who"), people().assign(who=[f"p{at}" for at in range(600)])
    )
    assert "limit of" in command(tmp_path, "check", "analysis.yaml", status=2)


def test_table_one_by_any_variable(page):
    rows, sizes = download(page, "The sample, by g"), people(2_000)["g"].value_counts().sort_index()
    assert rows[1][1:4] == ["a", "b", "c"] and [each.split()[0] for each in rows[2][1:4]] == [*map(str, sizes)]
    assert rows[3][0].startswith("Rating")


def test_word_is_a_manuscript(folder):
    document = docx.Document(folder / "reports/analysis.docx")
    texts = [each.text for each in document.paragraphs]
    end = texts.index("Supplement")
    assert not [text for text in texts[:end] if re.match(r"Table S\d", text)] and not [
        text for text in texts[end:] if re.match(r"Table \d", text)
    ]
    assert not [text for text in texts if "coefficients.csv" in text] and any("(continued)" in text for text in texts)
    assert not re.search(r"<w:t[^>]*>\([\d.−]+ to ", document.element.xml) and "\u00a0to\u00a0" in document.element.xml


def test_decimals_agree_down_a_column(page):
    table = page[page.index("</b> Ordered logit model of") :].partition("</table>")[0]
    rows = [re.findall(r"<td[^>]*>−?\d+\.(\d+)", row) for row in table.split("<tr")]
    assert len({tuple(map(len, row)) for row in rows if len(row) == 7}) == 1


def test_what_says_nothing_is_left_out(tmp_path):
    run(start(tmp_path, SMALL + "design: {weight: w}", people().eval("w = w * 1e5")))
    page = (tmp_path / "reports/analysis.html").read_text()
    assert "Likelihood-ratio tests of nested models" not in page and not re.search(r"−\d\d,\d{3},\d{3}", page)


def test_greek_compiles(folder, tmp_path):
    text = (file := folder / "reports/analysis-tables.tex").read_text(encoding="utf-8")
    assert r"$\alpha$$\beta$$\Omega$$\alpha$" in text and not re.search("[Ͱ-Ͽ]", text)
    if not shutil.which("pdflatex"):
        pytest.skip("needs pdflatex")
    subprocess.run(["pdflatex", "-halt-on-error", file], cwd=tmp_path, check=True, capture_output=True, timeout=200)


def test_a_copied_table_keeps_its_cells(page, tmp_path):
    script = """const table = all('table').find(each => each.innerText.includes('Intercept (log odds)'));
    view.getSelection().selectAllChildren(table); return [view.getSelection().toString(), table.rows.length]"""
    text, rows = in_browser(page, 1280, script, tmp_path)
    lines = text.strip().split("\n")
    assert len(lines) == rows
    assert len(lines[2].split("\t")) == 11, lines
    assert all(re.fullmatch(r"\d\.\d+\s\(\d\.\d+ to \d\.\d+\)", cell) for cell in lines[2].split("\t")[1:]), lines


@pytest.mark.skipif(not shutil.which("soffice"), reason="needs LibreOffice")
def test_a_spreadsheet_reads_a_tables_markup(page, tmp_path):
    table = next(each for each in re.findall(r"<table.*?</table>", page, re.DOTALL) if "Intercept (log odds)" in each)
    (tmp_path / "table.html").write_text(f'<html><meta charset="utf-8"><body>{table}</body></html>', encoding="utf-8")
    office = ["soffice", f"-env:UserInstallation={tmp_path.as_uri()}", "--headless", "--infilter=HTML (StarCalc)"]
    subprocess.run([*office, "--convert-to", "xlsx", "table.html"], cwd=tmp_path, check=True, timeout=200)
    rows = list(openpyxl.load_workbook(tmp_path / "table.xlsx").active.values)
    assert len(rows) == table.count("<tr") and all(
        re.fullmatch(r"[\d.]+ \([\d.]+ to [\d.]+\)", cell) for cell in rows[2][1:]
    )


@pytest.mark.parametrize("width", [390, 1280])
def test_wide_tables_and_figures_stay_in_sight(page, tmp_path, width):
    script = """const table = all('table').find(each => each.innerText.includes('Intercept (log odds)'));
    const frame = table.parentNode;
    const inside = (each, outer) => { const [a, b] = [each, outer].map(one => one.getBoundingClientRect());
      return a.left >= b.left - 1 && a.right <= b.right + 1 };
    const seen = [0, 9999].map(left => { frame.scrollLeft = left;
      return ['tbody th', 'td.across .pinned'].every(each => inside(table.querySelector(each), frame)) });
    const tops = all('nav > ol > li').map(each => each.getBoundingClientRect().top);
    return [...seen, all('img').every(each => inside(each, page.documentElement)), new Set(tops).size > 3,
      view.getComputedStyle(table.tHead).position == 'sticky']"""
    assert in_browser(page, width, script, tmp_path) == [True] * 5


def test_print_keeps_indents_and_bands(page, tmp_path):
    script = """const style = query => view.getComputedStyle(page.querySelector('.wide ' + query));
    return [parseFloat(style('.indent > th').paddingLeft) > parseFloat(style('.group > th').paddingLeft) + 5,
      style('td.across').printColorAdjust]"""
    assert in_browser(page.replace("@media print", "@media all"), 700, script, tmp_path) == [True, "exact"]


def test_figures_keep_whole_labels_and_their_colours(folder):
    drawings = {file.stem: file.read_text(encoding="utf-8") for file in (folder / "results/analysis/figures").iterdir()}
    forest = " ".join(re.findall(r">([^<>]+)</text>", drawings["ordered-forest"]))
    assert (
        f"{LONG}spring" in forest and f"{LONG}autumn" in forest and not any("…" in each for each in drawings.values())
    )
    assert 'width="425pt"' in drawings["ordered-forest"] and "DejaVu Serif" in drawings["ordered-forest"]
    fills = [set(re.findall(r"fill: (#\w+)", drawings[name])) for name in ("outcome-by-predictor", "partial-curves")]
    assert len(fills[0] & fills[1]) >= 11 and "opacity" not in drawings["partial-curves"]
    assert text_width("шжю") > 1.4 * text_width("гтэ")


def test_grey_figures(tmp_path):
    run(
        start(
            tmp_path,
            SMALL.replace("exports: []", "exports: [], figures: {color: gray}") + "models: {m: {family: ordered}}",
        )
    )
    colours = {
        each
        for file in (tmp_path / "results/analysis/figures").iterdir()
        for each in re.findall(r": #(\w{6})", file.read_text())
    }
    assert len(colours) > 4 and all(each == each[:2] * 3 for each in colours)


def test_a_fit_shows_its_figures(tmp_path):
    figures = oddsladder.fit(people(), "y", PREDICTORS).figures()
    assert list(figures) == ["forest", "curves", "predicted", "effects"] and figures._repr_html_().count("<img") == 4
    figures["forest"].save(tmp_path / "forest.pdf")
    assert (tmp_path / "forest.pdf").read_bytes().startswith(b"%PDF")
