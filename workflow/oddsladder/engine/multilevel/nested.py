"""Linear algebra on a hierarchy of groups, in time linear in their number.

Small matrices are laid out as (rows, columns, groups). A "path" stacks the effects of an innermost group with those
of the groups around it, outermost first.
"""

from dataclasses import dataclass
from functools import reduce
from typing import Self

import numpy as np

from oddsladder.core.arrays import Array, totals_by


def times(*matrices: Array) -> Array:
    """Products group by group; a matrix with no third axis is the same for all."""

    def product(left: Array, right: Array) -> Array:
        if left.shape[1] == 1:
            return np.atleast_3d(left) * np.atleast_3d(right)
        return np.asarray(np.einsum("ij...,jk...->ik...", left, right))

    return reduce(product, matrices)


def flip(matrix: Array) -> Array:
    return matrix.swapaxes(0, 1)


@dataclass(frozen=True)
class Hierarchy:
    spans: list[slice]  # each level's part of a path
    parents: list[Array]  # each group's group in the level above; zeros for the outermost
    counts: list[int]
    innermost: Array  # each row's group

    @classmethod
    def of(cls, spans: list[slice], groups: list[Array]) -> Self:
        counts = [int(each.max()) + 1 for each in groups]
        parents = [np.zeros(count, dtype=np.intp) for count in counts]
        for level in range(1, len(groups)):
            parents[level][groups[level]] = groups[level - 1]
        return cls(spans, parents, counts, groups[-1])

    @property
    def cells(self) -> int:
        return self.counts[-1]

    def factor(self, matrix: Array) -> "Elimination":
        return Elimination(self, matrix)

    def up(self, level: int, values: Array) -> Array:
        """Sums into the level above."""
        return totals_by(self.parents[level], values, self.counts[level - 1])

    def down(self, level: int, values: Array) -> Array:
        """Hands the values of the level above to this one's groups."""
        return values.take(self.parents[level], axis=-1)

    def to_outermost(self, values: Array, level: int | None = None) -> Array:
        for each in range(len(self.spans) - 1 if level is None else level, 0, -1):
            values = self.up(each, values)
        return values

    def path(self, by_level: list[Array]) -> Array:
        path = by_level[0]
        for level, own in enumerate(by_level[1:], 1):
            path = np.concatenate([self.down(level, path), own])
        return path


def inverse_root(matrix: Array) -> Array:
    """Upper triangular C with C'AC = I. The floor only acts far from a mode of a likelihood that is not concave."""
    root = np.zeros_like(matrix)
    for column in range(len(matrix)):
        earlier = root[:column, :column]
        overlap = np.einsum("ijg,ig->jg", earlier, matrix[:column, column])
        root[column, column] = 1 / np.sqrt(np.maximum(matrix[column, column] - (overlap**2).sum(axis=0), 1e-2))
        root[:column, column] = -np.einsum("ijg,jg->ig", earlier, overlap) * root[column, column]
    return root


class Elimination:
    """Factors the identity plus the sum of each innermost group's matrix over its path, from the inside out.

    Read as a normal distribution's precision: given the effects d of the groups around it, a group's own are
    -pulls @ d + roots @ x, for standard normal x.
    """

    def __init__(self, hierarchy: Hierarchy, matrix: Array) -> None:
        self.hierarchy = hierarchy
        self.roots: list[Array] = []
        self.inverses: list[Array] = []
        self.pulls: list[Array] = []
        for level, own in reversed(list(enumerate(hierarchy.spans))):
            outer = slice(own.start)
            root = inverse_root(matrix[own, own] + np.eye(own.stop - own.start)[..., None])
            inverse = times(root, flip(root))
            pull = times(inverse, matrix[own, outer])
            for store, value in ((self.roots, root), (self.inverses, inverse), (self.pulls, pull)):
                store.insert(0, value)
            if level:
                matrix = hierarchy.up(level, matrix[outer, outer] - times(matrix[outer, own], pull))

    def log_root(self, level: int) -> Array:
        return np.asarray(np.log(np.diagonal(self.roots[level])).sum(axis=-1))

    def solve(self, by_path: Array, by_level: list[Array] | None = None) -> list[Array]:
        """Each level's solution. The right side sums `by_path` (path, k, innermost groups) and `by_level`."""
        hierarchy, partial = self.hierarchy, []
        for level, own in reversed(list(enumerate(hierarchy.spans))):
            side = by_path[own] if by_level is None else by_path[own] + by_level[level]
            partial.append(times(self.inverses[level], side))
            if level:
                by_path = hierarchy.up(level, by_path[: own.start] - times(flip(self.pulls[level]), side))
        solution = partial[::-1]
        for level in range(1, len(solution)):
            outer = hierarchy.down(level, hierarchy.path(solution[:level]))
            solution[level] = solution[level] - times(self.pulls[level], outer)
        return solution

    def covariances(self) -> list[Array]:
        """Of each level's effects, group by group."""
        return [-2 * each[span, span] for each, span in zip(self.sensitivities(), self.hierarchy.spans, strict=True)]

    def sensitivities(self, by_root: list[Array] | None = None, by_pull: list[Array] | None = None) -> list[Array]:
        """Derivatives by each level's path matrix of the summed log roots, plus a function with these derivatives.

        Without those, they are minus half of each path's covariance.
        """
        found: list[Array] = []
        for level, root in enumerate(self.roots):
            size, pull = len(root), self.pulls[level]
            own = -self.inverses[level] / 2
            if by_root is not None:
                upper = (
                    times(flip(root), by_root[level]) * (np.triu(np.ones((size, size))) - np.eye(size) / 2)[..., None]
                )
                own = own - times(root, (upper + flip(upper)) / 2, flip(root))
            if level:
                outer = self.hierarchy.down(level, found[-1])
                cross = -times(pull, outer)
                own = own - times(cross, flip(pull))
                if by_pull is not None:
                    half = times(self.inverses[level], by_pull[level]) / 2
                    cross, own = cross + half, own - times(half, flip(pull)) - times(pull, flip(half))
                own = np.concatenate(
                    [np.concatenate([outer, flip(cross)], axis=1), np.concatenate([cross, own], axis=1)]
                )
            found.append(own)
        return found
