"""P(Y > j) = F(eta_j): the binary, ordered, generalized and partial models."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from oddsladder.core.arrays import Array
from oddsladder.engine.family import Derivatives, Family, along, from_pairs
from oddsladder.engine.links import LINKS, LOGIT, Link, side
from oddsladder.engine.model import Blueprint, Equation, Model

_WIDE_GAP, _MODERATE_ODDS, _SHORT_STEP = 0.999, 1e100, 5


@dataclass(frozen=True)
class Cumulative(Family):
    """An ordered outcome with one index for each split. `predict` gives the chance of lying above each."""

    link: Link
    splits: int
    can_cross = True

    @property
    def indices(self) -> int:
        return self.splits

    @property
    def name(self) -> str:
        return f"cumulative {self.link.name}"

    def null_start(self, model: Model) -> Array:
        theta, above = np.zeros(model.fixed_size), model.rows.totals(self.splits + 1)[::-1].cumsum()[::-1]
        theta[model.slots[model.main, 0]] = self.link.quantile(self.shares_above(above))
        return theta

    def shares_above(self, above: Array) -> Array:
        """What each split's equation gives the chance of, from the weight at or above each level."""
        return above[1:] / above[0]

    def residual_variance(self, model: Model, theta: Array) -> float:
        return self.link.variance or np.nan

    def recession(self, code: int) -> Array:
        return np.diag([1.0 if split < code else -1.0 for split in self.active(code)])

    def outcomes(self, values: Array, unit: float = 1.0) -> Array:
        edge = np.zeros((1, *values.shape[1:]))
        return np.concatenate([edge + unit, values]) - np.concatenate([values, edge])

    def active(self, code: int) -> list[int]:
        return [split for split in (code - 1, code) if 0 <= split < self.splits]

    def derivatives(self, eta: Array, code: int, response: Array | None) -> Derivatives:
        if code in (0, self.splits):
            loglik, score, information = side(self.link, eta[0], code > 0)
            return Derivatives(loglik, [score], from_pairs({(0, 0): information}))
        return _logistic_interval(eta[0], eta[1]) if self.link is LOGIT else _interval(self.link, eta[0], eta[1])

    def score(self, eta: Array, code: int, response: Array | None) -> list[Array]:
        if self.link is LOGIT and len(eta) == 1:
            return [1 / (1 + np.exp(eta[0])) if code else -1 / (1 + np.exp(-eta[0]))]
        return super().score(eta, code, response)

    def predict(self, eta: Array) -> tuple[Array, Array]:
        return self.link.cdf_and_density(eta)

    def predict_shifted(self, eta: Array, steps: Array, signs: Array) -> tuple[Array, Array]:
        is_logit = self.link is LOGIT and type(self).predict is Cumulative.predict
        if not (is_logit and np.abs(steps).max() < _SHORT_STEP and eta.min() > -np.log(_MODERATE_ODDS)):
            return super().predict_shifted(eta, steps, signs)
        # A shift multiplies the odds, so each row's exponential serves for all of them.
        against = signs * -np.sinh(steps)
        against += np.cosh(steps)
        against *= np.exp(-eta)[:, None]
        above = against + 1
        np.divide(1, above, out=above)
        against *= above
        against *= above
        return above, against

    @property
    def slope_pattern(self) -> list[tuple[int, int]]:
        return [(split, split) for split in range(self.splits)]


def _logistic_interval(upper: Array, lower: Array) -> Derivatives:
    """F(a) - F(b) = F(a) F(-b) (1 - exp(b - a)), which loses no digits in either tail."""
    below, above = np.exp(-upper), np.exp(lower)
    odds = below * above
    if odds.max(initial=0) < _WIDE_GAP and (below + above).max(initial=0) < _MODERATE_ODDS:
        # Nothing can overflow or cancel, so two exponentials and one log will do.
        high, low, gap = 1 / (1 + below), 1 / (1 + above), 1 - odds
        loglik, upper_score, lower_score = np.log(high * low * gap), below * high, above * low
        upper_information, lower_information = upper_score * high, lower_score * low
    else:
        log_upper, upper_score, upper_information = LOGIT.tail(upper)
        log_lower, lower_score, lower_information = LOGIT.tail(-lower)
        gap = -np.expm1(lower - upper)
        loglik = log_upper + log_lower + np.log(gap)
    inverse = np.reciprocal(gap)
    pull = inverse - 1
    stiffness = pull * inverse
    return Derivatives(
        loglik,
        [upper_score + pull, -(lower_score + pull)],
        from_pairs({(0, 0): upper_information + stiffness, (1, 1): lower_information + stiffness, (0, 1): -stiffness}),
    )


def _interval(link: Link, upper: Array, lower: Array) -> Derivatives:
    # The difference is taken in the nearer tail and on the log scale, where it cannot round to zero.
    is_high = upper + lower > 0
    loglik, high, low = np.empty_like(upper), np.empty_like(upper), np.empty_like(upper)
    for rows, tail, far, near, far_score, near_score in (
        (~is_high, link.tail, upper, lower, high, low),
        (is_high, link.mirror.tail, -lower, -upper, low, high),
    ):
        (log_far, far_ratio, _), (log_near, near_ratio, _) = tail(far[rows]), tail(near[rows])
        gap = -np.expm1(log_near - log_far)
        loglik[rows] = log_far + np.log(gap)
        far_score[rows], near_score[rows] = far_ratio / gap, near_ratio * np.exp(log_near - log_far) / gap
    pairs = {
        (0, 0): high * (high - link.density_slope(upper)),
        (1, 1): low * (low + link.density_slope(lower)),
        (0, 1): -high * low,
    }
    return Derivatives(loglik, [high, -low], from_pairs(pairs))


class ScaledCumulative(Cumulative):
    """P(Y > j) = F(eta_j / exp(s)), where s is the last index."""

    can_cross = False

    @property
    def indices(self) -> int:
        return self.splits + 1

    def rival_starts(self, model: Model, climb: Callable[[Model, float], Array]) -> list[Array]:
        if not model.equations[-1].columns:
            return []
        return [model.embedding(unscaled := model.without("scale")) @ climb(unscaled, 1e-3)]

    def active(self, code: int) -> list[int]:
        return [*super().active(code), self.splits]

    def recession(self, code: int) -> Array:
        signs = super().recession(code)
        return np.vstack([signs, -signs[-1]])  # the scale is held still

    def derivatives(self, eta: Array, code: int, response: Array | None) -> Derivatives:
        shrink = np.exp(-eta[-1])
        scaled = eta[:-1] * shrink
        inner, last = super().derivatives(scaled, code, response), len(scaled)
        plain = np.array([[inner.information(((i, 1.0),), ((j, 1.0),)) for j in range(last)] for i in range(last)])
        pushed, moment = (plain * scaled).sum(axis=1), (inner.score * scaled).sum(axis=0)
        pairs = {(i, j): plain[i, j] * shrink**2 for j in range(last) for i in range(j + 1)}
        pairs |= {(i, last): shrink * (inner.score[i] - pushed[i]) for i in range(last)}
        pairs[last, last] = (pushed * scaled).sum(axis=0) - moment
        return Derivatives(inner.loglik, [*(score * shrink for score in inner.score), -moment], from_pairs(pairs))

    def predict(self, eta: Array) -> tuple[Array, Array]:
        shrink = np.exp(-eta[-1])
        above, density = super().predict(eta[:-1] * shrink)
        return above, np.concatenate([density * shrink, -density * shrink * eta[:-1]])

    @property
    def slope_pattern(self) -> list[tuple[int, int]]:
        return super().slope_pattern + [(split, self.splits) for split in range(self.splits)]


class SeparateSplits(Cumulative):
    """Each split as a binary model of its own, side by side: the fits of Brant's test."""

    can_cross, is_separable = False, True

    def active(self, code: int) -> list[int]:
        return list(range(self.splits))

    def derivatives(self, eta: Array, code: int, response: Array | None) -> Derivatives:
        logliks, scores, informations = zip(
            *(side(self.link, t, split < code) for split, t in enumerate(eta)), strict=True
        )
        every = tuple((split, 1.0) for split in range(len(eta)))
        pairs = {(split, split): information for split, information in enumerate(informations)}
        return Derivatives(along(list(logliks), every), list(scores), from_pairs(pairs))


def build(plan: Blueprint) -> tuple[Family, list[Equation]]:
    spec, link = plan.spec, LINKS[plan.spec.link]
    labels = ("",) if spec.kind.is_two_level else plan.levels[:-1]
    # With cuts F is stated for P(Y <= j), which mirrors the link of P(Y > j).
    family = (ScaledCumulative if spec.scale else Cumulative)(link.mirror if spec.kind.has_cuts else link, len(labels))
    unit = [tuple(row) for row in np.eye(family.indices)]
    equations = [Equation(label, unit[split], plan.slopes) for split, label in enumerate(labels)]
    if spec.scale:
        equations.append(Equation("scale", unit[-1], tuple(plan.parts["scale"]), "scale"))
    return family, equations
