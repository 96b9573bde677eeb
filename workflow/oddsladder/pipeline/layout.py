"""Where the workflow's own files are, and where an analysis keeps its."""

import os
from dataclasses import dataclass
from pathlib import Path

from oddsladder import SNAKEFILE

PACKAGE = Path(__file__).resolve().parents[1]
WORKFLOW = Path(SNAKEFILE).parent
STATE = ".snakemake/oddsladder"
SAMPLE_FILES = {"rows": "analysis.parquet", "variables": "variables.json", "flow": "sample.csv"}  # as rules name them
EXPORTS = {"word": ".docx", "latex": "-tables.tex", "excel": "-tables.xlsx", "figures": "-figures"}


@dataclass(frozen=True)
class Layout:
    """Paths are text relative to `root`, as Snakemake takes them."""

    root: Path
    name: str
    variant: str = ""

    @property
    def results(self) -> str:
        return f"results/{self.name}/variants/{self.variant}" if self.variant else f"results/{self.name}"

    @property
    def report(self) -> str:
        return f"reports/{self.name}.html"

    @property
    def logs(self) -> str:
        return f"logs/{self.name}"

    @property
    def receipts(self) -> str:
        return f"{STATE}/{self.name}/receipts"

    def export(self, kind: str) -> str:
        return f"reports/{self.name}{EXPORTS[kind]}"

    def model(self, model: str) -> str:
        return f"{self.results}/models/{model}"

    def sample(self, owner: str) -> str:
        """The folder of a model's own sample, or with no name that of the shared one."""
        return f"{self.model(owner) if owner else self.results}/data"

    def is_result(self, path: str) -> bool:
        return path.startswith(f"{self.results}/")

    @property
    def places(self) -> list[str]:
        """All that this analysis may write to."""
        return [self.results, self.report, self.logs, *map(self.export, EXPORTS)]

    def holds(self, path: str) -> bool:
        return ".." not in Path(path).parts and any(f"{path}/".startswith(f"{place}/") for place in self.places)


def relative(path: Path, start: Path = Path()) -> Path:
    """The way from `start` to `path`. On Windows there is none between drives, and the path is then absolute."""
    try:
        return Path(os.path.relpath(path.parent.resolve() / path.name, start.resolve()))
    except ValueError:
        return path.absolute()
