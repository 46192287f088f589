"""The options of `compare`, `forecast` and `inspect`, and how a function comes to take them as keywords."""

import inspect
import os
import textwrap
from collections.abc import Callable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass
from functools import wraps
from pathlib import Path
from threading import Event
from typing import TYPE_CHECKING, Annotated, Any, ParamSpec, TypeVar

from fewfit._utils.arguments import bound, kinds
from fewfit.estimators.catalog import BASELINES, EFFORTS, FORECASTERS, MODELS, default_models
from fewfit.estimators.formula.named import LAWS
from fewfit.messages import Message, as_keyword, language
from fewfit.options import TARGETS, LogOptions, Names, Option, TableOptions, declared
from fewfit.runtime import Progress

if TYPE_CHECKING:
    from fewfit.data import Source

P = ParamSpec("P")
Given = TypeVar("Given")
Result = TypeVar("Result")

# Every step has fits of its own, so the other models forecast only when they are named.
FORECAST_MODELS = ("auto", "bp")

EFFORT = Option(
    "",
    Message("How long the searches run. It counts steps, so a busy machine gives the same result."),
    choices=EFFORTS,
    label=Message("Effort"),
)
SEED = Option("N", Message("The same seed gives the same result."), label=Message("Seed"))
JOBS = Option("N", Message("Cores to use. It does not change the result. Default: all."))


def _models(names: Sequence[str], usual: Sequence[str]) -> Option:
    text = Message(
        "Models to compare, separated by commas. The first is saved. Choose from: {names}. Default: {usual}.",
        names=names,
        usual=usual,
    )
    return Option("LIST...", text, label=Message("Model to save"))


_FIT_MODELS = _models(list(MODELS), default_models("normal"))
_FORECAST_MODELS = _models(
    [*(name for name in MODELS if MODELS[name].forecasts), *FORECASTERS], FORECAST_MODELS
)


@dataclass(frozen=True)
class _Data:
    data: "Source"
    _: KW_ONLY
    reading: Mapping[str, Any] | None = None


@dataclass(frozen=True, kw_only=True)
class RunOptions(_Data):
    """The options that `compare` and `forecast` share."""

    models: Annotated[Any, _FIT_MODELS] = ()
    params: Annotated[
        Mapping[str, Mapping[str, Any]] | None,
        Option(
            "MODEL.NAME=VALUE...",
            Message("Set a model's parameter."),
            {"pso-rbf": {"n_particles": 50}},
            label=Message("Advanced"),
        ),
    ] = None
    folds: Annotated[
        int | None,
        Option(
            "N",
            Message("Folds of the cross-validation. Default: 5, and more on a small table."),
            label=Message("Folds"),
        ),
    ] = None
    holdout: Annotated[
        float | None,
        Option(
            "SHARE",
            Message(
                "Set this share of rows aside, up to 0.5, and score it at the end. In a log, it is "
                "the latest."
            ),
            label=Message("Holdout (% of rows)"),
        ),
    ] = None
    test: Annotated[
        "Source | None", Option("FILE", Message("Score this second table at the end. No model trains on it."))
    ] = None
    effort: Annotated[str, EFFORT] = "normal"
    seed: Annotated[int, SEED] = 0
    jobs: Annotated[int | None, JOBS] = None
    cluster: Annotated[
        str | None,
        Option("ADDRESS", Message("Run on the Dask scheduler at this address. Its workers get your table.")),
    ] = None
    out: str | os.PathLike[str] | Callable[[str], Path] | None = None
    png: Annotated[
        bool, Option("", Message("Also save each figure as a PNG, at 300 dpi."), label=Message("Figures"))
    ] = False
    progress: Callable[[Progress], None] | None = None
    cancel: Event | None = None


@dataclass(frozen=True)
class InspectOptions(TableOptions, _Data):
    """The arguments of `inspect`."""

    target: Annotated[Any, TARGETS] = None  # it may also be the values themselves


@dataclass(frozen=True)
class CompareOptions(RunOptions, InspectOptions):
    """The arguments of `compare`."""

    _: KW_ONLY
    against: Annotated[
        Any,
        Option(
            "LIST...",
            Message(
                "Baselines to run on the same folds, separated by commas. Choose from: {names}. pls runs "
                "unasked when inputs outnumber rows.",
                names=list(BASELINES),
            ),
            label=Message("Baselines to compare with"),
        ),
    ] = ()
    repeats: Annotated[
        int,
        Option(
            "N",
            Message(
                "Run the comparison on this many splits, up to 100, and give each score's mean ± SD. The "
                "saved model is that of the first."
            ),
            label=Message("Repeats on new splits"),
        ),
    ] = 1
    terms: Annotated[
        Names | None,
        Option(
            "TEXT",
            Message(
                "The terms of quadratic, which then runs: linear, interactions, full, backward, or a list "
                'such as "A, B, A*B, A^2".'
            ),
            label=Message("Terms of the response surface"),
        ),
    ] = None
    formula: Annotated[
        Names | None,
        Option(
            "TEXT...",
            Message(
                'A formula to fit, such as "a*exp(-k*time)", or one of these laws: {names}. The first is '
                "saved, and auto runs beside it.",
                names=list(LAWS),
            ),
            label=Message("Formula"),
        ),
    ] = None
    sd: Annotated[
        str | None,
        Option(
            "COL",
            Message("Each row's standard deviation, which weights the fit of a formula."),
            label=Message("Column of standard deviations"),
        ),
    ] = None


@dataclass(frozen=True)
class ForecastOptions(RunOptions, LogOptions, _Data):
    """The arguments of `forecast`."""

    _: KW_ONLY
    models: Annotated[Names, _FORECAST_MODELS] = ()
    folds: Annotated[
        int | None, Option("N", Message("Periods of the backtest. Default: 5, and fewer for a long horizon."))
    ] = None
    above: Annotated[
        float | str | None,
        Option(
            "VALUE",
            Message("An alarm's limit. It adds the chance of being above it, and a backtest of the alarm."),
            label=Message("Alarm above"),
        ),
    ] = None
    below: Annotated[
        float | str | None,
        Option("VALUE", Message("Like {setting.above}, for a lower limit."), label=Message("Alarm below")),
    ] = None


# The documentation of what only Python has.
_KEYWORDS = {
    "data": "data : DataFrame, path, dict or array\n    The table.",
    "reading": "reading : dict, optional\n"
    """    `read_table`'s options for a file, such as {"sheet": "trials"}.""",
    "out": "out : path or callable, optional\n"
    "    A folder to save in, or a function that names one for the target. It is checked before any fitting.",
    "progress": "progress : callable, optional\n"
    "    Gets each `fewfit.Progress` event, in the calling thread.",
    "cancel": "cancel : threading.Event, optional\n"
    "    Set it from any thread, and the run raises `fewfit.Cancelled`.",
}


def taking(options: Callable[P, Given]) -> Callable[[Callable[[Given], Result]], Callable[P, Result]]:
    """Give a function of one options object that class's signature, for editors and for `help`.

    Its docstring ends in a list of parameters, to which every field that is not there is added.
    """
    signature = inspect.signature(options)
    make: Callable[..., Given] = options

    def decorate(function: Callable[[Given], Result]) -> Callable[P, Result]:
        @wraps(function)
        def call(*arguments: Any, **keywords: Any) -> Result:
            return function(make(**bound(function.__name__, signature, arguments, keywords)))

        plain = [each.replace(annotation=each.empty) for each in signature.parameters.values()]
        vars(call)["__signature__"] = inspect.Signature(plain)
        written, marks = inspect.getdoc(function) or "", declared(options)
        with language("en", as_keyword):
            added = [
                _KEYWORDS.get(name) or _entry(parameter, marks[name])
                for name, parameter in signature.parameters.items()
                if f"\n{name} : " not in written
            ]
        call.__doc__ = "\n".join([written, *added])
        return call

    return decorate


def _entry(parameter: inspect.Parameter, option: Option) -> str:
    name, default = parameter.name, parameter.default
    kind = "{" + ", ".join(map(repr, option.choices)) + "}" if option.choices else kinds(parameter.annotation)
    usual = (
        ""
        if default is parameter.empty
        else ", optional"
        if default in (None, ())
        else f", default={default!r}"
    )
    example = f" For example: {name}={option.example!r}" if option.example else ""
    text = textwrap.indent(textwrap.fill(f"{option.text}{example}", 100), "    ")
    return f"{name} : {'DataFrame or path' if option.value == 'FILE' else kind}{usual}\n{text}"
