"""Groups of options that commands share. Their names are those of the functions that they are passed to."""

import re
from functools import partial, wraps
from pathlib import Path
from typing import Any

import click

from fewfit.cli.command import option, together
from fewfit.estimators.catalog import EFFORTS, FORECASTERS, MODELS
from fewfit.messages import InputError, Message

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


# The command gets these as one mapping, `reading`.
reading_options = together(
    option("--sheet NAME", Message("The workbook's sheet, by name or number.")),
    option("--variable NAME", Message("The variable to take from a MATLAB file.")),
    option("--header-row N", Message("The row of column names; 0 if there is none."), type=int),
    option("--encoding NAME", Message("The text's encoding, such as gbk.")),
    option("--decimal MARK", Message("The decimal mark: a point or a comma.")),
    option("--date-order ORDER", Message("How to read a date such as 01/02/2024: dmy, mdy or ymd.")),
    option("--transpose", Message("The table lies sideways, with one row for each quantity.")),
    _gather_reading,
)

targets_option = option(
    "--target COL...",
    Message("The column to predict. Repeat it for several. Default: the last column of measurements."),
)

column_options = together(
    option("--inputs COL...", Message("Use only these inputs. Repeat it for each.")),
    option("--ignore COL...", Message("Leave this column out. Repeat it for each.")),
    option("--time COL", Message("Order rows by this column, and test only on later rows.")),
    option(
        "--missing COL=V...",
        Message(
            "A column's missing-value codes, such as temp=999,9999. Write temp=none if every value is real."
        ),
        callback=_lists_by_column,
    ),
)

# With the two groups above, these are all that can be stated of a table to fit.
structure_options = together(
    option("--settable COL...", Message("An input that is known beforehand, and can be set.")),
    option("--measured COL...", Message("An input that is known beforehand, but cannot be set.")),
    option("--category COL...", Message("A column whose numbers are labels, such as machine numbers.")),
    option(
        "--block COL...",
        Message("The column of a design's blocks, which shift the response and cannot be set."),
    ),
    option("--log COL...", Message("An input or a response that is on a log scale.")),
    option(
        "--blank COL=0...",
        Message(
            "What an empty cell stands for, such as fibre=0. Write fibre=unknown if it was not recorded."
        ),
        callback=by_column,
    ),
    option(
        "--typo COL=V...",
        Message("A mistyped value to leave out, such as yield=853. Write yield=none if every value is real."),
        callback=_lists_by_column,
    ),
    option(
        "--censored COL=VALUE...",
        Message("The flag of rows whose true result lies above the number given, such as status=runout."),
    ),
    option(
        "--undetected COL=VALUE...",
        Message("The flag of rows whose true result lies below the number given, such as remark=ND."),
    ),
    option(
        "--event VALUE...",
        Message("The value whose chance is predicted, such as pass, or the word for a run that failed."),
    ),
    option("--trials COL...", Message("The target is a count out of so many: a column, or a number.")),
    option("--ordered", Message("Rows are in time order: test only on later rows.")),
    option("--unordered", Message("Rows are separate runs, whatever their order or dates.")),
    option("--group COL...", Message("Keep rows with the same values of these columns in one fold.")),
    option(
        "--ungrouped", Message("Do not group the rows. Only rows with identical inputs are kept in one fold.")
    ),
    option("--independent", Message("Use plain random folds, whatever the rows have in common.")),
)

bounds_option = option(
    "--bounds COL=LO:HI...",
    Message("Limits that the response cannot go beyond, such as yield=0:100. Either end may be left out."),
    callback=limits_by_column,
)

holdout_options = together(
    option("--holdout SHARE", Message("Set this share of rows aside, and score it at the end."), type=float),
    option("--test FILE", Message("Score this second table at the end."), type=PATH),
)

effort_option = partial(option, "--effort", Message("How long the searches run."), type=click.Choice(EFFORTS))

jobs_option = option("--jobs N", Message("Cores to use. Default: all."), type=int)

study_options = together(
    option(
        "--models LIST...",
        Message(
            "Models to compare, separated by commas. The first is saved. Choose from: {names}.",
            names=[*MODELS, *FORECASTERS],
        ),
        callback=lambda context, parameter, texts: ",".join(texts),
    ),
    option(
        "--set MODEL.NAME=VALUE...",
        Message("Set a model's parameter, such as pso-rbf.n_particles=50."),
        callback=_parameters,
    ),
    option(
        "--folds N",
        Message("Folds of the cross-validation. Default: 5, and more on a small table."),
        type=int,
    ),
    effort_option(default="normal"),
    option("--seed N", Message("The same seed gives the same result."), default=0),
    jobs_option,
    option("--cluster ADDRESS", Message("Run on the Dask scheduler at this address.")),
    option(
        "--out DIR",
        Message("The folder for the results. Default: NAME-fewfit, where NAME is that of the data file."),
        type=PATH,
    ),
    option("--png", Message("Also save each figure as a PNG, at 300 dpi.")),
)

level_option = option(
    "--level SHARE", Message("The share of true values that the interval should cover."), default=0.9
)
weights_option = option(
    "--weights FOLDER",
    Message("Where the weights of the model's pretrained member are on this computer."),
    type=PATH,
)
limit_options = together(
    option("--above VALUE", Message("Add the chance of being above this limit.")),
    option("--below VALUE", Message("Add the chance of being below this limit.")),
)

tolerance_option = option(
    "--tolerance COL=0.5|5%...",
    Message(
        "In each run, this input lies anywhere within ± this amount, or this share, of its setting. Chances "
        "allow for that. Repeat it for each."
    ),
    callback=by_column,
)

table_out_option = option("--out FILE", Message("Write a .csv or .xlsx file. Default: print CSV."), type=PATH)
