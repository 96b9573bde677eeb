"""Opens an analysis, and checks it against its data before any job. Nothing here writes a file."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from functools import partial
from pathlib import Path
from typing import Any

from oddsladder.core.cache import Cache
from oddsladder.core.errors import Refusal, listing
from oddsladder.core.progress import say
from oddsladder.pipeline.fingerprints import all_code, digest
from oddsladder.pipeline.layout import STATE, Layout
from oddsladder.pipeline.plan import Facts, Plan, Request, Sources
from oddsladder.pipeline.sources import hash_sources, reading, source_files
from oddsladder.results.files import read_json
from oddsladder.spec.load import load, read_text
from oddsladder.spec.schema import Analysis


def plan_path(file: Path) -> str:
    """Named after the analysis file, so that a job on another machine finds it without reading that file."""
    return f"{STATE}/plan-{digest(file.name)}.json"


@dataclass(frozen=True)
class StoredPlan:
    """What the rule `check` saves for the jobs and for later runs."""

    text: str
    sources: Sources
    facts: dict[str, Any]
    examined: str  # a hash of all that the facts depend on
    code: str
    revision: int

    @classmethod
    def of(cls, plan: Plan, revision: int) -> "StoredPlan":
        examined = _examined(plan.written, plan.sources)
        return cls(plan.text, plan.sources, asdict(plan.facts), examined, all_code(), revision)

    @classmethod
    def read(cls, file: Path, root: Path) -> "StoredPlan | None":
        try:
            return cls(**read_json(root / plan_path(file)))
        except (OSError, ValueError, TypeError):
            return None

    def plan(self, file: Path, root: Path) -> Plan:
        """With the text that was checked, even if the file has been edited since."""
        return Plan.of(open_request(file, root, self.text), self.sources, Facts.read(self.facts))


def _examined(analysis: Analysis, sources: Sources) -> str:
    named = [analysis.report.describe_by, [[*table.models, *table.rows] for table in analysis.report.tables]]
    return digest([analysis.model_dump(exclude={"title", "report", "confidence", "seed"}), named, sources, all_code()])


def open_request(file: Path, root: Path, text: str | None = None) -> Request:
    """`root` is where results/ and reports/ go."""
    with _noting_earlier_report(Layout(root, file.stem)):
        text = read_text(file) if text is None else text
        analysis = load(file, text)
    return Request(file, text, analysis, Layout(root, analysis.name))


def open_plan(request: Request, cache: Cache) -> Plan:
    """Leaves the samples that it had to make in `cache`, since a run needs them next."""
    with _noting_earlier_report(request.layout):
        check_nothing_is_overwritten(request)
        sources, stored = hash_sources(request), StoredPlan.read(request.file, request.layout.root)
        if stored and stored.examined == _examined(request.analysis, sources):
            return Plan.of(request, sources, Facts.read(stored.facts))

        from oddsladder.pipeline.examine_variants import examine_all
        from oddsladder.pipeline.importing import open_dataset

        say(f"Checking {request.file.name} against {listing((each['file'] for each in sources.values()), 3)}")
        with reading(request, sources), cache.in_use():
            facts, made = examine_all(request, open_dataset(request), sources)
    for key in made:
        cache.get(key, partial(made.get, key))
    return Plan.of(request, sources, facts)


@contextmanager
def _noting_earlier_report(layout: Layout) -> Iterator[None]:
    try:
        yield
    except Refusal as refusal:
        if (layout.root / layout.report).exists():
            refusal.add_note(f"Nothing was changed: {layout.report} is the earlier report, from before this problem.")
        elif any((layout.root / "reports").glob("*.html")):
            refusal.add_note("Nothing was changed: any report in reports/ is an earlier one.")
        raise


def check_nothing_is_overwritten(request: Request) -> None:
    file, layout = request.file, request.layout
    for path in (file, *source_files(request).values()):
        if any(path.resolve().is_relative_to((layout.root / place).resolve()) for place in layout.places):
            raise Refusal(
                f"'{path.name}' lies where this analysis writes its own output. Move it, or set another `name`."
            )
    try:
        other = file.with_name(read_json(layout.root / layout.results / "manifest.json")["analysis_file"])
        is_taken = not other.samefile(file) and load(other).name == layout.name
    except (OSError, ValueError, KeyError, TypeError):
        return
    if is_taken:
        raise Refusal(
            f"name: {other.name} already keeps its results under '{layout.name}'. Add a line such as `name: "
            f"{layout.name}-2`."
        )
