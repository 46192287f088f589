"""Percentages are read and shown as such. In headless Chromium."""

import re

import numpy as np
import pandas as pd
import pytest
from browsing import click, download, fill, read_xlsx, rows_of, settle, train, unfold, upload, upload_table
from playwright.sync_api import expect

import fewfit
from fewfit.runtime import collecting_notes


def test_predictions_and_their_alarm_are_in_percent(open_tab, server, tmp_path):
    rng = np.random.default_rng(0)
    runs = pd.DataFrame({"temp": rng.uniform(60, 90, 30), "dose": rng.uniform(1, 5, 30)}).round(1)
    runs["yield"] = (runs["temp"] - 2 * runs["dose"] + rng.normal(0, 0.7, 30)).map("{:.0f}%".format)
    page = open_tab(server)
    upload_table(page, runs)
    train(page, "quadratic")
    click(page, "Predict")
    upload_table(page, pd.DataFrame({"temp": [88, 64], "dose": [1.5, 4.5]}), "new.csv", "Choose a table")
    unfold(page, "The interval, an alarm and explanations")
    for text in ("80", "80%", "0.8"):
        fill(page, "Alarm above", text)
        page.keyboard.press("Enter")
        settle(page)
        expect(page.locator(".preview")).to_contain_text("over 99%")
        first, second = rows_of(page.locator(".preview")).to_numpy().tolist()
        assert re.fullmatch(r"8[45]\.\d+%", first[0]) and re.fullmatch(r"[\d.]+% to [\d.]+%", first[1])
        assert "over 99%" in first and "under 1%" in second
        assert len(first[0]) == len(second[0])
    found = read_xlsx(download(page, "Download xlsx", tmp_path))
    assert found["prediction"].tolist() == pytest.approx([0.85, 0.55], abs=0.01)


def test_a_forecast_keeps_its_alarm_in_percent(open_tab, server, few_trees, tmp_path):
    shares = 20 + 20 * np.sin(np.arange(150) / 4) + np.random.default_rng(0).normal(0, 1, 150)
    when = pd.date_range("2024-01-01", periods=150, freq="h")
    log = pd.DataFrame({"when": when, "load": [f"{share:.1f}%" for share in shares.clip(0)]})
    with collecting_notes():
        fewfit.forecast(log, horizon=2, models="ridge", above=30).model.save(
            saved := tmp_path / "load.fewfit"
        )
    page = open_tab(server)
    click(page, "Open a saved model")
    upload(page, "Open a saved model", saved)
    click(page, "Predict")
    upload_table(page, log, "log.csv", "Choose a table")
    expect(page.get_by_text("The chance of a value above 30% within 2 steps is under 1%.")).to_be_visible()
