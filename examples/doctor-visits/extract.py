"""Saves statsmodels' extract of the RAND Health Insurance Experiment, which is in the public domain."""

import numpy as np
from statsmodels.datasets import randhie

rand = randhie.load_pandas().data
health = np.select([rand["hlthg"] == 1, rand["hlthf"] == 1, rand["hlthp"] == 1], ["Good", "Fair", "Poor"], "Excellent")
rand[["mdvis", "lncoins", "idp", "physlm", "disea"]].assign(health=health).to_parquet("visits.parquet")
