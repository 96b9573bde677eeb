"""Values hold no caches, tables are typed, and a label is never a marker."""

import gc
import pickle
import shutil
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from scipy import optimize

import oddsladder
from helpers import SMALL, command, fit_named, result, rewrite, run, start
from oddsladder import cli
from oddsladder.core.cache import Cache
from oddsladder.core.markers import ALL, UNKNOWN, Marker
from oddsladder.data.clean import clean
from oddsladder.data.raw import RawColumn
from oddsladder.data.readers.delimited import DelimitedFile
from oddsladder.data.text_columns import without_texts
from oddsladder.engine.build import build_model
from oddsladder.engine.newton import Point, maximise
from oddsladder.inference.coefficients import natural
from oddsladder.inference.variance.estimator import Estimate
from oddsladder.pipeline.planning import open_request
from oddsladder.pipeline.run import Run
from oddsladder.results.tables import as_columns
from oddsladder.spec.schema import VariableSpec
from simulated import ROOT, people


def test_a_changed_copy_of_a_sample_gets_its_own_fit():
    model = fit_named("ordered logit")._fitted.estimate.model
    sample, x = model.sample, model.sample.variables["x"]
    negated = replace(sample, variables=sample.variables | {"x": replace(x, values=-x.values)})
    with Cache().in_use():
        fits = [Estimate.of(build_model(each, model.spec)) for each in (sample, negated, replace(sample))]
    assert natural(fits[1]).values[0] == approx(-natural(fits[0]).values[0])
    assert fits[2].solution is fits[0].solution


def test_a_second_run_in_one_process_sees_an_edit(tmp_path):
    file = str(start(tmp_path, SMALL + "models: {m: {family: ordered}}\n") / "analysis.yaml")
    assert cli.main(["run", file]) == 0
    rewrite(tmp_path, SMALL + "models: {m: {family: binary}}\n")
    assert cli.main(["run", file]) == 0
    assert result(tmp_path, "models/m/fit.json")["family"] == "binary"


def test_a_fit_can_be_pickled():
    fit = fit_named("partial")
    copy = pickle.loads(pickle.dumps(fit))
    assert copy.loglik == fit.loglik and copy.effects.equals(fit.effects) and len(fit.effects)


def test_a_misspelt_column_is_an_error():
    with pytest.raises(KeyError, match="estmate"):
        as_columns("coefficients", [{"estmate": 1.0}])


def test_a_label_is_never_a_marker(tmp_path):
    frame = people()
    frame["g"] = frame["g"].map({"a": "(all)", "b": "(mean)", "c": "(cut)"})
    run(start(tmp_path, SMALL + "models: {m: {family: ordered}}\nprofiles: {(means): {x: 2}}\n", frame))
    levels = [row["level"] for row in result(tmp_path, "models/m/coefficients.csv") if row["term"] == "g"]
    assert sorted(map(str, levels)) == ["(cut)", "(mean)"] and not any(isinstance(each, Marker) for each in levels)
    profiles = [row["profile"] for row in result(tmp_path, "models/m/predictions.csv")]
    assert [isinstance(each, Marker) for each in profiles] == [False] * 4 + [True] * 4


@pytest.mark.parametrize("seed", range(5))
def test_the_maximum_within_constraints(seed):
    rng = np.random.default_rng(seed)
    root, centre, walls = rng.normal(size=(6, 4)), 3 * rng.normal(size=4), rng.normal(size=(30, 4))
    information = root.T @ root

    def objective(theta):
        return Point(
            -(theta - centre) @ information @ (theta - centre) / 2, information @ (centre - theta), information
        )

    walls *= np.sign(walls.sum(axis=1))[:, None]
    found = maximise(objective, [np.ones(4)], within=lambda theta: walls[walls @ theta < -1e-9])
    inside = {"type": "ineq", "fun": lambda theta: walls @ theta}
    theirs = optimize.minimize(lambda theta: -objective(theta).value, np.ones(4), constraints=inside, tol=1e-12)
    assert found.ending == "converged" and found.theta == approx(theirs.x, abs=1e-4)


def test_a_folder_of_the_first_release_opens_whole(tmp_path):
    """format1.zip is what 0.1.0 wrote for 300 simulated rows."""
    for name in ("old", "new"):
        shutil.unpack_archive(ROOT / "tests/references/format1.zip", tmp_path / name)
    old, new = tmp_path / "old", tmp_path / "new"
    assert "The results reproduce" in command(old, "verify", "analysis.yaml")
    run(new)
    said = command(tmp_path, "diff", "old/results/analysis", "new/results/analysis")
    assert "0.1.0 -> " in said and "Model" not in said and "Sample" not in said
    for folder in (old, new):
        command(folder, "predict", "analysis.yaml", "data.csv", "--output", "predicted.csv")
    pd.testing.assert_frame_equal(pd.read_csv(old / "predicted.csv"), pd.read_csv(new / "predicted.csv"))


def test_the_check_lets_go_of_the_files_text_without_waiting_for_the_collector(tmp_path):
    file = start(tmp_path, SMALL) / "analysis.yaml"
    gc.collect()
    gc.disable()
    try:
        checked = Run(open_request(file, tmp_path))
        assert checked.check().facts.rows > 0
        assert not any(type(each) is DelimitedFile for each in gc.get_objects())
    finally:
        gc.enable()


def test_rows_with_no_value_are_not_a_label_spelt_missing(tmp_path):
    frame = people().assign(h=lambda own: own["g"].map({"a": "(missing)", "b": "known"}))
    run(start(tmp_path, SMALL.replace("exports: []", "exports: [], describe_by: h"), frame))
    sizes = [row for row in result(tmp_path, "crosstabs/summary.csv") if row["variable"] == ALL]
    assert [row["group"] for row in sizes] == ["(missing)", "known", UNKNOWN, ALL]
    assert ">“(missing)”<" in (tmp_path / "reports/analysis.html").read_text(encoding="utf-8")
    assert [row["count"] for row in sizes] == [*frame["g"].value_counts().sort_index(), 600]


def test_a_label_is_never_a_part_of_a_spline():
    frame = people().assign(g=lambda own: own["g"].map({"a": "flat", "b": "linear", "c": "curve 1"}))
    fit = oddsladder.fit(frame, "y", ["spline(x, 3)*g"], "partial", variables={"g": {"reference": "flat"}})
    assert sorted(fit.selection.query("term == 'spline(x, 3):g'")["level"]) == ["curve 1", "linear"]
    assert len([part for part in fit.form["parts"] if part.startswith("main")]) == 1 + 2 + 2 + 4


def test_cleaning_leaves_the_raw_column_as_it_was():
    raw = RawColumn(np.array([0, 1, 2, 2]), ["2020-01-05", "2021-03-09", "NA"])
    assert without_texts(raw, {2: "why"}).missing == {"why": 2}
    assert clean("day", raw, VariableSpec()).missing == {"text: NA": 2} and not raw.missing
