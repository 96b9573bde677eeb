"""Reads a model's outcome the way its family needs it."""

from dataclasses import dataclass, replace

import numpy as np

from oddsladder.core import limits
from oddsladder.core.arrays import Array, recode
from oddsladder.core.cache import remembered
from oddsladder.core.errors import ModelRefusal, OfModel, Refusal, about
from oddsladder.core.text import setting
from oddsladder.data import roles
from oddsladder.data.cases import Cases, arrange_cases, matched_sets
from oddsladder.data.non_answers import is_non_answer
from oddsladder.data.sample import Sample
from oddsladder.data.variable import Variable
from oddsladder.spec.schema import ModelSpec

MEAN = "(mean)"


@dataclass(frozen=True)
class Outcome:
    variable: Variable
    codes: Array  # groups the rows
    levels: tuple[str, ...] = ()
    response: Array | None = None
    cases: Cases | None = None

    def position(self, word: str | None, key: str) -> int:
        """Where a level that the key names stands among those that occur."""
        if word is None:
            answers = (at for at, label in enumerate(self.levels) if not is_non_answer(label))
            return next(answers, 0) if key == "base" else 0
        with about(f"{key}: ", OfModel):
            label = self.variable.levels[self.variable.find_level(word)].label
        if label not in self.levels:
            raise ModelRefusal(f"{key}: no row of the sample has the level '{label}' of '{self.variable.name}'.")
        return self.levels.index(label)


def read_outcome(sample: Sample, spec: ModelSpec) -> Outcome:
    variable = sample.variables[str(spec.outcome)]
    if spec.kind.outcome == "counts":
        counts = sample.numbers(variable.name)
        roles.check_counts(variable, counts)
        _check_varies(variable, bool(counts.min() < counts.max()))
        return Outcome(variable, np.minimum(counts, 2).astype(np.int8), response=counts)
    if spec.kind.outcome == "numbers":
        scores = _scores(sample, variable)
        _check_varies(variable, bool(scores.min() < scores.max()))
        return Outcome(variable, np.zeros(len(scores), dtype=np.int8), response=scores)
    if spec.kind.has_cases:
        cases = arrange_cases(sample, variable.name, str(spec.case), str(spec.alternative))
        return _categories(cases.alternatives, cases.levels, cases)
    categories = _as_categories(variable)
    outcome = _categories(categories, categories.occurring(), None)
    if spec.kind.outcome == "ordinal" and (not spec.kind.is_two_level or len(outcome.levels) > 2):
        roles.check_ordered(categories)
    return replace(outcome, response=matched_sets(sample, str(spec.case))) if spec.is_matched else outcome


def _scores(sample: Sample, variable: Variable) -> Array:
    if variable.is_text:
        roles.check_ordered(variable)
    roles.check_quantity(variable)
    if variable.is_text or any(len(level.codes) > 1 for level in variable.levels):
        return variable.values.astype(float)
    return sample.numbers(variable.name)


def _check_varies(variable: Variable, varies: bool) -> None:
    if not varies:
        raise Refusal(
            f"the outcome '{variable.name}' has a single value in the sample, so there is nothing to explain."
        )


def _check_levels(variable: Variable, count: int) -> None:
    if count > limits.OUTCOME_LEVELS:
        raise Refusal(
            f"'{variable.name}' has more than the limit of {limits.OUTCOME_LEVELS} levels for a categorical outcome. "
            f"To make bands, {setting(variable.name, 'cuts', '[...]')}; or use family linear or a count family."
        )


@remembered()
def _as_categories(variable: Variable) -> Variable:
    _check_levels(variable, len(np.unique(variable.values[:2_000])))
    return variable.categorical()


def _categories(variable: Variable, occurring: list[int], cases: Cases | None) -> Outcome:
    _check_levels(variable, len(occurring))
    _check_varies(variable, len(occurring) > 1)
    codes = variable.values
    if len(occurring) < len(variable.levels):
        codes = recode(codes, np.searchsorted(occurring, np.arange(len(variable.levels))))
    return Outcome(variable, codes, tuple(variable.levels[level].label for level in occurring), cases=cases)
