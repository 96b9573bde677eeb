"""Where a spline's knots lie."""

from dataclasses import replace

import numpy as np

from oddsladder.core.arrays import part_of
from oddsladder.core.errors import Refusal
from oddsladder.data.evaluate import Evaluator
from oddsladder.data.sample import Sample
from oddsladder.data.terms import KNOT_SHARES, Factor, Term
from oddsladder.spec import expressions


def knots_of(factor: Factor, sample: Sample) -> tuple[float, ...]:
    """The usual interpolated quantiles of the sample's rows, without sampling weights."""
    if factor.splined is None or factor.knots or factor.text in sample.knots:
        return factor.knots or tuple(sample.knots.get(factor.text, ()))
    if factor.splined.is_column:
        values = sample.numbers(factor.splined.text)
    else:
        columns = {name: sample.variables[name].values for name in factor.variables}
        values = Evaluator(sample.variables, columns, {}).numbers(expressions.parse(factor.splined.text))
    is_known, frequency = ~np.isnan(values), sample.design().frequency
    found, positions = np.unique(values[is_known], return_inverse=True)
    below = np.bincount(positions, part_of(frequency, is_known)).cumsum() if len(found) else np.ones(1)
    found = found if len(found) else np.zeros(1)
    ranks = np.array(KNOT_SHARES[factor.count]) * (below[-1] - 1)
    low, high = (found[np.searchsorted(below, each(ranks), "right")] for each in (np.floor, np.ceil))
    if len(knots := np.unique(low + ranks % 1 * (high - low))) < 3:
        raise Refusal(
            f"in '{factor.text}', so many rows share a value that the quantiles give under three knots. List the "
            "knots, or use it as a number or a factor."
        )
    return tuple(knots.tolist())


def with_knots(terms: list[Term], sample: Sample) -> list[Term]:
    return [Term(tuple(replace(each, knots=knots_of(each, sample)) for each in term.factors)) for term in terms]
