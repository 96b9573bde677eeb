"""Spells out what an analysis leaves to its data: runs of columns, and the clusters of reshaped rows."""

from collections.abc import Callable, Iterable
from typing import Any, TypeVar

from pydantic import BaseModel

from oddsladder.spec.design_keys import DesignSpec
from oddsladder.spec.schema import Analysis, ModelSpec, Study

Keys = TypeVar("Keys", bound=BaseModel)
Expand = Callable[[Iterable[str]], list[str]]
_LISTS_OF_COLUMNS = {
    *("predictors", "case_predictors", "zero_predictors", "scale", "free", "random"),
    *("focus", "randomised", "crosstabs", "by", "sum", "average", "reverse", "columns", "using", "population"),
}
_SECTIONS = {"variables", "models", "design", "replicates", "impute"}


def with_runs(keys: Keys, expand: Expand) -> Keys:
    """Each `A..B` as its columns."""

    def spelt(value: Any) -> Any:
        if isinstance(value, dict):
            return {name: spelt(each) for name, each in value.items()}
        if isinstance(value, BaseModel):
            return with_runs(value, expand)
        is_names = isinstance(value, tuple) and all(isinstance(each, str) for each in value)
        return tuple(expand(value)) if is_names else value

    found = {name: spelt(getattr(keys, name)) for name in keys.model_fields_set & (_LISTS_OF_COLUMNS | _SECTIONS)}
    return keys.model_copy(update=found)


def resolved(analysis: Analysis, expand: Expand) -> Analysis:
    outcome, *others = dict.fromkeys(expand([analysis.outcome, *analysis.other_outcomes]))
    outcomes = {"outcome": outcome, "other_outcomes": tuple(others)} if others else {}
    analysis = with_runs(analysis, expand).model_copy(update=outcomes)
    if (person := analysis.data.reshaped_by) is None:
        return analysis
    changes: dict[str, Any] = {"design": _clustered(analysis.design, person)}
    if analysis.models:
        changes["models"] = {name: _of_reshaped_rows(analysis, each, person) for name, each in analysis.models.items()}
    return analysis.model_copy(update=changes)


def _clustered(design: DesignSpec, column: str) -> DesignSpec:
    return design if design.cluster or design.replicates else design.model_copy(update={"cluster": column})


def _of_reshaped_rows(study: Study, model: ModelSpec, person: str) -> ModelSpec:
    if person in (*model.random, model.case):
        design = model.design or study.design
    elif model.random or model.design:  # a multilevel model's clusters must hold its outermost groups
        design = _clustered(model.design or study.design, next(iter(model.random), person))
    else:
        return model
    return model.model_copy(update={"design": design})
