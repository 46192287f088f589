"""A workbook of settings says what they are the answer to."""

import io

import openpyxl
import pandas as pd
import pytest
from designs import with_notes

import fewfit
from fewfit.messages import language

pytestmark = [pytest.mark.usefixtures("few_trees"), pytest.mark.filterwarnings("ignore::UserWarning")]


@pytest.fixture(scope="module")
def model():
    return fewfit.compare(with_notes(), "y", models="quadratic").model


def lines(file):
    return [cell.value or "" for (cell,) in openpyxl.load_workbook(file)["fewfit notes"].rows]


def test_it_has_every_goal_condition_and_warning(model):
    answer = fewfit.optimize(
        model,
        minimize="cost = 2*a + b",
        require=["17 <= y <= 21", "-a - b <= 1"],
        min_chance=0.8,
        fix={"Operator note": "ok"},
        ranges={"a": (-0.5, 0.9, 0.1), "b": (-0.8, 0.5)},
        tolerance={"b": "5%"},
        extrapolate=True,
        level=0.95,
    )
    found = lines(file := io.BytesIO(fewfit.answer_workbook(answer)))
    assert found == [
        "Model: quadratic, which predicts y",
        "Goal: minimize cost = 2*a + b",
        "Spec: 17 <= y <= 21",
        "Minimum chance of meeting all specs: 80%",
        "Constraint: -a - b <= 1",
        "Fixed: operator note = ok",
        "Range: a from -0.5 to 0.9, in steps of 0.1",
        "Range: b from -0.8 to 0.5",
        "Tolerance: b ± 5% of its setting",
        "Settings may lie outside the region that the data covers.",
        "Level of the intervals: 95%",
        "",
        "Notes and warnings:",
        *map(str, answer.notes),
    ]
    assert "Open questions" in found[13]
    pd.testing.assert_frame_equal(pd.read_excel(file, engine="openpyxl"), answer.settings, check_dtype=False)
    with language("zh"):
        assert "目标：最小化 cost = 2*a + b" in lines(io.BytesIO(fewfit.answer_workbook(answer)))


def test_percentages_are_recorded_as_such():
    table = with_notes()[["a", "b", "y"]]
    table = table.assign(**{name: [f"{50 + 20 * x:.1f}%" for x in table[name]] for name in "ab"})
    model = fewfit.compare(table, "y", models="quadratic").model
    answer = fewfit.optimize(
        model, maximize=True, fix={"a": 0.55}, ranges={"b": (0.4, 0.6, 0.05)}, tolerance={"b": "2"}
    )
    expected = {
        "Fixed: a = 55%",
        "Range: b from 40% to 60%, in steps of 5%",
        "Tolerance: b ± 2 percentage points",
    }
    assert expected <= set(lines(io.BytesIO(fewfit.answer_workbook(answer))))


@pytest.mark.parametrize(
    ("options", "line"),
    [(["--match", 19], "Goal: y = 19"), (["--maximize", "--explore", 1], "Goal: maximize y")],
)
def test_the_command_writes_it_and_it_reads_back_as_one_table(model, run, tmp_path, options, line):
    model.save("m.fewfit")
    for _ in range(2):
        assert run("optimize", "m.fewfit", *options, "--out", "best.xlsx")[0] == 0
        assert line in lines("best.xlsx")
        options = [*options, "--level", 0.8]
    assert [path.name for path in tmp_path.glob("*.xlsx")] == ["best.xlsx"]
    assert list(fewfit.read_table("best.xlsx"))[:2] == ["a", "b"]
    assert "sheet" not in " ".join(map(str, run("predict", "m.fewfit", "best.xlsx"))).lower()
