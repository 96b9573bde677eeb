"""Parses the expressions of `from`, `keep` and terms. They are never given to Python to run."""

import ast
import re
import warnings
from collections.abc import Sequence
from functools import cache

from oddsladder.core import limits
from oddsladder.core.errors import Refusal

_ONE, _SEVERAL = (1, 1, "one value"), (2, 999, "two or more values")
_GROUPED = (1, 99, "one value, then any grouping columns")
# For each function: its fewest and most arguments, and what they are.
FUNCTIONS = {
    **dict.fromkeys(("log", "exp", "sqrt", "abs", "floor", "missing"), _ONE),
    "round": (1, 2, "a value, then any number of decimals"),
    **dict.fromkeys(("min", "max", "coalesce"), _SEVERAL),
    "if": (3, 3, "a test, the value where it is true, and the value where it is false"),
    **dict.fromkeys(("mean", "sd", "normal_score"), _GROUPED),
    "carry": (2, 99, "a value, then the columns that identify a group"),
}
COLUMN_FUNCTIONS = ("mean", "sd", "normal_score", "carry")
# What `cases`, `sum` and `average` are written as. They are for the library, and the manual does not offer them.
FIRST_TRUE, SCORE = "_first_true", "_score"
_OWN = dict.fromkeys((FIRST_TRUE, SCORE), (2, 9_999, "several values"))
_STEPS = ("floor", "round", "missing", FIRST_TRUE, SCORE)
_NAMING = (ast.Eq, ast.NotEq, ast.In, ast.NotIn)
_LONGEST_CHAIN = 20
_OPERATORS = (
    *(ast.Add, ast.Sub, ast.Mult, ast.Div, ast.Pow, ast.Mod, ast.FloorDiv, ast.USub, ast.UAdd),
    *(ast.And, ast.Or, ast.Not, ast.Eq, ast.NotEq, ast.Lt, ast.LtE, ast.Gt, ast.GtE, ast.In, ast.NotIn),
)
_TOKEN = re.compile(r"""`([^`]*)`|"[^"]*"|'[^']*'|\^|\bif\s*\(|\s+|(?<![\w.])0+(?=[0-9])""")
_HELP = (
    "Expressions have arithmetic, comparisons (== for equality), and, or, not, in, and the functions "
    f"{', '.join(FUNCTIONS)}. Put text in quotes and an awkward column name in backticks."
)


@cache
def parse(text: str) -> ast.expr:
    """A tree that holds only the allowed constructs, with column names restored."""
    if len(text) > limits.EXPRESSION_CHARACTERS and not text.startswith(tuple(_OWN)):
        raise Refusal(f"an expression is longer than the limit of {limits.EXPRESSION_CHARACTERS:,} characters.")
    if date := re.search(r"(?<![\w'\"`])[0-9]{4}-[0-9]{2}-[0-9]{2}\b", text):
        raise Refusal(f"in `{text}`, the date would be read as a subtraction. Put it in quotes: '{date[0]}'.")
    spelt: dict[str, str] = {}

    def translate(token: re.Match[str]) -> str:
        if token[1] is not None:
            spelt[placeholder := f"_quoted_{len(spelt)}_"] = token[1]
            return f" {placeholder} "
        if token[0][0] in "\"'":
            return repr(token[0][1:-1])
        if token[0].startswith("if"):  # a keyword of Python's
            return "_if_("
        return "**" if token[0] == "^" else " " if token[0].isspace() else ""

    try:
        with warnings.catch_warnings(action="ignore"):
            tree = ast.parse(_TOKEN.sub(translate, text).strip(), mode="eval").body
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        is_cut = text.count("(") > text.count(")")
        advice = "A bracket is left open. If YAML has split it at a comma, put it in quotes." if is_cut else _HELP
        raise Refusal(f"cannot read the expression `{text:.300}`. {advice}") from None
    return _Checker(text, spelt).check(tree, 0)


class _Checker:
    def __init__(self, text: str, spelt: dict[str, str]) -> None:
        self.text, self.spelt = text, spelt

    def check(self, node: ast.expr, depth: int) -> ast.expr:
        if depth > limits.EXPRESSION_NESTING:
            raise Refusal(f"an expression is nested deeper than the limit of {limits.EXPRESSION_NESTING}.")
        depth += 1
        match node:
            case ast.Name() | ast.Attribute() if re.fullmatch(r"[\w.]+", name := ast.unparse(node)):
                return ast.Name(self.spelt.get(name, name))
            case ast.Constant(value=str()):
                return node
            case ast.Constant(value=int() | float() as number) if abs(number) < 1e308:
                return ast.Constant(float(number))
            case ast.UnaryOp(op=ast.USub(), operand=ast.Constant(value=int() | float() as number)):
                return self.check(ast.Constant(-number), depth)
            case ast.UnaryOp(op=op) if isinstance(op, _OPERATORS):
                return ast.UnaryOp(node.op, self.check(node.operand, depth))
            case ast.BinOp() if len(links := _chain(node)) > _LONGEST_CHAIN:
                operator = ast.Mult() if isinstance(node.op, ast.Mult) else ast.Add()
                return _balanced([self.check(link, depth) for link in links], operator)
            case ast.BinOp(op=op) if isinstance(op, _OPERATORS):
                return ast.BinOp(self.check(node.left, depth), node.op, self.check(node.right, depth))
            case ast.BoolOp():
                return ast.BoolOp(node.op, [self.check(value, depth) for value in node.values])
            case ast.Compare() if all(isinstance(op, _OPERATORS) for op in node.ops):
                right = [self._compared(*pair, depth) for pair in zip(node.ops, node.comparators, strict=True)]
                return ast.Compare(self.check(node.left, depth), node.ops, right)
            case ast.Call():
                return self._call(node, depth)
        raise Refusal(f"`{ast.unparse(node)}` is not allowed in the expression `{self.text}`. {_HELP}")

    def _compared(self, op: ast.cmpop, node: ast.expr, depth: int) -> ast.expr:
        if not isinstance(op, ast.In | ast.NotIn):
            return self.check(node, depth)
        items = node.elts if isinstance(node, ast.List | ast.Tuple | ast.Set) else [node]
        return ast.List([self.check(item, depth) for item in items])

    def _call(self, node: ast.Call, depth: int) -> ast.expr:
        name = ast.unparse(node.func).replace("_if_", "if")
        if name not in FUNCTIONS | _OWN:
            advice = 'A spline is a term, as in `predictors: ["spline(age, 4)"]`.' if name == "spline" else _HELP
            raise Refusal(f"the function '{name}' is not allowed in the expression `{self.text}`. {advice}")
        fewest, most, takes = (FUNCTIONS | _OWN)[name]
        arguments = [self.check(argument, depth) for argument in node.args]
        groups_fit = name not in COLUMN_FUNCTIONS or all(isinstance(group, ast.Name) for group in arguments[1:])
        if not fewest <= len(arguments) <= most or node.keywords or not groups_fit:
            raise Refusal(f"in `{self.text}`, {name}() takes {takes}.")
        return ast.Call(ast.Name(name), arguments, [])


def _chain(node: ast.expr) -> list[ast.expr]:
    """The terms of a flat sum or the factors of a product, which Python's parser nests from the left."""
    kinds = (ast.Mult,) if isinstance(getattr(node, "op", None), ast.Mult) else (ast.Add, ast.Sub)
    links: list[ast.expr] = []
    while isinstance(node, ast.BinOp) and isinstance(node.op, kinds):
        links.append(ast.UnaryOp(ast.USub(), node.right) if isinstance(node.op, ast.Sub) else node.right)
        node = node.left
    return [node, *reversed(links)]


def _balanced(links: list[ast.expr], operator: ast.operator) -> ast.expr:
    if len(links) == 1:
        return links[0]
    half = len(links) // 2
    return ast.BinOp(_balanced(links[:half], operator), operator, _balanced(links[half:], operator))


def quoted(name: str) -> str:
    """A column's name, as an expression must spell it."""
    return f"`{name}`"


def function_of(node: ast.AST) -> str:
    return getattr(node.func, "id", "") if isinstance(node, ast.Call) else ""


def _groups(call: ast.Call) -> list[ast.expr]:
    return call.args[1:] if function_of(call) in COLUMN_FUNCTIONS else []


def calls(tree: ast.expr) -> list[tuple[str, ast.Call]]:
    return [(ast.unparse(node.func), node) for node in ast.walk(tree) if isinstance(node, ast.Call)]


def names(tree: ast.expr) -> list[str]:
    """The columns that an expression reads."""
    return _names_besides(tree, [call.func for _, call in calls(tree)])


def _names_besides(tree: ast.expr, skipped: Sequence[ast.AST]) -> list[str]:
    places = set(map(id, skipped))
    found = (node.id for node in ast.walk(tree) if isinstance(node, ast.Name) and id(node) not in places)
    return list(dict.fromkeys(found))


def names_in(*texts: str) -> list[str]:
    return [name for text in texts for name in names(parse(text))]


def grouping_names(tree: ast.expr) -> list[str]:
    return [name for _, call in calls(tree) for group in _groups(call) for name in names(group)]


def uses_other_rows(tree: ast.expr) -> bool:
    return any(name in COLUMN_FUNCTIONS for name, _ in calls(tree))


def is_row_wise(tree: ast.expr) -> bool:
    """Whether a row's value follows from that row alone, once overall means and spreads are fixed."""
    return not any(name == "normal_score" or _groups(call) for name, call in calls(tree))


def is_step(node: ast.AST) -> bool:
    """Whether its value only jumps, so that it has no derivative."""
    jumps = isinstance(getattr(node, "op", None), ast.Not | ast.Mod | ast.FloorDiv)
    return jumps or isinstance(node, ast.Compare | ast.BoolOp) or function_of(node) in _STEPS


def smooth_names(tree: ast.expr) -> set[str]:
    """The columns that it has a derivative by, with its steps and its means held fixed."""
    fixed = [node for node in ast.walk(tree) if is_step(node) or function_of(node) in COLUMN_FUNCTIONS]
    fixed += [call.args[0] for name, call in calls(tree) if name == "if"]
    inside = [inner for node in fixed for inner in ast.walk(node)]
    return set(_names_besides(tree, inside)) & set(names(tree))


def quantity_names(tree: ast.expr) -> list[str]:
    """The columns whose size counts: not those that only name a group, or are only tested for equality."""
    comparisons = [node for node in ast.walk(tree) if isinstance(node, ast.Compare)]
    tests = [each for each in comparisons if all(isinstance(op, _NAMING) for op in each.ops)]
    named = [side for test in tests for side in (test.left, *test.comparators)]
    named += [node for _, call in calls(tree) for node in (call.func, *_groups(call))]
    return _names_besides(tree, named)
