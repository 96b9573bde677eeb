"""The report as a manuscript in Word: the text with its main tables and figures, and then a supplement."""

import datetime
import io
import re
import zipfile
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any
from xml.sax.saxutils import escape

import docx
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls
from docx.shared import Pt, RGBColor

from oddsladder.report import markdown
from oddsladder.report.document import (
    Block,
    Bullets,
    Cell,
    Code,
    Details,
    Document,
    Figure,
    Line,
    Markdown,
    Paragraph,
    Pointer,
    Section,
    Table,
    find,
)

_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
_PAGE_WIDTH = 468  # in points, between the margins
_TWIPS = _PAGE_WIDTH * 20
_DIGIT = 0.52  # of the font size


def render_word(document: Document, pictures: Callable[[], Mapping[str, bytes]]) -> bytes:
    """`pictures` gives each figure's PNG by its key. It is asked last, so they can be drawn meanwhile."""
    file = docx.Document()
    properties = file.core_properties
    properties.title, properties.author, properties.comments = _NOT_XML.sub("", document.title)[:250], "", ""
    properties.created = properties.modified = datetime.datetime(2000, 1, 1)
    page = file.sections[0]
    page.left_margin = page.right_margin = Pt(72)
    file.styles["Normal"].font.size = Pt(10.5)
    file.styles["Caption"].font.color.rgb = RGBColor(0x1F, 0x29, 0x33)
    writer = _Writer()
    writer.paragraph(_run(document.title), "Title")
    writer.paragraph(_run(document.subtitle), "Subtitle")
    writer.blocks(document.sections, 1)
    writer.supplement(document.sections)
    # python-docx searches the whole document for each picture that it adds, so they go in while it is empty.
    drawn = pictures()
    elements = [_picture(file, part, drawn[part.key]) if isinstance(part, Figure) else part for part in writer.parts]
    end = file.element.body.sectPr
    for element in elements:
        end.addprevious(element)
    stream = io.BytesIO()
    file.save(stream)
    return _without_clock_times(stream)


def _picture(file: Any, figure: Figure, png: bytes) -> Any:
    paragraph = file.add_paragraph()
    paragraph.paragraph_format.keep_with_next = True
    own = figure.canvas.look.width
    width = own * min(1, 590 / figure.canvas.height, _PAGE_WIDTH / own)
    picture = paragraph.add_run().add_picture(io.BytesIO(png), width=Pt(width))
    picture._inline.docPr.set("descr", _NOT_XML.sub("", figure.alt))
    return paragraph._p


def _without_clock_times(stream: io.BytesIO) -> bytes:
    result = io.BytesIO()
    with zipfile.ZipFile(stream) as source, zipfile.ZipFile(result, "w") as target:
        for name in source.namelist():
            method = zipfile.ZIP_STORED if name.endswith(".png") else zipfile.ZIP_DEFLATED
            target.writestr(zipfile.ZipInfo(name), source.read(name), method, 1)
    return result.getvalue()


def _run(text: str, look: str = "") -> str:
    lines = (f'<w:t xml:space="preserve">{escape(each)}</w:t>' for each in _NOT_XML.sub("", text).split("\n"))
    return f"<w:r><w:rPr>{look}</w:rPr>{'<w:br/>'.join(lines)}</w:r>" if text else ""


def _size(points: float) -> str:
    return f'<w:sz w:val="{round(2 * points)}"/>'


_INTERVAL = re.compile(r"(?<=\d) to (?=[\d−])")
_BOLD, _ITALIC, _MONOSPACE = "<w:b/>", "<w:i/>", '<w:rFonts w:ascii="Courier New" w:hAnsi="Courier New"/>'
_LOOKS = {"code_inline": _MONOSPACE, "strong": _BOLD, "em": _ITALIC}
_KEEP = "<w:keepNext/>"


class _Writer:
    """Writes XML, because python-docx's own tables take time that grows with the square of their size."""

    def __init__(self) -> None:
        self.parts: list[Any] = []  # XML elements, and the figures between them

    def paragraph(self, runs: str, style: str = "Normal", layout: str = "") -> None:
        self.parts.append(
            parse_xml(f'<w:p {nsdecls("w")}><w:pPr><w:pStyle w:val="{style}"/>{layout}</w:pPr>{runs}</w:p>')
        )

    def blocks(self, blocks: Iterable[Block], depth: int) -> None:
        for block in blocks:
            match block:
                case Section():
                    self.paragraph(
                        _run(f"{block.title} ({block.tag})" if block.tag else block.title), f"Heading{depth}"
                    )
                    self.blocks(block.blocks, depth + 1)
                case Details():
                    pass  # it goes in the supplement
                case Pointer() if block.tables:
                    named = ", ".join(f"Table {number} ({what})" for what, number in block.tables.items())
                    self.paragraph(_run(f"See {named}.", _size(9)))
                case Paragraph():
                    self.paragraph(_run(block.text, {"warning": _BOLD, "note": _ITALIC, "": ""}[block.tone]))
                case Bullets():
                    for item in block.items:
                        self.paragraph(_run(item), "ListBullet")
                case Code():
                    self.paragraph(_run(block.text, _MONOSPACE + _size(8.5)))
                case Markdown():
                    self.markdown(block.text)
                case Figure():
                    self.figure(block)
                case Table():
                    for panel in block.panels(_PAGE_WIDTH / (7.5 * _DIGIT)):
                        self.table(panel)

    def supplement(self, sections: list[Section]) -> None:
        """What the page folds away, under the heading of its section."""
        folded = [
            (section, [each for each in section.blocks if isinstance(each, Details)])
            for section in find(sections, Section)
        ]
        self.paragraph(_run("Supplement"), "Heading1", "<w:pageBreakBefore/>")
        for section, own in (each for each in folded if each[1]):
            self.paragraph(_run(section.title), "Heading2")
            for details in own:
                self.paragraph(_run(details.summary), "Heading3")
                self.blocks(_unfolded(details), 4)

    def markdown(self, text: str) -> None:
        lists: list[str] = []
        is_heading = False
        for token in markdown.tokens(text):
            if token.type.endswith("list_open"):
                lists.append("ListBullet" if token.type.startswith("bullet") else "ListNumber")
            elif token.type.endswith("list_close"):
                lists.pop()
            elif token.type in ("fence", "code_block"):
                self.blocks([Code(token.content.rstrip())], 0)
            elif token.type == "inline":
                self.paragraph(
                    _inline(token.children or []), "Heading4" if is_heading else lists[-1] if lists else "Normal"
                )
            is_heading = token.type == "heading_open"

    def figure(self, figure: Figure) -> None:
        self.parts.append(figure)
        self.paragraph(_run(f"Figure {figure.number}. {figure.caption}"), "Caption")

    def table(self, table: Table) -> None:
        spacing = '<w:spacing w:before="200" w:after="60"/>'
        self.paragraph(_run(f"Table {table.number}. {table.caption}"), "Caption", _KEEP + spacing)
        widths = [round(share * _TWIPS) for share in table.column_shares()]
        points = min(9, max(7.5, int(2 * _PAGE_WIDTH / (_DIGIT * sum(table.column_needs))) / 2))
        rows = [_row(table, row, widths, points, position) for position, row in enumerate(table.header + table.lines)]
        rules = "".join(f'<w:{side} w:val="single" w:sz="8"/>' for side in ("top", "bottom"))
        margins = "".join(f'<w:{side} w:w="45" w:type="dxa"/>' for side in ("left", "right"))
        grid = "".join(f'<w:gridCol w:w="{width}"/>' for width in widths)
        self.parts.append(
            parse_xml(
                f'<w:tbl {nsdecls("w")}><w:tblPr><w:tblW w:w="{_TWIPS}" w:type="dxa"/>'
                f"<w:tblBorders>{rules}</w:tblBorders>"
                f'<w:tblLayout w:type="fixed"/><w:tblCellMar>{margins}</w:tblCellMar></w:tblPr>'
                f"<w:tblGrid>{grid}</w:tblGrid>{''.join(rows)}</w:tbl>"
            )
        )
        self.paragraph(
            _run(table.footnote, _size(8)), layout='<w:spacing w:before="60" w:line="240" w:lineRule="auto"/>'
        )


def _unfolded(details: Details) -> Iterator[Block]:
    for block in details.blocks:
        yield from _unfolded(block) if isinstance(block, Details) else [block]


def _inline(tokens: Iterable[Any]) -> str:
    runs, opened, address = [], set[str](), ""
    for token in tokens:
        kind, _, edge = token.type.rpartition("_")
        if edge in ("open", "close"):
            opened ^= {kind}
            address = str(token.attrs.get("href", address))
            runs.append(_run(f" ({address})") if token.type == "link_close" else "")
        else:
            styles = opened | {token.type}
            look = "".join(each for name, each in _LOOKS.items() if name in styles)
            runs.append(_run({"softbreak": " ", "hardbreak": "\n"}.get(token.type, token.content), look))
    return "".join(runs)


def _row(table: Table, row: Line, widths: list[int], points: float, position: int) -> str:
    is_head = position < len(table.header)
    side = "bottom" if position == len(table.header) - 1 else "top" if row.style == "total" else ""
    keep = _KEEP if is_head or row.style == "group" or len(table.lines) < 15 else ""

    def cell(column: int, item: Cell) -> str:
        bold = _BOLD if is_head or row.is_bold(column, item) else ""
        is_spanning = item.span > 1 and column > 0
        rule = f'<w:tcBorders><w:{side} w:val="single" w:sz="4"/></w:tcBorders>' if side else ""
        if is_spanning and item.detail and not is_head:
            rule += '<w:shd w:val="clear" w:color="auto" w:fill="F1F3F5"/>'
        text, detail = (
            _INTERVAL.sub("\u00a0to\u00a0", each) if column and not is_head else each
            for each in (item.text, item.detail)
        )
        runs = _run(text, bold + _size(points)) + _run(detail and f"\n({detail})", _size(points - 1))
        align = "left" if column in table.text_columns else "center" if item.span > 1 else "right"
        indent = '<w:ind w:left="170"/>' if not column and row.style == "indent" else ""
        # Neighbouring headings each get a rule of their own, with a gap between them.
        under = ""
        if is_head and is_spanning and item.text and not side:
            under, indent = (
                '<w:pBdr><w:bottom w:val="single" w:sz="4" w:space="1"/></w:pBdr>',
                '<w:ind w:left="80" w:right="80"/>',
            )
        return (
            f'<w:tc><w:tcPr><w:tcW w:w="{sum(widths[column : column + item.span])}" w:type="dxa"/><w:gridSpan '
            f'w:val="{item.span}"/>{rule}</w:tcPr>'
            f'<w:p><w:pPr>{keep}{under}<w:spacing w:before="20" w:after="20" w:line="240" w:lineRule="auto"/>{indent}'
            f'<w:jc w:val="{align}"/><w:rPr>{_size(points)}</w:rPr></w:pPr>{runs}</w:p></w:tc>'
        )

    cells = "".join(cell(*placed) for placed in table.placed(row))
    return f"<w:tr><w:trPr><w:cantSplit/>{'<w:tblHeader/>' if is_head else ''}</w:trPr>{cells}</w:tr>"
