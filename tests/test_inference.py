"""Statuses, the search, designs and predictions."""

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from scipy import stats
from scipy.special import expit

import oddsladder
from helpers import fit_named, lead_of, row_of
from oddsladder import Refusal
from oddsladder.inference import comparison
from oddsladder.inference.prediction import effects
from oddsladder.inference.recommendation import Intent, recommendation_rows
from simulated import CHOICE, PREDICTORS, ROOT, choices, people


def recommended(fits):
    tests = {name: fit._fitted.table("parallel_lines") for name, fit in fits.items() if "parallel_lines" in fit.tables}
    summaries = {name: fit.summary for name, fit in fits.items()}
    return recommendation_rows(summaries, {}, tests, Intent(set(fits), None))[0]["model"]


def with_empty_cell():
    frame = people()
    return frame[(frame["g"] != "c") | (frame["y"] != 4)]


@pytest.mark.parametrize("family", ["generalized", "multinomial"])
def test_an_empty_cell_is_named(family):
    fit = oddsladder.fit(with_empty_cell(), "y", PREDICTORS, family)
    assert fit.status == "not_estimable"
    assert "no row with g = c has y = 4" in fit.reason
    assert fit.coefficients.empty and fit.aic is None and "not_estimable" in repr(fit)


def test_the_search_holds_what_cannot_be_freed():
    fit = oddsladder.fit(with_empty_cell(), "y", PREDICTORS, "partial")
    held = fit.selection.iloc[0]
    assert (fit.status, held["level"], held["decision"]) == ("ok", "c", "parallel")
    assert "empty cell" in held["reason"]
    assert lead_of(fit_named("ordered logit", with_empty_cell()))["test"] == "score"


@pytest.mark.parametrize("link", ["logit", "probit", "cloglog", "cauchit"])
def test_separation_by_a_combination(link):
    frame = people().eval("split = x + time > 1.2")
    fit = oddsladder.fit(frame, "split", ["x", "time", "d"], "binary", link=link)
    assert fit.status == "not_estimable"
    assert "x with time predicts" in fit.reason
    assert oddsladder.fit(frame, "split", ["x", "time", "d"], "binary", link=link, prior="cauchy").status == "ok"


@pytest.mark.parametrize("far", [1e4, 1e12])
def test_a_far_outlier_is_not_separation(far):
    frame = people()
    frame.loc[0, ["x", "y"]] = far, 4
    assert fit_named("ordered logit", frame).loglik == approx(fit_named("ordered logit", frame[1:]).loglik)


def test_counts_that_are_all_zero_in_a_level():
    assert "g = c" in fit_named("poisson plain", people().eval("visits = visits * (g != 'c')")).reason


def test_crossing_lines_give_no_negative_probability():
    rng = np.random.default_rng(3)
    x = rng.normal(size=400)
    frame = pd.DataFrame({"x": x, "y": np.where(rng.random(400) < expit(3 * x + 1), 2, rng.choice([1, 3], 400))})
    fit = oddsladder.fit(frame, "y", ["x"], "generalized", profiles={"far": {"x": -6}})
    intercepts, slopes = (
        fit.coefficients.query(f"term {sign} '(intercept)'")["estimate"].to_numpy() for sign in ("==", "!=")
    )
    crosses = intercepts[0] + slopes[0] * x < intercepts[1] + slopes[1] * x
    assert (fit.status, fit.crossing_rows) == ("crossing", crosses.sum())
    assert fit.predictions.query("profile == 'far'")["estimate"].isna().all()
    assert (fit.predict(frame)["P(2)"].isna() == crosses).all()
    tests = oddsladder.fit(frame, "y", ["x"]).parallel_lines
    assert row_of(tests, test="lr")["caution"] and row_of(tests, test="wald")["caution"]
    assert recommended({"ordered": oddsladder.fit(frame, "y", ["x"]), "generalized": fit}) == "ordered"


@pytest.mark.parametrize(
    ("family", "keys"), [("negative_binomial", {}), ("poisson", {"zeros": "inflated", "zero_predictors": []})]
)
def test_a_vanished_dispersion_or_inflation(family, keys):
    frame = people().assign(visits=lambda each: np.random.default_rng(0).binomial(6, expit(each["x"] / 2 - 0.5)))
    fit, poisson = (
        oddsladder.fit(frame, "visits", ["x"], family, **keys),
        oddsladder.fit(frame, "visits", ["x"], "poisson"),
    )
    assert fit.status == "boundary" and "vanished" in fit.reason
    assert fit.loglik == approx(poisson.loglik, abs=1e-6)
    pd.testing.assert_frame_equal(fit.coefficients[:2], poisson.coefficients, rtol=1e-4)


def test_collinear_and_constant_columns_are_left_out():
    fit = fit_named("ordered logit", people().eval("both = x + 2 * d").assign(one=1), ["x", "d", "both", "one", "g"])
    assert [(row["term"], row["reason"].split()[0]) for row in fit.omitted] == [
        ("both", "collinear"),
        ("one", "constant"),
    ]
    assert fit.loglik == approx(fit_named("ordered logit").loglik)


@pytest.mark.parametrize("select_by", ["column", "term"])
def test_the_search_and_its_frozen_line(select_by):
    fit = oddsladder.fit(people(3_000), "y", PREDICTORS, "partial", select_by=select_by)
    assert fit.free == ["d"]
    assert list(fit.selection["decision"]) == ["parallel"] * (3 if select_by == "column" else 2) + ["free"]
    frozen = oddsladder.fit(people(3_000), "y", PREDICTORS, "partial", free=fit.free)
    assert frozen.loglik == approx(fit.loglik)
    assert frozen.constraints_test == approx(fit.constraints_test)


@pytest.mark.parametrize("design", [{}, {"cluster": "group"}])
def test_draws_and_the_bootstrap_agree_on_stability(design):
    drawn, resampled = (
        oddsladder.fit(people(1_500), "y", PREDICTORS, "partial", design=design, bootstrap=count).stability
        for count in (0, 150)
    )
    assert list(drawn["share_freed"]) == approx(list(resampled["share_freed"]), abs=0.15)  # over three standard errors
    assert (set(drawn["method"]), set(resampled["method"])) == ({"draws"}, {"bootstrap"})


def test_a_design_leaves_out_what_is_not_valid():
    fit = fit_named("ordered logit", design={"cluster": "region"})
    tests = fit.parallel_lines
    assert fit.aic is None and fit.model_test["test"] == "wald"
    assert "not valid" in row_of(tests, test="lr")["reason"]
    plain = fit_named("ordered logit", design={"cluster": "region", "small_sample": False}).parallel_lines
    assert "at most 7 constraints" in row_of(plain, test="score")["reason"]
    assert row_of(tests, test="score")["reference"] == "Rao-Scott F"
    assert row_of(tests, test="brant", term="x")["p_value"] > 0


def test_a_stratum_with_one_cluster_widens_the_errors():
    frame = people().assign(stratum=lambda each: np.where(each["group"] == 0, 99, each["region"]))
    fit = fit_named("binary logit", frame, design={"strata": "stratum", "cluster": "group"})
    assert (fit.design["single_unit_strata"], fit.design["df"]) == (1, 31)
    # With a constant alone, by hand: the other strata's usual variance, and the lone cluster's squared total on top.
    is_high = frame["y"] > 1
    totals = (is_high - is_high.mean()).groupby([frame["stratum"], frame["group"]]).sum()
    usual = (totals.groupby("stratum").var() * totals.groupby("stratum").size()).sum()
    design = {"strata": "stratum", "cluster": "group"}
    error = oddsladder.fit(frame.assign(high=is_high), "high", [], "binary", design=design).coefficients["std_error"][0]
    variance = (error * len(frame) * is_high.var(ddof=0)) ** 2
    assert variance == approx(usual + totals[99].iloc[0] ** 2) and variance > usual
    with pytest.raises(Refusal, match="single cluster"):
        fit_named("binary logit", design={"strata": "group", "cluster": "group"})


def test_zero_and_negative_weights():
    frame = people()
    frame.loc[:9, "w"] = 0
    assert fit_named("binary logit", frame, design={"weight": "w"}).n == 590
    with pytest.raises(Refusal, match="negative"):
        fit_named("binary logit", frame.eval("w = w - 0.5"), design={"weight": "w"})


def test_the_score_test_keeps_its_size_under_clustering():
    rejected = []
    for seed in range(200):
        rng = np.random.default_rng(seed)
        x = rng.normal(size=(200, 2)).repeat(4, axis=0)
        noise = stats.logistic.ppf(
            stats.norm.cdf(0.9 * rng.normal(size=200).repeat(4) + 0.19**0.5 * rng.normal(size=800))
        )
        frame = pd.DataFrame(x, columns=["a", "b"]).assign(
            y=np.searchsorted([-1, 0, 1], x[:, 0] / 2 + noise), id=np.arange(800) // 4
        )
        rejected.append(
            row_of(oddsladder.fit(frame, "y", ["a", "b"], design={"cluster": "id"}).parallel_lines, test="score")[
                "p_value"
            ]
            < 0.05
        )
    assert 0.01 <= np.mean(rejected) <= 0.10  # three standard errors around 5%


def test_a_thin_middle_level_is_bootstrapped():
    frame = people()
    fit = fit_named("ordered logit", frame[(frame["y"] != 3) | (frame.index % 8 == 0)])
    tests = fit.parallel_lines
    assert lead_of(fit)["reference"] == "parametric bootstrap"
    assert "thin" in row_of(tests, test="brant")["caution"]


def test_effects_follow_interactions_logs_and_derived_variables():
    frame, derived = people(), {"c": {"from": "x - mean(x)"}, "c2": {"from": "c ^ 2"}}
    fit = oddsladder.fit(frame, "y", ["c*d", "c2", "log(time)"], variables=derived, design={"weight": "w"})
    assert list(dict.fromkeys(fit.effects["term"])) == ["c", "d", "time"]

    def mean(changed):
        return np.average(fit.predict(changed)["P(4)"], weights=frame["w"])

    for term, column in (("c", "x"), ("time", "time")):
        slope = (
            mean(frame.eval(f"{column} = {column} + 1e-5")) - mean(frame.eval(f"{column} = {column} - 1e-5"))
        ) / 2e-5
        assert row_of(fit.effects, term=term, outcome="4")["estimate"] == approx(slope, rel=1e-5)
    assert row_of(fit.effects, term="d", outcome="4")["estimate"] == approx(
        mean(frame.assign(d=1)) - mean(frame.assign(d=0))
    )


def test_a_shared_parent_is_the_one_that_moves():
    derived = {"c": {"from": "x - 1"}, "square": {"from": "x * x"}}
    fits = [
        oddsladder.fit(people(), "y", terms, variables=derived, profiles={"p": {"x": 2}})
        for terms in (["c", "square"], ["x", "x^2"])
    ]
    for name in ("effects", "predictions"):
        assert getattr(fits[0], name)["estimate"].count() >= 4
        pd.testing.assert_frame_equal(getattr(fits[0], name), getattr(fits[1], name), rtol=1e-5)


def test_profiles_stand_at_means_and_stay_within_bounds():
    frame = people()
    fit = fit_named("binary logit", profiles={"far": {"x": 9, "d": 0.25}})
    row = row_of(fit.predictions, profile="far", outcome="above 1")
    values = [9, 0.25, (frame["g"] == "b").mean(), (frame["g"] == "c").mean(), 1]
    assert row["estimate"] == approx(expit(fit.coefficients["estimate"] @ values))
    assert 0 < row["conf_low"] < row["estimate"] < row["conf_high"] < 1
    with pytest.raises(Refusal, match="no level 'z'"):
        fit_named("binary logit", profiles={"p": {"g": "z"}})


def test_predict_agrees_with_the_classification_table():
    frame, fit = people(), fit_named("partial")
    table = pd.crosstab(frame["y"].astype(str), fit.predict(frame)["most_likely"]).stack()
    assert fit.classification.set_index(["observed", "predicted"])["count"].loc[table.index].tolist() == table.tolist()
    gaps = fit.predict(frame[:2].assign(x=[np.nan, 0], g=" B"))
    assert gaps["P(1)"].isna().tolist() == [True, False] and "missing" in gaps["note"][0]
    with pytest.raises(Refusal, match="has not seen"):
        fit.predict(frame.assign(g="new"))


def test_choice_data():
    frame = choices()
    fit = oddsladder.fit(frame, "chosen", ["price"], **CHOICE)
    assert (fit.n, fit.cases) == (len(frame), 300)
    assert np.log(fit.predict(frame)["probability"][frame["chosen"] == 1]).sum() == approx(fit.loglik)
    moved = fit.effects.query("term == 'price' and alternative == 'q'").set_index("outcome")["estimate"]
    assert moved["q"] < 0 < moved.drop("q").min() and moved.sum() == approx(0, abs=1e-9)
    for value, fault in ((0, "no choice"), (1, "several choices")):
        with pytest.raises(Refusal, match=f"case 7 has {fault}"):
            oddsladder.fit(
                frame.assign(chosen=frame["chosen"].mask(frame["case"] == 7, value)), "chosen", ["price"], **CHOICE
            )


def test_a_predictor_kept_out_of_a_contrast():
    full, short = fit_named("multinomial"), fit_named("multinomial", exclude={"x": [2]})
    assert list(short.coefficients.query("term == 'x'")["equation"]) == ["3", "4"]
    (test,) = comparison.lr_test_rows({"short": short.summary, "full": full.summary})
    assert (test["df"], test["statistic"]) == approx((1, 2 * (full.loglik - short.loglik)))


def test_the_iia_test_finds_close_substitutes():
    rng, rows = np.random.default_rng(0), 6_000
    price = rng.normal(size=(rows, 3))
    noise = rng.normal(size=(rows, 2))[:, [0, 1, 1]] * 2 + rng.normal(0, 0.3, (rows, 3))
    frame = pd.DataFrame({"case": np.arange(rows).repeat(3), "option": list("pqr") * rows, "price": price.ravel()})
    frame["chosen"] = np.eye(3, dtype=int)[(noise - price).argmax(axis=1)].ravel()
    assert oddsladder.fit(frame, "chosen", ["price"], **CHOICE | {"case_predictors": []}).iia["p_value"].max() < 1e-3
    assert oddsladder.fit(choices(2_000), "chosen", ["price"], **CHOICE).iia["p_value"].min() > 0.01


def test_only_nested_models_on_the_same_rows_are_tested():
    fits = {
        name: fit_named(name).summary
        for name in ("binary logit", "ordered logit", "ordered probit", "partial", "linear")
    }
    fits["fewer rows"] = fit_named("generalized", people()[1:]).summary
    fits |= {name: fit_named(name).summary for name in ("poisson plain", "negative_binomial plain", "poisson inflated")}
    tests = {(row["smaller"], row["larger"]): row["reference"] for row in comparison.lr_test_rows(fits)}
    assert tests == {
        ("ordered logit", "partial"): "chi-square",
        ("poisson plain", "negative_binomial plain"): "chi-square mixture",
    }


def test_the_prior_shrinks_by_its_own_units():
    plain, small = (fit_named("ordered logit", people().eval(f"x = x / {unit}"), prior="cauchy") for unit in (1, 1000))
    slopes = [row_of(each.coefficients, term="x")["estimate"] for each in (fit_named("ordered logit"), plain, small)]
    assert slopes[0] > slopes[1] > slopes[2] / 1000 > 0


def test_a_fit_prints_and_computes_only_what_is_asked(monkeypatch):
    monkeypatch.setattr(effects, "effect_rows", lambda *_: pytest.fail("effects were not asked for"))
    fit = fit_named("linear", people().assign(g=lambda each: "<" + each["g"] + ">"), random={"group": []})
    assert "Multilevel linear model of score" in repr(fit) and "(residual)" in repr(fit)
    assert "&lt;b&gt;" in fit._repr_html_()


def test_a_comparison_inside_a_derived_variable():
    frame = people()
    derived = oddsladder.fit(frame, "y", ["x", "d", "both"], variables={"both": {"from": "x * (d == 1)"}})
    for name in ("effects", "predictions"):
        pd.testing.assert_frame_equal(
            getattr(derived, name), getattr(oddsladder.fit(frame, "y", ["x*d"]), name), rtol=1e-5
        )
    steps = {"high": {"from": "group >= 20"}, "bend": {"from": "(group > 20) * (group - 20)"}}
    fit = oddsladder.fit(frame, "score", ["group", "high", "bend"], "linear", variables=steps)
    slope, jump, bend, _ = fit.coefficients["estimate"]
    assert list(fit.effects["estimate"]) == approx([slope + bend * (frame["group"] > 20).mean(), jump])


def test_an_effect_that_does_not_exist_says_why():
    (effect,) = oddsladder.fit(people(), "score", ["sqrt(group)"], "linear").effects.to_dict("records")
    assert np.isnan(effect["estimate"]) and "infinitely steep" in effect["reason"]


def test_the_iia_test_when_a_refit_is_separated():
    frame = pd.DataFrame({"x": [1, 2, 3, 4, 5, 6, 1, 6, 3], "y": list("aaabbbccc")})
    assert "no estimate" in row_of(oddsladder.fit(frame, "y", ["x"], "multinomial").iia, omitted="c")["reason"]


def test_a_sandwich_that_is_rounding_error_is_blank():
    frame = people().assign(first=lambda each: each["group"] > 0)
    for small_sample, blanks in ((False, [False, True]), (True, [True, True])):
        design = {"cluster": "group", "small_sample": small_sample}
        fit = oddsladder.fit(frame, "score", ["first"], "linear", design=design)
        assert list(fit.coefficients["std_error"].isna()) == blanks


def test_new_rows_may_give_a_code_or_a_label():
    frame = people()
    fit = fit_named("ordered logit", variables={"d": {"levels": {0: "No", 1: "Yes"}}}, keep=["g != 'a'"])
    by_code = fit.predict(frame)
    pd.testing.assert_frame_equal(by_code, fit.predict(frame.assign(d=np.where(frame["d"], "yes", "No"))))
    assert (by_code["P(1)"].isna() == (frame["g"] == "a")).all()


def test_a_fraction_moves_derived_variables_whether_labelled_or_not():
    keys = {"predictors": ["x", "d", "both"], "profiles": {"p": {"d": 0.9, "x": 2}}}
    labels = ({}, {"d": {"levels": {0: "No", 1: "Yes"}}})
    plain, labelled = (fit_named("binary logit", variables=own | {"both": {"from": "d * x"}}, **keys) for own in labels)
    pd.testing.assert_frame_equal(plain.predictions, labelled.predictions)


def test_a_prior_or_a_rough_integral_decides_no_comparison():
    frame = people(3_000)
    fits = {name: fit_named(name, frame) for name in ("ordered logit", "partial")}
    assert recommended({"prior": fit_named("generalized", frame, prior="cauchy")} | fits) == "partial"
    rough, fine = (
        fit_named("binary logit", None, terms, random={"group": []}, points=n)
        for terms, n in ((["x"], 1), (["x", "d"], 15))
    )
    assert comparison.lr_test_rows({"rough": rough.summary, "fine": fine.summary}) == []


def test_sparse_cells_are_no_strong_evidence_against_parallel_lines():
    """These ratings are simulated from an ordered logit, yet a chi-square reference would all but disprove it."""
    ratings = oddsladder.read(ROOT / "examples/instructor-ratings/ratings.csv")
    test = lead_of(oddsladder.fit(ratings, "rating", ["instructor*class"]))
    assert stats.chi2.sf(test["statistic"], test["df"]) < 1e-20
    assert test["reference"] == "parametric bootstrap" and test["p_value"] > 0.01
