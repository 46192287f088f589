"""The app as its users meet it, in headless Chromium."""

import os
import re
import shlex
import signal
import sys
import time
from contextlib import suppress
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import situations
from browsing import (
    click,
    download,
    enter,
    field,
    fill,
    give_role,
    inputs,
    listed,
    named,
    pick,
    plan_temp_and_time,
    read_xlsx,
    rows_of,
    run_only,
    settle,
    switch_language,
    train,
    unfold,
    upload,
    upload_table,
)
from playwright.sync_api import expect
from scipy.io import savemat

import fewfit
from fewfit.exporting.formats import FORMATS

MARKUP = "<img src=x onerror=alert(1)> **{{1+1}}**"


def test_from_a_chinese_workbook_to_predictions(open_tab, server, few_trees, trials, run, tmp_path):
    table = trials.set_axis(["温度", MARKUP, ":合金", "强度"], axis=1)
    with pd.ExcelWriter(tmp_path / "试验.xlsx") as book:
        trials.head(8).to_excel(book, sheet_name="旧", index=False, startrow=2)
        table.to_excel(book, sheet_name="新", index=False)
    page = open_tab(server)
    upload(page, "Drop your table", tmp_path / "试验.xlsx")
    unfold(page, "Read wrongly? Say how to read it")
    pick(page, "Sheet", "旧")
    pick(page, "Row of column names", "3")
    expect(field(page, "Row of column names")).to_contain_text("3")
    pick(page, "Sheet", "新")
    expect(field(page, "Sheet")).to_contain_text("新")
    expect(field(page, "Row of column names")).to_contain_text("automatic")
    assert rows_of(page.locator(".preview")).iloc[0].to_dict() == dict(
        zip(table, ["input", "input", "category", "target"], strict=True)
    )
    shown = inputs(page).all_inner_texts()

    click(page, "Next: train")
    run_only(page, "rbf")
    page.reload()
    click(page, "Results")
    expect(page.locator(".verdict")).to_contain_text("The model rbf predicts “强度”")
    model = fewfit.load(download(page, "Model", tmp_path))
    assert model.schema.names == shown
    assert "强度" in download(page, "Report", tmp_path).read_text(encoding="utf-8")
    assert all(download(page, kind.title, tmp_path).stat().st_size > 1000 for kind in FORMATS.values())
    accuracy = read_xlsx(download(page, "Thesis tables", tmp_path)).set_index("Model")
    assert accuracy.loc["rbf", "Cross-validated RMSE"] == pytest.approx(model.rmse)
    predictions = download(page, "Tested rows", tmp_path)
    assert run(*shlex.split(page.locator(".command > div").last.inner_text())[1:], "--out", "again")[0] == 0
    assert predictions.read_bytes() == (tmp_path / "again" / "predictions.csv").read_bytes()
    click(page, "What drives the prediction")
    expect(page.get_by_role("img", name="Contours")).to_be_visible()
    for step in ("Results", "What if", "Experiments", "Predict", "Train", "Forecast ahead", "Data"):
        click(page, step)
        assert not re.search(
            r"(?<!\w)--[a-z]|`", page.locator(".step").inner_text().split("The command that")[0]
        )

    click(page, "Predict")
    new = table.head(4).assign(**{":合金": ["iron", None, "tin", "iron"]})
    upload_table(page, new, "new.csv", "Choose a table")
    remarks = rows_of(page.locator(".preview"))["Remark"]
    assert remarks[0] == "" and "Blank" in remarks[1] and "never seen: :合金" in remarks[2]
    for button, read in (("Download xlsx", read_xlsx), ("Download CSV", pd.read_csv)):
        assert np.allclose(
            read(download(page, button, tmp_path))["prediction"], model.predict(new)["prediction"]
        )

    switch_language(page, "中文")
    for step in ("预测新数据", "结果", "试算与寻优", "试验", "训练", "数据"):
        page.locator("nav").get_by_role("button", name=step, exact=True).click()
        settle(page)
        text = page.locator(".step").inner_text().replace(MARKUP, "").split("fewfit fit")[0]
        assert not re.search(r"\b(the|of|is|and|in|to|prediction|lower|rows?)\b", text, re.IGNORECASE), text
    expect(page.locator("img[src=x]")).to_have_count(0)


def test_choices_stay_and_what_is_ambiguous_is_asked(open_tab, server, trials, tmp_path):
    dates = [f"{day:02}/{month:02}/2024" for month in range(1, 9) for day in (1, 2, 4, 7, 9)]
    page = open_tab(server)
    upload_table(page, trials.assign(when=dates))
    field(page, "Target").locator("input").fill("LOAD")
    page.keyboard.press("Enter")
    settle(page)
    expect(page.locator(".question")).to_contain_text("which date is “02/01/2024”")
    click(page, "Day 2 of month 1, 2024")
    expect(inputs(page)).to_have_text(["heat", "alloy"])
    give_role(page, "strength", "Measured beforehand")
    give_role(page, "alloy", "Leave out")
    pick(page, "Order of dates", "12/31/2024")
    expect(page.locator("th.target")).to_have_text("load")
    expect(inputs(page)).to_have_text(["heat", "strength"])
    unfold(page, "How rows are split")
    pick(page, "Time column", "load")
    expect(page.locator(".alert")).to_contain_text("only one job")

    upload(
        page, "Use another file", {"name": "../up.xlsx", "mimeType": "text/csv", "buffer": b"PK\x03\x04 cut"}
    )
    expect(page.locator(".problem")).to_contain_text("up.xlsx is damaged")
    expect(page.locator("th.target")).to_have_text("load")
    assert not list(server.home.rglob("up.xlsx"))

    upload_table(
        page,
        "a;b\n" + "".join(f"1,{100 + 7 * n};{n * n}\n" for n in range(12)),
        "comma.csv",
        "Use another file",
    )
    click(page, "1.1")
    assert rows_of(page.locator(".preview"))["a"][1] == "1.1"

    rng = np.random.default_rng(0)
    savemat(
        tmp_path / "all.mat", {"X": rng.random((30, 3)), "Y": rng.random((30, 2)), "W": rng.random((4, 6))}
    )
    upload(page, "Use another file", tmp_path / "all.mat")
    pick(page, "MATLAB variables", "X (30×3)", "W (4×6)")
    expect(page.locator(".problem")).to_contain_text("X has 30, W has 6")
    pick(page, "MATLAB variables", "X (30×3)", "W (4×6)")
    click(page, "X as inputs, Y as output")
    expect(inputs(page)).to_have_text(["X[1]", "X[2]", "X[3]"])


def test_the_steps_stay_clickable_while_the_page_is_redrawn(open_tab, server, dryer):
    page = open_tab(server)
    button = page.locator("nav").get_by_role("button", name="Train", exact=True).element_handle()
    upload_table(page, dryer)
    button.click()
    expect(page.locator("nav .current")).to_have_text("Train")
    expect(page.get_by_role("button", name="Start training")).to_be_visible()


def test_a_study_from_its_design_to_its_next_runs(open_tab, server, tmp_path):
    page = open_tab(server)
    plan_temp_and_time(page)
    click(page, "Add a response")
    fill(page, "Response", "purity")
    click(page, "Plan the runs")
    runs = read_xlsx(download(page, "Download xlsx", tmp_path))
    runs["gain"], runs["purity"] = (
        (runs["temp"] + 4 * runs["time"]).round(1),
        (100 - runs["time"] ** 2).round(1),
    )
    for name in ("gain", "purity"):
        enter(page, name, runs.set_index("Run")[name])
    click(page, "Data")
    unfold(page, "What you know of the response")
    fill(page, "It is at most", "100")
    page.keyboard.press("Enter")
    train(page, "quadratic")
    assert list(rows_of(page.locator(".summary"))["Response"]) == ["gain", "purity"]
    model = fewfit.load(download(page, "Model", tmp_path))
    assert model.schema.names == ["temp", "time"] and model.schema.targets[1].bounds[1] == 100
    np.testing.assert_array_equal(model.responses[1].observed.y, runs["purity"])
    assert [(each.low, each.high) for each in model.structure.ranges] == [(60, 90), (1, 5)]

    click(page, "Experiments")
    named(page, "purity: At least").fill("90")
    fill(page, "Number of runs", "2")
    click(page, "Propose the next runs")
    expected = fewfit.optimize(model, maximize="gain", require="purity >= 90", explore=2).settings
    assert "Chance in spec" in rows_of(page.locator(".preview"))
    click(page, "Add them to the run sheet")
    table = read_xlsx(download(page, "Download xlsx", tmp_path))
    np.testing.assert_allclose(table[["Run", "temp", "time"]][len(runs) :], expected[["Run", "temp", "time"]])
    expect(page.locator(".run-grid input:placeholder-shown")).to_have_count(2 * len(expected))
    expect(page.locator(".stale-model")).to_be_visible()


def test_work_outlives_the_app_and_any_of_its_models_can_be_taken(open_tab, start_app, trials, tmp_path):
    with start_app() as first:
        page = open_tab(first)
        upload_table(page, trials)
        train(page)
        page.close()
    (kept,) = (tmp_path / "fewfit-work").iterdir()
    assert sys.platform == "win32" or kept.stat().st_mode & 0o077 == 0
    with start_app() as second:
        page = open_tab(second)
        expect(page.get_by_text("Your work is kept in")).to_contain_text("fewfit-work")
        page.get_by_role("link", name="trials.csv").click()
        expect(page.locator(".verdict")).to_contain_text("The model rbf")
        expect(page.locator(".stale-model")).to_be_hidden()
        field(page, "Model in use").click()
        page.get_by_role("option", name="ridge").click()
        expect(page.locator(".verdict")).to_contain_text("The model ridge")
        assert fewfit.load(download(page, "Model", tmp_path)).name == "ridge"
        page.get_by_role("link", name="fewfit").click()
        click(page, "Delete")
        click(page, "Delete for good")
        expect(page.get_by_role("link", name="trials.csv")).to_have_count(0)
        assert not kept.exists()
        page.close()


def workers(server):
    """The training processes, with the CPU-seconds that each has used."""
    found = {}
    for folder in Path("/proc").glob("[0-9]*"):
        with suppress(OSError):
            fields = (folder / "stat").read_text().rpartition(")")[2].split()
            if int(fields[2]) == server.process.pid and b"spawn_main" in (folder / "cmdline").read_bytes():
                found[folder.name] = int(fields[11]) / os.sysconf("SC_CLK_TCK")
    return found


def within(seconds, condition):
    deadline = time.monotonic() + seconds
    while not condition() and time.monotonic() < deadline:
        time.sleep(0.05)
    return condition()


@pytest.mark.skipif(sys.platform != "linux", reason="it finds the processes in /proc")
def test_cancel_and_ctrl_c_stop_the_work_even_while_it_compiles(open_tab, new_install):
    page = open_tab(new_install)
    click(page, "Try the simulated demo")
    click(page, "Next: train")
    click(page, "Start training")
    expect(page.get_by_text("The first run compiles")).to_be_visible()
    expect(page.get_by_text("Training:")).to_be_visible()
    (started,) = workers(new_install).values()
    assert within(60, lambda: max(workers(new_install).values()) > started + 1)
    click(page, "Cancel")
    assert within(2, lambda: not workers(new_install))
    expect(page.get_by_text("The run was cancelled.")).to_be_visible()

    click(page, "Start training")
    expect(page.get_by_text("Training:")).to_be_visible()
    os.killpg(new_install.process.pid, signal.SIGINT)  # as a terminal does
    assert new_install.process.wait(30) == 130
    assert within(2, lambda: not workers(new_install))
    assert new_install.errors.strip() == "Interrupted."
    assert not list((new_install.home / "start").iterdir())


def test_questions_are_asked_before_training_and_answers_are_kept(open_tab, server, tmp_path):
    frame = situations.results_of_a_design(np.random.default_rng(0))[0]
    page = open_tab(server)
    upload_table(page, frame.rename(columns={"Rq": MARKUP})[[*situations.FACTORS, "Rz", MARKUP, "y"]])
    doubted = listed(page, only=".doubted")
    expect(doubted).to_have_text(["Rz", MARKUP])
    expect(page.locator(".reason")).to_contain_text(MARKUP)
    expect(page.locator(".question")).to_have_count(0)
    train(page)
    expect(page.locator(".verdict")).to_contain_text("Use with care")
    click(page, "Answer on the first step")

    give_role(page, MARKUP, "Measured beforehand")
    expect(doubted).to_have_text(["Rz"])
    expect(listed(page, "measured")).to_have_text([MARKUP])
    click(page, "Forget my answers")
    expect(doubted).to_have_count(2)
    for name in ("Rz", MARKUP):
        give_role(page, name, "Measured beforehand")
    page.reload()
    expect(inputs(page)).to_have_text([*situations.FACTORS, "Rz", MARKUP])
    expect(doubted).to_have_count(0)

    train(page, "quadratic")
    model = fewfit.load(download(page, "Model", tmp_path))
    assert (model.verdict.questions, model.unsettable) == ((), ["Rz", MARKUP])
    click(page, "What if")
    expect(page.get_by_text("Cannot be set", exact=True)).to_have_count(2)
    click(page, "Find the best settings")
    expect(page.get_by_text("“Rz” cannot be set, so it is held at its usual")).to_contain_text("into its box")
    expect(page.locator("img[src=x]")).to_have_count(0)


def test_a_calibration_is_fitted_with_chosen_terms_and_read_backwards(open_tab, server, tmp_path):
    conc = np.repeat([0.5, 2, 4, 6, 8, 10], 3)
    signal = 2 + 3 * conc + np.random.default_rng(0).normal(0, 0.2, 18)
    page = open_tab(server)
    upload_table(page, pd.DataFrame({"conc": conc, "signal": signal.round(2)}))
    click(page, "Train")
    page.get_by_role("checkbox", name="quadratic", exact=True).click()
    pick(page, "Terms of the response surface", "My own list")
    expect(page.get_by_text("A = conc")).to_be_visible()
    fill(page, "Terms, with commas between", "A")
    run_only(page, "quadratic")
    expect(page.locator(".verdict")).to_be_visible(timeout=60_000)
    click(page, "Response surface")
    expect(page.get_by_text("A: conc", exact=True)).to_be_visible()
    expect(page.get_by_text("A²")).to_have_count(0)

    click(page, "Predict")
    unfold(page, "Read it backwards, as a calibration")
    pick(page, "Find this input from measured responses", "conc")
    expect(page.get_by_text("The table needs these columns: signal.")).to_be_visible()
    readings = pd.DataFrame({"sample": ["a", "a", "b"], "signal": [16.8, 17.2, 90]})
    upload_table(page, readings, "readings.csv", "Choose a table")
    pick(page, "Average the readings with the same", "sample")
    expect(page.locator(".preview")).to_contain_text("above the standards")
    found = read_xlsx(download(page, "Download xlsx", tmp_path))
    assert found["prediction"][0] == found["prediction"][1] == pytest.approx(5, abs=0.05)
