"""Array types, and the few array routines that every layer needs."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]


def chunks(start: int, stop: int, size: int) -> Iterator[slice]:
    return (slice(low, min(low + size, stop)) for low in range(start, stop, size))


def rows_per_chunk(width: int) -> int:
    """So many rows of `width` numbers stay in the processor's cache."""
    return int(np.clip(400_000 // max(width, 1), 2_048, 24_576))


def distinct(values: Array) -> tuple[Array, Array]:
    """The sorted values that occur, and each row's position among them; -1 for NaN."""
    import pandas as pd

    positions, found = pd.factorize(values, sort=True)
    return np.asarray(found), compact(positions)


def compact(whole: Array) -> Array:
    """Whole numbers in the narrowest signed type that holds them."""
    largest = max(abs(int(whole.min(initial=0))), int(whole.max(initial=0)))
    return whole.astype(np.min_scalar_type(-largest - 2), copy=False)


def recode(positions: Array, new: list[int] | Array) -> Array:
    """Looks each position up in `new`; -1 stays -1."""
    return compact(np.append(np.asarray(new, dtype=int), -1)).take(positions)


def nested_codes(*columns: Array) -> Array:
    """A number from 0 for each combination of values, ordered by the first column, then the next."""
    codes = np.zeros(len(columns[0]), dtype=np.int64)
    for index, column in enumerate(columns):
        found, positions = distinct(column)
        codes = (distinct(codes * len(found) + positions)[1] if index else positions).astype(np.int64)
    return codes


def tally(positions: Array, count: int = 0, weights: Array | None = None) -> Array:
    """The rows, or their weight, at each of at least `count` positions. Those at -1 are left out."""
    return np.bincount(positions.astype(np.intp) + 1, weights, count + 1)[1:]


def members(groups: Array) -> list[Array]:
    """Each group's rows, in order."""
    return np.split(np.argsort(groups, kind="stable"), np.bincount(groups).cumsum()[:-1])


def last_rows(groups: Array) -> Array:
    """Of each group from 0. Unlike the first ones, they are found without sorting."""
    rows = np.zeros(int(groups.max()) + 1, dtype=np.intp)
    rows[groups] = np.arange(len(groups))
    return rows


def part_of(values: Array | None, rows: Array | slice) -> Array | None:
    """Some rows, which are the last axis, of an array that may be absent."""
    return None if values is None else values[..., rows]


def spreads_of(covariance: Array) -> Array:
    """Never zero, so that they can be divided by."""
    return np.sqrt(np.maximum(np.diag(covariance), 1e-300))


def totals_by(groups: Array, values: Array, count: int) -> Array:
    """Sums over the last axis of `values` within groups: (..., n) to (..., count)."""
    flat = values.reshape(-1, values.shape[-1])
    if count == 1:
        sums = flat.sum(axis=1)
    elif len(flat) == 1 or flat.shape[1] > 2_000:
        sums = np.array([np.bincount(groups, row, count) for row in flat])
    else:
        sums = np.bincount((groups + count * np.arange(len(flat))[:, None]).ravel(), flat.ravel(), count * len(flat))
    return sums.reshape(*values.shape[:-1], count)


def generator(seed: int, *stream: int) -> "np.random.Generator":
    """Streams are independent, so a replicate is the same whichever job draws it."""
    return np.random.default_rng(np.random.SeedSequence(seed, spawn_key=stream))
