"""What fitting a model found."""

from dataclasses import dataclass, field
from typing import Literal

import numpy as np

from oddsladder.core.arrays import Array
from oddsladder.engine.newton import inverse
from oddsladder.results.reasons import Reason

Status = Literal["ok", "crossing", "boundary", "not_estimable"]


@dataclass(frozen=True)
class Solution:
    status: Status
    reasons: tuple[Reason, ...] = ()
    theta: Array = field(default_factory=lambda: np.zeros(0))
    loglik: float = np.nan
    information: Array = field(default_factory=lambda: np.zeros((0, 0)))
    held: Array | None = None  # (parameters, k): orthonormal directions that sit on a boundary
    culprits: tuple[int, ...] = ()  # the columns that keep a maximum from existing
    crossing_rows: int = 0
    points: int | None = None  # of quadrature
    is_settled: bool = True  # more points would change nothing

    @property
    def exists(self) -> bool:
        return self.status != "not_estimable"

    @property
    def is_rough(self) -> bool:
        """Whether the log likelihood rests on too few quadrature points to be taken as exact."""
        return self.points is not None and (self.points < 7 or not self.is_settled)

    def open_directions(self) -> Array:
        """(parameters, k): those that are not on a boundary."""
        if self.held is None:
            return np.eye(len(self.theta))
        return np.asarray(np.linalg.svd(self.held)[0][:, self.held.shape[1] :])

    def inverse_information(self) -> Array:
        """Directions on a boundary are treated as known."""
        if self.held is None:
            return inverse(self.information)
        rest = self.open_directions()
        return rest @ inverse(rest.T @ self.information @ rest) @ rest.T
