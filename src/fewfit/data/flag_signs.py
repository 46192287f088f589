"""Whether a column looks like the flags of a response: by its words, its name, and where its rows lie."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from fewfit._utils.arrays import Array, Flags
from fewfit.data.flags import FALSE, TRUE, flag_cells
from fewfit.data.patterns import ranks
from fewfit.data.tables.table import Table

# Cells, as `flag_key` spells them.
_ABOVE = re.compile(
    r">=?|≥|>(u?loq|max)|runouts?|ro|suspen(ded|sion)|surviv(ed|or)|unbroken|unfailed|no(t|n)?fail(ed|ure)?"
    r"|(still)?running|rightcensored|durchläufer|右删失|未(失效|断裂?|破坏|损坏|故障)|越出|溢出|通过循环"
)
_BELOW = re.compile(
    r"<=?|≤|(<|b|below)?(lo[dq]|m?dl|rl)|nd|u|(no[nt]|un)detect(ed|s)?|below(detection)?limit|leftcensored"
    r"|左删失|未检出|未检测到|低于(检出|检测|定量)限"
)
# These may also be levels of a factor: a suspension, a running pump, U for up, or the normal direction.
_HOMONYMS = re.compile(r"ro|suspension|surviv(ed|or)|running|u|nd|rl|dl")
_EITHER = re.compile(r"cens(ored)?|zensiert|删失|截尾")
_FAILED = re.compile(
    r"fail(ed|ure)?|broken?|fractured?|ruptured?|dead|died|bruch|已?(失效|断裂|破坏|损坏|故障)"
)
_DETECTED = re.compile(r"=|d|det(ect(ed)?)?|exact|observed|measured|uncensored|ok|已?检出|未删失")
# Names, whose words are apart. Each with the truth that flags a limit, and the side if it tells one.
_NAMES = (
    (r"uncens\w*|未删失", FALSE, 0),
    (r"cen|cens|censor\w*|zensiert|删失|截尾", TRUE, 0),
    (r"run ?outs?|suspen(ded|sion)|survived|未失效|未断裂?|越出", TRUE, 1),
    (r"nd|(no[nt]|un) ?detect\w*|bdl|(below )?lo[dq]|below (detection )?limit|未检出", TRUE, -1),
    (r"detect(ed)?|检出", FALSE, -1),
)
# These may also name a setting or an outcome, so the response must be a life, or its values must agree.
_STATUS = r"status|state|event|delta|fail(ed|ure)?|broken?|fractured?|dead|died|observed|状态|失效|断裂|故障"
_VAGUE = r"nd|state|delta"  # neodymium, a valve's state, a difference: the results must repeat as limits do
_REMARK = r"flags?|qual(ifier)?|remarks?|rmk|code|is|是否|标记|标志|备注"
_LIFE = re.compile(
    r"(?<![a-z])(life|lives|cycles|endurance|survival|ttf|lebensdauer)|to.?(fail|ruptur|break)|寿命|失效"
)
# These may be a life too, and are taken for one beside a column of flags.
_DURATION = (
    r"\w*cycles?|time|nf|hours?|hrs?|days?|weeks?|months?|duration|miles|mileage|km|时间|循环|周次|次数"
)

# These are choices. Limits are set by a test's end or a method, so they repeat where results do not.
_MOST_FLAGS = 4  # different ones in a column, as in a blank, <, > and E
_FEWEST_PILED = 3  # rows with one value, if nothing else points to the column
_PILED_OVER_OTHERS = 3  # how much more often two limits are equal than two of the other results
_PILED_SHARE = 0.1  # of the pairs of limits that are equal


@dataclass(frozen=True)
class FlagSign:
    """The likelier reading of a column."""

    column: str
    values: list[str]  # that flag a limit, as they are spelt
    side: int
    marked: Flags
    opposite: list[str]  # the values that flag a limit if it is the other way round; none if words say which
    is_side_known: bool
    is_piled: bool


def flag_signs(table: Table, name: str, response: str, y: Array) -> list[FlagSign]:
    """Find a sign for each side that the column seems to flag."""
    known = ~np.isnan(y)
    if table.frame[name].nunique() > 2 * _MOST_FLAGS:
        return []
    keys, spelling = flag_cells(table.raw, name)
    levels = list(dict.fromkeys(keys[known]))
    if not 2 <= len(levels) <= _MOST_FLAGS:
        return []
    named = next((each for each in _NAMES if _has_word(name, each[0])), None)
    is_life, is_status = (
        is_named_as_life(response) or _has_word(response, _DURATION),
        _has_word(name, _STATUS),
    )

    def piled(chosen: list[str]) -> bool:
        return _is_piled(y[known], np.isin(keys[known], chosen))

    def ends(chosen: list[str]) -> bool:
        return piled(chosen) and _holds_an_end(y[known], np.isin(keys[known], chosen))

    def sign(chosen: list[str], side: int, is_worded: bool) -> FlagSign:
        marked = np.isin(keys, chosen) & known
        guess = 1 if is_life or is_status or lean(y, marked) > 0 else -1
        opposite = [] if is_worded else [spelling[key] for key in levels if key not in chosen]
        values = [spelling[key] for key in chosen]
        return FlagSign(name, values, side or guess, marked, opposite, bool(side), piled(chosen))

    worded = {
        side: chosen
        for side, words in ((1, _ABOVE), (-1, _BELOW), (0, _EITHER))
        if (chosen := list(filter(words.fullmatch, levels)))
    }
    rest = [key for key in levels if not any(key in chosen for chosen in worded.values())]

    def is_meant(chosen: list[str], side: int) -> bool:
        if named or ends(chosen) or not all(map(_HOMONYMS.fullmatch, chosen)):
            return True
        if side > 0:
            return is_life and all(key == "" or _FAILED.fullmatch(key) for key in rest)
        is_plain = all(key in ("", "-") or _DETECTED.fullmatch(key) for key in rest)
        return _has_word(name, _REMARK) or (is_plain and (chosen, rest) != (["u"], ["d"]))

    if worded and rest:
        return [
            sign(chosen, side, is_worded=True) for side, chosen in worded.items() if is_meant(chosen, side)
        ]
    if len(levels) != 2 or worded:
        return []
    for words, side, is_due in ((_FAILED, 1, is_life), (_DETECTED, -1, named and named[2] < 0)):
        if len(other := [key for key in levels if not words.fullmatch(key)]) == 1 and (is_due or ends(other)):
            return [sign(other, side, is_worded=True)]
    # R's survival package also takes 1 for a limit and 2 for a failure.
    no, yes = sorted(levels, key=lambda key: (key not in ("", FALSE), key))
    is_truth = (no in ("", FALSE) and (yes == TRUE or not yes[:1].isdigit())) or (no, yes) == (TRUE, "2")
    if not (is_truth or (named and not (no + yes).replace(".", "").isdigit())):
        return []
    usual, side = (yes if named[1] == TRUE else no, named[2]) if named else (no, 0)
    heap = [key for key in levels if ends([key])]
    is_named = named or (is_status and is_life)
    if is_named and _has_word(name, _VAGUE) and not any(piled([key]) for key in levels):
        is_named = False
    if is_named or (heap and (is_status or _has_word(name, _REMARK))):
        return [sign(heap or [usual], side, is_worded=False)]
    return [sign([key], 0, is_worded=False) for key in heap if _is_one_limit(y[known], keys[known] == key)]


def is_named_as_life(name: str) -> bool:
    return bool(_LIFE.search(_words(name)))


def lean(y: Array, marked: Flags) -> float:
    """Measure where the marked rows lie: −1 if they have the lowest values, and 1 if the highest."""
    order, marked = ranks(y[~np.isnan(y)]), marked[~np.isnan(y)]
    if marked.all() or not marked.any():
        return 0.0
    return float(2 * (order[marked].mean() - order[~marked].mean()) / len(order))


def namesakes(flag: str, names: Iterable[str]) -> list[str]:
    """The columns that share the most words with a flag's name, as “Pb (mg/L)” does with “Pb_ND”."""
    own = _words(flag)
    for words in (*(each[0] for each in _NAMES), _STATUS, _REMARK):
        own = re.sub(_whole(words), " ", own)
    shared = {name: len(set(own.split()) & set(_words(name).split())) for name in names if name != flag}
    return [name for name, count in shared.items() if count == max(shared.values()) > 0]


def _words(name: str) -> str:
    """Put a name in lower case, with a space wherever a word ends, as in HgCen or run_out."""
    return " ".join(re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name))).casefold()


def _whole(words: str) -> str:
    return rf"(?<![a-z0-9])({words})(?![a-z])"


def _has_word(name: str, words: str) -> bool:
    return bool(re.search(_whole(words), _words(name)))


def _equal_pairs(y: Array) -> float:
    counts = np.unique(y, return_counts=True)[1]
    return float(counts @ (counts - 1) / max(1, len(y) * (len(y) - 1)))


def _is_piled(y: Array, marked: Flags) -> bool:
    least = max(_PILED_SHARE, _PILED_OVER_OTHERS * _equal_pairs(y[~marked]))
    return bool(_equal_pairs(y[marked]) >= least)


def _holds_an_end(y: Array, marked: Flags) -> bool:
    """Whether several of the marked rows share the greatest value of all, or the least."""
    return any(np.sum(y[marked] == end) > 1 for end in (y.min(), y.max()))


def _is_one_limit(y: Array, marked: Flags) -> bool:
    """Judge by the values alone. A setting that gives a yield of 0 or 100 in every run is no flag."""
    limit = y[marked][0]
    return marked.sum() >= _FEWEST_PILED and np.array_equal(y == limit, marked) and limit not in (0, 1, 100)
