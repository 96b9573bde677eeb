"""The random part of a multilevel fit: variances, their shares, tests, and each group's effect."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from itertools import combinations

import numpy as np

from oddsladder.core.arrays import Array
from oddsladder.core.markers import RESIDUAL
from oddsladder.core.significance import Test, boundary_test, critical_value
from oddsladder.data.cases import value_label
from oddsladder.engine.multilevel.integrator import integrator_of
from oddsladder.engine.multilevel.nested import times
from oddsladder.engine.multilevel.structure import RandomStructure
from oddsladder.engine.solve import solve
from oddsladder.inference.coefficients import natural, shown_places
from oddsladder.inference.variance.estimator import FISHER, LOG, LOGIT, PLAIN, Estimate, Linearised, Scale
from oddsladder.inference.variance.pooling import Fits
from oddsladder.results.tables import Row


class RandomPart:
    def __init__(self, fitted: Fits, confidence: float) -> None:
        assert fitted.model.random is not None
        self.fitted, self.model, self.structure = fitted, fitted.model, fitted.model.random
        self.confidence, self.critical, self.theta = confidence, critical_value(confidence, None), fitted.solution.theta
        # From effects on centred, scaled predictors to effects on the predictors' own units.
        encoder, effects = self.model.encoder, self.structure.effects
        self.unscale = np.diag([1 / encoder.scale[column] for _, column in effects])
        for span in self.structure.spans:
            for at, (channel, column) in enumerate(effects[span], span.start):
                self.unscale[effects.index((channel, 0), span.start), at] -= (
                    encoder.centre[column] / encoder.scale[column]
                )

    def _root(self, theta: Array) -> Array:
        return self.structure.root(theta[self.model.fixed_size :])

    def _covariance(self, theta: Array) -> Array:
        root = self.unscale @ self._root(theta)
        return root @ root.T

    def _names(self, effect: int, prefix: str = "") -> Row:
        channel, column = self.structure.effects[effect]
        term = self.model.columns[column]
        return {
            prefix or "term": term.name,
            f"{prefix}_level".lstrip("_"): term.level,
            f"{prefix}_equation".lstrip("_"): self.structure.channel_labels[channel],
        }

    def _numbers(self, quantity: Callable[[Array], float], scale: Scale) -> Row:
        """A function of the parameters, with its delta-method interval. On a boundary there is none."""

        def linearised(fit: Estimate) -> Linearised:
            steps = np.diag(1e-6 * np.maximum(np.abs(fit.theta), 1e-2))
            gradient = [(quantity(fit.theta + step) - quantity(fit.theta - step)) / (2 * step.sum()) for step in steps]
            return Linearised(np.array([quantity(fit.theta)]), np.array([gradient]))

        found = self.fitted.quantity(linearised).on_scale(scale)
        value, error = found.values[0], found.errors[0]
        if not (error > 0 and abs(scale.there(value * (1 + 1e-9))) < np.inf):
            return {"estimate": value}
        critical = self.critical if len(self.fitted.fits) == 1 else found.margins(self.confidence)[0] / error
        low, high = scale.interval(value, critical * error)
        return {"estimate": value, "std_error": error, "conf_low": low, "conf_high": high}

    def _pair_rows(self, group: str, span: slice, of: Callable[[int, int, Array], float], scale: Scale) -> list[Row]:
        return [
            {"group": group, **self._names(a), **self._names(b, "with"), **self._numbers(partial(of, a, b), scale)}
            for a, b in combinations(range(span.start, span.stop), 2)
        ]

    def _entry(self, first: int, second: int, theta: Array) -> float:
        return self._covariance(theta)[first, second]

    def _correlation(self, first: int, second: int, theta: Array) -> float:
        matrix = self._covariance(theta)
        return np.clip(matrix[first, second] / np.sqrt(matrix[first, first] * matrix[second, second]), -1, 1)

    def variance_rows(self) -> list[Row]:
        rows = []
        for level, span in self.structure.placed:
            for at in range(span.start, span.stop):
                rows.append(
                    {"group": level.name, **self._names(at), **self._numbers(partial(self._entry, at, at), LOG)}
                )
            rows += self._pair_rows(level.name, span, self._entry, PLAIN)
        if self.model.family.predicts == "mean":
            rows.append({"group": RESIDUAL, "term": "", **self._numbers(self._residual, LOG)})
        return rows

    def correlation_rows(self) -> list[Row]:
        placed = self.structure.placed
        return [row for level, span in placed for row in self._pair_rows(level.name, span, self._correlation, FISHER)]

    def _residual(self, theta: Array) -> float:
        return self.model.family.residual_variance(self.model, theta)

    def partition_rows(self) -> list[Row]:
        """With random slopes, a level's variance is its average over the rows."""
        structure, rows = self.structure, self.model.rows
        columns = sorted({column for _, column in structure.effects})
        at = [columns.index(column) for _, column in structure.effects]
        moments = (rows.matrix[columns] * rows.every_weight) @ rows.matrix[columns].T / self.model.design.n
        moments = moments[np.ix_(at, at)]

        def share(channel: int, levels: slice) -> Row:
            is_own = np.array([own == channel for own, _ in structure.effects])

            def quantity(theta: Array) -> float:
                root = self._root(theta) * is_own[:, None]
                variances = [(root @ root.T * moments)[span, span].sum() for span in structure.spans]
                return float(sum(variances[levels]) / (sum(variances) + self._residual(theta)))

            return self._numbers(quantity, LOGIT)

        return [
            {"group": level.name, "equation": label, "measure": measure, **share(channel, levels)}
            for position, level in enumerate(structure.levels)
            for channel, label in enumerate(structure.channel_labels)
            for measure, levels in (
                ("vpc", slice(position, position + 1)),
                ("icc", slice(position if structure.is_crossed else 0, position + 1)),
            )
        ]

    def coverage_rows(self) -> list[Row]:
        """The range that holds most groups' effects: around the fixed slope where there is one, else around zero."""
        spreads, rows = np.sqrt(np.diag(self._covariance(self.theta))), []
        slopes = dict(zip(shown_places(self.model), self.fitted.quantity(natural).values, strict=True))
        for level, span in self.structure.placed:
            for at, (channel, column) in enumerate(level.effects, span.start):
                place = (self.model.main[channel], column)
                is_one_slope = column not in self.model.free or len(self.structure.channels) > 1
                centre, margin = slopes.get(place, 0.0) if column and is_one_slope else 0.0, self.critical * spreads[at]
                ends = {"centre": centre, "low": centre - margin, "high": centre + margin}
                rows.append({"group": level.name, **self._names(at), **ends})
        return rows

    def group_effect_rows(self) -> dict[str, Array]:
        """Conditional modes and their spreads, as columns."""
        model, theta = self.model, self.theta
        batches, root = integrator_of(model).integral(theta, 1).conditional(theta), self.unscale @ self._root(theta)
        covariances = [factor.covariances() for _, factor in batches]
        parts: list[dict[str, Array]] = []
        labels: list[str] = []
        for position, (level, span) in enumerate(self.structure.placed):
            own = root[span, span]
            effects = times(own, np.concatenate([modes[position] for modes, _ in batches], axis=-1))[:, 0]
            spread = times(own, np.concatenate([each[position] for each in covariances], axis=-1), own.T)
            errors = np.sqrt(np.abs(np.diagonal(spread))).T
            first = np.unique(level.groups, return_index=True)[1]
            variable, outer_labels = model.sample.variables[level.name], labels
            values = variable.values[model.units_in_sample[model.rows.order[first]]]
            labels = [value_label(variable, value) for value in values.tolist()]
            if position and not self.structure.is_crossed:
                outer = self.structure.levels[position - 1].groups[first]
                labels = [f"{outer_labels[group]} / {label}" for group, label in zip(outer, labels, strict=True)]
            sizes = np.bincount(level.groups, model.rows.weights).round().astype(int)
            for at, (effect, error) in enumerate(zip(effects, errors, strict=True), span.start):
                names, margin = {"group": level.name} | self._names(at), self.critical * error
                fixed = {key: np.array([value] * level.count, dtype=object) for key, value in names.items()}
                numbers = {"estimate": effect, "std_error": error}
                numbers |= {"conf_low": effect - margin, "conf_high": effect + margin}
                parts.append(fixed | {"id": np.array(labels, dtype=object), "rows": sizes} | numbers)
        return {key: np.concatenate([part[key] for part in parts]) for key in parts[0]}


def level_test_rows(fitted: Fits) -> list[Row]:
    """Likelihood-ratio tests of each level, and of its random slopes."""
    structure, rows = fitted.model.random, []
    assert structure is not None
    for position, level in enumerate(structure.levels):
        reduced = {"level": structure.without_level(position)}
        if len(intercepts := tuple(effect for effect in level.effects if not effect[1])) < len(level.effects):
            levels = tuple(replace(each, effects=intercepts) if each is level else each for each in structure.levels)
            reduced["slopes"] = replace(structure, levels=levels)
        rows += [
            {"group": level.name, "without": what, **_against(fitted, other).row()} for what, other in reduced.items()
        ]
    return rows


def _against(fitted: Fits, structure: RandomStructure | None) -> Test:
    if fitted.likelihood_objection:
        return Test(reason=fitted.likelihood_objection)
    model = fitted.model
    smaller = replace(model, random=structure)
    solution = solve(smaller, points=fitted.solution.points if fitted.solution.is_rough else model.spec.points)
    if not solution.exists:
        return Test(reason="The model without it has no estimate.")
    loglik = solution.loglik if structure else integrator_of(model).loglik_without_effects(solution)
    return boundary_test(2 * (fitted.solution.loglik - loglik), model.size - smaller.size)
