"""What was missing, what was filled in, and whether the chains settled."""

from dataclasses import replace

import numpy as np

from oddsladder.core.arrays import Array
from oddsladder.data.holes import find_holes
from oddsladder.data.sample import Sample
from oddsladder.describe.bands import tabulated_together
from oddsladder.results.folder import grouped
from oddsladder.results.tables import Row

_MOST_PATTERNS = 200


def _gaps(sample: Sample) -> dict[str, Array]:
    assert sample.holes is not None
    names = [name for name in sample.holes.analysed if name not in sample.holes.auxiliary]
    return {name: gap for name in names if (gap := sample.variables[name].is_missing()).any()}


def hole_rows(sample: Sample, trace: list[Row]) -> list[Row]:
    """The analysed variables that have holes, and the sources that were imputed for them."""
    assert sample.holes is not None
    analysed, traces, rows = _gaps(sample), grouped(trace, "variable"), []
    imputed = {} if sample.holes.given else find_holes(sample.holes.analysed, sample.variables)
    for name, gap in (analysed | imputed).items():
        own = traces.get(name)
        method = own[0]["method"] if own else "in the data file" if sample.holes.given else "from its sources"
        role = "analysed" if name in analysed else "auxiliary" if name in sample.holes.auxiliary else "source"
        found = {"missing": int(gap.sum()), "share": gap.mean(), "r_hat": own and _r_hat(own)}
        rows.append({"variable": name, "method": method, "role": role, **found})
    return rows


def _r_hat(trace: list[Row]) -> float | None:
    """Over the later half of the rounds: the spread of all chains together, against that within one."""
    means = np.array([[row["mean"] for row in chain] for chain in grouped(trace, "chain").values()])
    late = means[:, min(means.shape[1] // 2, means.shape[1] - 2) :]
    within, rounds = late.var(axis=1, ddof=1).mean(), late.shape[1]
    return float(np.sqrt((rounds - 1) / rounds + late.mean(axis=1).var(ddof=1) / within)) if within > 1e-20 else None


def pattern_rows(sample: Sample) -> list[Row]:
    """The commonest combinations of missing variables."""
    gaps = _gaps(sample)
    if not gaps:
        return []
    _, first, counts = np.unique(
        np.packbits(list(gaps.values()), axis=0).T, axis=0, return_index=True, return_counts=True
    )
    return [
        {
            "missing": "; ".join(name for name, gap in gaps.items() if gap[first[at]]),
            "count": counts[at],
            "share": counts[at] / len(sample.rows),
        }
        for at in np.argsort(-counts, kind="stable")[:_MOST_PATTERNS]
    ]


def distribution_rows(sample: Sample, completions: list[Sample]) -> list[Row]:
    """Unweighted. The imputed values are those of all data sets together."""
    rows = []
    for name, gap in _gaps(sample).items():
        observed = sample.variables[name].take(~gap)
        filled = replace(observed, values=np.concatenate([each.variables[name].values[gap] for each in completions]))
        for kind, own, banded in zip(
            ("observed", "imputed"), (observed, filled), tabulated_together([observed, filled], None), strict=True
        ):
            count = len(observed.values) if kind == "observed" else int(gap.sum())
            moments = {} if own.levels else {"mean": own.values.mean(), "sd": own.values.std(ddof=1)}
            shares = zip(banded.levels, banded.counts() / len(own.values), strict=True)
            rows += [
                {"variable": name, "level": level.label, "kind": kind, "count": count, "share": share, **moments}
                for level, share in shares
            ]
    return rows
