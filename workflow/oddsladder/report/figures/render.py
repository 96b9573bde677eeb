"""Draws a canvas with matplotlib, as SVG, PDF or PNG.

One artist hands the shapes and labels straight to the renderer. Axes and their layout would cost ten times as much.
"""

import io
import logging
import threading
import warnings
from functools import cache
from typing import Any

import matplotlib
import numpy as np
from matplotlib import font_manager
from matplotlib.artist import Artist
from matplotlib.colors import to_rgba
from matplotlib.figure import Figure
from matplotlib.path import Path
from matplotlib.text import Text
from matplotlib.transforms import Affine2D, IdentityTransform

from oddsladder.report.figures.canvas import WIDTH, Canvas, Label, Style

_LOCK = threading.Lock()  # matplotlib's fonts and settings are shared between threads
_SETTINGS = {"svg.fonttype": "none", "svg.hashsalt": "oddsladder", "pdf.fonttype": 42, "text.hinting": "no_hinting"}
_OPTIONS: dict[str, dict[str, Any]] = {
    "svg": {"metadata": dict.fromkeys(("Creator", "Date", "Format", "Type"))},
    "pdf": {"metadata": dict.fromkeys(("Creator", "Producer", "CreationDate"))},
    "png": {"metadata": {"Software": None}, "dpi": 200, "pil_kwargs": {"compress_level": 1}},
}
_FONT = "DejaVu Sans"  # ships with matplotlib
_BROWSER_FONTS = ("Helvetica Neue", "Arial", "Liberation Sans", "sans-serif")
logging.getLogger("fontTools").setLevel(logging.WARNING)
logging.getLogger("matplotlib.font_manager").setLevel(logging.ERROR)


def render(canvas: Canvas, kind: str) -> bytes:
    stream = io.BytesIO()
    with _LOCK, matplotlib.rc_context(_SETTINGS), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph|Matplotlib currently")
        figure = Figure(figsize=(WIDTH / 72, canvas.height / 72), facecolor="white")
        characters = {character for label in canvas.labels for character in label.text}
        figure.add_artist(_Drawing(canvas, _BROWSER_FONTS if kind == "svg" else _families(characters), kind == "svg"))
        figure.savefig(stream, format=kind, **_OPTIONS[kind])
    return stream.getvalue()


@cache
def _family_with(character: str) -> str:
    """The first installed font that has it."""
    regular = sorted(
        (font.name != _FONT, "Sans" not in font.name, font.name, font.fname)
        for font in font_manager.fontManager.ttflist
        if font.weight == 400
    )
    for *_, name, file in regular:
        if "Last Resort" not in name and font_manager.get_font(file).get_char_index(ord(character)):
            return name
    return _FONT


def _families(characters: set[str]) -> tuple[str, ...]:
    return tuple(dict.fromkeys([_FONT, *(_family_with(each) for each in sorted(characters) if not each.isascii())]))


class _Drawing(Artist):
    def __init__(self, canvas: Canvas, families: tuple[str, ...], is_anchored: bool) -> None:
        super().__init__()
        self.canvas, self.families, self.is_anchored = canvas, families, is_anchored

    def draw(self, renderer: Any) -> None:
        scale = renderer.points_to_pixels(1.0)
        page = Affine2D().scale(1, -1).translate(0, self.canvas.height).scale(scale)
        for style, shapes in self.canvas.shapes.items():
            closing = [Path.CLOSEPOLY] if style.fill else []
            vertices = [point for shape in shapes for point in shape + shape[: len(closing)]]
            codes = [code for shape in shapes for code in [Path.MOVETO, *[Path.LINETO] * (len(shape) - 1), *closing]]
            context, fill = _context(renderer, style)
            renderer.draw_path(context, Path(np.round(vertices, 2), codes), page, fill)
            context.restore()
        for (style, radius), points in self.canvas.dots.items():
            context, fill = _context(renderer, style)
            renderer.draw_markers(
                context, Path.unit_circle(), Affine2D().scale(radius * scale), Path(points), page, fill
            )
            context.restore()
        by_style: dict[tuple[float, str, bool], list[Label]] = {}
        for label in self.canvas.labels:
            by_style.setdefault((label.size, label.colour, label.is_bold), []).append(label)
        for (size, colour, is_bold), labels in by_style.items():
            font = font_manager.FontProperties(self.families, size=size, weight="bold" if is_bold else "normal")
            context = _context(renderer, Style(None, colour, 1))[0]
            self._draw_labels(renderer, context, font, labels, scale)
            context.restore()

    def _draw_labels(self, renderer: Any, context: Any, font: Any, labels: list[Label], scale: float) -> None:
        # A browser measures the text in its own font, so in SVG it is told only where to anchor it.
        anchor = Text(transform=IdentityTransform()) if self.is_anchored else None
        width = cache(lambda text: renderer.get_text_width_height_descent(text, font, False)[0])
        for label in labels:
            x, y = label.x * scale, (self.canvas.height - label.y) * scale
            if anchor is not None:
                anchor.set_position((x, y))
                anchor.set_horizontalalignment(label.align)
            elif label.align != "left":
                x -= width(label.text) / (2 if label.align == "center" else 1)
            y = renderer.get_canvas_width_height()[1] - y if renderer.flipy() else y
            renderer.draw_text(context, x, y, label.text, font, 0, mtext=anchor)


def _context(renderer: Any, style: Style) -> tuple[Any, Any]:
    context = renderer.new_gc()
    context.set_linewidth(style.width)
    context.set_snap(False)
    context.set_foreground(to_rgba(style.stroke or "#000000", style.opacity), isRGBA=True)
    return context, style.fill and to_rgba(style.fill, style.opacity)
