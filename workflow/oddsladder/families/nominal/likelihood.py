"""P(Y = k) proportional to exp(eta_k): the multinomial, conditional and adjacent-category models."""

from dataclasses import dataclass
from functools import cache

import numpy as np

from oddsladder.core.arrays import Array
from oddsladder.core.errors import OfModel, Refusal
from oddsladder.engine.columns import named_columns
from oddsladder.engine.family import Derivatives, Direction, Family, along, combine
from oddsladder.engine.model import Blueprint, Equation, Model
from oddsladder.families.nominal.matched import MatchedSets


def _shares(eta: Array) -> tuple[Array, Array]:
    """The probabilities, and the log of their normalising sum."""
    largest = eta.max(axis=0)
    shares = np.exp(eta - largest)
    total = shares.sum(axis=0)
    shares /= total
    return shares, largest + np.log(total)


@dataclass(frozen=True)
class Softmax(Family):
    levels: int
    kind: str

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
            raise Refusal(OfModel(f"exclude: '{levels[base]}' is the base, and has no contrast of its own."))
        excluded |= {
            (level, column) for level in positions for column in named_columns("exclude", [term], plan.columns)
        }
    kept = {at: tuple(column for column in plan.slopes if (at, column) not in excluded) for at in contrasts}
    return family, [Equation(label, unit[at], kept[at]) for at, label in contrasts.items()]
