"""The run sheet, in headless Chromium."""

import shlex

import numpy as np
import pandas as pd
import pytest
from browsing import (
    cell,
    click,
    download,
    enter,
    plan_temp_and_time,
    read_xlsx,
    rows_of,
    run_only,
    run_sheet,
    settle,
    switch_language,
    train,
    unfold,
    upload,
    upload_table,
)
from playwright.sync_api import expect

import fewfit
from fewfit.messages import _, language


def learned(page, tmp_path):
    click(page, "Results")
    return fewfit.load(download(page, "Model", tmp_path)).response.observed


def propose(page):
    click(page, "Propose the next runs")
    expect(page.get_by_role("button", name="Add them to the run sheet")).to_be_visible(timeout=90_000)
    settle(page)
    return rows_of(page.locator(".preview"))


def test_typed_results_need_no_saving_and_outlast_another_upload(
    open_tab, server, few_trees, percentages, run, tmp_path
):
    page = open_tab(server)
    upload_table(page, percentages, "pct.csv")
    click(page, "Experiments")
    cell(page, "yield", 15).click()
    page.keyboard.type("55%\n55")  # the cursor stays in the second cell
    settle(page)
    page.reload()
    assert list(run_sheet(page)["yield"][-3:]) == [percentages["yield"][13], "55%", "55%"]

    click(page, "Data")
    upload_table(page, percentages, "pct.csv", "Use another file")
    expect(page.get_by_text("This includes your changes in the run sheet.")).to_be_visible()
    upload_table(page, percentages[1:], "pct.csv", "Use another file")
    expect(page.locator(".takeover")).to_contain_text("They stay with pct.csv, under “Earlier tables”")
    click(page, "pct.csv")
    train(page, "quadratic")
    np.testing.assert_array_equal(learned(page, tmp_path).y[14:], [0.55, 0.55])

    assert download(page, "pct-runs.xlsx", tmp_path).exists()
    assert run(*shlex.split(page.locator(".command > div").last.inner_text())[1:], "--out", "again")[0] == 0
    tested = pd.read_csv(download(page, "Tested rows", tmp_path))
    pd.testing.assert_frame_equal(tested, pd.read_csv(tmp_path / "again" / "predictions.csv"))


def test_a_plan_is_filled_in_corrected_and_downloaded_by_its_own_run_numbers(open_tab, server, tmp_path):
    page = open_tab(server)
    plan_temp_and_time(page)
    click(page, "Plan the runs")
    gains = run_sheet(page)["temp"].astype(float).round()
    enter(page, "gain", gains.to_dict() | {3: 850})
    expect(page.locator(".query")).to_contain_text("Run 3: “gain” is 850, far from its other values")
    click(page, "Train")
    click(page, "Start training")
    expect(page.locator(".alert")).to_contain_text("Correct or confirm this in the run sheet first")
    click(page, "Correct it")
    enter(page, "gain", {3: 85})
    expect(page.locator(".query")).to_have_count(0)
    click(page, "Undo")
    expect(cell(page, "gain", 3)).to_have_value("850")
    click(page, "It is right")
    expect(page.locator(".query")).to_have_count(0)
    click(page, "Redo")

    page.get_by_role("button", name="Remove run 2", exact=True).dblclick()
    click(page, "Add a run")
    cell(page, "temp", len(gains) + 1).evaluate(
        """box => {
            const clipboardData = new DataTransfer();
            clipboardData.setData("text/plain", "70\\t2\\t71\\r\\n80\\t3,5\\t79\\r\\n");
            box.dispatchEvent(new ClipboardEvent("paste", { clipboardData }));
        }"""
    )
    settle(page)
    shown = run_sheet(page).astype(float)
    assert list(shown.index) == [1, *range(3, len(gains) + 3)] and shown.loc[3, "gain"] == 85
    assert shown[-2:].to_numpy().tolist() == [[70, 2, 71], [80, 3.5, 79]]
    for button, read in (("Download xlsx", read_xlsx), ("Download CSV", pd.read_csv)):
        pd.testing.assert_frame_equal(
            read(download(page, button, tmp_path), index_col="Run").astype(float), shown
        )


def test_proposals_follow_the_grid(open_tab, server, dryer, tmp_path):
    page = open_tab(server)
    upload_table(page, dryer)
    train(page, "quadratic")
    click(page, "Experiments")
    first = propose(page)
    page.get_by_role("button", name="Add them to the run sheet").dblclick()
    settle(page)
    assert list(run_sheet(page).index[30:]) == list(first["Run"].astype(int)) == [31, 32, 33, 34]
    second = propose(page)
    expect(page.get_by_text("are not proposed again: 4")).to_be_visible()
    assert first.merge(second, on=["heater", "blower", "dose"]).empty and second["Run"][0] == "35"

    enter(page, "moisture", {31: "19.75"})
    expect(page.locator(".preview")).to_be_hidden()
    propose(page)
    expect(page.get_by_text("are not proposed again: 3")).to_be_visible()
    expect(page.locator(".stale-model")).to_be_hidden()
    assert list(learned(page, tmp_path).y) == [*dryer["moisture"], 19.75]


def test_runs_in_a_dated_table_take_their_dates_and_results(open_tab, server, dryer, tmp_path):
    dryer.assign(date=pd.date_range("2025-01-01", periods=30)).to_excel(tmp_path / "dated.xlsx", index=False)
    page = open_tab(server)
    upload(page, "Drop your table", tmp_path / "dated.xlsx")
    train(page, "quadratic")
    click(page, "Experiments")
    propose(page)
    click(page, "Add them to the run sheet")
    enter(page, "moisture", {31: "17.25", 32: "17.5"})
    enter(page, "date", {31: "2025-02-03"})
    train(page, "quadratic")
    assert list(learned(page, tmp_path).y) == [*dryer["moisture"], 17.25, 17.5]


@pytest.mark.parametrize("code", ["en", "zh"])
def test_from_a_blank_plan_through_two_rounds_with_a_reload_and_a_restart(
    open_tab, start_quick_app, code, tmp_path
):
    def said(text, **values):
        with language(code):
            return _(text, **values)

    def open_app(server):
        page = open_tab(server)
        switch_language(page, "中文" if code == "zh" else "English")
        return page

    def do_runs(page):
        grid = run_sheet(page)
        for number, (temp, time) in grid[grid["gain"] == ""][["temp", "time"]].astype(float).iterrows():
            gains[number] = round(90 - (temp - 78) ** 2 / 20 - (time - 3) ** 2 + number % 3 / 10, 1)
            page.get_by_label(f"gain, {said('run {number}', number=number)}", exact=True).fill(
                str(gains[number])
            )
        settle(page)

    def next_round(page):
        click(page, said("Propose the next runs"))
        page.get_by_role("button", name=said("Add them to the run sheet")).click(timeout=90_000)
        settle(page)
        do_runs(page)

    gains = {}
    with start_quick_app() as first:
        page = open_app(first)
        plan_temp_and_time(page, said)
        click(page, said("Plan the runs"))
        do_runs(page)
        page.reload()
        click(page, said("Go to training"))
        run_only(page, "quadratic", said("Start training"))
        expect(page.locator(".verdict")).to_be_visible(timeout=90_000)
        click(page, said("Experiments"))
        next_round(page)
        after_one_round = list(gains.values())
        page.close()
    with start_quick_app() as second:
        page = open_app(second)
        page.get_by_role("link", name="runs.xlsx").click()
        click(page, said("Experiments"))
        next_round(page)
        assert (
            read_xlsx(download(page, said("Download xlsx"), tmp_path), index_col="Run")["gain"].to_dict()
            == gains
        )
        click(page, said("Results"))
        assert (
            list(fewfit.load(download(page, said("Model"), tmp_path)).response.observed.y) == after_one_round
        )
        assert len(gains) > len(after_one_round) > 12 and "Traceback" not in second.errors
        page.close()


def test_a_misspelt_category_and_a_fraction_of_a_count_are_asked_about(open_tab, server, dryer):
    table = dryer.assign(solvent=["ethanol", "water", "acetone"] * 10, passes=[1, 2, 3, 4, 5] * 6)
    page = open_tab(server)
    upload_table(page, table[["heater", "solvent", "passes", "moisture"]])
    train(page, "quadratic")
    click(page, "Experiments")
    click(page, "Add a run")
    for column, text in {"heater": "2", "solvent": "ethnol", "passes": "4.5"}.items():
        enter(page, column, {31: text})
    expect(page.locator(".query")).to_contain_text(["no category “ethnol”", "“passes” is 4.5"])
    click(page, "Propose the next runs")
    expect(page.locator(".alert")).to_contain_text("Correct or confirm this in the run sheet first")
    click(page, "Change it to “ethanol”")
    expect(cell(page, "solvent", 31)).to_have_value("ethanol")
    enter(page, "passes", {31: "4"})
    assert set(propose(page)["solvent"]) <= set(table["solvent"])


def test_the_same_plan_again_is_a_new_and_empty_table(open_tab, server):
    page = open_tab(server)
    plan_temp_and_time(page)
    click(page, "Plan the runs")
    enter(page, "gain", {1: 71, 2: 72})
    unfold(page, "Plan first runs")
    click(page, "Plan the runs")
    assert set(run_sheet(page)["gain"]) == {""}
    click(page, "Data")
    click(page, "runs.xlsx")
    click(page, "Experiments")
    assert list(run_sheet(page)["gain"][:2]) == ["71", "72"]


def test_messages_name_runs_as_the_sheet_does(open_tab, server, dryer):
    dryer.loc[4, "moisture"] = None
    dryer.loc[9, "moisture"] += 2.5
    page = open_tab(server)
    upload_table(page, dryer.set_axis(pd.RangeIndex(101, 131, name="Run")).reset_index())
    expect(page.get_by_text("no target: 1 (run 105)")).to_be_visible()
    click(page, "Experiments")
    page.get_by_role("button", name="Remove run 102", exact=True).click()
    train(page, "quadratic")
    click(page, "Checks and residuals")
    expect(page.locator(".step")).to_contain_text("run 110")
    switch_language(page, "中文")
    click(page, "检查与残差")
    expect(page.locator(".step")).to_contain_text("第 110 号试验")
