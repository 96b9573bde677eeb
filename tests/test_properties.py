"""What must not matter: row order, units, the reference level, repeated rows, cores."""

import numpy as np
import pandas as pd
import pytest
from pytest import approx

import oddsladder
from helpers import fit_named, row_of
from oddsladder.core import threads
from simulated import CHOICE, MODELS, PREDICTORS, choices, people

EVERY = [(name, {}) for name in MODELS] + [
    (name, {"random": {"group": []}}) for name in ("ordered logit", "poisson plain", "linear")
]


def same_tables(first, second, names, within=1e-5, may_be_blank=()):
    blank = {name for name in names if getattr(first, name).select_dtypes(float).isna().all(axis=None)}
    assert blank <= set(may_be_blank)
    for name in names:
        tables = [getattr(each, name).select_dtypes(float) for each in (first, second)]
        pd.testing.assert_frame_equal(*tables, rtol=within, atol=within / 10, obj=name)


@pytest.mark.parametrize(("name", "keys"), EVERY)
def test_frequency_is_repeated_rows_in_any_order(name, keys):
    frame = people()
    repeated = frame.loc[frame.index.repeat(frame["n"])].sample(frac=1, random_state=0)
    weighted, plain = fit_named(name, design={"frequency": "n"}, **keys), fit_named(name, repeated, **keys)
    assert (weighted.n, weighted.loglik, weighted.bic) == approx((plain.n, plain.loglik, plain.bic))
    blank = ["complete_cases", "focus", "effects_by", "effect_tests", "shape_tests", "correlations"]
    blank += {"scale": ["parallel_lines"], "partial": ["selection", "stability"]}.get(name, [])
    same_tables(weighted, plain, weighted.tables, 1e-3 if keys else 1e-5, blank)  # quasi-Newton stops sooner


@pytest.mark.parametrize("design", [{"robust": True}, {"cluster": "group"}, {"weight": "w", "strata": "region"}])
def test_frequency_combines_with_other_designs(design):
    frame = people()
    repeated = frame.loc[frame.index.repeat(frame["n"])]
    fits = (
        fit_named("ordered logit", design=design | {"frequency": "n"}),
        fit_named("ordered logit", repeated, design=design),
    )
    same_tables(*fits, ["coefficients", "parallel_lines", "effects"])


@pytest.mark.parametrize(("name", "keys"), [each for each in EVERY if each != ("linear", {"random": {"group": []}})])
def test_units_centring_and_reference(name, keys):
    plain = fit_named(name, **keys)
    moved = fit_named(name, people().eval("x = 1e9 * x + 2e10"), variables={"g": {"reference": "c"}}, **keys)
    assert moved.loglik == approx(plain.loglik, abs=1e-6)
    assert set(moved.coefficients.query("term == 'g'")["level"]) == {"a", "b"}
    effects = [row_of(each.effects, term="x")[["estimate", "std_error"]].to_numpy(float) for each in (plain, moved)]
    assert 1e9 * effects[1] == approx(effects[0], rel=1e-4)


def test_the_unit_of_sampling_weights():
    fits = [fit_named("partial", people().eval(f"w = {unit} * w"), design={"weight": "w"}) for unit in (1, 1e7)]
    same_tables(*fits, ["coefficients", "effects", "predictions"])


def test_reversing_the_scale_flips_the_signs():
    plain, mirrored = (
        fit_named("ordered cloglog"),
        fit_named("ordered loglog", variables={"y": {"levels": [4, 3, 2, 1]}}),
    )
    assert mirrored.loglik == approx(plain.loglik)
    assert row_of(mirrored.coefficients, term="x")["estimate"] == approx(
        -row_of(plain.coefficients, term="x")["estimate"]
    )


def test_the_base_changes_no_probability_or_test():
    same_tables(
        fit_named("multinomial"), fit_named("multinomial", base=3), ["effects", "contrasts", "merge_tests", "iia"]
    )
    fits = [oddsladder.fit(choices(), "chosen", ["price"], **CHOICE, base=base) for base in "pr"]
    assert [fit.base for fit in fits] == ["p", "r"]
    same_tables(*fits, ["effects", "iia"])


def test_families_that_coincide():
    free = fit_named("adjacent", free=PREDICTORS)
    assert free.loglik == approx(fit_named("multinomial").loglik)
    assert fit_named("partial", free=[]).loglik == approx(fit_named("ordered logit").loglik)
    assert fit_named("partial", free=["x", "d", "g[b]", "g[c]"]).loglik == approx(fit_named("generalized").loglik)


@pytest.mark.parametrize("keys", [{"family": "partial"}, {"family": "binary", "random": {"group": []}, "points": 3}])
def test_cores_change_no_digit(keys):
    frame, tables = people(120_000), []
    for cores in (1, 3):
        with threads.using(cores):
            fit = oddsladder.fit(frame, "y", PREDICTORS, **keys)
            tables.append(pd.concat([fit.coefficients, fit.effects]))
    pd.testing.assert_frame_equal(*tables, check_exact=True)


def test_a_large_factor_equals_its_dummies():
    frame = people(30_000).assign(town=lambda each: (each.index % 45).astype(str))
    dummies = pd.get_dummies(frame["town"], prefix="t", dtype=int).drop(columns="t_0")
    factor, plain = oddsladder.fit(frame, "y", ["x", "town"]), oddsladder.fit(frame.join(dummies), "y", ["x", *dummies])
    assert factor.loglik == approx(plain.loglik)
    for test in ("score", "brant", "wald"):
        assert row_of(factor.parallel_lines, test=test)["statistic"] == approx(
            row_of(plain.parallel_lines, test=test)["statistic"]
        )
    change = (factor.predict(frame.assign(town="7"))["P(4)"] - factor.predict(frame.assign(town="0"))["P(4)"]).mean()
    assert row_of(factor.effects, level="7", outcome="4")["estimate"] == approx(change)
    assert np.isfinite(factor.effects["std_error"]).all()
