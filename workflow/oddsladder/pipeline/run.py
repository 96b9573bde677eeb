"""One run of an analysis: its plan, the cache that its jobs share, and which of its results still stand."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from functools import cached_property
from pathlib import Path

from filelock import FileLock, Timeout

from oddsladder.core.cache import Cache
from oddsladder.core.errors import Refusal
from oddsladder.core.helper import helper
from oddsladder.core.progress import say
from oddsladder.pipeline.fingerprints import all_code
from oddsladder.pipeline.layout import relative
from oddsladder.pipeline.ownership import Owner
from oddsladder.pipeline.plan import JobId, Plan, Request
from oddsladder.pipeline.planning import StoredPlan, open_plan
from oddsladder.pipeline.receipts import Receipt, standing
from oddsladder.pipeline.sources import hash_sources
from oddsladder.results.files import read_json, sha256, signature

_TROUBLE = {"not_estimable": "could not be estimated", "crossing": "is unreliable", "boundary": "is on a boundary"}


class Run:
    def __init__(self, request: Request) -> None:
        """A request that is not yet a plan is checked against its data when the plan is first needed."""
        self.request, self.layout = request, request.layout
        self.cache = Cache()
        self.owner = Owner(request.layout, self.hash_of)
        self.failures: list[str] = []

    @property
    def is_checked(self) -> bool:
        return isinstance(self.request, Plan)

    @property
    def plan(self) -> Plan:
        return self.check()

    @property
    def is_first(self) -> bool:
        """Whether there is sure to be work, so that the helper may start before the check."""
        return not (self.layout.root / self.layout.report).exists()

    @contextmanager
    def helped(self) -> Iterator[None]:
        """With the helper process, which takes over a second to get ready."""
        with self.cache.in_use():
            process = helper()
        backends = [f"matplotlib.backends.backend_{kind}" for kind in ("svg", "agg", "pdf")]
        process.start("statsmodels.stats.contingency_tables", "oddsladder.report.figures.render", *backends)
        with closing(process):
            yield

    def check(self) -> Plan:
        if not isinstance(self.request, Plan):
            self.request = open_plan(self.request, self.cache)
        return self.request

    def hash_of(self, path: Path) -> str | None:
        try:
            return self.cache.get((str(path), signature(path)), lambda: sha256(path))
        except OSError:
            return None

    @cached_property
    def standing(self) -> dict[JobId, Receipt]:
        """The jobs whose files stood when the run began."""
        return standing(self.plan, self.hash_of)

    def revision(self) -> tuple[int, bool]:
        """The number of the plan that this run needs, and whether that is the stored one.

        It rises when the analysis, the data or the code change, and when a file is there that no receipt stands for.
        """
        request = self.request
        stored = StoredPlan.read(request.file, self.layout.root)
        if stored is None:
            return 1, False
        try:
            sources = request.sources if isinstance(request, Plan) else hash_sources(request)
        except Refusal:  # another rule has yet to make the data
            return stored.revision + 1, False
        if (stored.text, stored.sources, stored.code) != (request.text, sources, all_code()):
            return stored.revision + 1, False
        # A module that is not yet checked must not take this plan for its own: its data may be made again first.
        plan = self.plan if self.is_checked else stored.plan(request.file, self.layout.root)
        receipts = self.standing if self.is_checked else standing(plan, self.hash_of)
        vouched = {path for receipt in receipts.values() for path in receipt.outputs}
        is_settled = not any((self.layout.root / path).exists() for path in plan.targets if path not in vouched)
        return (stored.revision, True) if is_settled else (stored.revision + 1, False)

    def is_finished(self) -> bool:
        return self.revision()[1] and all((self.layout.root / path).exists() for path in self.plan.targets)

    def close(self) -> list[str]:
        """Tidies up after the jobs. Returns any model that needs attention, then where the report is."""
        layout, lines, finished = self.layout, [], standing(self.plan, self.hash_of)
        self.owner.remove_outdated(self.plan, finished)
        for model in self.plan.models:
            if JobId("fit", model) in finished:
                fit = read_json(layout.root / layout.model(model) / "fit.json")
                if fit["status"] in _TROUBLE:
                    lines.append(f"Model '{model}' {_TROUBLE[fit['status']]}. {fit['reason']}")
        if JobId("report") in finished:
            lines.append(f"Report: {relative(layout.root / layout.report)}")
        return lines


@contextmanager
def holding(root: Path) -> Iterator[None]:
    """One run at a time in a folder. The system releases the lock, so a killed run leaves nothing to unlock."""
    (root / ".snakemake").mkdir(exist_ok=True)
    lock = FileLock(root / ".snakemake" / "oddsladder.lock", thread_local=False)
    try:
        lock.acquire(blocking=False)
    except Timeout:
        say("Another run is using this folder. Waiting for it to finish.")
        lock.acquire()
    try:
        yield
    finally:
        lock.release()
