"""A model's numbers, with the rows grouped by outcome."""

from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from typing import Self

import numpy as np

from oddsladder.core.arrays import Array, chunks, rows_per_chunk

MANY_COLUMNS = 40  # from here on it pays to skip the dummies that are zero throughout a run of rows
_SHORTEST_RUN, _RUN_COST = 64, 2_000_000  # rows; and the interpreter's time on a run, in multiplications


@dataclass(frozen=True)
class Run:
    """Rows that share an outcome code, few enough to stay in the cache."""

    code: int
    span: slice
    columns: Array | slice  # those that are not all zero here
    matrix: Array  # of those columns


@dataclass(frozen=True)
class Rows:
    matrix: Array  # (columns, rows)
    segments: tuple[tuple[int, int, int], ...]  # (code, start, stop)
    order: Array  # each row's position in the sample
    weights: Array | None = None
    response: Array | None = None
    offset: Array | None = None  # (indices, rows)

    def __len__(self) -> int:
        return len(self.order)

    @cached_property
    def runs(self) -> list[Run]:
        size = rows_per_chunk(len(self.matrix))
        spans = [(code, span) for code, start, stop in self.segments for span in chunks(start, stop, size)]
        if len(self.matrix) < MANY_COLUMNS:
            return [Run(code, span, slice(None), self.matrix[:, span]) for code, span in spans]
        return [run for code, span in spans for run in self._sparse_runs(code, span)]

    def _sparse_runs(self, code: int, span: slice) -> list[Run]:
        """Halved for as long as that leaves out enough columns to pay for another run."""
        starts = np.arange(0, span.stop - span.start, _SHORTEST_RUN)
        is_used = np.logical_or.reduceat(self.matrix[:, span] != 0, starts, axis=1)

        def split(low: int, high: int) -> tuple[float, list[tuple[int, int]]]:
            cost = _RUN_COST + (high - low) * _SHORTEST_RUN * int(is_used[:, low:high].any(axis=1).sum()) ** 2
            if high - low == 1 or cost < 2 * _RUN_COST:
                return cost, [(low, high)]
            (first, early), (second, late) = split(low, (low + high) // 2), split((low + high) // 2, high)
            return (first + second, early + late) if first + second < 0.8 * cost else (cost, [(low, high)])

        runs = []
        for low, high in split(0, len(starts))[1]:
            own = slice(span.start + low * _SHORTEST_RUN, min(span.start + high * _SHORTEST_RUN, span.stop))
            used = is_used[:, low:high].any(axis=1)
            columns = np.flatnonzero(used) if used.mean() < 0.6 else slice(None)
            runs.append(Run(code, own, columns, self.matrix[columns, own]))
        return runs

    @cached_property
    def extremes(self) -> tuple[Array, Array]:
        """Each column's least and greatest value."""
        return self.matrix.min(axis=1), self.matrix.max(axis=1)

    @property
    def codes(self) -> Array:
        return np.concatenate([np.full(stop - start, code, dtype=np.int16) for code, start, stop in self.segments])

    @property
    def every_weight(self) -> Array:
        return np.ones(len(self)) if self.weights is None else self.weights

    def weights_of(self, span: slice) -> Array:
        return np.ones(span.stop - span.start) if self.weights is None else self.weights[span]

    def totals(self, levels: int) -> Array:
        """The weight of each code."""
        totals = np.zeros(levels)
        for code, start, stop in self.segments:
            totals[code] += stop - start if self.weights is None else self.weights[start:stop].sum()
        return totals

    def take(self, positions: Array, segments: tuple[tuple[int, int, int], ...] | None = None) -> Self:
        """Some of the rows. Unless `segments` gives them new codes, `positions` must be sorted."""
        if segments is None:
            spans = [
                (code, *map(int, np.searchsorted(positions, (start, stop)))) for code, start, stop in self.segments
            ]
            segments = tuple((code, start, stop) for code, start, stop in spans if start < stop)
        arrays = {name: getattr(self, name) for name in ("matrix", "order", "weights", "response", "offset")}
        taken = {name: array.take(positions, axis=-1) for name, array in arrays.items() if array is not None}
        return replace(self, segments=segments, **taken)

    def recoded(self, codes: Array, positions: Array | None = None) -> Self:
        """The rows, or those at `positions`, with other outcomes."""
        order, segments = group_by_code(codes)
        return self.take(order if positions is None else positions[order], segments)


def group_by_code(codes: Array, within: Array | None = None) -> tuple[Array, tuple[tuple[int, int, int], ...]]:
    """An order of the rows by code, then by `within`, and the segments that it gives."""
    small = codes.astype(np.int8, copy=False)
    order = np.argsort(small, kind="stable") if within is None else np.lexsort((within, small))
    ordered = codes[order]
    bounds = np.searchsorted(ordered, np.arange(int(ordered[-1]) + 2, dtype=ordered.dtype))
    spans = enumerate(pairwise(bounds))
    return order, tuple((code, int(start), int(stop)) for code, (start, stop) in spans if start < stop)
