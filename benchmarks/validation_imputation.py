"""Simulates bias, coverage and test size under multiple imputation, with values missing at random."""

import argparse
from concurrent.futures import ProcessPoolExecutor
from functools import partial

import numpy as np
import pandas as pd
from scipy.special import expit

import oddsladder
from oddsladder.core import threads
from oddsladder.results.verdicts import lead_test

NAMES, SLOPES, CUTS = ["x", "d", "z"], np.array([0.6, -0.5, 0.4]), np.array([-1.2, 0.1, 1.4])
BEND = np.array([-0.5, 0, 0.5])


def simulate(rng: np.random.Generator, rows: int, is_bent: bool) -> pd.DataFrame:
    """`x` and `d` go missing by the outcome and by `z`, in a way that biases the complete cases."""
    z = rng.normal(size=rows)
    x = 0.4 * z + rng.normal(size=rows)
    d = 1.0 * (rng.random(rows) < expit(0.5 * x))
    bars = CUTS - np.outer(d, BEND * is_bent)
    y = ((SLOPES @ [x, d, z] + rng.logistic(size=rows))[:, None] > bars).sum(axis=1)
    lost = rng.random((2, rows)) < expit(-1.8 + 0.5 * (y - 1.5) * (1 + 1.5 * z))
    return pd.DataFrame({"y": y, "x": np.where(lost[0], np.nan, x), "d": np.where(lost[1], np.nan, d), "z": z})


def trial(options: argparse.Namespace, replicate: int) -> dict[str, float]:
    rng, found = np.random.default_rng([options.seed, replicate]), {}
    frame, keys = simulate(rng, options.rows, False), {"impute": options.times, "seed": replicate}
    with threads.using(1):
        for name, own in (("complete cases", {}), ("imputed", keys)):
            fit = oddsladder.fit(frame, "y", NAMES, **own)
            for row, truth in zip(fit.coefficients.itertuples(), SLOPES, strict=False):
                found[f"{name}: bias of {row.term}"] = row.estimate - truth
                found[f"{name}: coverage of {row.term}"] = row.conf_low <= truth <= row.conf_high
            found[f"{name}: lead test rejects"] = lead_test(fit._fitted.table("parallel_lines"))["p_value"] < 0.05
        if replicate % 4 == 0:
            bent = simulate(rng, options.rows, True)
            rows = oddsladder.fit(bent, "y", NAMES, "partial", free=["d"], **keys).coefficients.query("term == 'd'")
            found["bent: rise of d's slope, truly 1"] = rows["estimate"].iloc[-1] - rows["estimate"].iloc[0]
            searched = oddsladder.fit(bent, "y", NAMES, "partial", **keys).coefficients.query("term == 'd'")
            found["bent: the search frees d"] = "free" in set(searched["slope"])
    return found | {"share of rows with a hole": frame.isna().any(axis=1).mean()}


def main() -> None:
    arguments = argparse.ArgumentParser(description=__doc__)
    for name, default in (("replicates", 600), ("rows", 1_000), ("times", 10), ("seed", 1)):
        arguments.add_argument(f"--{name}", type=int, default=default)
    options = arguments.parse_args()
    with ProcessPoolExecutor() as pool:
        found = pd.DataFrame(pool.map(partial(trial, options), range(options.replicates), chunksize=5)).astype(float)
    print(found.agg(["mean", "sem", "count"]).T.round(3).to_string())


if __name__ == "__main__":
    main()
