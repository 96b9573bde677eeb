"""Three-valued logic, the functions, `cases`, scores and bands."""

import numpy as np
import pandas as pd
import pytest
from pytest import approx

import oddsladder
from helpers import result, run, start
from oddsladder import Refusal
from oddsladder.data.dataset import Dataset
from oddsladder.data.readers.frames import Frame
from oddsladder.spec.schema import Study
from simulated import people

NAN = np.nan
FRAME = pd.DataFrame(
    {"a": [1, 0, NAN, NAN, 0], "b": [NAN, NAN, 1, NAN, 0], "v": [2.5, -2.5, 1.005, 0, NAN], "id": [1, 1, 2, 2, 3]}
)


def variable(keys, frame=FRAME, **study):
    study = Study.model_validate({"outcome": "a", "predictors": [], "variables": {"new": keys}, **study})
    return Dataset(Frame(frame), study, "data").variable("new")


def labels(found):
    return [found.levels[at].label if at >= 0 else None for at in found.values]


@pytest.mark.parametrize(
    ("formula", "expected"),
    [
        ("a == 1 and b == 1", [NAN, 0, NAN, NAN, 0]),
        ("a == 1 or b == 1", [1, NAN, 1, NAN, 0]),
        ("not (a == 1 and b == 1)", [NAN, 1, NAN, NAN, 1]),
        ("if(a == 1, v, 7)", [2.5, 7, NAN, NAN, 7]),
        ("if(v > 0, log(v), 0)", [np.log(2.5), 0, np.log(1.005), 0, NAN]),
        ("missing(a)", [0, 0, 1, 1, 0]),
        ("coalesce(a, b, 9)", [1, 0, 1, 9, 0]),
        ("min(v, 1, id)", [1, -2.5, 1, 0, NAN]),
        ("max(v, 0)", [2.5, 0, 1.005, 0, NAN]),
        ("round(v)", [3, -3, 1, 0, NAN]),
        ("round(v, 2)", [2.5, -2.5, 1.01, 0, NAN]),
        ("floor(v)", [2, -3, 1, 0, NAN]),
        ("carry(b, id)", [NAN, NAN, 1, 1, 0]),
        (" + ".join(["id"] * 119) + " - id", [118, 118, 236, 236, 354]),
    ],
)
def test_functions_and_logic(formula, expected):
    assert list(variable({"from": formula}).values) == approx(expected, nan_ok=True)


def test_texts_can_be_chosen_and_carried():
    frame = FRAME.assign(sex=["f", None, None, "m", None])
    assert labels(variable({"from": "carry(sex, id)"}, frame)) == ["f", "f", "m", "m", None]
    assert labels(variable({"from": "if(v > 1, 'Tall', sex)"}, frame)) == ["Tall", None, "Tall", "m", None]
    with pytest.raises(Refusal, match="rows 1 and 2 differ"):
        variable({"from": "carry(a, id)"})


def test_only_a_branch_that_is_taken_can_be_undefined_or_in_doubt():
    frame = people().assign(amount=lambda own: np.where(own["d"] == 0, 999, own["visits"]))
    variables = {"new": {"from": "if(d == 1 and visits > 0, log(amount), 0)"}}
    assert oddsladder.fit(frame, "y", ["new"], variables=variables).n == 600
    with pytest.raises(Refusal, match="undefined"):
        oddsladder.fit(frame, "y", ["new"], variables={"new": {"from": "coalesce(log(visits), 0)"}})


def test_the_first_true_case_wins_and_else_takes_no_row_in_doubt():
    cases = {"A": "a == 1", "B": "b == 1 or id == 1", "Other": "else"}
    assert labels(variable({"cases": cases})) == ["A", "B", "B", None, "Other"]
    assert labels(variable({"cases": {"A": "a == 1"}, "missing_as": "Rest"})) == ["A", *["Rest"] * 4]


ITEMS = pd.DataFrame({"q1": [0, 3, 1, 9], "q2": [3, 0, 9, 9], "q3": [1, 2, 2, 1]})


@pytest.mark.parametrize(
    ("keys", "expected"),
    [
        ({"sum": ["q1", "q2", "q3"]}, [4, 5, NAN, NAN]),
        ({"sum": ["q1", "q2", "q3"], "at_least": 2}, [4, 5, 4.5, NAN]),
        ({"average": ["q1", "q2", "q3"], "reverse": "q3", "at_least": 1}, [5 / 3, 4 / 3, 1, 2]),
    ],
)
def test_scores(keys, expected):
    assert list(variable(keys | {"missing": [9]}, ITEMS).values) == approx(expected, nan_ok=True)


def with_items(frame):
    noise = np.random.default_rng(1).normal(size=(len(frame), 4))
    return frame.join(
        pd.DataFrame((frame[["x"]].to_numpy() + noise + 1.5).round().clip(0, 3), columns=["q1", "q2", "q3", "q4"])
    )


def test_a_code_in_one_item_is_not_summed():
    frame = with_items(people())
    frame.loc[5, "q3"] = 7
    for keys in ({"sum": "q1..q4"}, {"from": "q1 + q2 + q3"}):
        with pytest.raises(Refusal, match=r"7.*missing"):
            oddsladder.fit(frame, "y", ["s"], variables={"s": keys})
    fit = oddsladder.fit(frame, "y", ["s"], variables={"s": {"sum": "q1..q4", "missing": 7}})
    assert fit.n == 599 and list(fit.predict(frame[4:7])["note"] == "") == [True, False, True]


def test_bands():
    assert labels(variable({"from": "id", "cuts": [2, 3], "closed": "left"})) == ["Under 2"] * 2 + [
        "2 to under 3"
    ] * 2 + ["3 or more"]
    frame = pd.DataFrame({"v": np.arange(12), "w": [3] * 4 + [1] * 8})
    quartiles = {"from": "v", "quantiles": 4}
    assert list(variable(quartiles, frame, keep="v < 8").counts()) == [2, 2, 2, 6]
    assert list(variable(quartiles | {"quantiles": 2}, frame, design={"weight": "w"}).counts()) == [4, 8]
    with pytest.raises(Refusal, match="share a value"):
        variable({"from": "w", "quantiles": 4}, frame)


def test_new_rows_get_the_fits_own_bands_and_cases():
    frame = people()
    frame.loc[:40, "time"] = NAN
    variables = {
        "x": {"quantiles": 3},
        "t": {"from": "time", "cuts": [1], "closed": "left", "missing_as": "Unknown"},
        "c": {"cases": {"Both": "d == 1 and g == 'a'", "Rest": "else"}},
    }
    fit = oddsladder.fit(frame, "y", ["x", "t", "c"], variables=variables)
    every = fit.predict(frame)
    assert fit.n == 600 and list(every.filter(like="P(").mean()) == approx(list(fit.shares["predicted_share"]))
    assert fit.predict(frame[30:50]).equals(every[30:50])
    with pytest.raises(Refusal, match="not its top"):
        oddsladder.fit(frame, "t", ["x"], variables=variables)


def test_the_codebook_audits_each_recode(tmp_path):
    frame = with_items(people())
    frame.loc[:99, "time"] = NAN
    analysis = """\
data: data.csv
variables:
  s: {sum: [q1..q4]}
  c: {cases: {High: s > 6 and d == 1, Rest: else}}
keep: [group >= 20]
outcome: y
predictors: [c, time]
models: {m: {family: ordered}}
report: {exports: []}
"""
    run(start(tmp_path, analysis, frame))
    kept = frame[frame["group"] >= 20]
    items = kept.filter(like="q")
    alpha = next(row["alpha"] for row in result(tmp_path, "data/codebook.csv") if row["variable"] == "s")
    assert alpha == approx(4 / 3 * (1 - items.var().sum() / items.sum(axis=1).var()))
    high = [row for row in result(tmp_path, "data/recodes.csv") if row["variable"] == "c"][:3]
    assert [(row["name"], row["value"], row["minimum"]) for row in high] == [
        ("c", "High", None),
        ("s", "", 7),
        ("d", "1", None),
    ]
    page = (tmp_path / "reports/analysis.html").read_text(encoding="utf-8")
    line = next(line for line in page.splitlines() if "time, mean (SD)" in line)
    assert "c against its sources" in page and f">{kept['time'].isna().sum()}</td></tr>" in line


def test_a_stray_code_in_a_new_row_does_not_enter_a_score():
    frame = people().assign(a=lambda own: own["n"], b=lambda own: own["d"])
    fit = oddsladder.fit(frame, "y", ["total"], variables={"total": {"sum": ["a", "b"]}})
    assert fit.predict(pd.DataFrame({"a": [0], "b": [3]}))["note"][0] == ""
    with pytest.raises(Refusal, match="'a' holds 77"):
        fit.predict(pd.DataFrame({"a": [1, 77], "b": [1, 1]}))
