"""Printed numbers against ours, and the bundle."""

import csv
import io
import shutil
import subprocess
import zipfile

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from pytest import approx

import oddsladder
from helpers import SMALL, command, result, rewrite, row_of, run, start
from oddsladder import Refusal
from oddsladder.replication.printed import Printed, read_printed
from simulated import PREDICTORS, people

CLUSTERED = SMALL + "design: {cluster: region}\nmodels: {m: {family: ordered}}\npublished: printed.csv\n"


@pytest.mark.parametrize(
    ("text", "mark", "number", "unit"),
    [
        ("−.025***", ".", -0.025, 0.001),
        ("(2.60)", ".", 2.6, 0.01),
        ("-2,820.311", ".", -2820.311, 0.001),
        ("2 293", ".", 2293, 1),
        ("–0,50†", ",", -0.5, 0.01),
        ("1.2E-5", ".", 1.2e-5, 1e-6),
    ],
)
def test_digits_set_the_tolerance(text, mark, number, unit):
    printed = Printed.of(text, mark)
    assert (printed.number, printed.unit) == approx((number, unit))
    assert printed.agrees(number + 0.49 * unit) and not printed.agrees(number + 0.51 * unit)


def test_a_table_as_people_save_it(tmp_path):
    (tmp_path / "a.csv").write_text("Table 2\n\nTerm;Quantity;Value\nx;Ratio;2,60\n\nx;p value;<0,001\n;N;1.234\n")
    rows = read_printed(tmp_path, "a.csv", ["m"], None)
    assert [row["printed"] for row in rows] == [[2.6, 0.01, ""], [0.001, 0.001, "<"], [1234, 1, ""]]


def test_a_spreadsheet_loses_trailing_zeros(tmp_path):
    pd.DataFrame({"term": list("abc"), "value": [3.0, 0.591, 0.103]}).to_excel(tmp_path / "a.xlsx", index=False)
    assert [row["printed"][1] for row in read_printed(tmp_path, "a.xlsx", ["m"], None)] == approx([0.001] * 3)


@pytest.mark.parametrize(
    ("line", "words"), [("q,x,ratio,2", "one of m"), ("m,x,ration,2", "ratio"), ("m,x,ratio,1 to 2", "not one number")]
)
def test_a_faulty_table_is_refused(tmp_path, line, words):
    (tmp_path / "a.csv").write_text(f"model,term,quantity,value\n{line}\n")
    with pytest.raises(Refusal, match=words):
        read_printed(tmp_path, "a.csv", ["m"], None)


def test_the_usual_explanations(tmp_path):
    plain = oddsladder.fit(people(), "y", PREDICTORS, design={"cluster": "region", "small_sample": False}).coefficients
    x, b, c = row_of(plain, term="x"), row_of(plain, level="b"), row_of(plain, level="c")
    ours = row_of(oddsladder.fit(people(), "y", PREDICTORS, design={"cluster": "region"}).coefficients, term="x")
    printed = {
        f"x,,estimate,{x['estimate']:.3f}": "",
        f"x,,estimate,{-x['estimate']:.3f}": "opposite sign",
        f"x,,ratio,{1 / x['ratio']:.3f}": "reciprocal",
        f"g,c,estimate,{c['estimate'] - b['estimate']:.3f}": "“b” as the reference level",
        f"g,a,estimate,{-c['estimate']:.3f}": "“c” as the reference level",
        f"x,,std_error,{x['std_error']:.4f}": "small_sample: false",
        "d,,estimate,9.000": "another n",
        "z,,estimate,1.0": "no such term",
        f"x,,std_error,{x['ratio'] * ours['std_error']:.3f}": "the ratio's standard error",
        f"x,0,estimate,{x['estimate']:.3f}": "level is none of ours",
    }
    start(tmp_path, CLUSTERED)
    (tmp_path / "printed.csv").write_text(
        "\n".join(["term,level,quantity,value", *printed, ",,n,590", "g,a,ratio,1.00"])
    )
    run(tmp_path)
    rows = result(tmp_path, "comparison/published.csv")
    assert [row["verdict"] for row in rows] == ["matches"] + ["differs"] * 10 + ["matches"]
    assert rows[0]["explanation"] == ""
    assert [words in row["explanation"] for row, words in zip(rows, printed.values(), strict=False)] == [True] * 10
    page = (tmp_path / "reports/analysis.html").read_text()
    assert page.index("reproduces 2 of the 12 printed numbers") < page.index("The outcome is")

    (tmp_path / "printed.csv").write_text("quantity,value\nn,600\n")
    assert run(tmp_path) == {"compare_published", "figures", "report"}


@pytest.fixture(scope="module")
def bundled(tmp_path_factory):
    folder = tmp_path_factory.mktemp("bundled")
    frame = people().assign(
        g=np.resize(['a"); quit(0) #', "`shell x'", "$b"], 600), who=lambda own: "Kim" + own["group"].astype(str)
    )
    frame.loc[0, ["x", "y"]] = [7.3219, np.nan]
    models = "models: {b: {family: binary}, p: {family: partial, free: [d]}, m: {family: ordered, random: {who: []}}}\n"
    start(folder / "study", SMALL.replace("data.csv", "../raw.csv") + models)
    frame.to_csv(folder / "raw.csv", index=False)
    command(folder / "study", "bundle", "analysis.yaml")
    command(folder / "study", "bundle", "analysis.yaml", "--with-data", "--output", "whole.zip")
    with zipfile.ZipFile(folder / "study/whole.zip") as archive:
        archive.extractall(folder / "opened")
    return folder


def test_a_bundle_holds_no_rows_unless_asked(bundled):
    with zipfile.ZipFile(bundled / "study/analysis.zip") as archive:
        files = {name: archive.read(name).decode() for name in archive.namelist()}
    assert not [name for name, text in files.items() if "Kim1" in text or "7.3219" in text or "sample-" in name]
    assert result(bundled / "study", "manifest.json")["data"]["sha256"] in files["README.md"]
    assert "| Table 1 |" in files["README.md"] and "seconds in all" in files["README.md"]
    assert "numpy==" in files["requirements.txt"] and "results/analysis/models/p/coefficients.csv" in files
    assert not [name for name in ("check.R", "check.do") if "quit(0)" in files[name] or "shell x" in files[name]]
    assert "gologit2 y x1 x2 x3 x4, link(logit) npl(x2)" in files["check.do"]
    assert "exists already" in command(bundled / "study", "bundle", "analysis.yaml", status=2)


def test_a_bundle_with_data_runs_where_it_is_opened(bundled, tmp_path):
    opened = shutil.copytree(bundled / "opened", tmp_path / "opened")
    sample, ours = pd.read_csv(opened / "check/sample-1.csv"), result(opened, "models/b/coefficients.csv")
    theirs = sm.Logit(sample["y"], sample.filter(regex=r"^x\d").assign(constant=1)).fit(disp=0).params
    places = csv.DictReader(io.StringIO((opened / "check/places-1.csv").read_text()))
    assert [theirs[place["column"]] for place in places] == approx([row["estimate"] for row in ours])
    rewrite(opened, (opened / "analysis.yaml").read_text().split("models:")[0] + "models: {b: {family: binary}}")
    run(opened)
    assert result(opened, "models/b/coefficients.csv") == ours


@pytest.mark.skipif(not shutil.which("Rscript"), reason="needs R, with ordinal")
def test_r_fails_on_a_difference(bundled, tmp_path):
    opened = shutil.copytree(bundled / "opened", tmp_path / "opened")
    assert subprocess.run(["Rscript", "check.R"], cwd=opened).returncode == 0
    table = pd.read_csv(file := opened / "results/analysis/models/p/coefficients.csv")
    table.assign(estimate=table["estimate"] + 0.001).to_csv(file, index=False)
    assert subprocess.run(["Rscript", "check.R"], cwd=opened).returncode == 1
