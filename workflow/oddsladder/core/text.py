"""How values are spelt and compared."""

import json
import math
import re
import shlex
import unicodedata
from collections.abc import Iterable

NUMBER = re.compile(r"[+-]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][+-]?[0-9]+)?")
_BARE_IN_YAML = re.compile(r"-?\w[\w .\-/()+]*(?<! )")


def fold(text: str) -> str:
    """The form in which two spellings of one word are equal."""
    return " ".join(unicodedata.normalize("NFKC", text).casefold().replace("\0", " ").split())


def as_number(text: str) -> float | None:
    return float(text) if NUMBER.fullmatch(text.strip()) else None


def spell(value: float | str) -> str:
    """A code as people write it: 1, not 1.0."""
    if isinstance(value, str):
        return value
    whole = math.isfinite(value) and value == int(value) and abs(value) < 1e16
    return str(int(value)) if whole else repr(float(value))


def yaml_word(value: float | str) -> str:
    """A value as it must be typed in an analysis file."""
    word = spell(value)
    return word if _BARE_IN_YAML.fullmatch(word) else json.dumps(word, ensure_ascii=False)


def yaml_list(values: Iterable[float | str]) -> str:
    return "[" + ", ".join(map(yaml_word, values)) + "]"


def for_shell(word: str) -> str:
    """Double quotes where they are safe, since Windows' command prompt knows no others."""
    if re.fullmatch(r"[\w./-]+", word):
        return word
    return shlex.quote(word) if re.search(r'["$`!]|\\$', word) else f'"{word}"'


def setting(name: str, key: str, value: str) -> str:
    """The line of an analysis file that settles a question about a variable."""
    return f"under `variables:` add `{yaml_word(name)}: {{{key}: {value}}}`"


def series(words: Iterable[str], joint: str = "and", most: int = 12) -> str:
    items = list(words)
    items = items if len(items) <= most else [*items[: most - 1], f"{len(items) - most + 1} others"]
    if len(items) < 2:
        return "".join(items)
    mark = "; " if any("," in item for item in items) else ", "
    return f"{mark.join(items[:-1])}{';' if mark == '; ' and len(items) > 2 else ''} {joint} {items[-1]}"
