"""Simulates students' ratings, from 1 to 5, of three instructors who each teach three classes."""

import numpy as np
import pandas as pd

APPEAL = {"A": (0.0, 0.3, -0.4), "B": (1.2, 2.8, 0.2), "C": (-0.9, -0.6, 1.1)}
CLASSES = ("Linear models", "Sampling", "Time series")

rng = np.random.default_rng(5)
rows = [
    (instructor, name, 1 + np.searchsorted([-2.6, -1.3, 0.0, 1.4], appeal + rng.logistic()))
    for instructor, appeals in APPEAL.items()
    for name, appeal in zip(CLASSES, appeals, strict=True)
    for _ in range(30)
]
pd.DataFrame(rows, columns=["instructor", "class", "rating"]).to_csv("ratings.csv", index=False)
