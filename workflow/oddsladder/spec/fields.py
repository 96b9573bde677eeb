"""The types that the keys of an analysis file are made of."""

import re
from typing import Annotated, Any

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, model_validator

from oddsladder.core.text import spell
from oddsladder.spec import expressions

DEVICES = r"(?i)(con|prn|aux|nul|com\d|lpt\d)"  # names that Windows keeps for itself
_CALL = re.compile(rf"\b({'|'.join(expressions.FUNCTIONS)}|spline)\(")


def _word(value: Any) -> Any:
    if isinstance(value, bool):
        return str(value)
    return spell(float(value)) if hasattr(value, "__float__") and not hasattr(value, "keys") else value


def as_many(value: Any) -> Any:
    """One value stands for a list of one."""
    if isinstance(value, str | int | float):
        return () if value == "" else (value,)
    return value if value is None or isinstance(value, dict) else tuple(value)


def as_sections(value: Any) -> Any:
    return (value,) if isinstance(value, dict) else as_many(value)


def rejoined(value: Any) -> Any:
    """YAML splits `[spline(age, 4)]` at the comma, which no one means."""
    if not isinstance(items := as_many(value), tuple):
        return items
    joined: list[Any] = []
    for item in items:
        last = joined[-1] if joined else None
        if isinstance(last, str) and _CALL.search(last) and last.count("(") > last.count(")"):
            joined[-1] = f"{last}, {item}"
        else:
            joined.append(item)
    return tuple(joined)


def _expression(text: str) -> str:
    expressions.parse(text)
    return text


def _folder_name(name: str) -> str:
    if re.fullmatch(DEVICES, name) or len(name.encode()) > 120 or not re.fullmatch(r"\w([\w .+()-]*[\w)])?", name):
        raise ValueError(
            f"'{name}' cannot name a folder. Use letters, digits, spaces, '_', '-' and '.', "
            "start and end with a letter or digit, and keep it under 120 bytes."
        )
    return name


Word = Annotated[str, BeforeValidator(_word)]
Words = Annotated[tuple[Word, ...], BeforeValidator(as_many)]
Terms = Annotated[tuple[Word, ...], BeforeValidator(rejoined)]
Expression = Annotated[Word, AfterValidator(_expression)]
Conditions = Annotated[tuple[Expression, ...], BeforeValidator(rejoined)]
FolderName = Annotated[Word, AfterValidator(_folder_name)]


def key(description: str, default: Any = None, **rules: Any) -> Any:
    return Field(default, description=description, **rules)


class Section(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, serialize_by_alias=True)

    @model_validator(mode="before")
    @classmethod
    def _leave_out_empty_keys(cls, given: Any) -> Any:
        if not isinstance(given, dict):
            return {} if isinstance(given, str) and not given else given
        known = {field.alias or name for name, field in cls.model_fields.items()}
        empty = {name for name, value in given.items() if value is None or (isinstance(value, str) and not value)}
        return {name: value for name, value in given.items() if name not in known or name not in empty}
