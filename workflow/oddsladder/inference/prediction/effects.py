"""Average marginal effects on each outcome, with delta-method intervals."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import partial
from itertools import islice

import numpy as np

from oddsladder.core import threads
from oddsladder.core.arrays import Array, chunks, part_of
from oddsladder.core.progress import counted
from oddsladder.data.evaluate import Shares, Value
from oddsladder.data.variable import Variable
from oddsladder.engine.model import Model
from oddsladder.inference.prediction.choices import Choices
from oddsladder.inference.prediction.derived import alternatives_of, followers, movers, recompute
from oddsladder.inference.prediction.predictor import Predictor, kinds_of_prediction
from oddsladder.inference.prediction.shifts import Shift, shifted_totals
from oddsladder.inference.variance.estimator import Estimate, Estimator, Linearised
from oddsladder.results.tables import AVERAGED, Row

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
        is_own = next(picks, None) in (None, target)
        return is_own or bool(model.encoder.centre[position]) or column.alternative is not None

    return list(filter(is_live, columns))


def moves_of(model: Model, name: str) -> list[Move]:
    """One for each alternative that the variable differs between."""
    variable = model.sample.variables[name]
    targets: dict[int, str] = {0: "", 1: ""} if variable.is_zero_one else {}
    if variable.levels:
        order = [variable.reference_among(variable.occurring()), *variable.occurring()]
        targets = {level: variable.levels[level].label for level in order}
    moving = followers(model, name, is_small_step=not targets)
    columns, step, is_relative = model.encoder.reading([name, *(each.name for each in moving)]), 0.0, False
    if not targets:
        probe = variable.values[:: 1 + len(variable.values) // 2_000].astype(float)
        step = _STEP * float(np.subtract(*np.quantile(probe, [0.75, 0.25])) or variable.values.std() or 1)
        is_plain = not moving and all(
            each.is_column for column in columns for each in model.columns[column].term.factors
        )
        is_relative = not is_plain and variable.values.min() >= 0
    moves, labels = [], tuple(targets.values())[1:] if targets else ("",)
    for alternative in alternatives_of(model, name):
        own = [column for column in columns if alternative in (None, model.columns[column].alternative)]
        live = [_live_columns(model, name, own, target) for target in targets] or [own] * 2
        moves.append(Move(name, alternative, tuple(targets), labels, moving, own, live, step, is_relative))
    return moves


def _shifts(predictor: Predictor, move: Move) -> list[Shift]:
    """Whose changes add up to the move's, if it is of one plain column."""
    model = predictor.model
    if predictor.groups == AVERAGED or model.spec.alternative or move.followers or move.name == model.spec.exposure:
        return []
    if len(move.columns) != 1 or len(move.targets) not in (0, 2):
        return []
    (column,), encoder = move.columns, model.encoder
    if [factor.is_column for factor in model.columns[column].term.factors] != [True]:
        return []
    if not move.targets:
        return [Shift(column, move.step / encoder.scale[column], sign) for sign in (-1, 1)]
    ends = encoder.fill(np.empty((column + 1, 2)), {move.name: np.array(move.targets)}, [column])[column]
    own = model.rows.matrix[column]
    return [Shift.flipping(column, *ends)] if ((own == ends[0]) | (own == ends[1])).all() else []


def _totals(predictor: Predictor, moves: list[Move], over: Averaged, chunk: slice) -> list[list[Array]]:
    """For each move and each of its later targets, the weighted change in the values, and its Jacobian."""
    model, size = predictor.model, chunk.stop - chunk.start
    values: dict[str, Value] = {name: _part(each, chunk) for name, each in over.inputs.items()}
    matrix, offset = predictor.encode(values, size)
    is_exposed = model.spec.exposure is not None  # and so a move may change the offset
    eta = predictor.indices(matrix, None if is_exposed else offset)
    weights = part_of(over.weights, chunk)
    choices, totals = Choices(model, eta, matrix) if predictor.is_choice else None, []
    for move in moves:
        saved = matrix[move.columns]
        matrix[move.columns] = 0
        moving = np.unique(model.entries.indices[np.isin(model.entries.columns, move.columns)])
        rest = eta[moving] - predictor.coefficients[:, move.columns][moving] @ saved
        sums, own_weights = [], _step_weights(move, values, weights)
        for changed, live in zip(_at_targets(model, move, values), move.live, strict=True):
            filled = model.encoder.fill(matrix, changed, live)[live]
            moved = eta.copy()
            moved[moving] = rest + np.dot(predictor.coefficients[:, live][moving], filled)
            if is_exposed:
                moved += np.asarray(model.offset(changed))
            if choices:
                sums.append(choices.totals(moved, matrix, moving.tolist(), own_weights))
            else:
                sums.append(_summed(predictor, moved, matrix, _used(move, live, len(matrix)), own_weights))
            matrix[live] = 0
        matrix[move.columns] = saved
        totals.append([np.array(each[1:]) - each[0] for each in zip(*sums, strict=True)])
    return totals


def _own_values(move: Move, values: dict[str, Value]) -> Array:
    own = np.asarray(values[move.name])
    return own if move.alternative is None else own[move.alternative]


def _steps(move: Move, values: dict[str, Value]) -> Array | float:
    own = _own_values(move, values)
    return np.where(own > 0, np.minimum(move.step, _STEP * own), move.step) if move.is_relative else move.step


def _step_weights(move: Move, values: dict[str, Value], weights: Array | None) -> Array | None:
    """A row whose step is shorter counts for more."""
    if not move.is_relative:
        return weights
    return np.asarray(move.step / _steps(move, values) * (1 if weights is None else weights))


def _at_targets(model: Model, move: Move, values: dict[str, Value]) -> Iterator[dict[str, Value]]:
    targets: list[Array | int] = [*move.targets]
    for target in targets or [_own_values(move, values) + sign * _steps(move, values) for sign in (-1, 1)]:
        moved = np.array(values[move.name], dtype=np.int32 if move.targets else float)
        moved[... if move.alternative is None else move.alternative] = target
        changed = values | {move.name: moved}
        for variable in move.followers:
            changed[variable.name] = recompute(
                variable, model.sample.variables, changed, None if move.targets else values
            )
        yield changed


def _used(move: Move, live: list[int], width: int) -> Array | slice:
    """The columns that are not zero at a target, where those are few."""
    if len(move.columns) - len(live) < width / 2:
        return slice(None)
    is_used = np.ones(width, dtype=bool)
    is_used[move.columns], is_used[live] = False, True
    return np.flatnonzero(is_used)


def _summed(
    predictor: Predictor, eta: Array, matrix: Array, used: Array | slice, weights: Array | None
) -> tuple[Array, Array]:
    response = predictor.respond_at(eta, matrix)
    parts = (response.values, response.slopes, response.by_variances)
    value, slopes, by_variances = parts if weights is None else (part * weights for part in parts)
    by_columns = np.zeros((len(slopes), len(matrix)))
    by_columns[:, used] = slopes @ matrix[used].T
    return value.sum(axis=-1), predictor.jacobian(by_columns, by_variances.sum(axis=-1))


def _moved_totals(predictor: Predictor, moves: list[Move], over: Averaged) -> list[list[Array]]:
    spans = list(chunks(0, over.size, predictor.chunk_rows)) if moves else []
    totals: list[list[Array]] = [[np.zeros(())] * 2 for _ in moves]
    for batch in counted(list(chunks(0, len(spans), 16)), "parts of the rows"):
        for part in threads.ordered_map(partial(_totals, predictor, moves, over), spans[batch]):
            totals = [[a + b for a, b in zip(*pair, strict=True)] for pair in zip(totals, part, strict=True)]
    return totals


def average_effects(
    moves: list[Move], groups: str, rows_of: Callable[[Model], Averaged] | None, fit: Estimate
) -> Linearised:
    """By move, then level, then outcome. Without `rows_of` they are averaged over the sample."""
    model, predictor = fit.model, Predictor(fit, groups)
    over = rows_of(model) if rows_of else Averaged.sample(model)
    shifts = [[] if rows_of else _shifts(predictor, move) for move in moves]
    shifted = iter(shifted_totals(predictor, [shift for own in shifts for shift in own]))
    others = iter(_moved_totals(predictor, [move for move, own in zip(moves, shifts, strict=True) if not own], over))
    values, jacobians = [np.zeros(0)], [np.zeros((0, model.size))]
    for move, own in zip(moves, shifts, strict=True):
        parts = zip(*islice(shifted, len(own)), strict=True)
        total = [np.sum(each, axis=0)[None] for each in parts] if own else next(others)
        divisor = (over.size if over.weights is None else over.weights.sum()) * (2 * move.step or 1)
        for value, jacobian in zip(*total, strict=True):
            values.append(model.family.outcomes(value, 0.0) / divisor)
            jacobians.append(model.family.outcomes(jacobian, 0.0) / divisor)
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
        found = fitted.quantity(partial(average_effects, moves, groups, None))
        rows += labelled_effects(model, moves, groups, found.rows(confidence))
    return rows
