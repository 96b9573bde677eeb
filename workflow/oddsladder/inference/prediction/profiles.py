"""Predictions for chosen rows: named profiles, and curves over each predictor with the others at their means."""

from collections.abc import Callable, Mapping
from functools import partial

import numpy as np

from oddsladder.core.arrays import Array, distinct, tally
from oddsladder.core.cache import remembered
from oddsladder.core.errors import Refusal, about
from oddsladder.core.limits import MANY_OUTCOMES
from oddsladder.core.markers import AT_MEANS, OFFERED
from oddsladder.core.text import as_number
from oddsladder.data.cases import value_label
from oddsladder.data.evaluate import Shares, Value
from oddsladder.data.recomputing import ancestors, parents
from oddsladder.data.variable import Variable
from oddsladder.engine.model import Model
from oddsladder.inference.prediction.derived import alternatives_of, followers, movers, recompute
from oddsladder.inference.prediction.predictor import Predictor, kinds_of_prediction
from oddsladder.inference.variance.estimator import LOG, LOGIT, PLAIN, Estimate, Linearised, Scale
from oddsladder.inference.variance.pooling import Fits
from oddsladder.results.tables import Row

_NUMBERS = ("estimate", "std_error", "conf_low", "conf_high")
_CURVE_POINTS, _FEW_VALUES = 21, 12


class Means:
    """Rows in which every variable that is not set stands at its weighted mean, and a factor at its shares."""

    def __init__(self, models: list[Model]) -> None:
        """With several completed data sets, the means are over all of them."""
        model = models[0]
        self.model, self.variables = model, model.sample.variables
        self.movers = movers(model)
        self.following = {each.name for name in self.movers for each in followers(model, name, True)}
        names = [name for name in model.inputs if name != OFFERED]
        self.means = {name: np.mean([self._mean(each, name) for each in models], axis=0) for name in names}

    def is_categorical(self, name: str) -> bool:
        return bool(self.variables[name].levels) and name != self.model.spec.exposure

    def _mean(self, model: Model, name: str) -> Array:
        means = []
        for alternative, values in enumerate(np.atleast_2d(model.inputs[name])):
            weights = model.design.weights
            if alternatives_of(model, name) != [None]:
                weights = model.inputs[OFFERED][alternative] * (1.0 if weights is None else weights)
            # A derived variable can have a value where one of its sources has none.
            if self.is_categorical(name):
                counts = tally(values, len(self.variables[name].levels), weights)
                means.append(counts[None] / (counts.sum() or np.nan))
            elif (is_known := values == values).all():
                means.append(np.array([np.average(values, weights=weights)]))
            else:
                known = is_known * (1.0 if weights is None else weights)
                means.append(np.array([np.nan_to_num(values) @ known / (known.sum() or np.nan)]))
        return np.array(means) if OFFERED in model.inputs else means[0]

    def rows(self, settings: Mapping[str, Value], size: int, alternative: int | None = None) -> dict[str, Value]:
        shape = (len(self.model.labels), size) if OFFERED in self.model.inputs else (size,)
        values: dict[str, Value] = {OFFERED: np.ones(shape, dtype=bool)}
        moved = set(settings)
        for name, mean in self.means.items():
            variable, is_categorical = self.variables[name], self.is_categorical(name)
            if isinstance(given := settings.get(name), Shares):
                values[name] = Shares(np.broadcast_to(given.of_level, shape + mean.shape[-1:]))
                continue
            if given is not None and alternative is None:
                values[name] = np.broadcast_to(given, shape)
                continue
            is_moved = bool(moved & set(parents(variable)))
            is_exact = not any(isinstance(values.get(parent), Shares) for parent in parents(variable))
            if name not in settings and (is_moved or name in self.following) and (is_exact or not variable.levels):
                values[name] = recompute(variable, self.variables, values)
                moved |= {name} if is_moved else set()
                continue
            value = np.array(np.broadcast_to(mean, shape + mean.shape[-1:] if is_categorical else shape))
            if given is not None:
                value[alternative] = np.eye(mean.shape[-1])[given] if is_categorical else given
            values[name] = Shares(value) if is_categorical else value
        return values

    def settings(self, profile: str, given: Mapping[str, str]) -> dict[str, Value]:
        """A model ignores the variables that it lacks."""
        settings: dict[str, Value] = {}
        for name, word in given.items():
            if name not in self.means:
                continue
            variable = self.variables[name]
            with about(f"profiles.{profile}.{name}: "):
                if self.is_categorical(name):
                    settings[name] = _share_of_ones(variable, word) or np.array(_level(variable, word))
                else:
                    settings[name] = np.array(variable.find_number(word))
            leaders = ancestors(name, self.variables) & set(self.movers) - set(given) - set(self.model.encoder.inputs)
            if leaders and name in self.following and not self.following <= set(given):
                raise Refusal(
                    f"profiles.{profile}.{name}: other predictors are also computed from '{min(leaders)}'. Set "
                    "that instead."
                )
            if name == self.model.spec.exposure and variable.find_number(word) <= 0:
                raise Refusal(f"profiles.{profile}.{name}: an exposure must be positive.")
        return settings


def _level(variable: Variable, word: str) -> int:
    level = variable.find_level(word)
    if level not in variable.occurring():
        raise Refusal(f"no row of the sample has the level '{word}', so the model knows nothing of it.")
    return level


def _share_of_ones(variable: Variable, word: str) -> Shares | None:
    """A labelled 0/1 column may be given a fraction."""
    codes, share = [level.codes for level in variable.levels], as_number(word) or 0
    is_zero_one = {codes[level] for level in variable.occurring()} == {(0.0,), (1.0,)}
    if not (is_zero_one and 0 < share < 1) or variable.match_level(word) is not None:
        return None
    return Shares(np.array([share * (own == (1.0,)) + (1 - share) * (own == (0.0,)) for own in codes]))


def profile_values(models: list[Model], profiles: Mapping[str, Mapping[str, str]]) -> dict[str, dict[str, Value]]:
    means = Means(models)
    return {name: means.rows(means.settings(name, given), 1) for name, given in {**profiles, AT_MEANS: {}}.items()}


def _expected(values: dict[str, Value], size: int, groups: str, outcomes: slice, fit: Estimate) -> Linearised:
    """By row, then outcome."""
    predictor, family = Predictor(fit, groups), fit.model.family
    found, jacobian = predictor.by_row(*predictor.encode(values, size))
    expected, jacobian = family.outcomes(found)[outcomes], family.outcomes(jacobian, 0.0)[outcomes]
    return Linearised(expected.T.ravel(), jacobian.transpose(2, 0, 1).reshape(expected.size, -1))


def scale_of(model: Model, count: int) -> Scale:
    """For so many predictions, by row and then outcome: the logit for a probability, the log for a mean count."""
    if model.family.predicts != "counts":
        return PLAIN if model.family.predicts == "mean" else LOGIT
    is_mean = np.arange(count) % 2 == 0

    def either(of_mean: Callable[[Array], Array], of_zero: Callable[[Array], Array]) -> Callable[[Array], Array]:
        return lambda values: np.where(is_mean, of_mean(values), of_zero(values))

    return Scale(*map(either, LOG, LOGIT))


def _predicted(
    fitted: Fits, values: dict[str, Value], size: int, groups: str, confidence: float, outcomes: slice = slice(None)
) -> list[list[Row]]:
    """For each row, each outcome. Intervals are made on the logit or log scale, so they stay in range."""
    model, found = fitted.model, fitted.quantity(partial(_expected, values, size, groups, outcomes))
    scale = scale_of(model, len(found.values))
    found = found.on_scale(scale)
    estimates, crosses = found.values.reshape(size, -1), np.zeros(size, dtype=bool)
    if model.family.predicts == "categories":
        crosses |= (estimates < -1e-12).any(axis=1)
        estimates = np.where(crosses[:, None], np.nan, estimates.clip(0, 1))
    elif model.family.predicts == "counts":
        estimates = estimates.clip(0)
    flat = estimates.ravel()
    errors = np.where(np.isnan(flat), np.nan, found.errors)
    table = np.transpose([flat, errors, *scale.interval(flat, found.margins(confidence))])

    def described(outcome: str, numbers: list[float], is_crossed: bool) -> Row:
        reason = "The lines cross here." if is_crossed else "A term is undefined here." if np.isnan(numbers[0]) else ""
        return {"outcome": outcome, **dict(zip(_NUMBERS, numbers, strict=True)), "groups": groups, "reason": reason}

    return [
        [described(outcome, numbers, is_crossed) for outcome, numbers in zip(model.labels[outcomes], row, strict=True)]
        for row, is_crossed in zip(table.reshape(size, -1, len(_NUMBERS)).tolist(), crosses, strict=True)
    ]


def profile_rows(fitted: Fits, profiles: Mapping[str, Mapping[str, str]], confidence: float) -> list[Row]:
    values = profile_values([fit.model for fit in fitted.fits], profiles)
    return [
        {"profile": name, **row}
        for groups in kinds_of_prediction(fitted.model)
        for name, own in values.items()
        for row in _predicted(fitted, own, 1, groups, confidence)[0]
    ]


@remembered()
def _grid(variable: Variable, values: Array, weights: Array | None) -> tuple[Array, list[str]]:
    """Every value where there are few, with its label; otherwise even steps over the middle 95%."""
    if variable.levels:
        levels = variable.occurring()
        return np.array(levels), [variable.levels[level].label for level in levels]
    flat = values.ravel()
    if len(np.unique(flat[:1_000])) <= _FEW_VALUES and len(found := distinct(flat)[0]) <= _FEW_VALUES:
        return found.astype(float), [value_label(variable, value) if len(found) <= 2 else "" for value in found]
    low, high = np.quantile(np.atleast_2d(values)[0], [0.025, 0.975], method="inverted_cdf", weights=weights)
    ends = (low, high) if low < high else (values.min(), values.max())
    return np.linspace(*ends, _CURVE_POINTS), [""] * _CURVE_POINTS


def curve_rows(fitted: Fits, confidence: float) -> list[Row]:
    model, means, rows = fitted.model, Means([fit.model for fit in fitted.fits]), []
    for name, alternative in [(mover, each) for mover in means.movers for each in alternatives_of(model, mover)]:
        variable = model.sample.variables[name]
        own = model.inputs[name] if alternative is None else model.inputs[name][alternative]
        grid, labels = _grid(variable, own, model.design.weights)
        if len(grid) < 2:
            continue
        values = means.rows({name: grid}, len(grid), alternative)
        names = {"term": name, "alternative": "" if alternative is None else model.labels[alternative]}
        outcomes = slice(None)
        if alternative is not None and len(model.labels) > MANY_OUTCOMES:
            outcomes = slice(alternative, alternative + 1)
        for groups in kinds_of_prediction(model):
            predicted = _predicted(fitted, values, len(grid), groups, confidence, outcomes)
            for point, label, found in zip(grid.tolist(), labels, predicted, strict=True):
                rows += [names | {"level": label, "value": None if variable.levels else point} | row for row in found]
    return rows
