"""Seeded simulated data with an outcome for every family."""

from pathlib import Path

import numpy as np
import pandas as pd
from scipy.special import expit

ROOT = Path(__file__).resolve().parents[1]
PREDICTORS = ["x", "d", "g"]
CHOICE = {"family": "conditional", "case": "case", "alternative": "option", "case_predictors": ["income"]}
# name: outcome and keys
MODELS = {
    **{f"binary {link}": ("y", {"family": "binary", "link": link}) for link in ("logit", "cloglog")},
    **{
        f"ordered {link}": ("y", {"family": "ordered", "link": link})
        for link in ("logit", "probit", "cloglog", "loglog", "cauchit")
    },
    "scale": ("y", {"family": "ordered", "scale": ["d", "x"]}),
    "generalized": ("y", {"family": "generalized"}),
    "partial": ("y", {"family": "partial", "free": ["d"]}),
    "adjacent": ("y", {"family": "adjacent", "free": ["d"]}),
    "continuation": ("y", {"family": "continuation", "free": ["d"]}),
    "multinomial": ("y", {"family": "multinomial"}),
    **{
        f"{family} {zeros or 'plain'}": (
            "visits",
            {"family": family, "exposure": "time"} | ({"zeros": zeros} if zeros else {}),
        )
        for family in ("poisson", "negative_binomial")
        for zeros in (None, "inflated", "hurdle")
    },
    "linear": ("score", {"family": "linear"}),
}


def people(rows=600, seed=0):
    rng = np.random.default_rng(seed)
    x, d, g = rng.normal(size=rows).round(3), (rng.random(rows) < 0.45).astype(int), rng.choice(list("abc"), rows)
    group = rng.integers(40, size=rows)
    index = 0.7 * x + 0.5 * (g == "b") - 0.4 * (g == "c") + rng.normal(0, 0.6, 40)[group]
    above = expit(index[:, None] + np.outer(d, [-0.2, 0.3, 0.8]) - [-1.4, 0.1, 1.6])
    time = rng.uniform(0.5, 2, rows).round(2)
    visits = rng.poisson(time * np.exp(1 + 0.5 * index) * rng.gamma(3, 1 / 3, rows)) * (
        rng.random(rows) > expit(d - 1.2)
    )
    columns = {"x": x, "d": d, "g": g, "group": group, "region": group % 8, "time": time, "visits": visits}
    return pd.DataFrame(columns).assign(
        y=1 + (rng.random((rows, 1)) < above).sum(axis=1),
        score=(
            index + rng.normal(0, 0.4, 40)[group] * x + rng.normal(0, 0.5, 8)[group % 8] + rng.normal(size=rows)
        ).round(3),
        w=rng.lognormal(0, 0.4, rows).round(3),
        n=rng.integers(1, 4, rows),
    )


def choices(cases=300, seed=0):
    """Some cases lack the last option."""
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame({"case": np.repeat(np.arange(cases), 4), "option": np.tile(list("pqrs"), cases)})
    frame["price"], frame["income"] = rng.normal(size=len(frame)).round(3), rng.normal(size=cases).round(3).repeat(4)
    frame = frame[(frame["option"] != "s") | (frame["case"] % 3 > 0)].reset_index(drop=True)
    utility = -frame["price"] + 0.6 * frame["income"] * (frame["option"] == "q") + rng.gumbel(size=len(frame))
    return frame.assign(chosen=(utility == utility.groupby(frame["case"]).transform("max")).astype(int))


def thin(seed, rows=200, bend=0.0):
    """Five levels, which a few hundred rows leave thin. The slope of `a` runs from -bend to bend across the splits."""
    rng = np.random.default_rng(seed)
    a, b, c = rng.uniform(-1.5, 1.5, rows), *rng.standard_t(4, size=(2, rows))
    bars = np.array([-1.6, -0.5, 0.5, 1.6]) - np.outer(a, np.linspace(-bend, bend, 4))
    y = ((0.3 * a + 0.7 * b + rng.logistic(size=rows))[:, None] > bars).sum(axis=1)
    return pd.DataFrame({"y": y, "a": a, "b": b, "c": c, "w": rng.uniform(0.5, 2, rows), "site": np.arange(rows) % 20})


def with_holes(rows=600, seed=0):
    """`x` and `g` are missing at random: more often where `y` is high."""
    frame, rng = people(rows, seed), np.random.default_rng([seed, 1])
    lost = rng.random((2, rows)) < expit(frame["y"].to_numpy() - 4)
    return frame.assign(x=frame["x"].mask(lost[0]), g=frame["g"].mask(lost[1]))


def stacked(times=5):
    """As another program would store it: the original rows as 0, then each completed copy."""
    frame, whole, rng = with_holes(), people(), np.random.default_rng(2)
    copies = [
        frame.fillna({"x": whole["x"] + rng.normal(0, 0.7, 600).round(3), "g": pd.Series(rng.permutation(whole["g"]))})
        for _ in range(times)
    ]
    return pd.concat([each.assign(copy=at) for at, each in enumerate([frame, *copies])], ignore_index=True)


def designed():
    """With replicate weights, a second stage and population sizes, crossed items, and matched sets of five."""
    frame, rng = people(), np.random.default_rng(3)
    factors = rng.choice([0.5, 1.5], (24, 40))[:, frame["group"]]
    item = rng.integers(25, size=600)
    return frame.assign(
        **{f"r{at}": frame["w"] * own for at, own in enumerate(factors, 1)},
        **{f"h{at}": frame["w"] * (2 * own - 1) for at, own in enumerate(factors, 1)},
        more=frame["visits"] * (1 + item % 4),
        house=frame.groupby("group").cumcount() % 3,
        groups=8 + frame["region"],
        houses=4 + frame["group"] % 5,
        item=item,
        rating=np.digitize(frame["score"] + rng.normal(0, 0.8, 25)[item], [-1, 0, 1]),
        set=np.arange(600) // 5,
    )
