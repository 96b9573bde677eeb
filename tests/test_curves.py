"""Splines, trends, pairs of levels, and effects within the levels of another variable."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from pytest import approx

import oddsladder
from helpers import row_of, run, start
from oddsladder import Refusal
from simulated import people


def test_a_spline_spans_the_natural_cubic_splines_on_its_knots():
    frame = people()
    knots = frame["x"].quantile([0.05, 0.35, 0.65, 0.95]).to_numpy()
    fit = oddsladder.fit(frame, "score", ["spline(x", "4)", "d"], "linear")  # as YAML splits it
    assert fit.terms[0]["knots"] == [approx(list(knots))]
    curved = smf.ols(
        "score ~ cr(x, knots=knots[1:-1], lower_bound=knots[0], upper_bound=knots[-1]) + d - 1", frame
    ).fit()
    assert list(fit.predict(frame)["mean"]) == approx(list(curved.fittedvalues))
    statistic, p_value, df = curved.compare_f_test(smf.ols("score ~ x + d", frame).fit())
    assert list(row_of(fit.shape_tests, term="x")[["statistic", "df", "p_value"]]) == approx([statistic, df, p_value])
    assert list(fit.effects["term"]) == ["x", "d"] and fit.coefficients["ratio"].isna().all()


def test_knots_count_a_frequency_as_repeated_rows():
    frame = people()
    weighted = oddsladder.fit(frame, "y", ["spline(x, 5)"], design={"frequency": "n"})
    assert weighted.loglik == approx(
        oddsladder.fit(frame.loc[frame.index.repeat(frame["n"])], "y", ["spline(x, 5)"]).loglik
    )


def test_a_spline_is_freed_and_searched_whole():
    named = oddsladder.fit(people(), "y", ["spline(x, 4)", "d"], "partial", free="x")
    assert named.free == ["spline(x, 4)"]
    has_ratio = named.coefficients.groupby("term")["ratio"].count()
    assert has_ratio["spline(x, 4)"] == 0 < has_ratio["d"]
    searched = oddsladder.fit(people(), "y", ["spline(x, 4)*g", "d"], "partial").selection
    assert list(searched[searched["term"].str.startswith("spline")]["df"]) == [6] * 3


@pytest.mark.parametrize("term", ["spline(x)", "spline(x, 2)", "spline(x, [1, 0, 2])", "spline(d, 4)", "spline(g, 3)"])
def test_a_spline_that_cannot_be_made(term):
    with pytest.raises(Refusal):
        oddsladder.fit(people(), "y", [term])


@pytest.mark.parametrize(
    ("predictors", "keys"), [(["x", "x^2"], {}), (["c", "c2"], {"c": {"from": "x - 1"}, "c2": {"from": "c^2"}})]
)
def test_a_power_has_a_test_of_linearity(predictors, keys):
    fit = oddsladder.fit(people(), "y", predictors, variables=keys)
    assert fit.shape_tests["statistic"].item() == approx(fit.coefficients["statistic"][1] ** 2)


def test_trend_and_pairs_are_the_usual_contrasts():
    frame = people().assign(band=lambda own: pd.qcut(own["x"], 4, labels=list("pqrs")))
    fit = oddsladder.fit(frame, "score", ["band", "g"], "linear")
    linear = smf.ols("score ~ C(band, Poly) + g", frame).fit().tvalues["C(band, Poly).Linear"]
    assert list(fit.shape_tests["term"]) == ["band"] and fit.shape_tests["statistic"].item() == approx(linear**2)
    pairs = smf.ols("score ~ band + g", frame).fit().t_test_pairwise("band", "bonferroni").result_frame
    ours = fit.pairwise[fit.pairwise["term"] == "band"]
    assert list(ours["estimate"]) == approx(list(pairs["coef"])) and list(ours["p_bonferroni"]) == approx(
        list(pairs["pvalue-bonferroni"])
    )


def test_effects_within_levels_are_differences_of_predictions():
    frame = people()
    fit = oddsladder.fit(frame, "y", ["d*g", "d*x"], design={"weight": "w"})

    def change(rows):
        return np.average(
            fit.predict(rows.assign(d=1))["P(4)"] - fit.predict(rows.assign(d=0))["P(4)"], weights=rows["w"]
        )

    own = fit.effects_by[(fit.effects_by["term"] == "d") & (fit.effects_by["outcome"] == "4")]
    assert list(own[own["by"] == "g"]["estimate"]) == approx([change(rows) for _, rows in frame.groupby("g")])
    at = own[own["by"] == "x"]
    assert list(at["estimate"]) == approx([change(frame.assign(x=float(value))) for value in at["by_level"]])
    assert set(zip(fit.effects_by["term"], fit.effects_by["by"], strict=True)) == {
        ("d", "g"),
        ("g", "d"),
        ("d", "x"),
        ("x", "d"),
    }


def test_in_a_linear_model_the_test_of_their_difference_is_the_interactions():
    fit = oddsladder.fit(people(), "score", ["d*g"], "linear")
    assert row_of(fit.effect_tests, term="d")["statistic"] == approx(row_of(fit.term_tests, term="d:g")["statistic"])


def test_an_empty_cell_has_no_effect_of_its_own():
    frame = people().query("not (g == 'c' and d == 1)")
    effects = oddsladder.fit(frame, "y", ["d*g"]).effects_by
    assert list(effects.query("term == 'd' and outcome == '1'")["estimate"].isna()) == [False, False, True]


def test_the_findings_tell_opposite_effects_apart(tmp_path):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"faith": rng.integers(2, size=3000), "country": rng.choice(["Here", "There"], 3000)})
    frame["y"] = (frame["faith"] * np.where(frame["country"] == "Here", -1, 1) + rng.logistic(size=3000) > 0) * 1
    run(
        start(
            tmp_path,
            "data: data.csv\noutcome: y\npredictors: [faith*country]\nfocus: faith\nreport: {exports: []}\n",
            frame,
        )
    )
    findings = (tmp_path / "reports/analysis.html").read_text(encoding="utf-8").split('id="data"')[0]
    gaps = 100 * frame.groupby(["country", "faith"])["y"].mean().unstack().diff(axis=1)[1]
    assert f"by −{-gaps['Here']:.1f} percentage points" in findings and f"and +{gaps['There']:.1f} (" in findings
    assert "These differ" in findings and list((tmp_path / "results/analysis/figures").glob("*interaction*"))
