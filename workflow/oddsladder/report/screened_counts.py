"""The crosstabs and Table 1 without their small cells. Two tables of the same variables hide the same ones."""

from collections import Counter
from collections.abc import Iterable

import numpy as np

from oddsladder.core.markers import ALL
from oddsladder.report.suppression import combined_levels, hidden_cells
from oddsladder.results.folder import grouped
from oddsladder.results.tables import Row

Counts = dict[tuple[str, str], float]


def _totals(rows: Iterable[Row], key: str) -> dict[str, float]:
    return {level: sum(row["count"] for row in own) for level, own in grouped(rows, key).items()}


class ScreenedCounts:
    def __init__(self, counts: list[Row], summary: list[Row], design: Row, smallest: int) -> None:
        self.smallest, self.outcome = smallest, design["outcome"]
        self.by = design["described_by"] or self.outcome
        self._labels: dict[tuple[str, frozenset[str]], dict[str, str]] = {}
        self._hidden: dict[frozenset[str], set[frozenset[tuple[str, str]]]] = {}
        self.altered = set[str]()  # the variables whose tests and crude estimates would give a cell away
        sizes = [row for row in summary if row["variable"] == ALL and row["group"] != ALL]
        self.groups = self._combined(self.by, _totals(sizes, "group")) | {ALL: ALL}
        self.shares = {row["group"]: row["percent"] for row in sizes} | {ALL: 100}
        self.summary = [row for own in grouped(summary, "variable").values() for row in self._summarised(own)]
        self.counts = [
            row
            for own in grouped(counts, "variable").values()
            for row in self._crosstab(own, sum(_totals(sizes, "group").values()))
        ]

    def _combined(self, name: str, totals: dict[str, float]) -> dict[str, str]:
        return self._labels.setdefault((name, frozenset(totals)), combined_levels(totals, self.smallest))

    def _is_hidden(self, names: tuple[str, str], cells: Counts) -> dict[tuple[str, str], bool]:
        places = {cell: frozenset(zip(names, cell, strict=True)) for cell in cells}
        if (known := self._hidden.get(frozenset(names))) is None:
            rows, columns = (list(dict.fromkeys(cell[side] for cell in cells)) for side in (0, 1))
            table = np.array([[cells[row, column] for column in columns] for row in rows])
            known = {
                places[rows[row], columns[column]] for row, column in np.argwhere(hidden_cells(table, self.smallest))
            }
            self._hidden[frozenset(names)] = known
        if known and self.outcome in names:
            self.altered |= set(names) - {self.outcome}
        return {cell: place in known or cells[cell] < self.smallest for cell, place in places.items()}

    def _summarised(self, rows: list[Row]) -> list[Row]:
        name, is_mean = rows[0]["variable"], rows[0]["percent"] is None
        if is_mean and name == self.outcome:  # it would split the levels that were joined
            return []
        levels = self._combined(name, _totals([row for row in rows if row["group"] == ALL], "level"))
        joined = [levels, *([self.groups] if self.by == self.outcome else [])]
        self.altered |= {name} if any(len({*each.values()}) < len(each) for each in joined) else set()
        named = [
            row | {"level": levels[row["level"]], "group": self.groups[row["group"]], "was": row["group"]}
            for row in rows
        ]
        found: dict[tuple[str, str], Row] = {}
        for cell, own in grouped(named, "level", "group").items():
            groups = {row["was"]: self.shares[row["was"]] for row in own}
            row: Row = {key: own[0][key] for key in ("variable", "level", "group")} | dict.fromkeys(
                ("percent", "mean", "sd", "missing")
            )
            row["count"] = sum(each["count"] for each in own)
            if is_mean:
                row |= {key: own[0][key] for key in ("mean", "sd")} if len(own) == 1 else {}
            elif name == ALL:
                row["percent"] = sum(each["percent"] for each in own)
            else:
                row["percent"] = sum(each["percent"] * groups[each["was"]] for each in own) / sum(groups.values())
            found[cell] = row
        if is_mean or name == ALL:
            return list(found.values())
        is_hidden = self._is_hidden(
            (name, self.by), {cell: row["count"] for cell, row in found.items() if cell[1] != ALL}
        )
        return [row | ({"count": None, "percent": None} if is_hidden.get(cell) else {}) for cell, row in found.items()]

    def _crosstab(self, rows: list[Row], size: float) -> list[Row]:
        name: str = rows[0]["variable"]
        if abs(sum(row["count"] for row in rows) - size) > 0.5:  # those with no value would show, by subtraction
            self.altered.add(name)
            return []
        levels, outcomes = (
            self._combined(name, _totals(rows, "level")),
            self._combined(self.outcome, _totals(rows, "outcome")),
        )
        named: list[Row] = [row | {"level": levels[row["level"]], "outcome": outcomes[row["outcome"]]} for row in rows]
        cells, totals = grouped(named, "level", "outcome"), (_totals(named, "level"), _totals(named, "outcome"))
        is_hidden = self._is_hidden(
            (name, self.outcome), {cell: sum(row["count"] for row in own) for cell, own in cells.items()}
        )
        self.altered |= {name} if len(cells) < len(rows) else set()
        is_weighted, weights, found = rows[0]["weighted_count"] is not None, Counter[str](), []
        weight = "weighted_count" if is_weighted else "count"
        for row in named:
            weights[row["level"]] += row[weight]
        for cell, own in cells.items():
            row = own[0] | {
                "level_total": totals[0][cell[0]],
                "outcome_total": totals[1][cell[1]],
                "is_weighted": is_weighted,
            }
            if name in self.altered:
                row |= dict.fromkeys(
                    ("count", "weighted_count", "row_percent", "column_percent", "expected", "adjusted_residual")
                )
            if not is_hidden[cell]:
                row["count"] = sum(each["count"] for each in own)
                row["row_percent"] = 100 * sum(each[weight] for each in own) / weights[cell[0]]
            found.append(row)
        return found
