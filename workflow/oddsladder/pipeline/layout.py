"""Where the workflow's own files are, and where an analysis keeps its."""

from dataclasses import dataclass
from pathlib import Path

PACKAGE = Path(__file__).resolve().parents[1]
# In a checkout the Snakefile is at its root; a wheel carries it in a folder beside the package.
WORKFLOW = PACKAGE.parents[1] if PACKAGE.parent.name == "workflow" else PACKAGE.parent / "oddsladder_workflow"
EXPORTS = {"word": ".docx", "latex": "-tables.tex", "excel": "-tables.xlsx", "figures": "-figures"}


@dataclass(frozen=True)
class Layout:
    """Paths are text relative to `root`, as Snakemake takes them."""

    root: Path
    name: str

    @property
    def results(self) -> str:
        return f"results/{self.name}"

    @property
    def report(self) -> str:
        return f"reports/{self.name}.html"

    @property
    def state(self) -> str:
        return f".snakemake/oddsladder/{self.name}"

    def export(self, kind: str) -> str:
        return f"reports/{self.name}{EXPORTS[kind]}"

    def model(self, model: str) -> str:
        return f"{self.results}/models/{model}"

    def receipt(self, *job: str) -> str:
        """Written last, it says that the job finished, and what it wrote. `job` is a step, then any model and part."""
        return f"{self.state}/receipts/{'/'.join(job)}.json"

    def log(self, *job: str) -> str:
        return f"logs/{self.name}/{'/'.join(job)}.log"
