"""The checklist of inputs on the Data page, in headless Chromium."""

import numpy as np
import pandas as pd
import situations
from browsing import (
    click,
    download,
    give_role,
    inputs,
    listed,
    pick,
    rows_of,
    switch_language,
    train,
    upload_table,
)
from playwright.sync_api import expect

import fewfit


def test_each_column_gets_its_own_role_and_one_click_confirms_the_rest(open_tab, server, tmp_path):
    frame = situations.results_of_a_design(np.random.default_rng(0))[0]
    page = open_tab(server)
    upload_table(page, frame[[*situations.FACTORS, "Rz", "Rq", "y"]])
    assumed = listed(page, only=".assumed")
    expect(assumed).to_have_text([*situations.FACTORS, "Rz", "Rq"])
    give_role(page, "Rz", "Result")
    give_role(page, "Rq", "Measured beforehand")
    expect(assumed).to_have_text(list(situations.FACTORS))
    click(page, "Confirm these roles")
    expect(assumed).to_have_count(0)

    pick(page, "Target", "Rz")
    expect(listed(page, "measured")).to_have_text(["Rq"])
    expect(assumed).to_have_text(["y"])
    pick(page, "Target", "y")
    expect(listed(page, "result")).to_have_text(["Rz"])
    expect(assumed).to_have_count(0)
    train(page, "quadratic")
    model = fewfit.load(download(page, "Model", tmp_path))
    assert model.schema.names == [*situations.FACTORS, "Rq"]
    assert (model.unsettable, model.verdict.questions) == (["Rq"], ())


def test_numbers_become_a_category_and_a_quantity_again(open_tab, server, dryer):
    page = open_tab(server)
    upload_table(page, dryer.assign(speed=[10, 20, 50] * 10)[["speed", *dryer]])
    for shown in ("category", "input"):
        give_role(page, "speed", "Category")
        assert rows_of(page.locator(".preview").first)["speed"][0] == shown


def test_a_spectrum_gets_its_role_at_once_and_the_list_keeps_its_place(open_tab, server):
    rng = np.random.default_rng(0)
    bands = pd.DataFrame(rng.normal(size=(30, 1)) + rng.normal(size=(30, 300))).add_suffix(" nm").round(3)
    page = open_tab(server)
    upload_table(page, bands.assign(heat=rng.uniform(1, 9, 30), y=bands.sum(axis=1))[["heat", *bands, "y"]])
    switch_language(page, "中文")
    search = page.get_by_label("在 301 列中搜索")
    search.fill("NM")
    give_role(page, "以下所有列", "事先测得")
    expect(listed(page, "measured")).to_have_count(300)
    give_role(page, "250 nm", "不使用")
    clicked = page.get_by_label("250 nm: 不使用")
    expect(clicked).to_be_in_viewport()
    expect(clicked).to_be_focused()
    expect(search).to_have_value("NM")
    search.fill("")
    expect(listed(page, only=".assumed")).to_have_text(["heat"])
    expect(inputs(page)).to_have_count(300)


def test_the_preview_shows_a_limit_as_it_is_written(open_tab, server, dryer):
    page = open_tab(server)
    upload_table(page, dryer[:12].assign(moisture=["<0.05", ">30", *dryer["moisture"][2:12]]))
    shown = rows_of(page.locator(".preview"))["moisture"]
    assert shown[1:4].tolist() == ["<0.05", ">30", str(dryer["moisture"][2])]
