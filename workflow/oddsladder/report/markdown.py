"""The user's own Markdown. Raw HTML stays text, and images are off, since the page loads nothing."""

from markdown_it import MarkdownIt
from markdown_it.token import Token

_PARSER = MarkdownIt("commonmark", {"html": False}).disable("image")


def tokens(text: str) -> list[Token]:
    found = _PARSER.parse(text)
    for token in found:
        if token.type.startswith("heading"):
            token.tag = "h4"  # below the report's own headings
    return found


def as_html(text: str) -> str:
    return _PARSER.renderer.render(tokens(text), _PARSER.options, {})
