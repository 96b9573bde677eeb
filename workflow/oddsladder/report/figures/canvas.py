"""A figure's shapes and labels, in points from its top left corner."""

import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from oddsladder.report.figures.lettering import SIZE, text_width, wrap

LINE = SIZE + 1.5
INK, MUTED, RULE, PALE = "#1f2933", "#5b6672", "#c5ccd3", "#f1f3f5"
# Okabe and Ito's colours, then Tol's, for levels with no order. Both were made for colour-blind readers.
_DISTINCT = (
    "#0072b2",
    "#d55e00",
    "#009e73",
    "#cc79a7",
    "#e69f00",
    "#56b4e9",
    "#332288",
    "#882255",
    "#999933",
    "#555555",
    "#44aa99",
)
# Anchors of viridis, which runs from dark to light for every reader.
_ORDERED = ((68, 1, 84), (59, 82, 139), (33, 145, 140), (70, 180, 100), (226, 188, 0))
BLUE = _DISTINCT[0]

Point = tuple[float, float]
Align = Literal["left", "center", "right"]


class Look(NamedTuple):
    width: float = 468.0  # the text width of a page
    font: str | None = None
    is_grey: bool = False


_look = ContextVar("look", default=Look())  # noqa: B039  (it cannot be changed)


@contextmanager
def drawing_with(look: Look) -> Iterator[None]:
    token = _look.set(look._replace(width=round(look.width)))
    try:
        yield
    finally:
        _look.reset(token)


def page_width() -> float:
    return _look.get().width


class Style(NamedTuple):
    fill: str | None
    stroke: str | None
    width: float = 0.0
    opacity: float = 1.0


class Label(NamedTuple):
    x: float
    y: float  # of the baseline
    text: str
    size: float
    colour: str
    align: Align
    is_bold: bool


@dataclass
class Canvas:
    height: float = 0.0
    shapes: dict[Style, list[list[Point]]] = field(default_factory=dict)  # drawn in order of first use
    dots: dict[tuple[Style, float], list[Point]] = field(default_factory=dict)  # by radius, over the shapes
    labels: list[Label] = field(default_factory=list)
    look: Look = field(default_factory=_look.get)

    def line(self, points: Sequence[Point], colour: str, width: float = 1.0, opacity: float = 1.0) -> None:
        self.shapes.setdefault(Style(None, colour, width, opacity), []).append(list(points))

    def area(self, points: Sequence[Point], colour: str, opacity: float = 1.0) -> None:
        self.shapes.setdefault(Style(colour, None, 0, opacity), []).append(list(points))

    def box(self, left: float, top: float, right: float, bottom: float, colour: str) -> None:
        self.area([(left, top), (right, top), (right, bottom), (left, bottom)], colour)

    def dot(self, x: float, y: float, colour: str, is_filled: bool = True, radius: float = 2.2) -> None:
        self.dots.setdefault((Style(colour if is_filled else "#ffffff", colour, 0.9), radius), []).append((x, y))

    def text(
        self,
        x: float,
        y: float,
        text: str,
        align: Align = "left",
        colour: str = INK,
        size: float = SIZE,
        is_bold: bool = False,
    ) -> None:
        """`y` is the middle of the line."""
        if text := "".join(each for each in text if each.isprintable()):
            self.labels.append(Label(x, y + 0.35 * size, text, size, colour, align, is_bold))

    def lines_of_text(
        self, x: float, y: float, lines: Sequence[str], align: Align = "left", is_bold: bool = False
    ) -> None:
        for position, text in enumerate(lines):
            self.text(x, y + (position - (len(lines) - 1) / 2) * LINE, text, align, is_bold=is_bold)

    def paragraph(self, x: float, text: str, width: float, align: Align = "left", is_bold: bool = False) -> None:
        """Adds the whole text below what is drawn."""
        for each in wrap(text, width, is_bold):
            self.text(x, self.height + 7, each, align, INK if is_bold else MUTED, is_bold=is_bold)
            self.height += LINE

    def legend(self, entries: Sequence[tuple[str, str]]) -> None:
        """Adds rows of colour keys below what is drawn."""
        x, y = 0.0, self.height + 7
        for name, colour in entries:
            lines = wrap(name, self.look.width - 14)
            if x and (len(lines) > 1 or x + 11 + text_width(lines[0]) > self.look.width):
                x, y = 0, y + 12
            self.dot(x + 4.5, y, colour, radius=3)
            for at, text in enumerate(lines):
                self.text(x + 11, y + at * LINE, text)
            x, y = x + 23 + max(map(text_width, lines)), y + LINE * (len(lines) - 1)
        self.height = y + 9 if entries else self.height


def colours(count: int, is_ordered: bool) -> list[str]:
    if _look.get().is_grey:
        return ["#" + f"{round(35 + 165 * step / max(count - 1, 1)):02x}" * 3 for step in range(count)]
    if count == 1 or (not is_ordered and count <= len(_DISTINCT)):
        return list(_DISTINCT[:count])
    found = []
    for step in range(count):
        place = (0.1 + 0.85 * step / (count - 1) if count > 2 else 0.25 + 0.45 * step) * (len(_ORDERED) - 1)
        low, high = _ORDERED[int(place)], _ORDERED[int(place) + 1]
        found.append("#" + "".join(f"{round(a + (b - a) * (place % 1)):02x}" for a, b in zip(low, high, strict=True)))
    return found


def _lightness(colour: str) -> int:
    red, green, blue = (int(colour[at : at + 2], 16) for at in (1, 3, 5))
    return round(0.299 * red + 0.587 * green + 0.114 * blue)


def greyed(colour: str) -> str:
    return "#" + f"{_lightness(colour):02x}" * 3


def ink_on(colour: str) -> str:
    return "#ffffff" if _lightness(colour) < 135 else INK


@dataclass(frozen=True)
class Axis:
    """Maps values between `low` and `high` to places between `start` and `stop`."""

    low: float
    high: float
    start: float
    stop: float
    is_log: bool = False  # the values are logs, and are labelled as ratios

    @classmethod
    def around(
        cls, values: Sequence[float], start: float, stop: float, is_log: bool = False, margin: float = 0.05
    ) -> "Axis":
        low, high = min(values, default=0.0), max(values, default=1.0)
        pad = margin * (high - low) if high > low else 0.5 * (abs(low) or 1)
        return cls(low - pad, high + pad, start, stop, is_log)

    def __call__(self, value: float) -> float:
        share = min(max((value - self.low) / (self.high - self.low), 0), 1)
        return self.start + share * (self.stop - self.start)

    def ticks(self, most: int) -> list[tuple[float, str]]:
        if not self.is_log:
            return [(tick, _tick_text(tick)) for tick in _round_steps(self.low, self.high, most)]
        low, high = max(self.low, -200), min(self.high, 200)
        if high - low < 1.5:
            found = _round_steps(math.exp(low), math.exp(high), most)
        else:
            powers = range(math.floor(low / math.log(10)), math.ceil(high / math.log(10)) + 1)
            options = [[step * 10.0**power for power in powers for step in steps] for steps in ((1, 2, 5), (1, 3))]
            options += [[10.0**power for power in powers if power % stride == 0] for stride in (1, 2, 5, 10, 50, 200)]
            inside = [[tick for tick in option if low <= math.log(tick) <= high] for option in options]
            found = next((ticks for ticks in inside if len(ticks) <= most + 1), [1.0])
        return [(math.log(tick), _tick_text(tick)) for tick in found if tick > 0]


def _round_steps(low: float, high: float, most: int) -> list[float]:
    if not high > low:
        return [low]
    unit = 10.0 ** math.floor(math.log10((high - low) / most))
    step = next(size * unit for size in (1, 2, 5, 10, 20) if (high - low) / (size * unit) <= most)
    return [index * step for index in range(math.ceil(low / step - 1e-9), math.floor(high / step + 1e-9) + 1)]


def _tick_text(value: float) -> str:
    text = f"{value:.10g}" if not value or 1e-4 <= abs(value) < 1e6 else f"{value:.4e}"
    mantissa, _, exponent = text.partition("e")
    return (f"{float(mantissa):g}e{int(exponent)}" if exponent else text).replace("-", "−")


def drawn(canvas: Canvas, kind: str) -> bytes:
    from oddsladder.report.figures.render import render  # matplotlib loads only in the process that draws

    return render(canvas, kind)
