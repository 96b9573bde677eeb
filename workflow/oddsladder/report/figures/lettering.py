"""How wide a text is, and where it breaks. No text is ever cut short."""

import unicodedata
from functools import cache, lru_cache
from importlib.util import find_spec
from pathlib import Path

from PIL import ImageFont

SIZE = 8.0
_EM = 1_000


@cache
def _font(is_bold: bool) -> ImageFont.FreeTypeFont:
    """The one that figures are drawn in, found without loading matplotlib. A browser's fonts are narrower."""
    package = find_spec("matplotlib")
    assert package is not None
    file = Path(str(package.origin)).parent / f"mpl-data/fonts/ttf/DejaVuSans{'-Bold' if is_bold else ''}.ttf"
    return ImageFont.truetype(file, _EM, layout_engine=ImageFont.Layout.BASIC)


@cache
def _ems(character: str, is_bold: bool) -> float:
    return 1.0 if unicodedata.east_asian_width(character) in "WF" else _font(is_bold).getlength(character) / _EM


@lru_cache(maxsize=4096)
def text_width(text: str, size: float = SIZE, is_bold: bool = False) -> float:
    return size * sum(_ems(character, is_bold) for character in text)


def wrap(text: str, width: float, is_bold: bool = False) -> list[str]:
    lines: list[str] = []
    rest = " ".join(text.split())
    while text_width(rest, SIZE, is_bold) > width and len(rest) > 1:
        fits, used = 0, 0.0
        while fits < len(rest) and (used := used + SIZE * _ems(rest[fits], is_bold)) <= width:
            fits += 1
        space = rest.rfind(" ", 0, fits + 1)
        cut = space if space > fits / 3 else max(fits, 1)
        lines.append(rest[:cut])
        rest = rest[cut:].lstrip()
    return [*lines, rest]
