"""Exact derivatives against numerical ones."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from pytest import approx

import oddsladder
from helpers import fit_named
from oddsladder.engine.likelihood import Likelihood
from oddsladder.engine.multilevel.curvature import information_by_formula
from oddsladder.engine.multilevel.marginal import Marginal
from oddsladder.engine.newton import differenced_information
from oddsladder.engine.objective import objective_of
from oddsladder.families.counts.likelihood import _large_rising
from oddsladder.families.linear.mixed import LinearMixed
from oddsladder.inference.prediction.effects import effect_rows
from oddsladder.inference.prediction.profiles import profile_rows
from oddsladder.inference.variance.estimator import Linearised
from simulated import CHOICE, MODELS, choices, designed, people


def numerical(function, theta, step=1e-5):
    return np.array(
        [(function(theta + move) - function(theta - move)) / (2 * step) for move in step * np.eye(len(theta))]
    )


def nearby(theta):
    return theta + np.random.default_rng(0).normal(0, 0.02, len(theta))


def estimate_of(name, **keys):
    fit = (
        oddsladder.fit(choices(), "chosen", ["price"], **CHOICE | keys)
        if name == "conditional"
        else fit_named(name, **keys)
    )
    return fit._fitted.estimate


@pytest.mark.parametrize("name", [*MODELS, "conditional", "prior"])
def test_gradient_and_information(name):
    fitted = estimate_of("ordered logit", prior="cauchy") if name == "prior" else estimate_of(name)
    evaluate = objective_of(fitted.model) if name == "prior" else Likelihood(fitted.model).evaluate
    point = evaluate(theta := nearby(fitted.theta))
    assert point.gradient == approx(numerical(lambda each: evaluate(each).value, theta), abs=1e-5)
    assert point.information == approx(-numerical(lambda each: evaluate(each).gradient, theta), abs=1e-4)


@pytest.mark.parametrize(
    ("name", "random", "points"),
    [
        ("ordered probit", {"region": ["d"], "group": ["x"]}, 1),
        ("generalized", {"region": [], "group": ["x"]}, 2),
        ("binary logit", {"region": [], "group": [], "d": []}, 3),
        ("multinomial", {"group": []}, 2),
        ("negative_binomial plain", {"group": ["x"]}, 3),
    ],
)
def test_quadrature_gradient_follows_the_nodes(name, random, points):
    model = estimate_of(name, random=random, points=1).model
    marginal = Marginal(model, points)
    theta = nearby(np.append(estimate_of(name).theta, np.full(model.random.size, 0.3)))
    gradient = marginal.evaluate(theta).gradient
    assert gradient == approx(numerical(lambda each: marginal.evaluate(each).value, theta), abs=2e-4)
    assert marginal.group_scores(theta).sum(axis=1) == approx(gradient, abs=1e-5)


@pytest.mark.parametrize("method", ["ml", "reml"])
def test_linear_mixed_gradient(method):
    fitted = estimate_of("linear", random={"region": ["d"], "group": ["x"]}, method=method)
    linear = LinearMixed(fitted.model, fitted.theta)
    theta = nearby(linear.own_parameters(fitted.theta))
    assert linear.evaluate(theta).gradient == approx(
        numerical(lambda each: linear.evaluate(each).value, theta), abs=1e-5
    )
    assert linear.group_scores(fitted.theta).sum(axis=1) == approx(0, abs=1e-2)


@pytest.mark.parametrize(
    ("name", "keys"),
    [
        (name, {})
        for name in ("scale", "continuation", "adjacent", "conditional", "negative_binomial hurdle", "poisson inflated")
    ]
    + [
        ("ordered logit", {"random": {"group": ["x"]}, "points": 3}),
        ("multinomial", {"random": {"group": []}, "points": 1, "frame": people(200).eval("y = y // 2")}),
    ],
)
def test_delta_method(name, keys):
    fitted = estimate_of(name, **keys)

    def rows(theta):
        moved = replace(fitted, solution=replace(fitted.solution, theta=theta))
        return effect_rows(moved, 0.95) + profile_rows(moved, {}, 0.95)

    jacobian = numerical(lambda theta: np.array([row["estimate"] for row in rows(theta)]), fitted.theta, 1e-4).T
    assert [row["std_error"] for row in rows(fitted.theta)] == approx(
        fitted.quantity(lambda _: Linearised(jacobian[:, 0], jacobian)).errors, rel=1e-4
    )


@pytest.mark.parametrize("alpha", [2.0, 1e-3, 5e-5, 1e-9])
def test_large_counts_keep_their_digits(alpha):
    steps = alpha * np.arange(30_000)
    exact = [np.log1p(steps).sum(), (steps / (1 + steps)).sum(), (steps / (1 + steps) ** 2).sum()]
    assert _large_rising(np.array([30_000.0]), alpha)[:, 0] == approx(exact, rel=1e-8)


@pytest.mark.parametrize("name", ["ordered probit", "generalized", "multinomial", "negative_binomial plain", "linear"])
def test_crossed_gradient(name):
    slopes = [] if name == "multinomial" else ["x"]
    fitted = fit_named(name, designed(), random={"group": slopes, "item": []}, groups="crossed")._fitted.estimate
    crossed, theta = Marginal(fitted.model, 1), nearby(fitted.theta)
    assert crossed.evaluate(theta).gradient == approx(
        numerical(lambda each: crossed.evaluate(each).value, theta), abs=2e-4
    )


@pytest.mark.parametrize(
    ("name", "random", "points", "error"),
    [
        ("binary logit", {"group": []}, 1, 1e-5),
        ("generalized", {"group": []}, 1, 1e-5),
        ("ordered probit", {"group": []}, 1, 1e-5),
        ("negative_binomial plain", {"group": []}, 1, 1e-5),
        ("generalized", {"group": []}, 11, 1e-5),
        ("ordered probit", {"group": ["x"]}, 11, 1e-5),
        ("multinomial", {"group": []}, 7, 1e-4),
    ],
)
def test_multilevel_information_by_formula(name, random, points, error):
    frame = people(300).assign(f=lambda rows: 1 + rows.index % 3)
    model = estimate_of(name, random=random, points=1, frame=frame, design={"frequency": "f"}).model
    marginal = Marginal(model, points)
    theta = nearby(np.append(estimate_of(name).theta, np.full(model.random.size, 0.4)))
    expected = -numerical(lambda each: marginal.evaluate(each).gradient, theta, 1e-4)
    assert information_by_formula(marginal, theta) == approx(expected, abs=error * np.abs(expected).max())


def test_a_formula_with_too_few_points_gives_way_to_differences():
    rng, group = np.random.default_rng(3), np.arange(600) // 2
    frame = pd.DataFrame({"x": rng.normal(size=600), "group": group})
    frame["y"] = (frame["x"] + rng.normal(0, 4, 300)[group] + rng.logistic(size=600) > 0).astype(int)
    fitted = oddsladder.fit(frame, "y", ["x"], "binary", random={"group": []}, points=7)._fitted.estimate
    marginal = Marginal(fitted.model, 7)
    expected = -numerical(lambda each: marginal.evaluate(each).gradient, fitted.theta, 1e-4)
    assert information_by_formula(marginal, fitted.theta) != approx(expected, rel=1e-2)
    assert fitted.solution.information == approx(expected, rel=1e-3)


def test_differences_complete_a_known_block_with_one_pass_for_each_other_parameter():
    fitted, passes = estimate_of("generalized"), []

    def objective(theta):
        passes.append(theta)
        return Likelihood(fitted.model).evaluate(theta)

    point = Likelihood(fitted.model).evaluate(fitted.theta)
    found = differenced_information(objective, fitted.theta, point, point.information[:-3, :-3])
    assert len(passes) == 3 and found == approx(point.information, abs=1e-4 * point.information.max())
