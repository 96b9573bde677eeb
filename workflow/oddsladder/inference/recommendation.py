"""Which model to report. What to adjust for is the author's decision, so no statistic chooses that."""

from collections.abc import Mapping
from dataclasses import dataclass

from oddsladder.inference.comparison import Fits, comparable_sets
from oddsladder.results.tables import UNCROSSED, Row
from oddsladder.results.verdicts import SIGNIFICANCE, caution_about, held_parallel, lead_test

Tests = Mapping[str, list[Row]]  # of parallel lines, by ordered model


@dataclass(frozen=True)
class Intent:
    """What the analysis file says that the paper is about."""

    exact: set[str]  # the models that have the top-level predictors
    primary: str | None


def recommendation_rows(fits: Fits, refits: Fits, tests: Tests, intent: Intent) -> list[Row]:
    """For each set: the model to report, and the rule that chose it. A fit whose lines cross decides nothing."""
    rows: list[Row] = []
    leaders: dict[str, tuple[tuple[int, ...], Row]] = {}
    usable = {name: fit for name, fit in refits.items() if fit["status"] != "not_estimable" and not caution_about(fit)}
    for number, names in enumerate(comparable_sets(fits), 1):
        standing = {name: (name == intent.primary, name in intent.exact, len(_terms(fits[name]))) for name in names}
        first = max(names, key=standing.__getitem__)
        rivals = [name for name in names if _terms(fits[name]) == _terms(fits[first]) or {name, first} <= intent.exact]
        row = {"set": number, **_choose(rivals, fits, usable, tests, intent.primary), "leads": False}
        others = [name for name in fits if name not in rivals and fits[name]["outcome"] == fits[first]["outcome"]]
        if differing := [name for name in others if _terms(fits[name]) != _terms(fits[first])]:
            is_tied = any(len(_terms(fits[name])) == len(_terms(fits[first])) for name in differing)
            row["adjustment"] = "top" if first in intent.exact else "first" if is_tied else "most"
        rows.append(row)
        rank = (*standing[first], bool(row["model"]), len(fits[first]["outcomes"]), len(names))
        if (outcome := fits[first]["outcome"]) not in leaders or rank > leaders[outcome][0]:
            leaders[outcome] = rank, row
    for _, row in leaders.values():
        row["leads"] = True
    return rows


def _terms(fit: Row) -> set[str]:
    return set(fit["predictors"])


def _slopes(fit: Row) -> tuple[str, list[str]]:
    return fit["form"]["likelihood"], held_parallel(fit["form"])["parts"]


def _choose(rivals: list[str], fits: Fits, refits: Fits, tests: Tests, primary: str | None) -> Row:
    every = {**fits, **refits}
    uncrossed = {name: refit for name in rivals if (refit := f"{name}/{UNCROSSED}") in refits}
    sound = [name for name in rivals if not caution_about(fits[name])] or list(uncrossed.values())
    sound = [name for name in sound if not every[name]["prior"]] or sound  # a penalised fit has no BIC or test
    row = {"model": "", "basis": "crossing", "ordered": "", "lowest_bic": ""}
    if len(scored := [name for name in sound if every[name]["bic"] is not None]) > 1:
        # Equal fits differ by rounding alone; the first listed is then the simpler statement of the model.
        row |= {f"lowest_{key}": min(scored, key=lambda name: round(every[name][key], 4)) for key in ("aic", "bic")}
    if primary in rivals:
        model = uncrossed.get(primary, "" if caution_about(fits[primary]) else primary)
        ordered = next((name for name in rivals if name in tests and _slopes(fits[name]) == _slopes(fits[primary])), "")
        return row | {"model": model, "basis": "primary", "ordered": ordered}
    if not sound:
        return row
    row |= {"model": row["lowest_bic"] or sound[0]}
    row["basis"] = "bic" if row["lowest_bic"] else "only" if len(sound) == 1 else "first"
    rungs = [name for name in (*sound, *uncrossed.values()) if _slopes(every[name]) == _slopes(every[row["model"]])]
    row |= _by_parallel_lines(every, rungs, tests)
    if row["basis"] == "bic":
        distinct = [name for name in scored if every[name]["form"] != every[row["model"]]["form"]]
        row["runner_up"] = min(distinct, key=lambda name: every[name]["bic"], default="")
    return row


def _by_parallel_lines(fits: Fits, rungs: list[str], tests: Tests) -> Row:
    """Among the rungs of one ladder the test decides, because BIC flatters a model that a search chose."""
    ordered = next((name for name in rungs if name in tests), None)
    if ordered is None or (test := lead_test(tests[ordered])) is None:
        return {}
    if test["p_value"] >= SIGNIFICANCE:
        return {"model": ordered, "basis": "parallel", "ordered": ordered}
    freer = [name for name in rungs if fits[name]["parameters"] > fits[ordered]["parameters"]]
    if not freer:
        return {"model": ordered, "basis": "no_better", "ordered": ordered}
    best = min(freer, key=lambda name: (round(fits[name]["bic"] or 0, 4), fits[name]["parameters"]))
    return {"model": best, "basis": "not_parallel", "ordered": ordered}
