import io
import json
import subprocess
import sys
from pathlib import Path

import pandas as pd
from pandas.testing import assert_frame_equal

from fewfit.report.page import figure_files


def test_forecast_then_predict(run, plant):
    name = "<b>level</b>"
    plant.rename(columns={"level": name}).to_csv("log.csv", index=False)
    words = ("--horizon", "2h", "--models", "rbf", "--folds", 2, "--holdout", 0.1, "--out", "out")
    status, said, _ = run("forecast", "log.csv", *words, "--png")
    assert status == 0
    assert "The model is no better than a linear model" in said

    results = json.loads(Path("out/results.json").read_text(encoding="utf-8"))
    assert results["saved"] == "rbf"
    assert results["models"]["rbf"].keys() >= {"rmse", "mae", "r2", "fold_rmse"}
    assert results["checks"].keys() >= {"residuals", "extrapolation", "sensitivity", "beats_persistence"}
    assert [step["step"] for step in results["steps"]] == [1, 2]
    assert results["steps"][-1]["rmse"] == results["models"]["rbf"]["rmse"]
    assert {path.name for path in Path("out/models").iterdir()} == {"rbf.fewfit", "ridge.fewfit"}
    assert pd.read_csv("out/holdout.csv")["step"].value_counts().to_dict() == {1: 16, 2: 15}
    figures = {f"figures/{path.name}" for path in Path("out/figures").iterdir()}
    assert "figures/forecast.png" in figures
    assert figures <= set(figure_files(1, png=True))
    page = Path("out/report.html").read_text(encoding="utf-8")
    assert "History, backtest and forecast" in page
    assert name not in page

    status, printed, _ = run("predict", "out/model.fewfit", "log.csv")
    assert_frame_equal(pd.read_csv(io.StringIO(printed)), pd.read_csv("out/forecast.csv"))
    status, _, complaint = run("optimize", "out/model.fewfit", "--maximize")
    assert status == 2
    assert "forecasting model has no settings" in complaint

    script = (
        "import sys, fewfit; fewfit.load('out/model.fewfit'); print({'numba', 'sklearn'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "set()"


def test_bad_input_gets_one_message_and_no_folder(run, plant):
    plant.to_csv("log.csv", index=False)
    status, _, complaint = run("forecast", "log.csv", "--horizon", "90min", "--lang", "zh")
    assert status == 2
    assert "不是步长的整数倍" in complaint
    assert [path.name for path in Path().iterdir()] == ["log.csv"]
