"""Descriptions of a fit, which have no variance to pool, averaged over the completed data sets."""

import numpy as np

from oddsladder.core.arrays import Array
from oddsladder.core.significance import critical_value
from oddsladder.results.tables import Row


def averaged(tables: list[list[Row]]) -> list[Row]:
    """Row by row. A measure that only some of the data sets have is left out."""
    if len(tables) == 1:
        return tables[0]

    def mean(cells: list[object]) -> object:
        if isinstance(cells[0], str) or None in cells:
            return None if None in cells else cells[0]
        return float(np.mean(np.array(cells, dtype=float)))

    return [{key: mean([row[key] for row in rows]) for key in rows[0]} for rows in zip(*tables, strict=False)]


def pooled_columns(tables: list[dict[str, Array]], confidence: float) -> dict[str, Array]:
    """Estimates with their errors, as columns, by Rubin's rules."""
    if len(tables) == 1:
        return tables[0]
    values, errors = (np.array([table[key] for table in tables]) for key in ("estimate", "std_error"))
    error = np.sqrt((errors**2).mean(axis=0) + (1 + 1 / len(tables)) * values.var(axis=0, ddof=1))
    mean, margin = values.mean(axis=0), critical_value(confidence, None) * error
    return tables[0] | {"estimate": mean, "std_error": error, "conf_low": mean - margin, "conf_high": mean + margin}
