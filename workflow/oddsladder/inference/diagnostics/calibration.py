"""A fit held against its own data: classes, shares, counts and residuals."""

import numpy as np
from scipy.special import ndtr

from oddsladder.core.arrays import Array, chunks, part_of, rows_per_chunk
from oddsladder.core.cache import remembered
from oddsladder.data.roles import is_scale
from oddsladder.engine.model import Model
from oddsladder.engine.solve import solve_once
from oddsladder.inference.prediction.predictor import Predictor, population_predictor
from oddsladder.inference.variance.estimator import Estimate
from oddsladder.results.tables import Row

_MOST_COUNTS, _RESIDUAL_BINS = 30, 24


@remembered()
def class_rows(fitted: Estimate) -> tuple[list[Row], list[Row]]:
    """The classification table, and observed against predicted shares. Both are weighted by the design."""
    model, labels = fitted.model, fitted.model.labels
    codes, weights = model.rows.codes.astype(np.intp), model.rows.every_weight
    cells, predicted = np.zeros(len(labels) ** 2), np.zeros(len(labels))
    for chunk, expected in population_predictor(fitted).over_sample():
        cells += np.bincount(codes[chunk] * len(labels) + expected.argmax(axis=0), weights[chunk], len(cells))
        predicted += expected @ weights[chunk]
    table = cells.reshape(len(labels), -1)
    classes = [
        {"observed": observed, "predicted": guess, "count": table[i, j]}
        for i, observed in enumerate(labels)
        for j, guess in enumerate(labels)
    ]
    shares = zip(labels, table.sum(axis=1) / table.sum(), predicted / table.sum(), strict=True)
    return classes, [
        {"outcome": label, "observed_share": seen, "predicted_share": mean if mean >= 0 else None}
        for label, seen, mean in shares
    ]


def count_share_rows(fitted: Estimate, first: Model) -> list[Row]:
    """The shares of each count, for a rootogram. The last row holds all larger counts than `first` often has."""
    model, rows, predictor = fitted.model, fitted.model.rows, population_predictor(fitted)
    assert rows.response is not None
    weights = rows.every_weight / rows.every_weight.sum()
    usual = np.quantile(np.asarray(first.rows.response), 0.99, method="inverted_cdf", weights=first.rows.every_weight)
    top = int(min(_MOST_COUNTS, max(usual, 2)))
    predicted = np.zeros(top + 1)
    for chunk in chunks(0, len(rows), rows_per_chunk(len(rows.matrix))):
        for eta, share in predictor.indices_at_nodes(rows.matrix[:, chunk], part_of(rows.offset, chunk)):
            for count in range(top + 1):
                found = model.family.derivatives(eta, min(count, 2), np.array([float(count)]))
                predicted[count] += share * (np.exp(found.loglik) @ weights[chunk])
    observed = np.bincount(np.minimum(rows.response, top + 1).astype(np.intp), weights, top + 2)
    labels = [*map(str, range(top + 1)), f"{top + 1} or more"]
    shares = zip(labels, observed, [*predicted, max(1 - predicted.sum(), 0)], strict=True)
    return [{"outcome": label, "observed_share": seen, "predicted_share": mean} for label, seen, mean in shares]


@remembered()
def residual_rows(fitted: Estimate) -> tuple[list[Row], list[Row]]:
    """A linear model's residuals in bins beside the normal curve, and measures of what goes wrong."""
    model, rows = fitted.model, fitted.model.rows
    assert rows.response is not None
    predicted = Predictor(fitted).coefficients[0] @ rows.matrix
    residuals, weights = rows.response - predicted, rows.every_weight / rows.every_weight.sum()
    centred = residuals - weights @ residuals
    spread = float(np.sqrt(weights @ centred**2))
    edges = np.linspace(-3, 3, _RESIDUAL_BINS + 1)
    observed = np.bincount(np.searchsorted(edges, residuals / spread), weights, len(edges) + 1)
    normal = np.diff(ndtr(np.concatenate([[-np.inf], edges, [np.inf]])))
    bounds = [None, *(edges * spread).tolist(), None]
    bins = [
        {"low": bounds[at], "high": bounds[at + 1], "observed_share": observed[at], "normal_share": normal[at]}
        for at in range(len(normal))
    ]
    squares = (centred / spread) ** 2
    measures = {
        "residual_sd": spread,
        "skewness": weights @ (squares * centred) / spread,
        "excess_kurtosis": weights @ squares**2 - 3,
        "lowest_prediction": predicted.min(),
        "highest_prediction": predicted.max(),
    }
    if is_scale(model.outcome):
        low, high = rows.response.min(), rows.response.max()
        is_off = (predicted < low - 1e-9) | (predicted > high + 1e-9)
        beyond = ndtr((low - predicted) / spread) + ndtr((predicted - high) / spread)
        measures |= {"lowest_score": low, "highest_score": high, "share_predicted_off_scale": weights @ is_off}
        measures["share_of_normal_errors_off_scale"] = weights @ beyond
    return bins, [{"measure": name, "value": float(value)} for name, value in measures.items()]


def violation_rows(fitted: Estimate) -> list[Row]:
    """How far each level's predicted probability moves when the free slopes are held parallel."""
    model = fitted.model
    parallel = model.freeing([])
    if not model.free or not (solution := solve_once(parallel)).exists:
        return []
    weights = model.rows.every_weight / model.design.n
    mean: Array = np.zeros(len(model.labels))
    largest: Array = np.zeros(len(model.labels))
    held = Predictor(Estimate(parallel, solution, np.zeros(0)))
    for (chunk, own), (_, other) in zip(Predictor(fitted).over_sample(), held.over_sample(), strict=True):
        gaps = np.abs(own - other)
        mean, largest = mean + gaps @ weights[chunk], np.maximum(largest, gaps.max(axis=1))
    return [
        {"outcome": label, "mean_change": a, "largest_change": b}
        for label, a, b in zip(model.labels, mean, largest, strict=True)
    ]
