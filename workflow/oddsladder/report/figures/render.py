"""Draws a canvas with matplotlib, as SVG, PDF or PNG.

One artist hands the shapes and labels straight to the renderer. Axes and their layout would cost ten times as much.
"""

import io
import logging
import struct
import threading
import warnings
import zlib
from functools import cache, lru_cache
from typing import Any

import matplotlib
import numpy as np
from matplotlib import font_manager
from matplotlib.artist import Artist
from matplotlib.colors import to_rgba
from matplotlib.figure import Figure
from matplotlib.path import Path
from matplotlib.text import Text
from matplotlib.textpath import text_to_path
from matplotlib.transforms import Affine2D, IdentityTransform

from oddsladder.core.arrays import Array
from oddsladder.report.figures.canvas import Canvas, Label, Style, greyed

_LOCK = threading.Lock()  # matplotlib's fonts and settings are shared between threads
_SETTINGS: Any = {"svg.fonttype": "none", "svg.hashsalt": "oddsladder", "pdf.compression": 1}
_DPI = 200
_OPTIONS: dict[str, dict[str, Any]] = {
    "svg": {"metadata": dict.fromkeys(("Creator", "Date", "Format", "Type"))},
    "pdf": {"metadata": dict.fromkeys(("Creator", "Producer", "CreationDate"))},
    "rgba": {"dpi": _DPI},
}
_FONT = "DejaVu Sans"  # ships with matplotlib
_BROWSER_FONTS = ("Helvetica Neue", "Arial", "Liberation Sans", "sans-serif")
logging.getLogger("matplotlib.font_manager").setLevel(logging.ERROR)


def render(canvas: Canvas, kind: str) -> bytes:
    if kind != "png":
        return _draw(canvas, kind)
    # Packing the pixels takes longer than drawing them, and needs no lock.
    pixels = np.frombuffer(_draw(canvas, "rgba"), np.uint8).reshape(-1, int(canvas.look.width * _DPI / 72), 4)
    return _png(pixels)


def _png(pixels: Array) -> bytes:
    """Unfiltered. Pillow tries five filters on every line, which takes three times as long and gains little here."""
    height, width, _ = pixels.shape
    lines = np.zeros((height, 1 + 4 * width), np.uint8)  # each starts with its filter's number
    lines[:, 1:] = pixels.reshape(height, -1)
    chunks = (
        b"IHDR" + struct.pack(">IIBBBBB", width, height, 8, 6, 0, 0, 0),
        b"IDAT" + zlib.compress(lines.data, 1),
        b"IEND",
    )
    framed = (struct.pack(">I", len(chunk) - 4) + chunk + struct.pack(">I", zlib.crc32(chunk)) for chunk in chunks)
    return b"\x89PNG\r\n\x1a\n" + b"".join(framed)


def _settings() -> Any:
    """Ours, and the default of whatever a user's matplotlibrc has changed."""
    defaults = {key: value for key, value in dict.items(matplotlib.rcParamsDefault) if key != "backend"}
    return {key: value for key, value in defaults.items() if matplotlib.rcParams[key] != value} | _SETTINGS


def _draw(canvas: Canvas, kind: str) -> bytes:
    stream = io.BytesIO()
    with _LOCK, matplotlib.rc_context(_settings()), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph|Matplotlib currently")
        figure = Figure(figsize=(canvas.look.width / 72, canvas.height / 72), facecolor="white")
        figure.add_artist(_Drawing(canvas, is_text_kept=kind == "svg"))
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


@lru_cache(maxsize=4096)
def _outline(text: str, is_bold: bool, family: str | None) -> tuple[Array, Array]:
    """At a size of one point, with y downwards."""
    families = dict.fromkeys([family or _FONT, _FONT, *(_family_with(each) for each in text if not each.isascii())])
    font = font_manager.FontProperties(family=list(families), weight="bold" if is_bold else "normal")
    vertices, codes = text_to_path.get_text_path(font, text)
    return np.reshape(vertices, (-1, 2)) * [1, -1] / text_to_path.FONT_SCALE, np.asarray(codes, dtype=Path.code_type)


def _outlines(labels: list[Label], family: str | None) -> Path:
    """Outlines print alike everywhere, and embedding a font would take a tenth of a second for each figure."""
    vertices, codes = [], []
    for label in labels:
        outline, own = _outline(label.text, label.is_bold, family)
        shift = outline[:, 0].max(initial=0) * {"left": 0, "center": 0.5, "right": 1}[label.align]
        vertices.append((outline - [shift, 0]) * label.size + [label.x, label.y])
        codes.append(own)
    return Path(np.concatenate(vertices).round(2), np.concatenate(codes))


class _Drawing(Artist):
    def __init__(self, canvas: Canvas, is_text_kept: bool) -> None:
        super().__init__()
        self.canvas, self.is_text_kept = canvas, is_text_kept

    def draw(self, renderer: Any) -> None:
        scale = renderer.points_to_pixels(1.0)
        page = Affine2D().scale(1, -1).translate(0, self.canvas.height).scale(scale)
        for style, shapes in self.canvas.shapes.items():
            closing = [Path.CLOSEPOLY] if style.fill else []
            vertices = [point for shape in shapes for point in shape + shape[: len(closing)]]
            codes = [code for shape in shapes for code in [Path.MOVETO, *[Path.LINETO] * (len(shape) - 1), *closing]]
            context, fill = self._context(renderer, style)
            renderer.draw_path(context, Path(np.round(vertices, 2), codes), page, fill)
            context.restore()
        for (style, radius), points in self.canvas.dots.items():
            context, fill = self._context(renderer, style)
            renderer.draw_markers(
                context, Path.unit_circle(), Affine2D().scale(radius * scale), Path(points), page, fill
            )
            context.restore()
        by_style: dict[tuple[float, str, bool], list[Label]] = {}
        for label in self.canvas.labels:
            by_style.setdefault((label.size, label.colour, label.is_bold), []).append(label)
        for (size, colour, is_bold), labels in by_style.items():
            if self.is_text_kept:
                context = self._context(renderer, Style(None, colour, 1))[0]
                font = font_manager.FontProperties(
                    family=[*filter(None, [self.canvas.look.font]), *_BROWSER_FONTS],
                    size=size,
                    weight="bold" if is_bold else "normal",
                )
                self._write(renderer, context, font, labels)
            else:
                context, fill = self._context(renderer, Style(colour, None))
                renderer.draw_path(context, _outlines(labels, self.canvas.look.font), page, fill)
            context.restore()

    def _write(self, renderer: Any, context: Any, font: Any, labels: list[Label]) -> None:
        """A browser measures the text in its own font, so it is told only where to anchor it."""
        anchor = Text(transform=IdentityTransform())
        for label in labels:
            anchor.set_position((label.x, self.canvas.height - label.y))
            anchor.set_horizontalalignment(label.align)
            renderer.draw_text(context, label.x, label.y, label.text, font, 0, mtext=anchor)

    def _context(self, renderer: Any, style: Style) -> tuple[Any, Any]:
        context = renderer.new_gc()
        context.set_linewidth(style.width)
        context.set_snap(False)
        context.set_foreground(self._colour(style.stroke or "#000000", style.opacity), isRGBA=True)
        return context, style.fill and self._colour(style.fill, style.opacity)

    def _colour(self, name: str, opacity: float) -> tuple[float, ...]:
        return to_rgba(greyed(name) if self.canvas.look.is_grey else name, opacity)
