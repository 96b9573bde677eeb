"""Computes a derived variable from its parents, and passes on the doubts about their codes."""

import ast
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from functools import reduce

import numpy as np

from oddsladder.core.arrays import Array, compact
from oddsladder.core.errors import Refusal, about
from oddsladder.core.text import as_number, setting
from oddsladder.data.definitions import check_score, formula_of, in_words
from oddsladder.data.evaluate import Evaluator, numbers_of
from oddsladder.data.non_answers import is_non_answer
from oddsladder.data.raw import RawColumn
from oddsladder.data.special_codes import Doubt, find_doubts
from oddsladder.data.variable import Derivation, Level, Variable
from oddsladder.spec import expressions
from oddsladder.spec.schema import VariableSpec

Clean = Callable[[str, RawColumn, VariableSpec], Variable]


def derive(name: str, spec: VariableSpec, parents: dict[str, str], evaluator: Evaluator, clean: Clean) -> Variable:
    """`evaluator` holds the parents, by their names in the formula."""
    inputs = evaluator.variables
    with about(f"variables.{name}: "):
        check_score(spec)
        ends = _common_range(name, [inputs[item] for item in spec.items]) if spec.items else None
        tree = expressions.parse(formula := formula_of(spec, sum(ends) if ends else None))
        levels = () if spec.is_banded or spec.type == "numeric" else _levels_chosen(tree, spec, inputs)
        copied = inputs[tree.id] if isinstance(tree, ast.Name) else None
        evaluator.labels = () if spec.cases or copied else tuple(level.label for level in levels)
        rows = len(next(iter(inputs.values())).values)
        numbers = np.zeros(0) if copied and levels else np.broadcast_to(evaluator.numbers(tree), rows)
    derivation = Derivation(formula, parents, evaluator.constants, labels=evaluator.labels)
    if levels:
        is_ordered = bool(spec.cases) or all(each.is_ordered for each in inputs.values() if each.levels)
        positions = compact(np.nan_to_num(numbers, nan=-1).astype(np.int64))
        variable, level_map = _relabelled(
            copied or Variable(name, name, positions, levels, is_ordered=is_ordered), name, spec, clean
        )
        derivation = replace(derivation, level_map=level_map)
    else:
        own = spec.model_copy(update={"recode": None}) if spec.items else spec  # a score's is for its items
        variable = clean(name, RawColumn(numbers, labels=_code_labels(copied) if copied else {}), own)
        derivation = _with_keys(derivation, variable, spec)
    if copied:  # it has its parent's codes, and so its own doubts about them
        hides_codes = variable.hides_codes or (copied.hides_codes and bool(levels))
        variable = replace(variable, doubts=_shared_doubts(variable, copied), hides_codes=hides_codes)
    else:
        doubts = () if spec.missing == () else _inherited_doubts(tree, replace(evaluator, undefined=[]))
        variable = replace(variable, doubts=_doubts_of_items(name, spec, inputs, doubts), hides_codes=True)
    is_movable = expressions.is_row_wise(tree) and bool(levels or spec.items or not spec.recode)
    return replace(
        variable, derivation=derivation if is_movable else None, notes=(in_words(spec, ends), *variable.notes)
    )


def _code_labels(variable: Variable) -> dict[float | str, str]:
    """So that `missing` can name a label, and a non-answer is still seen as one. Bands have only positions."""
    own = {level.codes[0]: level.label for level in variable.levels if not variable.hides_codes}
    return variable.labels | own


def _with_keys(derivation: Derivation, variable: Variable, spec: VariableSpec) -> Derivation:
    """What is done to a formula's number."""
    merged = tuple(variable.find_level(word) for word in spec.levels or ()) if variable.cuts else ()
    missing = tuple(number for word in spec.missing or () if (number := as_number(word)) is not None)
    return replace(
        derivation, cuts=variable.cuts, level_map=merged, is_left_closed=spec.closed == "left", missing=missing
    )


def _passed_on(node: ast.expr) -> list[ast.expr]:
    """What the result is one of, unchanged."""
    spans = {"if": slice(1, None), "coalesce": slice(None), "carry": slice(1)}
    if isinstance(node, ast.Call) and (span := spans.get(expressions.function_of(node))):
        return [leaf for argument in node.args[span] for leaf in _passed_on(argument)]
    return [node]


def _levels_chosen(tree: ast.expr, spec: VariableSpec, inputs: Mapping[str, Variable]) -> tuple[Level, ...]:
    """None, unless the formula chooses among texts and levels."""
    if spec.cases:
        return tuple(Level(label, (label,)) for label in spec.cases)
    found: dict[str, Level] = {}
    for leaf in _passed_on(tree):
        if isinstance(leaf, ast.Constant) and isinstance(leaf.value, str):
            found.setdefault(leaf.value, Level(leaf.value, (leaf.value,)))
        elif isinstance(leaf, ast.Name) and inputs[leaf.id].levels:
            found |= {level.label: level for level in inputs[leaf.id].levels if level.label not in found}
        else:
            return ()
    if len({level.codes[0] for level in found.values()}) < len(found):  # two sources use one code for different things
        return tuple(Level(label, (label,)) for label in found)
    return tuple(found.values())


def _relabelled(parent: Variable, name: str, spec: VariableSpec, clean: Clean) -> tuple[Variable, tuple[int, ...]]:
    """A copy of a categorical variable, with levels or missing codes of its own; and where each level went."""
    if parent.is_text or parent.unknown_level is not None or any(len(level.codes) > 1 for level in parent.levels):
        raw = RawColumn.of_levels(parent.values, [level.label for level in parent.levels], parent.is_ordered)
    else:
        raw = RawColumn(numbers_of(parent), labels={level.codes[0]: level.label for level in parent.levels})
    variable, level_map = clean(name, raw, spec), np.full(len(parent.levels) + 1, -1)
    level_map[parent.values] = variable.values if variable.levels else -1
    return variable, tuple(map(int, level_map[:-1]))


def _common_range(name: str, items: list[Variable]) -> tuple[float, float]:
    """Of the answers that occur, and those that only have a label."""
    ends = []
    for item in items:
        if item.is_text:
            numbered = "{" + ", ".join(f"{level.label}: {at}" for at, level in enumerate(item.levels[:3], 1)) + ", ...}"
            raise Refusal(
                f"the item '{item.name}' is text. To number the answers, {setting(name, 'recode', numbered)}."
            )
        values = numbers_of(item)
        ends += [np.fmin.reduce(values), np.fmax.reduce(values)]
        ends += [code for code, label in _code_labels(item).items() if not is_non_answer(label)]
    return float(np.fmin.reduce(ends)), float(np.fmax.reduce(ends))


def _shared_doubts(copy: Variable, parent: Variable) -> tuple[Doubt, ...]:
    """The parent's doubts about rows that the copy's own keys have not settled."""
    unsettled = reduce(np.logical_or, [doubt.rows for doubt in copy.doubts], np.zeros(len(copy.values), dtype=bool))
    return tuple(
        replace(doubt, rows=doubt.rows & unsettled) if doubt.column == parent.name and not parent.hides_codes else doubt
        for doubt in parent.doubts
    )


def _resting_on(node: ast.expr, rows: Array, evaluator: Evaluator) -> Iterator[tuple[str, Array]]:
    """Each column whose size counts, and the rows where it does: in an `if`, only those that take its branch."""
    if isinstance(node, ast.Call) and expressions.function_of(node) == "if":
        truth = replace(evaluator, labels=()).numbers(node.args[0])
        for part, where in zip(node.args, (rows, rows & (np.abs(truth) > 0), rows & (truth == 0)), strict=True):
            yield from _resting_on(part, where, evaluator)
    else:
        yield from ((name, rows) for name in expressions.quantity_names(node))


def _inherited_doubts(tree: ast.expr, evaluator: Evaluator) -> tuple[Doubt, ...]:
    """A mean or a rank passes one row's code on to other rows."""
    pooled = {
        name
        for function, call in expressions.calls(tree)
        if function in expressions.COLUMN_FUNCTIONS
        for name in expressions.quantity_names(call)
    }
    doubts = []
    for name, rows in _resting_on(tree, np.array(True), evaluator):
        for doubt in evaluator.variables[name].doubts:
            reached = np.where(name in pooled, doubt.rows.any(), doubt.rows & rows).astype(bool)
            doubts.append(replace(doubt, rows=reached))
    return tuple(doubts)


def _doubts_of_items(
    name: str, spec: VariableSpec, inputs: Mapping[str, Variable], inherited: tuple[Doubt, ...]
) -> tuple[Doubt, ...]:
    """Items share a scale, so together they show a code that is too rare in any one, and one line settles them all."""
    items = [inputs[item] for item in spec.items if not inputs[item].is_settled]
    if not items:
        return inherited
    has_missing = any(reason.startswith("declared") for item in items for reason in item.missing)
    found = find_doubts(name, np.concatenate([*map(numbers_of, items)]), {}, spec.vouched, has_missing)
    pooled = [
        replace(doubt, rows=np.logical_or.reduce(np.split(doubt.rows, len(items))), items=spec.items) for doubt in found
    ]
    codes = {code for doubt in pooled for code in doubt.codes}
    return (*pooled, *(doubt for doubt in inherited if not doubt.codes.keys() <= codes))
