"""A basis turns one factor of a term into columns. A term's columns are the products of its factors'."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from oddsladder.core.arrays import Array
from oddsladder.data.evaluate import Evaluator, Shares, Values
from oddsladder.data.terms import Factor
from oddsladder.data.variable import Variable
from oddsladder.spec import expressions


@dataclass(frozen=True)
class Basis:
    """One column: a number as it is, or an expression of some."""

    factor: Factor
    variables: Mapping[str, Variable]

    def labels(self) -> dict[int | None, str]:
        """Its columns, each known by a pick."""
        return {None: ""}

    def reference(self) -> int | None:
        """The column that the others and a constant would make redundant."""
        return None

    def column(self, pick: int | None, values: Values) -> Array:
        if self.factor.is_column:
            return np.asarray(values[self.factor.text])
        return Evaluator(self.variables, values, {}).numbers(expressions.parse(self.factor.text))


class Dummies(Basis):
    def labels(self) -> dict[int | None, str]:
        variable = self.variables[self.factor.text]
        return {level: variable.levels[level].label for level in variable.occurring()}

    def reference(self) -> int:
        variable = self.variables[self.factor.text]
        return variable.reference_among(variable.occurring())

    def column(self, pick: int | None, values: Values) -> Array:
        value = values[self.factor.text]
        return value.of_level[..., pick] if isinstance(value, Shares) else value == pick


class Spline(Basis):
    """A restricted cubic spline: the number itself, then a cubic for each knot but the last two, in its own units."""

    def labels(self) -> dict[int | None, str]:
        return {pick: f"curve {pick}" if pick else "linear" for pick in range(len(self.factor.knots) - 1)}

    def column(self, pick: int | None, values: Values) -> Array:
        assert self.factor.splined is not None
        of, knots = self.factor.splined, self.factor.knots
        evaluator = Evaluator(self.variables, values, {})
        x = evaluator.variable_numbers(of.text) if of.is_column else evaluator.numbers(expressions.parse(of.text))
        if not pick:
            return x
        own, (second_last, last) = knots[pick - 1], knots[-2:]
        first, second, third = (np.maximum(x - knot, 0) ** 3 for knot in (own, second_last, last))
        straightened = first - (second * (last - own) - third * (second_last - own)) / (last - second_last)
        return straightened / (last - knots[0]) ** 2


def basis_of(factor: Factor, variables: Mapping[str, Variable]) -> Basis:
    if factor.splined:
        return Spline(factor, variables)
    return (Dummies if factor.is_column and variables[factor.text].levels else Basis)(factor, variables)
