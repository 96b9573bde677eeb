"""The whole file's variables: read once, cleaned and derived on demand."""

from collections.abc import Collection, Iterable, Mapping
from functools import reduce
from typing import Any

import numpy as np

from oddsladder.core.arrays import Array
from oddsladder.core.errors import Problems, Refusal, about, listing
from oddsladder.core.text import as_number, setting, spell
from oddsladder.data.clean import clean
from oddsladder.data.definitions import formula_of, with_items
from oddsladder.data.deriving import derive
from oddsladder.data.evaluate import Evaluator, numbers_of
from oddsladder.data.functions import is_truth
from oddsladder.data.names import Names
from oddsladder.data.non_answers import is_unasked
from oddsladder.data.quantiles import in_quantiles, with_cuts
from oddsladder.data.raw import Provenance, RawColumn, Source, check_rows, provenance_of
from oddsladder.data.variable import Variable
from oddsladder.spec import expressions
from oddsladder.spec.design_keys import Impute
from oddsladder.spec.schema import ModelSpec, Study, VariableSpec

AS_READ = " (as read)"  # marks a file's column whose name a derived variable takes over
_PLAIN = VariableSpec()

_FEW_ANSWERS = 12


class Dataset:
    def __init__(self, source: Source, study: Study, origin: str, scales: Iterable[str] = ()) -> None:
        """`scales` are the outcomes whose order counts."""
        self.source, self.study, self.origin = source, study, origin
        self.specs = with_items(study.variables)
        self.formulas = {name: formula_of(spec) for name, spec in self.specs.items() if spec.is_derived}
        self.names = Names(source.contents, self.formulas, origin)
        self._raw: dict[str, RawColumn] = {}
        self._cleaned: dict[tuple[str, bool], Variable] = {}
        self._deriving: set[str] = set()
        self.undefined: dict[str, Array] = {}  # rows where a formula had its inputs, and no finite result
        self._scales: set[str] = set()
        with Problems().gather():  # a faulty formula is refused when its variable is asked for
            self._scales = set(self.with_ancestors(scales))

    @property
    def provenance(self) -> Provenance:
        return provenance_of(self.source)

    def parents(self, name: str) -> dict[str, str]:
        """The variable that each name in a formula means."""
        if name not in self.formulas:
            return {}
        order, parents = list(self.formulas), {}
        for parent in expressions.names_in(self.formulas[name]):
            is_ahead = parent in self.formulas and order.index(parent) >= order.index(name)
            if is_ahead and not self.names.is_column(parent):
                raise Refusal(f"variables.{name}: '{parent}' is not defined yet. Define it above '{name}'.")
            parents[parent] = parent + AS_READ if is_ahead else parent
        return parents

    def with_ancestors(self, names: Iterable[str]) -> list[str]:
        """Parents come before their children."""
        found: dict[str, None] = {}
        self._gather(names, found)
        return list(found)

    def _gather(self, names: Iterable[str], found: dict[str, None]) -> None:
        """Not a closure, whose reference to itself would keep the whole file in memory."""
        for name in names:
            if name not in found:
                self._gather(self.parents(name).values(), found)
                found[name] = None

    def columns_behind(self, names: Iterable[str]) -> dict[str, str]:
        """The file's column for each variable that these rest on. An unknown one is refused when it is asked for."""
        columns = {}
        for name in names:
            with Problems().gather():
                for each in self.with_ancestors([name]):
                    if each not in self.formulas:
                        columns[each] = self.names.column(each.removesuffix(AS_READ))
        return columns

    def read(self, columns: dict[str, str]) -> dict[str, RawColumn]:
        """By the file's names."""
        return self.source.read(list(dict.fromkeys(columns.values())), self.spelt(columns))

    def spelt(self, columns: dict[str, str]) -> set[str]:
        """Those whose spelling counts."""
        return {column for name, column in columns.items() if self._needs_spelling(name)}

    def load(self, names: Iterable[str]) -> None:
        """Reads, in one pass, the columns behind these variables."""
        if columns := {name: column for name, column in self.columns_behind(names).items() if name not in self._raw}:
            read = self.read(columns)
            check_rows(read, self.origin)
            self._raw |= {name: read[column] for name, column in columns.items()}

    def _needs_spelling(self, name: str) -> bool:
        spec = self.specs.get(name, _PLAIN)
        has_words = any(as_number(word) is None for word in spec.recode or ())
        return spec.type == "categorical" or spec.levels_need_spelling or has_words

    def variable(self, name: str, identifiers: Collection[str] = ()) -> Variable:
        key = (name, name in identifiers)
        if key not in self._cleaned:
            spec = self.specs.get(name, _PLAIN)
            if name in self.formulas:
                self._cleaned[key] = self._derive(name, spec, identifiers)
            else:
                self.names.column(name.removesuffix(AS_READ))
                if name not in self._raw:
                    self.load([name])
                self._cleaned[key] = self._clean(name, self._raw[name], spec, name in identifiers)
        return self._cleaned[key]

    def evaluator(self, variables: dict[str, Variable]) -> Evaluator:
        values = {name: each.values for name, each in variables.items()}
        return Evaluator(variables, values, {}, self._weights, apart=self._imputations)

    def _imputations(self) -> list[Variable]:
        return [self.variable(column, [column])] if (column := self.study.impute.column) else []

    def unasked(self, name: str) -> Array:
        """The rows whose label says that the question was not put."""
        if (raw := self._raw.get(name)) is None:
            return np.array(False)
        labelled: Iterable[tuple[Any, str]] = raw.labels.items()
        if raw.texts is not None:
            labelled = enumerate(map(raw.labels.get, raw.texts, raw.texts))
        rows = np.isin(raw.values, [code for code, label in labelled if is_unasked(label)])
        return reduce(np.logical_or, [tag.rows for tag in raw.tags.values() if is_unasked(tag.label)], rows)

    def _weights(self) -> tuple[Array | None, bool]:
        design = self.study.design
        columns = [self.weight_column(name) for name in (design.weight, design.frequency) if name]
        return (reduce(np.multiply, columns) if columns else None), design.weight is None

    def weight_column(self, name: str) -> Array:
        return numbers_of(self.variable(name))

    def _derive(self, name: str, spec: VariableSpec, identifiers: Collection[str]) -> Variable:
        parents = self.parents(name)
        if not parents:
            raise Refusal(f"variables.{name}: `{self.formulas[name]}` names no column.")
        if name in self._deriving:
            raise Refusal(
                f"variables.{name}: a weight cannot use mean(), sd() or `quantiles`, which are themselves weighted."
            )
        self._deriving.add(name)
        try:
            inputs = {written: self.variable(parent, identifiers) for written, parent in parents.items()}
            evaluator = self.evaluator(inputs)
            variable = derive(name, spec, parents, evaluator, self._clean)
        finally:
            self._deriving.discard(name)
        if evaluator.undefined:
            self.undefined[name] = np.broadcast_to(reduce(np.logical_or, evaluator.undefined), len(variable.values))
        return variable

    def _clean(self, name: str, raw: RawColumn, spec: VariableSpec, is_identifier: bool = False) -> Variable:
        if spec.quantiles:
            return in_quantiles(name, raw, spec, self._kept_weights())
        return clean(name, raw, spec, is_identifier, name in self._scales and name not in self.formulas)

    def _kept_weights(self) -> Array:
        """Zero in the rows that `keep` leaves out. A condition on quantiles cannot bear on them, and is passed over."""
        weights = self._weights()[0]
        kept = np.ones(()) if weights is None else np.nan_to_num(weights).clip(0)
        for condition in self.study.keep:
            names = expressions.names_in(condition)
            if not any(self.specs.get(name, _PLAIN).quantiles for name in self.with_ancestors(names)):
                kept = kept * self.meets(condition, {name: self.variable(name) for name in names})
        return kept

    def meets(self, condition: str, variables: dict[str, Variable]) -> Array:
        with about(f"keep: in `{condition}`, "):
            truth = self.evaluator(variables).numbers(expressions.parse(condition))
            if not is_truth(truth):
                raise Refusal("the result is a number, not true or false. Compare it with a value.")
        return truth == 1

    def check_profiles(self) -> None:
        """A model ignores a variable that it lacks, so a misspelt one must be caught here."""
        problems = Problems()
        for profile, settings in self.study.profiles.items():
            for name in settings.keys() - self.formulas.keys():
                with problems.gather(f"profiles.{profile}: "):
                    self.names.column(name)
        problems.refuse_if_any()

    def check_declared(self) -> None:
        """An entry under `variables` for a column that does not exist would be ignored in silence."""
        problems = Problems()
        for name in self.study.variables:
            with problems.gather():
                self.parents(name) if name in self.formulas else self.names.column(name)
        problems.refuse_if_any()

    def check_defined(self, name: str, rows: Array) -> None:
        """A log of zero must not pass for a missing value."""
        if name in self.undefined and (is_undefined := self.undefined[name] & rows).any():
            formula = self.specs[name].formula or "a condition"
            raise Refusal(
                f"variables.{name}: `{formula}` is infinite or undefined in {is_undefined.sum():,} rows, first in "
                f"{self.provenance.place(int(np.argmax(is_undefined)))}. Change the expression, leave those rows out "
                "with `keep`, "
                f"or {setting(next(iter(self.parents(name))), 'missing', '[...]')}."
            )


def scales_of(study: Study, models: Iterable[ModelSpec]) -> list[str]:
    return [model.outcome or study.outcome for model in models if model.kind.outcome != "nominal"]


def for_new_rows(source: Source, study: Study, origin: str, fitted: Mapping[str, Variable]) -> Dataset:
    """Columns as the study cleans them. Nothing is derived, because means and spreads must be the fit's own."""
    plain = {name: _as_new(spec) for name, spec in with_items(study.variables).items() if not spec.is_derived}
    for name in plain.keys() & fitted.keys():
        if plain[name].quantiles:
            plain[name] = with_cuts(plain[name], fitted[name].cuts)
    new = Dataset(source, study.model_copy(update={"variables": plain, "impute": Impute(times=0)}), origin)
    for name in study.variables.keys() & fitted.keys():
        _check_items(new, name, [fitted[item] for item in study.variables[name].items if item in fitted])
    return new


def _check_items(new: Dataset, score: str, items: list[Variable]) -> None:
    """A score would hide a code such as 77, which no level of its own gives away."""
    seen = np.unique(np.concatenate([[], *map(numbers_of, items)]))
    seen = seen[~np.isnan(seen)]
    for item in items if 0 < len(seen) <= _FEW_ANSWERS else ():
        given = numbers_of(new.variable(item.name)) if new.names.is_column(item.name) else seen
        if len(stray := np.unique(given[(given < seen[0]) | (given > seen[-1])])):
            raise Refusal(
                f"in the new rows '{item.name}' holds {listing(map(spell, stray.tolist()))}, but the fit saw the "
                f"items of '{score}' run from {spell(seen[0])} to {spell(seen[-1])}. Correct or empty those cells."
            )


def _as_new(spec: VariableSpec) -> VariableSpec:
    """New rows may give a level by its code or by its label, and are matched with the fit's own levels later."""
    changes: dict[str, object] = {"reference": None}
    if isinstance(spec.levels, dict):
        changes["levels"] = {word: word for word in spec.levels.values() if as_number(word) is None} | spec.levels
    elif spec.levels and not spec.is_banded:
        changes |= {"levels": None, "type": spec.type or "categorical", "missing": spec.missing or ()}
    return spec.model_copy(update=changes)
