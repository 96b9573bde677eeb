"""Tells identifiers that merely restart in each outer group from those that name one thing in all of them."""

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import lsmr

from oddsladder.core.arrays import Array, nested_codes, totals_by
from oddsladder.core.errors import ModelRefusal
from oddsladder.core.significance import f_test
from oddsladder.engine.collinearity import independent
from oddsladder.engine.rows import Rows

_LEVEL = 0.01


def check_not_crossed(rows: Rows, names: tuple[str, str], outer: Array, identifiers: Array) -> None:
    first, second = names
    if common_effect_p_value(rows, outer, identifiers) < _LEVEL:
        raise ModelRefusal(
            f"random: the same value of '{second}' has a common effect across the groups of '{first}', so the two "
            f"look crossed, and fitting them as nested would make standard errors too small. If they are nested, "
            "set `groups: nested`; if not, `groups: crossed`."
        )


def common_effect_p_value(rows: Rows, outer: Array, identifiers: Array) -> float:
    """An F test of the identifiers on the means of their cells, given the outer groups and the predictors."""
    cells = nested_codes(outer, identifiers)
    first, outcome = np.unique(cells, return_index=True)[1], rows.codes if rows.response is None else rows.response
    totals = totals_by(cells, np.vstack([rows.matrix[1:], outcome]) * rows.every_weight, len(first))
    means = totals / np.bincount(cells, rows.every_weight)
    sums, ranks = [], []
    for factors in ([outer[first]], [outer[first], identifiers[first]]):
        dummies = sparse.hstack(
            [sparse.csr_array((np.ones(len(first)), (np.arange(len(first)), each))) for each in factors]
        )
        within = np.array([each - dummies @ lsmr(dummies, each, atol=1e-12, btol=1e-12)[0] for each in means])
        varying = within[:-1][(within[:-1] ** 2).sum(axis=1) > 1e-10 * (means[:-1] ** 2).sum(axis=1)]
        predictors = varying[independent(varying @ varying.T)] if len(varying) else varying
        sums.append(((within[-1] - np.linalg.lstsq(predictors.T, within[-1], rcond=None)[0] @ predictors) ** 2).sum())
        ranks.append(dummies.shape[1] - len(factors) + 1 + len(predictors))
    df, df2 = ranks[1] - ranks[0], len(first) - ranks[1]
    if df < 1 or df2 < 1 or sums[0] < 1e-12:
        return 1.0
    return f_test((sums[0] - sums[1]) / df / max(sums[1] / df2, 1e-300), df, df2).p_value
