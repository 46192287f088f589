"""What is shown, and what is downloaded, answer the present question. In headless Chromium."""

import re

import numpy as np
import pandas as pd
import pytest
from browsing import (
    click,
    download,
    field,
    fill,
    rows_of,
    run_only,
    settle,
    switch_language,
    unfold,
    upload,
    upload_table,
)
from playwright.sync_api import expect

import fewfit
from fewfit.report.predictions import chance_text

LONG = "Temperature of the drying air at the inlet of the second stage, sensor {} (°C)"


def test_keep_it_keeps_the_work_and_closes_the_question(open_tab, server, dryer):
    page = open_tab(server)
    upload_table(page, dryer, "kept.csv")
    page.get_by_role("link", name="fewfit").click()
    page.get_by_role("button", name="Delete").first.click()
    click(page, "Keep it")
    expect(page.get_by_role("dialog")).to_have_count(0)
    expect(page.get_by_role("link", name="kept.csv")).to_be_visible()


def test_long_names_are_shown_whole(open_tab, server, dryer):
    page = open_tab(server)
    upload_table(page, dryer.rename(columns={"heater": LONG.format("A"), "moisture": LONG.format("B")}))
    for place, sensor in ((page.locator(".checklist"), "A"), (field(page, "Target").first, "B")):
        shown = place.get_by_text(LONG.format(sensor))
        expect(shown).to_be_visible()
        assert shown.evaluate("text => text.scrollWidth <= text.clientWidth && text.clientHeight > 30")


def test_fresh_history_keeps_the_alarm_and_gets_a_chart(open_tab, server, tmp_path):
    level = np.sin(np.arange(150) / 4) + np.random.default_rng(0).normal(0, 0.05, 150)
    log = pd.DataFrame({"when": pd.date_range("2024-01-01", periods=150, freq="h"), "level": level})
    page = open_tab(server)
    upload_table(page, log[:120], "log.csv")
    click(page, "Forecast ahead")
    unfold(page, "An alarm")
    fill(page, "Alarm above", "0.1")
    run_only(page, "rbf", "Start forecasting")
    model = fewfit.load(download(page, "Model", tmp_path))
    click(page, "Next: give it newer history")
    upload_table(page, log, "grown.csv", "Choose a table")
    chance = model.predict(log, above=0.1)["chance_so_far"].iloc[-1]
    expect(
        page.get_by_text(f"The chance of a value above 0.1 within 3 steps is {chance_text(chance)}.")
    ).to_be_visible()
    expect(page.get_by_role("img", name="The forecast")).to_be_visible()
    assert ">Alarm<" in download(page, "Figure as SVG", tmp_path).read_text(encoding="utf-8")


def test_a_download_at_once_is_of_the_limit_and_the_file_just_given(open_model, dryer, tmp_path):
    page = open_model(dryer, "Predict")
    upload_table(page, dryer[:3], "few.csv", "Choose a table")
    unfold(page, "The interval, an alarm and explanations")
    fill(page, "Alarm above", "17")
    assert "chance" in pd.read_csv(download(page, "Download CSV", tmp_path))
    settle(page)
    pd.concat([dryer] * 1000).to_csv(tmp_path / "many.csv", index=False)
    page.locator(".drop", has_text="Choose a table").locator("input").set_input_files(tmp_path / "many.csv")
    assert len(pd.read_csv(download(page, "Download CSV", tmp_path))) == 30_000
    expect(page.locator(".alert")).to_be_hidden()


@pytest.mark.parametrize("names", [["Δt", "Q", "n", "ΔP"], ["温度", "风量", "剂量", "含水率"]])
def test_gbk_is_read_without_a_question(open_tab, server, dryer, names):
    page = open_tab(server)
    switch_language(page, "中文")
    content = dryer.set_axis(names, axis=1).to_csv(index=False).encode("gbk")
    upload(page, "拖", {"name": "delta.csv", "mimeType": "text/csv", "buffer": content})
    expect(page.locator("th.target")).to_have_text(names[-1])
    expect(page.locator(".notes")).to_contain_text("gb18030")
    expect(page.locator(".question")).to_have_count(0)


def test_long_work_says_how_far_it_is_and_can_be_cancelled(open_tab, server, few_trees, tmp_path):
    X = pd.DataFrame(np.random.default_rng(0).random((2000, 40))).add_prefix("x")
    table = X[:300].assign(y=np.sin(3 * X["x0"]) + X["x1"])
    study = fewfit.compare(table, models="auto", params={"auto": {"n_folds": 2}}, effort="quick", folds=2)
    study.model.save(tmp_path / "wide.fewfit")
    page = open_tab(server)
    click(page, "Open a saved model")
    upload(page, "Open a saved model", tmp_path / "wide.fewfit")
    upload_table(page, X, "rows.csv", "Choose a table")
    unfold(page, "The interval, an alarm and explanations")
    page.get_by_role("checkbox", name="Explain each prediction").click()
    expect(page.get_by_role("status")).to_contain_text(re.compile(r"Explaining the predictions: \d+%"))
    click(page, "Cancel")
    expect(page.locator(".problem")).to_have_text("You cancelled this.")
    page.get_by_role("checkbox", name="Explain each prediction").click()
    expect(page.locator(".preview")).to_be_visible()


def test_predictions_allow_for_a_tolerance(open_model, dryer):
    page = open_model(dryer, "Predict")
    upload_table(page, dryer[:3], zone="Choose a table")
    unfold(page, "Tolerances")
    fill(page, "Tolerance", "0.3", 0)
    page.keyboard.press("Enter")
    settle(page)
    scatter = rows_of(page.locator(".preview"))["Scatter"].astype(float)
    np.testing.assert_allclose(scatter, 0.3 / np.sqrt(3), rtol=0.15)
