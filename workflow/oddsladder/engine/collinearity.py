"""Finds the columns that add nothing to the ones before them."""

import numpy as np

from oddsladder.core.arrays import Array
from oddsladder.engine.newton import cholesky
from oddsladder.engine.rows import Rows

# A column is dropped when less than this share of its squared length is its own. Single-precision copies of a sum
# leave about 1e-14; a calendar year's cube leaves about 1e-11.
_OWN_SHARE = 1e-12


def independent(gram: Array) -> list[int]:
    """Cholesky's method in the given order, passing over each column whose pivot vanishes."""
    lengths = np.sqrt(np.maximum(np.diag(gram), 0))
    lengths[lengths < 1e-9 * lengths.max(initial=0)] = np.inf
    scaled = gram / lengths / lengths[:, None]
    if cholesky(scaled, _OWN_SHARE**0.5) is not None:
        return list(range(len(scaled)))
    factor = np.zeros_like(scaled)
    kept: list[int] = []
    for column in range(len(scaled)):
        rest = scaled[column:, column] - factor[column:, : len(kept)] @ factor[column, : len(kept)]
        if rest[0] > _OWN_SHARE:
            factor[column:, len(kept)] = rest / np.sqrt(rest[0])
            kept.append(column)
    return kept


def independent_columns(rows: Rows, columns: list[int], least_code: int = 0) -> list[int]:
    """Among the rows with at least that code. Full rank on some rows proves it on all, so a few are tried first."""
    runs, places = [run for run in rows.runs if run.code >= least_code], np.full(len(rows.matrix), -1)
    places[columns] = np.arange(len(columns))
    if not runs:
        return columns
    for step in dict.fromkeys((max(1, len(rows) // (500 + 20 * len(columns))), 1)):
        gram = np.zeros((len(columns), len(columns)))
        for run in runs:
            own = places[run.columns]
            part, own = run.matrix[:, ::step][own >= 0], own[own >= 0]
            part /= np.abs(part).max(axis=0, initial=1)  # rank ignores row weights, and outliers would swamp it
            gram[np.ix_(own, own)] += part @ part.T
        kept = independent(gram)
        if len(kept) == len(columns):
            break
    return [columns[position] for position in kept]
