"""The functions that expressions call, on arrays with NaN for missing."""

from collections.abc import Callable
from functools import reduce

import numpy as np

from oddsladder.core.arrays import Array, nested_codes
from oddsladder.core.errors import Refusal
from oddsladder.spec.expressions import FIRST_TRUE, SCORE


def _round(values: Array, decimals: Array | float = 0.0) -> Array:
    """Halves go away from zero, as they do by hand. 1.005 counts as a half, though it is stored just under one."""
    unit = 10.0 ** np.trunc(decimals)
    return np.sign(values) * np.floor(np.abs(values) * unit * (1 + 4e-16) + 0.5) / unit + 0.0


def _first_true(*truths: Array) -> Array:
    """The position of the first that is true. The last is whether `else` takes the rows where all are false."""
    *tested, has_else = np.broadcast_arrays(*truths)
    if not all(map(is_truth, tested)):
        raise Refusal("a condition under `cases` gives a number, not true or false. Compare it with a value.")
    is_other = reduce(np.logical_and, [each == 0 for each in tested], has_else == 1)
    return np.select([*(each == 1 for each in tested), is_other], [*map(float, range(len(truths)))], np.nan)


def _score(fewest: Array, times: Array, *items: Array) -> Array:
    answered, total = sum(~np.isnan(item) for item in items), sum(map(np.nan_to_num, items))
    # Multiplied first, so that a sum which is a whole number comes out as one.
    return np.where(answered >= fewest, total * times / np.maximum(answered, 1), np.nan)


def is_truth(values: Array) -> bool:
    return bool(((values == 0) | (values == 1) | np.isnan(values)).all())


# A missing input gives a missing result.
STRICT: dict[str, Callable[..., Array]] = {
    "log": np.log,
    "exp": np.exp,
    "sqrt": np.sqrt,
    "abs": np.abs,
    "floor": np.floor,
    "round": _round,
    "min": lambda *values: reduce(np.minimum, values),
    "max": lambda *values: reduce(np.maximum, values),
}
LENIENT: dict[str, Callable[..., Array]] = {
    "coalesce": lambda *values: reduce(lambda first, second: np.where(np.isnan(first), second, first), values),
    FIRST_TRUE: _first_true,
    SCORE: _score,
}


def carried(values: Array, groups: Array) -> Array:
    """The one value that each group's rows hold. A row whose group is -1 keeps its own."""
    held, is_given = np.full(groups.max(initial=0) + 2, np.nan), ~np.isnan(values) & (groups >= 0)
    held[groups[is_given]] = values[is_given]
    if (is_other := is_given & (held[groups] != values)).any():
        row = int(np.argmax(is_other))
        other = int(np.argmax(is_given & (groups == groups[row]) & (values != values[row])))
        raise Refusal(f"carry() needs one value in each group, but data rows {row + 1} and {other + 1} differ.")
    return np.where(groups < 0, values, held[groups])


def within_groups(name: str, numbers: Array, weights: Array, groups: Array, are_frequencies: bool) -> Array:
    total = np.bincount(groups, weights)
    if name == "normal_score":
        from scipy.special import ndtri

        # Mid-ranks, so that ties share a score: the share below, plus half of the share level with it.
        ties = nested_codes(groups, numbers)
        tied = np.bincount(ties, weights)
        below = (tied.cumsum() - tied / 2)[ties] - (total.cumsum() - total)[groups]
        return np.asarray(ndtri(below / total[groups]))
    mean = (np.bincount(groups, weights * numbers) / total)[groups]
    if name == "mean":
        return np.asarray(mean)
    size = total if are_frequencies else np.bincount(groups)
    with np.errstate(all="ignore"):
        return np.asarray(
            np.sqrt(np.bincount(groups, weights * (numbers - mean) ** 2) / total * size / (size - 1))[groups]
        )
