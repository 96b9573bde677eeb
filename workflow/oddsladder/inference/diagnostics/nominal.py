"""What only a nominal outcome needs: every contrast, whether levels can merge, and irrelevant alternatives."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import combinations

import numpy as np

from oddsladder.core.arrays import Array
from oddsladder.core.progress import counted
from oddsladder.core.significance import Test
from oddsladder.engine.likelihood import Likelihood
from oddsladder.engine.model import Model
from oddsladder.engine.solve import solve
from oddsladder.inference.diagnostics.pairwise import adjust
from oddsladder.inference.variance.estimator import Estimate, Estimator, Inferred, Linearised
from oddsladder.inference.variance.pooling import Fits
from oddsladder.inference.variance.reference import Reference
from oddsladder.results.tables import Row

_MOST_OMISSIONS = 12


def _differences(model: Model, first: int, second: int, columns: list[int]) -> Array:
    """The map from the parameters to these columns' slopes for the second level against the first."""
    jacobian = np.zeros((len(columns), model.size + 1))  # the last column takes the slopes that are excluded
    for index in model.main:
        loading = model.equations[index].loading
        jacobian[np.arange(len(columns)), model.slots[index, columns]] += loading[second] - loading[first]
    return jacobian[:, :-1] / model.encoder.scale[columns, None]


def _linear(fitted: Estimator, jacobian: Array) -> Inferred:
    return fitted.quantity(lambda fit: Linearised(jacobian @ fit.theta, jacobian))


def contrast_rows(fitted: Estimator, confidence: float) -> list[Row]:
    model, rows = fitted.model, []
    pairs = list(combinations(range(len(model.labels)), 2))
    for column in model.slopes:
        jacobian = np.vstack([_differences(model, *pair, [column]) for pair in pairs])
        found = _linear(fitted, jacobian).rows(confidence)
        adjust(found)
        names = {"term": model.columns[column].name, "level": model.columns[column].level}
        rows += [
            names | {"outcome": model.labels[b], "against": model.labels[a]} | row
            for (a, b), row in zip(pairs, found, strict=True)
        ]
    return rows


def merge_test_rows(fitted: Estimator) -> list[Row]:
    """That no predictor tells two levels apart."""
    model, rows = fitted.model, []
    for first, second in combinations(range(len(model.labels)), 2):
        jacobian = _differences(model, first, second, model.slopes)
        test = _linear(fitted, jacobian[jacobian.any(axis=1)]).test()
        rows.append({"outcome": model.labels[second], "against": model.labels[first], **test.row()})
    return rows


def iia_rows(fitted: Fits) -> list[Row]:
    """Hausman and McFadden's test, with the two fits' joint sandwich, so that its variance cannot be negative."""
    model = fitted.model
    if not isinstance(fitted, Estimate):
        return [{"omitted": "", **Test(reason="It is not pooled over imputations.").row()}]
    if model.random or len(model.labels) < 3:
        reason = "Correlated random effects relax the assumption." if model.random else "It needs three alternatives."
        return [{"omitted": "", **Test(reason=reason).row()}]
    commonest = sorted(np.argsort(-model.rows.totals(len(model.labels)), kind="stable")[:_MOST_OMISSIONS].tolist())
    return [
        {"omitted": model.labels[level], **_without(fitted, level).row()}
        for level in counted(commonest, "omitted alternatives")
    ]


def _without(fitted: Estimate, level: int) -> Test:
    model, rows = fitted.model, fitted.model.rows
    others = [each for each in range(len(model.labels)) if each != level]
    base = next(
        each for each in [*others, level] if not any(model.equations[index].loading[each] for index in model.main)
    )
    if base == level and model.spec.exclude:
        return Test(reason="`exclude` is stated against this base.")
    base = others[0] if base == level else base
    is_kept = np.array(
        [[not (each.loading[level] or (each.role == "main" and each.loading[base]))] for each in model.equations]
    )
    offset = np.zeros((len(model.labels), len(rows))) if rows.offset is None else rows.offset.copy()
    offset[level] = -np.inf
    narrowed = replace(rows, offset=offset).take(np.flatnonzero(rows.codes != level))
    inner = replace(model.keeping(is_kept & (model.slots >= 0)), rows=narrowed)
    # The map from the full model's parameters to the same quantities in the narrower one.
    shared = model.embedding(inner).summed(np.eye(model.size))
    for index in inner.main:
        if columns := list(inner.equations[index].columns):
            own = _differences(model, base, int(np.argmax(inner.equations[index].loading)), columns)
            shared[inner.slots[index, columns]] = own * model.encoder.scale[columns, None]
    solution = solve(inner, [shared @ fitted.theta])
    if not solution.exists:
        return Test(reason="Without it the model has no estimate.")
    breads = (shared @ fitted.solution.inverse_information(), solution.inverse_information())

    def influences() -> Iterator[tuple[Array, Array]]:
        narrow = Likelihood(inner).scores(solution.theta)
        full = Likelihood(model)
        for piece, (positions, scores) in zip(full.pieces, full.scores(fitted.theta), strict=True):
            yield positions, breads[0] @ scores - (0 if piece.code == level else breads[1] @ next(narrow)[1])

    variance = model.design.variance_of_total(influences(), inner.size)
    return Reference.of(model.design).wald(shared @ fitted.theta - solution.theta, variance)
