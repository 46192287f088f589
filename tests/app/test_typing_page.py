"""No redraw takes the cursor, a keystroke or a second click. In headless Chromium."""

import numpy as np
import pandas as pd
import pytest
from browsing import (
    cell,
    click,
    enter,
    field,
    fill,
    run_only,
    run_sheet,
    settle,
    unfold,
    upload_table,
)
from playwright.sync_api import expect


@pytest.fixture
def tabs(open_tab, server):
    """Two on one piece of work. The first shows the run sheet, whose last two results are awaited."""
    x = np.arange(16) * 7 % 16
    page, other = open_tab(server), open_tab(server)
    upload_table(page, pd.DataFrame({"x": x / 2, "y": [*(3.5 + 6 * x + x % 3)[:14], None, None]}))
    click(page, "Experiments")
    other.goto(page.url)
    settle(other)
    return page, other


def inputs_of_plan(page):
    return field(page, "Input").locator("input").evaluate_all("boxes => boxes.map(box => box.value)")


def test_an_entry_goes_on_after_a_training_has_ended(tabs):
    page, other = tabs
    cell(page, "y", 15).click()
    page.keyboard.type("8")
    settle(page)
    click(other, "Train")
    run_only(other, "quadratic")
    expect(page.get_by_role("button", name="Propose the next runs")).to_be_visible(timeout=90_000)
    page.keyboard.type("7.35\n41\n")
    settle(page)
    page.reload()
    assert list(run_sheet(page)["y"][-2:]) == ["87.35", "41"]
    click(page, "Undo")
    click(page, "Undo")
    expect(cell(page, "y", 15)).to_have_value("")


@pytest.mark.parametrize("pause", [0, 900])
def test_another_tab_takes_no_keystroke_from_a_cell_or_a_form(tabs, pause):
    page, other = tabs

    def type_amid_changes(box, text):
        box.click()
        for key in text:
            cell(other, "x", 1).fill(str(next(values)))
            page.wait_for_timeout(pause)
            page.keyboard.type(key)
        expect(cell(page, "x", 1)).to_have_value(cell(other, "x", 1).input_value())
        expect(box).to_be_focused()
        settle(page)
        expect(box).to_have_value(text)

    values = iter(np.arange(11, 20) / 10)
    type_amid_changes(cell(page, "y", 15), "87.35")
    unfold(page, "Plan first runs")
    type_amid_changes(field(page, "Response").locator("input"), "gain")


def test_a_form_keeps_its_cursor_even_if_a_redraw_would_fold_it_away(tabs):
    page, other = tabs
    unfold(page, "Plan first runs")
    fill(page, "Input", "te", 0)
    enter(other, "x", {1: 1.5})
    page.wait_for_timeout(2000)
    page.keyboard.type("mp")
    assert inputs_of_plan(page) == ["temp", ""]
    click(page, "Add a run")
    expect(cell(page, "x", 1)).to_have_value("1.5")


def test_a_box_that_redraws_the_page_can_be_left_for_a_cell(tabs):
    page, _ = tabs
    unfold(page, "Plan first runs")
    unfold(page, "More choices")
    click(page, "Add a constraint")
    fill(page, "Input", "temp", 0)
    cell(page, "y", 15).click()
    page.keyboard.type("87.35", delay=400)
    settle(page)
    expect(cell(page, "y", 15)).to_have_value("87.35")
    expect(cell(page, "y", 15)).to_be_focused()


def test_typing_replaces_a_cell_and_f2_or_a_double_click_edits_it(tabs):
    page, _ = tabs
    before = run_sheet(page)
    cell(page, "y", 1).click()
    page.keyboard.type("12\n34")
    page.keyboard.press("ArrowLeft")
    page.keyboard.type("2\n5")
    page.keyboard.press("Escape")
    page.keyboard.press("Tab")
    page.keyboard.type("56\n")
    page.keyboard.press("F2")
    page.keyboard.type("1")
    cell(page, "y", 5).dblclick()
    page.keyboard.type("2\n")
    settle(page)
    page.reload()
    after = run_sheet(page)
    assert list(after["y"][:5]) == ["12", "34", "56", before["y"][4] + "1", before["y"][5] + "2"]
    assert list(after["x"][:3]) == [before["x"][1], "2", before["x"][3]]


def test_a_double_click_deletes_one_piece_of_work(open_tab, server, dryer):
    page = open_tab(server)
    for name in ("older.csv", "newer.csv"):
        upload_table(page, dryer, name)
        with page.expect_event("load"):
            page.get_by_role("link", name="fewfit").click()
        settle(page)
    page.get_by_role("button", name="Delete", exact=True).first.click()
    page.get_by_role("button", name="Delete for good").evaluate("button => (button.click(), button.click())")
    expect(page.get_by_role("link", name="newer.csv")).to_have_count(0)
    settle(page)
    expect(page.get_by_role("link", name="older.csv")).to_be_visible()
    expect(page.locator(".alert")).to_be_hidden()


def test_a_second_click_removes_no_line_that_has_moved_under_it(open_tab, server):
    page = open_tab(server)
    click(page, "Plan first runs")
    for _ in range(3):
        click(page, "Add an input")
    for at, name in enumerate("abcde"):
        fill(page, "Input", name, at)
    buttons = page.get_by_role("button", name="Remove this input")
    buttons.first.click()
    settle(page)
    page.mouse.down(click_count=2)  # the second half of a slow double click
    page.mouse.up(click_count=2)
    settle(page)
    assert inputs_of_plan(page) == list("bcde")
    buttons.evaluate_all("all => [0, 0, 3].forEach(at => all[at].click())")
    settle(page)
    assert inputs_of_plan(page) == list("cde")
    expect(page.locator(".alert")).to_be_hidden()


def test_a_fitted_formula_leaves_the_cursor_among_the_models(open_tab, server, isotherm):
    page = open_tab(server)
    upload_table(page, isotherm)
    click(page, "Train")
    unfold(page, "Fit a formula, or find one")
    unfold(page, "Advanced")
    fill(page, "Formula", "qmax*K*Ce/(1 + K*Ce)")
    fill(page, "Seed", "1")
    expect(page.locator(".finding")).to_contain_text("qmax = ")
    settle(page)
    page.keyboard.type("2")
    expect(field(page, "Seed").locator("input")).to_have_value("12")
    field(page, "Seed").locator("input").blur()
    expect(page.locator(".models [aria-checked=true] .name")).to_have_text(["auto"])
