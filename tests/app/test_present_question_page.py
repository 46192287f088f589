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
    pick,
    read_xlsx,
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


@pytest.fixture
def open_model(open_tab, server, few_trees, tmp_path):
    def open_model(table, step):
        if isinstance(table, pd.DataFrame):
            fewfit.compare(table, models="quadratic").model.save(table := tmp_path / "saved.fewfit")
        page = open_tab(server)
        click(page, "Open a saved model")
        upload(page, "Open a saved model", table)
        click(page, step)
        return page

    return open_model


def test_keep_it_keeps_the_work_and_closes_the_question(open_tab, server, dryer):
    page = open_tab(server)
    upload_table(page, dryer, "kept.csv")
    page.get_by_role("link", name="fewfit").click()
    page.get_by_role("button", name="Delete").first.click()
    click(page, "Keep it")
    expect(page.get_by_role("dialog")).to_have_count(0)
    expect(page.get_by_role("link", name="kept.csv")).to_be_visible()


def test_what_if_starts_at_a_real_row_and_says_why_a_point_is_out_of_range(open_model, mixes):
    page = open_model(mixes, "What if")
    expect(page.locator(".flag")).to_have_text("In range of the data")
    boxes = [page.get_by_role("textbox", name=name, exact=True) for name in ("a", "b", "c", "rate")]
    start = [float(box.input_value()) for box in boxes]
    assert np.isclose(fewfit.load(mixes).response.observed.X, start, rtol=1e-10, atol=0).all(axis=1).any()
    boxes[0].fill(str(start[0] + 10))
    expect(page.locator(".now")).to_contain_text("a, b, c add up to 110 here, but to 100 in every row")
    boxes[1].fill("99")
    expect(page.locator(".now")).to_contain_text("In the data, “b” runs from")
    click(page, "Go to the nearest row")
    expect(page.locator(".flag")).to_have_text("In range of the data")


def test_each_goal_is_used_and_shown_and_their_figure_can_be_downloaded(open_model, dryer, tmp_path):
    page = open_model(dryer, "What if")
    click(page, "Add a goal")
    page.get_by_role("button", name="A value").first.click()
    expect(page.get_by_role("button", name="A value")).to_have_count(1)
    fill(page, "The value to reach", "17")
    click(page, "Lowest")
    pick(page, "Goal", "heater")
    click(page, "Add to the sum")
    pick(page, "Goal", "blower")
    click(page, "Find the best settings")
    found = rows_of(page.locator(".preview"))[["heater + blower", "heater", "blower"]].astype(float)
    np.testing.assert_allclose(found["heater + blower"], found["heater"] + found["blower"], rtol=1e-3)
    assert download(page, "Figure as PNG", tmp_path).read_bytes().startswith(b"\x89PNG")
    assert "heater + blower" in download(page, "Figure as SVG", tmp_path).read_text(encoding="utf-8")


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


def test_greek_letters_in_gbk_are_one_click_away(open_tab, server, dryer):
    page = open_tab(server)
    switch_language(page, "中文")
    content = dryer.set_axis(["Δt", "Q", "n", "ΔP"], axis=1).to_csv(index=False).encode("gbk")
    upload(page, "拖", {"name": "delta.csv", "mimeType": "text/csv", "buffer": content})
    expect(page.locator(".notes")).to_contain_text("gbk")
    click(page, "Δt, ΔP")
    expect(page.locator("th.target")).to_have_text("ΔP")
    expect(field(page, "编码")).to_contain_text("GBK")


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


def test_the_window_follows_tolerances_steps_and_axes(open_model, dryer, tmp_path):
    page = open_model(dryer, "What if")
    click(page, "Add a spec or a constraint")
    pick(page, "Condition on", "moisture")
    pick(page, "Relation", "is at most")
    fill(page, "Limit", "18.5")
    unfold(page, "Tolerances and steps")
    fill(page, "Tolerance", "0,2", 0)
    fill(page, "Step size", "0.25", 0)
    click(page, "Find the best settings")
    found = rows_of(page.locator(".preview"))
    assert (found["heater"].astype(float) % 0.25 == 0).all()
    assert set(found["Share of heater"]) == {"100%"}
    assert read_xlsx(download(page, "Download the ranges", tmp_path))["tolerance"].tolist() == [0.2, 0, 0]
    assert "dose" not in download(page, "Figure as SVG", tmp_path).read_text(encoding="utf-8")
    pick(page, "Up", "dose")
    assert "dose" in download(page, "Figure as SVG", tmp_path).read_text(encoding="utf-8")
    fill(page, "Tolerance", "5%", 0)
    expect(page.get_by_alt_text("The window")).to_be_hidden()


def test_predictions_allow_for_a_tolerance(open_model, dryer):
    page = open_model(dryer, "Predict")
    upload_table(page, dryer[:3], zone="Choose a table")
    unfold(page, "Tolerances")
    fill(page, "Tolerance", "0.3", 0)
    page.keyboard.press("Enter")
    settle(page)
    scatter = rows_of(page.locator(".preview"))["Scatter"].astype(float)
    np.testing.assert_allclose(scatter, 0.3 / np.sqrt(3), rtol=0.15)
