"""Every result table, declared once: its columns in order, and what each holds."""

from collections.abc import Iterable, Mapping, Sequence
from enum import Enum, auto
from typing import Any, Literal

from oddsladder.core.markers import spelt
from oddsladder.spec.schema import ModelSpec

Row = dict[str, Any]
Table = Sequence[Mapping[str, Any]] | Mapping[str, Any]  # rows, or for a long table its columns as arrays
OutcomeKind = Literal["categories", "counts", "numbers"]
DATA_ROWS = "rows in the data"  # the step of a sample's flow that follows any rows skipped around the table
MISSING = "missing "  # starts each step of a flow that drops the rows which lack a variable
MEDIAN, AVERAGED = "median group", "averaged over groups"  # as a prediction's `groups`
MAIN = "(main)"  # as a `variant`, whose own names cannot start with a bracket
ALL_TERMS = "(all terms of {})"
UNCROSSED = "uncrossed"  # the folder, in a model's own, of its refit with `crossing: prevent`


class Holds(Enum):
    TEXT = auto()
    NAME = auto()  # a user's name or label, or a marker
    COUNT = auto()  # of rows
    NUMBER = auto()

    def __call__(self, *names: str) -> dict[str, "Holds"]:
        return dict.fromkeys(names, self)

    @property
    def is_text(self) -> bool:
        return self in (Holds.TEXT, Holds.NAME)


text, name, count, number = Holds
_TERM = name("term") | text("level")
_TEST = number("statistic", "df", "df2", "p_value") | text("reason")
_INTERVAL = number("estimate", "std_error", "conf_low", "conf_high")
_INFERENCE = number("estimate", "std_error", "statistic", "p_value", "conf_low", "conf_high")
_GROUP = name("variable") | text("level") | name("group")
_SUMMARY = _GROUP | count("count") | number("percent", "mean", "sd") | count("missing")
_SLOPE = text("equation") | _TERM | _INFERENCE
_RANDOM = name("group", "term", "with") | _INTERVAL | text("level", "equation", "with_level", "with_equation")
_CODES = text("variable", "variable_label", "type", "entry", "code", "label") | count("count", "count_in_sample")
_RECODED = text("role", "name", "value", "is_missing") | number("minimum", "maximum")
_CELLS = (
    text("variable", "level", "outcome") | count("count") | number("weighted_count", "row_percent", "column_percent")
)
_SHARE_FREED = text("free") | number("share_freed") | text("free_at_0.01", "free_with_bonferroni", "method")
_FIT = text("model", "family", "status") | count("n") | number("parameters", "loglik", "aic", "bic", "pseudo_r2")
_RATIO, _SEARCHED = number("ratio", "ratio_low", "ratio_high"), number("searched_low", "searched_high")
_EFFECTS = _TERM | text("outcome") | _INFERENCE | text("kind", "alternative", "groups", "reason")
_TOGETHER = number("p_bonferroni", "simultaneous_low", "simultaneous_high")
_CHOICE = text("lowest_aic", "runner_up", "adjustment", "leads")

# A model has the tables of a fit, of its predictions and of any random part, and those that its family names.
_OF_EVERY_MODEL = {
    "coefficients": _SLOPE | text("slope") | number("df") | _RATIO | _SEARCHED | number("missing_information"),
    "complete_cases": _SLOPE | count("n") | text("reason", "reason_code"),
    "focus": _SLOPE,
    "effects": _EFFECTS,
    "effects_by": _EFFECTS | name("by") | text("by_level", "by_kind"),
    "effect_tests": _TERM | name("by") | text("outcome") | _TEST | text("alternative", "groups"),
    "shape_tests": name("term") | text("test") | _TEST | text("order", "basis"),
    "pairwise": _TERM | text("against", "equation") | _INFERENCE | _TOGETHER | text("reason"),
    "predictions": name("profile") | text("outcome") | _INTERVAL | text("groups", "reason"),
    "curves": _TERM | number("value") | text("outcome") | _INTERVAL | text("alternative", "groups", "reason"),
}
UNCROSSED_TABLES = (*_OF_EVERY_MODEL, "term_tests", "selection")
CHECKS = {
    "term_tests": text("equation") | name("term") | _TEST,
    "crude": _TERM | _INFERENCE,
    "classification": text("observed", "predicted") | count("count"),
    "shares": text("outcome") | number("observed_share", "predicted_share"),
    "violation": text("outcome") | number("mean_change", "largest_change"),
    "anova": name("term") | number("sum_of_squares", "mean_square") | _TEST,
    "residuals": number("low", "high", "observed_share", "normal_share"),
    "diagnostics": text("measure") | number("value"),
    "contrasts": _TERM | text("outcome", "against") | _INFERENCE | number("p_bonferroni"),
    "merge_tests": text("outcome", "against") | _TEST,
    "iia": text("omitted") | _TEST,
}
_OF_THE_RANDOM_PART = {
    "variances": _RANDOM,
    "correlations": _RANDOM,
    "partition": name("group") | text("equation", "measure") | _INTERVAL,
    "coverage": name("group") | _TERM | text("equation") | number("centre", "low", "high"),
    "level_tests": name("group") | text("without") | _TEST,
    "group_effects": name("group") | text("id") | _TERM | text("equation") | count("rows") | _INTERVAL,
}
TABLES = {
    "sample": text("step") | count("dropped", "remaining", "unmatched"),
    "codebook": _CODES | number("minimum", "maximum") | text("note", "role") | number("alpha"),
    "recodes": text("variable") | number("cell") | _RECODED | count("count", "count_in_sample"),
    "excluded": _SUMMARY,
    "summary": _SUMMARY,
    "holes": text("variable", "method") | count("missing") | number("share", "r_hat") | text("role"),
    "patterns": text("missing") | count("count") | number("share"),
    "distributions": text("variable", "level", "kind") | count("count") | number("share", "mean", "sd"),
    "chains": text("variable") | number("chain", "iteration", "mean"),
    "counts": _CELLS | number("expected", "adjusted_residual"),
    "tests": text("variable", "test") | _TEST | number("cramers_v"),
    **_OF_EVERY_MODEL,
    **CHECKS,
    **_OF_THE_RANDOM_PART,
    "parallel_lines": text("test") | _TERM | _TEST | text("reference", "caution", "reason_code"),
    "selection": text("step") | _TERM | number("p_value") | text("decision") | _TEST | text("reason_code"),
    "stability": _TERM | _SHARE_FREED | number("replicates"),
    "bootstrap": number("replicate") | _TERM,
    "models": number("set") | _FIT | text("caution", "reason"),
    "variants": text("variant", "model") | _OF_EVERY_MODEL["coefficients"],
    "subgroup_tests": text("model") | name("term") | _TEST | name("by") | count("subgroups"),
    "published": text("model", "term", "level", "equation", "quantity", "value")
    | number("ours")
    | text("verdict", "explanation"),
    "lr_tests": text("smaller", "larger") | _TEST | text("reference", "caution"),
    "recommendation": number("set") | text("model", "basis", "ordered", "lowest_bic") | _CHOICE,
}
# Those that a folder of format 1 may lack.
ADDED_COLUMNS = {
    "role",
    "missing_information",
    "alpha",
    "unmatched",
    "df",
    "reason_code",
    *_RATIO,
    *_SEARCHED,
    *_CHOICE,
}


def model_tables(spec: ModelSpec) -> list[str]:
    return [*_OF_EVERY_MODEL, "term_tests", *spec.kind.tables(spec), *(_OF_THE_RANDOM_PART if spec.random else ())]


def declared_part(kind: str, row: Row) -> Row:
    return {key: cell for key, cell in row.items() if key in TABLES[kind]}


def as_columns(kind: str, table: Table) -> dict[str, Iterable[Any]]:
    """In the declared order, with markers spelt out. A row may leave a column out, but not name one that is unknown."""
    declared = TABLES[kind]
    given = set(table) if isinstance(table, Mapping) else {key for row in table for key in row}
    if unknown := given - declared.keys():
        raise KeyError(f"the table '{kind}' has no column {', '.join(sorted(unknown))}")
    columns: dict[str, Iterable[Any]] = {}
    for column, holds in declared.items():
        empty = "" if holds.is_text else None
        cells = table[column].tolist() if isinstance(table, Mapping) else [row.get(column, empty) for row in table]
        columns[column] = map(spelt, cells) if holds is Holds.NAME else cells
    return columns


def rows_in_data(flow: list[Row]) -> Any:
    return next(row["remaining"] for row in flow if row["step"] == DATA_ROWS)
