"""Computes expressions over columns. Truth is 1 or 0, and NaN is missing."""

import ast
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import reduce
from itertools import pairwise
from typing import Any

import numpy as np

from oddsladder.core.arrays import Array, nested_codes
from oddsladder.core.errors import Refusal
from oddsladder.core.text import as_number, setting, spell, yaml_word
from oddsladder.data import functions
from oddsladder.data.variable import Variable, single_precision
from oddsladder.spec.expressions import function_of, is_step

_OPERATIONS: dict[type, Callable[..., Any]] = {
    ast.Add: np.add,
    ast.Sub: np.subtract,
    ast.Mult: np.multiply,
    ast.Div: np.divide,
    ast.Pow: np.power,
    ast.Mod: np.mod,
    ast.FloorDiv: np.floor_divide,
    ast.USub: np.negative,
    ast.UAdd: np.positive,
    ast.Not: np.logical_not,
    ast.Eq: np.equal,
    ast.NotEq: np.not_equal,
    ast.Lt: np.less,
    ast.LtE: np.less_equal,
    ast.Gt: np.greater,
    ast.GtE: np.greater_equal,
}
_MIRROR: dict[type, type] = {ast.Lt: ast.Gt, ast.LtE: ast.GtE, ast.Gt: ast.Lt, ast.GtE: ast.LtE}


@dataclass(frozen=True)
class Shares:
    """A categorical variable standing at its shares, as a profile leaves it: (..., levels)."""

    of_level: Array


Value = Array | Shares
Values = Mapping[str, Value]


def by_level(value: Value, table: Array) -> Array:
    """What `table` gives for each row's level."""
    if isinstance(value, Shares):
        return np.asarray(np.where(value.of_level == 0, 0, value.of_level * table).sum(axis=-1))
    return np.append(table.astype(float), np.nan)[value]


@dataclass
class Evaluator:
    variables: Mapping[str, Variable]
    values: Values
    constants: dict[str, float]  # filled in on first use, so that later calls hold each mean() and sd() fixed
    weights: Callable[[], tuple[Array | None, bool]] = lambda: (None, False)  # and whether they are frequencies
    undefined: list[Array] = field(default_factory=list)  # rows where complete inputs gave no finite result
    steps_at: Values | None = None  # for a derivative: where comparisons are made, so that they do not jump

    labels: tuple[str, ...] = ()  # what `if`, `coalesce` and `carry` choose among, where that is no number

    apart: Callable[[], list[Variable]] = list  # what else separates groups: the imputations that a file stacks

    def variable_numbers(self, name: str) -> Array:
        variable, value = self.variables[name], self.values[name]
        return by_level(value, variable.level_numbers()) if variable.levels else np.asarray(value, dtype=float)

    def numbers(self, node: ast.expr) -> Array:
        if self.steps_at is not None and is_step(node):
            return replace(self, values=self.steps_at, steps_at=None).numbers(node)
        match node:
            case ast.Name(id=name):
                return self.variable_numbers(name)
            case ast.Constant(value=float() as number):
                return np.asarray(number)
            case ast.UnaryOp():
                return self._apply(_OPERATIONS[type(node.op)], self.numbers(node.operand))
            case ast.BinOp():
                return self._apply(_OPERATIONS[type(node.op)], self.numbers(node.left), self.numbers(node.right))
            case ast.BoolOp():
                start = len(self.undefined)
                truth = self._join(type(node.op), [self.numbers(value) for value in node.values])
                self._excuse(start, ~np.isnan(truth))
                return truth
            case ast.Compare():
                pairs = zip(node.ops, pairwise([node.left, *node.comparators]), strict=True)
                return self._join(ast.And, [self._compare(left, type(op), right) for op, (left, right) in pairs])
            case ast.Call():
                return self._call(node)
        raise Refusal(f"the text {ast.unparse(node)} can only be compared with a column, or chosen among other texts.")

    def _call(self, node: ast.Call) -> Array:
        name, first = function_of(node), node.args[0]
        if name in functions.STRICT:
            return self._apply(functions.STRICT[name], *map(self.numbers, node.args))
        if name in functions.LENIENT:
            return functions.LENIENT[name](*map(self._chosen if name == "coalesce" else self.numbers, node.args))
        if name == "if":
            return self._if(*node.args)
        if name == "missing":
            variable = self.variables[first.id] if isinstance(first, ast.Name) else None
            if variable and variable.levels:
                return np.isnan(by_level(self.values[ast.unparse(first)], np.zeros(len(variable.levels)))) * 1.0
            return np.isnan(self.numbers(first)) * 1.0
        if name == "carry":
            groups = self._groups(node, np.array(True))
            return functions.carried(np.broadcast_to(self._chosen(first), len(groups)), groups)
        return self._column_function(node)

    def _chosen(self, node: ast.expr) -> Array:
        """A value that is passed on as it is: a number, or a position among the labels."""
        if self.labels and isinstance(node, ast.Constant):
            return np.asarray(float(self.labels.index(str(node.value))))
        if self.labels and isinstance(node, ast.Name):
            own = [self.labels.index(level.label) for level in self.variables[node.id].levels]
            return by_level(self.values[node.id], np.array(own))
        return self.numbers(node)

    def _if(self, test: ast.expr, *branches: ast.expr) -> Array:
        truth = replace(self, values=self.steps_at or self.values, steps_at=None, labels=()).numbers(test)
        if not isinstance(test, ast.Compare | ast.BoolOp):
            truth = np.where(np.isnan(truth), np.nan, truth != 0)
        result = np.asarray(np.nan)
        for is_taken, branch in zip((truth > 0.5, truth <= 0.5), branches, strict=True):
            start = len(self.undefined)
            result = np.where(is_taken, self._chosen(branch), result)
            self._excuse(start, ~is_taken)
        return result

    def _excuse(self, start: int, rows: Array) -> None:
        """In these rows the result did not need what was found to be undefined since `start`."""
        self.undefined[start:] = [each & ~rows for each in self.undefined[start:]]

    def _groups(self, node: ast.Call, is_used: Array) -> Array:
        """Each row's group among a function's grouping columns, or -1."""
        columns = [self.variables[ast.unparse(group)] for group in node.args[1:]]
        columns += self.apart() if columns or function_of(node) == "normal_score" else []
        is_used = reduce(np.logical_and, [~column.is_missing() for column in columns], is_used)
        groups = np.full(len(is_used), -1)
        if is_used.any():
            groups[is_used] = nested_codes(*(column.values[is_used] for column in columns)) if columns else 0
        return groups

    def _apply(self, operation: Callable[..., Any], *inputs: Array) -> Array:
        with np.errstate(all="ignore"):
            result = np.asarray(operation(*inputs), dtype=float)
        is_missing = reduce(np.logical_or, map(np.isnan, inputs))
        is_lost = is_missing | ~np.isfinite(result)
        if not is_lost.any():
            return result
        self.undefined.append(is_lost & ~is_missing)
        return np.where(is_lost, np.nan, result)

    def _join(self, operator: type, truths: list[Array]) -> Array:
        """One false settles an `and`, and one true an `or`, whatever is missing beside it."""
        if len(truths) == 1:
            return truths[0]
        is_and = operator is ast.And
        is_settled = reduce(np.logical_or, [each == 0 if is_and else np.abs(each) > 0 for each in truths])
        is_open = reduce(np.logical_or, map(np.isnan, truths))
        return np.where(is_settled, float(not is_and), np.where(is_open, np.nan, float(is_and)))

    def _compare(self, left: ast.expr, operator: type, right: ast.expr) -> Array:
        if isinstance(right, ast.List):
            is_among = self._join(ast.Or, [self._compare(left, ast.Eq, item) for item in right.elts] or [np.zeros(())])
            return is_among if operator is ast.In else 1 - is_among
        if isinstance(left, ast.Constant) and not isinstance(right, ast.Constant):
            return self._compare(right, _MIRROR.get(operator, operator), left)
        variable = self.variables[left.id] if isinstance(left, ast.Name) else None
        other = self.variables[right.id] if isinstance(right, ast.Name) else None
        if variable and other and variable.is_text and other.is_text and operator in (ast.Eq, ast.NotEq):
            same = np.array([-2 if (at := other.match_level(each.label)) is None else at for each in variable.levels])
            theirs = by_level(self.values[getattr(right, "id", "")], np.arange(len(other.levels)))
            return self._apply(_OPERATIONS[operator], by_level(self.values[getattr(left, "id", "")], same), theirs)
        if not isinstance(right, ast.Constant):
            return self._apply(_OPERATIONS[operator], self.numbers(left), self.numbers(right))
        word = right.value if isinstance(right.value, str) else spell(float(str(right.value)))
        if isinstance(left, ast.Name) and variable and variable.levels:
            truths = _truth_by_level(variable, operator, word).astype(float)
            if variable.unknown_level is not None and operator not in (ast.Eq, ast.NotEq):
                truths[variable.unknown_level] = np.nan
            return by_level(self.values[left.id], truths)
        threshold = variable.find_number(word) if variable else float(self.numbers(right))
        numbers = self.numbers(left)
        if variable and variable.is_zero_one:  # a profile may stand it at a share of ones
            return numbers * _OPERATIONS[operator](1, threshold) + (1 - numbers) * _OPERATIONS[operator](0, threshold)
        if (stored := single_precision(threshold)) != threshold:
            numbers = np.where(numbers == stored, threshold, numbers)
        return self._apply(_OPERATIONS[operator], numbers, np.asarray(threshold))

    def _column_function(self, node: ast.Call) -> Array:
        name, key = ast.unparse(node.func), ast.unparse(node)
        if key in self.constants:
            return np.asarray(self.constants[key])
        numbers = self.numbers(node.args[0])
        if numbers.ndim == 0:
            raise Refusal(f"{key} needs a column.")
        weights, are_frequencies = self.weights()
        weights = np.ones(len(numbers)) if weights is None else weights
        groups = self._groups(node, ~np.isnan(numbers) & (weights > 0))
        result, is_used = np.full(len(numbers), np.nan), groups >= 0
        if is_used.any():
            own = numbers[is_used], weights[is_used], groups[is_used]
            result[is_used] = functions.within_groups(name, *own, are_frequencies)
        if node.args[1:] or name == "normal_score":
            return result
        self.constants[key] = float(result[np.argmax(is_used)])
        return np.asarray(self.constants[key])


def _truth_by_level(variable: Variable, operator: type, word: str) -> Array:
    compare, number = _OPERATIONS[operator], as_number(word)
    level, positions = variable.match_level(word), np.arange(len(variable.levels))
    if level is not None and operator in (ast.Eq, ast.NotEq):
        return np.asarray(compare(positions, level))
    if number is not None and not variable.is_text and (level is None or number in variable.levels[level].codes):
        answers = [{bool(compare(code, number)) for code in each.codes} for each in variable.levels]
        if all(len(answer) == 1 for answer in answers):
            return np.array([answer.pop() for answer in answers])
        raise Refusal(f"comparing '{variable.name}' with {word} would split a level that merges several codes.")
    labels = np.array([each.label for each in variable.levels])
    if all(len(text) >= 10 and text[4] == text[7] == "-" and text[:4].isdigit() for text in [word, *labels]):
        return np.asarray(compare(labels.astype(f"U{len(word)}"), word))  # ISO dates compare as text
    level = variable.find_level(word)
    if not variable.is_ordered:
        raise Refusal(
            f"'{variable.name}' is text with no order, so it cannot lie above or below {yaml_word(word)}. "
            f"To give one, {setting(variable.name, 'levels', '[lowest, ..., highest]')}."
        )
    return np.asarray(compare(positions, level))


def numbers_of(variable: Variable) -> Array:
    """A variable's values, or its levels' codes, as floats."""
    return Evaluator({"": variable}, {"": variable.values}, {}).variable_numbers("")
