"""Saves statsmodels' extract of the 1996 American National Election Study (public domain) as a labelled Stata file."""

import datetime

from statsmodels.datasets import anes96

PLACEMENT = [
    "Extremely liberal",
    "Liberal",
    "Slightly liberal",
    "Moderate",
    "Slightly conservative",
    "Conservative",
    "Extremely conservative",
]
PARTY = [
    "Strong Democrat",
    "Weak Democrat",
    "Independent-Democrat",
    "Independent",
    "Independent-Republican",
    "Weak Republican",
    "Strong Republican",
]
EDUCATION = [
    "1-8 grades",
    "Some high school",
    "High school graduate",
    "Some college",
    "College degree",
    "Master's degree",
    "PhD",
]
LABELS = {
    "popul": "Population of the place, in thousands",
    "TVnews": "Days a week of TV news",
    "selfLR": "Own left-right placement",
    "ClinLR": "Placement of Clinton",
    "DoleLR": "Placement of Dole",
    "PID": "Party identification",
    "age": "Age",
    "educ": "Education",
    "income": "Household income band, 1 to 24",
    "vote": "Expected vote",
}
codes = {name: dict(enumerate(PLACEMENT, 1)) for name in ("selfLR", "ClinLR", "DoleLR")}
codes |= {"PID": dict(enumerate(PARTY)), "educ": dict(enumerate(EDUCATION, 1)), "vote": {0: "Clinton", 1: "Dole"}}

anes96.load_pandas().data[list(LABELS)].astype("int16").to_stata(
    "anes96.dta",
    write_index=False,
    version=118,
    time_stamp=datetime.datetime(1996, 11, 5),
    data_label="American National Election Studies, 1996",
    variable_labels=LABELS,
    value_labels=codes,
)
