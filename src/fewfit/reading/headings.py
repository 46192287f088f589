"""The names and units of columns, from a header of one to three rows."""

import re
from collections import Counter
from itertools import pairwise

import numpy as np

from fewfit.reading.cells import clean_text, to_number

_BRACKETED = re.compile(r"[(\[（]\s*([^\s\d(\[（][^\s(\[（]{0,11}?)\s*[)\]）]$")
_UNIT = re.compile(
    r"([nµμumckMG]?(m|g|s|Pa|N|J|W|Wh|V|A|Hz|L|l|mol|bar)|min|h|d|K|°?[CF]|[℃°%]|psi|rpm|pp[mb]|wt\.?%|dB|t)"
    r"[²³23]?([/·]\S{1,8})?"
)
_UNIT_WORD = re.compile(
    r"(sec(ond)?|min(ute)?|h(ou)?r|day|week|month|year|deg(ree)?|(milli|centi|kilo)?(met(er|re)|gram|lit(er|re))"
    r"|volt|amp|watt|cycle|count|unit|micron|pound|lb|ton(ne)?)s?|percent|pct|celsius|kelvin|inch(es)?|feet|none",
    re.IGNORECASE,
)
_CODE = re.compile(r"([XYxy]|(factor|response|var|col(umn)?|因素|响应) ?)\d{1,3}(-[TD])?", re.IGNORECASE)
# What says when or which, and not what: 28 d, Day 7, Rep 2, mean.
_QUALIFIER = re.compile(
    r"[-+]?\d[\d.,]* ?([^\W\d]|[°℃%])\S{0,7}|第?\d+[天次]|(day|week|month|rep(licate)?|trial|run|test)\W*\d+"
    r"|mean|average|avg|s\.?d|std|min|max|before|after|平均值?|标准差",
    re.IGNORECASE,
)
_FIRST_WORDS, _NEXT_WORDS = re.compile(r"[A-Z][a-z]+\.?( [a-z]+)*"), re.compile(r"[a-z]{3,}( .*)?")


def unit_in(heading: str, bare: bool = True) -> str:
    """What stands in a heading's last brackets or, if `bare`, a heading that is itself a common unit."""
    if bracketed := _BRACKETED.search(heading):
        return bracketed[1]
    return heading if bare and _UNIT.fullmatch(heading) else ""


def are_units(cells: list[str]) -> bool:
    """Whether most are units and nothing else. Single letters alone could be names."""
    units = [unit for cell in cells if (unit := cell.strip("()[]（） ")) and _UNIT.fullmatch(unit)]
    return 2 * len(units) > len(cells) and not all(re.fullmatch("[A-Za-z]", unit) for unit in units)


def _is_unit(text: str) -> bool:
    bare = text.strip("()[]（） ")
    return bool(_UNIT.fullmatch(bare) or _UNIT_WORD.fullmatch(bare) or _BRACKETED.match(text) or text == "-")


def are_codes_of(upper: list[str], lower: list[str]) -> bool:
    """Whether the upper row only numbers the columns, as X1, X2 and Y1 do, and the lower one names them."""
    names = [name for code, name in zip(upper, lower, strict=True) if code]
    are_names = len(set(names) - {""}) == len(names) > 1 and 2 * sum(map(_is_unit, names)) < len(names)
    return are_names and all(map(_CODE.fullmatch, filter(None, upper)))


def header_texts(cells: np.ndarray, header: list[int]) -> list[list[str]]:
    """The best row of names, which is the first in `header`, between the rows of words beside it."""
    rows = range(header[0] - 1, header[0] + 2)
    return [_one_line(cells[row].tolist()) if row in header else [""] * cells.shape[1] for row in rows]


def _one_line(cells: list) -> list[str]:
    return [" ".join(clean_text(cell).splitlines()) for cell in cells]


def other_names(texts: list[list[str]]) -> list[list[str]]:
    """What else a user may call the columns: by any one row of the header, or by two rows joined."""
    joined = [
        [
            f"{title} {text}" if title and text else ""
            for (title, _), text in zip(_titles(*pair), pair[1], strict=True)
        ]
        for pair in pairwise(texts)
    ]
    return [row for row in (*texts, *joined) if any(row) and not are_units(list(filter(None, row)))]


def names_and_units(texts: list[list[str]]) -> tuple[list[str], list[str]]:
    names, units = _under_titles(*map(list, texts))
    wrapped = (_wrapped(upper, lower, names) for upper, lower in pairwise(texts))
    return next(filter(None, wrapped), names), units


def _wrapped(upper: list[str], lower: list[str], names: list[str]) -> list[str] | None:
    """Names that run on in a second row. Their halves would repeat, or the second begins in lower case."""
    halves = {
        at: (first, second)
        for at, (first, second) in enumerate(zip(upper, lower, strict=True))
        if first and second and first != second and not _is_unit(second) and not _UNIT.fullmatch(first)
    }
    joined = [" ".join(halves[at]) if at in halves else name for at, name in enumerate(names)]
    if len(set(joined)) > len(set(names)):
        return joined
    run_on = [(a, b) for a, b in halves.values() if _FIRST_WORDS.fullmatch(a) and _NEXT_WORDS.fullmatch(b)]
    # Titles such as Inputs and Outputs repeat, and so do types such as float.
    variety = min(len({pair[row] for pair in run_on}) for row in (0, 1))
    is_varied = variety > max(1, len(run_on) / 2) and 2 * len(run_on) >= sum(map(bool, lower))
    stands_alone = any(_NEXT_WORDS.fullmatch(b) and not a for a, b in zip(upper, lower, strict=True))
    return joined if is_varied and not stands_alone else None


def _under_titles(above: list[str], names: list[str], below: list[str]) -> tuple[list[str], list[str]]:
    # Where the best row has titles over several columns, the names of those columns are below it.
    for at, (title, spans) in enumerate(_titles(names, below)):
        if spans:
            above[at], names[at], below[at] = title, below[at], ""
    counts, titles = Counter(names), _titles(above, names)
    is_grouped = any(spans and counts[name] > 1 for name, (_, spans) in zip(names, titles, strict=True))
    self_named = {
        title for name, (title, _) in zip(names, titles, strict=True) if not _QUALIFIER.fullmatch(name)
    }
    for at, (title, spans) in enumerate(titles):
        is_unit = _UNIT.fullmatch(names[at]) and not re.fullmatch("[A-Za-z]", names[at])
        if spans and (counts[names[at]] > 1 or title not in self_named):
            names[at] = f"{title} {names[at]}"
        elif title and not spans and (is_grouped or is_unit):
            names[at], below[at] = title, below[at] or names[at]
    names = [name or lower or upper for name, lower, upper in zip(names, below, above, strict=True)]
    return names, list(map(unit_in, below))


def numbered_names(upper: list, lower: list, below: list) -> tuple[list[str], list[str]] | None:
    """The names and the units, if the `lower` row holds numbers that tell a title's columns apart.

    A row of data would have values under the plain names too. With no plain names, titles share numbers.
    """
    if any(to_number(cell) is not None for cell in upper):
        return None
    above, under = _one_line(upper), _one_line(lower)
    numbers = [text if to_number(text) is not None else "" for text in under]
    titles = [title if spans else "" for title, spans in _titles(above, numbers)]
    sets = [
        [text for text, each in zip(numbers, titles, strict=True) if each == title]
        for title in set(titles) - {""}
    ]
    plain = [
        at for at, title in enumerate(titles) if not title and (above[at] or under[at] or below[at] != "")
    ]
    has_plain_value = any(numbers[at] or not (above[at] or under[at]) for at in plain)
    if not sets or has_plain_value or are_units(list(filter(None, above))):
        return None
    are_ordered = all(
        abs(np.sign(np.diff(np.array(list(map(to_number, each)), float))).sum()) == len(each) - 1
        for each in sets
    )
    are_shared = len(sets) > 1 and all(each == sets[0] for each in sets)
    if not (are_ordered and (are_shared or any(to_number(below[at]) is not None for at in plain))):
        return None
    names = [
        f"{title} {text}" if title else name or text
        for title, name, text in zip(titles, above, under, strict=True)
    ]
    units = [
        "" if title or text in (name, "") else text
        for title, name, text in zip(titles, names, under, strict=True)
    ]
    return names, units


def _titles(upper: list[str], lower: list[str]) -> list[tuple[str, bool]]:
    """Find the title over each column, and whether it stands over others too."""
    titles = list(upper)
    for at in range(1, len(upper)):
        titles[at] = upper[at] or (titles[at - 1] if lower[at] and lower[at - 1] else "")
    padded = ["", *titles, ""]
    return [
        (title, bool(title and lower[at]) and title in (padded[at], padded[at + 2]))
        for at, title in enumerate(titles)
    ]
