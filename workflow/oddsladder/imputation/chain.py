"""One chain of equations, which gives one completed data set."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from oddsladder.core import limits, threads
from oddsladder.core.arrays import Array, generator, totals_by
from oddsladder.data.holes import Fill, completed, depending_on, derive_missing, find_holes, given_fills
from oddsladder.data.sample import Sample
from oddsladder.imputation.draws import Imputer, Logit, Matching
from oddsladder.imputation.features import features_of, groupings_of
from oddsladder.imputation.stored import Imputed
from oddsladder.results.tables import Row
from oddsladder.spec.schema import Study

_FEW_VALUES = 2


class Filling:
    """The sample's variables, with every hole holding some value. At first it is an observed one, at random."""

    def __init__(self, sample: Sample, rng: Generator) -> None:
        assert sample.holes is not None
        self.sample, self.variables, self.analysed, self.rng = sample, sample.variables, sample.holes.analysed, rng
        self.holes = {name: np.flatnonzero(rows) for name, rows in find_holes(self.analysed, self.variables).items()}
        self.derived = {name: depending_on(name, self.analysed, self.variables) for name in self.holes}
        reached = set(self.holes).union(*self.derived.values())
        self.changing = [name for name, each in self.variables.items() if name in reached and each.is_missing().any()]
        self.values = {
            name: each.values.copy() if name in self.changing else each.values for name, each in self.variables.items()
        }
        for name, rows in self.holes.items():
            self.values[name][rows] = self._observed(name, len(rows))
        self._derive([name for name in self.changing if name not in self.holes])

    def _observed(self, name: str, count: int) -> Array:
        variable = self.variables[name]
        return np.asarray(self.rng.choice(variable.values[~variable.is_missing()], count))

    def set(self, name: str, values: Array) -> None:
        self.values[name][self.holes[name]] = values
        self._derive([each for each in self.derived[name] if each in self.changing])

    def _derive(self, names: list[str]) -> None:
        for name in names:
            variable, own = self.variables[name], derive_missing(name, self.variables, self.values)
            is_lost = ~np.isin(own, variable.occurring()) if variable.levels else np.isnan(own)
            if name in self.analysed and is_lost.any():  # filled sources may meet no case, or give an unseen band
                own = own.copy()
                own[is_lost] = self._observed(name, int(is_lost.sum()))
            self.values[name][variable.is_missing()] = own

    def fill(self) -> Fill:
        return {name: self.values[name][self.variables[name].is_missing()] for name in self.changing}


@dataclass(frozen=True)
class Step:
    """How one variable is imputed."""

    imputer: Imputer
    features: list[int]
    groups: Array | None = None  # if it describes a group, and so is imputed once for each


class Chain:
    def __init__(self, sample: Sample, rng: Generator) -> None:
        assert sample.holes is not None
        self.sample, self.plan, self.rng, self.filling = sample, sample.holes, rng, Filling(sample, rng)
        self.groupings = groupings_of(sample, self.plan)
        self.features = features_of(completed(sample, self.filling.fill()), self.plan, self.groupings)
        self.matrix = np.ones((1 + len(self.features), len(sample.rows)))
        self.buffer = np.empty(self.matrix.size)
        self.centre, self.scale = np.zeros(len(self.features)), np.ones(len(self.features))
        self._refresh(range(len(self.features)))
        own = self.matrix[1:]
        is_dummy = ((own == 0) | (own == 1)).all(axis=1)
        self.centre, self.scale = own.mean(axis=1), np.where(is_dummy, 1, 2 * own.std(axis=1))
        self.scale[self.scale <= 1e-12 * np.abs(self.centre)] = np.inf
        self._refresh(range(len(self.features)))
        self.steps = {name: self._step(name) for name in self.filling.holes}

    def _refresh(self, features: Iterable[int]) -> None:
        for at in features:
            own = np.nan_to_num(np.asarray(self.features[at].compute(self.filling.values), dtype=float))
            self.matrix[1 + at] = (own - self.centre[at]) / self.scale[at]

    def _moved(self, name: str) -> set[str]:
        return {name, *self.filling.derived[name]}

    def _step(self, name: str) -> Step:
        variable, moved = self.sample.variables[name], self._moved(name)
        apart = {at: each for at, each in enumerate(self.features) if not each.reads & moved}
        usable = [at for at, each in apart.items() if each.serves is None or each.serves & moved]
        observed, holes, groupings = np.flatnonzero(~variable.is_missing()), self.filling.holes[name], self.groupings
        values, described = variable.values[observed], _described_group(variable.values, observed, self.groupings)
        if described is not None:
            known, first = np.unique(described[observed], return_index=True)
            values, observed, holes, groupings = values[first], known, np.arange(described.max() + 1), []
        count = len(np.unique(values))
        is_categorical = bool(variable.levels) or count <= _FEW_VALUES or self.plan.outcomes.get(name) == "categories"
        imputer: Imputer
        if is_categorical and 1 < count <= limits.IMPUTED_LEVELS:
            imputer = Logit(self.sample, values, observed, holes, groupings, 1 + len(usable))
        else:
            imputer = Matching(values, observed, holes, groupings)
        return Step(imputer, [0, *(1 + at for at in usable)], described)

    def _draw(self, imputer: Imputer, features: list[Array]) -> Array:
        """Gathers into one buffer, since fresh memory for each round would cost as much as the fit."""
        x = self.buffer[: len(features) * len(imputer.observed)].reshape(len(features), -1)
        for feature, own in zip(features, x, strict=True):
            feature.take(imputer.observed, out=own, mode="clip")
        return imputer.draw(x, np.array([feature[imputer.holes] for feature in features]), self.rng)

    def advance(self, name: str) -> None:
        step = self.steps[name]
        if step.groups is None:
            drawn = self._draw(step.imputer, [self.matrix[at] for at in step.features])
        else:
            sizes = np.bincount(step.groups)
            by_group = self._draw(
                step.imputer, list(totals_by(step.groups, self.matrix[step.features], len(sizes)) / sizes)
            )
            is_known = ~self.sample.variables[name].is_missing()
            by_group[step.groups[is_known]] = self.sample.variables[name].values[is_known]
            drawn = by_group[step.groups[self.filling.holes[name]]]
        self.filling.set(name, drawn)
        self._refresh(at for at, each in enumerate(self.features) if each.reads & self._moved(name))

    def progress(self, name: str) -> Row:
        """The imputed values' mean, in standard deviations of the observed ones from theirs."""
        variable, step = self.sample.variables[name], self.steps[name]
        observed = variable.values[~variable.is_missing()]
        mean = (self.filling.values[name][self.filling.holes[name]].mean() - observed.mean()) / (observed.std() or 1)
        method = step.imputer.method + ("" if step.groups is None else ", once for each group")
        return {"variable": name, "method": method, "mean": float(mean)}


def _described_group(values: Array, observed: Array, groupings: list[Array]) -> Array | None:
    """The coarsest grouping within which the observed values never differ, though they had the chance."""
    for groups in sorted(groupings, key=np.max):
        one = np.zeros(groups.max() + 1)
        one[groups[observed]] = values[observed]
        if len(observed) - len(np.unique(groups[observed])) >= 10 and (one[groups[observed]] == values[observed]).all():
            return groups
    return None


def impute(sample: Sample, study: Study, number: int) -> Imputed:
    """Each chain has its own stream of random numbers, so it is the same wherever it runs."""
    chain, trace = Chain(sample, generator(study.seed, 3, number)), []
    for iteration in range(1, study.impute.iterations + 1):
        for name in chain.steps:
            chain.advance(name)
            trace.append(chain.progress(name) | {"chain": number, "iteration": iteration})
    return Imputed(chain.filling.fill(), trace)


def completions(sample: Sample, study: Study) -> list[Sample]:
    """The data sets to fit: the sample itself, if it has no holes."""
    if sample.holes is None:
        return [sample]
    fills = given_fills(sample) or threads.ordered_map(
        lambda number: impute(sample, study, number).fill, range(1, study.impute.chains + 1)
    )
    return [completed(sample, fill) for fill in fills]


def roughly_completed(sample: Sample) -> list[Sample]:
    """Enough to check a model against, without running a chain."""
    if sample.holes is None:
        return [sample]
    fills = given_fills(sample) or [Filling(sample, generator(0, 3, number)).fill() for number in (1, 2)]
    return [completed(sample, fill) for fill in fills]
