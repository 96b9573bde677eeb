"""Replicate weights, stages, crossed groups and matched sets."""

import numpy as np
import pytest
from pytest import approx

import oddsladder
from helpers import command, fit_named, lead_of, result, row_of, run, start
from oddsladder import Refusal
from simulated import MODELS, PREDICTORS, designed
from test_references import R, agrees

CROSSED = {"random": {"group": ["x"], "item": []}, "groups": "crossed"}
STAGED = {"weight": "w", "strata": "region"}


def replicated(method="sdr", **more):
    return {"weight": "w", "replicates": {"columns": "r1..r24", "method": method, **more}}


@pytest.mark.parametrize(
    ("name", "design"),
    [
        *((f"replicates {method}", replicated(method)) for method in ("jackknife", "bootstrap", "sdr")),
        ("replicates brr", replicated("brr", columns="h1..h24")),
        ("replicates fay", replicated("fay", rho=0.5)),
        ("one stage", STAGED | {"cluster": "group", "population": "groups"}),
        ("two stages", STAGED | {"cluster": ["group", "house"], "population": ["groups", "houses"]}),
    ],
)
def test_surveys_agree_with_r(name, design):
    row = row_of(fit_named("binary logit", designed(), design=design).coefficients, term="x")
    assert (row["estimate"], row["std_error"]) == approx((R[name]["x"], R[name]["se"]), abs=1e-6)


@pytest.mark.parametrize("name", MODELS)
def test_replicates_are_refits_in_every_family(name):
    frame = designed()
    fit = fit_named(name, frame, design={"weight": "w", "replicates": {"columns": "r1..r6", "method": "sdr"}})
    # What is no linear function of the parameters has the delta method's error instead.
    slopes = fit.coefficients.query("equation == 'scale'" if name == "scale" else "term in @PREDICTORS")
    own = [
        fit_named(name, frame, design={"weight": f"r{at}"}).coefficients["estimate"][slopes.index] for at in range(1, 7)
    ]
    spread = np.sqrt(4 * np.mean((np.array(own) - slopes["estimate"].to_numpy()) ** 2, axis=0))
    assert list(slopes["std_error"]) == approx(list(spread), rel=1e-4)


def test_replicates_reach_the_tests_and_the_search():
    plain = lead_of(fit_named("ordered logit", designed(), design=replicated()))
    doubled = lead_of(fit_named("ordered logit", designed(), design=replicated(scale=8 / 24)))
    assert doubled["statistic"] == approx(plain["statistic"] / 2)
    searched = oddsladder.fit(designed(), "y", PREDICTORS, "partial", design=replicated(scale=1e-4))
    assert "free" in set(searched.coefficients.query("term == 'x'")["slope"])


def test_a_replicate_without_an_estimate_is_reported(tmp_path):
    frame = designed()
    frame.loc[(frame["g"] == "c") & (frame["y"] == 1), "r3"] = 0
    analysis = "data: data.csv\noutcome: y\npredictors: [x, g]\nmodels: {m: {family: binary}}\nreport: {exports: []}\n"
    run(start(tmp_path, analysis + f"design: {replicated()}", frame))
    assert (
        "r3" in str(result(tmp_path, "models/m/fit.json")) and "r3" in (tmp_path / "reports/analysis.html").read_text()
    )


@pytest.mark.parametrize(
    ("design", "words"),
    [
        (replicated() | {"strata": "region"}, "already hold"),
        (replicated("fay"), "rho"),
        (replicated("brr"), "half of the weights"),
        (STAGED | {"cluster": "group", "population": "n"}, "population"),
    ],
)
def test_a_design_in_doubt_is_refused(design, words):
    with pytest.raises(Refusal, match=words):
        fit_named("binary logit", designed(), design=design)


# The peers' own optimisers stop about 1e-5 from the maximum, and they difference their Hessians.
@pytest.mark.parametrize(
    ("name", "outcome", "keys"),
    [
        ("ordered", "rating", {"random": {"group": [], "item": []}}),
        ("binary", "rating", {}),
        ("poisson", "visits", {}),
        ("negative_binomial", "more", {"random": {"group": [], "item": []}}),
        ("linear ml", "rating", {"method": "ml"}),
        ("linear reml", "rating", {"method": "reml"}),
    ],
)
def test_crossed_groups_agree_with_r(name, outcome, keys):
    fit = oddsladder.fit(designed(), outcome, PREDICTORS, name.split()[0], **CROSSED | keys)
    agrees(fit, f"crossed {name}", within=5e-5)
    assert fit.group_effects.groupby("group")["estimate"].size()["item"] == 25


def test_crossed_groups_in_either_order():
    first, second = (
        oddsladder.fit(designed(), "rating", PREDICTORS, random=dict.fromkeys(order, ()), groups="crossed")
        for order in (("group", "item"), ("item", "group"))
    )
    assert len(first.effects) >= 4
    assert list(first.effects["estimate"]) == approx(list(second.effects["estimate"]), abs=1e-6)


def test_matched_sets_with_any_number_of_cases():
    frame = designed().assign(ill=lambda own: own["y"] > 2)
    agrees(oddsladder.fit(frame, "ill", PREDICTORS, "conditional", case="set"), "matched")


def test_a_report_of_crossed_groups_and_matched_sets(tmp_path):
    analysis = """\
data: data.csv
variables: {high: {from: rating > 1}}
outcome: rating
predictors: [x, d]
models:
  crossed: {family: partial, random: {group: [], item: []}, groups: crossed}
  matched: {family: conditional, outcome: high, case: set}
report: {exports: []}
"""
    run(start(tmp_path, analysis, designed()))
    assert [result(tmp_path, f"models/{name}/fit.json")["status"] for name in ("crossed", "matched")] == ["ok", "ok"]
    assert {row["group"] for row in result(tmp_path, "models/crossed/variances.csv")} == {"group", "item"}
    assert "matched sets" in (tmp_path / "reports/analysis.html").read_text()
    assert "cannot predict" in command(tmp_path, "predict", "analysis.yaml", "data.csv", "--model", "matched", status=2)
