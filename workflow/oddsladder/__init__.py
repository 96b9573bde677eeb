"""Ordered logit and its relatives, from a data file to a paper's tables."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

from oddsladder.core.errors import Refusal

if TYPE_CHECKING:
    from oddsladder.api import Fit, fit, read

__version__ = "0.3.0"
__all__ = ["SNAKEFILE", "Fit", "Refusal", "fit", "read"]

_HOME = Path(__file__).resolve().parents[1]
# For Snakemake's `module`. In a checkout it is at the root; a wheel carries it in a folder beside the package.
SNAKEFILE = str((_HOME.parent if _HOME.name == "workflow" else _HOME / "oddsladder_workflow") / "Snakefile")


def __getattr__(name: str) -> Any:
    # Imported on first use, so that the command's help and a rerun with nothing to do need no numerical library.
    if name in __all__:
        from oddsladder import api

        return getattr(api, name)
    raise AttributeError(f"module 'oddsladder' has no attribute '{name}'")
