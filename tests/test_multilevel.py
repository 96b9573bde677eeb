"""Recovery where there is no outside reference, boundaries, and what is refused."""

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from scipy import integrate, stats
from scipy.special import expit

import oddsladder
from helpers import fit_named, row_of
from oddsladder import Refusal
from simulated import CHOICE, PREDICTORS, people


def recovers(table, truth):
    assert (table["std_error"] < 0.25).all(), table
    assert (np.abs(table["estimate"] - truth) < 3.5 * table["std_error"]).all(), table


def test_free_slopes_with_nested_effects():
    rng, inner = np.random.default_rng(1), np.arange(6_000) // 12
    x, d = rng.normal(size=6_000), rng.integers(2, size=6_000)
    index = 0.6 * x + rng.normal(0, 0.6, 100)[inner // 5] + rng.normal(0, 0.8, 500)[inner]
    y = (rng.random((6_000, 1)) < expit(index[:, None] + np.outer(d, [-0.4, 0.5]) + [1.2, -1.2])).sum(axis=1)
    frame = pd.DataFrame({"x": x, "d": d, "y": y, "school": inner // 5, "class": inner % 5})
    fit = oddsladder.fit(frame, "y", ["x", "d"], "partial", random={"school": [], "class": []})
    assert fit.free == ["d"] and [level["groups"] for level in fit.random["levels"]] == [100, 500]
    recovers(fit.coefficients, [0.6, -0.4, 1.2, 0.6, 0.5, -1.2])
    recovers(fit.variances, [0.36, 0.64])
    school, own = fit.variances["estimate"]
    assert row_of(fit.partition, group="class", measure="icc")["estimate"] == approx(
        (school + own) / (school + own + np.pi**2 / 3)
    )


def test_four_levels_of_counts_with_a_slope():
    rng, inner = np.random.default_rng(2), np.arange(6_000) // 5
    x, middle = rng.normal(size=6_000), rng.multivariate_normal([0, 0], [[0.16, 0.04], [0.04, 0.09]], 300)[inner // 4]
    index = (
        0.5
        + (0.3 + middle[:, 1]) * x
        + middle[:, 0]
        + rng.normal(0, 0.3, 60)[inner // 20]
        + rng.normal(0, 0.3, 1_200)[inner]
    )
    frame = pd.DataFrame({"x": x, "y": rng.poisson(np.exp(index)), "a": inner // 20, "b": inner // 4, "c": inner})
    fit = oddsladder.fit(frame, "y", ["x"], "poisson", random={"a": [], "b": ["x"], "c": []}, points=3)
    recovers(fit.coefficients, [0.3, 0.5])
    recovers(fit.variances, [0.09, 0.16, 0.09, 0.04, 0.09])


@pytest.mark.parametrize("family", ["multinomial", "conditional"])
def test_correlated_intercepts_across_contrasts(family):
    rng, person = np.random.default_rng(3), np.arange(4_000) // 10
    price = rng.normal(size=(4_000, 3)) * (family == "conditional")
    own = np.column_stack([np.zeros(400), rng.multivariate_normal([0.3, -0.2], [[1.0, 0.5], [0.5, 0.8]], 400)])
    y = (own[person] - price + rng.gumbel(size=(4_000, 3))).argmax(axis=1)
    if family == "multinomial":
        fit = oddsladder.fit(pd.DataFrame({"y": y, "person": person}), "y", [], family, random={"person": []})
    else:
        columns = {"case": np.arange(4_000).repeat(3), "option": list("pqr") * 4_000, "person": person.repeat(3)}
        frame = pd.DataFrame(columns).assign(price=price.ravel(), y=np.eye(3)[y].ravel())
        fit = oddsladder.fit(frame, "y", ["price"], **CHOICE | {"case_predictors": []}, random={"person": []})
    recovers(fit.coefficients, [-1.0] * (family == "conditional") + [0.3, -0.2])
    recovers(fit.variances, [1.0, 0.8, 0.5])


def test_the_likelihood_and_averaged_probabilities_are_the_integrals():
    frame = people()
    fit = oddsladder.fit(frame, "y", ["x"], "binary", random={"group": []}, profiles={"p": {"x": 1}})
    (slope, intercept), spread = fit.coefficients["estimate"], np.sqrt(fit.variances["estimate"][0])

    def over_groups(function):
        return integrate.quad(lambda u: function(u) * stats.norm.pdf(u, scale=spread), -8, 8, epsabs=0)[0]

    def likelihood(rows):
        return over_groups(
            lambda u: stats.bernoulli.pmf(rows["y"] > 1, expit(intercept + slope * rows["x"] + u)).prod()
        )

    assert fit.loglik == approx(
        sum(np.log(likelihood(rows)) for _, rows in frame.groupby("group")), abs=2e-3
    )  # the stated rule
    predicted = fit.predictions.query("profile == 'p' and outcome == 'above 1'").set_index("groups")["estimate"]
    assert predicted["median group"] == approx(expit(intercept + slope))
    assert predicted["averaged over groups"] == approx(over_groups(lambda u: expit(intercept + slope + u)), abs=1e-6)


def test_more_points_than_the_default_change_no_printed_digit():
    default, many = (fit_named("ordered logit", random={"group": ["x"]}, **keys) for keys in ({}, {"points": 31}))
    assert default.random["settled"] and default.random["method"] == "quadrature"
    assert list(default.coefficients["estimate"]) == approx(list(many.coefficients["estimate"]), abs=3e-4)


@pytest.mark.parametrize("name", ["ordered logit", "linear", "poisson plain"])
def test_a_zero_variance_leaves_the_rest_intact(name):
    frame = pd.concat([people(150).assign(copy=copy) for copy in range(4)])
    fit, pooled = fit_named(name, frame, random={"copy": []}), fit_named(name, frame)
    assert (fit.status, fit.variances["estimate"][0], fit.level_tests["p_value"][0]) == ("boundary", 0, 1)
    pd.testing.assert_series_equal(fit.coefficients["std_error"], pooled.coefficients["std_error"], rtol=1e-4)


def test_a_level_is_tested_with_the_mixture():
    fit = fit_named("binary logit", random={"group": []})
    statistic = 2 * (fit.loglik - fit_named("binary logit").loglik)
    assert fit.level_tests["p_value"][0] == approx(stats.chi2.sf(statistic, 1) / 2)


def test_parallel_lines_keep_the_random_effects():
    ordered, general = (fit_named(name, random={"group": []}, points=7) for name in ("ordered logit", "generalized"))
    tests = ordered.parallel_lines.query("term == '(all)'").set_index("test")
    assert tests.loc["lr", "statistic"] == approx(2 * (general.loglik - ordered.loglik), abs=1e-4)
    assert tests.loc["score", "statistic"] == approx(tests.loc["lr", "statistic"], rel=0.15)
    assert "random effects" in tests.loc["brant", "reason"]


@pytest.mark.parametrize("name", ["ordered logit", "linear"])
def test_clustering_on_the_outermost_level(name):
    frame = people(4_000).assign(group=lambda each: each["group"] * 10 + each.index % 10)
    plain, clustered = (
        fit_named(name, frame, ["d", "g"], random={"group": []}, design=design) for design in ({}, {"cluster": "group"})
    )
    assert list(clustered.coefficients["estimate"]) == approx(list(plain.coefficients["estimate"]))
    ratios = clustered.coefficients["std_error"] / plain.coefficients["std_error"]
    assert ratios.between(0.85, 1.15).all() and (ratios != 1).all()


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ({"design": {"weight": "w"}}, "weight for each level"),
        ({"design": {"cluster": "region"}}, "scores only for the groups"),
        ({"design": {"robust": True}}, "independent"),
        ({"random": {"group": [], "region": []}}, "outermost one first"),
        ({"prior": "cauchy"}, "cannot be combined"),
    ],
)
def test_refusals(keys, words):
    with pytest.raises(Refusal, match=words):
        oddsladder.fit(people(), "y", PREDICTORS, **{"random": {"group": []}} | keys)
