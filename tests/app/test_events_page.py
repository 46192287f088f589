"""Passes, fails, counts and failed runs, in the app's page."""

import re

import numpy as np
from browsing import (
    answers,
    cell,
    choose,
    click,
    download,
    field,
    fill,
    pick,
    rows_of,
    run_sheet,
    settle,
    train,
    unfold,
    upload,
    upload_table,
)
from playwright.sync_api import expect

import fewfit


def test_one_of_three_classes_is_picked_and_its_chance_is_learned(open_tab, server, dryer, tmp_path):
    state = np.select([dryer["moisture"] > 18.3, dryer["moisture"] > 17], ["wet", "right"], "brittle")
    page = open_tab(server)
    upload_table(page, dryer.assign(state=state))
    pick(page, "Target", "state")
    expect(page.locator(".problem")).to_contain_text("holds 3 classes")
    pick(page, "Value that counts", "wet")
    expect(page.locator(".problem")).to_have_count(0)
    page.reload()
    expect(field(page, "Value that counts")).to_contain_text("wet")
    train(page, "quadratic")
    expect(page.get_by_text("RMSE")).to_have_count(0)
    path = download(page, "Model", tmp_path)
    assert fewfit.load(path).schema.targets[0].event.values == ("wet",)

    upload(page, "Open a saved model", path)
    expect(page.locator(".verdict")).to_contain_text("predicts the chance that “state” is “wet”")
    expect(page.get_by_text("RMSE")).to_have_count(0)


def test_class_codes_are_asked_about_and_trials_can_be_typed(open_tab, server, dryer):
    page = open_tab(server)
    upload_table(page, dryer.drop(columns="moisture").assign(mode=dryer["heater"].round() - 1))
    page.get_by_role("button", name="Classes, so predict only").click()
    expect(page.get_by_text("The prediction is the chance that “mode” is")).to_be_visible()
    click(page, "Forget my answers")
    if not field(page, "Trials in each row").count():
        unfold(page, "Pass or fail, and counts")
    fill(page, "Trials in each row", "6")
    page.keyboard.press("Enter")
    settle(page)
    expect(page.get_by_text("“mode” is a count out of 6.")).to_be_visible()
    expect(page.locator(".question")).to_have_count(0)


def test_a_run_is_marked_as_failed_and_learned(open_tab, server, dryer, tmp_path):
    dryer = dryer.sort_values("heater", ignore_index=True)
    dryer.loc[25:, "moisture"] = np.nan
    page = open_tab(server)
    upload_table(page, dryer)
    click(page, "Experiments")
    for run in range(26, 30):
        click(page, f"Mark run {run} as failed")
    expect(cell(page, "moisture", 29)).to_have_value("failed")
    expect(page.get_by_role("button", name="as failed")).to_have_count(1)
    train(page, "quadratic")
    model = fewfit.load(download(page, "Model", tmp_path))
    assert model.schema.responses == ["moisture", "moisture failure"]
    assert model.responses[1].observed.y.sum() == 4

    click(page, "What if")
    expect(page.locator(".response").last).to_contain_text(re.compile("Chance of a failed run.*%"))

    click(page, "Experiments")
    click(page, "Propose the next runs")
    click(page, "Add them to the run sheet")
    assert list(run_sheet(page)["moisture"][28:]) == ["failed", *[""] * 5]


def test_a_pass_is_a_spec_beside_a_number_and_is_predicted_as_a_chance(open_tab, server, dryer):
    page = open_tab(server)
    upload_table(page, dryer.assign(result=np.where(dryer["heater"] < 3.5, "OK", "NG")))
    pick(page, "Target", "moisture")
    unfold(page, "More responses")
    pick(page, "Further responses", "result")
    train(page, "quadratic")
    click(page, "What if")
    choose(page, "moisture: Goal", "Lowest")
    choose(page, "result: Must be", "Must be OK")
    click(page, "Find the best settings")
    best = answers(page).iloc[0]
    assert float(best["heater"]) < 3.5 and best["result: Chance of “OK”"].endswith("%")
    expect(page.get_by_text(re.compile("Best observed.*result = OK"))).to_be_visible()

    click(page, "Predict")
    upload_table(page, dryer.iloc[:3, :3], zone="Choose a table")
    assert rows_of(page.locator(".preview"))["result: Chance of “OK”"].str.endswith("%").all()
    unfold(page, "Tolerances")
    fill(page, "Tolerance", "2", 0)
    page.keyboard.press("Enter")
    settle(page)
    shown = rows_of(page.locator(".preview"))
    assert list(shown["result: Chance of “OK”, with the tolerances"]) != list(shown["result: Chance of “OK”"])
