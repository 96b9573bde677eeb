"""Average marginal effects on each outcome, with delta-method intervals."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from oddsladder import threads
from oddsladder.arrays import Array, Row, chunks
from oddsladder.data.evaluate import Value
from oddsladder.data.variable import Variable
from oddsladder.inference.estimate import Estimate
from oddsladder.inference.moving import alternatives_of, followers, movers, recompute
from oddsladder.inference.predictor import Predictor, predictors
from oddsladder.models.model import Model
from oddsladder.progress import counted

_STEP = 1e-4  # of a variable's typical spread


@dataclass(frozen=True)
class Move:
    """One variable set to each of some values in turn; without any, moved a small step down and up."""

    name: str
    alternative: int | None
    targets: tuple[int, ...]  # the first is the one that the others are compared with
    labels: tuple[str, ...]
    followers: list[Variable]
    columns: list[int]
    step: float = 0.0
    is_relative: bool = False  # the step shrinks near zero, where a log or a root is steep


def _moves(model: Model) -> list[Move]:
    moves = []
    for name in movers(model):
        variable, targets, labels = model.sample.variables[name], tuple[int, ...](), tuple[str, ...](("",))
        if variable.levels:
            occurring = variable.occurring()
            reference = variable.reference_among(occurring)
            targets = (reference, *(level for level in occurring if level != reference))
            labels = tuple(variable.levels[level].label for level in targets[1:])
        elif variable.is_zero_one():
            targets = (0, 1)
        moving = followers(model, name, is_small_step=not targets)
        columns = model.encoder.reading([name, *(each.name for each in moving)])
        step, is_relative = 0.0, False
        if not targets:
            probe = variable.values[:: 1 + len(variable.values) // 2_000].astype(float)
            step = _STEP * float(np.subtract(*np.quantile(probe, [0.75, 0.25])) or variable.values.std() or 1)
            is_plain = not moving and all(f.is_column for column in columns for f in model.columns[column].term.factors)
            is_relative = not is_plain and variable.values.min() >= 0
        moves += [
            Move(name, each, targets, labels, moving, columns, step, is_relative)
            for each in alternatives_of(model, name)
        ]
    return moves


def _totals(predictor: Predictor, moves: list[Move], chunk: slice) -> list[list[Array]]:
    """For each move and each of its targets, the weighted sums of the values and of their derivatives."""
    model, size = predictor.model, chunk.stop - chunk.start
    values: dict[str, Value] = {name: each[..., chunk] for name, each in model.inputs.items()}
    matrix, offset = predictor.encode(values, size)
    totals = []
    for move in moves:
        own, weights = (
            np.asarray(values[move.name]),
            None if model.design.weights is None else model.design.weights[chunk],
        )
        own = own if move.alternative is None else own[move.alternative]
        targets: list[Array | int] = [*move.targets]
        if not targets:
            step = (
                np.where(own > 0, np.minimum(move.step, _STEP * own), move.step)
                if move.is_relative
                else np.asarray(move.step)
            )
            targets = [own - step, own + step]
            if move.is_relative:
                weights = (move.step / step) * (1 if weights is None else weights)
        saved, sums = matrix[move.columns], []
        for target in targets:
            moved = np.array(values[move.name], dtype=float if not move.targets else np.int32)
            moved[... if move.alternative is None else move.alternative] = target
            changed = values | {move.name: moved}
            for variable in move.followers:
                changed[variable.name] = recompute(variable, model.sample.variables, changed)
            model.encoder.fill(matrix, changed, move.columns)
            response = predictor.respond(matrix, model.offset(changed) if model.spec.exposure else offset)
            parts = (response.values, response.slopes, response.by_variances)
            value, slopes, by_variances = parts if weights is None else (part * weights for part in parts)
            sums.append((value.sum(axis=-1), slopes @ matrix.T, by_variances.sum(axis=-1)))
        matrix[move.columns] = saved
        totals.append([np.array(each[1:]) - each[0] for each in zip(*sums, strict=True)])
    return totals


def effect_rows(fitted: Estimate, confidence: float) -> list[Row]:
    model, moves, rows = fitted.model, _moves(fitted.model), []
    for predictor in predictors(fitted):
        spans = list(chunks(0, len(model.rows), predictor.chunk_rows))
        totals: list[list[Array]] = [[np.zeros(())] * 3 for _ in moves]
        for batch in counted(list(chunks(0, len(spans), 32)), "parts of the rows"):
            for part in threads.ordered_map(partial(_totals, predictor, moves), spans[batch]):
                totals = [[a + b for a, b in zip(*pair, strict=True)] for pair in zip(totals, part, strict=True)]
        for move, total in zip(moves, totals, strict=True):
            divisor = model.design.n * (2 * move.step or 1)
            names = {
                "term": move.name,
                "kind": "change" if move.targets else "derivative",
                "alternative": "" if move.alternative is None else model.labels[move.alternative],
                "groups": predictor.groups,
            }
            for level, value, by_columns, by_variances in zip(move.labels, *total, strict=True):
                errors = fitted.errors(predictor.jacobian(by_columns, by_variances) / divisor)
                found = fitted.inference(model.family.outcomes(value, 0.0) / divisor, errors, confidence)
                rows += [
                    names | {"level": level, "outcome": outcome} | each
                    for outcome, each in zip(model.labels, found, strict=True)
                ]
    return rows
