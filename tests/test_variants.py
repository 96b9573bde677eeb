"""Subgroups, further outcomes and sensitivity analyses, and what `diff` says of two runs."""

import shutil

import numpy as np
import pytest
from pytest import approx
from statsmodels.formula.api import ols
from statsmodels.stats.oneway import anova_generic

import oddsladder
from helpers import command, outputs, result, rewrite, row_of, run, start
from simulated import people

BASE = "data: data.csv\noutcome: y\npredictors: [x, d, g]\nfocus: x\nreport: {exports: []}\n"
ORDERED = BASE + "models: {m: {family: ordered}}\n"


def slope(folder, variant, model="m"):
    return next(
        row for row in result(folder, f"variants/{variant}/models/{model}/coefficients.csv") if row["term"] == "x"
    )


def page(folder):
    return (folder / "reports/analysis.html").read_text(encoding="utf-8")


def test_each_variant_is_the_analysis_with_one_change(tmp_path):
    frame = people().assign(split=lambda own: own["y"].where(own.index % 2 == 0), other=lambda own: 5 - own["y"])
    frame.loc[:99, "y"] = np.nan
    variants = """\
by: g
keep: [time > 0.6]
variants:
  early: {keep: [time < 1.5]}
  weighted: {design: {weight: w}, predictors: [x]}
"""
    analysis = ORDERED.replace("outcome: y", "outcome: [y, split..other]") + variants
    run(start(tmp_path, analysis, frame))
    kept = frame[frame["time"] > 0.6]
    expected = {
        "early": oddsladder.fit(kept[kept["time"] < 1.5], "y", ["x", "d", "g"]),
        "weighted": oddsladder.fit(frame, "y", ["x"], keep="time > 0.6", design={"weight": "w"}),
        "other": oddsladder.fit(kept, "other", ["x", "d", "g"]),
        "g-b": oddsladder.fit(kept[kept["g"] == "b"], "y", ["x", "d"]),
    }
    for name, fit in expected.items():
        assert [slope(tmp_path, name)[key] for key in ("estimate", "std_error")] == approx(
            list(fit.coefficients.loc[0, ["estimate", "std_error"]])
        )
    assert {row["variant"] for row in result(tmp_path, "comparison/variants.csv")} == {
        "(main)",
        "split",
        "g-a",
        "g-c",
        *expected,
    }
    assert "The finding on x holds in both sensitivity analyses" in page(tmp_path)
    assert "a shift in other towards its lowest level" in page(tmp_path)

    before = outputs(tmp_path)
    assert run(tmp_path) == set()
    (tmp_path / "results/analysis/variants/g-b/data/codebook.csv").unlink()
    assert {job for job in run(tmp_path) if " " in job} == {
        f"variant_{step} g-b" for step in ("data", "model", "compare")
    }
    assert outputs(tmp_path) == before
    command(tmp_path, "verify", "analysis.yaml")

    rewrite(tmp_path, analysis.replace("time < 1.5", "time < 1.2").replace("by: g\n", ""))
    assert {job for job in run(tmp_path) if " " in job} == {
        f"variant_{step} early" for step in ("data", "model", "compare")
    }
    assert not (tmp_path / "results/analysis/variants/g-b").exists()


def test_a_model_with_its_own_outcome_has_its_own_rows(tmp_path):
    frame = people()
    frame.loc[:299, "y"] = np.nan
    run(start(tmp_path, BASE + "models: {m: {family: ordered}, other: {family: linear, outcome: score}}\n", frame))
    assert [result(tmp_path, f"models/{name}/fit.json")["n"] for name in ("m", "other")] == [300, 600]
    assert "300 rows more than the main sample" in page(tmp_path)


@pytest.mark.parametrize("design", [{}, {"cluster": "site"}, {"weight": "w", "strata": "region", "cluster": "site"}])
def test_that_subgroups_differ_is_the_test_of_a_full_interaction(tmp_path, design):
    frame = people(1500).assign(site=lambda own: own["group"] + 40 * (own.index % 3))
    run(start(tmp_path, BASE + f"models: {{m: {{family: binary}}}}\nby: g\ndesign: {design}\n", frame))
    joint = row_of(oddsladder.fit(frame, "y", ["x*g", "d*g"], "binary", design=design).term_tests, term="x:g")
    ours = result(tmp_path, "comparison/subgroup_tests.csv")[0]
    # With clusters alone, each subgroup has its own G / (G - 1).
    assert [ours["statistic"], ours["df"]] == approx([joint["statistic"], 2], rel=1e-3 if len(design) == 1 else 1e-6)


def test_a_subgroup_that_cannot_be_fitted_is_a_result(tmp_path):
    frame = people().assign(place=lambda own: np.where(own.index % 2, "North/East", "north_east"))
    frame.loc[frame.index[frame["y"] == 2][:3], "place"] = "Tiny"
    frame.loc[frame.index[frame["g"] != "a"][:150], "place"] = "No a"
    keys = "by: place\nvariables: {g: {reference: a}}\nprofiles: {one: {g: a}}\ndesign: {cluster: place}\n"
    run(start(tmp_path, BASE.replace("focus: x", "focus: [x, g]") + keys, frame))
    folders = {path.name for path in (tmp_path / "results/analysis/variants").iterdir()}
    assert folders >= {"place-North_East", "place-north_east-2", "place-No a"}
    counted = {
        row["term"]: row["subgroups"]
        for row in result(tmp_path, "comparison/subgroup_tests.csv")
        if row["model"] == "ordered"
    }
    assert counted == {"x": 3, "d": 3, "g": 2}  # "c against b" is not "c against a"
    assert "There is no sound estimate for place “Tiny”" in page(tmp_path)
    assert "The test takes in 2 of the 4 subgroups." in page(tmp_path)


def test_a_finding_that_does_not_hold(tmp_path):
    run(start(tmp_path, ORDERED + "variants:\n  few: {keep: [time > 1.93]}\n  turned: {variables: {x: {from: -x}}}\n"))
    assert "does not hold throughout: its direction is reversed in “turned” and is not settled in “few”" in page(
        tmp_path
    )


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ("variants: {a: {predictors: [nope]}}", "variants.a: data.csv has no column 'nope'"),
        ("variants: {a: {kep: [x > 0]}}", "variants.a: kep: unknown key"),
        ("variants: {a: {by: g}}", "belongs to the whole analysis"),
        ("by: score", "past the limit of 200"),
        ("by: y", "cannot also make the subgroups"),
    ],
)
def test_a_faulty_variant_is_refused(tmp_path, keys, words):
    assert words in command(start(tmp_path, ORDERED + keys), "check", "analysis.yaml", status=2)


def test_diff_leads_with_conclusions_and_passes_over_noise(tmp_path):
    def sample(seed, sign):
        frame = people(2000, seed)
        noise = np.random.default_rng(seed).normal(size=2000)
        frame["z"] = (
            noise - np.polyval(np.polyfit(frame["score"], noise, 1), frame["score"]) + sign * 0.004 * frame["score"]
        )
        return frame.assign(x=sign * frame["x"])

    analysis = "data: data.csv\noutcome: score\npredictors: [z]\nreport: {exports: []}\n"
    analysis += "models: {noise: {family: linear}, real: {family: linear, predictors: [x]}}\nprimary: real\n"
    run(start(tmp_path, analysis, sample(1, 1)))
    shutil.copytree(tmp_path / "results/analysis", tmp_path / "before")
    run(start(tmp_path, analysis, sample(2, -1)))
    lines = command(tmp_path, "diff", "before", "results/analysis").splitlines()
    assert (
        lines[2] == "Conclusions"
        and lines[3].startswith("  x: ")
        and "beyond noise" in lines[3]
        and "sign flipped" in lines[3]
    )
    noise = next(line for line in lines if line.startswith("  z: "))
    assert "-> -" in noise and "within noise" in noise and "flipped" not in noise


def test_what_estimates_something_else_neither_confirms_nor_reverses(tmp_path):
    variants = """\
variants:
  nominal: {models: {m: {family: multinomial, base: 4}}}
  mirrored: {variables: {y: {from: 5 - y}}}
  curved: {predictors: ["spline(x, 4)", d, g]}
  tenths: {variables: {x: {from: x * 10}}}
"""
    run(start(tmp_path, ORDERED + variants))
    text = page(tmp_path)
    assert "holds in both sensitivity analyses with a comparable estimate" in text and "reversed" not in text
    assert "In “nominal”, which estimates something else, a higher value of x goes with lower odds of “1”" in text
    assert (
        "“mirrored”, which estimates something else, a higher value of x goes with a shift in y towards its l" in text
    )
    assert "runs from" not in text

    shutil.copytree(tmp_path / "results", tmp_path / "before")
    rewrite(tmp_path, ORDERED + variants.replace("x * 10", "time"))
    run(tmp_path)
    assert "in 'tenths', x: clearly positive -> not settled" in command(tmp_path, "diff", "before", "results")


def test_linear_subgroups_are_compared_as_welch_would(tmp_path):
    frame = people(90).assign(site=np.repeat(["a", "b", "c", "tiny"], [60, 17, 10, 3]))
    analysis = "data: data.csv\noutcome: score\npredictors: [x]\nby: site\nmodels: {m: {family: linear}}\n"
    run(start(tmp_path, analysis + "report: {exports: []}", frame))
    fits = [ols("score ~ x", own).fit() for _, own in frame[:87].groupby("site")]
    sizes = np.array([fit.df_resid + 1 for fit in fits])
    means, variances = [fit.params["x"] for fit in fits], sizes * [fit.bse["x"] ** 2 for fit in fits]
    welch, (row,) = anova_generic(np.array(means), variances, sizes), result(tmp_path, "comparison/subgroup_tests.csv")
    assert (row["statistic"], row["p_value"], row["subgroups"]) == approx((welch.statistic, welch.pvalue, 3))


def test_a_variable_in_several_terms_has_one_test(tmp_path):
    run(start(tmp_path, ORDERED.replace("[x, d, g]", "[x*d]") + "by: g"))
    row = next(row for row in result(tmp_path, "comparison/subgroup_tests.csv") if row["term"] == "(all terms of x)")
    assert row["df"] == 4 and f"differs by g (χ²(4) = {row['statistic']:.2f}" in page(tmp_path)
