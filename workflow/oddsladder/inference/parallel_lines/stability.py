"""How firmly the search chose: under resampling, and at stricter levels."""

from collections import Counter, deque
from typing import Self

import numpy as np

from oddsladder.core.arrays import Array, chunks, generator
from oddsladder.core.cache import Cache
from oddsladder.core.progress import counted
from oddsladder.engine.model import Model
from oddsladder.inference.parallel_lines import search
from oddsladder.inference.parallel_lines.search import CONSTRAINED, Refitted, Unit, descend, unit_names, units
from oddsladder.inference.variance.estimator import Estimate, Estimator
from oddsladder.inference.variance.reference import Reference
from oddsladder.inference.variance.resampling import Reweighted, resample
from oddsladder.results.tables import Row

_MOST_DRAWS, _FEWEST_DRAWS, _WORK = 1_000, 40, 2e9
STRICT_ALPHA = 0.01


def bootstrap_rows(model: Model, seed: int, replicates: range) -> list[Row]:
    """The whole search again on each resample: one row for each slope that it frees, and one that it finished."""
    rows: list[Row] = []
    for replicate in counted(replicates, "resamples"):
        drawn = resample(model, generator(seed, 1, replicate))
        if len(drawn.rows.segments) < len(model.rows.segments):
            continue
        final: Estimator
        if model.design.spec.is_survey:
            whole = Estimate.of(model.freeing(model.slopes))
            final = search.search(Reweighted(drawn, whole.solution, whole).freeing(model.slopes)).final
        else:
            with Cache().in_use():  # nothing else will ask for these fits
                final = search.search(search.all_free([drawn])).final
        if final.solution.exists:
            freed = [unit_names(model, unit) for unit in units(model, final.model.free)]
            rows += [{"replicate": replicate + 1, **names} for names in [{"term": "", "level": ""}, *freed]]
    return rows


def stability_rows(fitted: Estimator, full: Estimator, seed: int, bootstrap: list[Row] | None) -> list[Row]:
    model, searched = fitted.model, units(fitted.model, full.model.free)
    if not searched:
        return []
    if bootstrap is None:
        method, (shares, count) = "draws", _drawn_shares(full, searched, seed)
    else:
        freed = Counter((row["term"], row["level"]) for row in bootstrap)
        method, count = "bootstrap", freed["", ""]
        shares = np.array([freed[tuple(unit_names(model, unit).values())] for unit in searched]) / (count or np.nan)
    # The search takes one path whatever its level, so a stricter one carries on from where another stopped.
    levels = {"free_at_0.01": STRICT_ALPHA, "free_with_bonferroni": model.spec.alpha / len(searched)}
    stage, chosen = Refitted(fitted if max(levels.values()) <= model.spec.alpha else full), {}
    for name in sorted(levels, key=levels.__getitem__, reverse=True):
        (stage,) = deque(descend(stage, levels[name]), maxlen=1)
        chosen[name] = stage.fitted.model.free if stage.fitted.solution.exists else None
    return [
        {
            **unit_names(model, unit),
            "free": unit[0] in model.free,
            "share_freed": share,
            **{name: None if free is None else unit[0] in free for name, free in chosen.items()},
            "method": method,
            "replicates": count,
        }
        for unit, share in zip(searched, shares.tolist(), strict=True)
    ]


def _drawn_shares(full: Estimator, searched: list[Unit], seed: int) -> tuple[Array, int]:
    """Searches draws from the sampling distribution of the slopes' differences."""
    differences = search.slope_differences(full, [column for unit in searched for column in unit])
    if not differences.test().exists:
        return np.full(len(searched), np.nan), 0
    size, spread = len(differences.values), np.sqrt(np.diag(covariance := differences.covariance))
    covariance = covariance / spread / spread[:, None]
    count = int(np.clip(_WORK / size**3, _FEWEST_DRAWS, _MOST_DRAWS))
    noise = generator(seed, 0).standard_normal((count, size)) @ np.linalg.cholesky(covariance).T
    widths, freed = np.array([len(unit) * (len(full.model.main) - 1) for unit in searched]), []
    for batch in chunks(0, count, max(1, 4_000_000 // size**2)):
        start = _Draws(differences.values / spread + noise[batch], covariance, widths, differences.reference)
        *_, last = descend(start, full.model.spec.alpha)
        freed.append(last.is_free)
    return np.concatenate(freed).mean(axis=0), count


class _Draws:
    """A stage of many searches on normal draws, where a constraint is a conditioning and needs no fit."""

    def __init__(self, values: Array, covariance: Array, widths: Array, reference: Reference) -> None:
        count, size = values.shape
        self.values, self.covariance, self.widths, self.reference = values, covariance, widths, reference
        self.starts, self.is_free = widths.cumsum() - widths, np.ones((count, len(widths)), dtype=bool)
        self.moving = np.arange(count)
        # Units of one width are handled together: which they are, their places, and each draw's covariance of each.
        self.alike = [np.flatnonzero(widths == width) for width in np.unique(widths)]
        self.places = [self.starts[own, None] + np.arange(widths[own[0]]) for own in self.alike]
        self.blocks = [np.tile(covariance[at[:, :, None], at[:, None]], (count, 1, 1, 1)) for at in self.places]
        # What each draw has been conditioned on, as the columns of a Cholesky factor.
        self.factor, self.used = np.zeros((count, size, size)), np.zeros(count, dtype=int)

    @property
    def p_values(self) -> Array:
        moving, p_values = self.moving, np.full(self.is_free.shape, CONSTRAINED)
        is_free, statistics = self.is_free[moving], np.empty((len(moving), len(self.widths)))
        for own, places, block in zip(self.alike, self.places, self.blocks, strict=True):
            values = self.values[moving][:, places]
            invertible = block[moving] + ~is_free[:, own, None, None] * np.eye(places.shape[1])
            statistics[:, own] = (values * np.linalg.solve(invertible, values[..., None])[..., 0]).sum(axis=-1)
        p_values[moving] = np.where(is_free, self.reference.scaled(statistics.clip(0), self.widths)[2], CONSTRAINED)
        return p_values

    def constraining(self, searches: Array, units: Array) -> Self:
        self.moving, self.is_free[searches, units] = searches, False
        for offset in range(self.widths[units].max()):
            is_wider = self.widths[units] > offset
            self._set_to_zero(searches[is_wider], self.starts[units[is_wider]] + offset)
        return self

    def _set_to_zero(self, draws: Array, places: Array) -> None:
        earlier = self.factor[:, : self.used.max()]
        loadings = np.zeros((len(earlier), 1, earlier.shape[1]))
        loadings[draws, 0] = earlier[draws, :, places]
        column = self.covariance[places] - (loadings @ earlier)[draws, 0]
        root = np.sqrt(column[np.arange(len(draws)), places])
        column /= root[:, None]
        self.values[draws] -= column * (self.values[draws, places] / root)[:, None]
        self.factor[draws, self.used[draws]] = column
        self.used[draws] += 1
        for at, block in zip(self.places, self.blocks, strict=True):
            block[draws] -= column[:, at, None] * column[:, at][:, :, None]
