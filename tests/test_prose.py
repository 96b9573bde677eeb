"""Each kind of sentence, against the numbers behind it."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

import oddsladder
from helpers import fit_named, row_of
from oddsladder.report import numbers
from oddsladder.report.model_view import View
from oddsladder.report.readings import readings
from oddsladder.report.sections.parallel_lines import verdict
from oddsladder.results.files import table_bytes, write_json
from oddsladder.results.folder import Results
from simulated import people

LEVELS = ["None", "Some", "Much", "Most"]
SLOPES = {
    "up": (0.6, 0.6, 0.6),
    "top": (0, 0, 0.6),
    "bottom": (-0.7, 0, 0),
    "spread": (-0.5, 0, 0.5),
    "growing": (0.4, 0.7, 1),
    "noise": (0, 0, 0),
}


def view_of(fit, folder):
    write_json(folder / "models/m/fit.json", fit.summary)
    names = [name for name in ("coefficients", "term_tests", "parallel_lines") if name in fit.tables]
    for name in names:
        (folder / f"models/m/{name}.csv").write_bytes(table_bytes(fit._fitted.table(name), name))
    return View(Results(folder, ["m"], ["models/m/fit.json", *(f"models/m/{name}.csv" for name in names)]), "m")


def about(sentences, name):
    (sentence,) = [
        each for each in sentences if name in each.split(" goes")[0].split(" has")[0].split(" changes")[0].split(":")[0]
    ]
    return sentence


@pytest.fixture(scope="module")
def frame():
    rng = np.random.default_rng(4)
    columns = pd.DataFrame(rng.integers(2, size=(20_000, len(SLOPES))), columns=list(SLOPES))
    above = expit(columns.to_numpy() @ np.array(list(SLOPES.values())) + [2.5, -0.5, -3.5])
    return columns.assign(y=np.array(LEVELS)[(rng.random((20_000, 1)) < above).sum(axis=1)])


@pytest.mark.parametrize("link", ["logit", "probit"])
@pytest.mark.parametrize("is_reversed", [False, True])
def test_where_on_the_scale_and_in_which_direction(frame, tmp_path, link, is_reversed):
    levels = LEVELS[::-1] if is_reversed else LEVELS
    keys = {"variables": {"y": {"levels": levels}}, "link": link, "confidence": 0.999}
    fit = oddsladder.fit(frame, "y", list(SLOPES), "partial", free=["top", "bottom", "spread", "growing"], **keys)
    sentences = readings(view_of(fit, tmp_path))
    higher, lower = ("lower", "higher") if is_reversed else ("higher", "lower")
    at_top, at_bottom = ("bottom", "top") if is_reversed else ("top", "bottom")
    assert "goes with a shift in y towards “Most” (" in about(sentences, "up")
    assert (
        f"only at the {at_top} of the scale, where it goes with {higher if link == 'logit' else 'a ' + higher}"
        in about(sentences, "top (")
    )
    assert (
        f"only at the {at_bottom} of the scale, where it goes with {lower if link == 'logit' else 'a ' + lower}"
        in about(sentences, "bottom (")
    )
    assert f"highest level, “{levels[-1]}”" in about(sentences, "bottom (" if is_reversed else "top (")
    assert "changes direction" in about(sentences, "spread")
    assert "towards “Most” at every split" in about(sentences, "growing")
    assert sentences[-1].startswith("The direction is not settled for noise") and "not evidence" in sentences[-1]
    row = row_of(fit.coefficients, term="up")
    shown = [np.exp(row[key]) if link == "logit" else row[key] for key in ("estimate", "conf_low", "conf_high")]
    printed = about(sentences, "up").rsplit("(", 1)[1].replace("−", "-").strip(").").replace(",", "").split()
    assert [float(printed[at]) for at in (-6, -3, -1)] == pytest.approx(shown, abs=0.0051) and "99.9%" in printed
    text = " ".join(sentences)
    assert ("odds" in text) == (link == "logit") and "no effect" not in text and "cause" not in text


@pytest.mark.parametrize(
    ("name", "term", "words"),
    [
        ("binary logit", "x", "higher odds of y being above “1”"),
        ("multinomial", "x", "higher odds of “4” rather than “1” (relative risk ratio"),
        ("poisson plain", "x", "a higher count of visits (rate ratio"),
        ("negative_binomial hurdle", "d (", "higher odds of a zero (odds ratio"),
        ("poisson inflated", "d (", "higher odds of a structural zero"),
        ("linear", "g “c”, compared with “a”", "a lower mean of score"),
        ("scale", "d (", "a wider spread of y"),
        ("continuation", "d (", "higher odds of going beyond “3” once there"),
        ("adjacent", "d (", "higher odds of “4” rather than “3”"),
    ],
)
def test_each_family_has_its_own_words(tmp_path, name, term, words):
    assert words in about(readings(view_of(fit_named(name, people(4_000)), tmp_path)), term)


def test_terms_that_share_a_variable_are_not_read_alone(tmp_path):
    sentences = readings(view_of(fit_named("ordered logit", predictors=["x*g"]), tmp_path))
    assert len(sentences) == 2 and "interaction x × g is not settled" in sentences[0] and "read alone" in sentences[1]


def test_the_verdict(tmp_path):
    rejected = verdict(view_of(fit_named("ordered logit", people(3_000)), tmp_path / "a"))
    assert "rejects parallel lines" in rejected
    assert "do not prove it" in verdict(view_of(fit_named("ordered logit", predictors=["x"]), tmp_path / "b"))


def test_digits():
    assert [
        numbers.number(*each)
        for each in ((0.52390, 0.08), (5.153e-11, 1e-11), (398233.9, 89322), (-0.00001, 0.2), (np.nan,))
    ] == ["0.524", "5.15e−11", "398,234", "0.000", "–"]
    assert [
        numbers.ratio(*each) for each in ((0.5239, 0.08), (0.00061, 0.0002), (5e-11, 1e-11), (-4, 1), (4e5, 9e4))
    ] == ["1.69", "1.0006", "1 + 5.00e−11", "0.018", "exp(4.00e5)"]
