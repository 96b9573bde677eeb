"""manifest.json: what a results folder was made from."""

from collections.abc import Iterable
from typing import Any

from oddsladder.families import takers_of
from oddsladder.pipeline.fingerprints import versions
from oddsladder.pipeline.plan import Plan
from oddsladder.pipeline.sources import recorded
from oddsladder.spec.paths import shown
from oddsladder.spec.schema import Analysis, ModelSpec
from oddsladder.spec.variants import named_variants

FORMAT = 1


def _model_with_defaults(spec: ModelSpec) -> dict[str, Any]:
    unused = {key for key in ModelSpec.model_fields if takers_of(key) and key not in spec.kind.keys}
    unused |= spec.lacking.keys() - {"zero_predictors"}  # stored manifests hold it, as null
    if spec.is_matched:
        unused.add("random")
    keys = spec.model_dump(exclude=unused)
    if spec.searches:
        keys["free"] = "auto"
    if spec.zeros and spec.zero_predictors is None:
        keys["zero_predictors"] = spec.predictors
    return keys


def with_defaults(analysis: Analysis, models: Iterable[str]) -> dict[str, Any]:
    """The analysis with every key filled in, and no path of the machine that it ran on."""
    listed = analysis.listed_models
    filled = analysis.model_dump()
    filled["models"] = {name: _model_with_defaults(analysis.complete(listed[name])) for name in models}
    for name, variant in named_variants(analysis).items():
        if "data" in analysis.variants[name]:
            filled["variants"][name]["data"] = _without_folders(variant.data.model_dump())
    published = analysis.published and shown(analysis.published)
    return filled | {"data": _without_folders(filled["data"]), "published": published}


def _without_folders(part: dict[str, Any]) -> dict[str, Any]:
    changes: dict[str, Any] = {key: shown(part[key]) for key in ("path", "catalog") if part[key]}
    if part.get("merge"):
        changes["merge"] = [*map(_without_folders, part["merge"])]
    if part.get("append"):
        changes["append"] = {name: _without_folders(each) for name, each in part["append"].items()}
    return part | changes


def describe_run(plan: Plan) -> dict[str, Any]:
    """All of the manifest but the hashes of the results."""
    return {
        "format": FORMAT,
        "analysis_file": plan.file.name,
        **recorded(plan.analysis.data, plan.sources),
        "analysis": with_defaults(plan.written, plan.models),
        "resolved": plan.facts.resolved,
        "packages": versions(),
        "seeds": {"analysis": plan.analysis.seed},
    }
