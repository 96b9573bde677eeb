"""Few clusters, few design degrees of freedom, lines kept apart, penalties, and intervals after a search."""

import json

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from scipy import optimize, stats

import oddsladder
from helpers import fit_named, lead_of, row_of
from oddsladder import Refusal
from oddsladder.core.arrays import generator
from oddsladder.engine.likelihood import Likelihood
from oddsladder.engine.solve import solve
from oddsladder.inference.parallel_lines.selective import searched_intervals
from oddsladder.inference.variance.estimator import Inferred
from oddsladder.inference.variance.reference import Reference
from oddsladder.inference.variance.resampling import resample
from simulated import ROOT, people, thin

R = json.loads((ROOT / "tests/references/r.json").read_text())
CLUSTERED, SURVEY = {"cluster": "group"}, {"weight": "w", "strata": "stratum", "cluster": "unit"}


@pytest.mark.parametrize(
    ("name", "keys", "within"),
    [("linear", {}, 1e-6), ("ordered logit", {}, 0.01), ("binary logit", {"random": {"group": []}, "points": 1}, 0.02)],
)
def test_the_jackknife_against_refits(name, keys, within):
    frame = people().query("group < 14")
    row = row_of(fit_named(name, frame, design=CLUSTERED, **keys).coefficients, term="x")
    refits = [fit_named(name, frame[frame["group"] != group], **keys) for group in range(14)]
    changes = np.array([row_of(each.coefficients, term="x")["estimate"] for each in refits]) - row["estimate"]
    assert row["std_error"] == approx(np.sqrt(13 / 14 * changes @ changes), rel=3 * within)
    assert (row["df"], row["conf_high"]) == approx((13, row["estimate"] + stats.t.isf(0.025, 13) * row["std_error"]))


def test_what_one_cluster_alone_informs_has_no_error():
    frame = people().query("group < 14").eval("lone = (group == 3) * 1")
    fit = fit_named("ordered logit", frame, ["x", "lone"], design=CLUSTERED)
    assert np.isnan(row_of(fit.coefficients, term="lone")["std_error"]) and "lone" in fit.reason
    assert 0.05 < row_of(fit.coefficients, term="x")["std_error"] < 0.3 and fit.status == "boundary"


def paired(seed, bend=0.0, rows=1_200, columns=8):
    """Twenty strata of two clusters: 16 constraints on 20 degrees of freedom."""
    rng, unit = np.random.default_rng(seed), np.arange(rows) % 40
    x = rng.normal(size=(rows, columns))
    bars = np.array([-1.4, 0, 1.4]) + np.outer(x[:, 0] - x[:, 1], [-bend, 0, bend])
    y = ((0.3 * x[:, 0] + rng.logistic(size=rows))[:, None] > bars).sum(axis=1)
    frame = pd.DataFrame(x).add_prefix("x")
    return frame.assign(y=y, unit=unit, stratum=unit // 2, w=rng.lognormal(0, 0.4, rows)), list(frame)


def test_size_and_power_on_few_design_degrees_of_freedom():
    def rejections(seed, bend):
        frame, names = paired(seed, bend)
        tests = oddsladder.fit(frame, "y", names, design=SURVEY).parallel_lines.query(
            "term == '(all)' and test in ('score', 'brant')"
        )
        return tests["p_value"].to_numpy() < 0.05

    assert np.mean([rejections(seed, 0) for seed in range(150)], axis=0) == approx([0.05] * 2, abs=0.05)
    assert np.mean([rejections(seed, 0.25) for seed in range(30)], axis=0).min() >= 0.8


def test_plain_tests_under_a_design_are_marked():
    fit = fit_named("ordered logit", design=CLUSTERED | {"small_sample": False})
    assert "too often" in row_of(fit.parallel_lines, test="brant")["caution"] and lead_of(fit)["test"] == "score"
    assert np.isnan(fit.coefficients["df"]).all()
    corrected = fit_named("ordered logit", design=CLUSTERED).parallel_lines
    assert [bool(row_of(corrected, test=test)["caution"]) for test in ("score", "brant", "wald")] == [
        False,
        False,
        True,
    ]


def test_resamples_of_two_clusters_a_stratum_vary_as_the_design_says():
    frame, names = paired(0, columns=2)
    fit = oddsladder.fit(frame, "y", names, design=SURVEY)._fitted.estimate
    draws = [solve(resample(fit.model, generator(0, each)), [fit.theta]).theta for each in range(400)]
    assert np.var(draws, axis=0) / np.diag(fit.covariance) == approx(1, abs=0.25)


def test_intervals_after_a_search_cover():
    rng, covariance = np.random.default_rng(0), np.array([[1.5, 0.7, 0.4], [0.7, 1, 0.7], [0.4, 0.7, 1.8]])
    gaps, plain, searched = np.diff(np.eye(3), axis=0), [], []
    draws = rng.multivariate_normal(np.zeros(3), covariance, 10_000)
    walds = np.einsum("ni,ij,nj->n", draws @ gaps.T, np.linalg.inv(gaps @ covariance @ gaps.T), draws @ gaps.T)
    for values in draws[walds > stats.chi2.isf(0.05, 2)]:
        plain += list(np.abs(values) < 1.96 * np.sqrt(np.diag(covariance)))
        slopes = Inferred(values, np.eye(3), covariance, Reference())
        searched += [low < 0 < high for low, high in searched_intervals(slopes, 3, 0.05, 0.95)]
    assert np.mean(plain) < 0.85 and np.mean(searched) == approx(0.95, abs=0.02)


def test_a_plain_difference_needs_no_allowance():
    table = fit_named("partial", people(6_000), free="auto").coefficients
    freed = table.query("term == 'd'")
    assert freed["searched_low"].to_numpy() == approx(freed["conf_low"].to_numpy(), abs=1e-3)
    assert table.query("slope != 'free'")["searched_low"].isna().all()
    assert freed["ratio_high"].to_numpy() == approx(np.exp(freed["conf_high"].to_numpy()))


@pytest.mark.parametrize("seed", [0, 1, 4])
def test_lines_kept_apart(seed):
    frame, names = thin(seed), ["a", "b", "c"]
    plain, apart = (oddsladder.fit(frame, "y", names, "generalized", crossing=each) for each in ("allow", "prevent"))
    assert (plain.status, apart.status) == ("crossing", "boundary")
    assert (apart.predict(frame).filter(like="P(") >= 0).all(axis=None)
    model = apart._fitted.estimate.model
    evaluate = Likelihood(model).evaluate
    inside = {
        "type": "ineq",
        "fun": lambda at: -(np.diff(model.coefficient_matrix(at), axis=0) @ model.rows.matrix).ravel(),
    }
    theirs = optimize.minimize(
        lambda at: -np.nan_to_num(evaluate(at).value, nan=-1e9, neginf=-1e9),
        model.family.null_start(model),
        constraints=inside,
        tol=1e-10,
    )
    assert apart.loglik == approx(-theirs.fun, abs=1e-4)


def test_firth_against_logistf():
    frame = people().head(80).eval("high = (y > 2 or d == 1) * 1")
    assert "prior: firth" in oddsladder.fit(frame, "high", ["x", "d"], "binary").reason
    table = oddsladder.fit(frame, "high", ["x", "d"], "binary", prior="firth").coefficients
    for column, theirs in R["firth"].items():
        assert list(table[column][:2]) == approx(theirs, abs=1e-4), column


def test_profile_intervals_against_clm():
    table = fit_named("ordered logit", people().head(80), ["x", "d"], intervals="profile").coefficients
    for column, theirs in R["profile"].items():
        assert list(table[column][:2]) == approx(theirs, abs=2e-4), column
    with pytest.raises(Refusal, match="intervals: profile"):
        fit_named("ordered logit", intervals="profile", design=CLUSTERED)


@pytest.mark.parametrize("name", ["scale", "partial", "multinomial", "poisson hurdle", "adjacent"])
def test_profile_intervals_near_walds_on_many_rows(name):
    wald, profile = (fit_named(name, people(3_000), intervals=each).coefficients for each in ("wald", "profile"))
    for end in ("conf_low", "conf_high"):
        assert 0 < ((profile[end] - wald[end]).abs() / wald["std_error"]).max(skipna=False) < 0.2


def test_crossed_groups_are_not_fitted_as_nested_unasked():
    rng, subject, item = np.random.default_rng(0), *np.divmod(np.arange(720) // 2, 12)
    frame = pd.DataFrame({"subject": subject, "item": item, "x": rng.normal(size=720)})
    noise = frame["x"] + rng.normal(size=30)[subject] + rng.normal(size=720)
    keys = {"family": "linear", "random": {"subject": [], "item": []}}
    crossed, nested = (frame.assign(y=noise + rng.normal(size=360)[each]) for each in (item, subject * 12 + item))
    with pytest.raises(Refusal, match=r"'item'.* crossed.*`groups: nested`"):
        oddsladder.fit(crossed, "y", ["x"], **keys)
    assert oddsladder.fit(crossed, "y", ["x"], groups="nested", **keys).status != "not_estimable"
    both, alone = (oddsladder.fit(nested, "y", ["x"], **keys | each) for each in ({}, {"random": {"item": []}}))
    assert both.random["levels"][1]["shares_ids"] and not set(alone.form["parts"]) <= set(both.form["parts"])


def test_a_scale_on_a_calendar_year():
    frame = people(2_000).assign(year=lambda each: 2000 + each["group"] % 10)
    frame["centred"] = frame["year"] - frame["year"].mean()
    far, near = (fit_named("ordered logit", frame, scale=[name]) for name in ("year", "centred"))
    assert far.slopes_at == approx({"year": frame["year"].mean()}) and near.slopes_at == {}
    assert far.coefficients[["estimate", "std_error"]].to_numpy() == approx(
        near.coefficients[["estimate", "std_error"]].to_numpy(), rel=1e-5
    )


def test_a_blank_or_endless_error_has_a_status_and_a_reason():
    frame = people().head(30).assign(visits=[3, 8] + [0] * 28)
    fit = oddsladder.fit(frame, "visits", ["x"], "poisson", zeros="hurdle", design={"weight": "w"})
    assert fit.status == "boundary" and "standard error" in fit.reason
    x = np.array([-40, -39, -1, -0.5, 0.5, 1, 39, 40.0])
    frame = pd.DataFrame(
        {"x": x, "far": (np.abs(x) > 5) * 1, "y": [0, 0, 0, 1, 1, 0, 1, 1], "n": [1, 1, 50, 1, 50, 1, 1, 1]}
    )
    # The near rows make the slope so steep that the far ones say nothing about their own term.
    assert oddsladder.fit(frame, "y", ["x", "far"], "binary", design={"frequency": "n"}).status == "not_estimable"
