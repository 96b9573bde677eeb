"""Opens an analysis for a run: locks its folder, checks it before any job, and clears what is out of date."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from functools import cache
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from oddsladder.errors import Refusal
from oddsladder.pipeline import receipts
from oddsladder.pipeline.cache import SAMPLES
from oddsladder.pipeline.fingerprints import code_of, digest
from oddsladder.pipeline.layout import EXPORTS, Layout
from oddsladder.pipeline.plan import Facts, Plan
from oddsladder.spec.load import load, read_text
from oddsladder.spec.paths import locate
from oddsladder.spec.schema import Analysis
from oddsladder.storage.files import read_json, sha256, write_json

_RUNNING = ".snakemake/oddsladder-running.json"


def input_files(analysis: Analysis, folder: Path) -> dict[str, Path]:
    written = {"data": analysis.data.path, "catalog": analysis.data.catalog}
    return {role: locate(folder, path) for role, path in written.items() if path}


def describe_inputs(files: dict[str, Path]) -> dict[str, dict[str, str]]:
    try:
        return {role: {"file": path.name, "sha256": sha256(path)} for role, path in files.items()}
    except OSError as error:
        raise Refusal(f"data: cannot read '{Path(error.filename or '').name}': {error.strerror}.") from None


@cache
def hold_folder(root: Path) -> FileLock:
    """Until this process ends. The system releases the lock, so a killed run leaves nothing to unlock."""
    (root / ".snakemake").mkdir(exist_ok=True)
    lock = FileLock(root / ".snakemake" / "oddsladder.lock", thread_local=False)
    try:
        lock.acquire(blocking=False)
    except Timeout:
        print("Another run is using this folder. Waiting for it to finish.", file=sys.stderr, flush=True)
        lock.acquire()
    return lock


@cache
def open_plan(file: Path, root: Path) -> Plan:
    """For the process that schedules the jobs. `root` is where results/ and reports/ go."""
    with _noting_earlier_report(root, file.stem):
        text = read_text(file)
        analysis = load(file, text)
    with _noting_earlier_report(root, analysis.name):
        layout, files = Layout(root, analysis.name), input_files(analysis, file.parent)
        check_nothing_is_overwritten(file, layout, files)
        hold_folder(root)
        inputs = describe_inputs(files)
        checked = analysis.model_dump(exclude={"title", "report", "confidence", "seed"})
        key = digest([checked, inputs, code_of("import_data"), code_of("fit")])
        stored = _stored(layout)
        if stored.get("key") == key:
            facts = Facts(**stored["facts"])
        else:
            from oddsladder.pipeline.examine import examine, open_dataset

            print(f"Checking {file.name} against {files['data'].name}", file=sys.stderr, flush=True)
            facts, imported = examine(
                analysis, open_dataset(analysis, file.parent), inputs, files["data"].stat().st_size
            )
            for name, found in imported.items():
                SAMPLES.put(facts.samples[name], found)
    if stored != (state := {"key": key, "facts": asdict(facts), "inputs": inputs}):
        write_json(root / layout.state / "plan.json", state)
    # The folder has one run at a time, so one copy of its analysis file serves all of its jobs.
    write_json(root / _RUNNING, text)
    plan = Plan(file, text, analysis, layout, inputs, facts)
    receipts.withdraw_outdated(plan)
    return plan


def reopen_plan(file: Path, root: Path) -> Plan:
    """For a job in another process. It takes the text that was checked, even if the file has been edited since."""
    text = read_json(root / _RUNNING)
    analysis = load(file, text)
    layout = Layout(root, analysis.name)
    stored = _stored(layout)
    return Plan(file, text, analysis, layout, stored["inputs"], Facts(**stored["facts"]))


def _stored(layout: Layout) -> dict[str, Any]:
    try:
        return dict(read_json(layout.root / layout.state / "plan.json"))
    except (OSError, ValueError):
        return {}


@contextmanager
def _noting_earlier_report(root: Path, name: str) -> Iterator[None]:
    try:
        yield
    except Refusal as refusal:
        report = Layout(root, name).report
        if (root / report).exists():
            refusal.add_note(f"Nothing was changed: {report} is the earlier report, from before this problem.")
        elif any((root / "reports").glob("*.html")):
            refusal.add_note("Nothing was changed: any report in reports/ is an earlier one.")
        raise


def check_nothing_is_overwritten(file: Path, layout: Layout, inputs: dict[str, Path]) -> None:
    outputs = [layout.results, layout.report, f"logs/{layout.name}", *map(layout.export, EXPORTS)]
    for path in (file, *inputs.values()):
        if any(path.resolve().is_relative_to((layout.root / output).resolve()) for output in outputs):
            raise Refusal(
                f"'{path.name}' lies where this analysis writes its own output. Move it, or set another `name`."
            )
    try:
        other = file.with_name(read_json(layout.root / layout.results / "manifest.json")["analysis_file"])
        is_taken = not other.samefile(file) and load(other).name == layout.name
    except (OSError, ValueError, KeyError):
        return
    if is_taken:
        raise Refusal(
            f"name: {other.name} already keeps its results under '{layout.name}'. Add a line such as `name: "
            f"{layout.name}-2`."
        )
