"""`peers.py PEER FILE.csv` prints a Python peer's seconds and log likelihood, from a data frame to standard errors."""

import sys
import warnings
from functools import partial

import numpy as np
import pandas as pd

from harness import best_time


def design(frame: pd.DataFrame) -> np.ndarray:
    return np.column_stack([np.ones(len(frame)), frame.filter(regex=r"^x\d").to_numpy(float)])


def statsmodels_fit(peer: str, frame: pd.DataFrame) -> float:
    from statsmodels.discrete.count_model import ZeroInflatedNegativeBinomialP
    from statsmodels.discrete.discrete_model import Logit, MNLogit

    x, y = design(frame), frame["y"].to_numpy()
    if peer == "ZeroInflatedNegativeBinomialP":
        result = ZeroInflatedNegativeBinomialP(y, x, exog_infl=x).fit(maxiter=500, disp=False)
    else:
        result = (Logit(y > 0, x) if peer == "Logit" else MNLogit(y, x)).fit(disp=False)
    assert np.isfinite(result.bse).all()
    return result.llf


def xlogit_fit(frame: pd.DataFrame) -> float:
    from xlogit import MultinomialLogit

    names, model = list(frame.filter(regex=r"^x\d")), MultinomialLogit()
    model.fit(frame[names], frame["y"], names, frame["alternative"], frame["case"], fit_intercept=True, verbose=0)
    return model.loglikelihood


def gpboost_fit(peer: str, frame: pd.DataFrame) -> float:
    from gpboost import GPModel

    is_linear = "school" in frame
    groups = frame[
        ["authority", "school", "cohort"] if is_linear else list(frame.filter(["area", "rater", "item"]))
    ].to_numpy()
    method = "iterative" if peer == "GPBoost_iterative" else "cholesky"
    model = GPModel(
        group_data=groups, likelihood="gaussian" if is_linear else "bernoulli_logit", matrix_inversion_method=method
    )
    model.fit(y=frame["y"].to_numpy(float) if is_linear else (frame["y"] > 0).to_numpy(float), X=design(frame))
    model.get_coef(std_err=True)
    return -model.get_current_neg_log_likelihood()


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    peer, data = sys.argv[1], pd.read_csv(sys.argv[2])
    fit = xlogit_fit if peer == "xlogit" else partial(gpboost_fit if "GPBoost" in peer else statsmodels_fit, peer)
    print(*best_time(lambda: fit(data)))
