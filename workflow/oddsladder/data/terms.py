"""Reads predictors as written: a column, `a:b`, `a*b`, `log(x)`, `x^2` or `spline(x, 4)`."""

import ast
import re
from collections.abc import Container, Iterable
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from itertools import combinations, pairwise

from oddsladder.core.errors import Refusal
from oddsladder.core.text import as_number
from oddsladder.spec import expressions
from oddsladder.spec.schema import ModelSpec

_MOST_CROSSED, _MOST_KNOTS = 8, 20
# Harrell's quantiles for so many knots.
KNOT_SHARES = {
    3: (0.1, 0.5, 0.9),
    4: (0.05, 0.35, 0.65, 0.95),
    5: (0.05, 0.275, 0.5, 0.725, 0.95),
    6: (0.05, 0.23, 0.41, 0.59, 0.77, 0.95),
    7: (0.025, 0.1833, 0.3417, 0.5, 0.6583, 0.8167, 0.975),
}
_SPLINE = re.compile(r"spline\s*\((?P<of>.+),\s*(\[(?P<knots>[^\]]*)\]|(?P<count>[0-9]+))\s*\)")


@dataclass(frozen=True)
class Factor:
    text: str
    is_column: bool
    splined: "Factor | None" = None  # what a spline is of
    count: int = 0  # of its knots, where the data are to place them
    knots: tuple[float, ...] = field(default=(), compare=False)

    @property
    def variables(self) -> list[str]:
        if self.splined:
            return self.splined.variables
        return [self.text] if self.is_column else expressions.names_in(self.text)


@dataclass(frozen=True)
class Term:
    factors: tuple[Factor, ...]

    @property
    def name(self) -> str:
        return ":".join(factor.text for factor in self.factors)

    @cached_property
    def key(self) -> frozenset[Factor]:
        """Equal for a:b and b:a."""
        return frozenset(self.factors)

    @cached_property
    def variables(self) -> list[str]:
        return list(dict.fromkeys(name for factor in self.factors for name in factor.variables))


def parse_terms(written: Iterable[str], columns: Container[str]) -> list[Term]:
    terms: dict[frozenset[Factor], Term] = {}
    for text in written:
        if text in columns:
            terms.setdefault((term := _plain_term(text)).key, term)
            continue
        crossed = [_interaction(part, columns) for part in _split(text, "*", columns)]
        if len(crossed) > _MOST_CROSSED:
            raise Refusal(f"the term '{text}' crosses more than the limit of {_MOST_CROSSED} variables.")
        for size in range(1, len(crossed) + 1):
            for chosen in combinations(crossed, size):
                term = Term(tuple(factor for part in chosen for factor in part))
                if len(term.key) < len(term.factors):
                    raise Refusal(f"the term '{text}' names a variable twice. Write a square as x^2.")
                terms.setdefault(term.key, term)
    return list(terms.values())


@lru_cache(maxsize=4096)
def _plain_term(name: str) -> Term:
    """Each step of a fit reads the terms again, and most are one column."""
    return Term((Factor(name, True),))


def written_terms(model: ModelSpec) -> list[str]:
    """Every term of a model, in any of its equations."""
    slopes = [term for terms in model.random.values() for term in terms]
    return [*(model.predictors or ()), *model.scale, *model.case_predictors, *(model.zero_predictors or ()), *slopes]


def term_variables(written: Iterable[str], columns: Container[str]) -> list[str]:
    return list(dict.fromkeys(name for term in parse_terms(written, columns) for name in term.variables))


def _interaction(text: str, columns: Container[str]) -> tuple[Factor, ...]:
    return tuple(_factor(part, columns) for part in _split(text, ":", columns))


def _spline(text: str, columns: Container[str]) -> Factor:
    if (parts := _SPLINE.fullmatch(text)) is None or (of := _factor(parts["of"].strip(), columns)).splined:
        raise Refusal(f'cannot read \'{text}\'. Write "spline(age, 4)" or "spline(age, [25, 40, 60])", in quotes.')
    if parts["count"]:
        if int(parts["count"]) not in KNOT_SHARES:
            raise Refusal(f"in '{text}', ask for {min(KNOT_SHARES)} to {max(KNOT_SHARES)} knots, or list them.")
        return Factor(text, False, of, int(parts["count"]))
    listed = parts["knots"].split(",")
    knots = tuple(number for word in listed if (number := as_number(word)) is not None)
    if not 3 <= len(knots) == len(listed) <= _MOST_KNOTS or any(low >= high for low, high in pairwise(knots)):
        raise Refusal(f"in '{text}', the knots must be 3 to {_MOST_KNOTS} increasing numbers.")
    return Factor(text, False, of, knots=knots)


def without_variable(written: Iterable[str], name: str, columns: Container[str]) -> list[str]:
    """The terms as they are among rows that all have one value of this variable."""
    listed = list(written)
    if name not in term_variables(listed, columns):
        return listed
    terms = [
        Term(tuple(each for each in term.factors if each.variables != [name])) for term in parse_terms(listed, columns)
    ]
    return list({term.key: term.name for term in terms if term.factors}.values())


def _factor(text: str, columns: Container[str]) -> Factor:
    if text not in columns and re.match(r"spline\s*\(", text):
        return _spline(text, columns)
    if text in columns or (not any(mark in text for mark in "(^`/+<>=") and "**" not in text):
        return Factor(text, True)  # an unknown name is reported where columns are looked up
    tree = expressions.parse(text)
    if isinstance(tree, ast.Name):
        return Factor(tree.id, True)
    if isinstance(tree, ast.BinOp) and isinstance(tree.op, ast.Add) and not text.startswith("("):
        raise Refusal(f"'{text}' is a sum. List terms with commas, as in [a, b]; for the sum itself write '({text})'.")
    if (
        expressions.uses_other_rows(tree)
        or any(map(expressions.is_step, ast.walk(tree)))
        or not expressions.names(tree)
    ):
        raise Refusal(f"the term '{text}' must be defined under `variables:`, as in `new: {{from: \"{text}\"}}`.")
    return Factor(text, False)


def _split(text: str, mark: str, columns: Container[str]) -> list[str]:
    """Splits outside brackets and quotes. A name that is a column always means that column."""
    if text in columns:
        return [text]
    parts, depth, quote = [""], 0, ""
    for index, character in enumerate(text):
        if quote or character == "`" or (depth and character in "'\""):
            quote = "" if character == quote else quote or character
        elif character in "()":
            depth += 1 if character == "(" else -1
        elif character == mark and not depth and "**" not in text[max(index - 1, 0) : index + 2]:
            parts.append("")
            continue
        parts[-1] += character
    return [part.strip() for part in parts]
