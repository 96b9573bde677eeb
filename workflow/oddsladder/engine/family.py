"""What a family supplies. Everything else is written once, on top of this.

A row's likelihood depends on the parameters only through a few linear indices. Rows come in segments that share a
`code` (an outcome level, or zero against non-zero), and a segment involves only its `active` indices.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, ClassVar, Literal

import numpy as np

from oddsladder.core.arrays import Array
from oddsladder.engine.solution import Solution
from oddsladder.results.reasons import Reason

if TYPE_CHECKING:
    from oddsladder.engine.likelihood import Likelihood
    from oddsladder.engine.model import Model
    from oddsladder.engine.multilevel.integrator import Integrator

# A direction among the active indices, as (position, size) pairs.
Direction = tuple[tuple[int, float], ...]
Information = Callable[[Direction, Direction], Array | None]


@dataclass(frozen=True)
class Derivatives:
    loglik: Array  # (..., rows)
    score: list[Array]  # one for each active index
    information: Information  # minus the second derivative along two directions; None where it is zero


def direction(loading: Array) -> Direction:
    return tuple((int(position), float(loading[position])) for position in np.flatnonzero(loading))


def combine(terms: list[tuple[float, Array]]) -> Array | None:
    total = None
    for size, values in terms:
        term = values if size == 1 else size * values
        total = term if total is None else total + term
    return total


def along(score: list[Array], towards: Direction) -> Array:
    total = combine([(size, score[position]) for position, size in towards])
    return np.zeros_like(score[0]) if total is None else total


def from_pairs(pairs: dict[tuple[int, int], Array]) -> Information:
    """Information from its non-zero entries on and above the diagonal."""

    def information(left: Direction, right: Direction) -> Array | None:
        sizes: dict[tuple[int, int], float] = {}
        for i, first in left:
            for j, second in right:
                if (pair := (min(i, j), max(i, j))) in pairs:
                    sizes[pair] = sizes.get(pair, 0) + first * second
        return combine([(size, pairs[pair]) for pair, size in sizes.items()])

    return information


@dataclass(frozen=True)
class Family(ABC):
    # What `predict` gives: each outcome level's probability, a count's mean and chance of zero, or a mean.
    predicts: ClassVar[Literal["categories", "counts", "mean", "nothing"]] = "categories"
    can_cross: ClassVar[bool] = False  # whether indices out of order give a negative probability
    is_separable: ClassVar[bool] = False  # whether the log likelihood is a sum of one term for each index

    @property
    @abstractmethod
    def indices(self) -> int: ...

    @property
    @abstractmethod
    def name(self) -> str:
        """One model can be nested in another only if this is the same."""

    @property
    def likelihood(self) -> "type[Likelihood] | None":
        """Where it is not a sum over rows, or has a quicker form."""
        return None

    @property
    def is_row_wise(self) -> bool:
        return self.likelihood is None

    @property
    def integrator(self) -> "type[Integrator] | None":
        """Where it has a better one than quadrature."""
        return None

    def null_start(self, model: "Model") -> Array:
        """No slopes, and intercepts near the observed shares or mean. Its likelihood is always finite."""
        return np.zeros(model.fixed_size)

    def rival_starts(self, model: "Model", climb: Callable[["Model", float], Array]) -> list[Array]:
        """Where the null start will not do. `climb` gives a simpler model's maximum to a tolerance."""
        return []

    def exact_solution(self, model: "Model") -> Solution | None:
        return None

    def limits_reached(self, model: "Model", theta: Array, is_flat: Array) -> dict[int, Reason]:
        """The equations whose parameters have run off to a legitimate boundary, such as a dispersion of zero."""
        return {}

    @abstractmethod
    def residual_variance(self, model: "Model", theta: Array) -> float:
        """The lowest level's, on the scale of the indices."""

    def active(self, code: int) -> list[int]:
        return list(range(self.indices))

    @abstractmethod
    def derivatives(self, eta: Array, code: int, response: Array | None) -> Derivatives:
        """`eta` is (active indices, ..., rows)."""

    @abstractmethod
    def recession(self, code: int) -> Array:
        """Rows c such that moving the active indices by d never lowers the likelihood when every c·d >= 0."""

    def score(self, eta: Array, code: int, response: Array | None) -> list[Array]:
        """The first derivatives alone, which a family may have a cheaper way to."""
        return self.derivatives(eta, code, response).score

    @abstractmethod
    def predict(self, eta: Array) -> tuple[Array, Array]:
        """Values (values, rows), and their slopes (len(slope_pattern), rows). `eta` holds every index."""

    def predict_shifted(self, eta: Array, steps: Array, signs: Array) -> tuple[Array, Array]:
        """At each of `steps` (indices, shifts, 1) times its `signs` (shifts, rows) from `eta`. A sign is 1 or -1."""
        return self.predict(eta[:, None] + steps * signs)

    def values(self, eta: Array) -> Array:
        """Those of `predict` alone."""
        return self.predict(eta)[0]

    @property
    @abstractmethod
    def slope_pattern(self) -> list[tuple[int, int]]:
        """For each slope of `predict`: which value, by which index."""

    def outcomes(self, values: Array, unit: float = 1.0) -> Array:
        """A linear map from `predict`'s values to the outcomes. `unit` is 0 for derivatives and differences."""
        return values
