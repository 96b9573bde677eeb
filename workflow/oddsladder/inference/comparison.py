"""Compares models of the same outcome on the same rows."""

from collections.abc import Mapping
from itertools import permutations

from oddsladder.core.significance import boundary_test, chi_square
from oddsladder.results.tables import Row
from oddsladder.results.verdicts import MIXTURE, caution_about

Fits = Mapping[str, Row]  # fit.json by model


def comparable_sets(fits: Fits) -> list[list[str]]:
    sets: dict[str, list[str]] = {}
    for name, fit in fits.items():
        if fit["status"] != "not_estimable":
            sample = [fit[key] for key in ("outcome", "alternative", "rows", "n", "design")]
            sets.setdefault(repr([sample, fit["form"]["response"]]), []).append(name)
    return list(sets.values())


def model_rows(fits: Fits) -> list[Row]:
    numbers = {name: number for number, names in enumerate(comparable_sets(fits), 1) for name in names}
    keys = ("family", "status", "n", "parameters", "loglik", "aic", "bic", "pseudo_r2")
    return [
        {key: fit[key] for key in keys}
        | {"set": numbers.get(name), "model": name, "caution": caution_about(fit), "reason": fit["not_comparable"]}
        for name, fit in fits.items()
    ]


def _is_nested(inner: Row, outer: Row) -> bool:
    small, large = inner["form"], outer["form"]
    is_within = set(small["parts"]) <= set(large["parts"]) and set(small["tied"]) >= set(large["tied"])
    return small["likelihood"] == large["likelihood"] and is_within and inner["parameters"] < outer["parameters"]


def lr_test_rows(fits: Fits) -> list[Row]:
    pairs = [pair for names in comparable_sets(fits) for pair in permutations(names, 2)]
    return [
        {"smaller": smaller, "larger": larger, **_lr_test(fits[smaller], fits[larger])}
        for smaller, larger in pairs
        if _is_nested(fits[smaller], fits[larger])
    ]


def _lr_test(inner: Row, outer: Row) -> Row:
    if objection := inner["not_comparable"] or outer["not_comparable"]:
        return {"reason": objection}
    on_boundary = any(part.startswith("variance") for part in set(outer["form"]["parts"]) - set(inner["form"]["parts"]))
    statistic, df = 2 * (outer["loglik"] - inner["loglik"]), outer["parameters"] - inner["parameters"]
    test = boundary_test(statistic, df) if on_boundary else chi_square(statistic, df)
    caution = caution_about(inner) or caution_about(outer)
    if any(each["code"] == "kept_apart" for each in inner["reasons"] + outer["reasons"]):
        caution = "Lines were kept apart, so the chi-square is approximate."
    elif not caution and (inner.get("searched") or outer.get("searched")):
        caution = "The partial model was chosen on these data, which biases this test in its favour."
    return test.row() | {"reference": MIXTURE if on_boundary else "chi-square", "caution": caution}
