"""Groups of options that commands share. Their names are those of the functions that they are passed to."""

import ast
from functools import partial, wraps
from pathlib import Path
from typing import Any

import click

from fewfit.cli.command import option, together
from fewfit.messages import InputError, Message

_READING = ("sheet", "variable", "header_row", "encoding", "decimal", "date_order")
_WORDS = {"true": True, "false": False, "none": None}


def _path(text: str | Path) -> Path:
    """Windows shells leave ~ as it is. Whether the path can be used is for those who open it to say."""
    return Path(text).expanduser()


PATH = click.types.FuncParamType(_path)


def _gather_reading(function: Any) -> Any:
    @wraps(function)
    def command(**options: Any) -> Any:
        given = {name: value for name in _READING if (value := options.pop(name)) is not None}
        return function(reading=given, **options)

    return command


def _assignments(context: click.Context, parameter: click.Parameter, texts: tuple[str, ...]) -> dict:
    params: dict[str, dict[str, Any]] = {}
    for text in texts:
        name, equals, value = text.partition("=")
        model, _dot, key = name.strip().partition(".")
        if not (equals and key):
            raise InputError("--set takes MODEL.PARAMETER=VALUE, such as bp.hidden=8, not {text}.", text=text)
        params.setdefault(model.lower(), {})[key] = parse_value(value.strip())
    return params


def parse_value(text: str) -> Any:
    """A number, a word, or a list such as 8,4."""
    try:
        return ast.literal_eval(text)
    except (SyntaxError, TypeError, ValueError):
        return _WORDS.get(text.lower(), text)


def results_folder(out: Path | None, data: Path) -> Path:
    """By default each table gets its own folder, so that fitting another leaves these results alone."""
    return out or Path(f"{data.stem}-fewfit")


# The command gets these as one mapping, `reading`.
reading_options = together(
    option("--sheet", Message("The workbook's sheet, by name or number."), metavar="NAME"),
    option("--variable", Message("The variable to take from a MATLAB file."), metavar="NAME"),
    option("--header-row", Message("The row of column names; 0 if there is none."), type=int, metavar="N"),
    option("--encoding", Message("The text's encoding, such as gbk."), metavar="NAME"),
    option("--decimal", Message("The decimal mark: a point or a comma."), metavar="MARK"),
    option(
        "--date-order", Message("How to read a date such as 01/02/2024: dmy, mdy or ymd."), metavar="ORDER"
    ),
    _gather_reading,
)

column_options = together(
    option("--target", Message("The column to predict. Default: the last numeric one."), metavar="COL"),
    option("--inputs", Message("Use only these inputs. Repeat it for each."), multiple=True, metavar="COL"),
    option("--ignore", Message("Leave this column out. Repeat it for each."), multiple=True, metavar="COL"),
    option("--time", Message("Order rows by this column, and test only on later rows."), metavar="COL"),
)

holdout_options = together(
    option(
        "--holdout",
        Message("Set this share of rows aside, and score it at the end."),
        type=float,
        metavar="SHARE",
    ),
    option("--test", Message("Score this second table at the end."), type=PATH, metavar="FILE"),
)

effort_option = partial(
    option,
    "--effort",
    Message("How long the searches run. thorough is the published budget."),
    type=click.Choice(["quick", "normal", "thorough"]),
    show_default=True,
)

jobs_option = option("--jobs", Message("Cores to use. Default: all."), type=int, metavar="N")

study_options = together(
    option(
        "--models",
        Message(
            "Models to compare, with commas between; the first is saved. "
            "From: auto, bp, rbf, pso-rbf, bayes-issa-bp, restart-bp, ridge."
        ),
        multiple=True,
        callback=lambda context, parameter, texts: ",".join(texts),
        metavar="LIST",
    ),
    option(
        "--set",
        Message("Set a model's parameter, such as pso-rbf.n_particles=50."),
        "params",
        multiple=True,
        callback=_assignments,
        metavar="MODEL.NAME=VALUE",
    ),
    option("--folds", Message("Folds of the cross-validation."), default=5, show_default=True, metavar="N"),
    effort_option(default="normal"),
    option(
        "--seed", Message("The same seed gives the same result."), default=0, show_default=True, metavar="N"
    ),
    jobs_option,
    option("--cluster", Message("Run on the Dask scheduler at this address."), metavar="ADDRESS"),
    option(
        "--out",
        Message("The folder for the results. Default: DATA's name and -fewfit."),
        type=PATH,
        metavar="DIR",
    ),
)

level_option = option(
    "--level",
    Message("The share of true values that the interval should hold."),
    default=0.9,
    show_default=True,
    metavar="SHARE",
)

table_out_option = option(
    "--out", Message("Write a .csv or .xlsx file. Default: print CSV."), type=PATH, metavar="FILE"
)
