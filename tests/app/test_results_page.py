"""Results, in headless Chromium."""

import json
from dataclasses import replace
from zipfile import ZipFile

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
    train,
    unfold,
    upload,
    upload_table,
)
from playwright.sync_api import expect

import fewfit


def use(page, name):
    field(page, "Model in use").click()
    page.get_by_role("option", name=name).click()
    settle(page)


def test_the_page_and_its_files_describe_the_model_in_use(open_tab, server, dryer, tmp_path):
    page = open_tab(server)
    upload_table(page, dryer)
    train(page, "rbf")
    use(page, "ridge")
    expect(page.locator(".verdict")).to_contain_text("The model ridge predicts “moisture” for")
    expect(page.get_by_text("which describes")).to_have_count(0)
    report = download(page, "Report", tmp_path).read_text(encoding="utf-8")
    assert "The model ridge predicts" in report and "The model rbf predicts" not in report
    methods = read_xlsx(download(page, "Thesis tables", tmp_path), sheet_name="Methods", header=None)[0][0]
    with ZipFile(download(page, "All files", tmp_path)) as files:
        assert json.loads(files.read("results.json"))["saved"] == "ridge"
        assert files.read("model.fewfit") == download(page, "Model", tmp_path).read_bytes()
        ridge = files.read("figures/predicted-actual.png")
    use(page, "rbf")
    with ZipFile(download(page, "Figures", tmp_path)) as files:
        pngs, svgs = (
            {name[:-4] for name in files.namelist() if name.endswith(end)} for end in ("png", "svg")
        )
        assert pngs == svgs and len(files.namelist()) == 2 * len(pngs)
        assert ridge.startswith(b"\x89PNG") and files.read("figures/predicted-actual.png") != ridge
    assert (
        read_xlsx(download(page, "Thesis tables", tmp_path), sheet_name="Methods", header=None)[0][0]
        != methods
    )


def test_a_run_without_its_study_says_whose_files_it_has(open_tab, start_quick_app, dryer, tmp_path):
    with start_quick_app() as server:
        page = open_tab(server)
        upload_table(page, dryer)
        train(page, "rbf")
        use(page, "ridge")  # which waits for all that the run writes
        use(page, "rbf")
        for path in (*tmp_path.rglob("*.study"), *tmp_path.rglob("reports/ridge/*.json")):
            path.unlink()
        use(page, "ridge")
        expect(page.locator(".verdict")).to_contain_text("The model ridge")
        expect(page.get_by_text("these files describe rbf")).to_be_visible()
        names = [download(page, button, tmp_path).name for button in ("Model", "Report", "All files")]
        assert names == ["ridge.fewfit", "rbf-report.html", "rbf-fewfit-results.zip"]
        page.close()


def test_several_responses_get_one_table_and_details_one_at_a_time(open_tab, server, dryer, tmp_path):
    noise = np.random.default_rng(1).normal(size=30).round(2)
    runs = dryer.assign(colour=noise, result=np.where(dryer["heater"] + noise / 2 < 3.5, "pass", "fail"))
    page = open_tab(server)
    upload_table(page, runs)
    pick(page, "Target", "moisture")
    unfold(page, "More responses")
    pick(page, "Further responses", "colour", "result")
    train(page, "quadratic")
    model, table = fewfit.load(download(page, "Model", tmp_path)), page.locator(".summary")
    summary = rows_of(table).set_index("Response")
    assert list(summary.index) == ["moisture", "colour", "result"]
    assert list(summary["Verdict"]) == [str(each.verdict.status) for each in model.responses]
    errors = summary["Expected error (RMSE)"][:2].astype(float)
    assert list(errors) == pytest.approx([model.only(name).rmse for name in errors.index], rel=0.01)
    assert 0.5 < float(summary["AUC"]["result"]) <= 1
    expect(table).to_be_in_viewport(ratio=1)
    expect(page.locator(".verdict")).to_contain_text("predicts “moisture”")
    click(page, "result")
    expect(page.locator(".verdict")).to_contain_text("the chance that “result” is")
    expect(page.locator(".blocks").first).to_contain_text("base rate")


def test_a_formula_from_a_file_shows_its_equation_and_parameters(open_tab, server, isotherm, tmp_path):
    study = fewfit.compare(isotherm[["Ce", "qe"]], formula="qmax*K*Ce/(1 + K*Ce)", models="formula", jobs=1)
    study.model.save(tmp_path / "law.fewfit")
    page = open_tab(server)
    click(page, "Results")
    upload(page, "Open a saved model", tmp_path / "law.fewfit")
    expect(page.locator(".command").first).to_contain_text("qe = qmax*K*Ce/(1 + K*Ce)")
    shown = rows_of(page.locator(".blocks .q-table")).set_index("Parameter")["Value"].astype(float)
    assert dict(shown) == pytest.approx(dict(study.parameters.set_index("name")["value"]), rel=1e-3)


def test_an_alarm_that_only_its_run_holds_reaches_the_file_and_predict(open_tab, server, tmp_path):
    level = np.sin(np.arange(120) / 4) + np.random.default_rng(0).normal(0, 0.05, 120)
    page = open_tab(server)
    upload_table(page, pd.DataFrame({"level": level}), "log.csv")
    click(page, "Forecast ahead")
    unfold(page, "An alarm")
    fill(page, "Alarm above", "0.1")
    run_only(page, "rbf", "Start forecasting")
    assert fewfit.load(download(page, "Model", tmp_path)).alarm.above == 0.1
    path = max(server.home.rglob("run-*/ridge.fewfit"), key=lambda each: each.stat().st_ctime)
    replace(fewfit.load(path), alarm=None).save(path)  # as 0.3.0 wrote it
    use(page, "ridge")
    assert fewfit.load(download(page, "Model", tmp_path)).alarm.above == 0.1
    click(page, "Predict")
    click(page, "Use log.csv")
    expect(page.get_by_text("The chance of a value above 0.1 within")).to_be_visible()
