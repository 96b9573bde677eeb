"""The document as one HTML file that loads nothing."""

from base64 import b64encode
from collections.abc import Mapping

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from oddsladder.report import markdown
from oddsladder.report.document import Document, Section, find
from oddsladder.report.exports.spreadsheet import as_csv


def render_html(document: Document, drawings: Mapping[str, bytes]) -> str:
    """`drawings` holds each figure's SVG by its key."""
    environment = Environment(
        loader=PackageLoader("oddsladder.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    anchors = {
        section.key: f"section-{number}" if ":" in section.key else section.key
        for number, section in enumerate(find(document.sections, Section))
    }
    return environment.get_template("report.html.j2").render(
        document=document,
        anchors=anchors,
        kind=lambda block: type(block).__name__,
        download=lambda table: "data:text/csv;charset=utf-8;base64," + b64encode(as_csv(table)).decode(),
        image=lambda figure: "data:image/svg+xml;base64," + b64encode(drawings[figure.key]).decode(),
        markdown=lambda text: Markup(markdown.as_html(text)),
    )
