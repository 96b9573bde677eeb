"""What a rule's script is given: its inputs to load, and places to save."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

from oddsladder import threads
from oddsladder.pipeline import receipts
from oddsladder.pipeline.cache import LOADED, REPORT, SAMPLES
from oddsladder.pipeline.manifest import make_manifest
from oddsladder.pipeline.plan import JobName, Plan
from oddsladder.report.build import build_body, build_document
from oddsladder.report.document import Document, Figure, Section, find
from oddsladder.spec.schema import ModelSpec
from oddsladder.storage import files
from oddsladder.storage.results import Results
from oddsladder.tables import model_tables

if TYPE_CHECKING:
    from oddsladder.data.sample import Sample
    from oddsladder.inference.fit import Fitted
    from oddsladder.models.model import Model
    from oddsladder.pipeline.examine import Imported


@dataclass
class Job:
    """The numerical layers are imported where they are used, so that a change of title does not load them."""

    plan: Plan
    name: JobName
    written: list[Path] = field(default_factory=list)

    @property
    def model_name(self) -> str | None:
        return self.name[1] if len(self.name) > 1 else None

    @property
    def spec(self) -> ModelSpec:
        return self.plan.models[self.name[1]]

    @property
    def results(self) -> Path:
        return self.plan.layout.root / self.plan.layout.results

    @property
    def folder(self) -> Path:
        """The job's model's folder, or the analysis's."""
        return self.results / "models" / self.model_name if self.model_name else self.results

    def imported(self) -> "Imported":
        from oddsladder.pipeline.examine import import_sample, open_dataset

        plan, spec = self.plan, self.spec if self.model_name else None
        return SAMPLES.get(
            plan.facts.samples[plan.sample_of(self.model_name)],
            lambda: import_sample(open_dataset(plan.analysis, plan.file.parent), plan.analysis, spec),
        )

    def sample(self, model: str | None) -> "Sample":
        from oddsladder.storage.samples import load_sample

        owner = self.plan.sample_of(model)
        key, folder = self.plan.facts.samples[owner], self.results / "models" / owner if owner else self.results
        checked = SAMPLES.peek(key)
        return checked.sample if checked else LOADED.get(key, lambda: load_sample(folder / "data"))

    def model(self) -> "Model":
        from oddsladder.models.build import build_model

        return build_model(self.sample(self.model_name), self.spec)

    def fitted(self) -> "Fitted":
        from oddsladder.inference.fit import Fitted

        return Fitted.restore(self.model(), self.plan.analysis, files.read_json(self.folder / "state.json"))

    def read_results(self) -> Results:
        return Results(self.results, list(self.plan.models), receipts.hashes(self.plan, self.plan.result_jobs))

    def report_body(self) -> list[Section]:
        return self._report()[1]

    def document(self) -> Document:
        return build_document(*self._report(), make_manifest(self.plan), self.plan.text)

    def drawings(self, kind: str) -> list[tuple[Figure, bytes]]:
        from oddsladder.report.figures.render import render

        figures = list(find(self.report_body(), Figure))
        return threads.ordered_map(lambda figure: (figure, render(figure.canvas, kind)), figures)

    def _report(self) -> tuple[Results, list[Section]]:
        def build() -> tuple[Results, list[Section]]:
            results = self.read_results()
            return results, build_body(results, self.plan.analysis.outcome)

        return REPORT.get(
            repr([self.results, list(self.plan.models), receipts.hashes(self.plan, self.plan.result_jobs)]), build
        )

    def save_sample(self, imported: "Imported") -> None:
        from oddsladder.storage.samples import save_sample

        self.written += save_sample(self.folder / "data", imported.sample)
        self.save_table("data/codebook.csv", imported.codebook)

    def save_table(
        self, name: str, table: Sequence[Mapping[str, Any]] | Mapping[str, Any], kind: str | None = None
    ) -> None:
        files.write_table(self._noted(self.folder / name), table, kind)

    def save_json(self, name: str, record: Any, indent: int | None = 2) -> None:
        files.write_json(self._noted(self.folder / name), record, indent)

    def save_bytes(self, path: str, content: bytes) -> None:
        """`path` is relative to the analysis's root."""
        files.write_bytes(self._noted(self.plan.layout.root / path), content)

    def save_model_tables(self, fitted: "Fitted") -> None:
        """The tables that this step has for this kind of model."""
        for name in model_tables(self.spec)[self.name[0]]:
            self.save_table(f"{name}.csv", fitted.table(name))

    def _noted(self, path: Path) -> Path:
        self.written.append(path)
        return path
