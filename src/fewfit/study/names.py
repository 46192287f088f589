"""The names of a run's models and baselines, from the several ways in which a caller may give them."""

import re
from collections.abc import Collection, Iterable, Mapping
from itertools import chain, count
from typing import Any

from fewfit.estimators.catalog import BASELINES, FORECASTERS, MODELS, Entry
from fewfit.messages import InputError

_TAKEN = ("extra-trees", "row", "time", "fold", "actual", "scored", "at_limit")  # columns of predictions.csv
_LONGEST = 40  # characters
_DEVICE = re.compile(r"con|prn|aux|nul|(com|lpt)[\d¹²³]", re.IGNORECASE)  # no file on Windows has such a name


def model_names(given: Any) -> tuple[str, ...]:
    """Read them from a list, or from one text with commas."""
    names = _listed(given)
    if isinstance(given, Mapping) or not all(isinstance(name, str) for name in names):
        raise InputError("{setting.models} takes names, such as auto.")
    return tuple(name.strip().lower() for name in names if name.strip())


def named_models(given: Any) -> tuple[tuple[str, ...], dict[str, Entry]]:
    """Return all names in order, and the entries of the user's own estimators, which come in dicts."""
    names: list[str] = []
    own: dict[str, Entry] = {}
    for each in [given] if isinstance(given, Mapping) else _listed(given):
        if isinstance(each, str):
            names += model_names(each)
            continue
        if not isinstance(each, Mapping):
            raise InputError(
                "{setting.models} takes names, such as auto, and dicts that name fewfit's estimators, such "
                "as {example}. Give any other regressor in {setting.against}.",
                example='{"mine": BPRegressor(8)}',
            )
        from fewfit.estimators.own_models import own_entry  # slow to import, and seldom needed

        for name, estimator in each.items():
            _check_name(name, own)
            own[name] = own_entry(estimator)
            if not type(estimator).predict.__module__.startswith("fewfit."):
                raise InputError(
                    "“{name}” has a predict of its own, which cannot be saved. Give it in {setting.against}.",
                    name=name,
                )
            names.append(name)
    return tuple(names), own


def _check_name(name: object, others: Collection[str]) -> None:
    """It becomes a file's name, and some systems ignore the case of those."""
    is_word = isinstance(name, str) and re.fullmatch(r"[^\W_][\w-]*", name) and len(name) <= _LONGEST
    if not is_word or _DEVICE.fullmatch(str(name)):
        raise InputError(
            "“{name}” cannot name a file. Use up to {most} letters, digits and hyphens, as in gwo-bp.",
            name=str(name),
            most=_LONGEST,
        )
    if str(name).casefold() in map(str.casefold, (*others, *MODELS, *FORECASTERS, *BASELINES, *_TAKEN)):
        raise InputError("The name “{name}” is taken. Give your model another.", name=name)


def named_baselines(given: Any, models: Collection[str] = ()) -> dict[str, Any]:
    """A regressor is named after its class, unless it comes in a dict."""
    found: dict[str, Any] = {}
    for name, each in (
        given.items() if isinstance(given, Mapping) else ((None, each) for each in _listed(given))
    ):
        if isinstance(each, str):
            found |= dict.fromkeys(model_names(each))
            continue
        if isinstance(each, type) or not all(
            hasattr(each, need) for need in ("fit", "predict", "get_params")
        ):
            raise InputError(
                "{setting.against} takes names and scikit-learn regressors, not {value}.", value=repr(each)
            )
        stem, taken = str(name or type(each).__name__), {*found, *models, *MODELS, *BASELINES, *_TAKEN}
        found[
            next(free for free in chain([stem], (f"{stem}-{n}" for n in count(2))) if free not in taken)
        ] = each
    return found


def _listed(given: Any) -> list[Any]:
    if isinstance(given, str):
        return given.split(",")
    return [given] if hasattr(given, "fit") or not isinstance(given, Iterable) else list(given)
