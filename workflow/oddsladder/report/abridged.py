"""The part of a wide model that its tables and figures show. Sentences are always written from the whole."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from pathlib import PurePosixPath

from oddsladder.core.limits import MANY_OUTCOMES
from oddsladder.core.markers import CUT
from oddsladder.core.text import series
from oddsladder.report import numbers
from oddsladder.report.document import Block, Figure, Paragraph, Table, find
from oddsladder.report.figures.canvas import colours
from oddsladder.report.model_view import View
from oddsladder.results.folder import grouped
from oddsladder.results.tables import Row
from oddsladder.results.verdicts import clearness

_MANY_SLOPES, _SHOWN_SLOPES, _SHOWN_FREED = 60, 30, 10
_MANY_LEVELS, _SHOWN_LEVELS = 40, 15
_SHOWN_OUTCOMES = 8
Slope = tuple[str, str]  # a term and a level


@dataclass(frozen=True)
class Abridged(View):
    @classmethod
    def of(cls, view: View) -> "Abridged":
        return cls(view.results, view.name)

    @cached_property
    def whole(self) -> View:
        return View(self.results, self.name)

    @cached_property
    def _every(self) -> dict[Slope, list[Row]]:
        return grouped(self.whole.slopes, "term", "level")

    @cached_property
    def hidden_slopes(self) -> set[Slope]:
        """First a large factor's levels give way, so that they do not crowd out the other predictors."""
        if len(self._every) <= _MANY_SLOPES:
            return set()
        parts = {slope: self._parts(slope) for slope in self._every}
        focus = set(filter(self._is_focus, self._every))
        ranked, kept = [slope for slope in self._ranked(parts) if slope not in focus], set[Slope]()
        for term in self.terms:
            own = [slope for slope in ranked if slope[0] == term]
            kept.update(own if len(own) <= _MANY_LEVELS else own[:_SHOWN_LEVELS])
        if len(focus) + len(kept) > _MANY_SLOPES:
            room = max(_SHOWN_SLOPES - len(focus), _SHOWN_LEVELS)
            kept = set([slope for slope in ranked if slope in kept][:room])
        return self._every.keys() - {part for slope in focus | kept for part in parts[slope]}

    def _ranked(self, parts: dict[Slope, list[Slope]]) -> list[Slope]:
        """An interaction stands for its main effects, so it ranks by the clearest of them all."""
        width = {term: len(described["variables"]) for term, described in self.terms.items()}
        within = {part for slope, own in parts.items() for part in own if width[part[0]] < width[slope[0]]}
        ranked = sorted(
            (slope for slope in self._every if slope not in within),
            key=lambda slope: sorted((clearness(self._every[part]) for part in parts[slope]), reverse=True),
            reverse=True,
        )
        freed = [slope for slope in ranked if self._is_freed(slope) and not self._is_focus(slope)][:_SHOWN_FREED]
        return freed + [slope for slope in ranked if slope not in freed]

    def _parts(self, slope: Slope) -> list[Slope]:
        """With those that it cannot be read without: an interaction's main effects, and the rest of a curve."""
        term, level = slope
        if self.terms[term]["stands_alone"]:
            return [slope]
        variables = set(self.terms[term]["variables"])
        return [
            (other, own)
            for other in self.terms
            if variables.issuperset(self.terms[other]["variables"])
            for own in self._levels.get(other, ())
            if not own or not self.has_ratio(other) or f":{own}:" in f":{level}:"
        ]

    @cached_property
    def _levels(self) -> dict[str, list[str]]:
        return {term: list(grouped(rows, "level")) for term, rows in grouped(self.whole.slopes, "term").items()}

    def _is_focus(self, slope: Slope) -> bool:
        return self.is_about(slope[0], self.results.study.get("focus", ()))

    def _is_freed(self, slope: Slope) -> bool:
        return self.kind.can_search and self._every[slope][0]["slope"] == "free"

    @cached_property
    def _shares(self) -> dict[str, float]:
        """Of outcomes with no order, where they may be shown."""
        rows = [] if self.fit["base"] is None else self.whole.table("shares")
        return {row["outcome"]: row["observed_share"] for row in rows if row["observed_share"] is not None}

    @cached_property
    def outcomes(self) -> list[str]:
        every = self.whole.outcomes
        if len(every) <= MANY_OUTCOMES:
            return every
        if self._shares:
            commonest = sorted(every, key=lambda each: -self._shares.get(each, 0))[:_SHOWN_OUTCOMES]
            return [each for each in every if each in commonest]
        # The top level has no split of its own, so the one under it is taken too.
        steps = _SHOWN_OUTCOMES - 2
        return [*(every[round(step * (len(every) - 2) / steps)] for step in range(steps + 1)), every[-1]]

    @cached_property
    def colours(self) -> dict[str, str]:
        """Among so many levels with no order, neighbours could not be told apart."""
        if self._shares and self.outcomes != self.whole.outcomes:
            return self.whole.colours | dict(zip(self.outcomes, colours(len(self.outcomes), False), strict=True))
        return self.whole.colours

    def table(self, name: str) -> list[Row]:
        return self._of_shown_outcomes(name, self._of_shown_slopes(super().table(name)))

    def _of_shown_slopes(self, rows: list[Row]) -> list[Row]:
        hidden = self.hidden_slopes
        if not hidden:
            return rows
        terms = {term for term, _ in hidden} - {term for term, _ in self._every.keys() - hidden}
        return [
            row for row in rows if row.get("term") not in terms and (row.get("term"), row.get("level")) not in hidden
        ]

    def _of_shown_outcomes(self, name: str, rows: list[Row]) -> list[Row]:
        hidden = set(self.whole.outcomes) - set(self.outcomes)
        if not hidden or (name == "curves" and not self.kind.has_cases):  # stacked probabilities need every level
            return rows
        keys = ("equation", "outcome", "against", "alternative")
        return [row for row in rows if row.get("term") == CUT or hidden.isdisjoint(map(row.get, keys))]

    def _omissions(self, name: str) -> list[str]:
        """What a result table loses, in words."""
        rows, said = self.whole.table(name), []
        if len(self._of_shown_slopes(rows)) < len(rows):
            first = ["the focus"] if any(map(self._is_focus, self._every)) else []
            first += (
                [f"up to {_SHOWN_FREED} that differ between splits"] if any(map(self._is_freed, self._every)) else []
            )
            order = ", then ".join([*first, "those that lie most standard errors from zero"])
            said.append(
                f"Of the model's {numbers.count(len(self._every))} slopes, "
                f"{len(self._every) - len(self.hidden_slopes)} "
                f"are shown, taking first {order}. Being picked so, they tend to look stronger than they would in "
                "new data."
            )
        if len(self._of_shown_outcomes(name, rows)) < len(rows):
            said.append(
                f"Of the {len(self.whole.outcomes)} {'alternatives' if self.kind.has_cases else 'outcome levels'}, "
                f"{len(self.outcomes)} are shown, {'the commonest' if self._shares else 'spread along the scale'}."
            )
        return said

    def note(self, *names: str) -> list[Block]:
        """For beside the text that cites these tables."""
        partial = [self.source(name) for name in names if self._omissions(name)]
        text = f"This model is wide, so its tables may leave out what is said here. All of it is in {series(partial)}."
        return [Paragraph(text, "note")] if partial else []

    def marked(self, blocks: Iterable[Block], drawn: str = "") -> list[Block]:
        """Each table or figure says what it leaves out, since an export holds it alone. Figures show `drawn`."""
        blocks = list(blocks)
        if self.hidden_slopes or self.outcomes != self.whole.outcomes:
            for table in find(blocks, Table):
                table.notes += self._marks(PurePosixPath(table.sources[0]).stem)
            marks = self._marks(drawn)
            for figure in find(blocks, Figure):
                figure.caption = " ".join([figure.caption, *marks])
        return blocks

    def _marks(self, name: str) -> list[str]:
        said = self._omissions(name)
        return [*said, f"The rest are in {self.source(name)}."] if said else []
