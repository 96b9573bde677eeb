"""An analysis as it applies within one level of a variable."""

from collections.abc import Container
from typing import Any

from oddsladder.data.terms import without_variable
from oddsladder.spec.schema import Analysis, ModelSpec


def within_subgroup(analysis: Analysis, by: str, columns: Container[str]) -> Analysis:
    """Without the terms, groups and clusters of a variable that no longer varies."""

    def terms(written: tuple[str, ...]) -> tuple[str, ...]:
        return tuple(without_variable(written, by, columns))

    def model(spec: ModelSpec) -> ModelSpec:
        keys = {key: getattr(spec, key) for key in spec.model_fields_set}
        for key in keys.keys() & {"predictors", "scale", "case_predictors", "zero_predictors"}:
            keys[key] = terms(keys[key])
        if spec.named_free:
            levels = [each for each in spec.named_free if each.endswith("]") and not each.startswith(f"{by}[")]
            keys["free"] = (*levels, *terms(tuple(each for each in spec.named_free if not each.endswith("]"))))
        if spec.exclude:
            keys["exclude"] = {term: levels for term, levels in spec.exclude.items() if terms((term,)) == (term,)}
        if spec.design:
            keys["design"] = spec.design.within(by)
        if spec.random:
            keys["random"] = {group: terms(slopes) for group, slopes in spec.random.items() if group != by}
            unused = {0: ("random", "points", "method", "groups"), 1: ("groups",)}.get(len(keys["random"]), ())
            keys = {key: value for key, value in keys.items() if key not in unused}
        return ModelSpec.model_validate({key: keys[key] for key in ModelSpec.model_fields if key in keys})

    changes: dict[str, Any] = {"predictors": terms(analysis.predictors)}
    if analysis.design.cluster:
        changes["design"] = analysis.design.within(by)
    if analysis.models:
        changes["models"] = {name: model(spec) for name, spec in analysis.models.items()}
    return analysis.model_copy(update=changes)
