"""`report.smallest_cell`: no small count is shown, and none can be solved for."""

import io
import re
import zipfile

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import linprog

from helpers import command, start, with_downloads
from oddsladder.report.suppression import combined_levels, hidden_cells
from oddsladder.results.reasons import Reason, in_words, without_counts
from oddsladder.spec.schema import ModelSpec
from simulated import people

ANALYSIS = """\
data: data.csv
outcome: y
predictors: [x, d, g]
focus: x
by: g
models: {ordered: {family: ordered}, nominal: {family: multinomial}, linear: {family: linear, random: {group: []}}}
variants: {nearly: {keep: [x > -2.7]}}
report: {smallest_cell: 5, describe_by: %s, exports: [latex]}
"""


def largest(shown, row_totals, column_totals, cell):
    """That a hidden cell could be, given all that is shown."""
    rows, columns = shown.shape
    sums = np.vstack([np.kron(np.eye(rows), np.ones(columns)), np.kron(np.ones(rows), np.eye(columns))])
    bounds = [(0, None) if np.isnan(each) else (each, each) for each in shown.ravel()]
    aim = -1.0 * (np.arange(shown.size) == np.ravel_multi_index(cell, shown.shape))
    return -linprog(aim, A_eq=sums, b_eq=[*row_totals, *column_totals], bounds=bounds).fun


@pytest.mark.parametrize("seed", range(25))
def test_every_small_cell_could_as_well_be_large(seed):
    rng = np.random.default_rng(seed)
    counts = rng.negative_binomial(1, rng.uniform(0.02, 0.15), rng.integers(2, 6, 2))
    counts[np.arange(12) % len(counts), np.arange(12) % counts.shape[1]] += 5  # as after rare levels are joined
    counts[0, -1] = seed % 5 if min(counts[0, :-1].sum(), counts[1:, -1].sum()) >= 5 else 5
    shown = np.where(hidden_cells(counts, 5), np.nan, counts)
    assert not (shown < 5).any()
    assert all(largest(shown, counts.sum(1), counts.sum(0), tuple(cell)) >= 5 for cell in np.argwhere(counts < 5))


def test_rare_levels_join_a_neighbour():
    assert set(combined_levels({"a": 50, "b": 2, "c": 2, "d": 40, "e": 9}, 5).values()) == {"a", "b or c or d", "e"}


@pytest.mark.parametrize("by", ["y", "g"])
def test_the_report_and_the_bundle(tmp_path, by):
    frame = people()
    frame.loc[frame.query("g == 'c' and y == 4").index[3:], "y"] = 3
    frame.loc[frame.query("g == 'a' and y == 1").index[:2], "g"] = "zz"
    frame.loc[frame.query("g == 'b'").index[:3], "x"] = np.nan
    command(start(tmp_path, ANALYSIS % by, frame), "bundle", "analysis.yaml")
    with zipfile.ZipFile(tmp_path / "analysis.zip") as archive:
        files = {name: archive.read(name).decode("utf-8-sig") for name in archive.namelist()}
    text = files["reports/analysis.html"] = with_downloads(files["reports/analysis.html"])
    assert (
        "has about 600 rows" in text
        and "An empty cell" in (tmp_path / "results/analysis/models/nominal/fit.json").read_text()
    )
    assert not [
        name for name, each in files.items() if re.search(r"(?i)empty cell|no row with|\b[0-4] rows|n = [0-4]\)", each)
    ]
    for name in (name for name in files if name.startswith("results") and name.endswith(".csv")):
        counts = pd.read_csv(io.StringIO(files[name])).filter(regex="^(count|count_in_sample|dropped|n|missing)$")
        assert not counts.isin([1, 2, 3, 4]).any(axis=None), name

    assert "counts.csv" not in files["results/analysis/manifest.json"] and "too few rows, and is withheld" in text
    assert "missing x,,597" in files["results/analysis/data/sample.csv"]

    def table(name, query, rows, columns):
        found = pd.read_csv(
            io.StringIO(files[f"results/analysis/crosstabs/{name}.csv"]), dtype={rows: str, columns: str}
        )
        return (
            found.query(query).pivot(index=rows, columns=columns, values="count").drop(columns="(all)", errors="ignore")
        )

    shown = table("counts", "variable == 'g'", "level", "outcome")
    again = table("summary", f"variable == '{'g' if by == 'y' else 'y'}'", "level", "group")
    assert np.array_equal(shown, again if by == "y" else again.T, equal_nan=True)
    kept = frame.dropna().replace({"g": {"zz": "c"}})
    truth = pd.crosstab(kept["g"], kept["y"]).to_numpy()
    assert list(shown.index) == ["a", "b", "c or zz"] and truth[2, 3] == 3 and shown.isna().to_numpy().sum() == 4
    assert largest(shown.to_numpy(), truth.sum(1), truth.sum(0), (2, 3)) >= 5
    assert text.count(">×<") == 8 and "No test is given for g" in text
    assert "protects" in command(tmp_path, "bundle", "analysis.yaml", "--with-data", "--output", "b.zip", status=2)


def test_a_reason_is_screened_by_its_code_whatever_its_words():
    assert "3" not in without_counts("Reworded: 3 people.", [Reason("empty_cell")])
    reasons = [Reason("crossing", {"rows": 3, "n": 1_200}), Reason("no_variance", {"terms": ["g"]})]
    words = without_counts(in_words(reasons, ModelSpec(family="generalized")), reasons)
    assert "cross: some rows get" in words and "coefficients of g" in words and not re.search(r"\d", words)


def test_no_reason_of_any_table_names_the_empty_cell(tmp_path):
    frame = people().query("not (g == 'c' and y == 4)")
    analysis = "data: data.csv\noutcome: y\npredictors: [x, g]\nreport: {smallest_cell: 5, exports: []}\n"
    command(start(tmp_path, analysis, frame), "bundle", "analysis.yaml")
    with zipfile.ZipFile(tmp_path / "analysis.zip") as archive:
        for name in ("ordered/parallel_lines.csv", "partial/selection.csv", "generalized/fit.json"):
            path = f"results/analysis/models/{name}"
            assert "g = c" in (tmp_path / path).read_text() and "details are withheld" in archive.read(path).decode()
        assert not [name for name in archive.namelist() if "g = c" in with_downloads(archive.read(name).decode())]
