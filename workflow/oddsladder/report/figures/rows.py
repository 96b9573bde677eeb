"""Charts with a labelled row for each term or level: intervals, and stacked shares."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from oddsladder.report.figures.canvas import INK, MUTED, PALE, RULE, Axis, Canvas, ink_on, page_width
from oddsladder.report.figures.lettering import text_width, wrap

_PAGE_HEIGHT = 560
_LABELS_SHARE = 0.4


@dataclass(frozen=True)
class Mark:
    value: float
    low: float | None
    high: float | None
    colour: str
    panel: int = 0
    is_filled: bool = True


@dataclass(frozen=True)
class ChartRow:
    label: str
    group: str = ""  # a heading over consecutive rows
    marks: list[Mark] = field(default_factory=list)
    shares: list[float] = field(default_factory=list)
    guide: Mark | None = None  # a band behind the marks


def _height(row: ChartRow, width: float) -> float:
    stacked = max((sum(mark.panel == other.panel for other in row.marks) for mark in row.marks), default=1)
    return max(4 + 9.5 * len(wrap(row.label, width - 14, not row.group)), 6 + 5 * stacked, 14 * bool(row.shares))


def _label_width(rows: Sequence[ChartRow]) -> float:
    return min(_LABELS_SHARE * page_width(), 16 + max(text_width(row.label, is_bold=not row.group) for row in rows))


def _pages(rows: Sequence[ChartRow]) -> Iterator[list[ChartRow]]:
    """As few pages as fit, of about equal height."""
    width = _label_width(rows)
    heights = [
        _height(row, width) + 13 * bool(row.group and (not at or rows[at - 1].group != row.group))
        for at, row in enumerate(rows)
    ]
    share = sum(heights) / -(-sum(heights) // _PAGE_HEIGHT)
    page: list[ChartRow] = []
    used = 0.0
    for row, height in zip(rows, heights, strict=True):
        if page and used + height / 2 > share:
            yield page
            page, used = [], used - share
        page.append(row)
        used += height
    yield page


def _lay_out(canvas: Canvas, rows: Sequence[ChartRow], width: float) -> list[tuple[float, float]]:
    """Writes the labels, and gives each row's top and bottom."""
    spans, group, has_groups = [], "", any(row.group for row in rows)
    for row in rows:
        if row.group and row.group != group:
            canvas.paragraph(1, row.group, page_width() - 2, is_bold=True)
            canvas.height += 4
        canvas.height += 5 * bool(group and not row.group)
        group, height = row.group, _height(row, width)
        lines = wrap(row.label, width - 14, not row.group)
        canvas.lines_of_text(9 if group else 1, canvas.height + height / 2, lines, is_bold=has_groups and not group)
        spans.append((canvas.height, canvas.height + height))
        canvas.height += height
    return spans


def _title_axis(canvas: Canvas, left: float, title: str) -> None:
    canvas.height += 15
    canvas.paragraph((left + page_width()) / 2, title, page_width() - left, "center")
    canvas.height += 6


def interval_chart(
    rows: Sequence[ChartRow],
    axis_title: str,
    panels: Sequence[str] = ("",),
    legend: Sequence[tuple[str, str]] = (),
    is_log: bool = False,
    null: float | None = 0.0,
) -> list[Canvas]:
    """The panels share one scale."""
    marks = [mark for row in rows for mark in (*row.marks, row.guide) if mark]
    ends = [end for mark in marks for end in (mark.value, mark.low, mark.high, null) if end is not None]
    if not marks:
        return []
    left, canvases = _label_width(rows), []
    step = (page_width() - left) / len(panels)
    axes = [Axis.around(ends, left + at * step + 7, left + (at + 1) * step - 7, is_log) for at in range(len(panels))]
    ticks = axes[0].ticks(max(5, int(step / 42)))
    if sum(text_width(text, 7) + 4 for _, text in ticks) > step - 14:
        ticks = ticks[:: max(len(ticks) - 1, 1)]
    for page in _pages(rows):
        canvas = Canvas()
        canvas.legend(legend)
        titles = [wrap(title, step - 4, True) for title in panels]
        title_height = 10 * max(map(len, titles)) + 3 if any(panels) else 2
        for axis, title in zip(axes, titles, strict=True):
            canvas.lines_of_text((axis.start + axis.stop) / 2, canvas.height + title_height / 2, title, "center", True)
        canvas.height += title_height
        spans = _lay_out(canvas, page, left)
        for axis in axes:
            for top, bottom in spans:
                canvas.box(axis.start - 4, top + 0.5, axis.stop + 4, bottom - 0.5, PALE)
            for tick, text in ticks:
                canvas.line([(axis(tick), canvas.height), (axis(tick), canvas.height + 3)], MUTED, 0.5)
                canvas.text(axis(tick), canvas.height + 9, text, "center", MUTED, 7)
        for row, (top, bottom) in zip(page, spans, strict=True):
            if row.guide and row.guide.low is not None and row.guide.high is not None:
                canvas.box(axes[0](row.guide.low), top + 0.5, axes[0](row.guide.high), bottom - 0.5, row.guide.colour)
                canvas.line([(axes[0](row.guide.value), y) for y in (top + 0.5, bottom - 0.5)], "#ffffff", 1.2)
        for row, (top, bottom) in zip(page, spans, strict=True):
            for panel, axis in enumerate(axes):
                if null is not None:
                    canvas.line([(axis(null), top), (axis(null), bottom)], INK, 0.5)
                _draw_marks(canvas, axis, [mark for mark in row.marks if mark.panel == panel], (top + bottom) / 2)
        _title_axis(canvas, left, axis_title)
        canvases.append(canvas)
    return canvases


def _draw_marks(canvas: Canvas, axis: Axis, marks: list[Mark], middle: float) -> None:
    for position, mark in enumerate(marks):
        y = middle + 5 * (position - (len(marks) - 1) / 2)
        if mark.low is not None and mark.high is not None:
            canvas.line([(axis(mark.low), y), (axis(mark.high), y)], mark.colour, 1.2)
        canvas.dot(axis(mark.value), y, mark.colour, mark.is_filled)


def share_chart(
    rows: Sequence[ChartRow], legend: Sequence[tuple[str, str]], axis_title: str, lack: str
) -> list[Canvas]:
    """`lack` stands in a row that has no shares."""
    if not rows:
        return []
    left, canvases = _label_width(rows), []
    axis = Axis(0, 1, left, page_width() - 13)
    for page in _pages(rows):
        canvas = Canvas()
        canvas.legend(legend)
        for row, (top, bottom) in zip(page, _lay_out(canvas, page, left), strict=True):
            middle, reached = (top + bottom) / 2, 0.0
            if not row.shares:
                canvas.text(left, middle, lack, colour=MUTED)
            for share, (_, colour) in zip(row.shares, legend, strict=False):
                start, stop, reached = axis(reached), axis(reached + share), reached + share
                canvas.box(start, middle - 5.6, max(stop - 0.5, start), middle + 5.6, colour)
                if stop - start > 17:
                    canvas.text((start + stop) / 2, middle, f"{100 * share:.0f}", "center", ink_on(colour), 7)
        for share in (0, 0.25, 0.5, 0.75, 1):
            canvas.line([(axis(share), canvas.height + 1), (axis(share), canvas.height + 4)], RULE, 0.7)
            canvas.text(axis(share), canvas.height + 10, f"{100 * share:.0f}%", "center", MUTED, 7)
        _title_axis(canvas, left, axis_title)
        canvases.append(canvas)
    return canvases
