"""Checks an analysis against its data, fitting nothing, and finds every problem that it can at once."""

from collections.abc import Container, Iterator
from dataclasses import dataclass

from oddsladder.core import limits, threads
from oddsladder.core.errors import OfModel, Problems, Refusal, suggestion
from oddsladder.core.markers import ALPHA, CUT, INTERCEPT
from oddsladder.data import roles
from oddsladder.data.dataset import Dataset, scales_of
from oddsladder.data.definitions import with_items
from oddsladder.data.sample import Sample
from oddsladder.data.selection import Selection, Wanted, needs_own_sample
from oddsladder.data.terms import term_variables, written_terms
from oddsladder.engine.build import build_models
from oddsladder.engine.model import Model
from oddsladder.imputation.chain import roughly_completed
from oddsladder.inference.prediction.derived import movers
from oddsladder.inference.prediction.profiles import profile_values
from oddsladder.pipeline.fingerprints import digest
from oddsladder.pipeline.importing import Imported, import_sample, select, users_of, wanted_in_run
from oddsladder.pipeline.plan import SHARED, Facts
from oddsladder.results.tables import OutcomeKind, Row
from oddsladder.spec.schema import Analysis, ModelSpec


@dataclass(frozen=True)
class Examined:
    facts: Facts
    selections: dict[str, Selection]  # by the name of the sample's owner
    imported: dict[str, Imported]


def examine(analysis: Analysis, dataset: Dataset, inputs: Row, data_bytes: int, is_variant: bool = False) -> Examined:
    """A variant may lack the main analysis's focus or primary model."""
    problems, models = Problems(), {name: analysis.complete(spec) for name, spec in analysis.listed_models.items()}
    for check in (dataset.check_declared, dataset.check_profiles):
        with problems.gather():
            check()
    requests: dict[str, Wanted] = {}
    for name, spec in {SHARED: None, **models}.items():
        with problems.gather():
            wanted = wanted_in_run(dataset, analysis, spec)
            if spec is None or needs_own_sample(requests.get(SHARED, wanted), wanted, spec):
                requests[name] = wanted
    dataset.load(
        [*(name for wanted in requests.values() for name in wanted.carried), *analysis.by, *analysis.other_outcomes]
    )
    selections: dict[str, Selection] = {}
    imported: dict[str, Imported] = {}
    for name in requests:
        with problems.gather():
            selections[name] = select(dataset, analysis, models.get(name))
            imported[name] = import_sample(selections[name], name == SHARED, users_of(analysis, requests, name))
    shared = imported.get(SHARED)
    if analysis.models is None and shared and shared.sample.variables[analysis.outcome].is_two_valued():
        models = {name: spec for name, spec in models.items() if spec.kind.is_two_level}
    trials: dict[str, _Trial] = {}
    for name, spec in models.items():
        try:
            if found := imported.get(name if name in requests else SHARED):
                trials[name] = _tried(found.sample, spec, analysis)
            else:
                _check_what_remains(dataset, spec, problems)
        except Refusal as refusal:
            for each in refusal.problems:
                problems.add(f"models.{name}.{each}" if isinstance(each, OfModel) else each)
    problems.refuse_if_any()
    if not is_variant:
        problems.found += _unknown_subjects(analysis, trials)
    problems.found += _report_problems(analysis, trials, imported[SHARED].sample)
    problems.refuse_if_any()
    parameters = {name: trial.parameters for name, trial in trials.items()}
    samples = {
        name: _sample_key(analysis, wanted, models.get(name), inputs, imported[name].sample)
        for name, wanted in requests.items()
    }
    own = {name: spec for name, spec in models.items() if spec.outcome == analysis.outcome}
    families = {spec.kind.outcome for spec in own.values()}
    kind: OutcomeKind = "counts" if "counts" in families else "categories" if families - {"numbers"} else "numbers"
    choice = next((name for name, spec in own.items() if spec.alternative), None)
    size = len(imported[SHARED].sample.rows)
    imputed = [name for name, each in imported.items() if each.sample.holes]
    return Examined(Facts(size, data_bytes, parameters, samples, kind, choice, imputed), selections, imported)


@dataclass(frozen=True)
class _Trial:
    """What is kept of a model that could be built."""

    parameters: int
    predictors: set[str]  # as `focus` may name them
    rows: set[str]  # as a table's `rows` may


def _tried(sample: Sample, spec: ModelSpec, analysis: Analysis) -> _Trial:
    with threads.using():
        model = trial_model(sample, spec)
    if analysis.profiles:
        profile_values([model], analysis.profiles)
    predictors = {name for column in model.columns[1:] for name in (column.name, *column.term.variables)}
    rows = {name for column in model.columns for name in (column.name, column.written)}
    return _Trial(most_parameters(model), predictors.union(movers(model)), rows)


def _unknown_subjects(analysis: Analysis, trials: dict[str, _Trial]) -> Iterator[str]:
    known = sorted({name for trial in trials.values() for name in trial.predictors})
    for key in ("focus", "randomised"):
        for name in getattr(analysis, key):
            if name not in known:
                yield f"{key}: '{name}' is not a predictor of any model.{suggestion(name, known)}"
    if analysis.primary and analysis.primary not in trials:
        yield f"primary: the outcome has two levels, so '{analysis.primary}' is not fitted."


def _report_problems(analysis: Analysis, trials: dict[str, _Trial], sample: Sample) -> Iterator[str]:
    if (by := analysis.report.describe_by) and len(sample.variables[by].levels) > limits.OUTCOME_LEVELS:
        yield f"report.describe_by: '{by}' has more than the limit of {limits.OUTCOME_LEVELS} levels."
    for table in analysis.report.tables:
        if unfitted := [name for name in table.models if name not in trials]:
            yield f"report.tables: the outcome has two levels, so '{unfitted[0]}' is not fitted."
        rows = [trials[name].rows for name in table.models if name in trials]
        terms = sorted({*map(str, (INTERCEPT, CUT, ALPHA))}.union(*rows))
        for term in table.rows:
            if term not in terms:
                yield f"report.tables: '{term}' is not a term of its models.{suggestion(term, terms)}"


def trial_model(sample: Sample, spec: ModelSpec) -> Model:
    """Any holes are filled roughly, which is enough to find what would be refused."""
    return build_models(roughly_completed(sample), spec)[0]


def most_parameters(model: Model) -> int:
    return model.freeing(model.slopes).size if model.spec.searches else model.size


def _check_what_remains(dataset: Dataset, spec: ModelSpec, problems: Problems) -> None:
    """With no sample to build the model on, the variables that can be read are checked over the whole file."""
    names: list[str] = []
    with Problems().gather():
        names = [str(spec.outcome), *term_variables(written_terms(spec), dataset.names)]
    for name in names:
        try:
            variable = dataset.variable(name)
        except Refusal:
            continue
        with problems.gather():
            if name != spec.outcome:
                roles.check_predictor(variable, None)
            elif spec.kind.outcome == "ordinal" and len(variable.categorical().occurring()) > 2:
                roles.check_ordered(variable)


def definitions(analysis: Analysis, names: Container[str]) -> Row:
    return {name: spec.model_dump() for name, spec in with_items(analysis.variables).items() if name in names}


def _sample_key(analysis: Analysis, wanted: Wanted, model: ModelSpec | None, inputs: Row, sample: Sample) -> str:
    used = definitions(analysis, wanted.carried)
    shared = analysis.model_dump(include={"data", "keep", "outcome", "predictors", "design"})
    own: list[object] = [wanted.required, wanted.further, wanted.carried, sorted(wanted.identifiers)]
    own += [sorted(wanted.analysed), wanted.outcomes, wanted.design.model_dump()]
    own.append(sorted(set(scales_of(analysis, analysis.listed_models.values())) & set(wanted.carried)))
    impute, holes = analysis.impute, sample.holes and vars(sample.holes) | {"given": None}
    return digest(
        [inputs, shared, used, own, model and model.case, impute.column, impute.is_pooled, wanted.fillable, holes]
    )
