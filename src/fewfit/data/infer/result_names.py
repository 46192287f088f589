"""Names and words that mark a column as a result."""

import re
from collections.abc import Iterable, Mapping

import numpy as np

from fewfit._utils.arrays import Array
from fewfit.data.events import FAIL, PASS
from fewfit.data.schema import Column

_OUTPUT = re.compile(r"[(\[（] ?(output|result|response|输出|结果|响应) ?[)\]）]", re.IGNORECASE)
_HEADING = re.compile(
    r"((measured )?(output|result|response)( variable)?s?|输出|结果|响应值?|指标) .+", re.IGNORECASE
)
_SCATTER = re.compile(
    r"(?<![a-z])(s\.?d|st(an)?d(ard)?[\W_]*(dev(iation)?|err(or)?)|std|stdev|sem|rsd)(?![a-z])|±|标准偏?差|标准误",
    re.IGNORECASE,
)
_UNCERTAINTY = re.compile(r"(?<![a-z])(se|err(or)?|uncertainty|sigma)(?![a-z])|误差|不确定度", re.IGNORECASE)
_VERDICT = re.compile(
    r"(.*[\W_])?(pass(ed)?|fail(ed)?|ok|success|accept(ed)?|reject(ed)?)\??|(是否)?(合格|成功)", re.IGNORECASE
)
_PADDING = re.compile(r"[(\[（].*?[)\]）]|(?<![a-z])(of|mean|average|avg)(?![a-z])|平均值?", re.IGNORECASE)


def is_named_as_output(name: str, header: Iterable[Mapping[str, str]]) -> bool:
    """Whether its own name says so, or a title such as “Responses” in another row of the header."""
    return bool(_OUTPUT.search(name)) or any(_HEADING.fullmatch(row.get(name, "")) for row in header)


def is_scatter_of(name: str, responses: Iterable[str], surely: bool = False) -> bool:
    """Match “EE std” to “EE%”. A “Position error” may be a result of its own, so it is not `surely` one."""

    def stem(text: str) -> str:
        return re.sub(r"[\W_]", "", _PADDING.sub("", text)).casefold()

    stems = set(map(stem, responses)) - {""}
    if _SCATTER.search(name):
        rest = stem(_SCATTER.sub(" ", name))
        return rest in stems or (not rest and stem(name) != "std")  # which alone is a design's run order
    return not surely and bool(_UNCERTAINTY.search(name)) and stem(_UNCERTAINTY.sub(" ", name)) in stems


def is_verdict(column: Column, values: Array) -> bool:
    """Whether its two words are a pass and a fail, or it is named so and has two values."""
    words = column.categories
    if _VERDICT.fullmatch(column.name):
        return len(np.unique(values[~np.isnan(values)])) == 2
    return len(words) == 2 and any(PASS.fullmatch(a) and FAIL.fullmatch(b) for a, b in (words, words[::-1]))
