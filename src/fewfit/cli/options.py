"""The flags that commands share. Their names are the keywords of the functions that they are passed to."""

import re
from dataclasses import MISSING, fields
from functools import wraps
from pathlib import Path
from typing import Any

import click

from fewfit._utils.commands import as_options, flag
from fewfit.cli.command import Decorator, option, together
from fewfit.messages import InputError, Message
from fewfit.options import Option, declared

_READING = ("sheet", "variable", "header_row", "encoding", "decimal", "date_order", "transpose")


def _path(text: str | Path) -> Path:
    """Windows shells leave ~ as it is. Whether the path can be used is for those who open it to say."""
    return Path(text).expanduser()


PATH = click.types.FuncParamType(_path)


def _gather_reading(function: Any) -> Any:
    @wraps(function)
    def command(**options: Any) -> Any:
        values = {name: options.pop(name) for name in _READING}
        given = {name: value for name, value in values.items() if value is not None and value is not False}
        return function(reading=given, **options)

    return command


def _parameters(context: click.Context, parameter: click.Parameter, texts: tuple[str, ...]) -> dict:
    from fewfit.study.settings import parse_value

    params: dict[str, dict[str, Any]] = {}
    for text in texts:
        name, equals, value = text.partition("=")
        model, _dot, key = name.strip().partition(".")
        if not (equals and key):
            raise InputError("--set takes MODEL.PARAMETER=VALUE, such as bp.hidden=8, not {text}.", text=text)
        parsed = parse_value(value.strip())
        if params.setdefault(model.lower(), {}).setdefault(key, parsed) != parsed:
            raise InputError("--set gives {name} more than one value. Give it one.", name=name.strip())
    return params


def by_column(context: click.Context, parameter: click.Parameter, texts: tuple[str, ...]) -> dict[str, str]:
    """The callback of an option that takes COL=VALUE."""
    values = {}
    for text in texts:
        name, equals, value = text.replace("＝", "=").rpartition("=")
        if not equals:
            raise InputError(
                "{flag} must be written as NAME=VALUE, not as “{text}”.", flag=parameter.opts[0], text=text
            )
        if name in values:
            raise InputError("“{name}” has more than one fixed value or range. Give it one.", name=name)
        values[name] = value
    return values


def _lists_by_column(context: click.Context, parameter: click.Parameter, texts: tuple[str, ...]) -> dict:
    """The callback of an option that takes COL=V,V. A column that is named again gets more values."""
    lists: dict[str, list[str]] = {}
    for text in texts:
        for name, values in by_column(context, parameter, (text,)).items():
            lists.setdefault(name, []).append(values)
    return {name: ",".join(values) for name, values in lists.items()}


def limits_by_column(context: click.Context, parameter: click.Parameter, texts: tuple[str, ...]) -> dict:
    """The callback of an option that takes COL=LO:HI."""
    limits = {}
    for name, text in by_column(context, parameter, texts).items():
        limits[name] = tuple(part.strip() for part in re.split("[:：]", text))
        if len(limits[name]) < 2:
            raise InputError("A range is written LO:HI, such as 150:180, not “{text}”.", text=text)
    return limits


# How the text of a declared option is read, by its usage.
_READERS: dict[str, dict[str, Any]] = {
    "N": {"type": int},
    "SHARE": {"type": float},
    "FILE": {"type": PATH},
    "LIST...": {"callback": lambda context, parameter, texts: ",".join(texts)},
    "COL=V...": {"callback": by_column},
    "COL=V,V...": {"callback": _lists_by_column},
    "COL=LO:HI...": {"callback": limits_by_column},
    "MODEL.NAME=VALUE...": {"callback": _parameters},
}


def as_option(name: str, declaration: Option, default: Any = None) -> Decorator:
    """Make the flag of a declared option."""
    settings = dict(_READERS.get(declaration.value, {}))
    if declaration.choices:
        settings["type"] = click.Choice(declaration.choices, case_sensitive=False)
    if declaration.example:
        settings["example"] = " ".join(as_options(**{name: declaration.example}))
    if default is MISSING:
        settings["required"] = True
    elif default not in (None, ()) and default is not False:
        settings["default"] = default
    return option(f"{flag(name)} {declaration.value}".strip(), declaration.text, **settings)


def options_of(options: Any) -> Decorator:
    """Make the flags of all the options that a class declares."""
    defaults = {each.name: each.default for each in fields(options)}
    return together(*(as_option(name, each, defaults[name]) for name, each in declared(options).items()))


# The command gets these as one mapping, `reading`.
reading_options = together(
    option("--sheet NAME", Message("The workbook's sheet, by its name or its position from 1.")),
    option(
        "--variable NAME",
        Message("The variables to take from a MATLAB file, such as X,y. A ' after a matrix transposes it."),
    ),
    option("--header-row N", Message("The row of column names; 0 if there is none."), type=int),
    option("--encoding NAME", Message("The text's encoding, such as gbk.")),
    option("--decimal MARK", Message("The decimal mark: a point or a comma.")),
    option("--date-order ORDER", Message("How to read a date such as 01/02/2024: dmy, mdy or ymd.")),
    option("--transpose", Message("The table lies sideways, with one row for each quantity.")),
    _gather_reading,
)

folder_option = option(
    "--out DIR",
    Message(
        "The folder for the results. Default: NAME-fewfit after the data file, or NAME-forecast-fewfit for a "
        "forecast. Another target gets a folder of its own."
    ),
    type=PATH,
)

level_option = option(
    "--level SHARE", Message("The share of true values that the interval should cover."), default=0.9
)
weights_option = option(
    "--weights FOLDER",
    Message("Where the weights of the model's pretrained member are on this computer."),
    type=PATH,
)
tolerance_option = option(
    "--tolerance COL=0.5|5%...",
    Message(
        "In each run, this input lies anywhere within ± this amount, or this share, of its setting. Chances "
        "allow for that."
    ),
    callback=by_column,
)

table_out_option = option("--out FILE", Message("Write a .csv or .xlsx file. Default: print CSV."), type=PATH)
