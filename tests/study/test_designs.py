"""A designed study, from its plan or from another program's table to its report and its next runs."""

import re
from itertools import product

import numpy as np
import openpyxl
import pandas as pd
import pytest
from designs import composite
from numpy.testing import assert_allclose
from prepared import make_dataset
from scipy.linalg import hadamard

import fewfit
from fewfit.report.methods import methods
from fewfit.report.opening import verdict
from fewfit.runtime import collecting_notes

pytestmark = pytest.mark.usefixtures("few_trees")

PLAN = {
    "acid": (10, 60),
    "base": (10, 60),
    "dose": (0.01, 10, "log"),
    "passes": (1, 9, "int"),
    "mill": [1, 2, 5],
}


def measure(runs, rng):
    """Simulated. It would be best at 60 and 60, which the plan forbids."""
    best_mill = runs["mill"].astype(int) == 2
    level = (runs["acid"] + runs["base"]) / 5 - 2 * np.log10(runs["dose"] / 0.5) ** 2 + runs["passes"] / 3
    return level + 3 * best_mill + rng.normal(0, 0.2, len(runs))


def append(path, runs, names):
    book = openpyxl.load_workbook(path)
    for row in runs[names].itertuples(index=False):
        book.worksheets[0].append(row)
    book.save(path)


@pytest.fixture
def workbook(tmp_path):
    runs = fewfit.design(PLAN, "yield", require="acid + base <= 70", runs=30, out=tmp_path / "runs.xlsx")
    book = openpyxl.load_workbook(tmp_path / "runs.xlsx")
    for row, value in enumerate(measure(runs, np.random.default_rng(0)), 2):
        book.worksheets[0].cell(row, runs.shape[1], value)
    book.save(tmp_path / "runs.xlsx")
    return tmp_path / "runs.xlsx"


def test_a_study_keeps_to_its_plan_through_two_rounds(workbook, tmp_path):
    rng = np.random.default_rng(1)
    for rows in (30, 34):
        study = fewfit.compare(workbook, models="auto,quadratic", effort="quick", out=tmp_path / "out")
        model = fewfit.load(tmp_path / "out" / "model.fewfit")
        assert len(study.dataset.y) == rows and not study.verdict.questions
        assert model.schema.inputs[-1].categories == ("1", "2", "5")
        assert study.leaderboard["r2"][["auto", "quadratic"]].min() > 0.9
        runs = fewfit.optimize(model, maximize=True, explore=4).settings
        assert len(runs) == 4 and (runs["acid"] + runs["base"] <= 70 + 1e-9).all()
        assert runs["dose"].between(0.01, 10).all() and runs["passes"].isin(range(1, 10)).all()
        append(workbook, runs.assign(**{"yield": measure(runs, rng)}), ["Run", *PLAN, "yield"])
    best = fewfit.optimize(model, maximize=True).settings.iloc[0]
    assert best["mill"] == "2" and 0.2 < best["dose"] < 1.2 and 66 < best["acid"] + best["base"] <= 70 + 1e-6
    new = pd.DataFrame([best[list(PLAN)]] * 2).assign(acid=[35, 36], base=[35, 36])
    assert model.predict(new)["in_range"].tolist() == [True, False]


def test_a_copy_without_the_plan_still_fits_its_log_factor(workbook, tmp_path):
    pd.read_excel(workbook).to_csv(tmp_path / "runs.csv", index=False)
    study = fewfit.compare(tmp_path / "runs.csv", models="quadratic")
    assert study.dataset.structure.log_scales == (2,) and study.saved.scores.r2 > 0.9


def test_a_frame_remembers_its_plan_and_the_user_overrules_it(workbook):
    frame = fewfit.read_table(workbook)
    assert make_dataset(frame).structure.constraints == ("acid + base <= 70",)
    with collecting_notes() as notes:
        data = make_dataset(frame, ignore=["base"], measured=["acid"])
    assert (data.structure.constraints, data.structure.measured) == ((), (0,))
    assert any("is ignored" in str(note) for note in notes)


def test_a_plan_that_was_spoilt_is_refused_with_its_row(workbook):
    book = openpyxl.load_workbook(workbook)
    book["fewfit plan"]["C3"] = 0
    book.save(workbook)
    with pytest.raises(fewfit.InputError, match="cannot be read: log, dose, 0, 10"):
        fewfit.read_table(workbook)


@pytest.mark.parametrize(
    ("inputs", "options", "said"),
    [
        ({"heat": (60, 90), "passes": (1, 2, "int")}, {"kind": "composite"}, "a full quadratic.*passes²"),
        (dict.fromkeys("abcdefg", (0, 1)), {"runs": 6}, "even a linear model"),
        ({"heat": (60, 90), "dose": (0.1, 10, "log"), "oil": ["a", "b"]}, {"kind": "composite"}, ""),
        (dict.fromkeys("abc", (0, 100)), {"require": "a + b + c = 100"}, ""),
        (dict.fromkeys("abc", (0, 100)), {"require": "a + b = 100"}, ""),
    ],
)
def test_design_says_when_its_runs_cannot_fit_their_model(inputs, options, said):
    with collecting_notes() as notes:
        fewfit.design(inputs, **options)
    assert re.fullmatch(f".*{said}.*" if said else "", "".join(map(str, notes)))


def blocked():
    """A composite design in two blocks, the cube and the star, as any of the programs would lay it out."""
    coded = np.r_[composite(2, 0)[:4], np.zeros((3, 2)), composite(2, 0)[4:], np.zeros((3, 2))]
    rng, block = np.random.default_rng(0), np.repeat([1, 2], 7)
    frame = pd.DataFrame({"Temp": 150 + 10 * coded[:, 0], "Time": 30 + 5 * coded[:, 1]}).round(3)
    frame["Yield"] = 70 + coded @ [3, 2] - coded**2 @ [2.5, 1.5] - 5 * block + rng.normal(0, 0.2, 14)
    return frame, coded, block, rng.permutation(14) + 1


def as_saved_by(program):
    frame, coded, block, order = blocked()
    kind = np.select([~coded.any(axis=1), coded.all(axis=1)], [0, 1], -1)
    signs = ["".join({-1: "−", 0: "0", 1: "+"}.get(x, "aA"[int(x > 0)]) for x in row) for row in coded]
    own = {
        "minitab": {"StdOrder": np.arange(1, 15), "RunOrder": order, "PtType": kind, "Blocks": block},
        "minitab-zh": {"标准序": np.arange(1, 15), "运行序": order, "点类型": kind, "区组": block},
        "design-expert": {
            "Std": np.arange(1, 15),
            "Block": [f"Block {each}" for each in block],
            "Run": order,
            "Space Type": np.array(["Center", "Factorial", "Axial"])[kind],
        },
        "jmp": {"Pattern": signs, "Block": block},
        "coded": {"x1": coded[:, 0].round(2), "x2": coded[:, 1].round(2), "block": block},
    }
    return pd.DataFrame(own[program]).join(frame).iloc[np.argsort(order)]


@pytest.mark.parametrize("program", ["minitab", "minitab-zh", "design-expert", "jmp", "coded"])
def test_another_programs_table_works_as_it_is(program, tmp_path):
    as_saved_by(program).to_csv(tmp_path / "runs.csv", index=False)
    study = fewfit.compare(tmp_path / "runs.csv", models="quadratic")
    data = study.dataset
    assert (data.schema.names[1:], data.structure.blocks, study.verdict.questions) == (
        ["Temp", "Time"],
        (0,),
        (),
    )
    assert study.saved.scores.r2 == pytest.approx(study.saved.history["statistics"]["predicted_r2"])
    assert study.saved.scores.r2 > 0.95


def test_a_block_is_no_setting_and_new_runs_are_in_none():
    model = fewfit.compare(as_saved_by("design-expert"), models="quadratic").model
    new = pd.DataFrame({"Temp": [156.0], "Time": [33.0]})
    each = [model.predict(new.assign(Block=f"Block {n}"))["prediction"].item() for n in (1, 2)]
    found = model.predict(new).iloc[0]
    assert found["in_range"] and found["prediction"] == pytest.approx(np.mean(each))
    best = fewfit.optimize(model, maximize=True).settings
    assert best["Block"].nunique() == 1
    assert_allclose(best[["Temp", "Time"]].iloc[0], [156, 33.3], atol=0.5)
    assert set(fewfit.optimize(model, maximize=True, explore=2).settings["Block"]) == {"Block 3"}


def test_factors_that_only_bear_such_names_stay():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(
        product(["grid", "gyroid"], [1, 2, 3], [20, 40, 60]), columns=["Pattern", "Block", "Point type"]
    )
    data = make_dataset(frame.assign(y=rng.normal(size=18)), settable=["Block"])
    assert (data.schema.names, data.structure.blocks) == (list(frame), ())


@pytest.mark.parametrize("name", ["ridge", "bp", "rbf", "auto"])
def test_a_stated_log_scale_is_used_by_every_model(name):
    dose = np.random.default_rng(0).uniform(1, 30, 25)
    frame = pd.DataFrame({"dose": dose, "y": np.log(dose)})
    model = fewfit.compare(frame, models=name, log="dose", effort="quick").model
    assert_allclose(model.predict(pd.DataFrame({"dose": [3, 10]}))["prediction"], np.log([3, 10]), atol=0.01)
    with pytest.raises(fewfit.InputError, match="row 1 has 0"):
        make_dataset(frame.assign(dose=np.r_[0, dose[1:]]), log=["dose"])


def test_a_log_scale_does_not_decide_which_column_is_the_target(tmp_path):
    x = np.linspace(1, 9, 20)
    frame = pd.DataFrame({"x": x, "y": x**2.5})
    for stated in ({}, {"target": "y"}, {"inputs": ["x"]}):
        data = make_dataset(frame, log=["x", "y"], **stated)
        assert (data.schema.names, data.structure.stated_logs) == (["x"], (0,))
        assert [(each.name, each.log) for each in data.schema.targets] == [("y", True)]
    assert not make_dataset(frame, log=["x"]).schema.targets[0].log
    fewfit.compare(frame, models="ridge", log="y").model.save(tmp_path / "law.fewfit")
    assert fewfit.load(tmp_path / "law.fewfit").schema.targets[0].log
    with pytest.raises(fewfit.InputError, match=r"“y” is on a log scale.*row 1 has 0"):
        make_dataset(frame.assign(y=x - 1), log=["y"])


def factorial(curvature):
    coded = np.array([*product((-1, 1), repeat=3), *[(0, 0, 0)] * 4])
    y = 60 + coded @ [3, 2, 1.5] - curvature * coded[:, 1] ** 2 + np.random.default_rng(1).normal(0, 0.15, 12)
    return pd.DataFrame(10 * coded + [50, 60, 70], columns=list("abc")).assign(y=y)


@pytest.mark.parametrize("name", ["quadratic", "auto"])
def test_aliased_curvature_puts_the_faces_out_of_range_until_the_axial_runs_are_done(name):
    points = pd.DataFrame(
        [[60, 60, 70], [50, 70, 70], [60, 70, 70], [55, 55, 75], [50, 60, 70]], columns=list("abc")
    )
    study = fewfit.compare(factorial(6), models=name)
    assert study.model.predict(points)["in_range"].tolist() == [False, False, False, True, True]
    assert study.checks.curvature.status == "fail" and study.verdict.grade == "care"
    runs = fewfit.optimize(study.model, maximize=True, explore=8).settings[list("abc")]
    coded = (runs - [50, 60, 70]) / 10
    assert_allclose(coded, np.r_[np.eye(3), -np.eye(3)])
    more = runs.assign(y=60 + coded @ [3, 2, 1.5] - 6 * coded["b"] ** 2)
    found = fewfit.compare(pd.concat([factorial(6), more]), models=name).model.predict(points)
    assert found["in_range"].all()
    assert_allclose(found["prediction"][:2], [63, 56], atol=0.5)
    assert fewfit.compare(factorial(0), models=name).model.predict(points)["in_range"].all()


def test_the_report_and_the_workbook_hold_the_printout(tmp_path):
    study = fewfit.compare(as_saved_by("minitab"), models="ridge,quadratic", out=tmp_path)
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    cells = pd.read_excel(tmp_path / "tables.xlsx", "Response surface", header=None)
    first = cells.set_index(0)[1]
    for title in (
        "Blocks (Blocks)",
        "AB: Temp × Time",
        "Lack of fit",
        "Pure error",
        "PRESS",
        "CV %",
        "Adequate precision",
    ):
        assert f">{title}<" in page and np.isfinite(first[title])
    assert "a maximum" in page and {"surface", "pareto", "normal-plot"} <= {
        path.stem for path in tmp_path.glob("figures/*")
    }
    assert re.findall(r"<t[hd]\b[^>]*>([^<]{0,12}R²[^<]{0,8})<", page) == [
        "R² (fit)",
        "Adjusted R²",
        "Predicted R²",
    ]
    assert not re.search(r"R² ?(=|is)? -?\d", page)
    said = " ".join(verdict(study).sentences)
    assert "belongs to the model quadratic" in said and "the saved model, ridge" in said
    frame, coded, block, _ = blocked()
    known = {"A": coded[:, 0], "B": coded[:, 1], "Blocks": 2 * block - 3}
    found = eval(cells.iloc[1, 0].removeprefix("Yield = ").replace("^", "**"), known)
    assert_allclose(
        found, study.models["quadratic"].predict(frame.assign(Blocks=block))["prediction"], atol=1e-3
    )


def test_a_mixture_gets_a_ternary_contour(tmp_path):
    parts = [
        (*each, oven)
        for each in product(range(0, 101, 25), repeat=3)
        if sum(each) == 100
        for oven in ("gas", "wood")
    ]
    frame = pd.DataFrame(parts, columns=["a", "b", "c", "oven"])
    frame["y"] = frame.eval("a + (oven == 'gas') * b * c / 50") + np.random.default_rng(0).normal(size=30)
    fewfit.compare(frame, models="quadratic", out=tmp_path)
    assert all(text in (tmp_path / "figures/ternary.svg").read_text() for text in ("a = 100", "gas", "wood"))


@pytest.mark.parametrize(
    ("options", "said"),
    [
        (
            {},
            "with all its repeats, in 12 folds. In 4 of these folds only one repeat was left out",
        ),
        ({"folds": 3}, "3-fold cross-validation, with the repeats of a setting in one fold"),
        ({"independent": True, "folds": 12}, "leave-one-out cross-validation, in 12 folds"),
    ],
)
def test_the_methods_state_the_folds_that_were_used(options, said):
    assert said in methods(fewfit.compare(factorial(6), models="ridge", **options))[0]


def test_repeats_that_are_copies_are_never_parted():
    frame = factorial(6)
    frame.loc[8:, "y"] = 60.0
    study = fewfit.compare(frame, models="quadratic")
    assert len(study.splits) == 8 and "not scored: 4" in methods(study)[0]
    assert study.saved.scores.r2 == pytest.approx(1 - study.saved.scores.rmse**2 / frame["y"].var(ddof=0))


def test_backward_elimination_ends_on_a_saturated_design():
    columns = hadamard(8)[:, 1:]
    y = 20 + 3 * columns[:, 0] + 2 * columns[:, 1] + np.random.default_rng(0).normal(0, 0.1, 8)
    fitted = fewfit.QuadraticRegressor(terms="backward").fit(columns, y)
    assert fitted.predict(columns) == pytest.approx(y, abs=0.3)
    assert len(fitted.history_["terms"]) < 8


def test_the_printed_coding_of_a_narrow_mixture_gives_the_predictions():
    rng = np.random.default_rng(0)
    a, b = rng.uniform(0, 0.05, 30), rng.uniform(0.1, 0.8, 30)
    frame = pd.DataFrame({"a": a, "b": b, "c": 1 - a - b})
    frame["y"] = 40 * a + 3 * b + rng.normal(0, 0.05, 30)
    study = fewfit.compare(frame, "y", models="quadratic", terms="linear")
    printout = study.saved.description.surface
    low, high = np.array([factor.ends for factor in printout.factors]).T
    coded = (frame[["a", "b", "c"]].to_numpy() - low) / (high - low)
    by_equation = coded @ [row.coefficient for row in printout.shares]
    assert by_equation == pytest.approx(study.model.predict(frame)["prediction"].to_numpy(), abs=1e-9)
