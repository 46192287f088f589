"""From a first design through rounds of experiments."""

from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from designs import box_behnken, composite
from scipy.spatial.distance import cdist, pdist

import fewfit

pytestmark = [pytest.mark.usefixtures("few_trees"), pytest.mark.filterwarnings("ignore::UserWarning")]


def fitted(frame):
    return fewfit.compare(frame, "y", models="rbf", folds=2).model


def said(answer):
    return " ".join(map(str, answer.notes))


@pytest.fixture(scope="module")
def slope():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.uniform(0, 1, (14, 2)).round(2), columns=["a", "b"])
    return frame.assign(y=frame.eval("a - (b - 0.5) ** 2") + rng.normal(0, 0.05, 14))


def test_a_simulated_study_from_design_through_three_rounds(run):
    def truth(runs):
        peak = np.exp(-(((runs["temp"] - 81) / 14) ** 2) - (np.log10(runs["dose"] / 2) / 1.3) ** 2)
        return 90 * peak * np.where(runs["solvent"] == "water", 1, 0.7), runs["temp"] / 10

    inputs = ["--input", "temp=60:90", "--input", "solvent=water,ethanol", "--input", "dose=0.01:100:log"]
    assert (
        run("design", *inputs, "--response", "yield", "--response", "impurity", "--out", "next.xlsx")[0] == 0
    )
    rng, table = np.random.default_rng(0), pd.DataFrame()
    for _ in range(4):
        runs = pd.read_excel("next.xlsx", engine="openpyxl")
        assert list(runs)[:6] == ["Run", "temp", "solvent", "dose", "yield", "impurity"]
        assert runs["yield"].isna().all()
        runs["yield"], runs["impurity"] = truth(runs) + rng.normal(0, [[1], [0.03]], (2, len(runs)))
        table = pd.concat([table, runs])
        table.to_excel("study.xlsx", index=False)
        study = fewfit.compare("study.xlsx", ["yield", "impurity"], models="rbf", folds=2)
        assert study.model.schema.names == ["temp", "solvent", "dose"]
        study.model.save("m.fewfit")
        goal = ["--maximize", "yield", "--require", "impurity <= 7.8"]
        assert run("optimize", "m.fewfit", *goal, "--explore", 4, "--out", "next.xlsx")[0] == 0
    assert table["Run"].tolist() == list(range(1, len(table) + 1))
    found, impurity = truth(table)
    assert found[impurity <= 7.85].max() > 82 > found[:12].max()  # the best that meets the spec is 86


@pytest.mark.parametrize("suffix", ["csv", "xlsx"])
def test_runs_pasted_under_the_table_need_no_editing(slope, suffix, tmp_path):
    runs = fewfit.optimize(fitted(slope), maximize=True, explore=3).settings.assign(y=1.0)
    rows = pd.DataFrame([list(slope), *slope.values, *runs.values.tolist()])
    rows.to_excel(tmp_path / "study.xlsx", index=False, header=False)
    (tmp_path / "study.csv").write_text(slope.to_csv(index=False) + runs.to_csv(index=False, header=False))
    data = fewfit.compare(tmp_path / f"study.{suffix}", models="ridge").dataset
    assert (data.schema.names, data.schema.target, len(data.y)) == (["a", "b"], "y", 14 + len(runs))


def test_pending_runs_are_not_proposed_again(slope):
    first = fewfit.optimize(fitted(slope), maximize=True, explore=2).settings
    second = fewfit.optimize(fitted(pd.concat([slope, first])), maximize=True, explore=2)
    assert cdist(first[["a", "b"]], second.settings[["a", "b"]]).min() > 0.05
    assert "await their results" in said(second)


def test_next_runs_may_go_beyond_those_so_far(slope):
    assert fewfit.optimize(fitted(slope), maximize=True, explore=3).settings["a"].max() <= 1
    assert (
        fewfit.optimize(fitted(slope), maximize=True, explore=3, ranges={"a": (0, 2)}).settings["a"].max()
        > 1.5
    )


def test_a_finished_grid_gets_one_marked_repeat_and_no_padding():
    grid = pd.DataFrame(product((1, 2, 3), repeat=3), columns=["a", "b", "c"]).eval(
        "y = a + b - (c - 2) ** 2"
    )
    answer = fewfit.optimize(fitted(grid), maximize=True, explore=4)
    assert answer.settings[["a", "b", "c", "repeat"]].values.tolist() == [[3, 3, 2, True]]
    assert "unlikely to pay" in said(answer)
    untried = fewfit.optimize(fitted(grid.query("y < 6")), maximize=True, explore=4).settings
    assert untried[["a", "b", "c", "repeat"]].values.tolist() == [[3, 3, 2, False]]


def test_an_input_over_decades_is_searched_on_a_log_scale():
    dose = np.geomspace(0.01, 1e4, 7)
    frame = pd.DataFrame({"dose": dose, "y": 80 * np.exp(-(np.log10(dose / 2.5) ** 2) / 2)})
    assert (
        fewfit.optimize(fitted(frame), maximize=True, explore=4).settings["dose"][:2].between(0.3, 30).all()
    )


def test_candidates_limit_the_runs_and_may_hold_untried_categories(slope):
    model = fitted(slope.assign(ligand=["A", "B"] * 7)[["ligand", *slope]])
    recipes = pd.DataFrame({"A": [0.95, 0.1, 0.9], "b": 0.5, "ligand": ["C", "A", "b"]})
    runs = fewfit.optimize(model, maximize=True, explore=2, candidates=recipes).settings
    assert sorted(runs[["a", "ligand"]].values.tolist()) == [[0.9, "B"], [0.95, "C"]]


def test_a_space_filling_design_covers_every_kind_of_input():
    inputs = ["passes=1:5:int", "solvent=water,ethanol", "temp=60:90", "dose=0.01:100:log"]
    runs = fewfit.design(inputs, runs=20)
    assert set(runs["passes"].value_counts()) == {4} and set(runs["solvent"].value_counts()) == {10}
    assert np.sort(runs["temp"]) == pytest.approx(np.linspace(60, 90, 20), abs=0.05)
    assert np.sort(runs["dose"]) == pytest.approx(np.geomspace(0.01, 100, 20), rel=0.01)
    pd.testing.assert_frame_equal(runs, fewfit.design(inputs, runs=20))
    used = fewfit.compare(
        runs.assign(result=np.random.default_rng(0).normal(size=20)), models="ridge"
    ).model.schema.names
    assert sorted(used) == ["dose", "passes", "solvent", "temp"]


def test_a_mixture_keeps_its_sum_and_constraints_through_to_the_next_runs():
    runs = fewfit.design(
        dict.fromkeys("abc", (0, 100)), "y", runs=15, require=["a + b + c = 100", "a <= 2*b"]
    )
    X = runs[["a", "b", "c"]]
    assert X.sum(axis=1).tolist() == pytest.approx([100] * 15)
    assert (X["a"] <= 2 * X["b"] + 1e-9).all()
    assert pdist(X).min() > 10
    later = fewfit.optimize(fitted(runs.eval("y = a * c")), maximize=True, explore=2).settings
    assert np.allclose(later[["a", "b", "c"]].sum(axis=1), 100)


@pytest.mark.parametrize(
    ("kind", "expected"), [("box-behnken", box_behnken(4)), ("composite", composite(4) / 2)]
)
def test_classical_designs(kind, expected):
    runs = fewfit.design(dict.fromkeys("abcd", (10, 30)), kind=kind)[list("abcd")].values.tolist()
    assert sorted(runs) == sorted((20 + 10 * expected).tolist()) != runs


@pytest.mark.parametrize("factors", [5, 6, 7])
@pytest.mark.parametrize("kind", ["box-behnken", "composite"])
def test_larger_classical_designs_support_a_whole_quadratic(kind, factors):
    X = fewfit.design([f"x{at}=0:1" for at in range(factors)], kind=kind).filter(like="x")
    assert not fewfit.QuadraticRegressor().fit(X, np.arange(len(X))).history_["selected"]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"input": "temp"}, "is written as"),
        ({"input": "temp=60"}, "needs a range"),
        ({"input": "temp=90:60"}, "lower end first"),
        ({"input": "dose=0:1:log"}, "above zero"),
        ({"input": "dose=0:1:ln"}, "int or log"),
        ({"input": ["a=0:1", "A=0:1"]}, "name of its own"),
        ({"input": "a=0:1", "require": "a >= 2"}, "impossible"),
        ({"input": "a=0:1", "kind": "box-behnken"}, "3 to 7"),
        ({"input": ["a=0:1", "b=0:1"], "kind": "composite", "runs": 8}, "9 runs or more"),
        (
            {"input": ["a=0:1", "b=0:1"], "kind": "composite", "require": "a + b <= 1"},
            "break the constraints",
        ),
    ],
)
def test_bad_designs(options, cause):
    with pytest.raises(fewfit.InputError, match=cause):
        fewfit.design(**options)


def test_a_design_never_overwrites_results(run):
    words = ["design", "--input", "a=0:1", "--out", "runs.csv"]
    run(*words)
    pd.read_csv("runs.csv").assign(result=1).to_csv("runs.csv", index=False)
    run(*words)
    assert pd.read_csv(Path("runs-kept1.csv"))["result"].eq(1).all()
