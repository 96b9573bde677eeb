"""What a rule's script is given: the files to read, and the files to write."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from oddsladder.core.cache import Cache
from oddsladder.pipeline.plan import JobId, Plan
from oddsladder.results import files
from oddsladder.spec.schema import ModelSpec


@dataclass(frozen=True)
class Job:
    """Outputs are written under other names, and take their places only when the whole job has succeeded."""

    id: JobId
    whole: Plan  # the main analysis
    inputs: Mapping[str, list[Path]]  # by their names in the rule
    outputs: Mapping[str, Path]
    cache: Cache  # the run's
    hash_of: Callable[[Path], str | None]
    staged: dict[Path, Path] = field(default_factory=dict)

    @property
    def plan(self) -> Plan:
        """That of the job's variant, if it has one."""
        return self.whole.for_job(self.id)

    @property
    def spec(self) -> ModelSpec:
        return self.plan.models[str(self.id.model)]

    @property
    def results_folder(self) -> Path:
        return self.plan.layout.root / self.plan.layout.results

    def input(self, name: str) -> Path:
        (path,) = self.inputs[name]
        return path

    def destination(self, output: str, file: str = "") -> Path:
        """Where to write an output or, if that is a folder, a file in it."""
        path = self.outputs[output] / file
        self.staged[path] = files.partial_path(path)
        return self.staged[path]

    def save_bytes(self, output: str, content: bytes, file: str = "") -> None:
        self.destination(output, file).write_bytes(content)

    def save_files(self, named: Mapping[str, Any], folder: str = "") -> None:
        """Tables and records, by their files' names: as the outputs of those names, or in one that is a folder."""
        outputs = {path.name: output for output, path in self.outputs.items()}
        for name, content in named.items():
            path = Path(name)
            if path.suffix == ".csv":
                encoded = files.table_bytes(content, path.stem)
            else:
                encoded = files.json_bytes(content, None if path.name == "state.json" else 2)
            self.save_bytes(folder or outputs[name], encoded, name if folder else "")
