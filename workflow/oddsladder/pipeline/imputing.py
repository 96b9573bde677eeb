"""A variant's sample with its imputations, which its one job makes."""

from pathlib import Path

from oddsladder.data.sample import Sample
from oddsladder.imputation.chain import impute
from oddsladder.imputation.stored import load_completions, save_imputed
from oddsladder.pipeline.importing import Imported
from oddsladder.pipeline.job import Job
from oddsladder.pipeline.samples import save_imported


def save_with_imputations(job: Job, imported: Imported, folder: str, within: str = "") -> list[Sample]:
    """Returns the data sets to fit."""
    save_imported(job, imported, folder, within)
    files = [
        job.destination(folder, f"{within}imputations/{Path(file).name}") for file in job.plan.imputations(job.id.model)
    ]
    for number, file in enumerate(files, 1):
        save_imputed(impute(imported.sample, job.plan.analysis, number), imported.sample, file)
    return load_completions(imported.sample, files)
