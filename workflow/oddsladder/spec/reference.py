"""The JSON Schema and the reference page, both made from the typed keys. `make docs` writes them."""

import json
import sys
from pathlib import Path
from typing import Any, Literal, get_args, get_origin

from pydantic import BaseModel

from oddsladder.core import limits
from oddsladder.families import takers_of
from oddsladder.spec.data_keys import Data, Long
from oddsladder.spec.design_keys import DesignSpec, Impute, Replicates
from oddsladder.spec.report_keys import FigureSpec, ReportSpec, TableSpec
from oddsladder.spec.schema import Analysis, ModelSpec, VariableSpec

_SECTIONS: dict[str, type[BaseModel]] = {
    "Top level": Analysis,
    "Data": Data,
    "Reshaping": Long,
    "Variables": VariableSpec,
    "Design": DesignSpec,
    "Replicate weights": Replicates,
    "Imputation": Impute,
    "Models": ModelSpec,
    "Report": ReportSpec,
    "Your own tables": TableSpec,
    "Figures": FigureSpec,
}
_LIMITS = {
    "Bytes in an analysis file": limits.ANALYSIS_BYTES,
    "Its nesting": limits.ANALYSIS_NESTING,
    "Its values, with aliases expanded": limits.ANALYSIS_VALUES,
    "Characters in an expression": limits.EXPRESSION_CHARACTERS,
    "Nesting of an expression": limits.EXPRESSION_NESTING,
    "Data files": limits.FILES,
    "Models": limits.MODELS,
    "Variants: subgroups, further outcomes and sensitivity analyses together": limits.VARIANTS,
    "Levels of a categorical outcome or of `describe_by`, or alternatives": limits.OUTCOME_LEVELS,
    "Design columns in a model": limits.DESIGN_COLUMNS,
    "Parameters in a model": limits.PARAMETERS,
    "Grouping columns under `random`": limits.RANDOM_LEVELS,
    "Random effects of one row": limits.RANDOM_EFFECTS,
    "Quadrature nodes (`points` to the power of the random effects)": limits.QUADRATURE_NODES,
    "Crossed random effects, besides those of the grouping that has most": limits.CROSSED_EFFECTS,
    "Printed numbers under `published`": limits.PRINTED_NUMBERS,
    "Imputations": limits.IMPUTATIONS,
    "Unordered levels of an imputed variable": limits.IMPUTED_LEVELS,
    "Bootstrap resamples": limits.BOOTSTRAP_REPLICATES,
}


def _as_editors_read_it(node: Any) -> Any:
    """An editor's YAML parser types scalars, so a word may arrive as a number; and one value stands for a list."""
    if isinstance(node, list):
        return [*map(_as_editors_read_it, node)]
    if not isinstance(node, dict):
        return node
    node = {key: _as_editors_read_it(value) for key, value in node.items()}
    if node.get("type") == "string" and not {"enum", "const"} & node.keys():
        return node | {"type": ["string", "number", "boolean"]}
    if node.get("type") == "array":
        inner = {key: node.pop(key) for key in ("type", "items")}
        return node | {"anyOf": [inner, inner["items"], {"type": "null"}]}
    return node


def json_schema() -> str:
    schema = _as_editors_read_it(Analysis.model_json_schema())
    outcome = schema["properties"]["outcome"]
    outcome |= {"items": {"type": outcome["type"]}, "type": [*outcome["type"], "array"]}
    cluster = schema["$defs"]["DesignSpec"]["properties"]["cluster"]
    cluster["anyOf"].append({"type": "array"})
    schema["$defs"]["Impute"]["type"] = ["object", "integer"]
    append = schema["$defs"]["Data"]["properties"]["append"]
    append |= {"type": ["object", "array"], "items": append["additionalProperties"]}
    for name in ("models", "rows"):  # names may be listed without labels
        schema["$defs"]["TableSpec"]["properties"][name]["type"] = ["object", "array", "string"]
    for file in ("Data", "Part", "MergedFile"):  # its name alone will do
        schema["$defs"][file]["type"] = ["object", "string"]
    return json.dumps({"$schema": "https://json-schema.org/draft/2020-12/schema", **schema}, indent=2) + "\n"


def _choices(annotation: Any) -> list[str]:
    if get_origin(annotation) is Literal:
        return list(get_args(annotation))
    return [choice for inner in get_args(annotation) for choice in _choices(inner)]


def _default(name: str, field: Any) -> str:
    if field.is_required():
        return "required"
    if isinstance(field.default, str | int | float) and name not in ("name", "path"):
        return f"`{str(field.default).lower()}`"
    return "all" if name == "exports" else ""


def reference_page() -> str:
    lines = [
        "# Keys of the analysis file",
        "",
        "This page is generated from `workflow/oddsladder/spec/` by `make docs`. An unknown key is refused.",
        (
            "[analysis.schema.json](analysis.schema.json), which `oddsladder schema` also prints, gives an editor "
            "the same keys."
        ),
        "[Data and variables](data.md) and [Models and methods](methods.md) explain what they do.",
    ]
    for title, kind in _SECTIONS.items():
        lines += ["", f"## {title}", "", str(kind.__doc__), "", "| Key | Meaning | Default |", "|---|---|---|"]
        offered = [(name, field) for name, field in kind.model_fields.items() if field.description]
        for name, field in sorted(offered, key=lambda item: not item[1].is_required()):
            meaning = str(field.description)
            if (choices := _choices(field.annotation)) and name != "free" and len(choices) > 1:
                meaning += f" Choose from {', '.join(f'`{choice}`' for choice in choices)}."
            if kind is ModelSpec and takers_of(name):
                meaning += f" For {', '.join(takers_of(name))}."
            lines.append(f"| `{field.alias or name}` | {meaning} | {_default(name, field)} |")
    lines += ["", "## Limits", "", "Past any of these, the run is refused before anything is fitted.", ""]
    lines += ["| What | At most |", "|---|---|"]
    return "\n".join([*lines, *(f"| {what} | {most:,} |" for what, most in _LIMITS.items())]) + "\n"


if __name__ == "__main__":
    (Path(sys.argv[1]) / "keys.md").write_text(reference_page(), encoding="utf-8")
    (Path(sys.argv[1]) / "analysis.schema.json").write_text(json_schema(), encoding="utf-8")
