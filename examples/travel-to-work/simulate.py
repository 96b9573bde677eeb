"""Simulates how people in small areas travel to work, in the shape of the LEMMA course's module 10."""

import numpy as np
import pandas as pd

PEOPLE, AREAS = 8_512, 683
# Log odds against the car, of walking or cycling and of public transport.
AGES = {"16-29": (0.0, 0.0), "30-44": (-0.6, -0.6), "45-59": (-0.5, -1.0)}
KINDS = {"Large city": (0.3, 1.6), "Town": (0.2, 0.0), "Rural": (-0.4, -0.9)}

rng = np.random.default_rng(10)
area = rng.integers(AREAS, size=PEOPLE)
kind, age = rng.choice(3, AREAS, p=[0.25, 0.5, 0.25])[area], rng.choice(3, PEOPLE, p=[0.25, 0.4, 0.35])
female = rng.random(PEOPLE) < 0.48
part_time = rng.random(PEOPLE) < np.where(female, 0.4, 0.1)
utility = np.array([-1.6, -1.8]) + np.array(list(AGES.values()))[age] + np.array(list(KINDS.values()))[kind]
utility += np.outer(female, [0.15, 0.35]) + np.outer(part_time, [0.7, 0.0])
utility += rng.multivariate_normal([0, 0], [[0.5, 0.3], [0.3, 0.9]], AREAS)[area]
mode = (np.column_stack([np.zeros(PEOPLE), utility]) + rng.gumbel(size=(PEOPLE, 3))).argmax(axis=1)
columns = {
    "area": area + 1,
    "kind": np.array(list(KINDS))[kind],
    "gender": np.where(female, "Woman", "Man"),
    "age": np.array(list(AGES))[age],
    "hours": np.where(part_time, "Part-time", "Full-time"),
    "mode": np.array(["Car", "Bicycle or walking", "Public transport"])[mode],
}
pd.DataFrame(columns).to_parquet("commuters.parquet")
