"""Against R (references/make.R), statsmodels and SciPy."""

import json
from pathlib import Path

import numpy as np
import pytest
from pytest import approx
from statsmodels.formula.api import negativebinomial, ols
from statsmodels.stats.anova import anova_lm

import oddsladder
from helpers import fit_named, row_of
from oddsladder.describe import independence
from oddsladder.describe.crosstabs import crosstabs, units_of
from simulated import CHOICE, MODELS, PREDICTORS, choices, people

R = json.loads((Path(__file__).parent / "references" / "r.json").read_text())
SURVEY = {"design": {"weight": "w", "strata": "region", "cluster": "group"}, "keep": ["x > -1.5"]}
NESTED = {"region": [], "group": ["x"]}


def agrees(fit, name, term="x", within=1e-6, with_error=True):
    row = row_of(fit.coefficients, term=term)
    assert fit.loglik == approx(R[name]["loglik"], abs=10 * within)
    assert row["estimate"] == approx(R[name]["x"], abs=within)
    assert not with_error or row["std_error"] == approx(R[name]["se"], abs=within)


@pytest.mark.parametrize("name", MODELS)
def test_every_family(name):
    # pscl and glmmTMB difference their Hessians. VGAM's cauchit errors are from the expected information.
    is_differenced = "inflated" in name or "hurdle" in name or "negative" in name
    agrees(fit_named(name), name, within=1e-5 if is_differenced else 1e-6, with_error="cauchit" not in name)


def test_conditional_logit_with_unequal_choice_sets():
    agrees(oddsladder.fit(choices(), "chosen", ["price"], **CHOICE), "conditional", "price")


# The peers' own optimisers stop about 1e-5 from the maximum.
@pytest.mark.parametrize("points", [1, 3, 9])
def test_quadrature(points):
    agrees(fit_named("ordered logit", random={"group": []}, points=points), f"multilevel ordered {points}", within=5e-5)


@pytest.mark.parametrize(("family", "random"), [("poisson", NESTED), ("negative_binomial", {"group": []})])
def test_multilevel_counts(family, random):
    agrees(
        oddsladder.fit(people(), "visits", PREDICTORS, family, random=random, points=1),
        f"multilevel {family}",
        within=5e-5,
    )


@pytest.mark.parametrize("method", ["ml", "reml"])
def test_linear_mixed_model(method):
    fit, theirs = fit_named("linear", random=NESTED, method=method), R[f"variances {method}"]
    agrees(fit, f"multilevel linear {method}", within=1e-5)
    assert sorted(fit.variances["estimate"]) == approx(sorted(theirs["all"]), abs=1e-4)
    regions = fit.group_effects.query("group == 'region'")
    assert [*regions["estimate"], *regions["std_error"]] == approx(theirs["region"] + theirs["spread"], abs=1e-4)


@pytest.mark.parametrize(("name", "model"), [("clustered ordered", "ordered logit"), ("clustered linear", "linear")])
def test_clustered_errors(name, model):
    agrees(fit_named(model, design={"cluster": "group", "small_sample": False}), name)


def test_survey_subpopulation():
    row = row_of(fit_named("binary logit", **SURVEY).coefficients, term="x")
    assert (row["estimate"], row["std_error"]) == approx((R["survey binary"]["x"], R["survey binary"]["se"]), abs=1e-6)


@pytest.mark.parametrize(("name", "keys"), [("survey", SURVEY), ("weights", {"design": {"weight": "w"}})])
def test_rao_scott(name, keys):
    sample = fit_named("ordered logit", **keys)._fitted.estimate.model.sample
    test, pearson, _ = crosstabs([units_of(sample, "y", ("g",), "categories", None)], None, 0)[1]
    assert [test[key] for key in ("statistic", "df", "df2", "p_value")] == approx(R["rao_scott"][name], rel=1e-6)
    assert np.isnan(pearson["statistic"]) and pearson["reason"]


def test_chi_square_tests_and_residuals():
    found, theirs = independence.association(np.array([[12.0, 5, 9], [3, 14, 0], [6, 2, 1]]), 0), R["table"]
    assert (found.tests["pearson"].p_value, found.cramers_v) == approx((theirs["p"], theirs["v"]))
    assert found.tests["likelihood_ratio"].statistic == approx(theirs["g2"])
    assert found.residuals.ravel("F") == approx(theirs["residuals"])
    assert found.tests["monte_carlo"].p_value == approx(theirs["simulated"], abs=0.0006)  # four standard errors
    small = independence.association(np.array([[7.0, 2], [1, 5]]), 0)
    assert small.tests["fisher_exact"].p_value == approx(theirs["fisher"])


@pytest.mark.parametrize(("name", "sign"), [("ordered logit", 1), ("generalized", -1), ("partial", -1)])
def test_every_cut_and_freed_slope(name, sign):
    table, theirs = fit_named(name).coefficients.fillna({"slope": ""}), R[f"thresholds {name}"]
    ours = table[table["term"].isin(["(cut)", "(intercept)"]) | (table["slope"] == "free")]
    assert len(ours) == len(theirs["estimate"]) >= 3
    ours = ours.assign(at=ours["term"].map({"x": 1, "d": 2, "g": 3}).fillna(0)).sort_values(["at", "level", "equation"])
    assert list(sign * ours["estimate"]) == approx(theirs["estimate"], abs=1e-6)
    assert list(ours["std_error"]) == approx(theirs["se"], abs=1e-6)


def test_the_search_takes_the_steps_that_r_takes():
    fit, theirs = oddsladder.fit(people(), "y", ["x", "d", "time", "w"], "partial"), R["search"]
    steps = fit.selection.query("decision == 'parallel'")
    assert (list(steps["term"]), list(steps["p_value"])) == (theirs["order"], approx(theirs["p"], abs=1e-5))
    assert fit.loglik == approx(theirs["loglik"])


def test_type_two_anova():
    ours = fit_named("linear", predictors=["g*d", "x"]).anova
    theirs = anova_lm(ols("score ~ g * d + x", people()).fit(), typ=2)
    assert sorted(ours["sum_of_squares"]) == approx(sorted(theirs["sum_sq"]))
    assert row_of(ours, term="g:d")["p_value"] == approx(theirs.loc["g:d", "PR(>F)"])


def test_brant_by_its_formula():
    from statsmodels.discrete.discrete_model import Logit

    frame = people()
    x = np.column_stack([np.ones(len(frame)), frame["x"], frame["d"]])
    fits = [Logit(frame["y"].to_numpy() > split, x).fit(disp=False, tol=1e-12) for split in (1, 2, 3)]

    def block(first, second):
        weight = fits[max(first, second)].predict() * (1 - fits[min(first, second)].predict())
        return (fits[first].cov_params() @ (x.T * weight) @ x @ fits[second].cov_params())[1:, 1:]

    contrast = np.kron([[1, -1, 0], [1, 0, -1]], np.eye(2))
    gap = contrast @ np.concatenate([each.params[1:] for each in fits])
    variance = contrast @ np.block([[block(a, b) for b in range(3)] for a in range(3)]) @ contrast.T
    ours = row_of(fit_named("ordered logit", predictors=["x", "d"]).parallel_lines, test="brant")
    assert ours["statistic"] == approx(gap @ np.linalg.solve(variance, gap), rel=1e-6)


def test_the_dispersion_and_its_error():
    frame = people()
    theirs = negativebinomial("visits ~ x + d + g", frame, exposure=frame["time"]).fit(disp=0, method="newton")
    ours = row_of(fit_named("negative_binomial plain").coefficients, term="(alpha)")
    assert (ours["estimate"], ours["std_error"]) == approx((theirs.params["alpha"], theirs.bse["alpha"]), rel=1e-5)
