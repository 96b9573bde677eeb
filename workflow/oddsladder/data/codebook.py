"""Every variable's codes, labels, counts and missing reasons."""

import numpy as np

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
    is_present = ~variable.is_missing()
    spec = selection.dataset.specs.get(variable.name)
    is_derived = variable.name in selection.dataset.formulas
    notes = variable.notes[: int(is_derived)] if is_identifier else variable.notes
    rows: list[Row] = [
        {
            "entry": "values",
            **({} if is_identifier else value_range(variable)),
            "count": int(np.count_nonzero(is_present)),
            "count_in_sample": int(np.count_nonzero(is_present & selection.is_kept)),
            "note": " ".join(notes),
        }
    ]
    if spec and len(spec.items) > 1:
        rows[0] |= reliability(variable.name, spec, selection, rows[0]["note"])
    if not is_identifier:
        kept = variable.counts(selection.is_kept).tolist() if variable.levels else []
        for level, count, in_sample in zip(
            variable.levels, variable.counts() if variable.levels else [], kept, strict=True
        ):
            code = "; ".join(map(spell, level.codes))
            rows.append(
                {
                    "entry": "level",
                    "code": code,
                    "label": level.label,
                    "count": count,
                    "count_in_sample": int(in_sample),
                }
            )
        for number, label in variable.labels.items():
            is_code = variable.values == number
            counts = {"count": int(is_code.sum()), "count_in_sample": int((is_code & selection.is_kept).sum())}
            rows.append({"entry": "label", "code": spell(number), "label": label, **counts})
    rows += [
        {"entry": "missing", "label": reason, "count": count} for reason, count in sorted(variable.missing.items())
    ]
    about = {
        "variable": variable.name,
        "variable_label": variable.label,
        "type": kind,
        "role": _role(variable, selection),
    }
    return [about | row for row in rows]


def _role(variable: Variable, selection: Selection) -> str:
    analysed = selection.wanted.analysed
    if variable.name in analysed:
        return "analysed"
    is_source = variable.name in selection.dataset.with_ancestors(analysed)
    return "source" if is_source and variable.name not in selection.wanted.identifiers else "selection"
