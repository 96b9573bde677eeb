"""One fit's figures, for a notebook."""

import json
from base64 import b64encode
from collections.abc import Callable, Collection
from dataclasses import dataclass
from html import escape
from os import PathLike
from pathlib import Path

from oddsladder.core.errors import Refusal
from oddsladder.report.document import Figure, find
from oddsladder.report.figures.canvas import Canvas, drawn
from oddsladder.report.model_view import View
from oddsladder.report.sections import diagnostics, estimates, multilevel, predictions
from oddsladder.report.sections.interactions import interaction_blocks
from oddsladder.results.files import json_bytes, parsed_table, table_bytes
from oddsladder.results.folder import Results
from oddsladder.results.tables import Row, Table

_NAME = "fit"


@dataclass(frozen=True, repr=False)
class Drawing:
    canvas: Canvas
    caption: str

    def save(self, path: str | PathLike[str]) -> None:
        if (kind := Path(path).suffix.lower()[1:]) not in ("svg", "pdf", "png"):
            raise Refusal("a figure's name must end in .svg, .pdf or .png.")
        Path(path).write_bytes(drawn(self.canvas, kind))

    def __repr__(self) -> str:
        return f"<Figure: {self.caption}>"

    def _repr_html_(self) -> str:
        image, caption = b64encode(drawn(self.canvas, "svg")).decode(), escape(self.caption)
        return (
            f'<figure><img src="data:image/svg+xml;base64,{image}" '
            f'alt="{caption}"><figcaption>{caption}</figcaption></figure>'
        )


class Drawings(dict[str, Drawing]):
    def _repr_html_(self) -> str:
        return "".join(each._repr_html_() for each in self.values())


class _InMemory(Results):
    """What a run of this one model would have written."""

    def __init__(
        self, summary: Row, names: Collection[str], compute: Callable[[str], Table], labels: dict[str, str]
    ) -> None:
        self.names, self.compute = names, compute
        super().__init__(Path(), [_NAME], ())
        self._fits, self.labels, self.study = {_NAME: json.loads(json_bytes(summary))}, labels, {"focus": []}

    def table(self, path: str) -> list[Row]:
        if (kind := Path(path).stem) in self.names and path not in self._tables:
            self._tables[path] = parsed_table(table_bytes(self.compute(kind), kind), kind)
        return self._tables.get(path, [])


def drawings(summary: Row, names: Collection[str], compute: Callable[[str], Table], labels: dict[str, str]) -> Drawings:
    view = View(_InMemory(summary, names, compute, labels), _NAME)
    blocks = estimates.estimates_figure(view, None) if view.slopes else []
    parts = [predictions.prediction_blocks, predictions.effect_blocks, interaction_blocks, multilevel.random_blocks]
    for part in (*parts, diagnostics.rootogram_blocks, diagnostics.linear_blocks) if view.exists else ():
        blocks += part(view)
    return Drawings(
        {each.key.removeprefix(f"{_NAME}-"): Drawing(each.canvas, each.caption) for each in find(blocks, Figure)}
    )
