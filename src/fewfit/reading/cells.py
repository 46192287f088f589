"""What one cell means: a number as people write it, a category's label, or a missing value.

The Python export carries a copy of this file, so it may use only the standard library.
"""

import re
import unicodedata
from bisect import bisect
from collections import Counter
from collections.abc import Iterable, Sequence
from decimal import Decimal
from functools import cache
from itertools import islice
from math import inf, isclose, nan
from numbers import Real

_NO_VALUE = re.compile(
    r"(?!(?-i:N[ad]))n\.?/?[ad]\.?|k\. ?a\.|n\.v\."  # NA and n.d., but not sodium or neodymium
    r"|[-–—−_.?/\\*]*|[+-]?nan|nat|<na>|null|missing|缺失|缺测|未测"
    r"|#(n/a|nv|[^\W\d]+(/0)?[!?]|#+)",  # a spreadsheet's errors, in any of its languages
    re.IGNORECASE,
)
_NULLS = ("NoneType", "NAType", "NaTType")
_OTHER = {".": ",", ",": "."}
_NUMBER = {
    mark: re.compile(
        rf"""[+-]?
        (   (\d+ | [1-9]\d{{0,2}} ([{other} '’]\d{{3}})+) ([{mark}]\d*)?
        |   [{mark}]\d+
        )
        ([eE][+-]?\d{{1,3}} | [dD][+-]\d\d)?""",
        re.VERBOSE,
    )
    for mark, other in _OTHER.items()
}
_TO_PYTHON = {mark: str.maketrans(f"{mark}dD", ".ee", f"{other} '’") for mark, other in _OTHER.items()}
_CURRENCY = re.compile(r"^(-?)[$€£¥] ?| ?[$€£¥元]$")
_NEGATIVE = re.compile(r"\(([$€£¥]?\d[\d., ]*)\)|(\d[\d., ]*)-")  # as accounts and some loggers write it
_INFINITY = re.compile(r"([+-]?)(?:inf|infinity|∞)", re.IGNORECASE)
_TOLERANCE = re.compile(r" ?(±|\+/-) ?[\d.,]+%?$")
_POWER = re.compile("[⁰¹²³⁴-⁹]")  # normalising would turn 10³ into 103
_WITH_UNIT = re.compile(
    r"""( [-+]?\d+[.,]\d+
        | [-+]?[\d.,]+ (?= [ °℃µμ天秒度] | [A-Z]{0,2}[a-z] | [CKNVW]$ )  # 28d and 30MPa, but not 316L
        ) \ ? ( (?:[^\W\d]|[°℃]) (?![-+\d]) \S{0,7} )""",
    re.VERBOSE,
)
_ANY_UNIT = re.compile(r"([-+]?[\d.,]+) ?((?:[^\W\d]|[°℃%])(?![-+\d])\S{0,7})")
_LIMIT = re.compile(r"\s*(?:([<＜]=?|[≤≦])|[>＞]=?|[≥≧])\s*")
_ESCAPED_FORMULA = re.compile(r"^'(?=\s*[=+\-@])")
_VOTES = 25  # cells that are enough to show a column's decimal mark, which bounds the time

# The numbers that loggers write for no reading, with either sign: 999, 999.9 or 999.25 in up to seven digits,
# and the ends of common displays and integer types. 99 and 99.9 are too usual, so only their negatives count.
_NINES = [float("9" * whole + "." + "9" * rest) for whole in range(2, 8) for rest in range(8 - whole)]
_OTHER_CODES = [999.25, 9999.25, 99999.25, 6999, 7999, 8888, 2**15 - 1, 2**15, 2**16 - 1]
_OTHER_CODES += [2**31 - 1, 2**31, 2**32 - 1]
MISSING_CODES = sorted(
    float(code) for size in _NINES + _OTHER_CODES for code in (-size, size) if not 0 < code < 100
)
HUGE_CODE = 1e30  # every number from this size on may be a code
CODE_TOLERANCE = 5e-8  # relative: half a unit in the seventh digit, which single precision keeps
# A choice of what is far: so many ranges from the column's values, and so many times as large as any of them.
_FAR_RANGES, _FAR_FACTOR = 3, 2


def _is_null(cell: object) -> bool:
    return cell != cell if isinstance(cell, Real) else type(cell).__name__ in _NULLS


def is_missing(cell: object) -> bool:
    """Whether a cell is blank, or holds text such as NA that stands for no value."""
    return bool(_NO_VALUE.fullmatch(cell.strip()) if isinstance(cell, str) else _is_null(cell))


def label(cell: object) -> str:
    """A cell as text, with 3.0 as 3."""
    if _is_null(cell):
        return ""
    return str(int(cell)) if isinstance(cell, float) and cell.is_integer() else str(cell).strip()


def clean_text(cell: object) -> str:
    return _ESCAPED_FORMULA.sub("", unicodedata.normalize("NFC", label(cell)).strip("\0\ufeff\u200b"))


def name_key(name: object) -> str:
    """What is left of a name without its case, its spaces and the width of its brackets."""
    plain = re.sub("[“”„]", '"', unicodedata.normalize("NFKC", str(name)))
    return "".join(plain.removeprefix("# ").casefold().split())


def label_key(text: str) -> str | float:
    """Give one key to the spellings of a category. Cobalt, Co, is not carbon monoxide."""
    number = None if limit_side(text) else to_number(text)
    return number if number is not None else text if text in ("Co", "Cs", "Hf") else name_key(text)


def key_without_stop(text: str) -> str | float:
    """Give the key that “water.” has where “water” is a category."""
    return label_key(text.rstrip(".。"))


def category_codes(cells: Iterable[object], categories: Sequence[str]) -> list[float]:
    """Each cell's position among the categories: NaN if it is missing, and −1 if it is none of them."""
    index = {label_key(text): float(code) for code, text in enumerate(categories)}
    cleaned = cache(clean_text)
    labels = [cleaned(cell) if isinstance(cell, str) else clean_text(cell) for cell in cells]
    codes = {
        text: index.get(label_key(text), nan if is_missing(text) else index.get(key_without_stop(text), -1))
        for text in set(labels)
    }
    return [codes[text] for text in labels]


def limit_side(cell: object) -> int:
    """Give −1 for a cell such as <0.01, 1 for >0.2, and 0 for any other."""
    match = _LIMIT.match(cell) if isinstance(cell, str) else None
    return 0 if not match else -1 if match[1] else 1


def _read(text: str, mark: str) -> float | None:
    if _NUMBER[mark].fullmatch(text):
        return float(text.translate(_TO_PYTHON[mark]))
    if _POWER.search(text):
        return None
    if limit := _LIMIT.match(text):
        text = text[limit.end() :]
    text = unicodedata.normalize("NFKC", text).strip().lstrip("'").replace("−", "-").replace("–", "-")
    if infinity := _INFINITY.fullmatch(text):
        return float(infinity[1] + "inf")
    if negative := _NEGATIVE.fullmatch(text):
        text = "-" + (negative[1] or negative[2])
    text = _CURRENCY.sub(r"\1", text)
    if "%" not in text:  # 12 ± 1% could be 12 or 0.12
        text = _TOLERANCE.sub("", text)
    digits = text.removesuffix("%").rstrip()
    if not _NUMBER[mark].fullmatch(digits):
        return None
    return float(Decimal(digits.translate(_TO_PYTHON[mark])).scaleb(-2 if text.endswith("%") else 0))


def to_number(cell: object, decimal: str = ".") -> float | None:
    """The number in a cell, or None. `decimal` settles only cells such as 1,234. 12% is 0.12, as in Excel."""
    if not isinstance(cell, str):
        return float(cell) if isinstance(cell, (Real, Decimal)) and not isinstance(cell, bool) else None
    number = _read(cell, decimal)
    return _read(cell, _OTHER[decimal]) if number is None else number


def is_doubtful(cell: object) -> bool:
    """1,234 can be read in two ways, and 1,23 in only one."""
    return isinstance(cell, str) and to_number(cell, ".") != to_number(cell, ",")


def shown_mark(cells: Iterable[object]) -> str | None:
    """The decimal mark shown by cells that can be read in only one way."""
    marked = (cell for cell in cells if isinstance(cell, str) and ("." in cell or "," in cell))
    readable = ([mark for mark in _OTHER if _read(cell, mark) is not None] for cell in marked)
    votes = Counter(islice((marks[0] for marks in readable if len(marks) == 1), _VOTES))
    return votes.most_common(1)[0][0] if votes else None


def familiar_mark(cells: Iterable[object], decimal: str, thousands: str) -> str | None:
    """The decimal mark, if every point and comma in these cells had a meaning in the training table."""
    used = {mark for cell in cells if isinstance(cell, str) for mark in _OTHER if mark in cell}
    return decimal or _OTHER.get(thousands) if used <= {decimal, thousands} else None


def is_same_unit(first: str, second: str) -> bool:
    """Letter case does not matter, except where it tells milli from mega or pico from peta."""
    first, second = (unicodedata.normalize("NFKC", unit).removeprefix("°") or "°" for unit in (first, second))
    return name_key(first) == name_key(second) and (first[0] == second[0] or second[0] not in "mMpP")


def split_unit(cell: object, expected: str = "") -> tuple[object, str]:
    """The number and the unit of a cell such as 25 °C. Another spelling of the expected unit gives that."""
    if not isinstance(cell, str):
        return cell, ""
    sign = limit[0] if (limit := _LIMIT.match(cell)) else ""
    if not (match := (_ANY_UNIT if expected else _WITH_UNIT).fullmatch(cell[len(sign) :].strip())):
        return cell, ""
    return sign + match[1], expected if expected and is_same_unit(match[2], expected) else match[2]


def could_be_code(value: float) -> bool:
    """Whether loggers use this number as a missing-value code."""
    at = bisect(MISSING_CODES, value)
    nearest = MISSING_CODES[max(at - 1, 0) : at + 1]
    return HUGE_CODE <= abs(value) < inf or any(
        isclose(value, code, rel_tol=CODE_TOLERANCE) for code in nearest
    )


def is_far_code(value: float, low: float, high: float) -> bool:
    """Whether it could be a code, and is far from the column's other values, which span `low` to `high`."""
    is_far = max(low - value, value - high) > _FAR_RANGES * (high - low)
    return is_far and abs(value) > _FAR_FACTOR * max(-low, high) and could_be_code(value)


def is_certain_code(value: float, low: float, high: float) -> bool:
    """Whether it is a code that cannot be a reading: −99 among amounts, a far −9999, or a far 1e30."""
    if value < 0 <= low:
        return could_be_code(value)
    return not -999 < value < HUGE_CODE and is_far_code(value, low, high)


def is_missing_code(value: float, span: Sequence[float], codes: Sequence[float] | None) -> bool:
    """Judge a value of a new row. `span` is from the training table, and so are the `codes`, if known."""
    if span and is_certain_code(value, *span):
        return True
    return bool(span) and is_far_code(value, *span) if codes is None else value in codes
