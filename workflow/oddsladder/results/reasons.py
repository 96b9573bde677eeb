"""Why a fit is not plainly sound: a code and its facts, which are put into words last."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

from oddsladder.core.errors import listing
from oddsladder.spec.schema import ModelSpec

_CROSSED_ROWS = "{rows:,} of {n:,} rows"
_SIMPLIFY = "Merge sparse levels, or simplify the model."
# A cause, and a remedy. A family adds those that are its own.
_WORDS = {
    "empty_cell": ("An empty cell: {cells}.", ""),
    "separation": ("Separation: {terms} predicts {outcome} without error for some or all rows{where}.", ""),
    "unseen": (
        "'{outcome}' is never {levels}, so no finite estimate exists.",
        "Remove that part of the model, or those rows.",
    ),
    "singular": ("The data say nothing about some coefficients of {terms}.", _SIMPLIFY),
    "unreached": ("No maximum was reached; still moving were {terms}.", _SIMPLIFY),
    "crossing": (
        f"The lines cross: {_CROSSED_ROWS} get a negative probability for some level.",
        "Add `crossing: prevent`, hold more slopes parallel, merge thin levels, or use family multinomial.",
    ),
    "kept_apart": (
        "The lines were kept from crossing, and touch at the most extreme rows. Standard errors ignore that limit, "
        "so they are approximate.",
        "",
    ),
    "no_variance": (
        "Too few rows or clusters bear on some coefficients of {terms} for the design to give them a standard error.",
        "Merge sparse levels, or leave those terms out.",
    ),
    "replicates": (
        "With the replicate weights {columns} the model has no estimate. Each is counted by one Newton step from the "
        "full sample's, so standard errors are approximate.",
        "Merge sparse levels, or leave out rare predictors.",
    ),
    "imputation": ("That is in {count} of the {of} completed data sets.", ""),
    "variance_unreached": (
        "No maximum was reached for the variances of {groups}. This happens when the outcome hardly varies within "
        "groups, or the groups are too few.",
        "Use fewer random effects, or `design: {{cluster: ...}}`.",
    ),
    "zero_variance": ("At the level of {group} the variance is zero; the rest of the fit stands.", ""),
    "singular_effects": (
        "At the level of {group} the effects have a zero variance or a perfect correlation; the rest stands.",
        "",
    ),
}
SEPARATED = ("empty_cell", "separation")
REFUSED = "refused"  # as the code of words that are a refusal's
# Each of these says that a count is zero.
NO_ROWS, NONE_COMPLETE = "No row has this combination of levels.", "No row is complete."
SINGLE_VALUE = "It has a single value in the sample."
_TOO_FEW = "Too few rows bear on it; the details are withheld."
_WITHHELD = dict.fromkeys((*SEPARATED, "unseen"), _TOO_FEW)
_WITHHELD[REFUSED] = "It cannot be fitted to those rows; the details are withheld."


@dataclass(frozen=True)
class Reason:
    code: str
    facts: dict[str, Any] = field(default_factory=dict)

    def _words(self, spec: ModelSpec) -> list[str]:
        facts = {key: listing(value) if isinstance(value, list) else value for key, value in self.facts.items()}
        if self.code in SEPARATED:
            equations = facts["equations"] and f" in the equation for {facts['equations']}"
            cells, terms = "; ".join(self.facts["cells"]), " with ".join(self.facts["terms"])
            facts |= {"cells": cells, "terms": terms, "where": equations}
        return [template.format(**facts) for template in (_WORDS | spec.kind.reasons)[self.code]]

    def cause(self, spec: ModelSpec) -> str:
        return self._words(spec)[0]

    def remedy(self, spec: ModelSpec) -> str:
        if self.code not in SEPARATED:
            return self._words(spec)[1]
        is_plain = not (spec.random or (spec.design and spec.design.is_sandwich))
        remedies = ["merge sparse levels", f"leave out {listing(self.facts['terms'])}"]
        if spec.kind.has_splits and self.facts["is_free"]:
            remedies.append("hold its slope parallel, as family partial does")
        if "prior" in spec.kind.keys and not (spec.kind.has_splits or spec.random or spec.scale):
            remedies.append("add `prior: cauchy`, with `intervals: profile`" if is_plain else "add `prior: cauchy`")
        if spec.kind.is_two_level and spec.link == "logit" and is_plain:
            remedies.insert(0, "add `prior: firth`")
        return f"No finite estimate exists. You can {', or '.join(remedies)}."


def causes(reasons: Iterable[Reason], spec: ModelSpec) -> str:
    return " ".join(reason.cause(spec) for reason in reasons)


def as_cells(opening: str, reasons: Sequence[Reason], spec: ModelSpec) -> dict[str, str]:
    """For a table's row. The codes say what kind of facts the words hold."""
    codes = " ".join(reason.code for reason in reasons)
    return {"reason": f"{opening} {causes(reasons, spec)}".strip(), "reason_code": codes}


def without_counts(words: str, reasons: Iterable[Reason]) -> str:
    """What may be said of them where small counts are hidden."""
    for reason in reasons:
        if reason.code in _WITHHELD:
            return _WITHHELD[reason.code]
        if reason.code == "crossing":
            words = words.replace(_CROSSED_ROWS.format(**reason.facts), "some rows")
    return _TOO_FEW if words in (NO_ROWS, NONE_COMPLETE, SINGLE_VALUE) else words


def in_words(reasons: Iterable[Reason], spec: ModelSpec) -> str:
    return " ".join(words for reason in reasons for words in (reason.cause(spec), reason.remedy(spec)) if words)
