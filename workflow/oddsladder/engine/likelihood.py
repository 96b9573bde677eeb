"""The log likelihood of any family, with its exact gradient and information."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby

import numpy as np

from oddsladder.core import threads
from oddsladder.core.arrays import Array, chunks
from oddsladder.engine.family import Derivatives, Direction, along, direction
from oddsladder.engine.model import Block, Model
from oddsladder.engine.newton import Point
from oddsladder.engine.rows import Rows, Run

_CHUNKS_PER_TASK = 4


@dataclass(frozen=True)
class ActiveBlock:
    towards: Direction
    columns: Array | slice
    parameters: Array


@dataclass(frozen=True)
class Piece:
    """A run of rows, with the parts of the model that act on it."""

    model: Model
    rows: Rows
    run: Run
    active: list[int]
    blocks: list[ActiveBlock]

    @property
    def span(self) -> slice:
        return self.run.span

    @property
    def code(self) -> int:
        return self.run.code

    @property
    def matrix(self) -> Array:
        return self.run.matrix

    @property
    def weights(self) -> Array | None:
        return None if self.rows.weights is None else self.rows.weights[self.span]

    def indices(self, coefficients: Array) -> Array:
        eta = coefficients[self.active][:, self.run.columns] @ self.matrix
        return np.asarray(eta if self.rows.offset is None else eta + self.rows.offset[self.active, self.span])

    @property
    def response(self) -> Array | None:
        return None if self.rows.response is None else self.rows.response[self.span]

    def derivatives(self, eta: Array) -> Derivatives:
        return self.model.family.derivatives(eta, self.code, self.response)

    def weighted(self, values: Array) -> Array:
        return values if self.weights is None else values * self.weights

    def add_gradient(self, gradient: Array, score: list[Array]) -> None:
        """From derivatives by the indices to derivatives by the parameters, summed over rows."""
        for block in self.blocks:
            gradient[block.parameters] += self.matrix[block.columns] @ self.weighted(along(score, block.towards))

    def row_scores(self, score: list[Array]) -> Array:
        """The same for each row, unweighted: (parameters, rows)."""
        scores = np.zeros((self.model.fixed_size, self.matrix.shape[1]))
        for block in self.blocks:
            scores[block.parameters] += self.matrix[block.columns] * along(score, block.towards)
        return scores


def pieces(model: Model, rows: Rows) -> list[Piece]:
    found = []
    for code, runs in groupby(rows.runs, key=lambda run: run.code):
        active = model.family.active(code)
        acting = [(towards, block) for block in model.blocks if (towards := direction(block.loading[active]))]
        whole = [ActiveBlock(towards, _as_slice(block.columns), block.parameters) for towards, block in acting]
        for run in runs:
            blocks = whole if isinstance(run.columns, slice) else _narrowed(acting, run.columns, len(rows.matrix))
            found.append(Piece(model, rows, run, active, blocks))
    return found


def _narrowed(acting: list[tuple[Direction, Block]], used: Array, width: int) -> list[ActiveBlock]:
    position = np.full(width, -1)
    position[used] = np.arange(len(used))
    places = [(towards, position[block.columns], block.parameters) for towards, block in acting]
    return [
        ActiveBlock(towards, own[own >= 0], parameters[own >= 0])
        for towards, own, parameters in places
        if own.max() >= 0
    ]


def _as_slice(columns: Array) -> Array | slice:
    """A slice is a view; a list of positions makes a copy."""
    return slice(int(columns[0]), int(columns[-1]) + 1) if (np.diff(columns) == 1).all() else columns


class Likelihood:
    def __init__(self, model: Model, rows: Rows | None = None) -> None:
        self.model, self.rows = model, model.rows if rows is None else rows

    @cached_property
    def pieces(self) -> list[Piece]:
        return pieces(self.model, self.rows)

    def evaluate(self, theta: Array) -> Point:
        coefficients = self.model.coefficient_matrix(theta)
        # The tasks do not depend on the number of cores, so neither does the order of the sums.
        size = max(_CHUNKS_PER_TASK, len(self.pieces) // 16)
        tasks = [self.pieces[span] for span in chunks(0, len(self.pieces), size)]
        parts = threads.ordered_map(
            lambda task: self._total(task, coefficients), tasks, 2 if len(self.rows) > 50_000 else 99
        )
        value, gradient, upper = (sum(part[item] for part in parts) for item in range(3))
        return Point(float(value), np.asarray(gradient), np.asarray(upper + np.transpose(upper)))

    def _total(self, task: list[Piece], coefficients: Array) -> tuple[Array, Array, Array]:
        size = self.model.fixed_size
        value, gradient, upper = np.zeros(()), np.zeros(size), np.zeros((size, size))
        with np.errstate(all="ignore"):
            for piece in task:
                found = piece.derivatives(piece.indices(coefficients))
                value = value + piece.weighted(found.loglik).sum()
                if not np.isfinite(value):
                    break
                piece.add_gradient(gradient, found.score)
                parts = [piece.matrix[block.columns] for block in piece.blocks]
                for first, left in enumerate(piece.blocks):
                    for second, right in enumerate(piece.blocks[first:], first):
                        weight = found.information(left.towards, right.towards)
                        if weight is not None:
                            cross = _cross(parts[first], piece.weighted(weight), parts[second])
                            upper[left.parameters[:, None], right.parameters] += cross / 2 if first == second else cross
        return value, gradient, upper

    def scores(self, theta: Array) -> Iterator[tuple[Array, Array]]:
        """Each row's score, in the form that a design's variance takes."""
        coefficients = self.model.coefficient_matrix(theta)
        for piece in self.pieces:
            with np.errstate(all="ignore"):
                score = piece.derivatives(piece.indices(coefficients)).score
            yield self.rows.order[piece.span], piece.row_scores(score)

    def recessions(self) -> Iterator[Array]:
        """Rows a, with a·d >= 0 for each exactly when no row's likelihood falls along d."""
        for piece in self.pieces:
            offset = self.rows.offset
            is_absent = None if offset is None else np.isinf(offset[piece.active, piece.span])
            for signs in self.model.family.recession(piece.code):
                rows = piece.row_scores([np.full(piece.matrix.shape[1], sign) for sign in signs]).T
                yield rows if is_absent is None else rows[~is_absent[signs != 0].any(axis=0)]


def likelihood_of(model: Model, rows: Rows | None = None) -> Likelihood:
    return (model.family.likelihood or Likelihood)(model, rows)


def _cross(left: Array, weight: Array, right: Array) -> Array:
    return np.asarray((left * weight) @ right.T if len(left) <= len(right) else left @ (right * weight).T)
