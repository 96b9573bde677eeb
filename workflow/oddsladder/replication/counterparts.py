"""Each model as another program can refit it: a table of plain numbers, and where each coefficient stands in it.

The columns get names of ours, such as x1, so no user's text ever enters a script.
"""

from dataclasses import dataclass

import numpy as np

from oddsladder.core.arrays import Array
from oddsladder.core.markers import OFFERED
from oddsladder.engine.model import Model
from oddsladder.inference.coefficients import far_scale_means, shown_places
from oddsladder.inference.summary import base_level
from oddsladder.inference.variance.pooling import Fits
from oddsladder.results.tables import Row


@dataclass(frozen=True)
class Counterpart:
    facts: Row
    places: list[Row]  # one for each row of coefficients.csv
    columns: dict[str, Array]


def why_none(fit: Fits) -> str:
    """Why no other program could give the same numbers, if there is a reason."""
    spec, status = fit.model.spec, fit.solution.status
    reasons = {
        f"its status is {status}": status != "ok",
        "it is pooled over imputations": len(fit.fits) > 1,
        "it has a prior": spec.prior,
        "its slopes are stated at the mean of the scale's term": far_scale_means(fit.model),
        "it keeps terms out of some contrasts": spec.exclude,
    }
    return next((reason for reason, holds in reasons.items() if holds), "")


def _errors(model: Model) -> str:
    spec = model.design.spec
    if spec.is_survey:
        return "survey"
    if model.design.is_jackknifed:
        return "jackknife"
    if not spec.is_sandwich:
        return "model"
    return "weighted sandwich" if spec.frequency else "cluster"


def counterpart(fit: Fits) -> Counterpart:
    model, spec, order = fit.model, fit.model.spec, fit.model.rows.order
    raw = model.rows.matrix * model.encoder.scale[:, None] + model.encoder.centre[:, None]
    design, rows = model.design, model.rows
    columns = {
        "y": rows.codes if spec.kind.has_categories else np.asarray(rows.response),
        "w": np.ones(len(order)) if design.weights is None else design.weights[order],
        "cluster": order if design.cluster is None else design.cluster[order],
    }
    if spec.kind.has_cases:
        columns = _by_alternative(model, raw, columns)
    else:
        columns |= {f"x{at}": own for at, own in enumerate(raw) if at}
        columns["exposure"] = model.inputs[spec.exposure][order] if spec.exposure else np.ones(len(order))
        columns |= {"case": np.asarray(rows.response)} if spec.is_matched else {}
    random = []
    for number, level in enumerate(model.random.levels if model.random else (), 1):
        columns |= {} if spec.kind.has_cases else {f"g{number}": level.groups}
        random.append(f"({' + '.join(dict.fromkeys(f'x{at}' if at else '1' for _, at in level.effects))} | g{number})")
    base = base_level(model)
    facts = {"family": spec.family, "link": spec.link, "zeros": spec.zeros or "", "method": spec.method}
    own = {
        "errors": _errors(model),
        "random": " + ".join(random),
        "points": fit.solution.points or 0,
        "base": 0 if base is None else model.labels.index(base),
    }
    return Counterpart(
        facts | own | {"is_matched": spec.is_matched, "is_weighted": design.weights is not None},
        [_place(model, *each) for each in shown_places(model)],
        columns,
    )


def _place(model: Model, index: int, column: int) -> Row:
    equation, is_main = model.equations[index], index in model.main
    name = f"x{model.slots[index, column] + 1}" if model.spec.kind.has_cases else f"x{column}" if column else "constant"
    is_shared = not is_main or len(model.main) == 1 or column in model.parallel
    level = model.labels.index(equation.label) if equation.label in model.labels else 0
    return {
        "column": name,
        "role": equation.role,
        "equation": model.main.index(index) + 1 if is_main else 0,
        "level": level,
        "is_shared": is_shared,
    }


def _by_alternative(model: Model, raw: Array, of_case: dict[str, Array]) -> dict[str, Array]:
    """A row for each alternative on offer, and a column for each coefficient."""
    offered = model.inputs[OFFERED][:, model.rows.order]
    alternative, case = np.nonzero(offered)
    columns = {name: own[case] for name, own in of_case.items()} | {"case": case}
    columns["y"] = (columns["y"] == alternative).astype(int)
    for block in model.blocks:
        for column, parameter in zip(block.columns, block.parameters, strict=True):
            name = f"x{parameter + 1}"
            columns[name] = columns.get(name, 0) + block.loading[alternative] * raw[column, case]
    return columns
