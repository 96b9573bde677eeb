"""The score test of parallel lines, which needs no generalized fit."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
from scipy.special import chdtrc

from oddsladder.core.arrays import Array, generator
from oddsladder.core.progress import counted
from oddsladder.core.significance import Test, between
from oddsladder.data.design import ScoreChunks
from oddsladder.engine.embedding import Embedding
from oddsladder.engine.likelihood import likelihood_of
from oddsladder.engine.model import Model
from oddsladder.engine.newton import Point, cholesky, maximise, solver
from oddsladder.engine.rows import Rows
from oddsladder.engine.solve import derivatives_at, scores_at
from oddsladder.inference.variance.estimator import Estimate
from oddsladder.inference.variance.pooling import pooled_test
from oddsladder.inference.variance.reference import Reference, working_test
from oddsladder.inference.variance.resampling import repeated

_THIN_SHARE = 0.1
_VERY_FEW, _FEW, _FEW_WHEN_THIN = 5, 20, 30  # a level's rows for each slope
_REPLICATES, _FEWEST_REPLICATES = 399, 59
_WORK, _LEVELS_DRAWN = 5e7, 10_000  # the most cells, and the most outcome levels, in all the draws together
_ENOUGH_EXCEEDANCES = 20
_MOST_SIMULATED_ROWS = 2_000_000


@dataclass(frozen=True)
class Score:
    """The score of the slopes' differences with the ordered model's parameters projected off, and its variance."""

    model: Model
    values: Array
    variance: Array
    by_cluster: Array | None = None  # each cluster's part of the score
    modelled: Array | None = None  # its variance if rows were independent, where the working test is wanted
    imputed: Array | None = None  # each completed data set's values, of which the others are means

    @cached_property
    def _places(self) -> Array:
        """By column."""
        own = np.arange(len(self.values)).reshape(len(self.model.slopes), -1)
        places = np.zeros((len(self.model.columns), own.shape[1]), dtype=np.intp)
        places[self.model.slopes] = own
        return places

    def test(self, columns: list[int]) -> Test:
        own = self._places[columns].ravel()
        variance = self.variance[own[:, None], own]
        is_working = self.modelled is not None and needs_working_test(self.model, columns)
        if self.imputed is not None and not is_working:
            return pooled_test(self.imputed[:, own], variance, Reference.of(self.model.design))
        if self.modelled is not None and is_working:
            variance = variance if self.imputed is None else variance + between(self.imputed[:, own])
            return working_test(self.values[own], self.modelled[np.ix_(own, own)], variance, self.model.design.rank)
        test = Reference.of(self.model.design).wald(self.values[own], variance)
        if self.by_cluster is None or not test.exists:
            return test
        # Each cluster's score is in its own variance, so the statistic spreads less than a chi-square, and would
        # reject too rarely. Over random signs of those scores its mean is q, and its variance 2(q - sum of h²).
        leverages = (self.by_cluster[own] * np.linalg.solve(variance, self.by_cluster[own])).sum(axis=0)
        shrink = max(1 - float(leverages @ leverages) / len(own), 1e-3)
        return replace(test, p_value=float(chdtrc(len(own) / shrink, test.statistic / shrink)))


def needs_working_test(model: Model, columns: list[int]) -> bool:
    """A survey's test of one column stays the adjusted Wald F, which is what is published."""
    spec = model.design.spec
    return spec.is_sandwich and spec.small_sample and (len(columns) > 1 or not spec.is_survey)


@dataclass(frozen=True)
class Widened:
    """The generalized model at an ordered one's estimates."""

    ordered: Model
    general: Model
    embedding: Embedding
    theta: Array  # of the generalized model
    points: int | None = None

    @classmethod
    def of(cls, ordered: Model, theta: Array, points: int | None = None) -> Self:
        general = ordered.freeing(ordered.slopes)
        embedding = general.embedding(ordered)
        return cls(ordered, general, embedding, embedding @ theta, points)

    def on(self, rows: Rows, theta: Array) -> Self:
        """For other outcomes, and the ordered estimates from them."""
        return replace(self, ordered=self.ordered.on(rows), general=self.general.on(rows), theta=self.embedding @ theta)

    @cached_property
    def point(self) -> Point:
        return derivatives_at(self.general, self.theta, self.points)

    def scores(self) -> ScoreChunks:
        return scores_at(self.general, self.theta, self.points)

    @cached_property
    def _tested(self) -> Array:
        return self.general.slots[np.ix_(self.general.main[1:], self.ordered.slopes)].T.ravel()

    @cached_property
    def _explained(self) -> Array:
        """The regression of the tested scores on the ordered model's."""
        assert self.point.information is not None
        shared = self.embedding.summed(self.point.information)
        own, tested = self.embedding.summed(shared.T), shared[:, self._tested]
        if by_inverse := solver(own):
            return by_inverse(tested).T
        lengths = np.sqrt(np.abs(np.diag(own)))[:, None] + 1e-300
        return (np.linalg.lstsq(own / lengths / lengths.T, tested / lengths, rcond=1e-13)[0] / lengths).T

    def projected(self, scores: Array) -> Array:
        return scores[self._tested] - self._explained @ self.embedding.summed(scores)

    def projected_variance(self, variance: Array) -> Array:
        return self.projected(self.projected(variance).T)


def score_of(widened: list[Widened], is_outer_product: bool = False) -> Score:
    """A score is a linear function of the one-step estimate of the differences, so it is pooled as that would be."""
    first, *others = scores = [efficient_score(each, is_outer_product) for each in widened]
    if not others:
        return first
    every, variance = np.array([each.values for each in scores]), np.mean([each.variance for each in scores], axis=0)
    modelled = None if first.modelled is None else np.mean([np.asarray(each.modelled) for each in scores], axis=0)
    return Score(first.model, every.mean(axis=0), variance, modelled=modelled, imputed=every)


def efficient_score(at: Widened, is_outer_product: bool = False) -> Score:
    model, design, point, size = at.ordered, at.ordered.design, at.point, at.general.size
    assert point.information is not None
    values = at.projected(point.gradient)

    def outer_product() -> Array:
        return np.asarray(likelihood_of(at.general).evaluate(at.theta, "outer").information)

    if design.spec.is_sandwich and design.spec.small_sample:
        variance = design.variance_of_total(at.scores(), size)
        if not design.spec.is_survey:  # a survey's is centred already; about zero it would grow with what is tested
            variance -= np.outer(point.gradient, point.gradient) / design.rank
        modelled = at.projected_variance(point.information)
        if model.random is None and (is_outer_product or cholesky(modelled) is None):
            modelled = at.projected_variance(outer_product())
        return Score(model, values, at.projected_variance(variance), modelled=modelled)
    if design.spec.cluster and not design.spec.is_survey:
        totals = at.projected(design.cluster_totals(at.scores(), size))
        return Score(model, values, totals @ totals.T, totals)
    if design.spec.is_sandwich:
        middle = design.variance_of_total(at.scores(), size) * (1 if design.spec.is_survey else 1 - 1 / design.clusters)
    else:
        middle = outer_product() if is_outer_product else point.information
    return Score(model, values, at.projected_variance(middle))


def _rows_per_slope(model: Model) -> Array:
    return model.rows.totals(len(model.labels)) / len(model.slopes)


def has_thin_level(model: Model) -> bool:
    """Where chi-square references reject far too often."""
    rows = _rows_per_slope(model)
    return bool(rows.min() < _VERY_FEW or rows[1:-1].min() < min(_THIN_SHARE * rows.sum(), _FEW_WHEN_THIN))


def needs_bootstrap(model: Model) -> bool:
    """With few rows in a middle level the score test's own tail is too heavy, even where none is thin."""
    is_possible = model.random is None and model.design.n <= _MOST_SIMULATED_ROWS
    return is_possible and (has_thin_level(model) or bool(_rows_per_slope(model)[1:-1].min() < _FEW))


def bootstrap_p_values(fitted: Estimate, widened: list[Widened], groups: list[list[int]], seed: int) -> list[float]:
    """From outcomes drawn from the ordered fit. The first group's test stops the draws once it is clearly not rare.

    The statistic that is compared is the outer-product form, which exists in every draw. The observed information
    of a thin level is often not positive definite. A pooled p-value is referred to those of the first data set's draws.
    """
    model, is_pooled = fitted.model, len(widened) > 1
    if model.design.frequency is not None:
        repeats = model.design.frequency[model.rows.order].astype(int)
        model = repeated(model, np.repeat(np.arange(len(repeats)), repeats), None, None)

    def statistics(score: Score) -> Array:
        tests = [score.test(columns) for columns in groups]
        # A working test's degrees of freedom differ from draw to draw, so its p-value is what is compared.
        return np.array(
            [test.statistic if score.modelled is None and not is_pooled else -test.p_value for test in tests]
        )

    at, rows = Widened.of(model, fitted.theta), model.rows
    observed = statistics(score_of(widened if is_pooled else [at], is_outer_product=True))
    above = model.family.predict(model.coefficient_matrix(fitted.theta) @ rows.matrix)[0]
    affordable = min(_WORK / (len(rows) * len(rows.matrix)), _LEVELS_DRAWN / len(model.labels) - 1)
    most = int(np.clip(affordable, _FEWEST_REPLICATES, _REPLICATES))
    exceeded, valid = np.zeros(len(groups)), np.zeros(len(groups))
    for replicate in counted(range(most), "simulated outcomes"):
        drawn = model.on(rows.recoded((generator(seed, 2, replicate).random(len(rows)) < above).sum(axis=0)))
        if len(drawn.rows.segments) < len(rows.segments):
            continue
        found = maximise(likelihood_of(drawn).evaluate, [fitted.theta], tolerance=1e-2, iterations=15)
        if found.ending == "converged":
            simulated = statistics(efficient_score(at.on(drawn.rows, found.theta), is_outer_product=True))
            exceeded, valid = exceeded + (simulated >= observed), valid + ~np.isnan(simulated)
        if exceeded[0] >= _ENOUGH_EXCEEDANCES and valid[0] >= 99:
            break
    return [*map(float, np.where(np.isnan(observed) | (valid < 19), np.nan, (exceeded + 1) / (valid + 1)))]
