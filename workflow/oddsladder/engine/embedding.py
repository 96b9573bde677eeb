"""Writes a nested model's parameters as those of the model around it."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from oddsladder.core.arrays import Array


@dataclass(frozen=True)
class Embedding:
    """A matrix E with at most one 1 in each row. Multiplying it out would cost as much as a wide model's fit."""

    sources: Array  # the inner parameter that each outer one takes, or -1 for zero
    size: int  # of the inner model

    def __matmul__(self, theta: Array) -> Array:
        return np.append(theta, 0.0)[self.sources]

    @cached_property
    def _layers(self) -> list[Array]:
        """Sets of outer parameters, in none of which a source occurs twice."""
        order = np.argsort(self.sources, kind="stable")[np.count_nonzero(self.sources < 0) :]
        repeat = np.arange(len(order)) - np.searchsorted(self.sources[order], self.sources[order])
        return [order[repeat == count] for count in range(repeat.max(initial=-1) + 1)]

    def summed(self, values: Array) -> Array:
        """E' values."""
        total = np.zeros((self.size, *values.shape[1:]))
        for layer in self._layers:
            total[self.sources[layer]] += values[layer]
        return total

    def within(self, information: Array) -> Array:
        """E' information E."""
        return self.summed(self.summed(information).T)
