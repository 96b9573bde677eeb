"""`report.tables`: models as columns, laid out as the author asks."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace

from oddsladder.core.markers import CUT
from oddsladder.core.text import series
from oddsladder.report import numbers
from oddsladder.report.cells import count_cell, fixed_cell, p_cell
from oddsladder.report.document import Cell, Line, Section, Table, line
from oddsladder.report.model_view import CONSTANTS, View
from oddsladder.results.folder import Results, grouped
from oddsladder.results.tables import Row
from oddsladder.spec.report_keys import TableSpec

_FOOTER = {"n": "n", "cases": "Cases", "sets": "Matched sets", "clusters": "Clusters", "loglik": "Log likelihood"}
_FOOTER |= {"aic": "AIC", "bic": "BIC", "pseudo_r2": "Pseudo R²", "r2": "R²", "model_test": "Test of the slopes"}
_DECIMALS = {"loglik": 2, "aic": 1, "bic": 1, "pseudo_r2": 3, "r2": 3}


def own_tables_section(results: Results, specs: tuple[TableSpec, ...]) -> list[Section]:
    return [Section("tables", "Tables", [_Layout(results, spec).table() for spec in specs])] if specs else []


@dataclass(frozen=True)
class _Column:
    view: View
    equation: str | None  # None where the equations are panels of rows
    rows: dict[tuple[str, str, str], Row]  # by panel, term and level


def _panel(view: View, row: Row) -> str:
    """A cut is a row of the model's one panel."""
    return "" if row["term"] == CUT or not row["equation"] else view.equation_name(row["equation"])


def _level(row: Row) -> str:
    return f"above {row['equation']}" if row["term"] == CUT else str(row["level"])


class _Layout:
    def __init__(self, results: Results, spec: TableSpec) -> None:
        self.spec, self.views = spec, [View(results, name) for name in spec.models]
        self.columns = [column for view in self.views for column in self._columns_of(view)]
        chosen = [row for column in self.columns for row in column.rows.values()]
        errors = [row["std_error"] for row in chosen if row["std_error"]]
        least = 2 if "ratio" in spec.show else 3
        needed = min(max(least, numbers.decimals_for(min(errors, default=1), least) - 3 + least), 6)
        self.digits = needed if spec.digits is None else spec.digits
        self.is_stacked = spec.layout == "stacked" and len(spec.show) > 1
        self.width = len(spec.show) - self.is_stacked

    def _choice(self, row: Row) -> str | None:
        """The entry of `rows` that asks for it."""
        names = (f"{row['term']}[{row['level']}]", str(row["term"]))
        return next((name for name in names if name in self.spec.rows), None if self.spec.rows else "")

    def _columns_of(self, view: View) -> list[_Column]:
        rows = [
            row | {"panel": _panel(view, row)} for row in view.table("coefficients") if self._choice(row) is not None
        ]
        panels = grouped(rows, "panel")
        if self.spec.equations == "columns" and len(panels) > 1:
            return [
                _Column(view, panel, {("", row["term"], _level(row)): row for row in own})
                for panel, own in panels.items()
            ]
        keyed = {(row["panel"] if len(panels) > 1 else "", row["term"], _level(row)): row for row in rows}
        return [_Column(view, None, keyed)]

    def _name(self, view: View, shown: str) -> str:
        statistic = "t" if any(row["df"] for row in view.slopes) else "z"
        names = {"estimate": "Coefficient", "ratio": numbers.sentence(view.measure), "std_error": "SE"}
        return (names | {"interval": view.level, "statistic": statistic, "p_value": "p"})[shown]

    def _cell(self, view: View, row: Row, shown: str) -> Cell:
        as_ratio = "ratio" in self.spec.show and row["ratio"] is not None
        if shown == "interval":
            ends = [row[f"{'ratio' if as_ratio else 'conf'}_{end}"] for end in ("low", "high")]
            return Cell(numbers.NONE if None in ends else " to ".join(numbers.fixed(end, self.digits) for end in ends))
        if shown == "p_value":
            return p_cell(row[shown])
        value = row["estimate" if shown == "ratio" and not as_ratio else shown]
        value = value * row["ratio"] if shown == "std_error" and as_ratio and value else value
        return fixed_cell(value, 2 if shown == "statistic" else self.digits)

    def _cells(self, column: _Column, key: tuple[str, str, str]) -> list[Cell]:
        if (row := column.rows.get(key)) is None:
            return [Cell()] * self.width
        first, *others = (self._cell(column.view, row, shown) for shown in self.spec.show)
        p_value = math.inf if row["p_value"] is None or row["term"] == CUT else row["p_value"]
        first = replace(first, text=first.text + "*" * sum(p_value < level for level in self.spec.stars))
        return [replace(first, detail=others[0].text), *others[1:]] if self.is_stacked else [first, *others]

    def _label(self, key: tuple[str, str, str]) -> str:
        view, row = next((each.view, each.rows[key]) for each in self.columns if key in each.rows)
        choice = self._choice(row) or ""
        own = self.spec.rows.get(choice)
        if own and choice != str(row["term"]):
            return own
        return (own or view.label(row["term"])) + (f": {key[2]}" if key[2] else "")

    def _body(self) -> Iterator[Line]:
        rows = {key: row for column in self.columns for key, row in column.rows.items()}
        order = list(self.spec.rows)
        for panel in dict.fromkeys(key[0] for key in rows):
            yield from [line(Cell(panel, span=1 + self.width * len(self.columns)), style="total")] if panel else []
            own = [key for key in rows if key[0] == panel]
            own.sort(key=lambda key: order.index(self._choice(rows[key]) or "") if order else key[1] in CONSTANTS)
            for key in own:
                yield line(self._label(key), *(cell for column in self.columns for cell in self._cells(column, key)))

    def _across(self, view: View, cell: Cell) -> Cell:
        return replace(cell, span=self.width * sum(column.view is view for column in self.columns))

    def _footer(self) -> Iterator[Line]:
        named = {_FOOTER[name]: [_statistic(view, name) for view in self.views] for name in self.spec.footer}
        own = {label: [*map(Cell, texts)] for label, texts in self.spec.lines.items()}
        for at, (label, cells) in enumerate((own | named).items()):
            yield line(label, *map(self._across, self.views, cells), style="" if at else "total")

    def _header(self) -> Iterator[Line]:
        if len(self.views) > 1 or self.spec.models[self.views[0].name]:
            yield line("", *(self._across(view, Cell(self._heading(view))) for view in self.views))
        if any(column.equation is not None for column in self.columns):
            yield line("", *(Cell(column.equation or "", span=self.width) for column in self.columns))
        cells: list[Cell] = []
        for column in self.columns:
            first, *others = (self._name(column.view, shown) for shown in self.spec.show)
            cells += (
                [Cell(first, others[0]), *map(Cell, others[1:])] if self.is_stacked else map(Cell, [first, *others])
            )
        yield line("", *cells)

    def _notes(self) -> Iterator[str]:
        yield from filter(None, [self.spec.note])
        if levels := sorted(self.spec.stars, reverse=True):
            yield "; ".join(f"{'*' * count} p < {level:g}" for count, level in enumerate(levels, 1)) + "."
        shown = {row["term"] for column in self.columns for row in column.rows.values()}
        references = {
            f"{term['label']}: {term['reference']}"
            + (f" in {self._heading(view)}" if self._differs(term) else ""): None
            for view in self.views
            for term in view.terms.values()
            if term["term"] in shown and term["reference"] is not None
        }
        yield from [f"Reference levels: {'; '.join(references)}."] if references else []
        if {"ratio", "std_error"} <= set(self.spec.show):
            yield "A ratio's standard error is its own, by the delta method."
        if "ratio" in self.spec.show and any(
            row["ratio"] is None for column in self.columns for row in column.rows.values()
        ):
            yield "What has no ratio, such as a constant, is given as a coefficient."
        remarks = {view.name: list(self._remarks(view, shown)) for view in self.views}
        for remark in dict.fromkeys(each for own in remarks.values() for each in own):
            whose = [self._heading(view) for view in self.views if remark in remarks[view.name]]
            yield remark if len(whose) == len(self.views) else f"{series(whose)}: {remark}"

    def _remarks(self, view: View, shown: set[str]) -> Iterator[str]:
        if view.fit["status"] != "ok":
            yield view.fit["reason"]
        if any(row["searched_low"] is not None for row in view.slopes):
            yield "A search freed some slopes, whose intervals and p-values here do not allow for it."
        measures = {row["equation"]: view.kind.measure(view.subject, row["equation"]) for row in view.slopes}
        if any(measures.values()) and "ratio" in self.spec.show:
            parts = (
                f"{(view.equation_name(part) or 'Location')}: {own or view.measure}" for part, own in measures.items()
            )
            yield f"{'; '.join(parts)}."
        if hidden := [view.label(term) for term in grouped(view.slopes, "term") if term not in shown]:
            yield f"Also adjusted for {series(hidden)}."

    def _heading(self, view: View) -> str:
        return self.spec.models[view.name] or view.short_name

    def _differs(self, term: Row) -> bool:
        return any(view.terms.get(term["term"], term)["reference"] != term["reference"] for view in self.views)

    def table(self) -> Table:
        caption = self.spec.title or f"Models of {series(dict.fromkeys(view.outcome for view in self.views))}"
        sources = [view.source("coefficients") for view in self.views]
        return Table(caption, list(self._header()), [*self._body(), *self._footer()], list(self._notes()), sources)


def _statistic(view: View, name: str) -> Cell:
    if name == "model_test":
        test = view.fit[name]
        return Cell(numbers.test_phrase(test) if test and test["p_value"] is not None else numbers.NONE)
    value = view.fit["design"].get(name) if name == "clusters" else view.fit.get(name)
    return fixed_cell(value, _DECIMALS[name]) if name in _DECIMALS else count_cell(value)
