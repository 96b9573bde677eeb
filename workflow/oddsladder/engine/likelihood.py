"""The log likelihood of any family, with its exact gradient and information."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import groupby
from typing import Literal, TypeVar

import numpy as np

from oddsladder.core import threads
from oddsladder.core.arrays import Array, chunks, part_of
from oddsladder.engine.family import Derivatives, Direction, Information, along
from oddsladder.engine.model import ActiveBlock, Model
from oddsladder.engine.newton import Point
from oddsladder.engine.rows import Rows, Run

_CHUNKS_PER_TASK, _THREADED_ROWS, _SYMMETRIC_COLUMNS = 4, 50_000, 12
# What stands for a point's information: minus the Hessian, the sum of the rows' scores' outer products, or nothing.
Curvature = Literal["observed", "outer", None]
Part = TypeVar("Part")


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
        return part_of(self.rows.weights, self.span)

    def indices(self, coefficients: Array) -> Array:
        eta = coefficients[self.active][:, self.run.columns] @ self.matrix
        return np.asarray(eta if self.rows.offset is None else eta + self.rows.offset[self.active, self.span])

    @property
    def response(self) -> Array | None:
        return part_of(self.rows.response, self.span)

    def derivatives(self, eta: Array) -> Derivatives:
        return self.model.family.derivatives(eta, self.code, self.response)

    def weighted(self, values: Array) -> Array:
        return values if self.weights is None else values * self.weights

    def add_gradient(self, gradient: Array, score: list[Array]) -> None:
        """From derivatives by the indices to derivatives by the parameters, summed over rows."""
        for block in self.blocks:
            by_row = self.weighted(along(score, block.towards))
            if isinstance(block.columns, slice) or 4 * len(block.columns) < len(self.matrix):
                gradient[block.parameters] += self.matrix[block.columns] @ by_row
            else:  # copying so many columns would cost more than using them all
                gradient[block.parameters] += (self.matrix @ by_row)[block.columns]

    def add_information(self, upper: Array, information: Information) -> None:
        """Half of it: the whole is `upper` and its transpose."""
        parts: dict[object, Array] = {}
        for key, block in zip(keys := [_named(block.columns) for block in self.blocks], self.blocks, strict=True):
            if key not in parts:
                parts[key] = self.matrix[block.columns]
        moved = [index for block in self.blocks for index, _ in block.towards] if self.model.family.is_separable else []
        are_apart = 0 < len(moved) == len(set(moved))
        for first, left in enumerate(self.blocks):
            for second, right in enumerate([left] if are_apart else self.blocks[first:], first):
                if (weight := information(left.towards, right.towards)) is not None:
                    cross = weighted_cross(parts[keys[first]], self.weighted(weight), parts[keys[second]])
                    upper[left.parameters[:, None], right.parameters] += cross / 2 if first == second else cross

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
        whole = model.acting_on(active)
        for run in runs:
            blocks = whole if isinstance(run.columns, slice) else _narrowed(whole, run.columns, len(rows.matrix))
            found.append(Piece(model, rows, run, active, blocks))
    return found


def _narrowed(blocks: list[ActiveBlock], used: Array, width: int) -> list[ActiveBlock]:
    position = np.full(width, -1)
    position[used] = np.arange(len(used))
    places = [(block, position[block.columns]) for block in blocks]
    return [
        ActiveBlock(block.towards, own[own >= 0], block.parameters[own >= 0]) for block, own in places if own.max() >= 0
    ]


def _named(columns: Array | slice) -> object:
    return (columns.start, columns.stop) if isinstance(columns, slice) else columns.tobytes()


class Likelihood:
    def __init__(self, model: Model, rows: Rows | None = None) -> None:
        self.model, self.rows = model, model.rows if rows is None else rows

    @cached_property
    def pieces(self) -> list[Piece]:
        return pieces(self.model, self.rows)

    def evaluate(self, theta: Array, curvature: Curvature = "observed") -> Point:
        return self.summed(self.pieces, partial(_add_piece, self.model.coefficient_matrix(theta), curvature), curvature)

    def summed(
        self, parts: list[Part], add: Callable[[Part, Array, Array | None], float], curvature: Curvature
    ) -> Point:
        """`add` gives a part's log likelihood, and adds to the gradient and to half of any information."""
        size = self.model.fixed_size

        def total(task: slice) -> Point:
            value, gradient, upper = 0.0, np.zeros(size), np.zeros((size, size)) if curvature else None
            with np.errstate(all="ignore"):  # a trial step may leave the likelihood's domain
                for part in parts[task]:
                    if not math.isfinite(value := value + add(part, gradient, upper)):
                        break
            return Point(value, gradient, upper)

        # The tasks do not depend on the number of cores, so neither does the order of the sums.
        most = 1 if len(self.rows) <= _THREADED_ROWS else 16 if size < 500 else 4  # each holds a matrix of its own
        tasks = list(chunks(0, len(parts), max(_CHUNKS_PER_TASK, len(parts) // most)))
        first, *others = threads.ordered_map(total, tasks)
        found = sum(others, first)
        return (
            found if found.information is None else replace(found, information=found.information + found.information.T)
        )

    def scores(self, theta: Array) -> Iterator[tuple[Array, Array]]:
        """Each row's score, in the form that a design's variance takes."""
        coefficients = self.model.coefficient_matrix(theta)
        for piece in self.pieces:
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


def _add_piece(coefficients: Array, curvature: Curvature, piece: Piece, gradient: Array, upper: Array | None) -> float:
    found = piece.derivatives(piece.indices(coefficients))
    piece.add_gradient(gradient, found.score)
    if upper is not None:
        piece.add_information(upper, found.information if curvature == "observed" else _outer(found.score))
    return float(piece.weighted(found.loglik).sum())


def _outer(score: list[Array]) -> Information:
    def information(left: Direction, right: Direction) -> Array:
        return along(score, left) * along(score, right)

    return information


def weighted_cross(left: Array, weight: Array, right: Array) -> Array:
    """left diag(weight) right'. A matrix times its own transpose takes half the work."""
    if left is right and len(left) >= _SYMMETRIC_COLUMNS:
        is_positive = weight.min() >= 0
        if is_positive or weight.max() <= 0:
            root = left * np.sqrt(np.abs(weight))
            return _cross(root, root) if is_positive else -_cross(root, root)
    return _cross(left * weight, right) if len(left) <= len(right) else _cross(left, right * weight)


def _cross(left: Array, right: Array) -> Array:
    """`@` holds up other threads when its result is small. `dot` does not, but would copy what is not contiguous."""
    return np.dot(left, right.T) if left.flags.c_contiguous and right.flags.c_contiguous else left @ right.T
