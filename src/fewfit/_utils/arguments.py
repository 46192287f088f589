"""Check a public function's arguments against its annotations, so that a wrong kind is refused by name."""

import inspect
import os
import reprlib
from collections.abc import Callable, Iterable, Mapping, Sequence
from difflib import get_close_matches
from functools import wraps
from numbers import Integral, Real
from types import NoneType, UnionType
from typing import Annotated, Any, ParamSpec, TypeVar, Union, get_args, get_origin

from fewfit.messages import InputError, Message, Setting

P = ParamSpec("P")
R = TypeVar("R")

_MODEL = Message("a model, such as study.model or what fewfit.load returns")
_KINDS = {  # by the name of the class, since most are defined in the layers above
    "str": Message("text"),
    "float": Message("a number"),
    "int": Message("a whole number"),
    "bool": Message("True or False"),
    "Sequence": Message("a list"),
    "Mapping": Message("a dict"),
    "PathLike": Message("a path"),
    "Callable": Message("a function"),
    "Model": _MODEL,
    "Forecaster": _MODEL,
    "Answer": Message("what fewfit.optimize returns"),
}


def checked(function: Callable[P, R]) -> Callable[P, R]:
    """Make a function refuse arguments of the wrong kind."""
    signature = inspect.signature(function)

    @wraps(function)
    def call(*arguments: Any, **keywords: Any) -> R:
        return function(**bound(function.__name__, signature, arguments, keywords))  # type: ignore[call-arg]

    return call


def bound(
    function: str, signature: inspect.Signature, arguments: Sequence[Any], keywords: Mapping[str, Any]
) -> dict[str, Any]:
    """Return a call's arguments by name, each conformed to its annotation."""
    parameters = signature.parameters
    for name in (name for name in keywords if name not in parameters):
        if "reading" in parameters and name in ("sheet", "header_row", "decimal", "date_order", "encoding"):
            raise InputError("Give {name} in {option}.", name=Setting(name), option=Setting("reading"))
        known = [each for each in parameters if each != "self"]
        raise InputError(
            "There is no option {name}. Choose from: {names}.",
            name=Setting(name),
            names=get_close_matches(name, known) or known,
        )
    try:
        given = signature.bind(*arguments, **keywords).arguments
    except TypeError as error:
        raise TypeError(f"{function}(): {error}") from None
    return {
        name: conformed(value, parameters[name].annotation, Setting(name))
        for name, value in given.items()
        if value is not None or not (parameters[name].default is False or parameters[name].default == ())
    }


def conformed(value: Any, hint: Any, name: object) -> Any:
    """Return the value as the hint has it: an array as a list, or a column's numeric label as text."""
    members = _members(hint)
    # `as_raw` judges a table, since pandas can make one of many things.
    if any(each in (Any, inspect.Parameter.empty) or _name(each) in ("", "DataFrame") for each in members):
        return value
    if getattr(value, "shape", None) == ():
        value = value.item()
    for member in members:
        if not _is(value, kind := get_origin(member) or member):
            continue
        if kind is Mapping:
            inner: object = Message("Each value of {name}", name=name)
            return {key: conformed(each, get_args(member)[1], inner) for key, each in value.items()}
        if kind is Sequence:
            inner = Message("Each item of {name}", name=name) if isinstance(name, Setting) else name
            items = [conformed(each, get_args(member)[0], inner) for each in value]
            return tuple(items) if isinstance(value, tuple) else items
        return value
    if isinstance(value, Real) and not isinstance(value, bool):
        if bool in members and value in (0, 1):
            return bool(value)
        if int in members and float(value).is_integer():
            return int(float(value))
        if str in members and not {int, os.PathLike} & {get_origin(each) or each for each in members}:
            return str(value).removesuffix(".0")
    is_plain = isinstance(value, str | Real | list | tuple | dict | NoneType)
    shown = reprlib.repr(value) if is_plain else type(value).__name__
    raise InputError("{name} must be {allowed}, not {value}.", name=name, allowed=kinds(hint), value=shown)


def kinds(hint: Any) -> Message | str:
    """Say in words what a hint allows."""
    names = [name for name in map(_name, _members(hint)) if name != "NoneType"]
    words = [_KINDS.get(name, name) for name in names if name != "str" or "PathLike" not in names]
    said: Message | str = words[0]
    for word in (word for word in words[1:] if word is not words[0]):
        said = Message("{first} or {second}", first=said, second=word)
    return said


def _members(hint: Any) -> tuple[Any, ...]:
    hint = get_args(hint)[0] if get_origin(hint) is Annotated else hint
    return get_args(hint) if get_origin(hint) in (Union, UnionType) else (hint,)


def _name(member: Any) -> str:
    return getattr(get_origin(member) or member, "__name__", "")  # a quoted hint has none


def _is(value: object, kind: type) -> bool:
    if kind is Sequence:  # also an array, an Index or a set
        is_flat = getattr(value, "ndim", 1) == 1 and not isinstance(value, str | bytes | Mapping)
        return is_flat and isinstance(value, Iterable)
    if kind is Mapping:  # also a Series
        return hasattr(value, "items") and getattr(value, "ndim", 1) == 1
    if kind.__name__ == "Event":  # also that of multiprocessing
        return hasattr(value, "is_set")
    if kind is int:
        return isinstance(value, Integral) and not isinstance(value, bool)
    return isinstance(value, Real if kind is float else kind)
