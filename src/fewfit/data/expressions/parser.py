"""Reads arithmetic and comparisons, such as "0.3 * cement <= fly ash + 水" or "log(y) = a + b/x^2".

Column names are found first, as they may hold spaces, brackets and operators. Python's own parser then sees
only numbers, operators and names of ours.
"""

import ast
import math
import re
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from fewfit.data.expressions.tree import ARGUMENTS, Expression, constant, node
from fewfit.messages import InputError

# What a Chinese keyboard or a word processor puts for ASCII.
PLAIN_SIGNS = {code + 0xFEE0: code for code in range(0x21, 0x7F)} | str.maketrans(
    {"≤": "<=", "≥": ">=", "×": "*", "÷": "/", "−": "-", "–": "-", "“": '"', "”": '"', "‘": "'", "’": "'"}
)
_NUMBER = re.compile(r"(\d+(\.(?![*/^])\d*)?|\.\d+)([eE][+-]?\d+)?")
_OPERATOR = re.compile(r"[<>=]=?|\*\*|\.?[*/^]|[-+(),·⋅²³\[\]]")
_AS_PYTHON = {"=": "==", "^": "**", "·": "*", "⋅": "*", "²": "**2.0", "³": "**3.0", "[": "(", "]": ")"}
_LIST_MARK = re.compile(r":|[,;+、][\s,;+、]*")
_QUOTED = re.compile(r"""(["'`])(.+?)\1""")
_CALL = re.compile(r"([A-Za-z]\w*)\s*(?=\()")
_SPELLINGS = {
    "ln": "log",
    "lg": "log10",
    "arcsin": "asin",
    "arccos": "acos",
    "arctan": "atan",
    "pow": "power",
}
_OPERATIONS = {ast.Add: "add", ast.Sub: "subtract", ast.Mult: "multiply", ast.Div: "divide", ast.Pow: "power"}
_RELATIONS = {ast.Lt: "<", ast.LtE: "<=", ast.Gt: ">", ast.GtE: ">=", ast.Eq: "="}


class Unreadable(Exception):
    """The text is no arithmetic. Each caller says what it should look like."""


class Comparison(NamedTuple):
    sides: list[Expression]
    relations: list[str]  # between them


def name_patterns(names: Sequence[str]) -> list[re.Pattern[str]]:
    """A name matches despite case and spaces, but not as the start of a longer word."""
    spaced = (r"\s*".join(map(re.escape, "".join(name.split()))) for name in names)
    return [re.compile(pattern + r"(?![^\W²³])", re.IGNORECASE) for pattern in spaced]


def parse(
    text: str,
    names: Sequence[str],
    word: re.Pattern[str],
    meaning: Callable[[str], Expression],
    is_list: bool = False,
) -> Comparison:
    """`meaning` gives the leaf for one of the `names`, a quoted text, or whatever else matches `word`.

    The sides of a list are its items, as in "A B + A:B, A^2". Only an exponent is a number there.
    """
    leaves: list[Expression] = []

    def placeholder(name: str) -> str:
        leaves.append(meaning(name))
        return f"x{len(leaves) - 1}"

    try:
        source = " ".join(_tokens(text, names, word, placeholder, is_list))
        tree = ast.parse(f"[{source}]" if is_list else source, mode="eval").body
        if isinstance(tree, ast.List):
            return Comparison([_converted(item, leaves) for item in tree.elts], [])
        sides, relations = (
            ([tree.left, *tree.comparators], tree.ops) if isinstance(tree, ast.Compare) else ([tree], [])
        )
        return Comparison(
            [_converted(side, leaves) for side in sides], [_RELATIONS[type(op)] for op in relations]
        )
    except (SyntaxError, RecursionError, MemoryError) as error:
        raise Unreadable from error


def _tokens(
    text: str, names: Sequence[str], word: re.Pattern[str], placeholder: Callable[[str], str], is_list: bool
) -> Iterator[str]:
    patterns = name_patterns([name.translate(PLAIN_SIGNS) for name in names])
    rest, token = text.translate(PLAIN_SIGNS).strip(), ","
    implies_product = False  # as after the 2 of 2x
    while rest:
        number, call = _NUMBER.match(rest), _CALL.match(rest)
        named = max((found[0] for pattern in patterns if (found := pattern.match(rest))), key=len, default="")
        function = call and _SPELLINGS.get(call[1].lower(), call[1].lower())
        unknown = other[0] if (other := word.match(rest)) else ""
        times = ", " * (token not in (",", "*")) if is_list else "* " * implies_product
        if is_list and not named and (mark := _LIST_MARK.match(rest)):
            read, token = mark[0], "*" if mark[0] == ":" else ","
        elif is_list and token != "**" and (read := named or unknown):
            token = times + placeholder(read)
        elif number and number.end() >= len(named):
            read, token = number[0], repr(min(float(number[0]), 1e308))
        elif call and function in (*ARGUMENTS, "power") and call.end() >= len(named):
            read, token = call[0], f"{times}{function}"
        elif not named and (operator := _OPERATOR.match(rest)):
            read, token = operator[0], _AS_PYTHON.get(sign := operator[0].lstrip("."), sign)
            token = times + token if token == "(" else token
        elif not named and (quoted := _QUOTED.match(rest)):
            read, token = quoted[0], times + placeholder(quoted[2])
        elif not named and re.match(r"e\s*(\^|\*\*)", rest):
            read, token = "e", times + repr(math.e)
        elif read := named or unknown:
            token = times + placeholder(read)
        else:
            raise SyntaxError(rest)
        yield token
        rest, implies_product = rest[len(read) :].lstrip(), token == ")" or bool(number and read == number[0])


def _converted(tree: ast.expr, leaves: list[Expression]) -> Expression:
    match tree:
        case ast.Constant(float(value)):
            return constant(value)
        case ast.Name(name) if name[0] == "x":
            return leaves[int(name[1:])]
        case ast.UnaryOp(ast.UAdd(), operand):
            return _converted(operand, leaves)
        case ast.UnaryOp(ast.USub(), operand):
            inner = _converted(operand, leaves)
            return constant(-inner.value) if inner.op == "number" else node("negate", inner)
        case ast.BinOp(first, operator, second) if type(operator) in _OPERATIONS:
            op = _OPERATIONS[type(operator)]
            left, right = _converted(first, leaves), _converted(second, leaves)
            return node("exp", right) if (op, left) == ("power", constant(math.e)) else node(op, left, right)
        case ast.Call(ast.Name(name)) if name[0] == "x":
            raise InputError(
                "“{name}” stands before a bracket, but is no function. To multiply, write * after it.",
                name=leaves[int(name[1:])].value,
            )
        case ast.Call(ast.Name(name), arguments, []) if len(arguments) == ARGUMENTS.get(name, 2):
            return node(name, *(_converted(each, leaves) for each in arguments))
    raise SyntaxError("not arithmetic")
