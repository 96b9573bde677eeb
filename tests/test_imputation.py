"""Chained equations, imputations made elsewhere, and pooling."""

import numpy as np
import pandas as pd
import pytest
from pytest import approx

import oddsladder
from helpers import SMALL, command, fit_named, lead_of, outputs, result, row_of, run, start
from oddsladder import Refusal
from simulated import MODELS, PREDICTORS, designed, people, stacked, with_holes
from test_references import R

GIVEN, FEW = {"column": "copy"}, {"times": 3, "iterations": 3}


def test_rubins_rules_and_d1_agree_with_r():
    row = row_of(fit_named("linear", stacked(), impute=GIVEN).coefficients, term="x")
    assert {key: row[key] for key in R["pooled"]} == approx(R["pooled"], rel=1e-6)
    test = row_of(fit_named("binary logit", stacked(), impute=GIVEN).term_tests, term="g")
    assert list(test[["statistic", "df", "df2", "p_value"]]) == approx(R["d1"], rel=1e-5)


@pytest.mark.parametrize("name", MODELS)
def test_every_family_pools_its_own_fits(name):
    frame = stacked(3)
    fit, each = fit_named(name, frame, impute=GIVEN), [fit_named(name, frame[frame["copy"] == at]) for at in (1, 2, 3)]
    assert fit.n == 600 and len(fit.effects) >= 4
    estimates, errors = (np.array([own.effects[key] for own in each]) for key in ("estimate", "std_error"))
    assert list(fit.effects["estimate"]) == approx(list(estimates.mean(axis=0)), abs=1e-6)
    total = (errors**2).mean(axis=0) + 4 / 3 * estimates.var(axis=0, ddof=1)
    assert list(fit.effects["std_error"]) == approx(list(np.sqrt(total)), rel=1e-4)


def test_imputing_removes_the_bias_of_complete_cases():
    frame, whole = with_holes(6_000), people(6_000)
    frame["x"] = frame["x"].mask((frame["y"] > 2) & (frame["d"] == 1) & (frame.index % 3 > 0))
    truth, dropped, imputed = (
        row_of(oddsladder.fit(own, "y", PREDICTORS, **keys).coefficients, term="d")["estimate"]
        for own, keys in ((whole, {}), (frame, {}), (frame, {"impute": 5}))
    )
    assert abs(dropped - truth) > 0.5 and imputed == approx(truth, abs=0.05)


def test_a_slope_that_is_not_parallel_survives():
    frame = people(6_000)
    frame["d"] = frame["d"].mask(frame.index % 3 == 0)
    fit = oddsladder.fit(frame, "y", PREDICTORS, "partial", impute=5)
    freed = fit.coefficients.query("slope == 'free' and term == 'd'")["estimate"].to_numpy()
    assert freed[-1] - freed[0] == approx(0.95, abs=0.2)
    assert lead_of(oddsladder.fit(frame, "y", PREDICTORS, impute=5))["p_value"] < 1e-4


@pytest.mark.parametrize(
    "keys",
    [
        {"design": {"weight": "w", "strata": "region", "cluster": "group"}},
        {"design": {"weight": "w", "replicates": {"columns": "r1..r24", "method": "sdr"}}},
        {"design": {"cluster": "group"}},
        {"random": {"group": []}},
        {"random": {"group": [], "item": []}, "groups": "crossed"},
    ],
)
def test_with_designs_and_random_effects(keys):
    frame = designed().assign(x=with_holes()["x"])
    whole, imputed = (
        row_of(oddsladder.fit(own, "y", PREDICTORS, **keys | more).coefficients, term="x")
        for own, more in ((designed(), {}), (frame, {"impute": FEW}))
    )
    assert imputed["estimate"] == approx(whole["estimate"], abs=2 * whole["std_error"])
    assert 0 < imputed["missing_information"] < 1


def test_the_imputations_differ():
    fit = oddsladder.fit(with_holes(), "y", PREDICTORS, impute=5)
    assert 0.05 < row_of(fit.coefficients, term="x")["missing_information"] < 0.7


def test_separation_in_an_imputation_model():
    frame = with_holes().assign(twin=lambda own: own["d"].mask(own.index % 7 == 0))
    fit = oddsladder.fit(frame, "y", ["x", "twin"], impute=FEW | {"using": ["d"]})
    expected = row_of(oddsladder.fit(people(), "y", ["x", "d"]).coefficients, term="d")["estimate"]
    assert row_of(fit.coefficients, term="twin")["estimate"] == approx(expected, abs=0.1)


def test_without_holes_nothing_changes():
    assert fit_named("ordered logit", impute=5).coefficients.equals(fit_named("ordered logit").coefficients)


@pytest.mark.parametrize(
    ("frame", "keys", "words"),
    [
        (stacked().rename(columns={"copy": ".imp"}), {}, "impute"),
        (stacked().rename(columns={"copy": "Imputation_"}), {}, "impute"),
        (people().assign(x=lambda own: own["x"].where(own["d"] == 1)), {"impute": 5}, "not asked"),
        (with_holes(), {"impute": 5, "random": {"group": ["x"]}}, "random slope"),
        (with_holes(), {"impute": 5, "design": {"frequency": "n"}}, "frequency"),
        (with_holes(), {"impute": 1}, "at least 2"),
    ],
)
def test_what_cannot_be_done_soundly_is_refused(frame, keys, words):
    with pytest.raises(Refusal, match=words):
        oddsladder.fit(frame, "y", PREDICTORS, **keys)


def test_the_whole_run(tmp_path):
    analysis = SMALL + f"impute: {FEW}\nfocus: x\nby: d\nvariants: {{complete: {{impute: 0}}}}\n"
    one, two = (start(tmp_path / name, analysis, with_holes()) for name in ("one", "two"))
    run(one, "--cores", "1")
    run(two, "--cores", "2")
    assert outputs(one) == outputs(two)
    ours = oddsladder.fit(with_holes(), "y", PREDICTORS, impute=FEW)
    assert [row["estimate"] for row in result(one, "models/ordered/coefficients.csv")] == approx(
        list(ours.coefficients["estimate"])
    )
    assert result(one, "variants/complete/models/ordered/fit.json")["n"] == len(with_holes().dropna())
    page = (one / "reports/analysis.html").read_text()
    assert "pooled over 3 imputations" in page and "complete cases" in page.lower()
    people()[:5].to_csv(one / "new.csv", index=False)
    command(one, "predict", "analysis.yaml", "new.csv", "--model", "ordered", "--output", "out.csv")
    predicted = pd.read_csv(one / "out.csv")
    assert list(predicted["P(4)"]) == approx(list(ours.predict(people()[:5])["P(4)"]))


def test_complete_cases_that_lose_many_rows_say_what_to_add(tmp_path):
    run(start(tmp_path, SMALL + "models: {m: {family: ordered}}", with_holes()))
    assert "add the line “impute: 20”" in (tmp_path / "reports/analysis.html").read_text()
