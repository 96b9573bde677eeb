"""Predicted values and their derivatives by the parameters, for any family."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from oddsladder.core.arrays import Array, chunks, part_of, rows_per_chunk, totals_by
from oddsladder.data.evaluate import Values
from oddsladder.engine.model import Model
from oddsladder.engine.multilevel.quadrature import normal_grid
from oddsladder.inference.prediction.choices import Choices
from oddsladder.inference.variance.estimator import Estimate
from oddsladder.results.tables import AVERAGED, MEDIAN

_MOST_GRID_NODES = 400


@dataclass(frozen=True)
class Response:
    values: Array  # (the family's values, rows)
    slopes: Array  # (the family's slope pattern, rows)
    by_variances: Array  # (values, random parameters, rows)


class Predictor:
    """With random effects, `groups` says whether they are zero or integrated out."""

    def __init__(self, fitted: Estimate, groups: str = "") -> None:
        self.fitted, self.model, self.groups = fitted, fitted.model, groups
        self.coefficients = self.model.coefficient_matrix(fitted.theta)
        self.pattern = self.model.family.slope_pattern
        self.is_choice = bool(self.model.spec.alternative) and groups != AVERAGED

    @property
    def chunk_rows(self) -> int:
        return rows_per_chunk(len(self.model.columns) + len(self.pattern))

    def encode(self, values: Values, size: int) -> tuple[Array, Array | None]:
        return self.model.encoder.fill(np.empty((len(self.model.columns), size)), values), self.model.offset(values)

    def respond(self, matrix: Array, offset: Array | None) -> Response:
        return self.respond_at(self.indices(matrix, offset), matrix)

    def respond_at(self, eta: Array, matrix: Array) -> Response:
        if self.groups == AVERAGED:
            return self._averaged(eta, matrix)
        values, slopes = self.model.family.predict(eta)
        return Response(values, slopes, np.zeros((len(values), self.model.size - self.model.fixed_size, 1)))

    def expected(self, matrix: Array, offset: Array | None) -> Array:
        """(outcomes, rows). Where lines cross, some are negative."""
        family = self.model.family
        if self.groups == AVERAGED:
            return family.outcomes(self.respond(matrix, offset).values)
        return family.outcomes(family.values(self.indices(matrix, offset)))

    def by_row(self, matrix: Array, offset: Array | None) -> tuple[Array, Array]:
        """The family's values (values, rows), and their Jacobian (values, parameters, rows)."""
        if self.is_choice:
            return Choices(self.model, self.indices(matrix, offset), matrix).by_case()
        response = self.respond(matrix, offset)
        return response.values, self.jacobian(response.slopes[:, None] * matrix, response.by_variances)

    def over_sample(self) -> Iterator[tuple[slice, Array]]:
        """The expected values of the model's own rows, piece by piece."""
        rows = self.model.rows
        for chunk in chunks(0, len(rows), self.chunk_rows):
            yield chunk, self.expected(rows.matrix[:, chunk], part_of(rows.offset, chunk))

    def indices_at_nodes(self, matrix: Array, offset: Array | None) -> Iterator[tuple[Array, float]]:
        """The indices at each value of the random effects that is averaged over, with its weight."""
        eta = self.indices(matrix, offset)
        if self.groups != AVERAGED or self.model.random is None:
            yield eta, 1.0
            return
        spread = self._spread(self.fitted.theta[self.model.fixed_size :], matrix)
        for node, weight in zip(self._nodes[0].T, self._nodes[1], strict=True):
            yield eta + np.einsum("ri,rsn,s->in", self.model.random.channels, spread, node), weight

    def indices(self, matrix: Array, offset: Array | None) -> Array:
        return np.asarray(self.coefficients @ matrix if offset is None else self.coefficients @ matrix + offset)

    @cached_property
    def _chain(self) -> tuple[Array, Array, Array, Array]:
        """Each way from a parameter to a value: its place in the pattern, column, size, and cell of the Jacobian."""
        entries, (values, indices) = self.model.entries, np.array(self.pattern).T
        own = [np.flatnonzero(entries.indices == index) for index in range(self.model.family.indices)]
        places = np.repeat(np.arange(len(indices)), [len(own[index]) for index in indices])
        at = np.concatenate([own[index] for index in indices])
        return places, entries.columns[at], entries.sizes[at], values[places] * self.model.size + entries.parameters[at]

    @cached_property
    def _value_count(self) -> int:
        return max(self.pattern)[0] + 1

    def jacobian(self, by_columns: Array, by_variances: Array | float = 0.0) -> Array:
        """From derivatives (slope pattern, columns, ...) to (values, parameters, ...)."""
        (places, columns, sizes, cells), model = self._chain, self.model
        totals = totals_by(cells, by_columns[places, columns].T * sizes, self._value_count * model.size).T
        jacobian = totals.reshape(self._value_count, model.size, *by_columns.shape[2:])
        jacobian[:, model.fixed_size :] = by_variances
        return jacobian

    def _spread(self, parameters: Array, matrix: Array) -> Array:
        """A square root of the covariance of each row's total random effect: (channels, channels, rows or 1)."""
        structure = self.model.random
        assert structure is not None
        root, has_slopes = structure.root(parameters), any(column for _, column in structure.effects)
        loadings = np.zeros((len(structure.channels), len(root), matrix.shape[1] if has_slopes else 1))
        for effect, (channel, column) in enumerate(structure.effects):
            loadings[channel] += root[effect, :, None] * matrix[column, : loadings.shape[2]]
        if len(loadings) == 1:
            return np.asarray(np.sqrt((loadings**2).sum(axis=1, keepdims=True)))
        variances, vectors = np.linalg.eigh(np.einsum("aen,ben->nab", loadings, loadings))
        return np.asarray(np.einsum("nak,nk,nbk->abn", vectors, np.sqrt(variances.clip(0)), vectors))

    @cached_property
    def _nodes(self) -> tuple[Array, Array]:
        matrix = self.model.rows.matrix
        spread = self._spread(self.fitted.theta[self.model.fixed_size :], matrix[:, :: 1 + matrix.shape[1] // 2_000])
        points = int(np.clip(7 + 6 * np.quantile((spread**2).sum(axis=1).max(axis=0), 0.95), 9, 101))
        if (affordable := int(_MOST_GRID_NODES ** (1 / len(spread)))) >= 4:
            return normal_grid(min(points, affordable), len(spread))
        from scipy.stats import qmc

        return qmc.MultivariateNormalQMC(np.zeros(len(spread)), seed=0).random(512).T, np.full(512, 1 / 512)

    def _averaged(self, eta: Array, matrix: Array) -> Response:
        assert self.model.random is not None
        channels, parameters = self.model.random.channels, self.fitted.theta[self.model.fixed_size :]
        spread = self._spread(parameters, matrix)
        steps = 1e-5 * np.eye(len(parameters))
        moved = np.array([[self._spread(parameters + sign * step, matrix) for step in steps] for sign in (-1, 1)])
        changes = (moved[1] - moved[0]) / 2e-5
        nodes, weights = self._nodes
        value_total, moments = np.zeros(()), np.zeros(())
        for part in chunks(0, len(weights), max(1, 200_000 // (eta.shape[1] * len(self.pattern)))):
            shifts = np.einsum("ri,rsn,sk->ikn", channels, spread, nodes[:, part])
            values, slopes = self.model.family.predict(eta[:, None] + shifts)
            value_total = value_total + weights[part] @ values
            moments = moments + (np.vstack([np.ones(len(weights)), nodes]) * weights)[:, part] @ slopes
        by_spread = np.zeros((len(value_total), *spread.shape[:2], eta.shape[1]))
        for (value, index), moment in zip(self.pattern, moments, strict=True):
            by_spread[value] += channels[:, index, None, None] * moment[1:]
        return Response(value_total, moments[:, 0], np.einsum("vrsn,prsn->vpn", by_spread, changes))


def population_predictor(fitted: Estimate) -> Predictor:
    return Predictor(fitted, kinds_of_prediction(fitted.model)[-1])


def kinds_of_prediction(model: Model) -> tuple[str, ...]:
    """In a linear model the two kinds are the same."""
    return (MEDIAN, AVERAGED) if model.random and model.family.predicts != "mean" else ("",)
