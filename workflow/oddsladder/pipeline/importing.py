"""From the data files to a sample, with what is recorded about it."""

import re
from collections.abc import Container
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from oddsladder.core import limits
from oddsladder.core.errors import Refusal, about
from oddsladder.core.text import setting
from oddsladder.data.assembly import open_data, origin_of
from oddsladder.data.assembly.stored import Assembled
from oddsladder.data.audit import recodes
from oddsladder.data.codebook import codebook
from oddsladder.data.dataset import Dataset, scales_of
from oddsladder.data.knots import knots_of
from oddsladder.data.raw import Remembering, Source
from oddsladder.data.roles import check_quantity
from oddsladder.data.sample import Sample
from oddsladder.data.selection import Selection, Wanted, wanted_for
from oddsladder.data.stacks import reserved_columns
from oddsladder.data.terms import parse_terms, written_terms
from oddsladder.data.variable import Variable
from oddsladder.describe.summaries import included_and_excluded
from oddsladder.imputation.plan import with_holes
from oddsladder.pipeline.plan import SHARED, Request
from oddsladder.results.tables import Row
from oddsladder.spec.resolving import resolved
from oddsladder.spec.schema import Analysis, ModelSpec


@dataclass(frozen=True)
class Imported:
    sample: Sample
    tables: dict[str, list[Row]]  # by their files' names


def open_dataset(request: Request) -> Dataset:
    return dataset_of(request.analysis, open_files(request.analysis, request.file.parent))


def open_files(analysis: Analysis, folder: Path) -> Source:
    written = [analysis.outcome, *analysis.predictors, *analysis.variables, *analysis.design.columns]
    written += [item for spec in analysis.variables.values() for item in spec.items]
    expected = {part.strip() for name in written for part in (name, *re.split(r"[:*]|\.\.", name))}
    return Remembering(open_data(analysis.data, folder, expected))


def dataset_of(analysis: Analysis, source: Source) -> Dataset:
    """Its study is the analysis, with what it leaves to the data spelt out."""
    origin = origin_of(analysis.data)
    analysis = resolved(analysis, Dataset(source, analysis, origin).names.expand)
    return Dataset(source, analysis, origin, scales_of(analysis, analysis.listed_models.values()))


def select(dataset: Dataset, analysis: Analysis, model: ModelSpec | None) -> Selection:
    """For the shared sample, or with `model` that model's own."""
    return Selection(dataset, wanted_in_run(dataset, analysis, model), model)


def wanted_in_run(dataset: Dataset, analysis: Analysis, model: ModelSpec | None) -> Wanted:
    """With the variables to tabulate, in the sample that the crosstabs count."""
    if model and not model.alternative:
        return wanted_for(dataset, model)
    return wanted_for(dataset, model, analysis.tabulated, analysis.repeated_in)


def users_of(analysis: Analysis, owners: Container[str], owner: str) -> list[ModelSpec]:
    """The models that use a sample, if it is to be imputed for them."""
    models = analysis.listed_models.items() if analysis.impute.chains else ()
    return [analysis.complete(spec) for name, spec in models if (name if name in owners else SHARED) == owner]


def import_sample(selection: Selection, is_shared: bool, users: list[ModelSpec]) -> Imported:
    tables = {"codebook.csv": codebook(selection), "recodes.csv": recodes(selection)}
    tables |= {"excluded.csv": included_and_excluded(selection)} if is_shared else {}
    return Imported(with_holes(selection, selection.sample(), users), tables)


def import_subgroup(
    selection: Selection, is_shared: bool, users: list[ModelSpec], by: Variable, level: int, knots: Row
) -> Imported:
    """A reference level that it lacks gives way to the default, so that the other terms can still be compared."""
    imported = import_sample(selection.within(by, level), is_shared, users)
    variables = {
        name: each if each.reference is None or each.reference in each.occurring() else replace(each, reference=None)
        for name, each in imported.sample.variables.items()
    }
    return replace(imported, sample=replace(imported.sample, variables=variables, knots=knots))


def placed_knots(analysis: Analysis, selection: Selection) -> Row:
    """Where these rows put the knots that the models leave to them. Subgroups share them, so their curves compare."""
    written = [term for spec in analysis.listed_models.values() for term in written_terms(analysis.complete(spec))]
    factors = {factor for term in parse_terms(written, selection.dataset.names) for factor in term.factors}
    placed = sorted(
        (each for each in factors if each.count and selection.variables.keys() >= set(each.variables)), key=repr
    )
    sample = selection.sample() if placed else None
    return {factor.text: list(knots_of(factor, sample)) for factor in placed if sample}


def columns_to_assemble(dataset: Dataset, analysis: Analysis) -> dict[str, str]:
    names = [*wanted_in_run(dataset, analysis, None).carried, *filter(None, [analysis.impute.column])]
    return {name: name for name in reserved_columns(dataset)} | dataset.columns_behind(names)


def assemble(dataset: Dataset, analysis: Analysis) -> Assembled:
    """The columns of the shared sample."""
    columns = dataset.read(columns_to_assemble(dataset, analysis))
    return Assembled(dataset.source.contents, columns, dataset.provenance)


def subgroup_variable(dataset: Dataset, analysis: Analysis, name: str) -> Variable:
    with about("by: "):
        if name == analysis.outcome:
            raise Refusal(f"the outcome '{name}' cannot also make the subgroups.")
        variable = dataset.variable(name)
        if variable.hides_codes:
            check_quantity(variable)
        if len(np.unique(variable.values[:100_000])) > 10 * limits.VARIANTS:
            raise Refusal(f"'{name}' has thousands of values. To make bands, {setting(name, 'cuts', '[...]')}.")
        if variable.is_missing().all():
            raise Refusal(f"'{name}' has no values.")
    return variable.categorical()
