"""Chooses the rows of a sample, and records where the others went."""

import ast
from collections.abc import Iterable
from copy import copy
from dataclasses import dataclass, replace
from functools import reduce
from itertools import product
from typing import Self

import numpy as np

from oddsladder.core.arrays import Array, tally
from oddsladder.core.errors import Problems, Refusal
from oddsladder.core.text import setting, spell
from oddsladder.data.cases import chosen_rows, complete_cases, informative_sets
from oddsladder.data.dataset import Dataset
from oddsladder.data.holes import can_be_filled
from oddsladder.data.raw import skipped_steps
from oddsladder.data.roles import has_even_codes
from oddsladder.data.sample import Holes, Sample
from oddsladder.data.stacks import Stack, check_is_not_stacked, imputation_numbers, read_stack
from oddsladder.data.survey import check_replicates, count_units
from oddsladder.data.terms import term_variables, written_terms
from oddsladder.data.variable import Variable
from oddsladder.results.tables import DATA_ROWS, MISSING, Row
from oddsladder.spec import expressions
from oddsladder.spec.design_keys import DesignSpec
from oddsladder.spec.schema import ModelSpec


@dataclass(frozen=True)
class Wanted:
    """The variables of a sample, by role."""

    required: list[str]  # a row must have all of these
    further: list[str]  # and, for one model, these
    carried: list[str]  # may be missing
    identifiers: set[str]  # used only to tell rows apart
    analysed: set[str]  # in a model or a crosstab
    design: DesignSpec
    outcomes: list[str]
    fillable: list[str]  # may be missing, where the study imputes


def wanted_for(
    dataset: Dataset, model: ModelSpec | None = None, crosstabs: tuple[str, ...] = (), groupings: Iterable[str] = ()
) -> Wanted:
    study, columns = dataset.study, dataset.names
    outcomes = [(model and model.outcome) or study.outcome]
    shared = [*outcomes, *term_variables(study.predictors, columns)]
    required, analysed = [*shared, *study.design.columns], [*shared, *crosstabs]
    further, design = [], study.design
    if model is not None:
        design = model.design or design
        own = [*outcomes, *term_variables(written_terms(model), columns), *filter(None, [model.exposure])]
        own += filter(None, [model.alternative])
        further = [*own, *design.columns, *model.random, *filter(None, [model.case])]
        analysed += own
    # Imputed from a model with no random slopes, outcomes would shrink their variance; the fit needs none of them.
    unfilled = outcomes if model and any(model.random.values()) else []
    in_tables = set(analysed)
    conditions = expressions.names_in(*study.keep)
    quantities = [*design.quantities, *study.design.quantities]
    auxiliary = study.impute.using if study.impute.chains else ()
    analysed += [*conditions, *quantities, *auxiliary]
    groups = [*model.random, model.case, model.exposure] if model else []
    fixed = {*design.columns, *study.design.columns, *groups, *unfilled}
    fillable = [name for name in (*required, *further, *auxiliary) if name not in fixed and study.impute.chains]
    further = [name for name in dict.fromkeys(further) if name not in required]
    named = [*required, *further, *crosstabs, *conditions, *groupings, *quantities, *auxiliary]
    everything = dataset.with_ancestors(named)
    for name in everything:
        if name in dataset.formulas:
            tree = expressions.parse(dataset.formulas[name])
            analysed += [p for w, p in dataset.parents(name).items() if w not in expressions.grouping_names(tree)]
    identifiers = set(everything) - set(analysed)
    required, fillable = list(dict.fromkeys(required)), list(dict.fromkeys(fillable))
    return Wanted(required, further, everything, identifiers, in_tables, design, outcomes, fillable)


def needs_own_sample(shared: Wanted, wanted: Wanted, model: ModelSpec) -> bool:
    is_read_otherwise = shared.identifiers & set(wanted.carried) - wanted.identifiers
    differs = wanted.design != shared.design or set(wanted.outcomes) != set(shared.outcomes)
    return bool(wanted.further or model.case or differs or is_read_otherwise)


class Selection:
    """The whole file's variables, and the rows that are still in the sample."""

    def __init__(self, dataset: Dataset, wanted: Wanted, model: ModelSpec | None = None) -> None:
        self.dataset, self.wanted = dataset, wanted
        self.variables = _clean_all(dataset, wanted)
        self.size = len(self.variables[wanted.outcomes[0]].values)
        self.is_kept = np.ones(self.size, dtype=bool)
        self.flow: list[Row] = _start_of_flow(self.size, dataset)
        self.is_counted = self.is_kept  # in a file of stacked imputations, the first one stands for all
        self.stack: Stack | None = None
        self.stack = self._unstack()
        for condition in dataset.study.keep:
            is_met = dataset.meets(condition, self.variables)
            self._drop(f"keep {condition}", ~is_met, True, "Change or remove that condition under `keep`.")
        self.is_eligible = self.is_kept & self.is_counted  # met `keep`, whether complete or not
        self._complete(wanted.required + wanted.further)
        for design, key in product(dict.fromkeys((dataset.study.design, wanted.design)), ("weight", "frequency")):
            if name := getattr(design, key):
                self._weigh(key, name)
        self.is_unit = self.is_counted  # in choice data, one row stands for each case
        if model is not None and model.case and dataset.study.impute.is_pooled:
            raise Refusal("impute: rows of one choice or matched set are not imputed or pooled here. Use `impute: 0`.")
        if model is not None and model.is_matched:
            outcome = self.variables[wanted.outcomes[0]]
            is_mixed = informative_sets(self.variables[str(model.case)], outcome, self.is_kept)
            self._drop("sets with no case, or no control", ~is_mixed)
        elif model is not None and model.case:
            self.is_unit = chosen_rows(self.variables[wanted.outcomes[-1]]) & self.is_counted
            is_whole = complete_cases(self.variables[model.case], self.is_unit, self.is_kept)
            self._drop("cases that lost their chosen row, or all the others", ~is_whole)
        self.is_kept_in_all, self.is_kept = self.is_kept, self.is_kept & self.is_counted

    def _unstack(self) -> Stack | None:
        impute, stack = self.dataset.study.impute, None
        if impute.column is None:
            check_is_not_stacked(self.dataset)
        elif impute.is_pooled:
            stack = read_stack(self.dataset, self.variables, self.wanted.outcomes[0])
            self.is_counted = tally(stack.rows[0], self.size) > 0
            is_spare = tally(stack.rows.ravel(), self.size) == 0
            self._drop(f"all but one copy of each row, for {len(stack.rows)} imputations", is_spare)
        else:
            self.is_counted = imputation_numbers(self.dataset) == 0
            self._drop(
                "imputed copies of the rows", ~self.is_counted, advice="The file has no original rows, numbered 0."
            )
        return stack

    def eligible_frequency(self) -> Array | None:
        name = self.dataset.study.design.frequency
        return np.nan_to_num(self.dataset.weight_column(name)[self.is_eligible]).clip(0) if name else None

    def within(self, variable: Variable, level: int) -> Self:
        """The rows of one subgroup. In a survey the others stay in the design, as those that `keep` drops do."""
        subgroup, is_inside = copy(self), variable.values == level
        subgroup.flow, subgroup.is_eligible = list(self.flow), self.is_eligible & is_inside
        subgroup.wanted = replace(self.wanted, design=self.wanted.design.within(variable.name))
        subgroup.is_kept = self.is_kept_in_all
        subgroup._drop(f"keep {variable.name} {variable.levels[level].label}", ~is_inside, True)
        subgroup.is_kept = subgroup.is_kept & self.is_counted
        return subgroup

    def _drop(self, step: str, is_dropped: Array, always_shown: bool = False, advice: str = "") -> None:
        before = self.flow[-1]["remaining"]
        self.is_kept = self.is_kept & ~is_dropped
        if self.stack:
            self.stack.check_same_people(self.is_kept, step)
        remaining = int(np.count_nonzero(self.is_kept & self.is_counted))
        if not remaining:
            raise Refusal(f"no rows of {self.dataset.origin} are left after '{step}'. {advice}".strip())
        if remaining < before or always_shown:
            self.flow.append({"step": step, "dropped": before - remaining, "remaining": remaining})

    def _complete(self, names: list[str]) -> None:
        gaps = {name: gap for name in names if (gap := self.variables[name].is_missing()).any()}
        for name in self.dataset.with_ancestors(names):
            others = [gap for other, gap in gaps.items() if name not in self.dataset.with_ancestors([other])]
            if name in self.dataset.undefined:
                self.dataset.check_defined(name, reduce(lambda rows, gap: rows & ~gap, others, self.is_kept))
        for name, gap in gaps.items():
            is_lost = gap & ~can_be_filled(name, self.variables) if name in self.wanted.fillable else gap
            self._drop(f"{MISSING}{name}", is_lost, advice=f"Check '{name}' and its `missing` codes.")

    def _weigh(self, key: str, name: str) -> None:
        weights = self.dataset.weight_column(name)
        if (is_bad := self.is_kept & ((weights < 0) | ((weights % 1 > 0) & (key == "frequency")))).any():
            row = int(np.argmax(is_bad))
            value, fault, remedy = spell(weights[row]), "fractional", "use it as `weight`"
            if weights[row] < 0:
                fault, remedy = "negative", setting(name, "missing", f"[{value}]")
            raise Refusal(
                f"design.{key}: '{name}' holds {value} in {self.dataset.provenance.place(row)}, but a {key} "
                f"cannot be {fault}. Correct it, or {remedy}."
            )
        self._drop(f"zero {name}", weights == 0)

    def sample(self) -> Sample:
        is_whole = self.flow[-1]["remaining"] == self.size
        rows = np.arange(self.size) if is_whole else np.flatnonzero(self.is_kept)
        variables = {name: each if is_whole else each.take(rows) for name, each in self.variables.items()}
        holes = None
        if self.stack:
            people = np.flatnonzero(self.is_kept[self.stack.rows[0]])
            people = people[np.argsort(self.stack.rows[0, people])]
            variables, given = self.stack.with_holes(self.variables, people)
            holes = self._given(given, self.stack.originals is not None)
        for name in set(self.wanted.outcomes) if not is_whole else ():
            variables[name] = replace(variables[name], is_even=has_even_codes(self.variables[name]))
        sample = Sample(variables, rows + 1, self.flow, self.wanted.design, holes=holes)
        sample = replace(sample, provenance=self.dataset.provenance.take(rows))
        if self.wanted.design.is_survey:
            check_replicates(self.wanted.design, variables)
            units = count_units(self.wanted.design, self.variables, self.is_unit, self.is_kept)
            stratum = units.stratum[rows] if self.wanted.design.strata else None
            later = tuple(each[rows] for each in units.later)
            sample = replace(sample, stratum=stratum, units=units.counts, drawn=later)
        _check_units(sample)
        return sample

    def _given(self, given: dict[str, Array], has_originals: bool) -> Holes | None:
        if drawn := [name for name in self.wanted.design.every_column if name in given]:
            raise Refusal(f"design: '{drawn[0]}' differs between the imputations. Sort each imputation alike.")
        analysed = self.wanted.required + self.wanted.further
        return Holes(analysed, {}, given=given, has_originals=has_originals) if given else None


def _start_of_flow(size: int, dataset: Dataset) -> list[Row]:
    skipped = dataset.source.contents.skipped
    before = skipped_steps(size, skipped, "the file") if skipped else dataset.provenance.flow
    return [*before, {"step": DATA_ROWS, "dropped": 0, "remaining": size}]


def _clean_all(dataset: Dataset, wanted: Wanted) -> dict[str, Variable]:
    dataset.load(wanted.carried)
    problems = Problems()
    for condition in dataset.study.keep:
        for node in ast.walk(expressions.parse(condition)):
            if isinstance(node, ast.Compare) and not all(
                name in dataset.names for side in node.comparators for name in expressions.names(side)
            ):
                problems.add(f"keep: in `{condition}`, a level needs quotes, as in \"rank == 'Professor'\".")
    variables: dict[str, Variable] = {}
    for name in wanted.carried:
        if all(parent in variables for parent in dataset.parents(name).values()):
            with problems.gather():
                variables[name] = dataset.variable(name, wanted.identifiers)
    problems.refuse_if_any()
    return variables


def _check_units(sample: Sample) -> None:
    spec = sample.design_spec
    if spec.is_sandwich and sample.design().rank < 1:
        where = f"each stratum of '{spec.strata}'" if spec.strata else "the sample"
        raise Refusal(
            f"design: {where} holds a single {f'cluster of {spec.cluster!r}' if spec.cluster else 'row'}, "
            "so no variance can be estimated. Merge strata, or remove the key."
        )
