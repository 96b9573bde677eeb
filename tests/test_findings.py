"""The main findings, claim by claim, against the result files."""

import html
import re

import numpy as np
import pytest
from pytest import approx
from scipy.stats import false_discovery_control

import oddsladder
from helpers import SMALL, command, result, run, start
from oddsladder import cli
from oddsladder.results.verdicts import clear_among, is_clear
from simulated import people, thin

HEAD = "data: data.csv\nreport: {exports: []}\noutcome: y\n"
NUMBER = r"([+−]?[\d.]+)"


def page_of(folder):
    return html.unescape((folder / "reports/analysis.html").read_text(encoding="utf-8"))


def findings(folder, analysis, frame=None):
    assert cli.main(["run", str(start(folder, analysis, frame) / "analysis.yaml")]) == 0
    box = page_of(folder).partition('id="summary"')[2].partition("</section>")[0]
    return re.sub(r"</?\w[^>]*>", "", box), re.findall(r"<li>(.*?)</li>", box)


def agrees(printed, value):
    return float(printed.replace("−", "-")) == approx(value, abs=0.51 * 10 ** -len(printed.partition(".")[2]))


@pytest.mark.parametrize("seed", range(12))
def test_every_claim_agrees_with_its_file(tmp_path, seed):
    frame = thin(seed, rows=(200, 1_500)[seed % 2], bend=(0, 0.5, 0.5)[seed % 3])
    keys = ["", "focus: [a, c]\n", "design: {weight: w}\n", "design: {cluster: site}\nfocus: a\n"][seed % 4]
    text, bullets = findings(tmp_path, f"{HEAD}predictors: [a, b, c]\n{keys}", frame)
    (choice,) = [row for row in result(tmp_path, "comparison/recommendation.csv") if row["leads"] == "true"]
    fit, slopes, effects = (
        result(tmp_path, f"models/{choice['model']}/{name}") for name in ("fit.json", "coefficients.csv", "effects.csv")
    )
    assert f"{fit['title']} of {len(frame):,} observations" in text and fit["status"] != "crossing"
    lead = result(tmp_path, "models/ordered/parallel_lines.csv")[0]
    assert ("test rejects parallel lines" in text) == (lead["p_value"] < 0.05)
    named = re.search(r"lets (.*?) differ between splits", text)
    freed = {row["term"] for row in slopes if row["slope"] == "free"}
    assert freed == (
        set("abc" if named[1] == "every slope" else re.findall(r"\b[abc]\b", named[1])) if named else set()
    )
    assert bullets
    for bullet in bullets:
        term = re.search(r"value of (\w)", bullet)[1]
        own = [row for row in slopes if row["term"] == term]
        kind = "conf" if own[0]["searched_low"] is None else "searched"
        ratios = np.exp([[row["estimate"], row[f"{kind}_low"], row[f"{kind}_high"]] for row in own])
        printed = re.findall(rf"ratio {NUMBER} per unit, 95% CI {NUMBER} to (\d+\.\d+)", bullet.split("Unadjusted")[0])
        assert printed and all(any(all(map(agrees, each, row)) for row in ratios) for each in printed)
        assert ("no settled direction" in bullet) == all(low < 1 < high for _, low, high in ratios)
        for end in re.findall(r"towards its (\w+) level", bullet):
            assert any(low > 1 if end == "highest" else high < 1 for _, low, high in ratios)
        points = re.findall(rf"chance of “(\d)” differs by {NUMBER} percentage", bullet)
        truth = {row["outcome"]: 100 * row["estimate"] for row in effects if row["term"] == term}
        assert len(points) == 2 and all(agrees(size, truth[level]) for level, size in points)


STEPS = """predictors: [d, x, g]
design: {weight: w}
focus: d
models:
  one: {family: ordered, predictors: [d], label: Model 1}
  more: {family: ordered, predictors: [d, x, g, time]}
  own: {family: ordered, predictors: [g, x, d], label: Model 3}
  counted: {family: poisson, outcome: visits}
"""


def test_the_author_chooses_the_adjustment(tmp_path):
    text, bullets = findings(tmp_path, HEAD + STEPS)
    assert "rest on the ordered logit model “Model 3”" in text and "Adjusted for g and x:" in text
    assert "Another outcome is visits" in text and "rate ratio" in bullets[1]
    crude = result(tmp_path, "models/one/coefficients.csv")[0]["ratio"]
    assert agrees(re.search(rf"Unadjusted, on the same rows: odds ratio {NUMBER}", bullets[0])[1], crude)
    assert "rest on the ordered logit model “more”" in findings(tmp_path, f"{HEAD}primary: more\n{STEPS}")[0]


def test_a_trial_may_speak_of_effects_and_names_the_end_of_the_scale(tmp_path):
    keys = "predictors: [x]\nrandomised: x\nvariables: {y: {levels: {1: Oppose, 2: Doubt, 3: Lean, 4: Favour}}}\n"
    _, bullets = findings(tmp_path, HEAD + keys + "models: {m: {family: ordered}}\n")
    assert "leads to a shift in y towards “Favour”" in bullets[0] and "show cause" not in page_of(tmp_path)


def test_a_poisson_model_of_zero_or_one_gives_risk_ratios(tmp_path):
    analysis = HEAD + "predictors: [x]\ndesign: {robust: true}\nmodels: {m: {family: poisson}}\n"
    _, bullets = findings(tmp_path, analysis, people().eval("y = (y > 2) * 1"))
    assert "higher risk of y (risk ratio" in bullets[0] and "rate ratio" not in page_of(tmp_path)


def test_a_ladder_that_crosses_rests_on_the_uncrossed_refit(tmp_path):
    text, _ = findings(tmp_path, HEAD + "predictors: [a, b, c]\n", thin(0, bend=0.7))
    assert "rest on the uncrossed partial proportional odds model" in text
    assert result(tmp_path, "models/generalized/fit.json")["status"] == "crossing"
    assert "'partial/uncrossed'" in command(tmp_path, "predict", "analysis.yaml", "data.csv")
    assert "The results reproduce" in command(tmp_path, "verify", "analysis.yaml")


def test_a_near_tie_and_a_focus_that_disagrees(tmp_path):
    links = "models: {logit: {family: binary}, probit: {family: binary, link: probit}}\n"
    assert "near tie: the BIC of the binary" in findings(tmp_path / "tie", SMALL + links)[0]
    text, _ = findings(tmp_path / "focus", SMALL + "focus: x\n", people(3_000))
    assert "test rejects parallel lines" in text and "For x alone it does not reject them" in text


def test_descriptive_tables_follow_the_top_level_design_and_the_groups(tmp_path):
    models = "models: {w: {family: binary, design: {weight: w}}, r: {family: linear, random: {group: []}}}\n"
    run(start(tmp_path, SMALL + models))
    assert result(tmp_path, "crosstabs/tests.csv")[0]["test"] == "rao_scott"
    assert "means are weighted" not in page_of(tmp_path) and "The rows lie in 40 groups" in page_of(tmp_path)


@pytest.mark.parametrize(("keys", "words"), [("focus: z", "not a predictor"), ("primary: m", "none of the models")])
def test_names_that_are_not_there(tmp_path, keys, words):
    assert words in command(start(tmp_path, f"{SMALL}{keys}\n"), "check", "analysis.yaml", status=2)


def among_twenty(seed):
    """Only x bears on the outcome, and only on its level 7."""
    rng, frame = np.random.default_rng(seed), people(2_000)
    drawn = rng.integers(20, size=len(frame))
    return frame.assign(y=np.where(rng.random(len(frame)) < 0.1 * (frame["x"] > 0.5), 7, drawn))


def test_among_many_contrasts_chance_is_seldom_called_clear():
    plain = allowed = 0
    for seed in range(100):
        table = oddsladder.fit(among_twenty(seed), "y", ["x", "d"], "multinomial").coefficients
        rows = table.query("term == 'd'").to_dict("records")
        plain, allowed = plain + any(map(is_clear, rows)), allowed + bool(clear_among(rows, 0.95))
        real = table.query("term == 'x'")
        passing = real["equation"][false_discovery_control(real["p_value"]) < 0.05]
        assert [row["equation"] for row in clear_among(real.to_dict("records"), 0.95)] == list(passing)
    assert plain > 25 and allowed < 10


@pytest.mark.parametrize("focus", ["", "focus: [x, d]\n"])
def test_one_contrast_of_many_is_no_finding_by_chance(tmp_path, focus):
    analysis = f"{HEAD}predictors: [x, d]\n{focus}models: {{m: {{family: multinomial}}}}\n"
    _, bullets = findings(tmp_path, analysis, among_twenty(6))
    assert any(is_clear(row) for row in result(tmp_path, "models/m/coefficients.csv") if row["term"] == "d")
    assert "higher odds of “7” rather than “0”" in bullets[0] and len(bullets) == (2 if focus else 1)
    assert not focus or (
        "no settled direction (the lowest and highest of 19" in bullets[1] and "number is allowed" in bullets[1]
    )
    page = page_of(tmp_path)
    assert "The direction is not settled for d. Not every interval covers 1" in page and "Benjamini, Y." in page
    assert "largest clear difference is for d" not in page


def test_every_sentence_holds_many_slopes_to_one_standard(tmp_path):
    analysis = f"{HEAD}predictors: [d]\nmodels: {{m: {{family: multinomial}}}}\n"
    plain = oddsladder.fit(among_twenty(6), "y", ["d"], "multinomial").coefficients.query("term == 'd'")
    (level,) = plain.query("p_value < 0.05")["equation"]
    variant = f"variants: {{few: {{keep: [y == 0 or y == {level} or y == 19]}}}}\n"
    text, bullets = findings(tmp_path / "first", analysis + variant, among_twenty(6))
    assert "No predictor's direction is settled by these data. Not every interval covers 1" in text
    assert not any("is clear in" in each for each in bullets) and "“clear” allows for their number" in text
    findings(tmp_path / "second", analysis, among_twenty(0))
    assert "clear" not in command(tmp_path, "diff", "second/results/analysis", "first/results/analysis")
