"""Tests of independence in a two-way table."""

from dataclasses import dataclass, replace

import numpy as np

from oddsladder.core.arrays import Array, chunks, last_rows, nested_codes, part_of
from oddsladder.core.significance import Test, between, chi_square, f_test, pooled_degrees
from oddsladder.data.design import Design

_DRAWS = 9_999
_MOST_SIMULATED_CELLS, _MOST_DESIGN_CELLS = 20_000_000, 3_000


@dataclass(frozen=True)
class Association:
    """A table taken as counts of independent rows."""

    expected: Array
    residuals: Array  # adjusted
    cramers_v: float
    tests: dict[str, Test]


def association(table: Array, seed: int | None) -> Association:
    """With a seed, a sparse table gets an exact or simulated test too."""
    # These take longer to load than most analyses take to fit.
    from scipy import stats
    from statsmodels.stats.contingency_tables import Table

    fitted, tests = Table(table, shift_zeros=False), {}
    for name, power in {"pearson": 1, "likelihood_ratio": 0}.items():
        found = stats.chi2_contingency(table, correction=False, lambda_=power)
        tests[name] = chi_square(float(found.statistic), int(found.dof))
    if seed is not None and fitted.fittedvalues.min() < 5:
        counts = table.round().astype(np.int64)
        if table.size == 4:
            tests["fisher_exact"] = Test(p_value=float(stats.fisher_exact(counts).pvalue))
        else:
            tests["monte_carlo"] = _monte_carlo(counts, fitted.fittedvalues, tests["pearson"], seed)
    strength = np.sqrt(tests["pearson"].statistic / table.sum() / (min(table.shape) - 1))  # SciPy's needs whole counts
    return Association(fitted.fittedvalues, fitted.standardized_resids, float(strength), tests)


def _monte_carlo(table: Array, mean: Array, pearson: Test, seed: int) -> Test:
    """Pearson's statistic among random tables with the same margins, filled in cell by cell.

    SciPy's is as quick, but draws other tables, so a stored analysis would no longer reproduce from its seed.
    """
    if table.sum() >= 10**9:
        return Test(reason="Too many rows to simulate.")
    draws = _DRAWS if table.size * _DRAWS <= _MOST_SIMULATED_CELLS // 2 else 999
    rng = np.random.default_rng(seed)
    unplaced, simulated = np.tile(table.sum(axis=0)[:, None], draws), np.zeros(draws)
    for row, row_total in enumerate(table.sum(axis=1)):
        wanted, others = np.full(draws, row_total), unplaced.sum(axis=0)
        for column in range(table.shape[1]):
            others = others - unplaced[column]
            cell = rng.hypergeometric(unplaced[column], others, wanted)
            wanted, unplaced[column] = wanted - cell, unplaced[column] - cell
            simulated += (cell - mean[row, column]) ** 2 / mean[row, column]
    return replace(pearson, p_value=float(1 + (simulated >= pearson.statistic * (1 - 1e-12)).sum()) / (draws + 1))


def rao_scott(tables: Array, pearson: float, cells: list[Array], design: Design) -> Test:
    """Pearson's statistic with the second-order correction, as an F.

    Each completed data set has a table, and each row's cell in it or -1. Imputing adds to the design's variance.
    """
    table, count = tables.mean(axis=0), len(tables)
    if table.size > _MOST_DESIGN_CELLS:
        return Test(reason=f"The table has more than {_MOST_DESIGN_CELLS:,} cells.")
    shares = table.ravel() / table.sum()
    contrasts = np.kron(*(np.vstack([-np.ones(size - 1), np.eye(size - 1)]) for size in table.shape))
    divided = contrasts * np.divide(1, shares, out=np.zeros_like(shares), where=shares > 0)[:, None]

    def as_effects(variance: Array) -> Array:
        return np.linalg.lstsq(contrasts.T @ divided, divided.T @ variance @ divided, rcond=None)[0]

    effects = as_effects(
        np.mean([_variance_of_shares(*each, design) for each in zip(tables, cells, strict=True)], axis=0)
    )
    added = as_effects(between(tables.reshape(count, -1) / table.sum())) if count > 1 else np.zeros_like(effects)
    if (trace := float(np.trace(effects := effects + added))) < 1e-14:
        return Test(reason="The table's shares do not vary between sampling units.")
    df, share = trace**2 / float((effects * effects.T).sum()), np.trace(added) / trace
    rank = design.rank if count == 1 else float(pooled_degrees(share, (count - 1) / max(share, 1e-9) ** 2, design.rank))
    return f_test(pearson / table.sum() / trace, df, df * rank)


def _variance_of_shares(table: Array, cells: Array, design: Design) -> Array:
    shares = table.ravel() / table.sum()
    if not (design.added or design.replicate_weights):
        design, cells = _pooled(design, cells)

    def scores(span: slice) -> tuple[Array, Array]:
        own = cells[span]
        return np.arange(span.start, span.stop), ((np.arange(table.size)[:, None] == own) - shares[:, None]) * (
            own >= 0
        )

    variance = design.variance_of_total(map(scores, chunks(0, design.size, 2_048)), table.size)
    return variance * (design.weight_scale / table.sum()) ** 2


def _pooled(design: Design, cells: Array) -> tuple[Design, Array]:
    """Rows that share a cell and a unit, as one row with the same sum of weights and of squared weights."""
    groups = nested_codes(cells, *(each for each in (design.stratum, design.cluster) if each is not None))
    last = last_rows(groups)
    weights = np.ones(design.size) if design.weights is None else design.weights
    total = np.bincount(groups, weights)
    weight = np.bincount(groups, weights**2 / (1 if design.frequency is None else design.frequency)) / total
    cluster, stratum = part_of(design.cluster, last), part_of(design.stratum, last)
    pooled = Design(design.spec, len(last), total / weight, weight, cluster, stratum, design.units, design.shrink)
    return pooled, cells[last]
