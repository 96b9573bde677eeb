"""Linear algebra on groupings that cross, with the interface of `nested.py`.

A cell is one combination of groups, and a path stacks its groups' effects. The grouping with most effects is block
diagonal, and is eliminated first. What it leaves of the others is dense, but small.
"""

from functools import cached_property
from typing import Any

import numpy as np
from scipy import linalg, sparse

from oddsladder.core.arrays import Array, chunks, nested_codes, totals_by
from oddsladder.engine.multilevel.nested import flip, inverse_root, times
from oddsladder.engine.newton import positive_definite

_DENSE_SHARE, _CHUNK_CELLS = 0.03, 4_000_000


class Crossing:
    def __init__(self, spans: list[slice], groups: list[Array]) -> None:
        self.spans, self.innermost = spans, nested_codes(*groups)
        first = np.unique(self.innermost, return_index=True)[1]
        self.of_cell = [each[first] for each in groups]
        self.counts, self.cells = [int(each.max()) + 1 for each in groups], len(first)
        sizes = [count * (span.stop - span.start) for count, span in zip(self.counts, spans, strict=True)]
        self.large = int(np.argmax(sizes))
        self.rest = [level for level in range(len(spans)) if level != self.large]
        self.shape = sizes[self.large], sum(sizes) - sizes[self.large]
        starts = dict(
            zip([self.large, *self.rest], [0, *np.cumsum([0, *(sizes[each] for each in self.rest[:-1])])], strict=True)
        )
        # Where each of a level's (effects, groups) stands, among the large level's or among the rest.
        self.places = [
            starts[level] + np.arange(size).reshape(self.counts[level], -1).T for level, size in enumerate(sizes)
        ]
        self.own_places = self.places[self.large][:, self.of_cell[self.large]]
        self.rest_places = np.concatenate([self.places[level][:, self.of_cell[level]] for level in self.rest])
        self.rest_effects = np.concatenate([np.arange(spans[level].start, spans[level].stop) for level in self.rest])
        links = self.own_places[:, None] * self.shape[1] + self.rest_places
        self.links, link_of = np.unique(links, return_inverse=True)
        self.link_of = link_of.reshape(links.shape)
        self.link_rows, self.link_columns = np.divmod(self.links, self.shape[1])
        self.row_starts = np.searchsorted(self.link_rows, np.arange(self.shape[0] + 1))

    def path(self, by_level: list[Array]) -> Array:
        return np.concatenate([own.take(groups, axis=-1) for own, groups in zip(by_level, self.of_cell, strict=True)])

    def totals(self, by_path: Array) -> list[Array]:
        return [
            totals_by(groups, by_path[span], count)
            for groups, span, count in zip(self.of_cell, self.spans, self.counts, strict=True)
        ]

    def to_outermost(self, values: Array, level: int | None = None) -> Array:
        """No part of the rows is independent of the others."""
        return np.asarray(values.sum(axis=-1, keepdims=True))

    def down(self, level: int, values: Array) -> Array:
        return values

    def linking(self, by_cell: Array) -> Any:
        """A matrix of the large level's effects by the rest's, from each cell's part of it."""
        values = np.bincount(self.link_of.ravel(), by_cell.ravel(), len(self.links))
        matrix = sparse.csr_array((values, self.link_columns, self.row_starts), self.shape)
        return matrix.toarray() if len(values) > _DENSE_SHARE * self.shape[0] * self.shape[1] else matrix

    def factor(self, matrix: Array) -> "SchurElimination":
        return SchurElimination(self, matrix)


class SchurElimination:
    """Factors the identity plus the sum of each cell's matrix over its path."""

    def __init__(self, crossing: Crossing, matrix: Array) -> None:
        self.crossing = crossing
        own, rest, size = crossing.spans[crossing.large], crossing.rest_effects, crossing.shape[1]
        groups = crossing.of_cell[crossing.large]
        blocks = totals_by(groups, matrix[own, own], crossing.counts[crossing.large])
        self.root = inverse_root(blocks + np.eye(len(blocks))[..., None])
        self.coupling = crossing.linking(times(flip(self.root).take(groups, axis=-1), matrix[own][:, rest]))
        places = crossing.rest_places[:, None] * size + crossing.rest_places
        schur = np.bincount(places.ravel(), matrix[np.ix_(rest, rest)].ravel(), size * size).reshape(size, size)
        schur -= self.coupling.T @ self.coupling
        schur.flat[:: size + 1] += 1
        try:
            self.lower = linalg.cholesky(schur, lower=True, check_finite=False)
        except linalg.LinAlgError:  # far from a mode of a likelihood that is not concave
            self.lower = np.linalg.cholesky(positive_definite(schur))

    def log_root(self, level: int) -> Array:
        if level:
            return np.zeros(1)
        return np.array([np.log(np.diagonal(self.root)).sum() - np.log(np.diag(self.lower)).sum()])

    def solve(self, by_path: Array, by_level: list[Array] | None = None) -> list[Array]:
        crossing, sides = self.crossing, self.crossing.totals(by_path)
        sides = sides if by_level is None else [side + more for side, more in zip(sides, by_level, strict=True)]

        def flat(values: Array) -> Array:
            return values.transpose(2, 0, 1).reshape(-1, values.shape[1])

        whitened = flat(times(flip(self.root), sides[crossing.large]))
        side = np.concatenate([flat(sides[level]) for level in crossing.rest]) - self.coupling.T @ whitened
        rest = linalg.cho_solve((self.lower, True), side, check_finite=False)
        solved = [
            (whitened - self.coupling @ rest if level == crossing.large else rest)[places]
            for level, places in enumerate(crossing.places)
        ]
        solved = [each.transpose(0, 2, 1) for each in solved]
        solved[crossing.large] = times(self.root, solved[crossing.large])
        return solved

    @cached_property
    def _inverse(self) -> tuple[Array, Array, Array]:
        """The entries of the inverse that the cells need: the large level's blocks, its links, and the rest."""
        crossing, width = self.crossing, len(self.root)
        rest = linalg.cho_solve((self.lower, True), np.eye(len(self.lower)), check_finite=False)
        links, blocks = np.empty(len(crossing.links)), []
        for chunk in chunks(0, crossing.shape[0], width * max(1, _CHUNK_CELLS // (width * len(rest)))):
            coupling = self.coupling[chunk]
            pulled = coupling @ rest
            own = slice(crossing.row_starts[chunk.start], crossing.row_starts[chunk.stop])
            links[own] = -pulled[crossing.link_rows[own] - chunk.start, crossing.link_columns[own]]
            dense = coupling.toarray() if sparse.issparse(coupling) else coupling
            blocks.append(np.einsum("gam,gbm->abg", *(each.reshape(-1, width, len(rest)) for each in (pulled, dense))))
        inner = np.concatenate(blocks, axis=-1) + np.eye(width)[..., None]
        return times(self.root, inner, flip(self.root)), links, rest

    def covariances(self) -> list[Array]:
        """Of each level's effects, group by group."""
        blocks, _, rest = self._inverse
        places = enumerate(self.crossing.places)
        return [blocks if level == self.crossing.large else rest[own[:, None], own] for level, own in places]

    def sensitivities(self) -> list[Array]:
        """Last, minus half of each cell's path's covariance."""
        crossing, (blocks, links, rest) = self.crossing, self._inverse
        own, others, groups = crossing.spans[crossing.large], crossing.rest_effects, crossing.of_cell[crossing.large]
        whole = np.empty((crossing.spans[-1].stop, crossing.spans[-1].stop, crossing.cells))
        whole[own, own] = blocks.take(groups, axis=-1)
        whole[own, others] = times(self.root.take(groups, axis=-1), links[crossing.link_of])
        whole[others, own] = flip(whole[own, others])
        whole[np.ix_(others, others)] = rest[crossing.rest_places[:, None], crossing.rest_places]
        return [-whole / 2]


class AtMode:
    """Laplace's single node, with the interface of `quadrature.Nodes`."""

    def __init__(self, factor: SchurElimination, modes: list[Array]) -> None:
        self.factor, self.modes, self.path = factor, modes, factor.crossing.path(modes)

    def integrate(self, loglik: Array) -> Array:
        return loglik.sum() - sum((mode**2).sum() for mode in self.modes) / 2 + self.factor.log_root(0)

    def pull_back(self, by_path: Array) -> tuple[list[Array], Array]:
        return [-mode for mode in self.modes], self.factor.sensitivities()[-1]
