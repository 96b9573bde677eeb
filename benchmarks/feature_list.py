"""The analyses that features.py times."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from itertools import combinations, islice, product

import numpy as np
import pandas as pd
from numpy.random import Generator
from pandas import DataFrame

from fits import CROSSED, FAY


@dataclass(frozen=True)
class Feature:
    workload: str
    keys: dict[str, object] = field(default_factory=dict)
    change: Callable[[DataFrame, Generator], DataFrame] = lambda frame, _: frame
    format: str = "csv"
    sizes: dict[str, int] = field(default_factory=dict)  # with any, it is run at these and at ten times them
    files: Callable[[DataFrame], dict[str, DataFrame]] | None = None  # where the data are not one file
    command: tuple[str, ...] = ()  # timed after the run, in place of it


def widened(frame: DataFrame, rng: Generator) -> DataFrame:
    return frame.join(pd.DataFrame(rng.integers(1, 6, (len(frame), 2_983), dtype=np.int32)).add_prefix("q"))


def surveyed(frame: DataFrame, rng: Generator) -> DataFrame:
    size = len(frame)
    return frame.assign(w=rng.lognormal(0, 0.5, size), s=rng.integers(100, size=size), psu=rng.integers(8, size=size))


def in_countries(frame: DataFrame, rng: Generator) -> DataFrame:
    return frame.assign(country=[f"country {number}" for number in rng.integers(5, size=len(frame))])


def in_sets(frame: DataFrame, _: Generator) -> DataFrame:
    return frame.assign(y=(frame["y"] > 1).astype(int), set=frame.index // 6)


def one_level_separated(frame: DataFrame, _: Generator) -> DataFrame:
    return frame.assign(y=frame["y"].mask(frame["x4"] == "d0700", 3))


def in_ten_files(frame: DataFrame) -> dict[str, DataFrame]:
    """Five waves, each with its outcome in a file of its own."""
    files = {}
    for wave, rows in frame.assign(id=frame.index).groupby(frame.index % 5):
        files |= {f"people{wave}.dta": rows.drop(columns="y"), f"answers{wave}.csv": rows[["id", "y"]]}
    return files


def with_printed_numbers(frame: DataFrame) -> dict[str, DataFrame]:
    """None matches, so every explanation is tried."""
    return {"data.csv": frame, "printed.csv": DataFrame({"model": "ordered", "term": PREDICTORS, "value": "9.876"})}


def only(**keys: object) -> dict[str, object]:
    return {"models": {"model": keys}}


def models(*every: dict[str, object]) -> dict[str, object]:
    return {"models": {f"m{number}": keys for number, keys in enumerate(every)}}


PREDICTORS = [f"x{number}" for number in range(16)]
LADDER = {name: {"family": name} for name in ("binary", "ordered", "generalized", "partial")}
BY_AREA = {"random": {"area": []}}
CHOICE = only(family="conditional", case="case", alternative="alternative")
ZEROS = ({}, {"zeros": "inflated"}, {"zeros": "hurdle"})
WAVES = {
    f"wave {wave}": {"path": f"people{wave}.dta", "merge": [f"answers{wave}.csv"], "key": "id"} for wave in range(5)
}
SUBSETS = [
    {"family": "ordered", "predictors": list(each)} for each in islice(combinations(PREDICTORS, 8), 0, 12_000, 60)
]
paper = partial(Feature, "paper", sizes={"rows": 6_000})

GROUPS = {
    "Many of something": {
        "200 predictors": Feature("many-predictors"),
        "a factor of 200 levels": Feature("many-levels"),
        "50 outcome levels": Feature("many-splits"),
        "100 alternatives": Feature("many-alternatives", CHOICE),
        "80 predictors, 7 levels": Feature("wide"),
        "200 ordered models": Feature("paper", models(*SUBSETS)),
        "1,500 levels, one separated; ordered": Feature("districts", only(family="ordered"), one_level_separated),
        "50,000 groups; ordered": Feature("households", only(family="ordered", **BY_AREA)),
    },
    "Parts of a paper": {
        "the default ladder": paper(),
        "ten files, merged and appended": paper({"data": {"append": WAVES}}, files=in_ten_files),
        "a spline and an interaction": paper({"predictors": ["spline(x0, 4)", "x1*x4", *PREDICTORS[5:]]}),
        "five subgroups": paper({"by": "country"}, in_countries),
        "three variants": paper({"variants": {f"v{each}": {"keep": [f"x{each} < 1"]} for each in range(3)}}),
        "20 imputations": Feature("holes", {"impute": 20}, sizes={"rows": 2_000}),
        "survey design": paper({"design": {"weight": "w", "strata": "s", "cluster": "psu"}}, surveyed),
        "80 replicate weights": Feature("replicates", {"design": FAY}, sizes={"rows": 10_000}),
        "crossed groups; ordered": Feature(
            "crossed", only(family="ordered", **CROSSED), sizes={"rows": 2_000, "raters": 100, "items": 20}
        ),
        "matched sets": paper(only(family="conditional", case="set"), in_sets),
        "Firth's logit": paper(only(family="binary", prior="firth")),
        "lines kept apart": paper(only(family="partial", crossing="prevent")),
        "own tables, and small cells": paper({"report": {"smallest_cell": 5, "tables": [{"models": [*LADDER]}]}}),
        "printed numbers": paper({"published": "printed.csv"}, files=with_printed_numbers),
        "`bundle --with-data`": paper(command=("bundle", "--with-data")),
        "`verify`": paper(command=("verify",)),
    },
    "Files and families": {
        **{f"{kind} file": Feature("survey", format=kind) for kind in ("dta", "sav", "xpt", "xlsx", "parquet")},
        "3,000-column Stata file": Feature("paper", change=widened, format="dta"),
        "search on 400 resamples": Feature("paper", only(family="partial", bootstrap=400)),
        "multinomial": Feature("registry", only(family="multinomial")),
        "adjacent and continuation": Feature("survey", models({"family": "adjacent"}, {"family": "continuation"})),
        "conditional": Feature("choices", CHOICE),
        "six count models": Feature(
            "counts",
            models(*({"family": each} | zeros for each, zeros in product(("poisson", "negative_binomial"), ZEROS))),
        ),
        "multilevel ladder": Feature("areas", {"models": {name: keys | BY_AREA for name, keys in LADDER.items()}}),
        "multilevel binary": Feature("panel", only(family="binary", **BY_AREA)),
        "multilevel multinomial": Feature("areas", only(family="multinomial", **BY_AREA)),
        "multilevel linear": Feature(
            "pupils", only(family="linear", random={"authority": [], "school": ["x0"], "cohort": []})
        ),
        "no exports": Feature("paper", {"report": {"exports": []}}),
    },
}
