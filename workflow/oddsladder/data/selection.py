"""Chooses the rows of a sample, and records where the others went."""

import ast
from collections.abc import Container
from copy import copy
from dataclasses import dataclass, replace
from functools import reduce
from typing import Self

import numpy as np

from oddsladder.core.arrays import Array, distinct, nested_codes
from oddsladder.core.errors import Problems, Refusal
from oddsladder.core.text import setting, spell
from oddsladder.data.cases import chosen_rows, complete_cases
from oddsladder.data.dataset import Dataset
from oddsladder.data.raw import skipped_steps
from oddsladder.data.roles import has_even_codes
from oddsladder.data.sample import Sample
from oddsladder.data.terms import term_variables, written_terms
from oddsladder.data.variable import Variable
from oddsladder.results.tables import DATA_ROWS, Row
from oddsladder.spec import expressions
from oddsladder.spec.schema import DesignSpec, ModelSpec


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


def wanted_for(
    dataset: Dataset, model: ModelSpec | None = None, crosstabs: tuple[str, ...] = (), grouping: str | None = None
) -> Wanted:
    study, columns = dataset.study, dataset.names
    outcomes = [(model and model.outcome) or study.outcome]
    required = [*outcomes, *term_variables(study.predictors, columns), *study.design.columns]
    analysed = [*outcomes, *term_variables(study.predictors, columns), *crosstabs]
    further, design = [], study.design
    if model is not None:
        design = model.design or design
        own = [*outcomes, *term_variables(written_terms(model), columns), *filter(None, [model.exposure])]
        own += filter(None, [model.alternative])
        further = [*own, *design.columns, *model.random, *filter(None, [model.case])]
        analysed += own
    in_tables = set(analysed)
    conditions = [name for condition in study.keep for name in expressions.names(expressions.parse(condition))]
    analysed += [
        *conditions,
        *filter(None, (design.weight, design.frequency, study.design.weight, study.design.frequency)),
    ]
    further = [name for name in dict.fromkeys(further) if name not in required]
    everything = dataset.with_ancestors([*required, *further, *crosstabs, *conditions, *filter(None, [grouping])])
    for name in everything:
        if name in dataset.formulas:
            tree = expressions.parse(dataset.formulas[name])
            analysed += [p for w, p in dataset.parents(name).items() if w not in expressions.grouping_names(tree)]
    identifiers = set(everything) - set(analysed)
    return Wanted(list(dict.fromkeys(required)), further, everything, identifiers, in_tables, design, outcomes)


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
        for condition in dataset.study.keep:
            is_met = dataset.meets(condition, self.variables)
            self._drop(f"keep {condition}", ~is_met, True, "Change or remove that condition under `keep`.")
        self.is_eligible = self.is_kept  # met `keep`, whether complete or not
        self._complete(wanted.required + wanted.further)
        self._weigh()
        self.is_unit = np.ones(self.size, dtype=bool)  # in choice data, one row stands for each case
        if model is not None and model.case:
            self.is_unit = chosen_rows(self.variables[wanted.outcomes[-1]])
            is_whole = complete_cases(self.variables[model.case], self.is_unit, self.is_kept)
            self._drop("cases that lost their chosen row, or all the others", ~is_whole)

    def within(self, variable: Variable, level: int) -> Self:
        """The rows of one subgroup. In a survey the others stay in the design, as those that `keep` drops do."""
        subgroup, is_inside = copy(self), variable.values == level
        subgroup.flow, subgroup.is_eligible = list(self.flow), self.is_eligible & is_inside
        subgroup.wanted = replace(self.wanted, design=self.wanted.design.within(variable.name))
        subgroup._drop(f"keep {variable.name} {variable.levels[level].label}", ~is_inside, True)
        return subgroup

    def _drop(self, step: str, is_dropped: Array, always_shown: bool = False, advice: str = "") -> None:
        before = self.flow[-1]["remaining"]
        self.is_kept = self.is_kept & ~is_dropped
        remaining = int(np.count_nonzero(self.is_kept))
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
            self._drop(f"missing {name}", gap, advice=f"Check '{name}' and its `missing` codes.")

    def _weigh(self) -> None:
        for design in dict.fromkeys((self.dataset.study.design, self.wanted.design)):
            for key, name in (("weight", design.weight), ("frequency", design.frequency)):
                if name:
                    weights = self.dataset.weight_column(name)
                    is_bad = self.is_kept & ((weights < 0) | ((weights % 1 > 0) & (key == "frequency")))
                    if is_bad.any():
                        value, place = (
                            spell(weights[np.argmax(is_bad)]),
                            self.dataset.provenance.place(int(np.argmax(is_bad))),
                        )
                        remedy = setting(name, "missing", f"[{value}]") if value[0] == "-" else "use it as `weight`"
                        raise Refusal(
                            f"design.{key}: '{name}' holds {value} in {place}, but a {key} "
                            f"cannot be {'negative' if value[0] == '-' else 'fractional'}. Correct it, or {remedy}."
                        )
                    self._drop(f"zero {name}", weights == 0)

    def sample(self) -> Sample:
        is_whole = self.flow[-1]["remaining"] == self.size
        rows = np.arange(self.size) if is_whole else np.flatnonzero(self.is_kept)
        variables = {name: each if is_whole else each.take(rows) for name, each in self.variables.items()}
        for name in set(self.wanted.outcomes) if not is_whole else ():
            variables[name] = replace(variables[name], is_even=has_even_codes(self.variables[name]))
        sample = Sample(variables, rows + 1, self.flow, self.wanted.design)
        sample = replace(sample, provenance=self.dataset.provenance.take(rows))
        if self.wanted.design.is_survey:
            stratum, units = self._survey_units()
            sample = replace(sample, stratum=stratum[rows] if self.wanted.design.strata else None, units=units)
        _check_units(sample)
        return sample

    def _survey_units(self) -> tuple[Array, Array]:
        """Each row's stratum, and each stratum's sampling units, over all rows that the design covers."""
        design = self.wanted.design
        is_covered = ~reduce(np.logical_or, [self.variables[name].is_missing() for name in design.columns])
        stratum = np.zeros(self.size, dtype=np.intp)
        if design.strata:
            stratum[is_covered] = distinct(self.variables[design.strata].values[is_covered])[1]
        is_covered &= self.is_unit
        covered = stratum[is_covered]
        if design.cluster:
            clusters = nested_codes(covered, self.variables[design.cluster].values[is_covered])
            units = np.bincount(covered[np.unique(clusters, return_index=True)[1]])
        else:
            repeats = self.dataset.weight_column(design.frequency)[is_covered].clip(0) if design.frequency else None
            units = np.bincount(covered, repeats)
        # As in Stata, a stratum with no row in the sample adds no degrees of freedom.
        is_present = np.bincount(stratum[self.is_kept], minlength=len(units)) > 0
        return (is_present.cumsum() - 1)[stratum], units[is_present].astype(np.int64)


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
        if _parents_are_known(dataset, name, variables):
            with problems.gather():
                variables[name] = dataset.variable(name, wanted.identifiers)
    problems.refuse_if_any()
    return variables


def _parents_are_known(dataset: Dataset, name: str, variables: Container[str]) -> bool:
    return all(parent in variables for parent in dataset.parents(name).values())


def _check_units(sample: Sample) -> None:
    spec = sample.design_spec
    if spec.is_sandwich and sample.design().rank < 1:
        where = f"each stratum of '{spec.strata}'" if spec.strata else "the sample"
        raise Refusal(
            f"design: {where} holds a single {f'cluster of {spec.cluster!r}' if spec.cluster else 'row'}, "
            "so no variance can be estimated. Merge strata, or remove the key."
        )
