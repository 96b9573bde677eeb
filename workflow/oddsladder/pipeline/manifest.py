"""manifest.json, and the removal of results that the analysis no longer has."""

import re
from contextlib import suppress
from pathlib import Path
from typing import Any

from oddsladder.pipeline import receipts
from oddsladder.pipeline.fingerprints import versions
from oddsladder.pipeline.layout import EXPORTS
from oddsladder.pipeline.plan import Plan
from oddsladder.spec.schema import FAMILY_KEYS, ModelSpec
from oddsladder.storage.files import read_json
from oddsladder.tables import COLUMNS

FORMAT = 1
FIGURE_LIST = ".exported.json"
_OWN_FILE = re.compile(
    rf"((data|crosstabs|comparison|models/[^/]+(/data)?)/(({'|'.join(COLUMNS)})\.csv|(fit|state|variables)\.json|analysis\.parquet)"
    r"|models/[^/]+/bootstrap/\d+\.csv|figures/[^/]+\.svg|(.*/)?\.[^/]+\.partial)"
)


def _model_with_defaults(spec: ModelSpec) -> dict[str, Any]:
    keys = {
        key: value for key, value in spec.model_dump().items() if spec.family in FAMILY_KEYS.get(key, (spec.family,))
    }
    unused = (() if spec.searches else ("alpha", "select_by", "bootstrap")) + (
        () if spec.random else ("points", "method")
    )
    filled = (
        {"free": "auto"}
        if spec.searches
        else {"zero_predictors": spec.predictors}
        if spec.zeros and spec.zero_predictors is None
        else {}
    )
    return {key: value for key, value in keys.items() if key not in unused} | filled


def make_manifest(plan: Plan) -> dict[str, Any]:
    analysis: dict[str, Any] = plan.analysis.model_dump() | {
        "models": {name: _model_with_defaults(spec) for name, spec in plan.models.items()}
    }
    if Path(plan.analysis.data.path).is_absolute():
        analysis["data"]["path"] = plan.inputs["data"]["file"]
    return {
        "format": FORMAT,
        "analysis_file": plan.file.name,
        **plan.inputs,
        "analysis": analysis,
        "packages": versions(),
        "seeds": {"analysis": plan.analysis.seed},
        "results": receipts.hashes(plan, [*plan.result_jobs, ("figures",)]),
    }


def is_own_file(name: str) -> bool:
    """Whether a path within a results folder is one that the workflow writes."""
    return bool(_OWN_FILE.fullmatch(name))


def exported_figures(folder: Path) -> list[Path]:
    """The files that the last export wrote there, and its list of them."""
    try:
        return [folder / Path(name).name for name in [*read_json(folder / FIGURE_LIST), FIGURE_LIST]]
    except (OSError, ValueError):
        return []


def remove_outdated(plan: Plan, manifest: dict[str, Any]) -> None:
    """A removed model's results, and exports that were turned off. Files of the user's own stay."""
    root, layout = plan.layout.root, plan.layout
    results = root / layout.results
    outdated = [
        path
        for path in results.rglob("*")
        if (name := path.relative_to(results).as_posix()) not in manifest["results"] and is_own_file(name)
    ]
    for kind in EXPORTS.keys() - set(plan.analysis.report.exports):
        if (root / layout.receipt(f"export_{kind}")).exists():
            export = root / layout.export(kind)
            outdated += exported_figures(export) if kind == "figures" else [export]
    receipt_folder = root / layout.state / "receipts"
    jobs = {path.relative_to(receipt_folder).with_suffix("").parts for path in receipt_folder.rglob("*.json")}
    records = [root / path(*job) for job in jobs - set(plan.jobs) for path in (layout.receipt, layout.log)]
    for path in outdated + records:
        path.unlink(missing_ok=True)
    for folder in sorted({folder for path in outdated for folder in path.parents[:2]}, reverse=True):
        with suppress(OSError):
            folder.rmdir()
