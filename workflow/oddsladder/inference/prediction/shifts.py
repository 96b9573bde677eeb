"""The average effects of variables that are one column each. Moving one only shifts the indices, so all go together."""

from functools import partial
from typing import NamedTuple

import numpy as np

from oddsladder.core import threads
from oddsladder.core.arrays import Array, chunks, part_of
from oddsladder.inference.prediction.predictor import Predictor

_CELLS, _FEWEST_ROWS, _TASKS = 250_000, 64, 16
_HELD_CELLS = 10_000_000


class Shift(NamedTuple):
    """Moves a column by `size` times a sign, and counts the change with that sign. The sign is `base + slope x`."""

    column: int
    size: float
    base: float
    slope: float = 0.0

    @classmethod
    def flipping(cls, column: int, first: float, second: float) -> "Shift":
        """Each row has one of a column's two values already, so only the other needs a prediction."""
        size = second - first
        return cls(column, size, (first + second) / size, -2 / size)


def shifted_totals(predictor: Predictor, shifts: list[Shift]) -> list[tuple[Array, Array]]:
    """For each, the sample's total change in the family's values, and its Jacobian."""
    if not shifts:
        return []
    count = len(predictor.model.rows)
    spans = list(chunks(0, count, max(_FEWEST_ROWS, _CELLS // (len(shifts) * len(predictor.pattern)))))
    # Each task holds sums of its own.
    most = int(np.clip(_HELD_CELLS // (len(shifts) * len(predictor.pattern) * len(predictor.model.columns)), 1, _TASKS))
    tasks = [spans[part] for part in chunks(0, len(spans), -(-len(spans) // most))]
    parts = threads.ordered_map(partial(_totals, predictor, shifts), tasks)
    values, by_columns = (sum(each[1:], each[0]) for each in zip(*parts, strict=True))
    return [(values[:, at], predictor.jacobian(by_columns[:, at])) for at in range(len(shifts))]


def _totals(predictor: Predictor, shifts: list[Shift], spans: list[slice]) -> tuple[Array, Array]:
    rows, family, columns = predictor.model.rows, predictor.model.family, [each.column for each in shifts]
    _, sizes, bases, tilts = np.array(shifts).T[..., None]
    steps = predictor.coefficients[:, columns, None] * sizes
    value_totals, own_totals = np.zeros(()), np.zeros(())
    by_columns = np.zeros((len(predictor.pattern), len(shifts), len(rows.matrix)))
    for span in spans:
        matrix, weights = rows.matrix[:, span], rows.weights_of(span)
        eta = predictor.indices(matrix, part_of(rows.offset, span))
        signs = tilts * matrix[columns] + bases
        values, slopes = family.predict_shifted(eta, steps, signs)
        values_before, slopes_before = family.predict(eta)
        if rows.weights is not None:
            signs *= weights
        own_totals = own_totals + slopes @ weights
        value_totals = value_totals + np.vecdot(values, signs) - values_before @ signs.T
        changes = slopes - slopes_before[:, None]
        changes *= signs
        by_columns += (changes.reshape(-1, len(weights)) @ matrix.T).reshape(by_columns.shape)
    by_columns[:, np.arange(len(shifts)), columns] += own_totals * sizes.T
    return value_totals, by_columns
