import warnings
from dataclasses import replace
from functools import cache

import numpy as np
import pandas as pd
import pytest
from exported import probes, with_predictor
from prepared import make_dataset

from fewfit import compare
from fewfit._utils.threads import serial_math
from fewfit.data.encoder import Encoder
from fewfit.estimators.catalog import make_estimator
from fewfit.estimators.scaling import fit_log_scaling, fit_scaling
from fewfit.exporting.formats import FORMATS
from fewfit.models.model import Model
from fewfit.models.network import Branch, Cubic, Factored, Layered, Network, Quadratic, Radial
from fewfit.models.predictor import Predictor, Ranges
from fewfit.models.response import Observed, Response
from fewfit.models.uncertainty.error_model import ErrorModel
from fewfit.models.uncertainty.limits import CategoryLimits, Diagonals, LinearLimits
from fewfit.models.uncertainty.region import Region
from fewfit.models.uncertainty.scale import Scale
from fewfit.models.verdict import Verdict
from fewfit.runtime import collecting_notes
from fewfit.study.sensitivity import swings


@pytest.fixture(params=[name for name in FORMATS if name != "excel"])
def to(request):
    """The exports that are code."""
    return request.param


@pytest.fixture(scope="session")
def awkward():
    """Simulated, with an input near 1e8, a skewed input and target, categories and missing cells."""
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(
        {
            "clock": 1e8 + rng.uniform(0, 1, 60),
            "alloy": rng.choice(["brass", "iron", "steel"], 60),
            "dose": rng.lognormal(0, 1, 60),
            "stirred": rng.choice(["no", "yes"], 60),
        }
    )
    signal = np.sin(3 * (frame["clock"] - 1e8)) + np.log(frame["dose"]) / 2 + (frame["alloy"] == "iron")
    frame["wear"] = np.exp(signal + rng.normal(0, 0.05, 60))
    frame.loc[[3, 9], "dose"] = frame.loc[5, "stirred"] = np.nan
    return frame


@pytest.fixture(scope="session")
def fit():
    """One fit with no study around it. Its own residuals calibrate an interval, which only has to exist."""

    def fit(frame, name="ridge"):
        with collecting_notes():
            data = make_dataset(frame)
        encoder = Encoder.fit(data.schema.inputs, data.X)
        Z = encoder.transform(data.X)
        with serial_math():
            network = make_estimator(name, "quick", n_jobs=1, random_state=0).fit(Z, data.y).network_
        interval, ranges = ErrorModel.fit(Z, data.y, network.predict(Z)), Ranges.of(data)
        predictor = Predictor(encoder, network, interval, Region.fit(Z), ranges, 1)
        predictor = replace(predictor, swings=swings(data, predictor))
        return Model(
            name, data.schema, (Response(predictor, Observed(data.X, data.y, data.rows), Verdict("good")),)
        )

    return fit


@pytest.fixture(scope="session")
def fitted(fit, awkward):
    return cache(lambda name: fit(awkward, name))


@pytest.fixture(scope="session")
def model(fit, awkward):
    return fit(awkward)


@pytest.fixture(scope="session")
def scaled(awkward):
    """By scale: a model of logarithms, whose spread has logged inputs, a trend and a skew."""
    with collecting_notes():
        model = compare(awkward, models="ridge", log="wear").model
    errors = model.predictor.errors
    assert model.predictor.network.exponential and errors.units
    errors = replace(errors, slopes=np.linspace(0.3, 0, 6), shape=replace(errors.shape, skew=0.3))
    scales = {"logarithmic": errors.scale, "between": Scale(0.25, 0.6)}
    return {name: with_predictor(model, errors=replace(errors, scale=each)) for name, each in scales.items()}


@pytest.fixture(scope="session")
def every_part(model):
    """Every kind of part and of transform, whichever of them `auto` happens to choose."""
    rng = np.random.default_rng(1)
    Z, y = model.predictor.encoder.transform(model.response.observed.X), model.response.observed.y[:, None]
    inputs, target, width = fit_log_scaling(Z), fit_log_scaling(y), Z.shape[1]
    assert inputs.bend.any() and target.bend.any()
    centres, widths = rng.normal(size=(1500, width)), rng.uniform(1, 2, width)
    weights = rng.normal(0, 0.1, (3, 1500))
    deep = Layered(
        tuple(rng.normal(size=shape) for shape in [(width, 5), (5, 1), (1, 1)]),
        tuple(rng.normal(size=size) for size in (5, 1, 1)),
    )
    radial = (
        Radial("gaussian", centres, widths, weights[0]),
        Radial("matern", centres.copy(), widths, weights[1]),
    )
    factored = Factored(centres.copy(), widths, rng.random(width), weights[2])
    rounded, squares = replace(factored, smooth=True), Quadratic(rng.normal(0, 0.1, (width, width)))
    cubes = Cubic(np.array([[0, 1, 4], [4, 4, 5]]), np.array([0.1, -0.05]))
    branches = (
        Branch(inputs, (*radial, deep), target, 0.7),
        Branch(fit_scaling(Z), (factored, rounded, squares, cubes), fit_scaling(y), 0.3),
    )
    return replace(
        model,
        responses=(replace(model.response, predictor=replace(model.predictor, network=Network(branches))),),
    )


@pytest.fixture(scope="session")
def limited(model):
    """By kind, with one further limit on the region, which turns some rows away."""
    region = model.predictor.region
    limits = {
        "category": CategoryLimits(*map(np.array, ([1, 5], [1.0, 0.0], [0, 4], [1e8 + 0.5, 0], [2e8, 1]))),
        "linear": LinearLimits(
            np.array([[0, 1, 0, 0, 1, 0], [0, 0, 0, 0, -1.0, 0]]).T, np.array([1.5, -0.4])
        ),
        "diagonals": Diagonals(np.array([0, 4]), *np.outer([-1.0, 1, 1], [1, 1]), 0.5, np.zeros(2)),
    }
    regions = {kind: replace(region, limits=(each,)) for kind, each in limits.items()}
    narrow = tuple(replace(view, radius=view.radius / 4) for view in region.views)
    bend = np.eye(6)[4] * region.spread[4] / (region.centre[4] - region.floor[4] + 0.1)
    regions["log"] = replace(region, bend=bend, views=narrow)
    found, X = {}, probes(model, 24)
    for kind, each in regions.items():
        known = replace(model.predictor, region=each)
        assert known.predict(X).in_range.sum() < model.predictor.predict(X).in_range.sum()
        found[kind] = replace(model, responses=(replace(model.response, predictor=known),))
    return found


@pytest.fixture(scope="session")
def recipe():
    """Of simulated mixes, in which an empty cell means that no fibre was added."""
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"water": rng.uniform(150, 200, 40), "fibre": rng.choice([np.nan, 4, 8], 40)})
    frame["strength"] = 80 - 0.2 * frame["water"] + frame["fibre"].fillna(0) + rng.normal(0, 1, 40)
    with collecting_notes():
        return compare(frame, blank={"fibre": 0}, models="ridge", effort="quick").model


@pytest.fixture(scope="session")
def laws():
    """Formulas of each kind, fitted to a simulated table. Between them they use every function."""
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"x": rng.uniform(1, 4, 30), "t": rng.uniform(-1, 1, 30), "kind": list("abc") * 10})
    frame["y"] = (
        (2 + (frame["kind"] == "b")) * frame["x"] ** 1.5 * np.exp(frame["t"] + rng.normal(0, 0.03, 30))
    )
    waves = "sin(x/9) + cos(t/9)*tanh(t) + tan(atan(t)) + erf(t) + asin(tanh(x/9)/2) + acos(tanh(t)/2)"
    others = "sinh(tanh(t)) + cosh(tanh(x)) + abs(t) + min(x, 2)*max(t, 0) + log10(x) + sqrt(x) + pi"
    options = {
        "levels": {"formula": "log(y) = a[kind] + b*log(x) + c*t"},
        "functions": {"formula": f"a*({waves}) + b*({others})"},
        "left side": {"formula": "x/y = a + b*x^n + c*t; n = 0.5"},
        "corrected": {"formula": "a*x^b + c*t^(4/2)", "models": "formula-plus,formula"},
        "found": {},
    }
    with collecting_notes(), warnings.catch_warnings(action="ignore"):
        return {
            name: compare(frame, "y", folds=2, effort="quick", **{"models": "formula"} | own).model
            for name, own in options.items()
        }


@pytest.fixture(scope="session")
def events():
    """Models of a pass or fail, of a count, and of a number with failed runs. The table is simulated."""
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"heat": rng.uniform(0, 1, 50), "alloy": rng.choice(["brass", "iron"], 50)})
    chances = 1 / (1 + np.exp(4 - 9 * frame["heat"] - (frame["alloy"] == "iron")))
    works, strength = rng.random(50) < chances, (frame["heat"] + rng.normal(5, 0.1, 50)).round(3)
    options = {"folds": 2, "effort": "quick", "jobs": 1}
    with collecting_notes():
        studies = {
            "verdict": compare(frame.assign(result=np.where(works, "pass", "fail")), **options),
            "count": compare(
                frame.assign(good=rng.binomial(12, chances)), trials="12", models="bp", **options
            ),
            "failed runs": compare(
                frame.assign(strength=strength.astype(str).where(works, "failed")), models="ridge", **options
            ),
        }
    return {name: study.model for name, study in studies.items()}
