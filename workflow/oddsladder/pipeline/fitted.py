"""A job's model, and the fit that an earlier job saved."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

from oddsladder.engine.build import build_models
from oddsladder.engine.model import Model
from oddsladder.inference.fitted import Fitted, with_arrays
from oddsladder.pipeline.job import Job
from oddsladder.pipeline.loading import completions_of, sample_of
from oddsladder.pipeline.plan import Plan
from oddsladder.results.files import read_json, read_table
from oddsladder.results.tables import UNCROSSED_TABLES
from oddsladder.results.verdicts import SIGNIFICANCE, lead_test


def models_of(job: Job, plan: Plan, model: str) -> list[Model]:
    return build_models(completions_of(job, plan, model), plan.models[model])


def restored(job: Job, plan: Plan, model: str) -> Fitted:
    file = plan.layout.root / plan.layout.model(model) / "state.json"
    state = job.cache.get(("state", job.hash_of(file)), lambda: with_arrays(read_json(file)))
    return Fitted.restore(models_of(job, plan, model), plan.analysis, sample_of(job, plan, model), state)


def fitted_of(job: Job) -> Fitted:
    return restored(job, job.plan, str(job.id.model))


def fit_files(fitted: Fitted, tables: Iterable[str]) -> dict[str, Any]:
    return {"fit.json": fitted.summary(), "state.json": fitted.state()} | {
        f"{name}.csv": fitted.table(name) for name in tables
    }


def refit_files(fitted: Fitted, tests: list[Path]) -> dict[str, Any]:
    """Of its refit with `crossing: prevent`. They are empty unless it needs one and `tests` may choose it."""
    leading = [lead_test(read_table(file)) for file in tests]
    is_passed_over = bool(leading) and all(test and test["p_value"] >= SIGNIFICANCE for test in leading)
    if not is_passed_over and (refit := fitted.uncrossed()):
        return fit_files(refit, UNCROSSED_TABLES)
    return {"fit.json": {}, "state.json": {}} | {f"{name}.csv": [] for name in UNCROSSED_TABLES}


def save_tables(job: Job, fitted: Fitted) -> None:
    """Each of the job's outputs is the table of that name."""
    job.save_files({path.name: fitted.table(path.stem) for path in job.outputs.values()})
