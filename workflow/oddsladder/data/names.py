"""Matches the names in an analysis file with the columns of the data."""

from collections import defaultdict
from collections.abc import Iterable

from oddsladder.core.errors import Refusal, about, listing, suggestion
from oddsladder.core.text import fold
from oddsladder.data.raw import Contents


class Names:
    """Some formats change a name's letter case, so a name also matches the one column that differs only in that."""

    def __init__(self, contents: Contents, derived: Iterable[str], origin: str) -> None:
        self.origin, self._order = origin, contents.names
        self.derived = set(derived)
        self._alike: dict[str, list[str]] = defaultdict(list)
        for column in contents.names:
            self._alike[fold(column)].append(column)
        self._alike |= {fold(alias): [column] for alias, column in contents.aliases.items()}
        self._written: dict[str, str] = {}

    def __contains__(self, name: object) -> bool:
        return name in self.derived or self.is_column(str(name))

    def is_column(self, name: str) -> bool:
        return fold(name) in self._alike

    def expand(self, listed: Iterable[str]) -> list[str]:
        """With each `A..B` as the columns from A to B. A name that is a column always means that column."""
        return [name for each in listed for name in self._run(each)]

    def _run(self, text: str) -> list[str]:
        if text in self or ".." not in text or any(mark in text for mark in "'\""):
            return [text]
        splits = [(text[:at].strip(), text[at + 2 :].strip()) for at in range(len(text)) if text[at : at + 2] == ".."]
        ends = next((pair for pair in splits if all(map(self.is_column, pair))), splits[0])
        with about(f"in '{text}', "):
            first, last = (self._order.index(self.find(end)) for end in ends)
            if first > last:
                raise Refusal(f"'{ends[0]}' comes after '{ends[1]}' in {self.origin}.")
        run = [column for column in self._order[first : last + 1] if column]
        # In the letter case of its ends, where they were typed in another than the file's.
        spelling = next((each for each in (str, str.lower, str.upper) if (each(run[0]), each(run[-1])) == ends), str)
        return [spelling(column) for column in run]

    def column(self, name: str) -> str:
        found = self.find(name)
        if self._written.setdefault(found, name) != name:
            raise Refusal(f"the column '{found}' is written both '{self._written[found]}' and '{name}'. Use one.")
        return found

    def find(self, name: str) -> str:
        alike = self._alike.get(fold(name), [])
        found = [column for column in alike if column == name] or alike
        if not found:
            known = list(dict.fromkeys(column for group in self._alike.values() for column in group if column))
            hint = suggestion(name, [*known, *self.derived]) or f" Its columns are {listing(known, 12)}."
            if "," in name and all(part.strip() in self for part in name.split(",")):
                hint = f" A list needs brackets: [{name}]."
            elif fold(name) in ("false", "no", "none", "null"):
                hint = " For none, write []."
            raise Refusal(f"{self.origin} has no column '{name}'.{hint}")
        if len(found) > 1:
            raise Refusal(f"{self.origin} has {len(found)} columns named '{name}'. Rename all but one of them.")
        return found[0]
