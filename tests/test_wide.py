"""The short cuts that wide problems take, each against the long way round; and what their reports leave out."""

import html
import re
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from scipy.special import expit, softmax
from scipy.stats import chi2

import oddsladder
from helpers import command, fit_named, outputs, result, row_of, run, start
from oddsladder.engine.likelihood import Likelihood, likelihood_of
from oddsladder.engine.solve import solve
from oddsladder.inference.prediction.derived import movers
from oddsladder.inference.prediction.effects import Averaged, average_effects, moves_of
from simulated import MODELS, people


def wide(rows=1_500, columns=45, seed=0):
    """The slope of x0 is not parallel, and x1 has the largest."""
    rng = np.random.default_rng(seed)
    x = np.c_[rng.uniform(-1, 1, (rows, 5)), rng.random((rows, columns - 5)) < 0.4].round(3)
    index = x @ np.append([0, 1.5], rng.normal(0, 0.15, columns - 2))
    above = expit(index[:, None] + np.outer(x[:, 0], [-0.6, 0, 0.6]) - [-1.5, 0, 1.5])
    return pd.DataFrame(x).add_prefix("x").assign(y=(rng.random((rows, 1)) < above).sum(axis=1))


def towns(rows=4_000, levels=70):
    frame, rng = wide(rows, 6), np.random.default_rng(1)
    return frame.assign(town=[f"t{each:02}" for each in rng.integers(levels, size=rows)])


def brands(cases=600, options=24):
    rng = np.random.default_rng(2)
    frame = pd.DataFrame(
        {"case": np.arange(cases).repeat(options), "brand": [f"b{at:02}" for at in range(options)] * cases}
    )
    frame["price"], frame["offer"] = rng.normal(size=len(frame)).round(3), rng.integers(2, size=len(frame))
    frame["income"], frame["w"] = (
        rng.normal(size=cases).round(3).repeat(options),
        rng.integers(1, 3, cases).repeat(options),
    )
    utility = (-frame["price"] + 0.5 * frame["offer"] + rng.gumbel(size=len(frame))).groupby(frame["case"])
    return frame.assign(y=(utility.rank(ascending=False) == 1).astype(int))


BRANDS = {"family": "conditional", "case": "case", "alternative": "brand"}


def fit_all(frame, family, **keys):
    return oddsladder.fit(frame, "y", [name for name in frame if name != "y"], family, **keys)


@pytest.mark.parametrize("frame", [wide(), towns(levels=40)], ids=["predictors", "levels"])
def test_the_search_takes_the_path_of_fits_from_scratch(frame):
    found = fit_all(frame, "partial")
    model = found._fitted.estimate.model
    free, path = list(model.slopes), []
    while free:
        each = model.freeing(free)
        solution = solve(each)
        covariance, p_values = np.linalg.inv(solution.information), []
        for column in free:
            contrast = np.diff(np.eye(each.size)[each.slots[:, column]], axis=0)
            gap = contrast @ solution.theta
            p_values.append(chi2.sf(gap @ np.linalg.solve(contrast @ covariance @ contrast.T, gap), 2))
        if max(p_values) < 0.05:
            break
        path.append((model.columns[free.pop(int(np.argmax(p_values)))], max(p_values)))
    steps = found.selection.query("decision == 'parallel'")
    assert len(path) > 30 and model.free == free
    assert [*zip(steps["term"], steps["level"], strict=True)] == [(column.name, column.level) for column, _ in path]
    assert steps["p_value"].tolist() == approx([p_value for _, p_value in path], abs=1e-6)


@pytest.mark.parametrize(
    ("frame", "names", "keys"),
    [
        (wide(), [f"x{at}" for at in range(45)], {}),
        (people(1_500), ["x", "d", "g"], {"random": {"group": []}, "points": 7}),
    ],
    ids=["wide", "multilevel"],
)
def test_likelihood_ratios_are_those_of_whole_fits(frame, names, keys):
    ordered = oddsladder.fit(frame, "y", names, **keys)
    for name in names[:3]:
        freed = oddsladder.fit(frame, "y", names, "partial", free=[name], **keys)
        found = row_of(ordered.parallel_lines, test="lr", term=name)["statistic"]
        assert found == approx(2 * (freed.loglik - ordered.loglik), abs=2e-6)


@pytest.mark.parametrize("name", ["generalized", "continuation", "scale"])
def test_the_outer_product_is_that_of_the_rows_scores(name):
    fitted = fit_named(name, design={"frequency": "n"})._fitted.estimate
    likelihood, weights = Likelihood(fitted.model), fitted.model.design.weights
    expected = sum((scores * weights[rows]) @ scores.T for rows, scores in likelihood.scores(fitted.theta))
    assert likelihood.evaluate(fitted.theta, "outer").information == approx(expected)


def test_a_large_factors_sparse_runs_lose_nothing():
    fitted = fit_all(towns(8_000, 150), "ordered")._fitted.estimate
    rows = fitted.model.rows
    shuffled = rows.recoded(rows.codes[order := np.random.default_rng(0).permutation(len(rows))], order)
    assert max(len(run.matrix) for run in rows.runs) < 100 < min(len(run.matrix) for run in shuffled.runs)
    sparse, dense = (Likelihood(fitted.model, each).evaluate(fitted.theta + 0.01) for each in (rows, shuffled))
    assert sparse.gradient == approx(dense.gradient) and sparse.information == approx(dense.information)


@pytest.mark.parametrize("family", ["conditional", "multinomial", "adjacent"])
def test_many_levels_together_are_the_levels_one_by_one(family):
    if family == "conditional":
        frame = brands().query("y == 1 or (case + offer) % 5 > 0")
        fit = oddsladder.fit(
            frame, "y", ["price", "offer"], **BRANDS, case_predictors=["income"], design={"frequency": "w"}
        )
    else:
        frame = people().assign(y=lambda rows: pd.qcut(rows["score"], 8, labels=False))
        fit = oddsladder.fit(frame, "y", ["x", "d"], family, **({"free": ["d"]} if family == "adjacent" else {}))
    model, theta = fit._fitted.estimate.model, fit._fitted.estimate.theta + 0.05
    quick, plain = likelihood_of(model).evaluate(theta), Likelihood(model).evaluate(theta)
    assert quick.value == approx(plain.value) and quick.gradient == approx(plain.gradient)
    assert quick.information == approx(plain.information, abs=1e-9)


@pytest.mark.parametrize("name", MODELS)
def test_effects_taken_together_are_those_taken_one_by_one(name):
    frame = people().assign(
        sex=lambda rows: np.where(rows.index % 3, "f", "m"), e=lambda rows: 1 - rows["d"] * (rows.index % 2)
    )
    fitted = fit_named(name, frame, ["x", "d", "g", "sex", "e"], design={"weight": "w"})._fitted.estimate
    moves = [move for each in movers(fitted.model) for move in moves_of(fitted.model, each)]
    together, apart = (average_effects(moves, "", rows, fitted) for rows in (None, Averaged.sample))
    assert together.values == approx(apart.values, abs=1e-9) and together.jacobian == approx(apart.jacobian, abs=1e-8)


def test_effects_and_curves_of_many_alternatives():
    frame = brands()
    fit = oddsladder.fit(frame, "y", ["price", "offer"], **BRANDS)
    estimate, slopes = fit._fitted.estimate, fit.coefficients.set_index("term")["estimate"]
    constants = np.append(0, slopes.drop(["price", "offer"]))
    price, offer = (frame[name].to_numpy().reshape(600, 24) for name in ("price", "offer"))
    shares = [
        softmax(constants + slopes["price"] * price + slopes["offer"] * np.where(np.arange(24) == 5, on, offer), axis=1)
        for on in (0, 1)
    ]
    found = fit.effects.query("term == 'offer' and alternative == 'b05'")
    assert len(fit.effects) == 2 * 24 * 24 and found["estimate"].tolist() == approx(
        (shares[1] - shares[0]).mean(axis=0)
    )
    effect = partial(average_effects, moves_of(estimate.model, "offer")[5:6], "", None)
    step = np.random.default_rng(0).normal(0, 1e-6, len(estimate.theta))
    moved = effect(replace(estimate, solution=replace(estimate.solution, theta=estimate.theta + step)))
    assert moved.values - effect(estimate).values == approx(effect(estimate).jacobian @ step, rel=1e-3)
    assert (fit.curves["outcome"] == fit.curves["alternative"]).all() and fit.curves["alternative"].nunique() == 24


def test_a_fit_that_starts_from_some_of_many_groups_ends_where_a_plain_one_does():
    rng, group = np.random.default_rng(4), np.arange(16_000) // 4
    frame = pd.DataFrame({"x": rng.normal(size=16_000), "group": group})
    frame["y"] = (frame["x"] + rng.normal(0, 1, 4_000)[group] + rng.logistic(size=16_000) > 0).astype(int)
    fitted = oddsladder.fit(frame, "y", ["x"], "binary", random={"group": []}, points=1)._fitted.estimate
    plain = solve(fitted.model, [np.array([0, 0.5, 0.5])], 1)
    assert fitted.theta == approx(plain.theta, abs=1e-6) and fitted.solution.loglik == approx(plain.loglik, abs=1e-6)


@pytest.mark.parametrize("level", ["t00", "t33"])
def test_only_the_level_that_separates_is_blamed(level):
    frame = towns(600, 60)
    frame["y"] = frame["y"].mask(frame["town"] == level, 3)
    assert (pd.crosstab(frame["town"], frame["y"]) == 0).any(axis=1).sum() > 5
    assert re.findall(r"town = (\w+)", fit_all(frame, "ordered").reason) == [level]


def page_of(folder):
    page = (folder / "reports/analysis.html").read_text(encoding="utf-8")
    return html.unescape(re.sub(r"<[^>]+>", " ", page)), page


def test_a_wide_report_shows_the_focus_and_the_clearest_and_says_so(tmp_path):
    names = [f"x{at}" for at in range(90)]
    analysis = f"data: data.csv\noutcome: y\npredictors: {names}\nfocus: [x89]\nreport: {{exports: [latex]}}\n"
    run(start(tmp_path, analysis + "models: {ordered: {family: ordered}, partial: {family: partial}}", wide(2_500, 90)))
    text, _ = page_of(tmp_path)
    assert "90 slopes, 30 are shown, taking first the focus, then up to 10 that differ between splits" in text
    assert "Of 90 such tests, about 4 would reject by chance" in text and "leaves out 70 crosstabs" in text
    tables = (tmp_path / "reports/analysis-tables.tex").read_text(encoding="utf-8").split(r"\caption")
    table = next(each for each in tables if "Ordered logit model of y" in each)
    shown, rows = (
        re.findall(r"^(?:\{\})?(x\d+) &", table, re.MULTILINE),
        result(tmp_path, "models/ordered/coefficients.csv"),
    )
    ranked = sorted((row for row in rows if row["term"] in names[:-1]), key=lambda row: row["p_value"])
    assert set(shown) == {"x89", *(row["term"] for row in ranked[:29])} and "Being picked so" in table
    assert len(ranked) == 89 and len(result(tmp_path, "models/partial/effects.csv")) == 90 * 4
    # A second process took some of the jobs, and one core alone gives the same bytes.
    together = outputs(tmp_path)
    command(tmp_path, "run", "analysis.yaml", "--cores", "1", "--forceall")
    assert outputs(tmp_path) == together


def test_a_large_factor_does_not_crowd_out_the_other_predictors(tmp_path):
    analysis = "data: data.csv\noutcome: y\npredictors: [x0..x5, town]\nmodels: {m: {family: binary}}\n"
    run(start(tmp_path, analysis + "report: {exports: []}", towns()))
    text, page = page_of(tmp_path)
    table = re.search(r"Binary logit model of y.*?</table>", page, re.DOTALL)[0]
    assert "75 slopes, 21 are shown" in text and len(set(re.findall(r">(x\d)<", table))) == 6


def test_many_alternatives_and_many_models_in_a_report(tmp_path):
    analysis = f"data: data.csv\noutcome: y\npredictors: [price, offer]\nmodels: {{m: {BRANDS}}}\n"
    run(start(tmp_path, analysis + "report: {exports: []}", frame := brands()))
    text, page = page_of(tmp_path)
    table = re.search(r"Predicted probabilities of the chosen brand: .*?</table>", page, re.DOTALL)[0]
    counts = frame.groupby("brand")["y"].sum()
    assert "Of the 24 alternatives, 8 are shown, the commonest" in text
    assert sorted(counts[re.findall(r">(b\d\d)<", table)]) == sorted(counts.nlargest(8))
    models = {f"m{at}": {"family": "binary", "predictors": [f"x{at}"]} for at in range(21)}
    models["curved"] = {"family": "binary", "predictors": ["spline(x2, 3)"]}
    analysis = f"data: data.csv\noutcome: y\npredictors: [x1]\nmodels: {models}\nreport: {{exports: []}}\n"
    run(start(many := tmp_path / "many", analysis, wide(500)))
    figures = {file.stem.split("-")[0] for file in (many / "results/analysis/figures").glob("*.svg")}
    assert figures == {"m1", "curved"} and page_of(many)[0].count("Binary logit model") > 21


def tables_of(folder, frame, keys):
    """Each table's markup, by its caption."""
    run(start(folder, f"data: data.csv\noutcome: y\n{keys}\nreport: {{exports: []}}", frame))
    found = re.findall(r'<p class="caption".*?class="sources"', page_of(folder)[1], re.DOTALL)
    return lambda caption: next(each for each in found if caption in each)


def test_freed_slopes_do_not_crowd_out_the_clearest_and_terms_stay_whole(tmp_path):
    names = [f"x{at}" for at in range(70)]
    models = {
        "freed": {"family": "partial", "free": names[30:]},
        "shaped": {"family": "binary", "predictors": ["x1*x60", "x2", "x2^2", *names[5:60], *names[61:]]},
    }
    frame = wide(6_000, 70)
    frame["x2"] = (frame["x2"] + frame["y"] / 4).round(3)
    table = tables_of(tmp_path, frame, f"predictors: {names}\nmodels: {models}")
    assert ">x1<" in table("Partial proportional odds model of y")
    assert all(f">{term}<" in table("Binary logit model of y") for term in ("x1", "x60", "x1 × x60", "x2", "x2^2"))
    assert "its tables may leave out what is said here. All of it is in models/" in page_of(tmp_path)[0]


def test_a_large_factors_interaction_shows_the_same_levels_and_a_focus_all_of_them(tmp_path):
    keys = "predictors: [town*x0]\nmodels: {m: {family: binary}}"
    table = tables_of(tmp_path / "interaction", towns(levels=45), keys)
    shown = re.findall(r">(t\d\d)<", table("Binary logit model of y"))
    assert shown[0] == "t00" and len(shown) == 31 and shown[1:16] == shown[16:]
    assert "are shown" not in table("Wald tests of whole terms")
    table = tables_of(tmp_path / "focus", towns(), "predictors: [town, x0]\nfocus: town\nmodels: {m: {family: binary}}")
    assert len(re.findall(r">(t\d\d)<", table("Binary logit model of y"))) == 70


def test_many_levels_show_the_first_and_last_split_and_whole_tables_are_not_marked(tmp_path):
    frame = people(4_000).assign(y=lambda rows: pd.qcut(rows["score"], 25, labels=False) + 1)
    keys = "predictors: [x, d]\nvariables: {y: {type: categorical}}\n"
    table = tables_of(tmp_path, frame, keys + "models: {o: {family: ordered}, p: {family: partial, free: [d]}}")
    splits = re.findall(r"Above “(\d+)", table("Partial proportional odds model of y"))
    assert (splits[0], splits[-1]) == ("1", "24") and "8 are shown" in table("Partial proportional odds model of y")
    assert "are shown" not in table("Ordered logit model of y")
