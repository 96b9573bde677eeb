"""An analysis with some keys changed, which is all that a variant is."""

import re
from collections.abc import Collection, Mapping
from itertools import count
from typing import Any

from oddsladder.core.errors import Problems, Refusal
from oddsladder.spec.design_keys import Impute
from oddsladder.spec.fields import DEVICES
from oddsladder.spec.schema import Analysis
from oddsladder.spec.validation import validate

Keys = dict[str, Any]
_OF_THE_WHOLE = ("name", "report", "published", "by", "variants", "other_outcomes")


def written_keys(analysis: Analysis) -> Keys:
    return analysis.model_dump(mode="json", exclude_unset=True)


def changed(analysis: Analysis, changes: Mapping[str, Any]) -> Analysis:
    return validate(Analysis, written_keys(analysis) | dict(changes)) if changes else analysis


def changes_between(first: Analysis, second: Analysis) -> Keys:
    """What `changed` takes. The order of a mapping counts, as it does in `levels`."""
    before, now = written_keys(first), written_keys(second)
    return {key: now.get(key) for key in before | now if repr(before.get(key)) != repr(now.get(key))}


def variant_of(analysis: Analysis, changes: Mapping[str, Any]) -> Analysis:
    """It has no variants of its own, since changes are made one at a time."""
    if "models" in changes and analysis.primary not in (changes["models"] or ()):
        changes = {"primary": None, **changes}
    return changed(analysis, {**dict.fromkeys(_OF_THE_WHOLE[1:]), "title": None, **changes})


def named_variants(analysis: Analysis) -> dict[str, Analysis]:
    problems, found = Problems(), {}
    if len({name.casefold() for name in analysis.variants}) < len(analysis.variants):
        problems.add("two names under `variants` differ only in letter case, and would share a folder.")
    for name, keys in analysis.variants.items():
        with problems.gather(f"variants.{name}: "):
            found[name] = _named_variant(analysis, keys)
    problems.refuse_if_any()
    return found


def _named_variant(analysis: Analysis, keys: Keys) -> Analysis:
    if not keys.keys() - {"title"}:
        raise Refusal("it changes nothing. Give it a key, such as `keep`.")
    if whole := [key for key in _OF_THE_WHOLE if key in keys]:
        raise Refusal(f"`{whole[0]}` belongs to the whole analysis, and not to a variant.")
    own = variant_of(analysis, keys)
    if own.other_outcomes:
        raise Refusal("a variant has one outcome.")
    # Its complete cases are the original rows.
    if analysis.impute.column and not own.impute.is_pooled and "data" not in keys:
        own = own.model_copy(update={"impute": Impute(times=0, column=analysis.impute.column)})
    added = {"keep": tuple(dict.fromkeys(analysis.keep + own.keep)), "variables": analysis.variables | own.variables}
    return own.model_copy(update={key: value for key, value in added.items() if key in keys})


def with_outcome(analysis: Analysis, outcome: str) -> Analysis:
    """Models that have an outcome of their own would only be fitted again as they were."""
    models = written_keys(analysis).get("models") or {}
    following = {name: keys for name, keys in models.items() if not keys.get("outcome")}
    if models and not following:
        raise Refusal("every model has an outcome of its own, so none would use this one.")
    return variant_of(analysis, {"outcome": outcome} | ({"models": following} if models else {}))


def folder_for(label: str, taken: Collection[str]) -> str:
    """A name that every system takes for a folder, and that is not among the `taken` ones in any letter case."""
    stem = re.sub(r"[^\w .+()-]", "_", label.encode()[:100].decode(errors="ignore")).lstrip(" .(").rstrip(" .") or "_"
    stem += "_" if re.fullmatch(DEVICES, stem.partition(".")[0]) else ""
    used = {name.casefold() for name in taken}
    names = (stem if number == 1 else f"{stem}-{number}" for number in count(1))
    return next(name for name in names if name.casefold() not in used)
