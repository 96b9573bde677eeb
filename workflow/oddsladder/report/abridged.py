"""The part of a wide model that its tables and figures show. Sentences are always written from the whole."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

from oddsladder.core.limits import MANY_OUTCOMES
from oddsladder.core.markers import CUT
from oddsladder.report import numbers
from oddsladder.report.document import Block, Figure, Paragraph, Table, find
from oddsladder.report.model_view import View
from oddsladder.results.folder import grouped
from oddsladder.results.tables import Row

_MANY_SLOPES, _SHOWN_SLOPES = 60, 30
_MANY_LEVELS, _SHOWN_LEVELS = 40, 15
_SHOWN_OUTCOMES = 8
_IN_PART = "This wide model is shown in part; the result files have all of it."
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
        ranked, kept = sorted(self._every, key=self._rank), set[Slope]()
        for term in self.terms:
            own = [slope for slope in ranked if slope[0] == term]
            kept.update(own if len(own) <= _MANY_LEVELS else own[:_SHOWN_LEVELS])
        if len(kept) > _MANY_SLOPES:
            leading = [slope for slope in ranked if slope in kept]
            kept = {slope for at, slope in enumerate(leading) if at < _SHOWN_SLOPES or self._is_focus(slope)}
        return self._every.keys() - kept

    def _is_focus(self, slope: Slope) -> bool:
        return self.is_about(slope[0], self.results.study.get("focus", ()))

    def _rank(self, slope: Slope) -> tuple[bool, bool, float]:
        rows = self._every[slope]
        is_freed = self.kind.can_search and rows[0]["slope"] == "free"
        return not self._is_focus(slope), not is_freed, -max(abs(row["statistic"] or 0) for row in rows)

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
        return [every[round(step * (len(every) - 1) / (_SHOWN_OUTCOMES - 1))] for step in range(_SHOWN_OUTCOMES)]

    def table(self, name: str) -> list[Row]:
        rows, hidden = super().table(name), set(self.whole.outcomes) - set(self.outcomes)
        if self.hidden_slopes:
            terms = {term for term, _ in self.hidden_slopes} - {
                term for term, _ in self._every.keys() - self.hidden_slopes
            }
            rows = [
                row
                for row in rows
                if row.get("term") not in terms and (row.get("term"), row.get("level")) not in self.hidden_slopes
            ]
        if not hidden:
            return rows
        # Stacked probabilities need every level.
        keys = () if name == "curves" and not self.kind.has_cases else ("equation", "outcome", "against", "alternative")
        return [row for row in rows if row.get("term") == CUT or hidden.isdisjoint(map(row.get, keys))]

    def preface(self) -> list[Block]:
        chosen, every = [], self.whole.outcomes
        if self.hidden_slopes:
            first = ["the focus"] if any(map(self._is_focus, self._every)) else []
            first += ["those that differ between splits"] if self.kind.can_search and self.whole.freed else []
            order = ", then ".join([*first, "those that lie most standard errors from zero"])
            chosen.append(
                f"Tables and figures show {len(self._every) - len(self.hidden_slopes)} of its "
                f"{numbers.count(len(self._every))} slopes, taking first {order}. Being picked so, they tend to look "
                "stronger than they would in new data."
            )
        if self.outcomes != every:
            chosen.append(
                f"Where tables and figures take {'alternatives' if self.kind.has_cases else 'outcome levels'} one by "
                f"one, they show {len(self.outcomes)} of the {len(every)}, "
                f"{'the commonest' if self._shares else 'evenly spaced'}."
            )
        ending = f"All are in the result files, in models/{self.name}."
        return [Paragraph(" ".join([*chosen, ending]), "note")] if chosen else []

    def marked(self, blocks: Iterable[Block]) -> list[Block]:
        """Each table and figure says that the model is abridged, since an export holds it without the text."""
        blocks = list(blocks)
        if self.hidden_slopes or self.outcomes != self.whole.outcomes:
            for table in find(blocks, Table):
                table.notes.append(_IN_PART)
            for figure in find(blocks, Figure):
                figure.caption += f" {_IN_PART}"
        return blocks
