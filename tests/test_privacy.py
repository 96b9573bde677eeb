"""The files that people share describe no individual."""

import re
import zipfile

import numpy as np
import pytest

from helpers import result, run, start, with_downloads
from simulated import people

START = "data: data.csv\noutcome: y\nreport: {exports: [word, latex, excel]}\n"
ORDERED = START + "predictors: [income, g]\nmodels: {m: {family: ordered}}\n"


def earners(rows=300):
    """The first is easy to recognise."""
    frame = people(rows).assign(income=np.random.default_rng(1).normal(40_000, 9_000, rows).round())
    frame.loc[0, "income"] = 73_219
    return frame


def shared_texts(folder):
    """The words and numbers of each, without the commas between thousands."""
    texts = []
    for file in (folder / "reports").iterdir():
        if zipfile.is_zipfile(file):
            with zipfile.ZipFile(file) as archive:
                text = b" ".join(archive.read(name) for name in archive.namelist() if name.endswith(".xml")).decode()
        else:
            text = with_downloads(file.read_text(encoding="utf-8"))
        texts.append(re.sub(r"(?<=\d)(,|\{,\})(?=\d{3})", "", text))
    assert len(texts) == 4
    return texts


def test_one_excluded_row(tmp_path):
    frame = earners()
    frame.loc[0, ["y", "g"]] = [np.nan, "Zoroastrian"]
    run(start(tmp_path, ORDERED, frame))
    assert any(row["mean"] == 73_219 for row in result(tmp_path, "data/excluded.csv"))
    assert not any(re.search("73219|Zoroastrian|Included rows against", text) for text in shared_texts(tmp_path))


def test_many_excluded_rows_of_which_one_has_a_value(tmp_path):
    frame = earners()
    frame.loc[0, "y"], frame.loc[1:20, "income"] = np.nan, np.nan
    run(start(tmp_path, ORDERED, frame))
    assert all("Included rows against" in text and "73219" not in text for text in shared_texts(tmp_path))


def test_an_outcome_level_of_one_row(tmp_path):
    frame = earners()
    frame.loc[0, "y"] = 5
    run(start(tmp_path, ORDERED, frame))
    for text in shared_texts(tmp_path):
        assert "73219" not in text and f"{frame.query('y == 2')['income'].mean():.0f}" in text
        # The exact overall mean would give it away by subtraction.
        assert f"{frame['income'].mean():.0f}" not in text and f"{round(frame['income'].mean(), -3):.0f} (" in text


@pytest.mark.parametrize(
    "keys",
    [
        "keep: [\"person != 'Kim-0'\"]\nmodels: {m: {family: ordered}}",
        "keep: [\"person != 'Kim-0'\"]\ndesign: {cluster: person}\nmodels: {m: {family: ordered}}",
        "models: {m: {family: binary, random: {person: []}}}",
        "variables: {centred: {from: 'x - mean(x, person)'}}\nmodels: {m: {family: ordered}}\ncrosstabs: [centred]",
    ],
)
def test_a_text_column_that_only_selects_or_groups(tmp_path, keys):
    frame = earners().assign(person=[f"Kim-{row % 20}" for row in range(300)])
    frame.loc[25, "person"] = "KIM-5 "
    run(start(tmp_path, f"{START}predictors: [g]\n{keys}\n", frame))
    assert not any(re.search("(?i)Kim-[1-9]", text) for text in shared_texts(tmp_path))
