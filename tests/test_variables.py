"""Levels, expressions, terms, and variables whose meaning is in doubt."""

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from scipy import stats

import oddsladder
from oddsladder import Refusal
from oddsladder.data.dataset import Dataset
from oddsladder.data.readers.frames import Frame
from oddsladder.data.variable import Variable
from oddsladder.describe.bands import tabulated
from oddsladder.spec.schema import Study
from simulated import people

FRAME = pd.DataFrame(
    {
        "a": [1, 2, 4, np.nan],
        "w": [1, 1, 2, 1],
        "my col": [0.1, 0.2, 0.3, 0.1],
        "rank": ["low", "high", "mid", "low"],
        "g": [1, 1, 2, 2],
    }
)
NAN = np.nan


def derived(formula, design=None, frame=FRAME, **keys):
    variables = {"rank": {"levels": ["low", "mid", "high"]}, "new": {"from": formula, **keys}}
    study = Study.model_validate({"outcome": "a", "predictors": [], "variables": variables, "design": design})
    return Dataset(Frame(frame), study, "data").variable("new")


@pytest.mark.parametrize(
    ("formula", "expected"),
    [
        ("-a^2 + 2 * 3", [5, 2, -10, NAN]),
        ("a > 1 or w == 2", [0, 1, 1, NAN]),
        ("1 < a <= 2", [0, 1, 0, NAN]),
        ("a not in [1, 04]", [0, 1, 0, NAN]),
        ("`my col` * 10", [1, 2, 3, 1]),
        ("rank >= 'mid' and not rank == 'HIGH'", [0, 0, 1, 0]),
        ("(a - mean(a)) / sd(a)", (FRAME["a"] - FRAME["a"].mean()) / FRAME["a"].std()),
        ("mean(a, g)", [1.5, 1.5, 4, NAN]),
        ("normal_score(`my col`)", stats.norm.ppf((stats.rankdata(FRAME["my col"]) - 0.5) / 4)),
        ("normal_score(`my col`, g)", stats.norm.ppf([0.25, 0.75, 0.75, 0.25])),
    ],
)
def test_expressions(formula, expected):
    assert list(derived(formula).values) == approx(list(expected), nan_ok=True)


def test_means_are_weighted_by_the_design():
    assert derived("a - mean(a)", {"weight": "w"}).values[0] == approx(1 - 11 / 4)


def test_a_cut_closes_its_band_in_single_precision_too():
    single = FRAME.astype({"my col": np.float32})
    assert list(derived("`my col`", frame=single, cuts=[0.1, 0.2]).values) == [0, 1, 2, 0]
    assert list(derived("`my col` <= 0.1", frame=single).values) == [1, 0, 0, 1]
    assert list(derived("a", cuts=[1, 2]).values) == [0, 1, 2, -1]


def test_equal_labels_merge():
    merged = derived("rank", levels={"low": "Junior", "mid": "Junior", "high": "Senior"})
    assert ([level.label for level in merged.levels], list(merged.values)) == (["Junior", "Senior"], [0, 1, 0, 0])


@pytest.mark.parametrize(
    ("change", "keys", "words"),
    [
        ({"y": lambda f: f["y"].map({1: "bad", 2: "fair", 3: "good", 4: "best"})}, {}, "alphabetical order"),
        ({"y": lambda f: f["y"].map({1: "b", 2: "c", 3: "d", 4: "a"}).astype("category")}, {}, "alphabetical order"),
        ({"y": lambda f: f["y"].replace(4, 9)}, {}, r"holds 9, far from.*missing: \[9\]"),
        ({"y": lambda f: f["y"].replace(4, 6)}, {}, r"unevenly spaced.*levels: \[1, 2, 3, 6\].*missing: \[6\]"),
        ({"y": lambda f: f["x"]}, {}, "limit of 100 levels"),
        ({"y": 1}, {}, "single value"),
        ({"g": lambda f: "id" + f.index.astype(str)}, {}, "identifier"),
        ({}, {"variables": {"g": {"levels": ["a", "b"]}}}, "holds 'c', which its `levels` leave out"),
        (
            {},
            {"variables": {"d": {"levels": {0: 1, 1: 2}, "reference": 1}}},
            "code of one level and the label of another",
        ),
        ({}, {"variables": {"gg": {"reference": "a"}}}, "no column 'gg'"),
        ({}, {"variables": {"x": {"from": "log(d)"}}}, "infinite or undefined"),
        ({}, {"predictors": ["log(d)"]}, "infinite or undefined"),
        ({}, {"predictors": ["x + d"]}, "is a sum"),
        ({}, {"predictors": ["x >= 1"]}, "defined under `variables:`"),
        ({}, {"variables": {"x": {"missing": "-8, -9"}}}, "List each code"),
        ({}, {"keep": ["g == a"]}, "needs quotes"),
        ({}, {"predictors": ["tme"]}, "Did you mean 'time'"),
        ({}, {"predictors": ["x", "y"]}, "cannot also be a predictor"),
        ({}, {"keep": ["x > 99"]}, "no rows.*x > 99"),
        ({}, {"keep": ["g == 'z'"]}, "no level 'z'"),
        ({}, {"keep": ["g > 'a'"]}, "no order"),
        ({}, {"family": "poisson", "outcome": "score"}, "negative or fractional"),
        ({}, {"family": "partial", "free": ["time"]}, "not among the model's predictors"),
        ({}, {"family": "binary", "above": 4}, "highest level"),
        (
            {"big": lambda f: f.index},
            {"predictors": ["big*g*group"], "variables": {"big": {"type": "categorical"}}},
            "limit of 2,000 columns",
        ),
    ],
)
def test_refusals(change, keys, words):
    with pytest.raises(Refusal, match=words):
        oddsladder.fit(people().assign(**change), **{"outcome": "y", "predictors": ["x", "d", "g"]} | keys)


def test_even_steps_and_gaps_made_by_keep_are_fine():
    assert oddsladder.fit(people().eval("y = 25 * y"), "y", ["x"]).outcomes == ["25", "50", "75", "100"]
    assert oddsladder.fit(people(), "y", ["x"], keep=["y != 3"]).outcomes == ["1", "2", "4"]


def test_terms_and_awkward_names():
    frame = people().rename(columns={"x": "a:b", "time": "log(t)"})
    named = oddsladder.fit(frame, "y", ["a:b", "log(t)", "g*d", "`a:b`^2"]).coefficients
    assert list(zip(named["term"], named["level"], strict=True))[:8] == [
        *[("a:b", ""), ("log(t)", ""), ("g", "b"), ("g", "c"), ("d", ""), ("g:d", "b"), ("g:d", "c"), ("`a:b`^2", "")]
    ]
    assert oddsladder.fit(people(), "y", ["g:x"]).loglik == approx(oddsladder.fit(people(), "y", ["x", "g:x"]).loglik)


def test_a_variable_can_take_over_its_own_column():
    scaled = oddsladder.fit(people(), "y", ["x"], variables={"x": {"from": "x / 10"}})
    assert scaled.coefficients["estimate"][0] == approx(
        10 * oddsladder.fit(people(), "y", ["x"]).coefficients["estimate"][0]
    )
    assert scaled.predict(people())["P(1)"].mean() == approx(scaled.shares["predicted_share"][0])


def test_counts_are_grouped_with_zero_apart():
    counts = np.repeat([0, 1, 2, 3, 4, 5, 6, 9, 30], [40, 20, 12, 8, 6, 5, 4, 3, 2])
    grouped = tabulated(Variable("v", "v", counts), None, "counts")
    assert [level.label for level in grouped.levels] == ["0", "1", "2", "3", "4 to 5", "6 or more"]
    assert list(grouped.counts()) == [40, 20, 12, 8, 11, 9]
