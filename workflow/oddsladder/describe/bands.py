"""Groups a numeric variable into levels that make a readable table."""

from dataclasses import replace

import numpy as np

from oddsladder.core.arrays import Array, distinct, tally
from oddsladder.core.text import spell
from oddsladder.data.levels import band_labels
from oddsladder.data.variable import Level, Variable, band, stacked_copies
from oddsladder.results.tables import OutcomeKind

_MOST_LEVELS = 12
_COUNT_BANDS = 6


def tabulated(variable: Variable, weights: Array | None, kind: OutcomeKind = "numbers") -> Variable:
    """Counts keep zero apart and are pooled where they thin out; other numbers are cut at quartiles."""
    if variable.levels or kind == "categories":
        return variable.categorical()
    found, positions = distinct(variable.values)
    if len(found) <= (_COUNT_BANDS if kind == "counts" else _MOST_LEVELS):
        return variable.categorical()
    below = tally(positions, weights=weights).cumsum()
    if kind == "counts":
        ends, start = [0], below[0]
        for bands_left in range(_COUNT_BANDS - 1, 1, -1):
            share = max((below[-1] - start) / bands_left, 0.04 * below[-1])
            end = max(int(np.abs(below - start - share).argmin()), ends[-1] + 1)
            if end >= len(found) - 1 or below[-1] - below[end] < 0.03 * below[-1]:
                break
            ends, start = [*ends, end], below[end]
        cuts = tuple(float(found[end]) for end in ends)
        lows = [float(found[0]), *(cut + 1 for cut in cuts)]
        labels = [
            spell(low) if low == cut else f"{spell(low)} to {spell(cut)}" for low, cut in zip(lows, cuts, strict=False)
        ]
        labels.append(f"{spell(lows[-1])} or more")
    else:
        quartiles = found[np.searchsorted(below, below[-1] * np.array([0.25, 0.5, 0.75]))].astype(float)
        digits = 2 - int(np.floor(np.log10(np.ptp(quartiles) or np.ptp(found.astype(float)))))
        cuts = tuple(sorted({round(float(each), digits) for each in quartiles}))
        labels = list(band_labels(cuts))
    levels = tuple(Level(label, (float(index),)) for index, label in enumerate(labels))
    return replace(variable, values=band(variable.values, cuts), levels=levels)


def tabulated_together(copies: list[Variable], weights: Array | None, kind: OutcomeKind = "numbers") -> list[Variable]:
    """Several versions of one variable, in the same bands. `weights` are for each one's rows."""
    if len(copies) == 1:
        return [tabulated(copies[0], weights, kind)]
    whole = tabulated(stacked_copies(copies), None if weights is None else np.tile(weights, len(copies)), kind)
    ends = np.cumsum([len(each.values) for each in copies])[:-1]
    return [replace(whole, values=own) for own in np.split(whole.values, ends)]
