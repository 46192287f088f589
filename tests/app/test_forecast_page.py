"""Forecasting in the app, in headless Chromium."""

import numpy as np
import pandas as pd
from browsing import (
    click,
    click_at_once,
    download,
    enter,
    field,
    fill,
    read_xlsx,
    rows_of,
    run_only,
    settle,
    tick_only,
    unfold,
    upload,
    upload_table,
)
from playwright.sync_api import expect

import fewfit


def test_a_forecast_its_failure_its_alarm_and_its_check(open_tab, server, mixes, tmp_path):
    level = np.sin(np.arange(150) / 4) + np.random.default_rng(0).normal(0, 0.05, 150)
    log = pd.DataFrame({"when": pd.date_range("2024-01-01", periods=150, freq="h"), "level": level})
    page = open_tab(server)
    upload_table(page, log[:90], "log.csv")
    click(page, "Forecast ahead")
    fill(page, "How far ahead", "soon")
    tick_only(page, "rbf")
    settle(page)
    click_at_once(page, "Start forecasting", "Data")
    expect(page.locator(".alert")).to_contain_text("The run failed. “How far ahead”")
    click(page, "Forecast ahead")
    expect(page.locator(".problem")).to_be_visible()
    fill(page, "How far ahead", "2h")
    expect(page.locator(".problem")).to_be_hidden()
    unfold(page, "An alarm")
    fill(page, "Alarm above", "0,5")
    click(page, "Start forecasting")
    expect(page.locator(".verdict")).to_contain_text("The chance of a value above 0.5")
    model = fewfit.load(download(page, "Model", tmp_path))
    ahead = read_xlsx(download(page, "Forecast", tmp_path))
    np.testing.assert_allclose(ahead["chance"], model.predict(log[:90], above=0.5)["chance"])

    click(page, "Predict")
    expect(page.get_by_text(f"at least {model.least_history} rows of recent history")).to_be_visible()
    upload_table(page, log[90:].assign(level=3 * np.sin(np.arange(60))), "later.csv", "Choose a table")
    assert list(rows_of(page.locator(".preview"))["Step"]) == ["1", "2"]
    click(page, "Check the model on measured rows")
    expect(page.locator(".verdict")).to_contain_text("Refit")

    click(page, "Data")
    upload_table(page, log, "log.csv", "Use another file")
    click(page, "Results")
    expect(page.locator(".stale-model")).to_be_visible()
    upload(page, "Open a saved model", mixes)
    for step in ("Results", "What if", "Predict"):
        click(page, step)
        expect(field(page, "Model in use")).to_contain_text("mixes.fewfit")
    click(page, "Results")
    expect(page.locator(".verdict")).to_contain_text("quadratic predicts “y”")


def test_a_fast_log_is_averaged_to_the_step_that_is_asked_for(open_tab, server, tmp_path):
    level = np.sin(np.arange(600) / 24) + np.random.default_rng(0).normal(0, 0.05, 600)
    log = pd.DataFrame({"when": pd.date_range("2024-01-01", periods=600, freq="10min"), "level": level})
    page = open_tab(server)
    upload_table(page, log, "log.csv")
    click(page, "Forecast ahead")
    unfold(page, "How the log is kept")
    fill(page, "Average the rows over", "1h")
    field(page, "Average the rows over").press("Enter")
    expect(page.get_by_text("one step is 1 h")).to_be_visible()
    run_only(page, "rbf", "Start forecasting")
    expect(page.locator(".verdict")).to_contain_text("At step 3, “level”")
    ahead = read_xlsx(download(page, "Forecast", tmp_path))
    assert list(ahead["when"]) == list(pd.date_range("2024-01-05 04:00", periods=3, freq="h"))


def hourly_levels(rows):
    level = np.sin(np.arange(rows) / 4) + np.random.default_rng(0).normal(0, 0.05, rows)
    return pd.DataFrame(
        {"when": pd.date_range("2024-01-01", periods=rows, freq="h"), "level": level.round(3)}
    )


def test_predict_reads_the_table_as_it_now_stands(open_tab, server, tmp_path):
    log, page = hourly_levels(110), open_tab(server)
    upload_table(page, log[:90], "log.csv")
    click(page, "Forecast ahead")
    run_only(page, "rbf", "Start forecasting")
    model = fewfit.load(download(page, "Model", tmp_path))

    def check(history):
        predicted = pd.read_csv(download(page, "Download CSV", tmp_path))["prediction"]
        np.testing.assert_allclose(predicted, model.predict(history)["prediction"], rtol=1e-6)

    click(page, "Predict")
    click(page, "Use log.csv")
    check(log[:90])
    click(page, "Data")
    upload_table(page, log, "log.csv", "Use another file")
    click(page, "Predict")
    check(log)
    click(page, "Experiments")
    enter(page, "level", {110: -0.5})
    click(page, "Predict")
    check(log.assign(level=[*log["level"][:-1], -0.5]))
    upload_table(page, log[:100], "other.csv", "Choose a table")
    check(log[:100])


def test_a_soft_sensor_from_a_file_has_its_alarm_and_a_chart(open_tab, server, tmp_path):
    log = hourly_levels(200)
    log["lab"] = (10 + 2 * log["level"]).round(2).where(log.index % 4 == 0)
    for name, limit in (("first", 10.5), ("second", 11)):
        model = fewfit.forecast(log, "lab", horizon=0, above=limit, models="ridge", folds=2, jobs=1).model
        model.save(tmp_path / f"{name}.fewfit")
    page = open_tab(server)
    click(page, "Predict")
    for name, limit in (("first", "10.5"), ("second", "11")):
        upload(page, "Open a saved model", tmp_path / f"{name}.fewfit")
        upload_table(page, log, "log.csv", "Choose a table")
        expect(field(page, "Alarm above").locator("input")).to_have_value(limit)
        expect(page.get_by_text(f"The chance that the present value is above {limit} is")).to_be_visible()
    expect(page.get_by_role("img", name="The forecast")).to_be_visible()
    fill(page, "Alarm below", "9")
    page.keyboard.press("Enter")
    expect(page.get_by_text("present value is above 11 or below 9 is")).to_be_visible()
