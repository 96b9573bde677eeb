"""The analysis file is data: typed, limited, and unable to run code."""

import json

import jsonschema
import pytest
import yaml

from oddsladder import Refusal
from oddsladder.spec.load import load
from oddsladder.spec.reference import json_schema, reference_page
from simulated import ROOT

BASE = "data: d.csv\noutcome: y\npredictors: [x]\n"
BOMB = "a0: &a0 [x, x, x, x, x, x, x, x]\n" + "".join(
    f"a{n}: &a{n} [{', '.join([f'*a{n - 1}'] * 8)}]\n" for n in range(1, 12)
)
REFUSED = {
    "crostabs: [x]": "Did you mean 'crosstabs'",
    "models: {m: {family: ordered, lnk: probit}}": "models.m.lnk: unknown key. Did you mean 'link'",
    "models: {m: {family: orderd}}": "Did you mean 'ordered'",
    "models: {m: {family: poisson, link: probit}}": "`link` is not a key of family poisson",
    "models: {m: {family: linear, method: ml}}": "no meaning without `random`",
    "models: {m: {family: conditional}}": "needs `case`",
    "models: {../up: {family: ordered}}": "cannot name a folder",
    "name: ../../elsewhere": "cannot name a folder",
    "name: /tmp/x": "cannot name a folder",
    "outcome: z": "given twice",
    "variables: {v: {cuts: [2, 1]}}": "increasing",
    "variables: {v: {from: \"__import__('os').system('true')\"}}": "not allowed",
    "keep: ['x.y()']": "not allowed",
    "keep: ['[a for a in x]']": "not allowed",
    "keep:\n  - ! (x > 30)": "Write `not`",
    "keep: [day >= 2020-02-01]": "Put it in quotes",
    "weight: w": "goes under `design`",
    "models: [ordered]": "Write it as",
    "keep: [x = 1]": "== for equality",
    "title: !!python/object/apply:os.getcwd []": "tag",
    "title: [unclosed": "line 5",
    "title: " + "[" * 100_000: "nesting|nested",
    "title: " + "[" * 30 + "]" * 30: "nested deeper",
    "title: " + "x" * 1_000_001: "at most 1,000,000 bytes",
    "keep: ['" + "^".join("x" * 150) + "']": "nested deeper",
    BOMB: "expands to more",
}


def loaded(tmp_path, text):
    (tmp_path / "my study.yaml").write_text(BASE + text + "\n")
    return load(tmp_path / "my study.yaml")


@pytest.mark.parametrize("text", REFUSED, ids=lambda text: text[:40])
def test_refusals(tmp_path, text):
    with pytest.raises(Refusal, match=REFUSED[text]):
        loaded(tmp_path, text)


def test_scalars_are_words(tmp_path):
    analysis = loaded(tmp_path, "variables: {v: {levels: [No, Yes, None, 010, null]}}\ndesign: {robust: yes}\nmodels:")
    assert analysis.variables["v"].levels == ("No", "Yes", "None", "010", "null")
    assert (analysis.name, analysis.design.robust, len(analysis.listed_models)) == ("my study", True, 4)


def test_the_generated_docs_are_current():
    assert (ROOT / "docs/keys.md").read_text(encoding="utf-8") == reference_page()
    assert (ROOT / "docs/analysis.schema.json").read_text(encoding="utf-8") == json_schema()


@pytest.mark.parametrize(
    "file", sorted(ROOT.glob("examples/*/*.yaml")), ids=lambda file: f"{file.parent.name}/{file.name}"
)
def test_an_editor_accepts_the_examples(file):
    validator = jsonschema.Draft202012Validator(json.loads(json_schema()))
    document = json.loads(json.dumps(yaml.safe_load(file.read_text(encoding="utf-8"))))
    assert validator.is_valid(document)
    assert not validator.is_valid(document | {"crostabs": []})


def test_the_default_analysis_is_the_anes_example():
    assert load(ROOT / "config.yaml").model_dump(exclude={"data"}) == load(
        ROOT / "examples/anes/analysis.yaml"
    ).model_dump(exclude={"data"})
