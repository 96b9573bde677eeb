"""Checks keys against their types, and turns validation errors into plain messages."""

import re
from collections.abc import Mapping
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError

from oddsladder.core.errors import Refusal, suggestion
from oddsladder.spec.data_keys import Data, Long, MergedFile, Part
from oddsladder.spec.design_keys import DesignSpec, Impute, Replicates
from oddsladder.spec.report_keys import FigureSpec, ReportSpec, TableSpec
from oddsladder.spec.schema import ModelSpec, VariableSpec

Spec = TypeVar("Spec", bound=BaseModel)
_SECTIONS: dict[str, type[BaseModel]] = {
    "data": Data,
    "merge": MergedFile,
    "long": Long,
    "design": DesignSpec,
    "replicates": Replicates,
    "impute": Impute,
    "report": ReportSpec,
    "tables": TableSpec,
    "figures": FigureSpec,
}
_NAMED_SECTIONS: dict[str, type[BaseModel]] = {"variables": VariableSpec, "models": ModelSpec, "append": Part}
_EXPECTED = {"tuple_type": "a list", "dict_type": "a mapping", "model_type": "a mapping", "string_type": "one value"}
_FORMS = {
    "models": "models: {NAME: {family: ordered}}",
    "variables": "variables: {NAME: {type: categorical}}",
    "random": "random: {GROUP: []}",
    "design": "design: {weight: COLUMN}",
    "variants": "variants: {NAME: {keep: [age < 65]}}",
    "cases": "cases: {LEVEL: condition, Other: else}",
    "rename": "rename: {OLD: NEW}",
    "recode": "recode: {996: 0}",
    "profiles": "profiles: {NAME: {age: 30}}",
    "predictors": 'predictors: [a, b, "a:b"]',
}


def validate(kind: type[Spec], given: Mapping[str, Any]) -> Spec:
    try:
        return kind.model_validate(dict(given))
    except ValidationError as error:
        # A union reports each branch; the last one is the most general.
        explained = {_path(detail["loc"]): _explain(kind, detail) for detail in error.errors()}
        raise Refusal(*(f"{'.'.join(path)}: {text}".removeprefix(": ") for path, text in explained.items())) from None


def _path(location: tuple[int | str, ...]) -> tuple[str, ...]:
    is_internal = re.compile(r"(function-|literal\[|dict\[|tuple\[|\[key\]).*")
    return tuple(part for part in location if isinstance(part, str) and not is_internal.fullmatch(part))


def _keys(kind: type[BaseModel]) -> list[str]:
    return [field.alias or name for name, field in kind.model_fields.items() if field.description]


def _explain(kind: type[BaseModel], detail: Any) -> str:
    path, given = _path(detail["loc"]), detail["input"]
    match detail["type"]:
        case "extra_forbidden":
            if path[-1].count(")") > path[-1].count("("):
                return "YAML has split an expression at its comma. Put the whole expression in quotes."
            if len(path) > 2 and path[-3] in _NAMED_SECTIONS:
                kind = _NAMED_SECTIONS[path[-3]]
            elif len(path) > 1:
                kind = _SECTIONS[path[-2]]
            elif path[0] in _keys(DesignSpec):
                return f"this key goes under `design`, as in `design: {{{path[0]}: ...}}`."
            elif path[0] in _keys(ModelSpec):
                return f"this key goes in a model, as in `models: {{NAME: {{{path[0]}: ...}}}}`."
            return "unknown key." + (suggestion(path[-1], _keys(kind)) or f" Choose from {', '.join(_keys(kind))}.")
        case "missing":
            return f"this key is required. Add `{path[-1]}: ...`."
        case "value_error":
            return str(detail["ctx"]["error"])
        case "literal_error":
            choices = re.findall(r"'([^']*)'", detail["ctx"]["expected"])
            return f"'{given}' is not one of {', '.join(choices)}.{suggestion(str(given), choices)}"
    shown = f"{given!r:.80}"
    if detail["type"] in _EXPECTED:
        form = _FORMS.get(path[0] if len(path) == 2 and path[0] in (*_NAMED_SECTIONS, "variants") else path[-1])
        return f"expected {_EXPECTED[detail['type']]}, but found {shown}." + (f" Write it as `{form}`." if form else "")
    if detail["type"] == "too_short":
        return "it is empty. Fill it in, or leave the key out."
    if detail["type"].endswith("_parsing") and detail["type"] != "bool_parsing":
        return f"expected a plain {'whole ' if detail['type'].startswith('int') else ''}number, but found {shown}."
    return f"{detail['msg'][0].lower()}{detail['msg'][1:]}, but found {shown}."
