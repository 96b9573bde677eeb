"""P(Y = k) proportional to exp(eta_k): the multinomial, conditional and adjacent-category models."""

from dataclasses import dataclass
from functools import cache, cached_property, partial

import numpy as np

from oddsladder.core.arrays import Array, chunks, rows_per_chunk
from oddsladder.core.errors import ModelRefusal
from oddsladder.engine.columns import named_columns
from oddsladder.engine.family import Derivatives, Direction, Family, along, combine
from oddsladder.engine.likelihood import Curvature, Likelihood, weighted_cross
from oddsladder.engine.model import Blueprint, Equation, Model
from oddsladder.engine.newton import Point
from oddsladder.families.nominal.matched import MatchedSets

_FEW_LEVELS = 5  # up to which taking the blocks pair by pair is as quick


def _shares(eta: Array) -> tuple[Array, Array]:
    """The probabilities, and the log of their normalising sum."""
    largest = eta.max(axis=0)
    shares = np.exp(eta - largest)
    total = shares.sum(axis=0)
    shares /= total
    return shares, largest + np.log(total)


class SoftmaxLikelihood(Likelihood):
    """A row's information is the sum of p_k z_k z_k', less m m' for its mean z. Only blocks that move the same level
    meet in the first part, and the second is one product. Neither depends on the outcome, so all are taken together.
    """

    @cached_property
    def _meeting(self) -> list[tuple[int, int, Array]]:
        """Pairs of blocks, and the product of their loadings."""
        loadings = self.model.block_loadings
        pairs = zip(*np.nonzero(np.triu(np.abs(loadings) @ np.abs(loadings).T)), strict=True)
        return [(first, second, loadings[first] * loadings[second]) for first, second in pairs]

    @cached_property
    def _codes(self) -> Array:
        return self.rows.codes

    def evaluate(self, theta: Array, curvature: Curvature = "observed") -> Point:
        if self.model.family.indices <= _FEW_LEVELS or curvature == "outer":
            return super().evaluate(theta, curvature)
        spans = list(chunks(0, len(self.rows), rows_per_chunk(len(self.rows.matrix) + self.model.fixed_size)))
        return self.summed(spans, partial(self._add_span, self.model.coefficient_matrix(theta)), curvature)

    def _add_span(self, coefficients: Array, span: slice, gradient: Array, upper: Array | None) -> float:
        rows, blocks, loadings = self.rows, self.model.acting_on(self.model.family.active(0)), self.model.block_loadings
        matrix, weights = rows.matrix[:, span], rows.weights_of(span)
        eta = coefficients @ matrix + (0 if rows.offset is None else rows.offset[:, span])
        (shares, log_total), chosen = _shares(eta), (self._codes[span], np.arange(len(weights)))
        means, parts = loadings @ shares, [matrix[block.columns] for block in blocks]
        for block, part, score in zip(blocks, parts, (loadings[:, chosen[0]] - means) * weights, strict=True):
            gradient[block.parameters] += part @ score
        if upper is not None:
            mean = np.zeros((len(gradient), len(weights)))
            for block, part, own in zip(blocks, parts, means * np.sqrt(weights), strict=True):
                mean[block.parameters] += part * own
            upper -= mean @ mean.T / 2
            for first, second, product in self._meeting:
                levels = np.flatnonzero(product)
                cross = weighted_cross(parts[first], product[levels] @ shares[levels] * weights, parts[second])
                upper[blocks[first].parameters[:, None], blocks[second].parameters] += cross / (1 + (first == second))
        return float(weights @ (eta[chosen] - log_total))


@dataclass(frozen=True)
class Softmax(Family):
    levels: int
    kind: str
    likelihood, is_row_wise = SoftmaxLikelihood, True

    @property
    def indices(self) -> int:
        return self.levels

    @property
    def name(self) -> str:
        return self.kind

    def null_start(self, model: Model) -> Array:
        theta = np.zeros(model.fixed_size)
        if model.rows.offset is None:
            loadings = np.array([*(model.equations[index].loading for index in model.main), np.ones(self.levels)])
            theta[model.slots[model.main, 0]] = np.linalg.solve(loadings.T, np.log(model.rows.totals(self.levels)))[:-1]
        return theta

    def residual_variance(self, model: Model, theta: Array) -> float:
        return np.pi**2 / 3

    def derivatives(self, eta: Array, code: int, response: Array | None) -> Derivatives:
        shares, log_total = _shares(eta)
        score = -shares
        score[code] += 1
        by_level = list(shares)

        @cache
        def mean(towards: Direction) -> Array:
            return along(by_level, towards)

        def information(left: Direction, right: Direction) -> Array:
            sizes = dict(right)
            joint = combine([(size * sizes[level], by_level[level]) for level, size in left if level in sizes])
            product = mean(left) * mean(right)
            return np.asarray(-product if joint is None else joint - product)

        return Derivatives(eta[code] - log_total, list(score), information)

    def recession(self, code: int) -> Array:
        identity = np.eye(self.indices)
        return np.delete(identity[code] - identity, code, axis=0)

    def values(self, eta: Array) -> Array:
        return _shares(eta)[0]

    def predict(self, eta: Array) -> tuple[Array, Array]:
        shares = _shares(eta)[0]
        slopes = (-shares[:, None] * shares).reshape(-1, *shares.shape[1:])
        slopes[:: self.indices + 1] += shares
        return shares, slopes

    @property
    def slope_pattern(self) -> list[tuple[int, int]]:
        return [(value, index) for value in range(self.indices) for index in range(self.indices)]


def build(plan: Blueprint) -> tuple[Family, list[Equation]]:
    if plan.spec.is_matched:
        return MatchedSets(), [Equation("", (1.0,), tuple(plan.parts["predictors"]), "attributes")]
    spec, levels, base = plan.spec, plan.levels, plan.outcome.position(plan.spec.base, "base")
    family, unit = Softmax(len(levels), spec.family), [tuple(row) for row in np.eye(len(levels))]
    contrasts = {level: label for level, label in enumerate(levels) if level != base}
    if spec.kind.has_cases:
        equations = [Equation(label, unit[at], (0, *plan.parts["case_predictors"])) for at, label in contrasts.items()]
        for level in range(len(levels)):
            own = tuple(column for column in plan.parts["predictors"] if plan.columns[column].alternative == level)
            equations.append(Equation("", unit[level], own, "attributes"))
        return family, equations
    excluded: set[tuple[int, int]] = set()
    for term, words in spec.exclude.items():
        positions = [plan.outcome.position(word, "exclude") for word in words]
        if base in positions:
            raise ModelRefusal(f"exclude: '{levels[base]}' is the base, and has no contrast of its own.")
        excluded |= {
            (level, column) for level in positions for column in named_columns("exclude", [term], plan.columns)
        }
    kept = {at: tuple(column for column in plan.slopes if (at, column) not in excluded) for at in contrasts}
    return family, [Equation(label, unit[at], kept[at]) for at, label in contrasts.items()]
