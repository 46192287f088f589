"""Typing a formula in the app's page, and using its model."""

import numpy as np
import pandas as pd
import pytest
from browsing import (
    click,
    download,
    field,
    fill,
    pick,
    rows_of,
    settle,
    switch_language,
    unfold,
    upload_table,
)
from playwright.sync_api import expect

import fewfit
from fewfit.exporting.formats import FORMATS


def open_formulas(page, table):
    upload_table(page, table)
    click(page, "Train")
    expect(field(page, "Formula")).to_have_count(0)
    unfold(page, "Fit a formula, or find one")


def ticked(page):
    return page.locator(".models [aria-checked=true] .name")


def test_the_curve_follows_the_keys_and_the_cursor_stays(open_tab, server, isotherm):
    page = open_tab(server)
    open_formulas(page, isotherm)
    box, finding = field(page, "Formula").locator("input"), page.locator(".finding")
    box.click()
    page.keyboard.type("qmax*K*Ce/(1 + ")
    expect(finding).to_contain_text("Cannot read the formula “qmax*K*Ce/(1 +”")
    page.keyboard.type("Ce)")
    expect(finding).to_contain_text("qmax = ")
    for _ in "Ce)":
        page.keyboard.press("ArrowLeft")
    expect(ticked(page)).to_have_text(["auto"])
    page.keyboard.type("K*", delay=300)
    expect(box).to_have_value("qmax*K*Ce/(1 + K*Ce)")
    expect(finding).to_contain_text("qmax = 50.27 ± ")
    expect(page.locator(".formulas .nicegui-echart:not(.stale)")).to_be_visible()
    expect(page.get_by_role("button", name="Start training")).to_be_in_viewport(ratio=1)

    box.fill("<img src=x>*Ce")
    expect(finding).to_contain_text("“<img src=x>*Ce”")
    click(page, "Start training")
    expect(page.locator(".alert")).to_contain_text("Cannot read the formula")
    switch_language(page, "中文")
    expect(finding).to_contain_text("无法读懂公式“<img src=x>*Ce”")
    box = field(page, "公式").locator("input")
    box.fill("")
    expect(page.locator(".syntax")).to_be_visible()
    expect(ticked(page)).to_have_count(5)


def test_six_rows_are_ranked_and_their_model_is_used_in_every_step(open_tab, server, isotherm, tmp_path):
    page = open_tab(server)
    open_formulas(page, isotherm)
    click(page, "Named laws")
    page.locator(".law", has_text="Langmuir (1918)").click()
    expect(field(page, "Column of standard")).to_be_visible()
    pick(page, "Column of standard", "sd")
    for text in ("a*Ce", "b*sqrt(Ce)"):
        click(page, "Add a formula")
        fill(page, "Formula", text)
    page.get_by_role("button", name="Remove this formula").nth(1).click()
    expect(page.locator(".finding")).to_contain_text(["qmax = 50.", "b = "])
    page.get_by_role("checkbox", name="formula-plus").click()
    settle(page)
    click(page, "Start training")
    expect(page.locator(".verdict")).to_be_visible()
    ranking, parameters = (rows_of(page.locator(".blocks table").nth(at)) for at in (0, 1))
    assert list(ranking["Model"]) == ["langmuir", "formula"] and list(parameters["Parameter"]) == [
        "qmax",
        "K",
    ]
    expect(page.locator(".blocks")).to_contain_text("weighted by their standard deviations")
    expect(page.locator(".command").last).to_contain_text("--models langmuir,formula,auto,formula-plus")
    expect(page.locator(".stale-model")).to_be_hidden()
    model = fewfit.load(download(page, "Model", tmp_path))
    assert (model.name, model.schema.names) == ("langmuir", ["Ce"])
    for kind in FORMATS.values():
        assert download(page, kind.title, tmp_path).stat().st_size

    click(page, "What if")
    page.get_by_role("textbox", name="Ce", exact=True).fill("10")
    expect(page.locator(".prediction")).to_contain_text("25.")
    click(page, "Find the best settings")
    expect(page.get_by_role("textbox", name="Ce", exact=True)).to_have_value("50")
    pick(
        page,
        "Model in use",
        field(page, "Model in use").locator("span").first.inner_text().replace("langmuir", "formula"),
    )
    page.get_by_role("textbox", name="Ce", exact=True).fill("-1")
    expect(page.locator(".now")).to_contain_text("The formula cannot be computed at this setting.")
    click(page, "Why this prediction?")
    expect(page.locator(".explained")).to_contain_text("The formula cannot be computed at this setting.")
    click(page, "Close")

    click(page, "Predict")
    upload_table(page, pd.DataFrame({"Ce": [4, -1], "qe": [13, 65]}), zone="Choose a table")
    predicted = pd.read_csv(download(page, "Download CSV", tmp_path))["prediction"]
    assert np.isnan(predicted[1])
    unfold(page, "Read it backwards, as a calibration")
    pick(page, "Find this input", "Ce")
    solved = pd.read_csv(download(page, "Download CSV", tmp_path))["prediction"]
    assert list(solved) == pytest.approx(4 * (np.array([13, 65]) / predicted[0]) ** 2, rel=1e-3)


def test_a_formula_is_found(open_tab, server, dryer):
    page = open_tab(server)
    open_formulas(page, dryer)
    page.get_by_role("checkbox", name="Find me a short formula").click()
    expect(ticked(page)).to_have_text(["auto"])
    click(page, "Start training")
    expect(page.locator(".blocks")).to_contain_text("The best formulas by length")
    click(page, "Forecast ahead")
    expect(page.locator("[aria-label^=formula]")).to_have_count(0)
