"""Names and words that mark a column as a result."""

import re
from collections.abc import Iterable

from fewfit.data.schema import Column

_OUTPUT = re.compile(r"[(\[（] ?(output|result|response|输出|结果|响应) ?[)\]）]", re.IGNORECASE)
_SCATTER = re.compile(
    r"(?<![a-z])(s\.?d|st(an)?d(ard)?[\W_]*(dev(iation)?|err(or)?)?|stdev|sem?|err(or)?|uncertainty|rsd|sigma)(?![a-z])"
    r"|±|标准偏?差|误差|不确定度",
    re.IGNORECASE,
)
_PADDING = re.compile(r"[(\[（].*?[)\]）]|(?<![a-z])(of|mean|average|avg)(?![a-z])|平均值?", re.IGNORECASE)
_GOOD = re.compile(r"pass(ed)?|ok|good|accept(ed)?|success(ful)?|合格|通过|成功|良品?", re.IGNORECASE)
_BAD = re.compile(
    r"fail(ed|ure)?|nok|ng|bad|reject(ed)?|scrap|defect(ive)?|不合格|[未不]通过|失败|不良品?", re.IGNORECASE
)


def is_named_as_output(name: str) -> bool:
    return bool(_OUTPUT.search(name))


def is_scatter_of(name: str, responses: Iterable[str]) -> bool:
    """As “EE std” is of “EE%”, and “SD of yield” of “Mean yield (g)”."""

    def stem(text: str) -> str:
        return re.sub(r"[\W_]", "", _PADDING.sub("", text)).casefold()

    rest = stem(_SCATTER.sub(" ", name))
    return bool(rest and _SCATTER.search(name)) and rest in map(stem, responses)


def is_verdict(column: Column) -> bool:
    """Whether its two words are a pass and a fail."""
    words = column.categories
    return len(words) == 2 and any(_GOOD.fullmatch(a) and _BAD.fullmatch(b) for a, b in (words, words[::-1]))
