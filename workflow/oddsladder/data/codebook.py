"""Every variable's codes, labels, counts and missing reasons."""

import numpy as np

from oddsladder.core.arrays import Array
from oddsladder.core.text import spell
from oddsladder.data.audit import reliability
from oddsladder.data.selection import Selection
from oddsladder.data.variable import Variable
from oddsladder.results.tables import Row


def codebook(selection: Selection) -> list[Row]:
    return [row for variable in selection.variables.values() for row in _entries(variable, selection)]


def value_range(variable: Variable) -> Row:
    if variable.levels or variable.is_missing().all():
        return {}
    return {"minimum": float(np.nanmin(variable.values)), "maximum": float(np.nanmax(variable.values))}


def _entries(variable: Variable, selection: Selection) -> list[Row]:
    is_identifier = variable.name in selection.wanted.identifiers
    kind = "identifier" if is_identifier else "categorical" if variable.levels else "numeric"
    spec = selection.dataset.specs.get(variable.name)
    is_derived = variable.name in selection.dataset.formulas
    notes = variable.notes[: int(is_derived)] if is_identifier else variable.notes

    def counts(is_counted: Array) -> Row:
        return {
            "count": np.count_nonzero(is_counted),
            "count_in_sample": np.count_nonzero(is_counted & selection.is_kept),
        }

    whole: Row = {"entry": "values", **counts(~variable.is_missing()), "note": " ".join(notes)}
    if spec and len(spec.items) > 1:
        whole |= reliability(variable.name, spec, selection, whole["note"])
    rows = [whole]
    if not is_identifier:
        whole |= value_range(variable)
        rows += _level_entries(variable, selection.is_kept) if variable.levels else []
        for number, label in variable.labels.items():
            rows.append({"entry": "label", "code": spell(number), "label": label, **counts(variable.values == number)})
    rows += [{"entry": "missing", "label": why, "count": count} for why, count in sorted(variable.missing.items())]
    about = {"variable": variable.name, "variable_label": variable.label, "type": kind}
    about["role"] = _role(variable, selection)
    return [about | row for row in rows]


def _level_entries(variable: Variable, is_kept: Array) -> list[Row]:
    return [
        {"entry": "level", "code": "; ".join(map(spell, level.codes)), "label": level.label}
        | {"count": count, "count_in_sample": int(kept)}
        for level, count, kept in zip(variable.levels, variable.counts(), variable.counts(is_kept), strict=True)
    ]


def _role(variable: Variable, selection: Selection) -> str:
    analysed = selection.wanted.analysed
    if variable.name in analysed:
        return "analysed"
    is_source = variable.name in selection.dataset.with_ancestors(analysed)
    return "source" if is_source and variable.name not in selection.wanted.identifiers else "selection"
