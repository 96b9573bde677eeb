"""A job's sample, made from the data files unless the check has left it in the run's cache."""

from oddsladder.data.assembly.stored import load_assembled
from oddsladder.data.stored_sample import save_sample
from oddsladder.pipeline import importing
from oddsladder.pipeline.importing import Imported
from oddsladder.pipeline.job import Job
from oddsladder.pipeline.layout import SAMPLE_FILES
from oddsladder.pipeline.loading import sample_key
from oddsladder.pipeline.plan import SHARED
from oddsladder.pipeline.sources import reading


def imported_by(job: Job, owner: str) -> Imported:
    return job.cache.get(job.plan.facts.samples[owner], lambda: _import(job, owner))


def _import(job: Job, owner: str) -> Imported:
    variant, is_shared = job.plan.variant, owner == SHARED
    plan = job.whole if variant and variant.by else job.plan  # a subgroup's rows are some of the main sample's
    users = importing.users_of(job.plan.analysis, job.plan.facts.samples, owner)
    if job.inputs.get("assembled"):
        dataset = importing.dataset_of(plan.analysis, load_assembled(*job.inputs["assembled"]))
        return importing.import_sample(importing.select(dataset, plan.analysis, None), is_shared, users)
    with reading(plan, plan.sources):
        dataset = importing.open_dataset(plan)
        selection = importing.select(dataset, plan.analysis, plan.models.get(owner))
        if not (variant and variant.by):
            return importing.import_sample(selection, is_shared, users)
        by = importing.subgroup_variable(dataset, plan.analysis, variant.by)
        level = [each.label for each in by.levels].index(variant.label)
        return importing.import_subgroup(
            selection, is_shared, users, by, level, importing.placed_knots(plan.analysis, selection)
        )


def save_imported(job: Job, imported: Imported, folder: str = "", within: str = "") -> None:
    """As the outputs of those names, or in the output `folder`, under `within`."""
    if folder:
        files = [job.destination(folder, f"{within}{name}") for name in SAMPLE_FILES.values()]
    else:
        files = [job.destination(output) for output in SAMPLE_FILES]
    save_sample(imported.sample, *files)
    job.cache.get(sample_key(job, files), lambda: imported.sample)
    job.save_files({f"{within}{name}": table for name, table in imported.tables.items()}, folder)
