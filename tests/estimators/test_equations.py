"""Whatever equation a model gives of itself, a reader who evaluates it gets its predictions."""

import re
from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose

from fewfit.data import Splitter
from fewfit.estimators.auto import MEMBERS
from fewfit.estimators.catalog import MODELS, make_estimator
from fewfit.estimators.description import Names
from fewfit.estimators.equation import equation_of
from fewfit.estimators.rows import Rows
from fewfit.estimators.scaling import bent_scaling

RNG = np.random.default_rng(0)
X = np.c_[RNG.uniform(300, 400, 40), RNG.lognormal(0, 1, 40), RNG.uniform(-1, 1, 40)]
Y = np.exp((X[:, 0] - 350) / 50 + X[:, 2] ** 2 + RNG.normal(0, 0.05, 40)) * np.sqrt(X[:, 1])
NAMES = Names("model", ["heat", "dose", "tilt"], "wear")
ROWS = Rows(X, Y, Splitter.of(X))
SINGLE = {"n_members": 1}
VARIANTS = [
    *(
        (name, SINGLE if name.endswith("-bp") else {})
        for name in MODELS
        if name not in ("auto", "formula", "formula-plus")
    ),
    ("bp", {"hidden": (4, 3), "activation": "sigmoid", "scaling": "log"}),
    ("rbf", {"scaling": "minmax", "n_centres": 8}),
    ("pso-rbf", {"search": "joint"}),
    ("pso-rbf", {"units": "gaussian", "log_inputs": False}),
]


def evaluate(equation):
    known = dict(zip(NAMES.inputs, X.T, strict=True))

    def value(text):
        return eval(text.replace("^", "**"), {"ln": np.log, "exp": np.exp}, known)

    for table in equation.tables:
        entries = table.drop(columns=["b", "v"], errors="ignore")
        given = np.column_stack([value(column) for column in entries])
        if "σ" in table.index:
            offsets = (given[:, None] - entries.drop("σ").to_numpy()) / entries.loc["σ"].to_numpy()
            known["r"], table = np.linalg.norm(offsets, axis=2), table.drop("σ")
            units = value(equation.lines[1].removeprefix("h = "))
        else:
            units = np.tanh(table["b"].to_numpy() + given @ entries.to_numpy().T)
        known |= dict(zip(table.index, units.T, strict=True))
        known["total"] = units @ table["v"].to_numpy() if "v" in table else None
    return value(re.sub(r"Σ v\*\w", "total", equation.lines[-1].removeprefix("wear = ")))


@pytest.mark.parametrize(("name", "params"), VARIANTS)
def test_each_estimators_equation_gives_its_predictions(name, params):
    model = make_estimator(name, "quick", random_state=0, **params).fit(X, Y)
    assert_allclose(evaluate(model.describe(NAMES).equation), model.predict(X), rtol=1e-7, atol=1e-7)


@pytest.mark.parametrize("name", ["selective-log", "gaussian-log", "quadratic-log", "quadratic", "linear"])
@pytest.mark.parametrize("gap", [None, 0.5, -0.5])
def test_logarithms_of_inputs_and_of_the_target_are_written_out(name, gap):
    scaler = MEMBERS[name].scaler(ROWS)
    scaler = replace(scaler, target=bent_scaling(Y, gap)) if gap else scaler
    network = MEMBERS[name].learner(ROWS, scaler, RNG)
    equation = equation_of(network, NAMES.inputs, NAMES.target)
    assert ("exp(" in equation.lines[-1]) == bool(gap or name.endswith("log"))
    assert_allclose(evaluate(equation), network.predict(X), rtol=1e-7, atol=1e-7)


@pytest.mark.parametrize("name", ["auto", "bayes-issa-bp"])
def test_a_blend_or_a_committee_prints_none(name):
    assert make_estimator(name, "quick", random_state=0).fit(X, Y).describe(NAMES).equation is None
