"""Saves statsmodels' copy of Greene and Hensher's (1997) travel mode data, which is in the public domain."""

from statsmodels.datasets import modechoice

trips = modechoice.load_pandas().data.astype(int)
trips["mode"] = trips["mode"].map({1: "Air", 2: "Train", 3: "Bus", 4: "Car"})
trips.to_csv("trips.csv", index=False)
