"""The report as data. HTML, Word, LaTeX and Excel are all rendered from these objects, and all text is plain."""

import math
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import pairwise
from typing import Literal, TypeVar

from oddsladder.report.figures.canvas import Canvas


@dataclass(frozen=True)
class Cell:
    text: str = ""
    detail: str = ""  # a smaller second line, such as an interval
    value: float | None = None  # unrounded, for a spreadsheet
    span: int = 1
    is_strong: bool = False


@dataclass(frozen=True)
class Line:
    cells: list[Cell]
    style: Literal["", "group", "indent", "total"] = ""

    def is_bold(self, column: int, cell: Cell) -> bool:
        return cell.is_strong or (not column and self.style in ("group", "total"))


def line(*cells: Cell | str, style: Literal["", "group", "indent", "total"] = "") -> Line:
    return Line([Cell(cell) if isinstance(cell, str) else cell for cell in cells], style)


@dataclass
class Table:
    caption: str
    header: list[Line]
    lines: list[Line]
    notes: list[str]
    sources: list[str]  # within the results folder
    text_columns: tuple[int, ...] = (0,)  # set flush left
    number: str = ""

    @property
    def width(self) -> int:
        return sum(cell.span for cell in self.header[-1].cells)

    @property
    def footnote(self) -> str:
        return " ".join(self.notes)

    def placed(self, row: Line) -> Iterator[tuple[int, Cell]]:
        """Each cell with its first column, and empty cells up to the table's width."""
        column = 0
        for cell in row.cells:
            yield column, cell
            column += cell.span
        yield from ((at, Cell()) for at in range(column, self.width))

    @cached_property
    def column_needs(self) -> list[float]:
        """In characters. Labels and headings may wrap; a number or an interval may not."""
        needs = [4.0] * self.width
        for at, row in enumerate(self.header + self.lines):
            for column, cell in self.placed(row):
                whole = max(len(cell.text), 0.9 * (len(cell.detail) + 2))
                word = max(map(len, f"{cell.text} {cell.detail}".split()), default=0)
                room = min(0.6 * whole, 14) if at < len(self.header) else min(whole, 32)
                if column in self.text_columns:
                    room = min(0.6 * whole, 26)
                if cell.span == 1:
                    needs[column] = max(needs[column], min(word, 22), room)
        return [need + 2 for need in needs]

    def column_shares(self) -> list[float]:
        needs = self.column_needs
        return [need / sum(needs) for need in needs]

    def panels(self, most: float) -> "list[Table]":
        """Its columns in as few runs of that many characters as will do, each beside the labels."""
        needs = self.column_needs
        count = math.ceil(sum(needs[1:]) / (most - needs[0]))
        while count < self.width - 1 and any(
            needs[0] + sum(needs[start:stop]) > most for start, stop in self._runs(count)
        ):
            count += 1
        if count < 2:
            return [self]
        parts = [self._columns(start, stop) for start, stop in self._runs(count)]
        parts[1:] = [replace(part, caption=f"{self.caption} (continued)") for part in parts[1:]]
        return [*(replace(part, notes=[]) for part in parts[:-1]), parts[-1]]

    def _runs(self, count: int) -> list[tuple[int, int]]:
        return list(pairwise(1 + part * (self.width - 1) // count for part in range(count + 1)))

    def _columns(self, start: int, stop: int) -> "Table":
        def clipped(row: Line) -> Line:
            spans = [
                (cell, (not at) + max(min(at + cell.span, stop) - max(at, start), 0)) for at, cell in self.placed(row)
            ]
            return replace(row, cells=[replace(cell, span=span) for cell, span in spans if span])

        text_columns = (0, *(at - start + 1 for at in self.text_columns if start <= at < stop))
        return replace(
            self, header=[*map(clipped, self.header)], lines=[*map(clipped, self.lines)], text_columns=text_columns
        )


@dataclass
class Figure:
    key: str  # names its files
    canvas: Canvas
    caption: str
    alt: str
    number: str = ""


@dataclass(frozen=True)
class Paragraph:
    text: str
    tone: Literal["", "warning", "note"] = ""


@dataclass(frozen=True)
class Bullets:
    items: list[str]


@dataclass(frozen=True)
class Pointer:
    """Names the tables behind what was just said."""

    sources: dict[str, str]  # by what each holds
    tables: dict[str, str] = field(default_factory=dict)  # their numbers, once they have any


@dataclass(frozen=True)
class Code:
    text: str


@dataclass(frozen=True)
class Markdown:
    text: str


@dataclass(frozen=True)
class Details:
    summary: str
    blocks: "list[Block]"


@dataclass(frozen=True)
class Section:
    key: str
    title: str
    blocks: "list[Block]"
    tag: str = ""  # a word or two beside the title


Block = Table | Figure | Paragraph | Bullets | Pointer | Code | Markdown | Details | Section
Kind = TypeVar("Kind")


@dataclass(frozen=True)
class Document:
    title: str
    subtitle: str
    sections: list[Section] = field(default_factory=list)


def find(blocks: Iterable[Block], kind: type[Kind]) -> Iterator[Kind]:
    for block in blocks:
        if isinstance(block, kind):
            yield block
        if isinstance(block, Section | Details):
            yield from find(block.blocks, kind)


def folded(summary: str, blocks: Iterable[Block]) -> list[Block]:
    content = list(blocks)
    return [Details(summary, content)] if content else []


def give_numbers(blocks: Iterable[Block], counts: Counter[tuple[type, str]], series: str = "") -> None:
    """What is folded away is numbered S1, S2, like a supplement, so that the main numbers run on without gaps."""
    for block in blocks:
        if isinstance(block, Table | Figure):
            counts[type(block), series] += 1
            block.number = f"{series}{counts[type(block), series]}"
        elif isinstance(block, Section | Details):
            give_numbers(block.blocks, counts, "S" if isinstance(block, Details) else series)


def point_to_tables(blocks: list[Block]) -> None:
    """Each source is shown by the first table that rests chiefly on it."""
    numbers = {table.sources[0]: table.number for table in reversed([*find(blocks, Table)])}
    for pointer in find(blocks, Pointer):
        pointer.tables.update({what: numbers[source] for what, source in pointer.sources.items() if source in numbers})
