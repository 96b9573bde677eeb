"""Simulates pupils in cohorts in schools in authorities, in the shape of the LEMMA course's module 11."""

import numpy as np
import pandas as pd

PUPILS, SCHOOLS, AUTHORITIES, YEARS = 20_000, 200, 32, (2004, 2005, 2006)

rng = np.random.default_rng(11)
school, year = rng.integers(SCHOOLS, size=PUPILS), rng.integers(len(YEARS), size=PUPILS)
authority, intake = school % AUTHORITIES, rng.normal(0, 0.35, SCHOOLS)[school]
prior, girl = intake + rng.normal(0, 0.94, PUPILS), rng.random(PUPILS) < 0.5
free_meals = rng.random(PUPILS) < 0.14 - 0.1 * intake
by_school = rng.multivariate_normal([0, 0], [[0.06, 0.006], [0.006, 0.006]], SCHOOLS)[school]
score = (0.65 + by_school[:, 1]) * prior + 0.15 * intake + 0.16 * girl - 0.28 * free_meals + by_school[:, 0]
score += rng.normal(0, 0.12, AUTHORITIES)[authority] + rng.normal(0, 0.13, (SCHOOLS, len(YEARS)))[school, year]
score += rng.normal(0, 0.65, PUPILS)
columns = {
    "authority": authority + 1,
    "school": school // AUTHORITIES + 1,  # numbered afresh within each authority
    "cohort": np.array(YEARS)[year],
    "gender": np.where(girl, "Girl", "Boy"),
    "free_meals": free_meals.astype(int),
    "prior": prior.round(2),
    "points": (300 * np.exp(0.22 * score) + 8 * year).round().astype(int),  # skewed, and drifting upwards by year
}
pd.DataFrame(columns).to_parquet("pupils.parquet")
