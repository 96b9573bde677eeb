"""Reads an analysis file."""

import json
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import yaml

from oddsladder.core import limits
from oddsladder.core.decoding import decode
from oddsladder.core.errors import Refusal
from oddsladder.spec.paths import DATA_SUFFIXES
from oddsladder.spec.schema import Analysis
from oddsladder.spec.validation import validate
from oddsladder.spec.variants import named_variants


def load(path: Path, text: str | None = None) -> Analysis:
    document = _parse(read_text(path) if text is None else text)
    if not isinstance(document, dict):
        raise Refusal("an analysis file needs the keys `data`, `outcome` and `predictors`, one a line.")
    default_name = re.sub(r"[^\w .+()-]", "_", path.stem).lstrip(" .+()-").rstrip(" .+(-")
    analysis = validate(Analysis, document | {"name": document.get("name") or default_name or "analysis"})
    named_variants(analysis)
    return analysis


def config_as_file(config: Mapping[str, Any]) -> tuple[Path, str]:
    """A name and a text for an analysis that another workflow has given as a module's config."""
    text = yaml.safe_dump(json.loads(json.dumps(config, default=str)), sort_keys=False, allow_unicode=True)
    text = re.sub(r"(?m): null$", ":", text)
    analysis = load(Path("analysis.yaml"), text)
    variants = {name: each.model_dump() for name, each in named_variants(analysis).items()}
    _check_booleans(config, analysis.model_dump() | {"variants": variants}, ())
    return Path(f"{analysis.name}.yaml"), text


def _check_booleans(given: Any, read: Any, path: tuple[str, ...]) -> None:
    """Snakemake's loader has turned any bare Yes, No, On or Off into true or false, and the word is lost."""
    if isinstance(given, bool) and not isinstance(read, bool):
        raise Refusal(f"{'.'.join(path)}: a word such as Yes or No was read as {given}. Put it in quotes.")
    if isinstance(given, Mapping):
        for key, value in given.items():
            _check_booleans(key, None, path)
            _check_booleans(value, read.get(str(key)) if isinstance(read, dict) else None, (*path, str(key)))
    elif isinstance(given, list | tuple):
        for value in given:
            _check_booleans(value, None, path)


def read_text(path: Path) -> str:
    if path.suffix.lower() in DATA_SUFFIXES:
        raise Refusal("this is a data file, not an analysis file. Make one from it with `oddsladder init`.")
    try:
        if path.stat().st_size > limits.ANALYSIS_BYTES:
            raise Refusal(f"an analysis file may hold at most {limits.ANALYSIS_BYTES:,} bytes.")
        return decode(path.read_bytes())
    except OSError as error:
        raise Refusal(f"cannot read the analysis file: {error.strerror}.") from None


def _parse(text: str) -> Any:
    """Every scalar stays text, so that No and 010 are words and no tag builds an object."""
    loader = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
    text = re.sub(r"(?m)^[ \t\xa0]+", lambda indent: indent[0].expandtabs(4).replace("\xa0", " "), text)
    try:
        depth = 0
        for event in yaml.parse(text, Loader=loader):
            depth += isinstance(event, yaml.CollectionStartEvent) - isinstance(event, yaml.CollectionEndEvent)
            _check_depth(depth)
            if getattr(event, "tag", None) == "!" and event.start_mark:
                raise Refusal(
                    f"line {event.start_mark.line + 1}: YAML would drop the leading '!'. Write `not` instead."
                )
        root = yaml.compose(text, Loader=loader)
    except yaml.MarkedYAMLError as error:
        line = f"line {error.problem_mark.line + 1}: " if error.problem_mark else ""
        raise Refusal(
            f"{line}this is not valid YAML ({error.problem}). Check the indentation and brackets, "
            "and quote any text that holds a colon, a bracket or a backtick."
        ) from None
    except yaml.YAMLError as error:
        raise Refusal(f"this is not a YAML text file ({str(error).splitlines()[0]}).") from None
    return None if root is None else _Builder().build(root, 0)


def _check_depth(depth: int) -> None:
    if depth > limits.ANALYSIS_NESTING:
        raise Refusal(f"the file is nested deeper than the limit of {limits.ANALYSIS_NESTING} levels.")


class _Builder:
    """Counts values as it goes, because a few aliases can stand for billions."""

    def __init__(self) -> None:
        self.values = 0

    def build(self, node: yaml.Node, depth: int) -> Any:
        _check_depth(depth)
        self.values += 1
        if self.values > limits.ANALYSIS_VALUES:
            raise Refusal(f"the file expands to more than the limit of {limits.ANALYSIS_VALUES:,} values.")
        if node.tag and not re.fullmatch(r"tag:yaml.org,2002:(str|seq|map|int|float|bool)", node.tag):
            raise Refusal(f"line {node.start_mark.line + 1}: the YAML tag '{node.tag}' is not allowed.")
        if isinstance(node, yaml.ScalarNode):
            return node.value
        if isinstance(node, yaml.SequenceNode):
            return [self.build(item, depth + 1) for item in node.value]
        merged: dict[str, Any] = {}
        own: dict[str, Any] = {}
        for key_node, value_node in node.value:
            key, value = self.build(key_node, depth + 1), self.build(value_node, depth + 1)
            line = f"line {key_node.start_mark.line + 1}"
            if not isinstance(key, str):
                raise Refusal(f"{line}: a key must be one word, not a list or a mapping.")
            if key in own:
                raise Refusal(f"{line}: the key '{key}' is given twice. Join the two into one.")
            if key == "<<" and isinstance(value, dict):
                merged |= value
            else:
                own[key] = value
        return merged | own
