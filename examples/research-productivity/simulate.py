"""Simulates staff-years in the design of North, Zewotir and Murray (2012), whose own records are not public.

Classes follow a generalized ordered logit whose coefficients are the midpoints of the intervals in the paper's
Table 6. The make-up of the staff, and how alike one person's years are, are our own choices.
"""

import numpy as np
import pandas as pd
from scipy.special import expit, ndtr

PEOPLE, YEARS = 1_200, range(2004, 2009)
POINTS = {"articles": 60, "books": 100, "chapters": 15, "msc_students": 16, "phd_students": 60, "patents": 80}
# For lying above none, above 60 and above 120 units.
MIDPOINTS = {
    "size": (0.005, 0.01, 0.01),
    "Male": (-0.12, 0.145, 0.395),
    "Lecturer": (-0.76, -0.985, -1.165),
    "Professor": (0.85, 1.225, 1.505),
    "Education": (0.285, 0.685, 0.35),
    "Engineering": (-0.04, -0.48, -0.55),
    "Health": (-0.005, -0.215, -0.26),
    "Humanities": (0.225, 0.535, 0.605),
    "Law": (0.14, 0.465, 0.59),
    "Management": (-0.86, -0.575, -0.765),
    "Medicine": (-0.35, -0.53, -1.05),
    "African": (-0.29, -0.26, -0.1),
    "Coloured": (-0.565, -0.03, -0.28),
    "Indian": (-0.22, -0.185, -0.05),
    "age_index": (-0.195, -0.33, -0.39),
    "phd": (1.015, 1.13, 1.11),
}
CONSTANTS = (-0.225, -2.265, -3.375)
SHARES = {
    "gender": {"Female": 0.42, "Male": 0.58},
    "rank": {"Lecturer": 0.45, "Senior lecturer": 0.25, "Professor": 0.3},
    "race": {"African": 0.22, "Coloured": 0.04, "Indian": 0.3, "White": 0.44},
    "faculty": {
        "Science": 0.2, "Education": 0.08, "Engineering": 0.08, "Health": 0.07,
        "Humanities": 0.24, "Law": 0.06, "Management": 0.12, "Medicine": 0.15,
    },
}  # fmt: skip

rng = np.random.default_rng(2012)
people = pd.DataFrame(
    {name: rng.choice(list(shares), PEOPLE, p=list(shares.values())) for name, shares in SHARES.items()}
)
seniority = people["rank"].map({"Lecturer": 0, "Senior lecturer": 1, "Professor": 2})
people["person"], people["size"] = np.arange(1, PEOPLE + 1), rng.integers(8, 55, PEOPLE)
people["phd"] = (rng.random(PEOPLE) < expit(1.2 * seniority - 1.2)).astype(int)
people["age"] = rng.normal(36 + 7 * seniority, 7).clip(23, 60).astype(int)
people["drive"] = rng.normal(size=PEOPLE)

staff = people.merge(pd.DataFrame({"year": YEARS}), how="cross")
staff["age_index"] = (staff["age"] + staff["year"] - YEARS[0]) // 10 - 2
columns = pd.get_dummies(staff, columns=list(SHARES), prefix="", prefix_sep="")[list(MIDPOINTS)]
above = expit(columns.to_numpy(float) @ np.array(list(MIDPOINTS.values())) + CONSTANTS)
# A person's years share half of their luck, which leaves each year's own probabilities as the model gives them.
luck = ndtr((staff["drive"].to_numpy() + rng.normal(size=len(staff))) / np.sqrt(2))
classes = (luck[:, None] < above).sum(axis=1)

# Each staff-year takes a record of activities whose units fall in its class. Articles count by share of authorship.
records = rng.poisson(rng.gamma(1.0, 1.0, (50_000, 1)) * [2.5, 0.03, 0.3, 0.6, 0.12, 0.01]) / [4, 1, 1, 1, 1, 1]
record_classes = np.searchsorted([0, 60, 120], records @ list(POINTS.values()))
pools = [np.flatnonzero(record_classes == level) for level in range(4)]
staff[list(POINTS)] = records[[rng.choice(pools[level]) for level in classes]]
kept = ["person", "year", *SHARES, "size", "age_index", "phd", *POINTS]
staff[kept].to_csv("staff-years.csv", index=False, float_format="%g")
