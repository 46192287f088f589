"""Choices belong to a table, in headless Chromium."""

import numpy as np
import pandas as pd
import pytest
from browsing import (
    click,
    download,
    field,
    give_role,
    inputs,
    pick,
    rows_of,
    settle,
    train,
    upload,
    upload_table,
)
from playwright.sync_api import expect

import fewfit


@pytest.fixture
def workbook(dryer, tmp_path):
    with pd.ExcelWriter(path := tmp_path / "lines.xlsx") as book:
        pd.DataFrame({"Read me": ["Line A is old"]}).to_excel(book, sheet_name="Notes", index=False)
        dryer.to_excel(book, sheet_name="Line A", index=False)
        dryer[:20].to_excel(book, sheet_name="Line B", index=False)
        dryer[:25].rename(columns={"heater": "power"}).to_excel(book, sheet_name="Line C", index=False)
    return path


def test_choices_follow_to_another_sheet_and_those_that_cannot_are_named(open_tab, server, workbook):
    page = open_tab(server)
    upload(page, "Drop your table", workbook)
    pick(page, "Target", "blower")
    give_role(page, "dose", "Leave out")
    give_role(page, "heater", "Measured beforehand")
    pick(page, "Sheet", "Notes")
    expect(page.locator(".problem")).to_contain_text("too few rows")
    pick(page, "Sheet", "Line C")
    expect(page.locator("th.target")).to_have_text("blower")
    expect(inputs(page)).to_have_text(["power"])
    expect(page.locator(".dropped .notes")).to_have_text("Measured beforehand: heater")
    give_role(page, "power", "Leave out")
    expect(page.locator(".alert")).to_contain_text("at least one input")
    expect(inputs(page)).to_have_text(["power"])

    pick(page, "Sheet", "Line B")
    upload(page, "Use another file", workbook)
    expect(field(page, "Sheet")).to_contain_text("Line B")
    expect(page.get_by_text("20 rows and 4 columns")).to_be_visible()


def test_a_file_too_short_to_fit_replaces_no_table(open_tab, server, dryer):
    page = open_tab(server)
    upload_table(page, dryer, "dryer.csv")
    upload_table(page, dryer[:1], "one.csv", "Use another file")
    expect(page.locator(".problem")).to_contain_text("too few rows: 1")
    expect(page.get_by_text("30 rows and 4 columns")).to_be_visible()
    click(page, "Train")
    expect(page.locator(".problem")).to_contain_text(
        "one.csv cannot be read yet, so the table is still dryer.csv"
    )


def test_a_typed_target_counts_without_enter_and_a_wrong_one_stops_the_next_click(open_tab, server, dryer):
    page = open_tab(server)
    upload_table(page, dryer)
    field(page, "Target").locator("input").press_sequentially("weight")
    click(page, "Next: train")
    expect(page.locator(".alert")).to_contain_text("weight")
    expect(page.locator("nav .current")).to_have_text("Data")
    field(page, "Target").locator("input").press_sequentially("blower")
    page.get_by_role("button", name="Next: train").click(delay=400)
    expect(page.get_by_text("“blower” from heater")).to_be_visible()


def test_an_open_question_on_commas_reaches_the_verdict(open_tab, server, tmp_path):
    load = np.random.default_rng(0).integers(2000, 9000, 30)
    page = open_tab(server)
    upload_table(page, pd.DataFrame({"load": load, "wear": load + 7 * (load % 9)}).map("{:,}".format))
    expect(page.locator(".question")).to_have_count(1)
    train(page, "quadratic")
    expect(page.locator(".verdict")).to_contain_text("Use with care")
    expect(page.locator(".notice:visible")).to_contain_text("In “wear”, which number is")
    click(page, "Answer on the first step")
    page.locator(".question").get_by_role("button").last.click()
    settle(page)
    train(page, "quadratic")
    expect(page.locator(".verdict")).to_contain_text("Good for prediction")
    np.testing.assert_allclose(
        fewfit.load(download(page, "Model", tmp_path)).response.observed.X[:, 0], load / 1000
    )


def test_what_if_keeps_its_choices_for_a_refit_but_not_for_another_process(
    open_tab, server, dryer, percentages
):
    page = open_tab(server)
    upload_table(page, dryer)
    train(page, "quadratic")
    click(page, "What if")
    dose, lock = page.get_by_role("textbox", name="dose"), page.get_by_role("checkbox", name="Lock").last
    lock.click()
    held = dose.input_value()
    click(page, "Find the best settings")
    for table in (dryer[5:], percentages):
        click(page, "Data")
        upload_table(page, table, "next.csv", "Use another file")
        train(page, "quadratic")
        click(page, "What if")
        assert lock.is_checked() == (dose.input_value() == held) == (table is not percentages)
    expect(page.locator(".dropped")).to_contain_text("Goal: moisture")
    expect(page.locator(".dropped")).to_contain_text("Lock: dose")
    click(page, "Find the best settings")
    assert list(rows_of(page.locator(".preview")).columns[-2:]) == ["temp", "dose"]
