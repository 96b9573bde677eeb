"""Writes a commented analysis file from a data file's own names, labels and codes."""

import re
from collections import Counter
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

import numpy as np

from oddsladder.commands.column_kinds import Kind, kind_of, may_be_of_the_design
from oddsladder.core.errors import Refusal, listing
from oddsladder.core.text import fold, spell, yaml_list, yaml_word
from oddsladder.data import roles
from oddsladder.data.clean import clean
from oddsladder.data.names import Names
from oddsladder.data.non_answers import is_non_answer
from oddsladder.data.raw import Code, RawColumn
from oddsladder.data.readers import open_source
from oddsladder.data.variable import Variable
from oddsladder.spec.data_keys import DataFile
from oddsladder.spec.schema import VariableSpec
from oddsladder.spec.validation import validate

_MOST_COLUMNS_READ, _MOST_PREDICTORS, _MOST_LEVELS = 150, 8, 12
_OUTCOME_LIKE = re.compile(r"(?i)^y$|outcome|rating|response|grade|satisf|opinion|agree|health|hlth")
# Answer scales whose order is common knowledge, lowest first.
_SCALES = [
    [fold(word) for word in scale.split("|")]
    for scale in (
        (
            "strongly disagree|disagree|somewhat disagree|neither agree nor disagree|neutral|somewhat "
            "agree|agree|strongly agree"
        ),
        "very dissatisfied|dissatisfied|somewhat dissatisfied|neutral|somewhat satisfied|satisfied|very satisfied",
        "very unlikely|unlikely|somewhat unlikely|neutral|somewhat likely|likely|very likely",
        "very poor|very bad|poor|bad|fair|good|very good|excellent",
        "never|rarely|seldom|sometimes|often|very often|always",
        "none|very low|low|medium|moderate|high|very high",
        "none|mild|moderate|severe|very severe",
        "no|yes",
        "false|true",
    )
]


@dataclass
class _Column:
    name: str
    variable: Variable | None = None
    problem: str = ""
    missing: list[Code] = field(default_factory=list)  # codes whose labels or form say that they are no answer
    values: list[str] = field(default_factory=list)  # the labels of its values, where they are few

    @cached_property
    def kind(self) -> Kind:
        return kind_of(self.variable) if self.variable else "measure"

    @property
    def is_bookkeeping(self) -> bool:
        return self.kind != "measure"

    @property
    def scale(self) -> list[str] | None:
        """Its values, lowest first, when their order is known."""
        if self.variable is None or self.variable.is_ordered:
            return self.values if self.variable and roles.has_even_codes(self.variable) else None
        scale = next((scale for scale in _SCALES if {fold(value) for value in self.values} <= set(scale)), None)
        return sorted(self.values, key=lambda value: scale.index(fold(value))) if scale else None


def _examine(name: str, raw: RawColumn) -> _Column:
    labels = raw.labels or {text: text for text in raw.texts or () if not re.fullmatch(r"(?i)\s*(na|n/a)\s*", text)}
    held = set(raw.texts or ()) if raw.texts is not None else {code for code in labels if (raw.values == code).any()}
    missing = [code for code, label in labels.items() if code in held and is_non_answer(label)]
    missing = [code for code in missing if not any(low <= code <= high for low, high in raw.missing_ranges)]  # type: ignore[operator]
    try:
        variable = clean(name, raw, VariableSpec.model_validate({"missing": missing or None}), is_scale=True)
        doubted = [(code, label, doubt) for doubt in variable.doubts for code, label in doubt.codes.items()]
        if usual := [code for code, label, doubt in doubted if not label or doubt.others is None]:
            missing += usual
            variable = clean(name, raw, VariableSpec.model_validate({"missing": missing}), is_scale=True)
        roles.check_predictor(replace(variable, is_settled=True), None)
    except Refusal as refusal:
        return _Column(name, problem=refusal.problems[0])
    is_few = variable.levels or len(np.unique(variable.values[:2_000])) <= 2 * _MOST_LEVELS
    levelled = variable.categorical() if is_few else None
    return _Column(
        name, variable, "", missing, [levelled.levels[at].label for at in levelled.occurring()] if levelled else []
    )


def _guess_outcome(columns: list[_Column]) -> _Column:
    def merit(column: _Column) -> tuple[bool, ...]:
        is_scale = bool(column.scale) and len(column.values) <= 11
        is_complete = column.variable is not None and column.variable.is_missing().mean() < 0.5
        is_plausible = is_complete and not column.is_bookkeeping and len(column.values) != 1
        is_labelled = column.variable is not None and bool(column.variable.levels)
        is_named = bool(_OUTCOME_LIKE.search(column.name))
        return is_plausible, is_scale and is_named, is_scale and len(column.values) > 2, is_scale, is_labelled

    return max(columns, key=merit)


def _choose_predictors(columns: list[_Column], outcome: _Column) -> list[_Column]:
    """The first few that are usable, and that leave most rows complete."""
    chosen: list[_Column] = []
    assert outcome.variable is not None
    is_complete = ~outcome.variable.is_missing()
    least = 0.8 * is_complete.sum()
    for column in columns:
        variable = column.variable
        if variable is None or column is outcome or column.is_bookkeeping or len(chosen) == _MOST_PREDICTORS:
            continue
        is_usable = len(column.values) != 1 and (not variable.levels or len(column.values) <= _MOST_LEVELS)
        if is_usable and (is_complete & ~variable.is_missing()).sum() >= least and not _restates(column, outcome):
            chosen.append(column)
            is_complete = is_complete & ~variable.is_missing()
    return chosen


def _restates(column: _Column, outcome: _Column) -> bool:
    """Whether one is a recoding of the other."""
    if not (column.variable and outcome.variable and outcome.values):
        return False
    if not column.values:  # the outcome may be its bands
        levels, numbers = outcome.variable.categorical().values, column.variable.values
        known = (levels >= 0) & ~column.variable.is_missing()
        return int(np.count_nonzero(np.diff(levels[known][np.argsort(numbers[known])]))) < len(outcome.values)
    first, second = column.variable.categorical().values, outcome.variable.categorical().values
    pairs = np.unique((first.astype(np.int64) * 2**20 + second)[(first >= 0) & (second >= 0)])
    return len(pairs) <= max(len(column.values), len(outcome.values))


def _description(column: _Column) -> str:
    if (variable := column.variable) is None:
        return " ".join(column.problem.split())
    if variable.levels:
        codes = [
            level.label if spell(level.codes[0]) == level.label else f"{spell(level.codes[0])} {level.label}"
            for level in variable.levels
        ]
        kind = listing(codes, 12)
    else:
        known = variable.values[~variable.is_missing()]
        kind = f"numeric, {known.min():g} to {known.max():g}" if len(known) else "empty"
    if column.is_bookkeeping:
        kind = column.kind if variable.levels else f"{column.kind}; {kind}"
    return " ".join(f"{variable.label + ': ' if variable.label != column.name else ''}{kind}".split())


def _models(**families: str) -> list[str]:
    return ["models:", *(f"  {name}: {{family: {family}}}" for name, family in families.items())]


def _outcome_lines(outcome: _Column) -> tuple[dict[str, str], list[str]]:
    """Its entry under `variables`, and the `models` that suit it."""
    variable, scale = outcome.variable, outcome.scale
    assert variable is not None
    ladder = ["# Without `models`, the run fits binary, ordered, generalized and partial. To choose:"]
    ladder += [f"# {line}" for line in _models(ordered="ordered", partial="partial")]
    if variable.levels and not variable.is_ordered:
        if scale or len(outcome.values) == 2:
            return {"levels": yaml_list(scale or outcome.values)}, ladder
        advice = (
            "# To fit the ordered models, remove `models` and list the levels, lowest first, under `variables`:\n#   "
            f"{yaml_word(outcome.name)}: {{levels: {yaml_list(outcome.values[:20])}}}"
        )
        return {}, [
            "# The outcome has no known order, so it is treated as nominal.",
            advice,
            *_models(nominal="multinomial"),
        ]
    known = variable.values[~variable.is_missing()]
    if variable.levels or (outcome.values and len(outcome.values) <= 11 and not (known % 1).any()):
        return {}, ladder
    if known.min() == 0 and not (known % 1).any() and np.median(known) < known.mean():
        return {}, [
            "# The outcome looks like a count.",
            *_models(poisson="poisson", negative_binomial="negative_binomial"),
        ]
    advice = "# The outcome has many values. To fit the ordered models, give it `cuts` and remove `models`."
    return {}, [advice, *_models(linear="linear")]


def _design(columns: list[_Column]) -> dict[str, str]:
    """The most complete column of each kind. Failing a sampling unit, an identifier that repeats is the cluster."""
    found: dict[str, list[Variable]] = {}
    for column in columns:
        if column.variable and column.variable.is_missing().mean() < 0.5:
            found.setdefault(column.kind, []).append(column.variable)
    repeating = [
        each for each in found.get("identifier", ()) if _MOST_LEVELS < _values(each) < 0.9 * np.sum(~each.is_missing())
    ]
    found["cluster"] = found.get("cluster") or repeating
    usable = {
        key: [each for each in found.get(key, ()) if _values(each) > 1] for key in ("weight", "strata", "cluster")
    }
    design = {key: min(own, key=lambda each: each.is_missing().sum()).name for key, own in usable.items() if own}
    if "weight" not in design and "cluster" not in design:  # a lone "stratum" is as likely a trial's or a class's
        return {}
    return design


def _values(variable: Variable) -> int:
    return len(np.unique(variable.values[~variable.is_missing()]))


def _design_lines(columns: list[_Column], design: dict[str, str]) -> list[str]:
    lines = ["# design: {weight: w, strata: s, cluster: psu}"]
    if design:
        lines = ["# A guess from the columns' names and values. Check it against the study's own documentation."]
        if others := [
            column.name for column in columns if column.kind == "weight" and column.name != design.get("weight")
        ]:
            lines.append(f"# The other weights are {listing(others)}.")
        lines.append(f"design: {_mapping({key: yaml_word(name) for key, name in design.items()})}")
    counts = [column.name for column in columns if column.kind == "frequency"]
    return lines + [
        f"# design: {{frequency: {yaml_word(name)}}}  # if each row stands for that many" for name in counts
    ]


def _mapping(keys: dict[str, str]) -> str:
    return "{" + ", ".join(f"{key}: {value}" for key, value in keys.items()) + "}"


def _variable_line(column: _Column, raw: RawColumn, keys: dict[str, str]) -> str:
    remarks = []
    if column.missing:
        keys = {"missing": yaml_list(column.missing), **keys}
        remarks.append(f"{listing(raw.labels.get(code, spell(code)) for code in column.missing)}: taken as no answer")
    if "levels" in keys:
        remarks.append("check that this runs from lowest to highest")
    return f"  {yaml_word(column.name)}: {_mapping(keys)}  # {' '.join('; '.join(remarks).split())}" if keys else ""


def starter_file(reading: dict[str, str], as_written: dict[str, str], outcome_name: str | None) -> str:
    """Both mappings are the keys of `data`: with paths from here, and from the file that is to be written."""
    options, data = validate(DataFile, reading), Path(reading["path"])
    source = open_source(options, Path(), [outcome_name] if outcome_name else ())
    unique = [name for name, count in Counter(source.contents.names).items() if name and count == 1]
    named = Names(source.contents, (), data.name).column(outcome_name) if outcome_name else None
    wanted = [*unique[:_MOST_COLUMNS_READ], *filter(may_be_of_the_design, unique), *filter(None, [named])]
    raw = source.read(list(dict.fromkeys(wanted)))
    if not raw or not len(next(iter(raw.values())).values):
        raise Refusal(f"{data.name} has no rows under its column names.")
    columns = [_examine(name, column) for name, column in raw.items()]
    outcome = next((column for column in columns if column.name == named), None) or _guess_outcome(columns)
    if outcome.variable is None or outcome.variable.is_missing().all():
        raise Refusal(outcome.problem or f"'{outcome.name}' is empty.")
    others = [column for column in columns if column is not outcome]
    predictors, (own, models) = _choose_predictors(columns, outcome), _outcome_lines(outcome)
    chosen = {column.name for column in predictors}
    unused = [column for column in others if column.name not in chosen]
    entries = [_variable_line(outcome, raw[outcome.name], own)]
    entries = [*filter(None, entries + [_variable_line(column, raw[column.name], {}) for column in predictors])]
    written = {key: yaml_word(value) for key, value in as_written.items()}
    lines = [
        "# A starting point, made from the data's own names and labels. Edit it, then check and run it.",
        f"data: {_mapping(written) if len(written) > 1 else written['path']}",
        "# title: The report's title",
        "",
        *([] if named else ["# A guess. Change it to the variable that you want to explain."]),
        f"outcome: {yaml_word(outcome.name)}  # {_description(outcome)}",
        "",
        "# The first usable columns. Keep the ones that belong in your model.",
        "predictors:" if predictors else "predictors: []",
        *(f"  - {yaml_word(column.name)}  # {_description(column)}" for column in predictors),
        *(f"  # - {yaml_word(column.name)}  # {_description(column)}" for column in unused),
        *([f"  # and {len(unique) - len(raw):,} more columns"] if len(unique) > len(raw) else []),
        "",
        "# Only what the data file does not say: label, missing, recode, levels, reference, type, from, cuts.",
        "variables:" if entries else "# variables:",
        *(entries or [f"#   {yaml_word(outcome.name)}: {{label: A readable name, missing: [-9]}}"]),
        "",
        "# keep: [age >= 18]",
        *_design_lines(others, _design(others)),
        "",
        *models,
    ]
    return "".join(each for each in "\n".join(lines) + "\n" if each.isprintable() or each == "\n")
