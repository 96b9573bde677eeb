"""Checks an analysis and each of its variants against their data, and says what the variants are."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any, Literal

import numpy as np

from oddsladder.core import limits, threads
from oddsladder.core.errors import Problems, Refusal
from oddsladder.core.text import setting
from oddsladder.data.dataset import Dataset
from oddsladder.data.variable import Variable
from oddsladder.engine.model import Model
from oddsladder.inference.prediction.profiles import profile_values
from oddsladder.pipeline import importing
from oddsladder.pipeline.examine import Examined, definitions, examine, most_parameters, trial_model
from oddsladder.pipeline.fingerprints import digest
from oddsladder.pipeline.plan import SHARED, Facts, Request, Sources, Variant
from oddsladder.pipeline.subgroup_keys import within_subgroup
from oddsladder.replication.printed import read_printed
from oddsladder.spec.paths import locate
from oddsladder.spec.schema import Analysis
from oddsladder.spec.variants import changes_between, folder_for, named_variants, variant_of, with_outcome, written_keys


def examine_all(request: Request, dataset: Dataset, sources: Sources) -> tuple[Facts, dict[str, Any]]:
    """With the samples and the assembled data, by their hashes, since a run needs them next."""
    examiner = _Examiner(request, dataset, sources)
    analysis, problems, variants = examiner.analysis, Problems(), list[Variant]()
    levels = {name: importing.subgroup_variable(dataset, analysis, name) for name in analysis.by}
    kept = examiner.main.selections[SHARED].is_eligible
    subgroups = [(by, int(level)) for by in levels.values() for level in np.flatnonzero(by.counts(kept))]
    if (count := len(subgroups) + len(analysis.variants) + len(analysis.other_outcomes)) > limits.VARIANTS:
        advice = f" To make bands, {setting(analysis.by[0], 'cuts', '[...]')}." if analysis.by else ""
        raise Refusal(f"there would be {count:,} variants and subgroups, past the limit of {limits.VARIANTS}.{advice}")
    for name, variant in named_variants(request.analysis).items():
        with problems.gather(f"variants.{name}: "):
            variants.append(examiner.variant(name, "sensitivity", variant.title or name, variant))
    for outcome in analysis.other_outcomes:
        with problems.gather(f"outcome {outcome}: "):
            name = folder_for(outcome, [each.name for each in variants])
            variants.append(examiner.variant(name, "outcome", outcome, with_outcome(analysis, outcome)))
    problems.refuse_if_any()
    for by, level in subgroups:
        name = folder_for(f"{by.name}-{by.levels[level].label}", [each.name for each in variants])
        variants.append(examiner.subgroup(name, by, level))
    facts = replace(examiner.main.facts, resolved=changes_between(request.analysis, analysis), variants=variants)
    if analysis.published:
        printed = read_printed(request.file.parent, analysis.published, list(facts.parameters), analysis.primary)
        facts = replace(facts, printed=printed)
    return replace(facts, assembly=examiner.assembly() if analysis.data.is_assembled else ""), examiner.made


class _Examiner:
    def __init__(self, request: Request, dataset: Dataset, sources: Sources) -> None:
        assert isinstance(dataset.study, Analysis)
        self.request, self.dataset, self.sources, self.analysis = request, dataset, sources, dataset.study
        self.made: dict[str, Any] = {}
        self.main = self._examine(self.analysis, dataset, False)
        own = self.main.selections if self.analysis.by else {}
        self.knots = {owner: importing.placed_knots(self.analysis, selection) for owner, selection in own.items()}

    def _inputs(self, analysis: Analysis) -> Sources:
        return {path: self.sources.get(path, {}) for path in analysis.data.paths}

    def _examine(self, analysis: Analysis, dataset: Dataset, is_variant: bool) -> Examined:
        size = sum(locate(self.request.file.parent, path).stat().st_size for path in analysis.data.paths)
        found = examine(analysis, dataset, self._inputs(analysis), size, is_variant)
        self.made |= {found.facts.samples[owner]: imported for owner, imported in found.imported.items()}
        return found

    def assembly(self) -> str:
        analysis = self.analysis
        columns = importing.columns_to_assemble(self.dataset, analysis)
        key = digest([self._inputs(analysis), analysis.data.model_dump(), columns, sorted(self.dataset.spelt(columns))])
        self.made[key] = importing.assemble(self.dataset, analysis)
        return key

    def variant(self, name: str, kind: Literal["outcome", "sensitivity"], label: str, written: Analysis) -> Variant:
        source = self.dataset.source
        if written.data != self.analysis.data:
            source = importing.open_files(written, self.request.file.parent)
        dataset = importing.dataset_of(written, source)
        analysis = dataset.study
        assert isinstance(analysis, Analysis)
        found, base = self._examine(analysis, dataset, True), variant_of(self.analysis, {})
        # A key that it sets stays its own, even while it equals the main analysis's.
        own = {
            key: value for key, value in written_keys(analysis).items() if key in self.analysis.variants.get(name, ())
        }
        label = dataset.variable(label).label if kind == "outcome" else label
        changes = {key: value for key, value in (changes_between(base, analysis) | own).items() if key != "title"}
        named = {
            "keep": [condition for condition in analysis.keep if condition not in base.keep],
            "variables": [each for each, spec in analysis.variables.items() if spec != base.variables.get(each)],
        }
        rows = found.imported[SHARED].sample.design().n
        differences = {key: named.get(key, []) for key in own if key != "title"}
        return Variant(name, kind, label, changes, found.facts, rows, differences=differences)

    def subgroup(self, name: str, by: Variable, level: int) -> Variant:
        """What cannot be fitted in it is a result, and no refusal."""
        main, label = self.main, by.levels[level].label
        analysis = within_subgroup(variant_of(self.analysis, {}), by.name, self.dataset.names)
        which = [definitions(self.analysis, self.dataset.with_ancestors([by.name])), by.name, label]
        samples = {owner: digest([key, which, self.knots[owner]]) for owner, key in main.facts.samples.items()}
        parameters, refused, profiles = {}, {}, dict(analysis.profiles)
        for model in main.facts.parameters:
            try:
                for owner in {SHARED, model} & samples.keys():
                    if samples[owner] not in self.made:
                        users = importing.users_of(analysis, samples, owner)
                        arguments = main.selections[owner], owner == SHARED, users, by, level, self.knots[owner]
                        self.made[samples[owner]] = importing.import_subgroup(*arguments)
                sample = self.made[samples.get(model, samples[SHARED])].sample
                with threads.using():
                    built = trial_model(sample, analysis.complete(analysis.listed_models[model]))
                parameters[model] = most_parameters(built)
                profiles = dict(_possible(built, profiles))
            except Refusal as refusal:
                refused[model] = " ".join(refusal.problems)
        rows = main.selections[SHARED].is_kept & (by.values == level)
        shared, facts = self.made.get(samples[SHARED]), None
        if parameters and main.facts.choice_model not in refused:
            samples = {owner: key for owner, key in samples.items() if owner not in refused}
            facts = replace(main.facts, rows=int(rows.sum()), parameters=parameters, samples=samples)
            facts = replace(facts, imputed=[owner for owner, key in samples.items() if self.made[key].sample.holes])
        analysis = analysis.model_copy(update={"profiles": profiles}) if profiles != analysis.profiles else analysis
        changes = changes_between(variant_of(self.analysis, {}), analysis)
        size = shared.sample.design().n if shared else int(rows.sum())
        return Variant(name, "subgroup", label, changes, facts, size, by.name, by.label, refused)


def _possible(model: Model, profiles: dict[str, dict[str, str]]) -> Iterator[tuple[str, dict[str, str]]]:
    """The profiles whose levels the subgroup has."""
    for name, settings in profiles.items():
        with Problems().gather():
            profile_values([model], {name: settings})
            yield name, settings
