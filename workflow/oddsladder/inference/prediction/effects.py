"""Average marginal effects on each outcome, with delta-method intervals."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from oddsladder.core import threads
from oddsladder.core.arrays import Array, chunks
from oddsladder.core.progress import counted
from oddsladder.data.evaluate import Shares, Value
from oddsladder.data.variable import Variable
from oddsladder.engine.model import Model
from oddsladder.inference.prediction.derived import alternatives_of, followers, movers, recompute
from oddsladder.inference.prediction.predictor import Predictor, kinds_of_prediction
from oddsladder.inference.variance.estimator import Estimate, Estimator, Linearised
from oddsladder.results.tables import Row

_STEP = 1e-4  # of a variable's typical spread
_UNDEFINED = "For some rows a term is undefined there, or infinitely steep."


@dataclass(frozen=True)
class Move:
    """One variable set to each of some values in turn; without any, moved a small step down and up."""

    name: str
    alternative: int | None
    targets: tuple[int, ...]  # the first is the one that the others are compared with
    labels: tuple[str, ...]
    followers: list[Variable]
    columns: list[int]
    live: list[list[int]]  # for each target, the moving columns that are not zero there
    step: float = 0.0
    is_relative: bool = False  # the step shrinks near zero, where a log or a root is steep


@dataclass(frozen=True)
class Averaged:
    """The rows that effects are averaged over."""

    inputs: Mapping[str, Value]
    weights: Array | None
    size: int

    @classmethod
    def sample(cls, model: Model) -> "Averaged":
        return cls(model.inputs, model.design.weights, len(model.rows))


def _part(value: Value, chunk: slice) -> Value:
    return Shares(value.of_level[..., chunk, :]) if isinstance(value, Shares) else value[..., chunk]


def _live_columns(model: Model, name: str, columns: list[int], target: int) -> list[int]:
    """At one level of a factor, the dummies of its other levels are zero."""

    def is_live(position: int) -> bool:
        column = model.columns[position]
        picks = (pick for factor, pick in zip(column.term.factors, column.picks, strict=True) if factor.text == name)
        return (
            next(picks, None) in (None, target)
            or bool(model.encoder.centre[position])
            or column.alternative is not None
        )

    return list(filter(is_live, columns))


def moves_of(model: Model, name: str) -> list[Move]:
    """One for each alternative that the variable differs between."""
    variable = model.sample.variables[name]
    targets: dict[int, str] = {0: "", 1: ""} if variable.is_zero_one else {}
    if variable.levels:
        order = [variable.reference_among(variable.occurring()), *variable.occurring()]
        targets = {level: variable.levels[level].label for level in order}
    moving = followers(model, name, is_small_step=not targets)
    columns = model.encoder.reading([name, *(each.name for each in moving)])
    if targets:
        live = [_live_columns(model, name, columns, target) for target in targets]
        move = Move(name, None, tuple(targets), tuple(targets.values())[1:], moving, columns, live)
    else:
        probe = variable.values[:: 1 + len(variable.values) // 2_000].astype(float)
        step = _STEP * float(np.subtract(*np.quantile(probe, [0.75, 0.25])) or variable.values.std() or 1)
        is_plain = not moving and all(
            each.is_column for column in columns for each in model.columns[column].term.factors
        )
        move = Move(
            name, None, (), ("",), moving, columns, [columns] * 2, step, not is_plain and variable.values.min() >= 0
        )
    return [replace(move, alternative=each) for each in alternatives_of(model, name)]


def _totals(predictor: Predictor, moves: list[Move], over: Averaged, chunk: slice) -> list[list[Array]]:
    """For each move and each of its targets, the weighted sums of the values and of their derivatives."""
    size = chunk.stop - chunk.start
    values: dict[str, Value] = {name: _part(each, chunk) for name, each in over.inputs.items()}
    matrix = predictor.encode(values, size)[0]
    eta, totals = predictor.coefficients @ matrix, []
    for move in moves:
        saved = matrix[move.columns]
        matrix[move.columns] = 0
        rest = eta - predictor.coefficients[:, move.columns] @ saved
        weights = None if over.weights is None else over.weights[chunk]
        sums = list(_sums_at_targets(predictor, move, values, matrix, rest, weights))
        matrix[move.columns] = saved
        totals.append([np.array(each[1:]) - each[0] for each in zip(*sums, strict=True)])
    return totals


def _sums_at_targets(
    predictor: Predictor, move: Move, values: dict[str, Value], matrix: Array, rest: Array, weights: Array | None
) -> Iterator[tuple[Array, Array, Array]]:
    """`matrix` has zeros in the moving columns, and `rest` is the indices without them."""
    model, own = predictor.model, np.asarray(values[move.name])
    own = own if move.alternative is None else own[move.alternative]
    targets: list[Array | int] = [*move.targets]
    if not targets:
        step = np.where(own > 0, np.minimum(move.step, _STEP * own), move.step) if move.is_relative else move.step
        targets = [own - step, own + step]
        weights = np.asarray(move.step / step * (1 if weights is None else weights)) if move.is_relative else weights
    still: Array | slice = slice(None)
    if len(move.columns) > len(matrix) / 2:
        still = np.setdiff1d(np.arange(len(matrix)), move.columns)
    still_matrix = matrix[still]
    for target, live in zip(targets, move.live, strict=True):
        moved = np.array(values[move.name], dtype=np.int32 if move.targets else float)
        moved[... if move.alternative is None else move.alternative] = target
        changed = values | {move.name: moved}
        for variable in move.followers:
            changed[variable.name] = recompute(
                variable, model.sample.variables, changed, None if move.targets else values
            )
        filled = model.encoder.fill(matrix, changed, live)[live]
        eta, offset = rest + np.dot(predictor.coefficients[:, live], filled), model.offset(changed)
        response = predictor.respond_at(eta if offset is None else eta + offset, matrix)
        parts = (response.values, response.slopes, response.by_variances)
        value, slopes, by_variances = parts if weights is None else (part * weights for part in parts)
        by_columns = np.zeros((len(slopes), len(matrix)))
        by_columns[:, still], by_columns[:, live] = slopes @ still_matrix.T, slopes @ filled.T
        matrix[live] = 0
        yield value.sum(axis=-1), by_columns, by_variances.sum(axis=-1)


def average_effects(moves: list[Move], groups: str, rows_of: Callable[[Model], Averaged], fit: Estimate) -> Linearised:
    """By move, then level, then outcome."""
    model, predictor = fit.model, Predictor(fit, groups)
    over = rows_of(model)
    spans = list(chunks(0, over.size, predictor.chunk_rows))
    totals: list[list[Array]] = [[np.zeros(())] * 3 for _ in moves]
    for batch in counted(list(chunks(0, len(spans), 32)), "parts of the rows"):
        for part in threads.ordered_map(partial(_totals, predictor, moves, over), spans[batch]):
            totals = [[a + b for a, b in zip(*pair, strict=True)] for pair in zip(totals, part, strict=True)]
    values, jacobians = [np.zeros(0)], [np.zeros((0, model.size))]
    for move, total in zip(moves, totals, strict=True):
        divisor = (over.size if over.weights is None else over.weights.sum()) * (2 * move.step or 1)
        for value, by_columns, by_variances in zip(*total, strict=True):
            values.append(model.family.outcomes(value, 0.0) / divisor)
            jacobians.append(predictor.jacobian(by_columns, by_variances) / divisor)
    return Linearised(np.concatenate(values), np.concatenate(jacobians))


def labelled_effects(model: Model, moves: list[Move], groups: str, numbers: list[Row]) -> list[Row]:
    places, rows = [(move, level, outcome) for move in moves for level in move.labels for outcome in model.labels], []
    for (move, level, outcome), own in zip(places, numbers, strict=True):
        row = {"term": move.name, "level": level, "outcome": outcome, "groups": groups, **own}
        row["kind"] = "change" if move.targets else "derivative"
        row["alternative"] = "" if move.alternative is None else model.labels[move.alternative]
        row["reason"] = "" if np.isfinite(row["estimate"]) else _UNDEFINED
        rows.append(row)
    return rows


def effect_rows(fitted: Estimator, confidence: float) -> list[Row]:
    model, rows = fitted.model, []
    moves = [move for name in movers(model) for move in moves_of(model, name)]
    for groups in kinds_of_prediction(model):
        found = fitted.quantity(partial(average_effects, moves, groups, Averaged.sample))
        rows += labelled_effects(model, moves, groups, found.rows(confidence))
    return rows
