"""Merging, stacking and reshaping give what one prepared file would, or say why they cannot."""

import numpy as np
import pandas as pd
import pyreadstat
import pytest
from pytest import approx

import oddsladder
from helpers import command, outputs, result, rewrite, run, start
from oddsladder import Refusal
from simulated import people

WAVES = """\
data:
  append:
    first: {path: a.csv, merge: [more_a.dta], key: id}
    second: {path: b.xlsx, merge: [{path: more_b.sav, rename: {person: id}}], key: id, rename: {X1: x}}
  part: wave
outcome: y
predictors: [x, d, g, wave]
models: {ordered: {family: ordered}}
report: {exports: []}
"""


def write_waves(folder):
    frame = people().assign(id=np.arange(600), wave=np.repeat(["first", "second"], 300))
    first, second = frame[:300], frame[300:]
    first[["id", "x", "y"]].to_csv(folder / "a.csv", index=False, sep=";", decimal=",")
    second[["id", "x", "y"]].rename(columns={"x": "X1", "y": "Y"}).to_excel(folder / "b.xlsx", index=False)
    coded = first.assign(g=first["g"].map({"a": 1, "b": 2, "c": 3}))[["id", "d", "g"]][10:].sample(
        frac=1, random_state=0
    )
    pyreadstat.write_dta(coded, folder / "more_a.dta", variable_value_labels={"g": {1: "a", 2: "b", 3: "c"}})
    pyreadstat.write_sav(
        second.assign(person=second["id"].map("{:05}".format))[["person", "d", "g"]], folder / "more_b.sav"
    )
    rewrite(folder, WAVES)
    return frame[10:]


def test_waves_in_mixed_formats(tmp_path):
    whole = write_waves(tmp_path)
    assert "assemble" in run(tmp_path)
    expected = oddsladder.fit(whole, "y", ["x", "d", "g", "wave"]).coefficients
    assert [row["estimate"] for row in result(tmp_path, "models/ordered/coefficients.csv")] == approx(
        list(expected["estimate"])
    )
    assert [row["unmatched"] for row in result(tmp_path, "data/sample.csv") if row["unmatched"] is not None] == [10, 0]
    rows = pd.read_parquet(tmp_path / "results/analysis/data/analysis.parquet")
    assert rows[["(file)", "(file row)"]].iloc[[0, -1]].to_numpy().tolist() == [["a.csv", 11], ["b.xlsx", 300]]
    assert [each["file"] for each in result(tmp_path, "manifest.json")["files"]] == [
        "a.csv",
        "more_a.dta",
        "b.xlsx",
        "more_b.sav",
    ]

    # A job that runs alone works from the assembled file, and gives the same bytes.
    before = outputs(tmp_path)
    (tmp_path / "results/analysis/data/codebook.csv").unlink()
    jobs = run(tmp_path)
    assert "import_data" in jobs and "assemble" not in jobs and outputs(tmp_path) == before

    command(tmp_path, "verify", "analysis.yaml")
    pyreadstat.write_sav(
        whole[290:].assign(person=whole["id"], d=1 - whole["d"])[["person", "d", "g"]], tmp_path / "more_b.sav"
    )
    assert "more_b.sav is not the one" in command(tmp_path, "verify", "analysis.yaml", status=1)
    assert {"assemble", "fit ordered"} <= run(tmp_path)


def files(folder, **frames):
    for name, columns in frames.items():
        pd.DataFrame(columns).to_csv(folder / f"{name}.csv", index=False)
    return {name: str(folder / f"{name}.csv") for name in frames}


@pytest.mark.parametrize(
    ("other", "words"),
    [
        ({"id": [1, 2, 2], "w": [5, 6, 7]}, "more than one row for id 2"),
        ({"id": [7, 8], "w": [5, 6]}, "no key"),
        ({"id": [1, 2], "v": [1, 9]}, "both have 'v'"),
        ({"ident": [1, 2], "w": [1, 9]}, "no column 'id'"),
    ],
)
def test_a_merge_in_doubt_is_refused(tmp_path, other, words):
    paths = files(tmp_path, a={"id": [1, 2, 3], "v": [1, 2, 3]}, b=other)
    with pytest.raises(Refusal, match=words):
        oddsladder.read(paths["a"], merge=paths["b"], key="id")


def test_keys_of_two_columns_and_any_case(tmp_path):
    paths = files(
        tmp_path,
        a={"site": ["N", "S", "N", None], "id": [1, 1, 1, 1], "v": [1, None, 1, 4], "unused": 1},
        b={"SITE": ["s ", "n", None, None], "ID": [1, 1, 1, 1], "w": [20, 10, 30, 40], "v": [2, 1, 0, 0], "unused": 2},
    )
    merged = oddsladder.read(paths["a"], ["v", "w"], merge=paths["b"], key=["site", "id"])
    assert list(merged["w"]) == approx([10, 20, 10, np.nan], nan_ok=True) and list(merged["v"]) == [1, 2, 1, 4]


def test_keys_that_differ_only_in_case_stay_apart(tmp_path):
    paths = files(tmp_path, a={"id": ["aB", "Ab"]}, b={"id": ["Ab", "aB"], "w": [1, 2]})
    assert list(oddsladder.read(paths["a"], merge=paths["b"], key="id")["w"]) == [2, 1]


def labelled(folder, name, codes, labels, **more):
    pyreadstat.write_sav(pd.DataFrame({"q": codes}), folder / name, variable_value_labels={"q": labels}, **more)
    return {"path": str(folder / name)}


@pytest.mark.parametrize(
    ("labels", "recode"), [({1: "Hills", 2: "Coast"}, {1: 2, 2: 1}), ({3: "Hills", 4: "Coast"}, {3: 2, 4: 1})]
)
def test_codes_must_mean_the_same_in_every_part(tmp_path, labels, recode):
    first, second = (
        labelled(tmp_path, "a.sav", [1, 2], {1: "Coast", 2: "Hills"}),
        labelled(tmp_path, "b.sav", list(labels), labels),
    )
    with pytest.raises(Refusal, match=r"Coast.*recode"):
        oddsladder.read(append=[first, second])
    settled = oddsladder.read(append=[first, second | {"recode": {"q": recode}}])
    assert list(settled["q"]) == ["Coast", "Hills", "Hills", "Coast"]


def test_a_missing_code_holds_in_its_own_part_alone(tmp_path):
    first = labelled(tmp_path, "a.sav", [3, 9], {}, missing_ranges={"q": [9]})
    stacked = oddsladder.read(append=[first, files(tmp_path, b={"q": [9, 10]})["b"]])
    assert list(stacked["q"]) == approx([3, np.nan, 9, 10], nan_ok=True)


def test_each_part_has_its_own_notation(tmp_path):
    (tmp_path / "a.csv").write_text("v;day;u\n1.234,5;31.01.2020;0,5\nNA;01.02.2020;1,5\n")
    (tmp_path / "b.csv").write_text("v,day,u\n1.234,2020-03-01,2.5\n")
    stacked = oddsladder.read(append=[str(tmp_path / "a.csv"), str(tmp_path / "b.csv")])
    assert list(stacked["v"]) == approx([1234.5, np.nan, 1.234], nan_ok=True)
    assert list(stacked["day"]) == ["2020-01-31", "2020-02-01", "2020-03-01"]


def test_parts_that_differ(tmp_path):
    paths = files(tmp_path, a={"v": [1, 2], "sex": [1, 2], "w": [3, 4]}, b={"v": [3], "sex": ["Men"]})
    with pytest.raises(Refusal, match=r"lacks: \[w\]"):
        oddsladder.read(columns=["w"], append=paths)
    with pytest.raises(Refusal, match="numbers in the part 'a', but words"):
        oddsladder.read(columns=["sex"], append=paths)
    second = {"path": paths["b"], "lacks": "w", "recode": {"sex": {"Men": 1}}}
    stacked = oddsladder.read(append={"a": paths["a"], "b": second}, part="wave")
    assert stacked.fillna({"w": 0}).to_numpy().tolist() == [[1, 1, 3, "a"], [2, 2, 4, "a"], [3, 1, 0, "b"]]


def test_reshaped_rows_are_clustered_unless_a_model_has_the_person(tmp_path):
    long = people().assign(person=np.arange(600) // 3, visit=np.tile([0, 1, 4], 200))
    wide = long.pivot(index="person", columns="visit", values=["y", "x"])
    wide.columns = [f"{name}_{visit}" for name, visit in wide.columns]
    analysis = """\
data:
  path: data.csv
  long: {id: person, index: visit, levels: [0, 1, 4], columns: {y: [y_0..y_4], x: [x_0, x_1, x_4]}}
variables: {visit: {type: numeric}}
outcome: y
predictors: [x, visit]
models: {plain: {family: ordered}, mixed: {family: ordered, random: {person: []}}}
report: {exports: []}
"""
    run(start(tmp_path, analysis, wide.reset_index()))
    expected = oddsladder.fit(long, "y", ["x", "visit"], design={"cluster": "person"}).coefficients
    assert [row["std_error"] for row in result(tmp_path, "models/plain/coefficients.csv")] == approx(
        list(expected["std_error"])
    )
    assert result(tmp_path, "models/mixed/fit.json")["design"]["kind"] == "independent"
    wide.reset_index().assign(person=1).to_csv(tmp_path / "data.csv", index=False)
    assert "more than one row for person 1" in command(tmp_path, "check", "analysis.yaml", status=2)


def test_labelled_keys_match_by_meaning(tmp_path):
    def save(name, columns, labels):
        pyreadstat.write_dta(pd.DataFrame(columns), tmp_path / name, variable_value_labels={"land": labels})
        return str(tmp_path / name)

    first = save("a.dta", {"land": [1, 2]}, {1: "Chile", 2: "Peru"})
    other = save("b.dta", {"land": [1, 2, 3], "w": [10, 20, 30]}, {1: "Bolivia", 2: "Chile", 3: "Peru"})
    assert list(oddsladder.read(first, merge=other, key="land")["w"]) == [20, 30]
    with pytest.raises(Refusal, match="1 means 'Chile'"):
        oddsladder.read(first, merge=save("c.dta", {"land": [1], "w": [5]}, {1: "Fiji"}), key="land")


def test_keys_with_decimals(tmp_path):
    paths = files(tmp_path, a={"id": ["1.10", "1.1", "0.1"]}, b={"id": ["1.1", "0.1"], "w": [5, 6]})
    assert list(oddsladder.read(paths["a"], merge=paths["b"], key="id")["w"]) == approx([np.nan, 5, 6], nan_ok=True)
    pd.DataFrame({"id": np.float32([0.1, 1.1]), "v": [1, 2]}).to_stata(tmp_path / "c.dta", write_index=False)
    assert list(oddsladder.read(paths["b"], merge=str(tmp_path / "c.dta"), key="id")["v"]) == [2, 1]


def test_each_merged_file_may_have_its_own_key(tmp_path):
    paths = files(
        tmp_path, a={"home": [2, 1, 2]}, b={"home": [1, 2], "town": ["x", "y"]}, c={"town": ["y", "x"], "w": [7, 8]}
    )
    merged = oddsladder.read(paths["a"], merge=[paths["b"], {"path": paths["c"], "key": "town"}], key="home")
    assert list(merged["w"]) == [7, 8, 7]


def test_text_that_spells_a_missing_code_of_another_part(tmp_path):
    first = labelled(tmp_path, "a.sav", [2, 1, 9], {1: "Never", 2: "Daily", 9: "Moved"}, missing_ranges={"q": [9]})
    stacked = oddsladder.read(append=[first, files(tmp_path, b={"q": ["Daily", "Moved", "Never"]})["b"]])["q"]
    assert list(stacked.cat.categories) == ["Never", "Daily"] and list(stacked.cat.codes) == [1, 0, -1, 1, -1, 0]
