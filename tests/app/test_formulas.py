"""The formulas of a piece of work, and their plot, with no browser."""

import json

import numpy as np
import pandas as pd
import pytest

from fewfit.app.components import charts
from fewfit.app.state import typed
from fewfit.app.state.formulas import sketch
from fewfit.app.state.stored import Roles
from fewfit.app.state.work import Work
from fewfit.messages import InputError


def test_a_formula_is_saved_first_with_auto_beside_it_and_never_forecasts(work_on, isotherm):
    work = work_on(isotherm)
    plain, form = work.question("train"), work.formulas()
    form.texts, form.sd = [" "], "sd"
    assert work.question("train") == plain and not {"formula", "sd"} & set(plain)  # as older runs have it
    form.find = True
    assert work.question("train") == plain | {"models": ["formula", "auto"]}
    form.texts = ["langmuir ", "", "freundlich", "langmuir"]
    asked = work.question("train")
    assert (asked["models"], asked["formula"], asked["sd"]) == (
        ["formula", "auto"],
        ["langmuir", "freundlich"],
        "sd",
    )
    assert "formula" not in json.dumps(work.question("forecast"))
    assert not {"formula", "formula-plus"} & set(typed.offered_models("forecast", form))


def test_the_correction_waits_for_a_formula(work_on, isotherm):
    work = work_on(isotherm)
    work.state.training["train"].models = ["rbf", "formula-plus"]
    assert work.question("train")["models"] == ["rbf"]
    work.formulas().texts = ["langmuir"]
    assert work.question("train")["models"] == ["formula", "rbf", "formula-plus"]


def test_a_formula_reopens_and_stays_with_its_table(work_on, isotherm):
    work = work_on(isotherm)
    work.formulas().texts, work.formulas().sd = ["langmuir"], "sd"
    work.save()
    assert Work(work.folder).question("train") == work.question("train")
    work_on(isotherm * 2, "other.csv", work)
    assert not {"formula", "sd"} & set(work.question("train"))
    assert work_on(isotherm, work=work).question("train")["formula"] == ["langmuir"]


def test_the_checklist_gives_way_to_the_deviations_but_not_to_a_formula(work_on, isotherm):
    work = work_on(isotherm)
    work.state.chosen.roles = Roles(targets=["qe"], settable=["Ce", "sd"])
    work.formulas().texts, work.formulas().sd = ["langmuir"], "sd"
    assert work.question("train")["settable"] == ["Ce"]
    assert sketch(work.source(), "langmuir", "sd").fit.data.deviations.tolist() == isotherm["sd"].tolist()
    work.state.chosen.roles = Roles(targets=["qe"], ignore=["Ce"])
    with pytest.raises(InputError, match="uses “Ce”, which is left out"):
        sketch(work.source(), "a*Ce", None)


def test_each_level_has_its_curve_and_several_inputs_have_a_diagonal(work_on, dryer):
    x, slope = np.tile(np.arange(1.0, 7), 2), np.repeat([2, 5], 6)
    source = work_on(pd.DataFrame({"alloy": np.repeat(["A", "B"], 6), "x": x, "y": slope * x})).source()
    series = charts.fitted(sketch(source, "k[alloy]*x", None))["series"]
    ends = {each["name"]: each["data"][-1] for each in series if each["type"] == "line"}
    assert ends == {"A": pytest.approx([6, 12]), "B": pytest.approx([6, 30])}

    options = charts.fitted(sketch(work_on(dryer).source(), "a - b*heater - blower^c", None))
    fitted, measured = np.transpose(options["series"][0]["data"])
    assert options["xAxis"]["name"] == "Fitted moisture" and measured.tolist() == dryer["moisture"].tolist()
    assert fitted == pytest.approx(measured, abs=0.4)


def test_a_curve_has_a_gap_where_it_is_undefined(work_on):
    x = np.array([-4.0, -3, -2, 2, 3, 5])
    source = work_on(pd.DataFrame({"x": x, "y": 2 * np.sqrt(x**2 - 1)})).source()
    curve = charts.fitted(sketch(source, "y = a*sqrt(x^2 - 1)", None))["series"][1]["data"]
    assert all((y is None) == (abs(x) < 1) for x, y in curve)
