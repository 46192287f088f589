"""Choices belong to a table, in headless Chromium."""

import re

import numpy as np
import pandas as pd
import pytest
from browsing import (
    answers,
    choose,
    click,
    download,
    field,
    give_role,
    inputs,
    listed,
    named,
    pick,
    rows_of,
    settle,
    train,
    unfold,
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


def test_each_sheet_has_its_own_choices_and_has_them_again(open_tab, server, workbook, trials):
    page = open_tab(server)
    upload(page, "Drop your table", workbook)
    pick(page, "Sheet", "Line B")
    pick(page, "Target", "blower")
    give_role(page, "dose", "Leave out")
    give_role(page, "heater", "Measured beforehand")
    pick(page, "Sheet", "Notes")
    expect(page.locator(".problem")).to_contain_text("too few rows")
    pick(page, "Sheet", "Line C")
    expect(page.locator("th.target")).to_have_text("moisture")
    expect(inputs(page)).to_have_text(["power", "blower", "dose"])
    pick(page, "Use the choices from…", "lines.xlsx · Line B")
    expect(page.locator("th.target")).to_have_text("blower")
    expect(page.locator(".takeover .notes")).to_have_text("Measured beforehand: heater")

    def is_at_line_b():
        expect(page.get_by_text("20 rows and 4 columns")).to_be_visible()
        expect(page.locator("th.target")).to_have_text("blower")
        expect(listed(page, "measured")).to_have_text(["heater"])

    pick(page, "Sheet", "Line B")
    is_at_line_b()
    upload(page, "Use another file", workbook)
    is_at_line_b()
    upload_table(page, trials, zone="Use another file")
    unfold(page, "Earlier tables")
    click(page, "lines.xlsx · Line B")
    is_at_line_b()


def test_a_copy_saved_with_points_is_not_read_with_the_old_comma(open_tab, server):
    table = pd.DataFrame(
        np.random.default_rng(0).uniform(1, 9, (30, 3)).round(3), columns=["load", "gap", "wear"]
    )
    page = open_tab(server)
    upload_table(page, table.to_csv(index=False, sep=";", decimal=",", float_format="%.3f"))
    page.locator(".question").get_by_role("button", name=re.compile(r"\d\.\d")).click()
    settle(page)
    upload_table(page, table.to_csv(index=False, float_format="%.3f"), zone="Use another file")
    expect(page.locator(".takeover")).to_contain_text("This is a newer copy of trials.csv")
    np.testing.assert_array_equal(rows_of(page.locator(".preview"))[1:].astype(float), table)


def test_a_copy_without_the_title_rows_loses_no_row(open_tab, server, dryer, tmp_path):
    dryer.to_excel(path := tmp_path / "report.xlsx", index=False, startrow=3)
    page = open_tab(server)
    upload(page, "Drop your table", path)
    unfold(page, "Read wrongly? Say how to read it")
    pick(page, "Row of column names", "4")
    dryer.to_excel(path, index=False)
    upload(page, "Use another file", path)
    expect(page.locator(".takeover")).to_contain_text("newer copy")
    pd.testing.assert_frame_equal(
        rows_of(page.locator(".preview"))[1:].astype(float).reset_index(drop=True), dryer
    )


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


def test_what_if_stays_with_its_table_and_a_newer_copy(open_tab, server, dryer):
    page = open_tab(server)
    upload_table(page, dryer[:25])
    train(page, "quadratic")
    click(page, "What if")
    lock, limit, goal = (named(page, each) for each in ("dose: Lock", "heater: Highest", "moisture: Goal"))
    lock.click()
    limit.fill("4")
    choose(page, "moisture: Goal", "Lowest")
    click(page, "Find the best settings")
    found, first = answers(page), field(page, "Model in use").locator("span").first.inner_text()

    def train_on(table, name):
        click(page, "Data")
        upload_table(page, table, name, "Use another file")
        train(page, "quadratic")
        click(page, "What if")

    train_on(dryer * 2, "other dryer.csv")
    assert (lock.is_checked(), limit.input_value()) == (False, "")
    expect(goal).to_have_value("Highest")
    pick(page, "Model in use", first)
    expect(goal).to_have_value("Lowest")
    pd.testing.assert_frame_equal(answers(page), found)
    train_on(dryer, "trials.csv")
    assert (lock.is_checked(), limit.input_value()) == (True, "4")
