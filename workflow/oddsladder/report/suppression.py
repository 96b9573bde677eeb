"""Which levels to combine, and which cells of a table of counts to hide, so that no small count can be worked out."""

from collections.abc import Mapping

import numpy as np

from oddsladder.core.arrays import Array


def combined_levels(totals: Mapping[str, float], smallest: int) -> dict[str, str]:
    """Each level's label, once every rare one has joined its smaller neighbour. Then every total can be shown."""
    groups, sizes = [[level] for level in totals], list(totals.values())
    while len(groups) > 1 and min(sizes) < smallest:
        at = sizes.index(min(sizes))
        first = min(at, min((each for each in (at - 1, at + 1) if 0 <= each < len(sizes)), key=sizes.__getitem__))
        groups[first : first + 2] = [groups[first] + groups[first + 1]]
        sizes[first : first + 2] = [sizes[first] + sizes[first + 1]]
    return {level: " or ".join(group) if len(group) > 1 else level for group in groups for level in group}


def hidden_cells(counts: Array, smallest: int) -> Array:
    """Each small cell, as the corner of a hidden rectangle whose two neighbouring corners are large.

    Counts can then move around the rectangle and leave every total as it is, so the cell could as well be large.
    """
    is_large = counts >= smallest
    is_hidden = ~is_large
    for row, column in np.argwhere(~is_large):
        cost = ~is_hidden * (1 + counts / (1 + counts.sum()))  # the fewest further cells, and then the smallest
        costs = cost + cost[row] + cost[:, [column]]
        costs[~(is_large[row] & is_large[:, [column]])] = np.inf
        if np.isinf(costs.min()):
            return np.ones(counts.shape, dtype=bool)
        other_row, other_column = np.unravel_index(costs.argmin(), costs.shape)
        is_hidden[np.ix_([row, other_row], [column, other_column])] = True
    return is_hidden
