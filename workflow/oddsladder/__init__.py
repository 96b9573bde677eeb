"""Ordered logit and its relatives, from a data file to a paper's tables."""

from typing import TYPE_CHECKING, Any

from oddsladder.errors import Refusal

if TYPE_CHECKING:
    from oddsladder.api import Fit, fit, read

__version__ = "0.1.0"
__all__ = ["Fit", "Refusal", "fit", "read"]


def __getattr__(name: str) -> Any:
    # Imported on first use, so that the command's help and a rerun with nothing to do need no numerical library.
    if name in __all__:
        from oddsladder import api

        return getattr(api, name)
    raise AttributeError(f"module 'oddsladder' has no attribute '{name}'")
