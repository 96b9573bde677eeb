"""Writes a commented analysis file from a data file's own names, labels and codes."""

import re
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from oddsladder.data import roles
from oddsladder.data.clean import clean
from oddsladder.data.levels import is_non_answer
from oddsladder.data.names import Names
from oddsladder.data.raw import Code, RawColumn
from oddsladder.data.readers import open_source
from oddsladder.data.variable import Variable
from oddsladder.errors import Refusal, listing
from oddsladder.spec.schema import DataFile, VariableSpec
from oddsladder.text import fold, spell, yaml_list, yaml_word

_MOST_COLUMNS_READ, _MOST_PREDICTORS, _MOST_LEVELS = 150, 8, 12
_BOOKKEEPING = re.compile(
    r"(?i)(^|[\W_])(id|row|index|serial|psu|strat(a|um)|cluster|weights?|wt|wgt|freq|n|count)($|[\W_])|(case|resp|person|hh|pat|school|child)id|wgt$|^unnamed"
)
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
    missing: list[Code] = field(default_factory=list)  # codes whose own labels say that they are no answer
    values: list[str] = field(default_factory=list)  # the labels of its values, where they are few

    @property
    def is_bookkeeping(self) -> bool:
        return bool(_BOOKKEEPING.search(self.name) or (self.variable and re.search(r"(?i)\bid\b", self.variable.label)))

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
        variable = clean(name, raw, VariableSpec.model_validate({"missing": missing or None}))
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
        return (
            is_plausible,
            is_scale and bool(_OUTCOME_LIKE.search(column.name)),
            is_scale and len(column.values) > 2,
            is_scale,
            is_labelled,
        )

    return max(columns, key=merit)


def _choose_predictors(columns: list[_Column], outcome: _Column) -> list[_Column]:
    """The first few that are usable, and that leave most rows complete."""
    chosen: list[_Column] = []
    assert outcome.variable is not None
    is_complete = ~outcome.variable.is_missing()
    least = 0.8 * is_complete.sum()
    for column in columns:
        if (
            (variable := column.variable) is None
            or column is outcome
            or column.is_bookkeeping
            or len(chosen) == _MOST_PREDICTORS
        ):
            continue
        is_row_number = not variable.levels and bool((np.diff(variable.values) == 1).all())
        is_usable = (
            len(column.values) != 1
            and not is_row_number
            and (not variable.levels or len(column.values) <= _MOST_LEVELS)
        )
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
    return " ".join(f"{variable.label + ': ' if variable.label != column.name else ''}{kind}".split())


def _outcome_lines(outcome: _Column) -> tuple[dict[str, str], list[str]]:
    """Its entry under `variables`, and the `models` that suit it."""
    variable, scale = outcome.variable, outcome.scale
    assert variable is not None
    ladder = [
        "# Without `models`, the run fits binary, ordered, generalized and partial. To choose:",
        "# models:",
        "#   ordered: {family: ordered}",
        "#   partial: {family: partial}",
    ]
    if variable.levels and not variable.is_ordered:
        if scale or len(outcome.values) == 2:
            return {"levels": yaml_list(scale or outcome.values)}, ladder
        advice = (
            "# To fit the ordered models, remove `models` and list the levels, lowest first, under `variables`:\n#   "
            f"{yaml_word(outcome.name)}: {{levels: {yaml_list(outcome.values[:20])}}}"
        )
        return {}, [
            "# The outcome is text with no known order, so it is treated as nominal.",
            advice,
            "models:",
            "  nominal: {family: multinomial}",
        ]
    known = variable.values[~variable.is_missing()]
    if variable.levels or (outcome.values and len(outcome.values) <= 11 and not (known % 1).any()):
        return {}, ladder
    if known.min() == 0 and not (known % 1).any() and np.median(known) < known.mean():
        return {}, [
            "# The outcome looks like a count.",
            "models:",
            "  poisson: {family: poisson}",
            "  negative_binomial: {family: negative_binomial}",
        ]
    return {}, [
        "# The outcome has many values. To fit the ordered models, give it `cuts` and remove `models`.",
        "models:",
        "  linear: {family: linear}",
    ]


def starter_file(data: Path, written_path: str, outcome_name: str | None) -> str:
    source = open_source(DataFile.model_validate({"path": str(data)}), Path(), [outcome_name] if outcome_name else ())
    unique = [name for name in source.names if name and source.names.count(name) == 1]
    named = Names(source.names, (), data.name).column(outcome_name) if outcome_name else None
    raw = source.read(list(dict.fromkeys([*unique[:_MOST_COLUMNS_READ], *filter(None, [named])])))
    if not raw or not len(next(iter(raw.values())).values):
        raise Refusal(f"{data.name} has no rows under its column names.")
    columns = [_examine(name, column) for name, column in raw.items()]
    outcome = next((column for column in columns if column.name == named), None) or _guess_outcome(columns)
    if outcome.variable is None or outcome.variable.is_missing().all():
        raise Refusal(outcome.problem or f"'{outcome.name}' is empty.")
    predictors = _choose_predictors(columns, outcome)
    own, models = _outcome_lines(outcome)
    entries = []
    for column in (outcome, *predictors):
        keys = ({"missing": yaml_list(column.missing)} if column.missing else {}) | (own if column is outcome else {})
        remarks = [
            f"{listing(raw[column.name].labels.get(code, code) for code in column.missing)}: taken as no answer"
        ] * bool(column.missing)
        remarks += ["check that this runs from lowest to highest"] * ("levels" in keys)
        entries += [
            (
                f"  {yaml_word(column.name)}: {{{', '.join(f'{k}: {v}' for k, v in keys.items())}}}  # "
                f"{' '.join('; '.join(remarks).split())}"
            )
        ] * bool(keys)
    others = [
        f"  # - {yaml_word(column.name)}  # {_description(column)}"
        for column in columns
        if column is not outcome and not any(column is each for each in predictors)
    ]
    lines = [
        "# A starting point, made from the data's own names and labels. Edit it, then check and run it.",
        f"data: {yaml_word(written_path)}",
        "# title: The report's title",
        "",
        *["# A guess. Change it to the variable that you want to explain."] * (named is None),
        f"outcome: {yaml_word(outcome.name)}  # {_description(outcome)}",
        "",
        "# The first usable columns. Keep the ones that belong in your model.",
        "predictors:" + " []" * (not predictors),
        *(f"  - {yaml_word(column.name)}  # {_description(column)}" for column in predictors),
        *others,
        *[f"  # and {len(unique) - len(raw):,} more columns"] * (len(unique) > len(raw)),
        "",
        "# Only what the data file does not say: label, missing, levels, reference, type, from, cuts.",
        *(
            ["variables:", *entries]
            if entries
            else ["# variables:", f"#   {yaml_word(outcome.name)}: {{label: A readable name, missing: [-9]}}"]
        ),
        "",
        "# keep: [age >= 18]",
        "# design: {weight: w, strata: s, cluster: psu}",
        *(
            f"# design: {{frequency: {name}}}  # if each row stands for that many"
            for name in raw
            if fold(name) in ("n", "count", "freq")
        ),
        "",
        *models,
    ]
    return "".join(each for each in "\n".join(lines) + "\n" if each.isprintable() or each == "\n")
