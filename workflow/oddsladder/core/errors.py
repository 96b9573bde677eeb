"""Refusals: problems in a user's files, told in plain words."""

import difflib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager


class Refusal(ValueError):
    """The analysis file or the data cannot be used as they stand."""

    def __init__(self, *problems: str) -> None:
        self.problems = tuple(dict.fromkeys(problems))
        super().__init__("\n".join(self.problems))


class OfModel(str):
    """A problem with one of a model's own keys, which is named after the model where there are several."""


class ModelRefusal(Refusal):
    def __init__(self, problem: str) -> None:
        super().__init__(OfModel(problem))


@contextmanager
def about(prefix: str, kind: type[str] = str) -> Iterator[None]:
    """Says what any refusal within is about."""
    try:
        yield
    except Refusal as refusal:
        raise Refusal(*(kind(prefix + problem) for problem in refusal.problems)) from None


class Problems:
    """Gathers refusals, so that one pass can report all of them."""

    def __init__(self) -> None:
        self.found: list[str] = []

    def add(self, problem: str) -> None:
        self.found.append(problem)

    @contextmanager
    def gather(self, prefix: str = "") -> Iterator[None]:
        try:
            yield
        except Refusal as refusal:
            self.found.extend(prefix + problem if prefix else problem for problem in refusal.problems)

    def refuse_if_any(self) -> None:
        if self.found:
            raise Refusal(*self.found)


def explain(refusal: Refusal, file: str) -> str:
    """For a terminal."""
    count = len(refusal.problems)
    lines = [f"{file} was refused" + (f", for {count} reasons:" if count > 1 else ":")]
    return "\n".join([*lines, *(f"  - {problem}" for problem in refusal.problems), *getattr(refusal, "__notes__", ())])


def suggestion(word: str, choices: Iterable[str]) -> str:
    """A sentence that offers the nearest choice, or nothing when none is near."""
    by_case = {choice.casefold(): choice for choice in choices}
    nearest = difflib.get_close_matches(word.casefold(), by_case, n=1)
    return f" Did you mean '{by_case[nearest[0]]}'?" if nearest else ""


def listing(items: Iterable[object], most: int = 8, joint: str = ", ") -> str:
    words = [str(item) for item in items]
    rest = f" and {len(words) - most:,} more" if len(words) > most else ""
    return joint.join(words[:most]) + rest
