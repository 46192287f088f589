"""What a user can state of a table or a log. Each option is declared here, and nowhere else.

The Python keywords and their documentation, the flags and their help, the labels in the app, `Stated` and
`StatedLog` all come from these fields. api/options.py adds the options of a run. Neither imports a numerical
library, for --help.
"""

from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, fields
from typing import Annotated, Any

from fewfit.messages import Message


@dataclass(frozen=True, eq=False)
class Option:
    """How a field is written on the command line and in the app, and what it means."""

    value: str  # such as COL, or COL... if it may be repeated; a flag has none
    text: Message
    example: Any = None  # as Python has it; the command line spells it in its own way
    choices: Sequence[str] = ()
    label: Message | None = None  # of its control in the app


def declared(options: Any) -> dict[str, Option]:
    """Return the options among a class's fields."""
    marks = {each.name: getattr(each.type, "__metadata__", ()) for each in fields(options)}
    return {name: found[0] for name, found in marks.items() if found}


def labels(options: Any) -> dict[str, Message]:
    return {name: each.label for name, each in declared(options).items() if each.label}


def picked(given: object, options: Any) -> dict[str, Any]:
    """Return the values of one class's fields, from an object that has more."""
    return {each.name: getattr(given, each.name) for each in fields(options)}


Names = str | Sequence[str]
Numbers = Mapping[str, float | str | Sequence[float | str]] | None  # by column
ByResponse = str | float | Sequence[str] | Mapping[str, Any] | None  # texts may be RESPONSE=VALUE

TARGETS = Option(
    "COL...",
    Message(
        "The column to predict. Several are fitted on the same folds, into one model. Default: the last "
        "column of measurements."
    ),
    label=Message("Target"),
)
_Inputs = Annotated[Names, Option("COL...", Message("Use only these inputs."), label=Message("Inputs"))]
_Ignore = Annotated[Names, Option("COL...", Message("Leave this column out."), label=Message("Inputs"))]
_Missing = Annotated[
    Numbers,
    Option(
        "COL=V,V...",
        Message("A column's missing-value codes, or “none” if every value is real."),
        {"temp": [999, 9999]},
        label=Message("Missing-value codes"),
    ),
]
_Bounds = Annotated[
    Mapping[str, Sequence[float | str | None]] | None,
    Option(
        "COL=LO:HI...",
        Message("Limits that a response's predictions and intervals keep to. Either end may be left open."),
        {"yield": (0, 100)},
        label=Message("What you know of the response"),
    ),
]


@dataclass(frozen=True)
class TableOptions:
    """The options that describe a table to fit."""

    target: Annotated[Names | None, TARGETS] = None
    _: KW_ONLY
    inputs: _Inputs = ()
    ignore: _Ignore = ()
    settable: Annotated[
        Names,
        Option(
            "COL...", Message("An input that is known beforehand, and can be set."), label=Message("Inputs")
        ),
    ] = ()
    measured: Annotated[
        Names,
        Option(
            "COL...",
            Message("An input that is known beforehand, but cannot be set."),
            label=Message("Measured beforehand"),
        ),
    ] = ()
    category: Annotated[
        Names,
        Option(
            "COL...",
            Message("A column whose numbers are labels, such as machine numbers."),
            label=Message("Category"),
        ),
    ] = ()
    block: Annotated[
        Names,
        Option(
            "COL...",
            Message("The column of a design's blocks, which shift the response and cannot be set."),
            label=Message("Blocks of a design"),
        ),
    ] = ()
    log: Annotated[
        Names,
        Option(
            "COL...",
            Message("An input or a response that is on a log scale."),
            label=Message("Columns on a log scale"),
        ),
    ] = ()
    time: Annotated[
        str | None,
        Option(
            "COL",
            Message("Order rows by this column, and test only on later rows."),
            label=Message("Time column"),
        ),
    ] = None
    ordered: Annotated[
        bool,
        Option(
            "",
            Message("Rows are in time order: test only on later rows."),
            label=Message("The rows are in time order"),
        ),
    ] = False
    unordered: Annotated[
        bool,
        Option(
            "",
            Message("Rows are separate runs, whatever their order or dates."),
            label=Message("The rows are separate runs"),
        ),
    ] = False
    group: Annotated[
        Names | None,
        Option(
            "COL...",
            Message(
                "Keep rows with the same values of these columns in one fold, to get a new group's error."
            ),
            label=Message("Group or batch column"),
        ),
    ] = None
    ungrouped: Annotated[
        bool,
        Option(
            "",
            Message("Do not group the rows. Only rows with identical inputs are kept in one fold."),
            label=Message("The rows form no groups"),
        ),
    ] = False
    independent: Annotated[
        bool,
        Option(
            "",
            Message("Use plain random folds, whatever the rows have in common."),
            label=Message("The rows are independent"),
        ),
    ] = False
    missing: _Missing = None
    blank: Annotated[
        Mapping[str, float | str | None] | None,
        Option(
            "COL=V...",
            Message(
                "What an empty cell stands for: a number, a category, or “unknown” if it was not recorded."
            ),
            {"fibre": 0},
            label=Message("An empty cell means 0 in"),
        ),
    ] = None
    typo: Annotated[
        Numbers,
        Option(
            "COL=V,V...",
            Message("Mistyped values to leave out, or “none” if every value is real."),
            {"yield": [853]},
            label=Message("Mistyped values"),
        ),
    ] = None
    censored: Annotated[
        Mapping[str, Any] | Names | None,
        Option(
            "COL=VALUE...",
            Message(
                "A column, and its flag for rows whose true result lies above the number given. To name one "
                "of several responses, write RESPONSE=COL for the column."
            ),
            {"status": "runout"},
            label=Message("Flags of results above the number given"),
        ),
    ] = None
    undetected: Annotated[
        Mapping[str, Any] | Names | None,
        Option(
            "COL=VALUE...",
            Message("Like {setting.censored}, for rows whose true result lies below the number given."),
            {"remark": "ND"},
            label=Message("Flags of results below the number given"),
        ),
    ] = None
    event: Annotated[
        ByResponse,
        Option(
            "VALUE...",
            Message(
                "The value whose chance is predicted, or the word for a failed run among numbers. With "
                "several responses, write RESPONSE=VALUE. RESPONSE=none keeps 0 and 1 as numbers. Default: a "
                "pass, yes, TRUE or 1."
            ),
            label=Message("Value that counts"),
        ),
    ] = None
    trials: Annotated[
        ByResponse,
        Option(
            "COL...",
            Message(
                "The target is a count out of so many: a column, or a number. With several responses, write "
                "RESPONSE=COL."
            ),
            label=Message("Trials in each row"),
        ),
    ] = None
    bounds: _Bounds = None
    rises: Annotated[
        Names,
        Option(
            "COL...",
            Message(
                "The response never falls as this input rises. The model auto obeys it. To name one of "
                "several responses, write RESPONSE=COL."
            ),
            label=Message("It rises with"),
        ),
    ] = ()
    falls: Annotated[
        Names,
        Option(
            "COL...",
            Message("Like {setting.rises}, for a response that never rises."),
            label=Message("It falls with"),
        ),
    ] = ()


# The options that give columns a role.
COLUMN_LISTS = ("inputs", "ignore", "settable", "measured", "category", "block", "log")


@dataclass(frozen=True)
class LogOptions:
    """The options that describe a log to forecast."""

    target: Annotated[
        str | None, Option("COL", Message("The column to predict. Default: the last column of measurements."))
    ] = None
    _: KW_ONLY
    horizon: Annotated[
        int | str,
        Option(
            "STEPS",
            Message(
                "How far ahead: up to 200 steps, or a duration such as 30min, 3h, 2d, 1w or 6mo. 0 gives a "
                "soft sensor, which estimates the present value."
            ),
            label=Message("How far ahead"),
        ),
    ]
    known: Annotated[
        Names,
        Option(
            "COL...",
            Message(
                "An input whose future values you know. Put them at the end of the table, in one row for "
                "each step, with an empty target."
            ),
            label=Message("Inputs known in advance"),
        ),
    ] = ()
    every: Annotated[
        str | None,
        Option(
            "STEP",
            Message(
                "Average the rows over periods of this length, such as 15min, 1h or 1d. Fresh history is "
                "averaged in the same way."
            ),
            label=Message("Average the rows over"),
        ),
    ] = None
    filled: Annotated[
        str | None,
        Option(
            "",
            Message(
                "How the logger filled in the target between real samples. Default: detected from the values."
            ),
            choices=("held", "interpolated", "none"),
            label=Message("Between its samples, the target is"),
        ),
    ] = None
    inputs: _Inputs = ()
    ignore: _Ignore = ()
    time: Annotated[
        str | None,
        Option(
            "COL", Message("The column of times. Dates are found unaided, but plain numbers must be named.")
        ),
    ] = None
    ordered: Annotated[
        bool, Option("", Message("Keep the rows' order, even if a column of times is out of order."))
    ] = False
    group: Annotated[
        str | None,
        Option("COL", Message("Start a new series wherever this column changes, as at a new batch.")),
    ] = None
    missing: _Missing = None
    bounds: _Bounds = None
