"""The report as data. HTML, Word, LaTeX and Excel are all rendered from these objects, and all text is plain."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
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
        return " ".join([*self.notes, f"Source: {', '.join(self.sources)}."])

    def placed(self, row: Line) -> Iterator[tuple[int, Cell]]:
        """Each cell with its first column, and empty cells up to the table's width."""
        column = 0
        for cell in row.cells:
            yield column, cell
            column += cell.span
        yield from ((at, Cell()) for at in range(column, self.width))

    def column_shares(self) -> list[float]:
        """How a page's width is shared, by what each column holds."""
        needs = [4.0] * self.width
        for row in self.header + self.lines:
            for column, cell in self.placed(row):
                whole = max(len(cell.text), 0.85 * len(cell.detail))
                word = max(map(len, f"{cell.text} {cell.detail}".split()), default=0)
                wraps = column in self.text_columns or row in self.header or self.width > 6
                if cell.span == 1:
                    needs[column] = max(needs[column], min(word, 22), min(whole * (0.6 if wraps else 1), 26))
        return [(need + 2) / (sum(needs) + 2 * len(needs)) for need in needs]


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


Block = Table | Figure | Paragraph | Bullets | Code | Markdown | Details | Section
Kind = TypeVar("Kind")


@dataclass(frozen=True)
class Document:
    title: str
    subtitle: str
    results_folder: str  # relative to the analysis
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
