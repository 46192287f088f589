"""Columns that look like earlier predictions of the target, or their errors."""

import re
from collections.abc import Mapping, Sequence

import numpy as np

from fewfit._utils.arrays import Array
from fewfit.data.patterns import standardised

_ESTIMATE = re.compile(
    r"(?<![a-z])(pred(ict(ed|ions?))?|fit(s|ted)?|est(imated?)?|calc(ulated)?|model(l?ed)?|forecast|y?hat|ann|rsm)"
    r"(?![a-z])|(?-i:Pred)|^ypred|预测|拟合|计算值|估计值|prognose|vorhersage",
    re.IGNORECASE,
)
_ERROR = re.compile(r"(?<![a-z])(resi(d(uals?)?)?|err(or)?|deviation)(?![a-z])|残差|误差|偏差", re.IGNORECASE)
_BARE_ERROR = re.compile(rf"\W*(abs\w*|rel\w*|percent|绝对|相对)?\W*({_ERROR.pattern})\W*", re.IGNORECASE)

# Minitab's names for what it stores in the worksheet, in English, Chinese and German. It numbers repeats.
_STORED = re.compile(
    r"(?P<plain>FITS|PFITS?|PSEFITS?|RESI|SRES|SNRA|PSNRA|ANPASS|拟合值|标准化残差|删后残差)(_?\d+)*"
    r"|(?P<likely>COEF|EFFE|TRES|DFITS?|[CP]LIM|RESID|KOEFF?|残差|(系数|效应)(?=_?\d))(_?\d+)*"
    r"|(?P<possible>HI|COOK|STDE|LSTD|CVAR|P?MEAN(?=_?\d)|PSTDE|PLSTD|系数|效应)(_?\d+)*"
)
_WORKSHEET = re.compile(r"StdOrder|RunOrder|PtType|CenterPt|标准序|运行序|StdRfolge|DlaufRfolg")

# Tuned: benchmarks/questions.py --constants varies these.
_MOST_BIAS = 0.5  # of a prediction, in standard deviations of the target
_MOST_SPREAD = 2  # a prediction's standard deviation over the target's
_ERROR_CORRELATION = 0.9  # between a column of errors and the true errors


def estimates(measured: Mapping[str, Array], target: str) -> list[str]:
    """Columns with the name and the scale of an earlier prediction of the target, and their errors."""
    y, found = measured[target], []
    for name, x in measured.items():
        both = np.isfinite(x + y)
        if name != target and _ESTIMATE.search(name) and both.sum() > 2:
            spread, bias = y[both].std(), abs((x - y)[both].mean())
            if bias < _MOST_BIAS * spread and x[both].std() < _MOST_SPREAD * spread:
                found.append(name)
    errors = [name for name in measured if name != target and _ERROR.search(name) and name not in found]
    return found + [name for name in errors if any(_is_error(measured[name], y, measured[p]) for p in found)]


def stored_columns(names: Sequence[str]) -> list[str]:
    """Minitab's fits, residuals and coefficients. Without the others, a name such as HI is a measurement."""
    found = {name: match for name in names if (match := _STORED.fullmatch(name))}
    likely = {match["likely"] for match in found.values() if match["likely"]}
    has_plain = any(match["plain"] for match in found.values())
    has_several = sum(each.isascii() for each in likely) > 1
    if not (has_plain or has_several or (likely and any(map(_WORKSHEET.fullmatch, names)))):
        return []
    # Minitab stores after the last column, so a measured HI stands before the first of the others.
    first = min(at for at, name in enumerate(names) if name in found and not found[name]["possible"])
    return [name for name in names[first:] if name in found or _BARE_ERROR.fullmatch(name)]


def is_estimate_name(name: str) -> bool:
    return bool(_ESTIMATE.search(name) or _ERROR.search(name))


def _is_error(x: Array, y: Array, predicted: Array) -> bool:
    """Whether x is the prediction's error: plain or relative, with or without its sign."""
    kept = np.isfinite(x + y + predicted) & (y != 0)
    size, miss = standardised(np.abs(x[kept])), np.abs(y - predicted)[kept]
    return any(
        size @ standardised(each) > _ERROR_CORRELATION * len(size) for each in (miss, miss / np.abs(y[kept]))
    )
