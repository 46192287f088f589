"""Derivatives and inverses of expressions."""

import math
from collections.abc import Callable

from fewfit.data.expressions.tree import RESPONSE, Expression, constant, node

ZERO, ONE = constant(0), constant(1)


def _plus(a: Expression, b: Expression) -> Expression:
    return a if b == ZERO else b if a == ZERO else node("add", a, b)


def _minus(a: Expression, b: Expression) -> Expression:
    return a if b == ZERO else node("negate", b) if a == ZERO else node("subtract", a, b)


def _times(a: Expression, b: Expression) -> Expression:
    return ZERO if ZERO in (a, b) else a if b == ONE else b if a == ONE else node("multiply", a, b)


def _over(a: Expression, b: Expression) -> Expression:
    return ZERO if a == ZERO else node("divide", a, b)


def _square(a: Expression) -> Expression:
    return node("multiply", a, a)


def _exponentials(op: str, a: Expression) -> Expression:
    return node("divide", node(op, node("exp", a), node("exp", node("negate", a))), 2)


def _arcsine(a: Expression) -> Expression:
    return node("multiply", 2, node("atan", _over(a, _plus(ONE, node("sqrt", _minus(ONE, _square(a)))))))


# The functions that neither a derivative nor an export needs to know.
_DEFINITIONS: dict[str, Callable[..., Expression]] = {
    "log10": lambda a: node("divide", node("log", a), math.log(10)),
    "tan": lambda a: node("divide", node("sin", a), node("cos", a)),
    "sinh": lambda a: _exponentials("subtract", a),
    "cosh": lambda a: _exponentials("add", a),
    "asin": _arcsine,
    "acos": lambda a: node("subtract", math.pi / 2, _arcsine(a)),
    "max": lambda a, b: node("negate", node("min", node("negate", a), node("negate", b))),
}
# From a function's argument and its value.
_SLOPES: dict[str, Callable[[Expression, Expression], Expression]] = {
    "negate": lambda a, f: constant(-1),
    "exp": lambda a, f: f,
    "log": lambda a, f: _over(ONE, a),
    "sqrt": lambda a, f: node("divide", 0.5, f),
    "abs": lambda a, f: node("sign", a),
    "sin": lambda a, f: node("cos", a),
    "cos": lambda a, f: node("negate", node("sin", a)),
    "atan": lambda a, f: _over(ONE, _plus(ONE, _square(a))),
    "tanh": lambda a, f: _minus(ONE, _square(f)),
    "erf": lambda a, f: node("multiply", 2 / math.sqrt(math.pi), node("exp", node("negate", _square(a)))),
}


def defined(expression: Expression) -> Expression:
    """Replace its outermost function by that function's definition, if it has one."""
    definition = _DEFINITIONS.get(expression.op)
    return definition(*expression.operands) if definition else expression


def derivative(expression: Expression, by: Expression) -> Expression:
    """Differentiate by one leaf. The result is ZERO itself if that leaf does not occur."""
    known: dict[int, tuple[Expression, Expression]] = {}  # definitions repeat their arguments

    def slope(each: Expression) -> Expression:
        if id(each) not in known:
            known[id(each)] = each, differentiated(defined(each))
        return known[id(each)][1]

    def differentiated(f: Expression) -> Expression:
        if not f.operands:
            return ONE if f == by else ZERO
        if len(f.operands) == 1:
            return _times(_SLOPES[f.op](f.operands[0], f), slope(f.operands[0]))
        (a, b), (da, db) = f.operands, map(slope, f.operands)
        match f.op:
            case "add":
                return _plus(da, db)
            case "subtract":
                return _minus(da, db)
            case "multiply":
                return _plus(_times(da, b), _times(a, db))
            case "divide":
                return _over(_minus(da, _times(f, db)), b)
            case "power":
                lowered = node("power", a, b.value - 1 if b.op == "number" else _minus(b, ONE))
                return _plus(_times(_times(b, lowered), da), _times(_times(f, node("log", a)), db))
        side = node("sign", _minus(a, b))  # min(a, b) is (a + b − |a − b|) / 2
        return _over(_minus(_plus(da, db), _times(side, _minus(da, db))), constant(2))

    return slope(expression)


def solved(left: Expression, right: Expression) -> Expression | None:
    """Solve left = right for the response. It is None unless that occurs once, and can be isolated."""
    if list(left.walk()).count(RESPONSE) != 1:
        return None
    while left != RESPONSE:
        is_first = RESPONSE in left.operands[0].walk()
        own, other = left.operands[0 if is_first else 1], left.operands[-1 if is_first else 0]
        inverses = {
            "add": node("subtract", right, other),
            "subtract": node("add", right, other) if is_first else node("subtract", other, right),
            "multiply": node("divide", right, other),
            "divide": node("multiply", right, other) if is_first else node("divide", other, right),
            "power": node("power", right, node("divide", 1, other))
            if is_first
            else node("divide", node("log", right), node("log", other)),
            "negate": node("negate", right),
            "exp": node("log", right),
            "log": node("exp", right),
            "log10": node("power", 10, right),
            "sqrt": node("power", right, 2),
        }
        if left.op not in inverses:
            return None
        left, right = own, inverses[left.op]
    return right
