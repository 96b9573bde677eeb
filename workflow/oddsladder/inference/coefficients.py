"""Coefficients in the predictors' own units, and tests of whole terms."""

import numpy as np

from oddsladder.core.markers import ALPHA, CUT
from oddsladder.core.significance import Test
from oddsladder.engine.model import Model
from oddsladder.inference.parallel_lines.search import units
from oddsladder.inference.parallel_lines.selective import searched_intervals
from oddsladder.inference.variance.estimator import Estimate, Estimator, Inferred, Linearised
from oddsladder.inference.variance.profile import Profile
from oddsladder.results.tables import Row

Place = tuple[int, int]  # an equation and a column


def shown_places(model: Model) -> list[Place]:
    """A slope that several equations share is shown in each, unless the family states it once."""
    kind, places, seen = model.spec.kind, [], set()
    for index, equation in enumerate(model.equations):
        if equation.role == "dispersion" and model.family.predicts == "mean":
            continue
        for column in sorted(equation.columns, key=lambda column: column == 0):
            slot = model.slots[index, column]
            if slot not in seen or not (kind.has_cuts or equation.role == "attributes"):
                places.append((index, column))
            seen.add(slot)
    if kind.has_cuts:
        return sorted(places, key=lambda place: place[1] == 0)
    return sorted(places, key=lambda place: model.equations[place[0]].role != "attributes")


def far_scale_means(model: Model) -> dict[int, float]:
    """The scale's columns for which zero is absurd, as it is for a calendar year. Slopes are stated at their means."""
    means = {}
    for column in model.equations[-1].columns if model.spec.scale else ():
        values, weights = model.rows.matrix[column], model.rows.weights
        middle = np.average(values, weights=weights)
        mean = float(model.encoder.centre[column] + middle * model.encoder.scale[column])
        if abs(mean) > 10 * model.encoder.scale[column] * np.sqrt(np.average((values - middle) ** 2, weights=weights)):
            means[column] = mean
    return means


def natural(fit: Estimate) -> Linearised:
    """At each shown place, with the centring and scaling undone. One on a boundary is not finite or not identified."""
    model, encoder, places = fit.model, fit.model.encoder, shown_places(fit.model)
    jacobian, shift = np.zeros((len(places), model.size)), -encoder.centre / encoder.scale
    roles = np.array([model.equations[index].role for index, _ in places])
    for row, (index, column) in enumerate(places):
        own = list(model.equations[index].columns)
        if column == 0:
            jacobian[row, model.slots[index, own]] = shift[own]
        jacobian[row, model.slots[index, column]] = 1 / encoder.scale[column]
        if column == 0 and model.spec.kind.has_cuts:
            jacobian[row] *= -1
    values, held = jacobian @ fit.theta, fit.solution.held
    if held is not None:
        values[np.linalg.norm(jacobian @ held, axis=1) > 1e-3 * np.linalg.norm(jacobian, axis=1)] = np.nan
    if model.spec.scale:
        # Centring the scale's predictors had multiplied every location parameter by a constant.
        own, exponent, is_location = list(model.equations[-1].columns), np.zeros(model.size), roles == "main"
        origin, means = np.zeros(len(shift)), far_scale_means(model)
        origin[list(means)] = list(means.values())
        exponent[model.slots[-1, own]] = ((encoder.centre - origin) / encoder.scale)[own]
        factor = np.exp(exponent @ fit.theta)
        jacobian[is_location] = factor * (jacobian[is_location] + np.outer(values[is_location], exponent))
        values[is_location] *= factor
    values[roles == "dispersion"] = np.exp(values[roles == "dispersion"])
    jacobian[roles == "dispersion"] *= values[roles == "dispersion", None]
    return Linearised(values, jacobian)


def coefficient_rows(fitted: Estimator, confidence: float) -> list[Row]:
    model, kind, found, rows = fitted.model, fitted.model.spec.kind, fitted.quantity(natural), []
    places, numbers = shown_places(model), found.rows(confidence)
    if model.spec.is_profiled:
        _profile(Estimate(model, fitted.solution, found.inner), numbers, confidence)
    for unit in units(model, model.free) if model.spec.searches else ():
        own = [places.index((index, column)) for column in unit for index in model.main]
        intervals = searched_intervals(found[own], len(model.main), model.spec.alpha, confidence)
        for position, (low, high) in zip(own, intervals, strict=True):
            numbers[position] |= {"searched_low": low, "searched_high": high}
    degrees = np.broadcast_to(np.nan if found.degrees is None else found.degrees, len(places)).tolist()
    for own_numbers, df, share in zip(numbers, degrees, found.missing_information.tolist(), strict=True):
        own_numbers |= {"df": df, "missing_information": share}
    for (index, at), own_numbers in zip(places, numbers, strict=True):
        equation, column = model.equations[index], model.columns[at]
        row = {"equation": equation.label, "term": column.name, "level": column.level, **own_numbers}
        if at and not column.is_spline and (kind.ratio(model.spec) or equation.role == "scale"):
            ends = np.exp(np.minimum([row["estimate"], row["conf_low"], row["conf_high"]], 700))
            row |= dict(zip(("ratio", "ratio_low", "ratio_high"), ends.tolist(), strict=True))
        if equation.role == "dispersion":
            row |= _as_dispersion(row, any(reason.code == "no_dispersion" for reason in fitted.solution.reasons))
        elif equation.role == "main" and kind.has_cuts:
            row |= {"equation": ""} if at else {"term": CUT}
        elif equation.role == "main" and kind.has_splits and at:
            row["slope"] = "free" if at in model.free else "parallel"
        rows.append(row)
    return rows


def _profile(fit: Estimate, numbers: list[Row], confidence: float) -> None:
    """Replaces the Wald intervals and tests. A constant gets an interval alone."""
    profile, done = Profile(fit, natural), dict[int, Row]()
    for position, (index, column) in enumerate(shown_places(fit.model)):
        slot = int(fit.model.slots[index, column])
        if fit.model.equations[index].role != "dispersion" and np.isfinite(numbers[position]["estimate"]):
            if slot not in done:
                test = profile.test(slot) if column else {"statistic": None, "p_value": None}
                done[slot] = profile.interval(position, confidence) | test
            numbers[position] |= done[slot]


def without_errors(fitted: Estimator) -> list[str]:
    """The terms of the coefficients to which the design can give no standard error."""
    found, model = fitted.quantity(natural), fitted.model
    is_lost = np.isnan(found.errors) & np.isfinite(found.values)
    columns = [column for (_, column), lost in zip(shown_places(model), is_lost, strict=True) if lost]
    return list(model.by_term(set(columns) - {0} or columns))


def _as_dispersion(row: Row, has_vanished: bool) -> Row:
    """Zero is its boundary, so it has no z test, and its interval is made on the log scale."""
    value = row["estimate"]
    stretch = np.exp((row["conf_high"] - value) / value)
    interval = {"estimate": 0.0 if has_vanished else value, "conf_low": value / stretch, "conf_high": value * stretch}
    return {"term": ALPHA, "statistic": None, "p_value": None, **interval}


def joint_test(model: Model, found: Inferred, places: dict[int, Place]) -> Test:
    """That these coefficients are all zero. One that stands in several equations counts once."""
    own = found[list({model.slots[place]: row for row, place in places.items()}.values())]
    if np.isnan(own.values).any():
        return Test(df=len(own.values), reason="Some of its coefficients are on a boundary.")
    return own.test()


def term_test_rows(fitted: Estimator) -> list[Row]:
    model, found = fitted.model, fitted.quantity(natural)
    groups: dict[tuple[str, str], dict[int, Place]] = {}
    for row, (index, column) in enumerate(shown_places(model)):
        equation = model.equations[index]
        if column:
            part = equation.label if model.family.predicts == "counts" or equation.role == "scale" else ""
            groups.setdefault((part, model.columns[column].name), {})[row] = (index, column)
    return [
        {"equation": part, "term": term, **joint_test(model, found, places).row()}
        for (part, term), places in groups.items()
    ]


def all_slopes_test(fitted: Estimator) -> Test:
    model, places = fitted.model, enumerate(shown_places(fitted.model))
    tested = {row: (index, column) for row, (index, column) in places if column and model.equations[index].is_tested}
    return joint_test(model, fitted.quantity(natural), tested)
