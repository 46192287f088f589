"""Every public parameter is documented, and refuses a wrong kind of argument by name."""

import inspect
import re
import threading

import numpy as np
import pandas as pd
import pytest

import fewfit
from fewfit import InputError
from fewfit._utils.commands import as_options
from fewfit.api.options import CompareOptions, ForecastOptions, InspectOptions
from fewfit.app.state.stored import Ahead, Roles
from fewfit.app.wording import CONTROLS
from fewfit.cli import cli
from fewfit.options import LogOptions, TableOptions, declared

pytestmark = pytest.mark.usefixtures("few_trees")

QUICK = {"models": "ridge", "folds": 2, "jobs": 1}
X = pd.DataFrame(np.random.default_rng(0).uniform(1, 2, (30, 2)).round(3), columns=["heat", "load"])
Y = (3 * X["heat"] + X["load"] + np.random.default_rng(1).normal(0, 0.05, 30)).rename("strength")
TABLE = X.join(Y)

FUNCTIONS = {name: each for name in fewfit.__all__ if inspect.isfunction(each := getattr(fewfit, name))}
METHODS = {
    method.__qualname__: method
    for owner in (fewfit.Study, fewfit.Model, fewfit.Forecaster)
    for name in ("predict", "save", "plot", "only")
    if (method := getattr(owner, name, None))
}


class Shifted(fewfit.RBFRegressor):
    def predict(self, X):
        return super().predict(X) + 100


@pytest.fixture(scope="module")
def study(few_trees):
    return fewfit.compare(TABLE, **QUICK)


@pytest.mark.parametrize("name", [*FUNCTIONS, *METHODS])
def test_every_parameter_is_documented_and_nothing_else(name):
    function = (FUNCTIONS | METHODS)[name]
    section = inspect.getdoc(function).split("Parameters\n----------\n")[1]
    entries = re.findall(r"^\**(\w+(?:, \w+)*)(?: : .+)?\n    \S", section, re.M)
    assert sorted(", ".join(entries).split(", ")) == sorted(
        inspect.signature(function).parameters.keys() - {"self"}
    )


def calls(study, folder):
    """Give each function, with arguments that it takes."""
    model = study.model
    return {
        "answer_workbook": (fewfit.answer_workbook, {}),
        "check": (fewfit.check, {"model": model, "data": TABLE}),
        "compare": (fewfit.compare, {"data": TABLE, **QUICK}),
        "design": (fewfit.design, {"input": {"heat": (0, 1)}}),
        "export": (fewfit.export, {"model": model, "path": folder / "model.c", "to": "c"}),
        "export_bytes": (fewfit.export_bytes, {"model": model, "to": "c"}),
        "forecast": (fewfit.forecast, {"data": TABLE, "horizon": 1, **QUICK}),
        "inspect": (fewfit.inspect, {"data": TABLE}),
        "load": (fewfit.load, {"path": folder / "model.fewfit"}),
        "optimize": (fewfit.optimize, {"model": model, "maximize": True, "explore": 1}),
        "read_table": (fewfit.read_table, {"path": folder / "table.csv"}),
        "predict": (model.predict, {"data": X}),
        "save": (model.save, {}),
        "plot": (study.plot, {}),
        "folder": (study.save, {"folder": folder}),
    }


def test_every_parameter_refuses_a_thing_of_no_kind(study, tmp_path):
    assert FUNCTIONS.keys() <= calls(study, tmp_path).keys()
    for function, arguments in calls(study, tmp_path).values():
        for name in inspect.signature(function).parameters:
            with pytest.raises(InputError, match=f"`{name}`|This object is no table"):
                function(**arguments | {name: object()})


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda study: fewfit.optimize(study, maximize=True), "`model` must be a model, such as study.model"),
        (lambda study: fewfit.check("model.fewfit", TABLE), "fewfit.load returns, not 'model.fewfit'"),
        (lambda study: fewfit.compare(TABLE, bounds=(0, 100)), "`bounds` must be a dict, not (0, 100)"),
        (
            lambda study: fewfit.compare(TABLE, bounds={"strength": 9}),
            "Each value of `bounds` must be a list",
        ),
        (lambda study: fewfit.compare(TABLE, ordered="no"), "`ordered` must be True or False, not 'no'"),
        (lambda study: fewfit.compare(TABLE, fold=3), "no option `fold`. Choose from: folds"),
        (lambda study: fewfit.compare("a.csv", reading={"shet": 1}), "no option `shet`. Choose from: sheet"),
        (lambda study: fewfit.compare(None), "This NoneType is no table"),
        (lambda study: fewfit.load(3), "`path` must be a path, not 3"),
        (lambda study: study.model.predict({"heat": [1, 2], "load": [1]}), "columns of one length"),
        (lambda study: study.model.predict(X, "90%"), "`level` must be a number, not '90%'"),
        (lambda study: fewfit.compare(X, Y[:5]), "X has 30 rows, but y has 5"),
        (lambda study: fewfit.compare(X, Y[::-1]), "indexes of X and y differ"),
        (lambda study: fewfit.compare(X.drop(3), Y.drop(9)), "indexes of X and y differ"),
        (lambda study: fewfit.compare(pd.DataFrame()), "no columns"),
        (lambda study: fewfit.compare(TABLE, sheet="trials"), "in `reading`"),
        (lambda study: fewfit.export(study.model, "m.xlsx", to="python"), "is the ending for Excel"),
        (lambda study: fewfit.compare(X, Y, models={"mine": Shifted()}), "predict of its own"),
        (
            lambda study: fewfit.compare(X.to_numpy(), Y, models="ridge").model.predict([[1, 2, 3]]),
            "more columns",
        ),
        (lambda study: fewfit.compare(TABLE, Y + 1), "both have a column “strength”"),
        (lambda study: fewfit.compare("a.csv", Y), "give the name of the target"),
        (lambda study: fewfit.compare(TABLE, ["strenght"]), "There is no column “strenght”"),
    ],
)
def test_a_usual_mistake_is_named(study, call, message):
    with pytest.raises(InputError, match=re.escape(message)):
        call(study)


@pytest.mark.parametrize(
    ("inputs", "response", "name"),
    [
        (X, Y, "strength"),
        (TABLE, Y, "strength"),
        (X.set_axis(X.index + 100), Y.to_frame(), "strength"),
        (X.to_numpy(), Y.to_numpy(), "target"),
        (X.to_numpy().tolist(), Y.tolist(), "target"),
        (TABLE.to_numpy(), 2, "2"),
        (TABLE.to_numpy(), [2], "2"),
        (TABLE, TABLE.columns[2:], "strength"),
    ],
)
def test_x_and_y_give_the_study_of_their_table(study, inputs, response, name):
    apart = fewfit.compare(inputs, response, **QUICK)
    assert (apart.model.schema.target, apart.model.rmse) == (name, pytest.approx(study.model.rmse))
    np.testing.assert_allclose(
        apart.model.predict(inputs)["prediction"], study.model.predict(X)["prediction"]
    )


def test_a_pair_is_a_test_table_and_numpy_values_are_recorded_as_plain_ones():
    options = {"inputs": X.columns, "ignore": None, "seed": np.int64(3), "independent": np.True_}
    found = fewfit.compare(X[:22], Y[:22], test=(X[22:], Y[22:]), **options, **QUICK)
    assert found.holdout.y.tolist() == Y[22:].tolist()
    assert "--inputs heat --inputs load --independent " in " ".join(found.plan.origin.words)


def test_a_run_raises_the_public_cancelled():
    (stop := threading.Event()).set()
    with pytest.raises(fewfit.Cancelled):
        fewfit.compare(TABLE, cancel=stop, **QUICK)


@pytest.mark.parametrize(
    ("command", "options"),
    [("fit", CompareOptions), ("forecast", ForecastOptions), ("inspect", InspectOptions)],
)
def test_the_example_of_each_flag_is_read_back(command, options):
    examples = {name: each.example for name, each in declared(options).items() if each.example}
    words = ["a.csv", *as_options(**examples, horizon=1 if command == "forecast" else None)]
    read = cli.commands[command].make_context(command, words).params
    assert as_options(**{name: read[name] for name in examples}) == as_options(**examples) != []


def test_the_app_keeps_and_names_every_option_of_a_table():
    kept = {*Roles.model_fields, *Ahead.model_fields, "target", "ordered", "unordered", "independent"}
    assert {*declared(TableOptions), *declared(LogOptions)} - (kept & CONTROLS.keys()) == set()
