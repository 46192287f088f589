"""A formula as the user writes it, such as "log(y) = a[alloy] + b/T; b > 0", and what its names mean."""

import difflib
import math
import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise

from fewfit._utils.formatting import some
from fewfit.data.expressions.calculus import defined, solved
from fewfit.data.expressions.parser import PLAIN_SIGNS, Comparison, Unreadable, parse
from fewfit.data.expressions.tree import ARGUMENTS, RESPONSE, Expression, Tape, constant, leaf, written
from fewfit.data.structure import UNBOUNDED, Bounds
from fewfit.estimators.formula.named import LAWS, law_called, named_law
from fewfit.messages import InputError
from fewfit.reading import find_column, name_key

# Stated limits.
MOST_CHARACTERS, MOST_DEPTH, MOST_NAMED_PARAMETERS = 1000, 40, 30

ANY_INPUT = leaf("input", "")  # x, until the table shows which column that is
_NAME = re.compile(r"[^\W\d²³][^\W²³]*")
_UNIT = re.compile(r"\s*(\([^()]*\)|\[[^][]*\])$")
_BY_LEVEL = re.compile(rf"({_NAME.pattern})\s*\[([^][]+)\]")
_INDEXED = re.compile(rf"({_NAME.pattern})\((\d+)\)")  # MATLAB's b(1)
_CLAUSE_END = re.compile(r';(?=[^"`]*$)')  # a clause has no quotes, and a quoted name may have a semicolon
_TWO_WAYS = re.compile(r"[/^]\s*-?[\d.]++(?:[eE][-+]?\d++)?+\s*(?:[^\W\d]|\()")  # a/2b may mean a/(2b)
_SHORTEST_STEM = 3  # a choice: Temp may stand for temperature, but T and Ea say too little
_LOOKS_ALIKE = 0.75  # a choice: Tmp and Temp have 0.86, and qe and Ce 0.5


@dataclass(frozen=True)
class Law:
    """An equation whose inputs and parameters are named, and whose left side holds the response."""

    left: Expression
    right: Expression
    response: str = ""  # the column that its left side names, if any
    categories: Mapping[str, str] = field(default_factory=dict)  # by parameter: whose levels it differs by
    starts: Mapping[str, float] = field(default_factory=dict)
    bounds: Mapping[str, Bounds] = field(default_factory=dict)  # equal ones fix a parameter
    name: str = ""  # among the named laws

    @property
    def parameters(self) -> list[str]:
        return self.right.leaves("parameter")

    @property
    def numbers(self) -> list[str]:
        """The columns that it computes with."""
        return list(dict.fromkeys([*self.right.leaves("input"), *self.left.leaves("input")]))

    @property
    def inputs(self) -> list[str]:
        return list(dict.fromkeys([*self.numbers, *self.categories.values()]))

    @property
    def fixed(self) -> dict[str, float]:
        return {name: low for name, (low, high) in self.bounds.items() if low == high}

    @property
    def is_logged(self) -> bool:
        return self.left.op in ("log", "log10") and self.left.operands == (RESPONSE,)

    def along(self, x: Expression) -> "Law":
        """Put this in place of x."""
        return replace(
            self, right=self.right.replaced("input", lambda name: leaf("input", name) if name else x)
        )

    def given(self, starts: Mapping[str, float], bounds: Mapping[str, Sequence[float | None]]) -> "Law":
        """Add starting values, and bounds in which None is an open end."""
        joined = dict(self.bounds)
        for name in [*starts, *bounds]:
            if name not in self.parameters:
                raise InputError(
                    "“{name}” is no parameter of the formula. Its parameters are: {names}.",
                    name=name,
                    names=self.parameters,
                )
        for name, (low, high) in bounds.items():
            before = joined.get(name, UNBOUNDED)
            joined[name] = (
                max(before[0], -math.inf if low is None else low),
                min(before[1], math.inf if high is None else high),
            )
            if not joined[name][0] <= joined[name][1]:
                raise InputError("No value of “{name}” lies within its bounds.", name=name)
        return replace(self, starts={**self.starts, **starts}, bounds=joined)

    def text(self, response: str, values: Mapping[str, float] = {}, digits: int = 15) -> str:
        """Write it out, with these values in place of their parameters."""
        names = {
            "response": spelt(response),
            "input": {name: spelt(name) for name in self.numbers},
            "parameter": {name: name for name in self.parameters}
            | {name: f"{name}[{each}]" for name, each in self.categories.items()},
        }
        right = self.right.replaced(
            "parameter", lambda name: constant(values[name]) if name in values else leaf("parameter", name)
        )
        return f"{written(self.left, names, digits)} = {written(right, names, digits)}"


def spelt(name: str) -> str:
    quote = "`" if '"' in name else '"'
    return name if _NAME.fullmatch(name) else quote + name + quote


def read_law(text: str, columns: Sequence[str], responses: Collection[str] = ()) -> Law:
    """Names of columns are inputs, and all other names are parameters."""
    if len(text) > MOST_CHARACTERS:
        raise InputError("A formula may have up to {most:,} characters.", most=MOST_CHARACTERS)
    reader = _Reader(columns)
    head, *clauses = _CLAUSE_END.split(reader.without_levels(text.translate(PLAIN_SIGNS).lstrip("= ")))
    if named := named_law(head):
        law = read_law(law_called(named[0]).formula, ())
        law = replace(law, name=named[0]).along(reader.column(named[1]) if named[1] else ANY_INPUT)
    else:
        law = _with_roles(reader.parsed(head), reader, responses)
    for name in set(law.inputs) & {*responses, law.response} - {""}:
        raise InputError("“{name}” is the target, so it cannot be an input too.", name=name)
    if not 0 < len(law.parameters) <= MOST_NAMED_PARAMETERS:
        raise InputError(
            "A formula needs 1 to {most} parameters, which are the names that no column has.",
            most=MOST_NAMED_PARAMETERS,
        )
    law = replace(law.given(dict.fromkeys(reader.categories, 0), {}), starts={}, categories=reader.categories)
    for clause in filter(str.strip, clauses):
        law = _with_clause(law, clause)
    return law


def check_spelling(law: Law, unused: Sequence[str]) -> None:
    """Refuse a parameter that looks like one of these columns. To fit it as a constant would be no error."""
    keys = {name_key(_UNIT.sub("", name) or name): name for name in unused}
    for name in () if law.name else law.parameters:
        for column in law.numbers:
            if (
                name.removesuffix(stem := _UNIT.sub("", column)) in set(law.parameters) - {name}
                and len(stem) > 1
            ):
                raise InputError(
                    "In the formula, “{name}” seems to lack a * before “{column}”.", name=name, column=stem
                )
        longer = [key for key in keys if len(name) >= _SHORTEST_STEM and key.startswith(name_key(name))]
        for alike in difflib.get_close_matches(name_key(name), keys, 1, _LOOKS_ALIKE) or longer:
            raise InputError(
                "In the formula, “{name}” looks like the column “{column}”. Spell it as the column is "
                "spelt. If it is a parameter, rename it, or leave that column out with {setting.ignore}.",
                name=name,
                column=keys[alike],
            )


class _Reader:
    def __init__(self, columns: Sequence[str]) -> None:
        stems = [_UNIT.sub("", name.translate(PLAIN_SIGNS)) for name in columns]
        # A column is also known without its unit, unless another is too.
        self.known = {
            stem: name for stem, name in zip(stems, columns, strict=True) if stem and stems.count(stem) == 1
        }
        self.known |= {name.translate(PLAIN_SIGNS): name for name in columns}
        self._exact = {"".join(spelling.split()): name for spelling, name in self.known.items()}
        self.categories: dict[str, str] = {}

    def column(self, word: str) -> Expression:
        return leaf("input", self.known[find_column(self.known, word.strip("\"'`"))])

    def without_levels(self, text: str) -> str:
        """Note each parameter that is written as qmax[sorbent], and write b(1) as b1."""

        def is_parameter(found: re.Match[str]) -> bool:
            is_in_a_name = any(found[0] in spelling for spelling in self.known)
            return (
                not is_in_a_name
                and found[1] not in self.known
                and found[1].lower() not in (*ARGUMENTS, "ln", "lg")
            )

        def noted(found: re.Match[str]) -> str:
            if not is_parameter(found):
                return found[0]
            if self.categories.setdefault(found[1], name := self.column(found[2]).value) != name:
                raise InputError("“{name}” can differ by the levels of one column only.", name=found[1])
            return found[1]

        text = _INDEXED.sub(lambda found: found[1] + found[2] if is_parameter(found) else found[0], text)
        return _BY_LEVEL.sub(noted, text)

    def _meaning(self, word: str) -> Expression:
        if name := self._exact.get("".join(word.split())):
            return leaf("input", name)
        if word in ("pi", "π"):
            return constant(math.pi)
        return leaf("parameter", word) if _NAME.fullmatch(word) else self.column(word)

    def parsed(self, text: str) -> Comparison:
        try:
            if any(not any(each in name for name in self.known) for each in _TWO_WAYS.findall(text)):
                raise Unreadable
            found = parse(text, list(self.known), _NAME, self._meaning)
        except Unreadable as error:
            raise InputError(
                "Cannot read the formula “{text}”. Write it like a*exp(-b*x) + c, with * for each product "
                "and a point for decimals. Or name a law: {names}.",
                text=text[:200],
                names=list(LAWS),
            ) from error
        # A function such as asin is computed by its definition, which repeats its argument.
        level, depth = found.sides, 0
        while level := [operand for each in level for operand in defined(each).operands]:
            if (depth := depth + 1) > MOST_DEPTH or len(level) > MOST_CHARACTERS:
                raise InputError("A formula may be up to {most} operations deep.", most=MOST_DEPTH)
        return found


def _with_roles(parsed: Comparison, reader: _Reader, responses: Collection[str]) -> Law:
    if parsed.relations not in ([], ["="]):
        raise InputError("A formula has at most one =. Put a bound after a semicolon, as in a*x^b; b > 0.")
    taken = {*responses, *(name for side in parsed.sides for name in side.leaves("input"))}
    # K and k may well differ, but TEMP is Temp.
    loose = {name_key(key): name for key, name in reader.known.items() if len(key) > 1 and name not in taken}

    def matched(name: str) -> Expression:
        return leaf("input", loose[name_key(name)]) if name_key(name) in loose else leaf("parameter", name)

    *written_left, right = (side.replaced("parameter", matched) for side in parsed.sides)
    if not right.leaves("input"):
        if "x" not in map(str.lower, right.leaves("parameter")):
            raise InputError(
                "The formula names no column, nor any law. The columns are: {names}. The laws are: {laws}.",
                names=some(dict.fromkeys(reader.known.values()), 40),
                laws=list(LAWS),
            )
        right = right.replaced(
            "parameter", lambda name: ANY_INPUT if name in ("x", "X") else leaf("parameter", name)
        )
    if not written_left:
        return Law(RESPONSE, right)
    (left,), columns = written_left, written_left[0].leaves("input")
    own = [name for name in columns if name in responses] or [
        name for name in columns if name not in right.leaves("input")
    ]
    if len(left.leaves("parameter")) == 1 and not own:  # such as y, which stands for the target
        left = left.replaced("parameter", lambda name: RESPONSE)
    elif len(own) == 1:
        left = left.replaced("input", lambda name: RESPONSE if name in own else leaf("input", name))
    if left.leaves("parameter") or solved(left, right) is None:
        raise InputError(
            "The left side of a formula must hold the target once, and no parameter, as log(y) or Ce/qe does."
        )
    return Law(left, right, own[0] if own else "")


def _with_clause(law: Law, clause: str) -> Law:
    """Add a bound such as 0 < n <= 1, a fixed value such as n = 0.5, or a start such as K ~ 0.01."""
    sides, relations = _Reader(()).parsed(clause.replace("~", "=").replace("≈", "="))
    for relation, pair in zip(relations or [""], pairwise(sides if relations else sides * 2), strict=True):
        is_first = pair[0].op == "parameter"
        named, limit = pair if is_first else pair[::-1]
        if (
            named.op != "parameter"
            or limit.leaves("parameter")
            or not math.isfinite(value := float(Tape([limit])()[0]))
        ):
            raise InputError(
                "Cannot read “{text}”. After a semicolon, write a bound such as K > 0, a fixed value such as "
                "n = 1, or a start such as K ~ 0.01.",
                text=clause.strip(),
            )
        if "~" in clause or "≈" in clause:
            law = law.given({named.value: value}, {})
        else:
            is_floor = (">" in relation) == is_first
            ends = (value, value) if relation == "=" else (value, None) if is_floor else (None, value)
            law = law.given({}, {named.value: ends})
    return law
