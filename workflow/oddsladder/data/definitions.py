"""States `cases` and scores as formulas, so that all derived variables are computed, and moved, in one way."""

from collections.abc import Mapping

from oddsladder.core.errors import Refusal, suggestion
from oddsladder.core.text import series, spell
from oddsladder.spec.expressions import FIRST_TRUE, SCORE, quoted
from oddsladder.spec.schema import VariableSpec, is_else


def with_items(variables: Mapping[str, VariableSpec]) -> dict[str, VariableSpec]:
    """A score's `recode` and `missing` are about its items, so the items get them."""
    specs = dict(variables)
    for name, score in variables.items():
        for item in score.items:
            own = specs.get(item, VariableSpec())
            missing = (
                own.missing if score.missing is None else tuple(dict.fromkeys((own.missing or ()) + score.missing))
            )
            recode = (score.recode or {}) | (own.recode or {})
            specs[item] = own.model_copy(update={"missing": missing, "recode": recode or None})
        if score.items:
            specs[name] = score.model_copy(update={"missing": None})
    return specs


def formula_of(spec: VariableSpec, mirror: float | None = None) -> str:
    """`mirror` is what a score's reversed items are taken from."""
    if spec.cases:
        tested = [f"({condition})" for condition in spec.cases.values() if not is_else(condition)]
        return f"{FIRST_TRUE}({', '.join(tested)}, {len(spec.cases) - len(tested)})"
    if not spec.items:
        return str(spec.formula)
    items = [f"{mirror or 0} - {quoted(item)}" if item in spec.reverse else quoted(item) for item in spec.items]
    return f"{SCORE}({spec.at_least or len(items)}, {len(items) if spec.sum else 1}, {', '.join(items)})"


def check_score(spec: VariableSpec) -> None:
    if len(set(spec.items)) < len(spec.items):
        raise Refusal("an item is listed twice.")
    for item in set(spec.reverse) - set(spec.items):
        raise Refusal(f"`reverse` names '{item}', which is none of its items.{suggestion(item, spec.items)}")
    if (spec.at_least or 0) > len(spec.items):
        raise Refusal(f"`at_least` is {spec.at_least}, but there are {len(spec.items)} items.")


def in_words(spec: VariableSpec, ends: tuple[float, float] | None) -> str:
    """For the codebook. `ends` are the common range of a score's items."""
    if spec.cases:
        listed = "; ".join(f"{level}, {condition}" for level, condition in spec.cases.items())
        return f"The first true one of: {listed}."
    if not ends:
        return f"Computed as {spec.formula}."
    count, span = len(spec.items), " to ".join(map(spell, ends))
    words = f"The {'sum' if spec.sum else 'mean'} of {series(spec.items, most=999)}, which run from {span}."
    if spec.reverse:
        words += f" Reversed on that range: {series(spec.reverse, most=999)}."
    if (spec.at_least or count) < count:
        scaled = f", and the sum is then their mean times {count}" if spec.sum else ""
        words += f" It needs {spec.at_least} of the {count} answers{scaled}."
    return words
