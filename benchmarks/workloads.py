"""Seeded benchmark data. `python workloads.py NAME FILE.csv [SEED]` writes one; `make(name, seed)` returns it.

Predictors are x0, x1, …; the outcome is y. Tune on some seeds and sizes, and report on others.
"""

import sys
from collections.abc import Callable
from functools import partial

import numpy as np
import pandas as pd
from numpy.random import Generator
from scipy.special import expit


def predictors(rng: Generator, rows: int, columns: int) -> pd.DataFrame:
    """A quarter continuous, the rest 0/1."""
    continuous = max(2, columns // 4)
    values = [rng.normal(size=rows).round(4) for _ in range(continuous)]
    values += [(rng.random(rows) < rng.uniform(0.1, 0.5)).astype(int) for _ in range(columns - continuous)]
    return pd.DataFrame({f"x{i}": column for i, column in enumerate(values)})


def draw(rng: Generator, above: np.ndarray) -> np.ndarray:
    """Outcome levels from the log odds of lying above each split."""
    return (rng.random((len(above), 1)) < expit(above)).sum(axis=1)


def ordinal(rng: Generator, rows: int, columns: int, levels: int) -> pd.DataFrame:
    """The last three slopes are not parallel."""
    frame = predictors(rng, rows, columns)
    slopes = np.tile(rng.normal(0, 1.2 / np.sqrt(columns), (columns, 1)), levels - 1)
    slopes[-3:] += np.linspace(-0.2, 0.2, levels - 1)
    return frame.assign(y=draw(rng, frame.to_numpy(float) @ slopes - np.linspace(-1.5, 2, levels - 1)))


def counts(rng: Generator, rows: int) -> pd.DataFrame:
    frame = predictors(rng, rows, 8)
    x = frame.to_numpy(float)
    visits = rng.poisson(np.exp(1 + x @ rng.normal(0, 0.2, 8)) * rng.gamma(2, 0.5, rows))
    return frame.assign(y=visits * (rng.random(rows) > expit(x @ rng.normal(0, 0.4, 8) - 1)))


def choices(rng: Generator, cases: int, alternatives: int = 4) -> pd.DataFrame:
    frame, names = predictors(rng, cases * alternatives, 6), [f"a{each:03}" for each in range(alternatives)]
    utility = (frame.to_numpy(float) @ rng.normal(0, 0.5, 6) + rng.gumbel(size=len(frame))).reshape(cases, -1)
    chosen = (utility == utility.max(axis=1, keepdims=True)).ravel().astype(int)
    return frame.assign(y=chosen, case=np.repeat(np.arange(cases), alternatives), alternative=np.tile(names, cases))


def areas(rng: Generator, rows: int, groups: int) -> pd.DataFrame:
    frame, area = predictors(rng, rows, 6), rng.integers(groups, size=rows)
    latent = frame.to_numpy(float) @ rng.normal(0, 0.5, 6) + rng.normal(0, 0.8, groups)[area]
    return frame.assign(y=draw(rng, latent[:, None] - [-1, 0.3, 1.6]), area=area)


def pupils(rng: Generator) -> pd.DataFrame:
    """189,940 pupils in 1,232 cohorts in 427 schools in 32 authorities; the slope of x0 varies by school."""
    frame, cohort = predictors(rng, 189_940, 12), rng.integers(1232, size=189_940)
    school = cohort % 427
    authority = school % 32
    score = frame.to_numpy(float) @ rng.normal(0, 0.2, 12) + rng.normal(0, 0.7, len(frame))
    score += rng.normal(0, 0.15, 1232)[cohort] + rng.normal(0, 0.3, 427)[school] + rng.normal(0, 0.1, 32)[authority]
    score += rng.normal(0, 0.08, 427)[school] * frame["x0"].to_numpy()
    return frame.assign(y=score.round(4), cohort=cohort, school=school, authority=authority)


def holes(rng: Generator, rows: int) -> pd.DataFrame:
    """Correlated predictors, x4 and x5 with four named levels. Six lose about 15% at random, given x11 and y."""
    common = rng.normal(size=(rows, 1))
    latent = 0.5 * common + rng.normal(0, 0.87, (rows, 12))
    x = np.c_[latent[:, :4].round(4), np.digitize(latent[:, 4:6], [-0.7, 0, 0.7]), latent[:, 6:] > 0.3]
    frame = pd.DataFrame(x, columns=[f"x{i}" for i in range(12)])
    frame["y"] = draw(rng, (x @ rng.normal(0, 0.3, 12))[:, None] - [-1.5, 0.2, 2])
    frame[["x4", "x5"]] = np.array(list("abcd"))[x[:, 4:6].astype(int)]
    for name in ("x0", "x1", "x4", "x5", "x6", "x7"):
        frame[name] = frame[name].mask(rng.random(rows) < expit(-2.4 + 0.3 * frame["y"] + 0.5 * frame["x11"]))
    return frame


def replicates(rng: Generator, rows: int) -> pd.DataFrame:
    """The survey with a weight w, and 80 of Fay's replicates (rho 0.5) in w1 to w80."""
    frame = ordinal(rng, rows, 16, 4)
    weight, half = rng.lognormal(5, 0.5, len(frame)), rng.integers(160, size=len(frame))
    signs = np.kron(rng.choice([-1, 1], (80, 80)), [[1], [-1]])
    columns = {f"w{r + 1}": (weight * (1 + 0.5 * signs[half, r])).round(2) for r in range(80)}
    return pd.concat([frame, pd.DataFrame({"w": weight.round(2), **columns})], axis=1)


def crossed(rng: Generator, rows: int, raters: int, items: int) -> pd.DataFrame:
    frame, rater, item = predictors(rng, rows, 6), rng.integers(raters, size=rows), rng.integers(items, size=rows)
    latent = (
        frame.to_numpy(float) @ rng.normal(0, 0.5, 6)
        + rng.normal(0, 0.8, raters)[rater]
        + rng.normal(0, 0.6, items)[item]
    )
    return frame.assign(y=draw(rng, latent[:, None] - [-1, 0.3, 1.6]), rater=rater, item=item)


def districts(rng: Generator, rows: int, levels: int) -> pd.DataFrame:
    """x4 is a factor with many levels."""
    frame, district = predictors(rng, rows, 4), rng.integers(levels, size=rows)
    latent = frame.to_numpy(float) @ rng.normal(0, 0.5, 4) + rng.normal(0, 0.4, levels)[district]
    return frame.assign(x4=[f"d{each:04}" for each in district], y=draw(rng, latent[:, None] - [-1, 0.3, 1.6]))


WORKLOADS: dict[str, Callable[..., pd.DataFrame]] = {
    "paper": partial(ordinal, rows=6_000, columns=16, levels=4),
    "survey": partial(ordinal, rows=100_000, columns=16, levels=4),
    "wide": partial(ordinal, rows=100_000, columns=80, levels=7),
    "registry": partial(ordinal, rows=1_000_000, columns=16, levels=4),
    "census": partial(ordinal, rows=10_000_000, columns=16, levels=4),
    "counts": partial(counts, rows=100_000),
    "choices": partial(choices, cases=50_000),
    "areas": partial(areas, rows=8_512, groups=683),
    "panel": partial(areas, rows=200_000, groups=20_000),
    "pupils": pupils,
    "holes": partial(holes, rows=20_000),
    "replicates": partial(replicates, rows=100_000),
    "crossed": partial(crossed, rows=20_000, raters=1_000, items=200),
    "many-predictors": partial(ordinal, rows=5_000, columns=200, levels=4),
    "many-levels": partial(districts, rows=10_000, levels=200),
    "many-splits": partial(ordinal, rows=5_000, columns=8, levels=50),
    "many-alternatives": partial(choices, cases=2_000, alternatives=100),
    "districts": partial(districts, rows=60_000, levels=1_500),
    "households": partial(areas, rows=200_000, groups=50_000),
}


def make(name: str, seed: int = 0, **sizes: int) -> pd.DataFrame:
    return WORKLOADS[name](np.random.default_rng(seed), **sizes)


if __name__ == "__main__":
    make(sys.argv[1], *map(int, sys.argv[3:])).to_csv(sys.argv[2], index=False)
