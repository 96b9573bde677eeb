"""The probabilities of a choice, and their derivatives p_j (z_j - the mean z), without a slope for each pair."""

from itertools import pairwise

import numpy as np

from oddsladder.core.arrays import Array
from oddsladder.engine.model import Model


class Choices:
    """Some cases. A change to one alternative's attributes leaves the others' terms as they are."""

    def __init__(self, model: Model, eta: Array, matrix: Array) -> None:
        self.model, self.entries, self.top = model, model.entries, eta.max(axis=0)
        bounds = np.searchsorted(self.entries.indices, np.arange(len(eta) + 1))
        self.spans = [slice(*ends) for ends in pairwise(bounds)]  # each alternative's entries
        self.odds = np.exp(eta - self.top)
        self.terms = self._terms(self.odds, matrix, slice(None))
        self.by_parameter = np.zeros((model.size, eta.shape[1]))
        for span in self.spans:
            self.by_parameter[self.entries.parameters[span]] += self.terms[span]

    def _terms(self, odds: Array, matrix: Array, span: slice) -> Array:
        indices, columns, _, sizes = self.entries
        return odds[indices[span]] * matrix[columns[span]] * sizes[span, None]

    def by_case(self) -> tuple[Array, Array]:
        """(alternatives, cases), and (alternatives, parameters, cases)."""
        total = self.odds.sum(axis=0)
        shares = self.odds / total
        jacobian = shares[:, None] * (-self.by_parameter / total)
        jacobian[self.entries.indices, self.entries.parameters] += self.terms / total
        return shares, jacobian

    def totals(self, eta: Array, matrix: Array, moved: list[int], weights: Array | None) -> tuple[Array, Array]:
        """The same, summed over the cases, once the alternatives in `moved` have other indices and columns."""
        odds, by_parameter = self.odds.copy(), self.by_parameter.copy()
        odds[moved] = np.exp(np.minimum(eta[moved] - self.top, 600))
        share = 1 / odds.sum(axis=0)
        weighted = share if weights is None else share * weights
        own = self.terms @ weighted
        for span in (self.spans[alternative] for alternative in moved):
            terms = self._terms(odds, matrix, span)
            own[span] = terms @ weighted
            by_parameter[self.entries.parameters[span]] += terms - self.terms[span]
        odds *= weighted
        values = odds.sum(axis=1)
        odds *= -share
        jacobian = odds @ by_parameter.T
        jacobian[self.entries.indices, self.entries.parameters] += own
        return values, jacobian
