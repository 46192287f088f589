"""The values that an estimator's parameters may take."""

from collections.abc import Callable
from numbers import Integral, Real
from typing import Any, TypedDict

import numpy as np

from fewfit.messages import Message


class Rule(TypedDict):
    """What a parameter may be. It is the metadata of the parameter's dataclass field."""

    allows: Callable[[Any], bool]
    wording: Message


def whole(least: int, most: int = 100_000) -> Rule:
    return Rule(
        allows=lambda n: isinstance(n, Integral) and not isinstance(n, bool) and least <= int(n) <= most,
        wording=Message("a whole number from {least} to {most}", least=least, most=most),
    )


def between(low: float, high: float) -> Rule:
    wording = Message("a number from {low:g} to {high:g}", low=low, high=high)
    return Rule(allows=lambda x: isinstance(x, Real) and low <= float(x) <= high, wording=wording)


def one_of(*choices: object) -> Rule:
    wording = Message("one of {choices}", choices=choices)
    return Rule(allows=lambda x: (x is None or np.isscalar(x)) and x in choices, wording=wording)


def optional(rule: Rule) -> Rule:
    return Rule(allows=lambda x: x is None or rule["allows"](x), wording=rule["wording"])


def pair(rule: Rule) -> Rule:
    return Rule(
        allows=lambda x: isinstance(x, tuple | list) and len(x) == 2 and all(map(rule["allows"], x)),
        wording=Message("a pair, each {each}", each=rule["wording"]),
    )


def each(rule: Rule) -> Rule:
    return Rule(
        allows=lambda x: np.ndim(x) == 1 and all(map(rule["allows"], x)),
        wording=Message("a list, each {each}", each=rule["wording"]),
    )


def either(first: Rule, second: Rule) -> Rule:
    wording = Message("{first}, or {second}", first=first["wording"], second=second["wording"])
    return Rule(allows=lambda x: first["allows"](x) or second["allows"](x), wording=wording)


def one_or_two(rule: Rule) -> Rule:
    return either(rule, pair(rule))


FLAG = one_of(True, False)
FUNCTION = Rule(allows=callable, wording=Message("a function"))
POSITIVE = Rule(allows=lambda x: isinstance(x, Real) and 0 < float(x) < np.inf, wording=Message("above zero"))
JOBS = Rule(
    allows=lambda n: n is None or (isinstance(n, Integral) and n != 0),
    wording=Message("a whole number other than 0"),
)
