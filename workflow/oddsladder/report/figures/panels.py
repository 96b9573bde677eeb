"""Charts with two axes: curves, bars against a curve, and ranked intervals."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import accumulate, groupby

from oddsladder.report.figures.canvas import BLUE, INK, LINE, MUTED, RULE, Axis, Canvas, ink_on, page_width
from oddsladder.report.figures.lettering import text_width, wrap

_PANELS_PER_PAGE = 12
Estimate = tuple[float, float | None, float | None, float | None]  # x, y, low, high


@dataclass(frozen=True)
class Panel:
    x_title: str
    series: list[tuple[str, list[Estimate]]] = field(default_factory=list)  # each with its colour


def _frame(
    canvas: Canvas,
    across: Axis,
    up: Axis,
    x_title: str,
    has_y_labels: bool,
    x_ticks: Sequence[tuple[float, str]] | None = None,
) -> None:
    """Extends the canvas to below the panel's title."""
    for tick, text in up.ticks(5):
        canvas.line([(across.start, up(tick)), (across.stop, up(tick))], RULE, 0.4)
        if has_y_labels:
            canvas.text(across.start - 4, up(tick), text, "right", MUTED, 7)
    canvas.line([(across.start, up.start), (across.stop, up.start)], MUTED, 0.5)
    width = across.stop - across.start
    for tick, text in across.ticks(max(3, int(width / 30))) if x_ticks is None else x_ticks:
        canvas.line([(across(tick), up.start), (across(tick), up.start + 3)], MUTED, 0.5)
        canvas.text(across(tick), up.start + 9, text, "center", MUTED, 7)
    title = wrap(x_title, width + 10)
    canvas.lines_of_text((across.start + across.stop) / 2, up.start + 16 + 5 * len(title), title, "center")
    canvas.height = max(canvas.height, up.start + 23 + LINE * len(title))


def _left_margin(up: Axis) -> float:
    return 8 + max((text_width(text, 7) for _, text in up.ticks(5)), default=0)


def curve_chart(
    panels: Sequence[Panel], legend: Sequence[tuple[str, str]], y_title: str, from_zero: bool, is_stacked: bool = False
) -> list[Canvas]:
    """The panels share the vertical scale. A curve breaks where it has no value. Stacked, curves are shares of one."""
    heights = [
        y for panel in panels for _, points in panel.series for point in points for y in point[1:] if y is not None
    ]
    if not heights:
        return []
    scale = Axis(0, 1, 0, 1) if is_stacked else Axis.around(heights, 0, 1)
    low = 0 if from_zero else scale.low
    columns = min(2 if len(panels) in (1, 2, 4) or is_stacked else 3, int(page_width() / 150))
    per_page = _PANELS_PER_PAGE // 2 if is_stacked else 4 * columns
    canvases = []
    for first in range(0, len(panels), per_page):
        canvas = Canvas()
        canvas.legend(legend)
        canvas.paragraph(1, y_title, page_width() - 2)
        y, left = 0.0, _left_margin(Axis(low, scale.high, 0, 1))
        step, height = (page_width() - left) / columns, 140 if is_stacked else 110 if columns < 3 else 88
        for position, panel in enumerate(panels[first : first + per_page]):
            column = position % columns
            y = y if column else canvas.height + 9
            xs = [point[0] for _, points in panel.series for point in points]
            across = Axis.around(xs, left + column * step, left + (column + 1) * step - 20, margin=0)
            up = Axis(low, scale.high, y + height, y)
            _frame(canvas, across, up, panel.x_title, column == 0)
            if is_stacked:
                _draw_stack(canvas, across, up, panel, [name for name, _ in legend])
            for colour, points in () if is_stacked else panel.series:
                _draw_curve(canvas, across, up, points, colour)
        canvases.append(canvas)
    return canvases


def _draw_curve(canvas: Canvas, across: Axis, up: Axis, points: list[Estimate], colour: str) -> None:
    for is_known, run in groupby(points, key=lambda point: None not in point):
        if is_known:
            line, lower, upper = zip(*([(across(x), up(y or 0)) for y in ys] for x, *ys in run), strict=True)
            canvas.area([*lower, *reversed(upper)], colour, 0.18)
            canvas.line(line, colour, 1.4)


def _draw_stack(canvas: Canvas, across: Axis, up: Axis, panel: Panel, names: list[str]) -> None:
    """Each band is named where it is thickest, if the name fits."""
    columns = zip(*(points for _, points in panel.series), strict=True)
    for is_known, run in groupby(columns, key=lambda column: all(point[1] is not None for point in column)):
        stacks = [
            (across(column[0][0]), [*map(up, accumulate((point[1] or 0 for point in column), initial=0.0))])
            for column in run
        ]
        for at, (colour, _) in enumerate(panel.series if is_known else ()):
            lower, upper = ([(x, ends[at + side]) for x, ends in stacks] for side in (0, 1))
            canvas.area(
                [*lower, *((x, min(y + 0.6, low)) for (x, y), (_, low) in zip(upper[::-1], lower[::-1], strict=True))],
                colour,
            )
            half = text_width(names[at], 7) / 2 + 2
            inside = [(x, ends) for x, ends in stacks if stacks[0][0] + half <= x <= stacks[-1][0] - half]
            x, ends = max(inside, key=lambda each: each[1][at] - each[1][at + 1], default=(0, []))
            if ends and ends[at] - ends[at + 1] > 8:
                canvas.text(x, (ends[at] + ends[at + 1]) / 2, names[at], "center", ink_on(colour), 7)


def bar_chart(
    bars: Sequence[tuple[float, float, float]],
    names: Sequence[str],
    x_title: str,
    y_title: str,
    legend: tuple[str, str],
) -> Canvas:
    """Each bar is its bottom, its top, and the height of a curve drawn over it."""
    canvas, accent = Canvas(), "#d55e00"
    canvas.legend([(legend[0], "#9cc3dc"), (legend[1], accent)])
    canvas.text(1, canvas.height + 7, y_title, colour=MUTED)
    top = canvas.height + 19
    up = Axis.around([0, *(end for bar in bars for end in bar)], top + 140, top)
    across = Axis(-0.6, len(bars) - 0.4, _left_margin(up), page_width() - 12)
    stride = 1 + int(max(map(text_width, names)) * len(bars) / (page_width() - 60))
    _frame(canvas, across, up, x_title, True, list(enumerate(names))[::stride])
    for position, (bottom, height, _) in enumerate(bars):
        canvas.box(across(position - 0.42), up(height), across(position + 0.42), up(bottom), "#9cc3dc")
    canvas.line([(across.start, up(0)), (across.stop, up(0))], INK, 0.6)
    canvas.line([(across(position), up(bar[2])) for position, bar in enumerate(bars)], accent, 1.3)
    for position, bar in enumerate(bars):
        canvas.dot(across(position), up(bar[2]), accent, radius=1.6)
    return canvas


def ranked_chart(panels: Sequence[tuple[str, list[Estimate]]]) -> Canvas:
    """A caterpillar plot for each panel; x is the rank."""
    canvas, columns, top = Canvas(), min(len(panels), 2), 0.0
    for position, (title, points) in enumerate(panels):
        column = position % columns
        top, start = top if column else canvas.height + 8, column * page_width() / columns
        up = Axis.around([0, *(y for point in points for y in point[1:] if y is not None)], top + 108, top)
        across = Axis.around(
            [point[0] for point in points], start + _left_margin(up), start + page_width() / columns - 16, margin=0.02
        )
        _frame(canvas, across, up, title, True, [tick for tick in across.ticks(4) if tick[0] % 1 == 0])
        for x, y, low, high in points:
            canvas.line([(across(x), up(low or 0)), (across(x), up(high or 0))], "#9cc3dc", 0.7)
            canvas.dot(across(x), up(y or 0), BLUE, radius=0.5 if len(points) > 60 else 1.4)
        canvas.line([(across.start, up(0)), (across.stop, up(0))], INK, 0.6)
    return canvas
