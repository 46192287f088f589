"""The profiler, in headless Chromium."""

import numpy as np
import pandas as pd
import pytest
from browsing import (
    answers,
    choose,
    click,
    download,
    fill,
    give_role,
    named,
    pick,
    read_xlsx,
    settle,
    switch_language,
    train,
    upload_table,
)
from playwright.sync_api import expect

import fewfit
from fewfit.app.state.coverage import central_row


def box(page, name):
    return page.get_by_role("textbox", name=name, exact=True)


def setting(page, names):
    return [float(box(page, name).input_value()) for name in names]


def slide(page, name, share):
    track = page.locator(".control", has=box(page, name)).locator(".q-slider")
    track.click(position={"x": share * track.bounding_box()["width"], "y": 10})
    settle(page)


@pytest.fixture(scope="module")
def extruder(tmp_path_factory, few_trees):
    """A simulated process with eight inputs and three responses, as a saved model."""
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.uniform(1, 9, (70, 8)).round(2)).add_prefix("Zone temperature ")
    a, b, c = table.to_numpy().T[:3]
    results = {"strength": a + b, "energy": a + c, "haze": b - c}
    table = table.assign(**{name: y + rng.normal(0, 0.1, 70) for name, y in results.items()})
    study = fewfit.compare(table, target=list(results), models="ridge", folds=3)
    study.model.save(path := tmp_path_factory.mktemp("extruder") / "extruder.fewfit")
    return path


def test_a_trade_off_fits_one_screen_and_starts_at_its_compromise(open_model, extruder, tmp_path):
    page, names = open_model(extruder, "What if"), fewfit.load(extruder).schema.names
    choose(page, "energy: Goal", "Lowest")
    named(page, "haze: At most").fill("5")
    click(page, "Find the best settings")
    expected = fewfit.optimize(
        fewfit.load(extruder), maximize="strength", minimize="energy", require="haze <= 5"
    )
    best, found = expected.settings, answers(page)
    assert list(found.columns[:8]) == names and found.index[0] == "Compromise"
    np.testing.assert_allclose([setting(page, names)], best.loc[best["compromise"], names])
    page.locator(".answers").get_by_role("columnheader", name="1", exact=True).click()
    settle(page)
    np.testing.assert_allclose(setting(page, names), best.loc[0, names].astype(float))
    expect(page.locator(".answers th.picked")).to_have_text("1")
    expect(page.locator(".curve .spec")).to_have_count(8)
    for language in ("中文", "English"):
        switch_language(page, language)
        expect(page.locator(".curve .mark")).to_have_count(24)
        assert page.evaluate("document.documentElement.scrollHeight") == 800
        assert page.locator(".sheet").evaluate("sheet => sheet.scrollWidth <= sheet.clientWidth")

    click(page, "Trade-off")
    assert download(page, "Figure as PNG", tmp_path).read_bytes().startswith(b"\x89PNG")


def test_a_slider_stands_under_the_mark_of_its_curve(open_model, dryer):
    page = open_model(dryer, "What if")

    def middle(selector):
        return page.locator(selector).first.evaluate(
            "e => (r => r.x + r.width / 2)(e.getBoundingClientRect())"
        )

    for move in (lambda: slide(page, "heater", 0.2), lambda: box(page, "heater").fill("9")):
        before = middle(".q-slider__thumb")
        move()
        settle(page)
        assert middle(".curve .mark") == pytest.approx(middle(".q-slider__thumb"), abs=3) != before


def test_a_mixture_keeps_its_total_and_its_locks(open_model, mixes):
    page = open_model(mixes, "What if")
    start = setting(page, "abc")
    slide(page, "a", 0.8)
    moved = setting(page, "abc")
    assert moved[0] > start[0] and sum(moved) == pytest.approx(100, abs=1e-9)
    assert moved[1] / moved[2] == pytest.approx(start[1] / start[2], rel=1e-3)
    named(page, "b: Lock").click()
    slide(page, "a", 0.1)
    a, b, c = setting(page, "abc")
    assert a < moved[0] and b == moved[1] and a + b + c == pytest.approx(100, abs=1e-9)


def test_it_starts_at_a_real_row_and_finds_the_way_back_in_range(open_model, mixes):
    page = open_model(mixes, "What if")
    standing, start = page.locator(".standing"), setting(page, ["a", "b", "c", "rate"])
    expect(page.locator(".flag")).to_have_text("In range of the data")
    assert np.isclose(fewfit.load(mixes).response.observed.X, start, rtol=1e-10, atol=0).all(axis=1).any()
    box(page, "a").fill(str(start[0] + 10))
    expect(standing).to_contain_text("a, b, c add up to 110 here, but to 100 in every row")
    box(page, "a").fill("40")
    named(page, "a: Lock").click()
    box(page, "b").fill("99")
    expect(standing).to_contain_text("In the data, “b” runs from")
    click(page, "Go to the nearest row")
    expect(page.locator(".flag")).to_have_text("In range of the data")
    assert setting(page, "a") == [40] and sum(setting(page, "abc")) == pytest.approx(100, abs=1e-9)
    box(page, "a").fill("99")
    click(page, "Go to the nearest row")
    expect(page.locator(".alert")).to_contain_text("With these values of a, no row is in range")


def test_prices_make_a_cost_with_a_name_and_a_limit(open_model, dryer):
    page = open_model(dryer, "What if")
    choose(page, "moisture: Goal", "A value")
    named(page, "The value to reach").fill("17")
    named(page, "heater: Price").fill("2")
    named(page, "blower: Price").fill("0,5")
    named(page, "Name of the cost").fill("gas bill")
    named(page, "Cost: At most").fill("8")
    click(page, "Find the best settings")
    found = answers(page)[["gas bill", "heater", "blower"]].astype(float)
    np.testing.assert_allclose(found["gas bill"], 2 * found["heater"] + 0.5 * found["blower"], rtol=1e-3)
    assert found["gas bill"].max() <= 8
    assert float(page.locator(".cost .name").inner_text()) == pytest.approx(
        found["gas bill"].iloc[0], rel=1e-3
    )


def test_a_further_goal_is_used_and_drawn(open_model, dryer, tmp_path):
    page = open_model(dryer, "What if")
    click(page, "Constraints")
    click(page, "Add a goal")
    pick(page, "Goal", "heater")
    click(page, "Add to the sum")
    pick(page, "Goal", "blower")
    click(page, "Find the best settings")
    found = answers(page)[["heater + blower", "heater", "blower"]].astype(float)
    np.testing.assert_allclose(found["heater + blower"], found["heater"] + found["blower"], rtol=1e-3)
    click(page, "Trade-off")
    assert "heater + blower" in download(page, "Figure as SVG", tmp_path).read_text(encoding="utf-8")


def test_the_window_follows_tolerances_steps_and_axes(open_model, dryer, tmp_path):
    page = open_model(dryer, "What if")
    named(page, "moisture: At most").fill("18.5")
    named(page, "heater: Tolerance (±)").fill("0,2")
    named(page, "heater: Step size").fill("0.25")
    click(page, "Find the best settings")
    found = answers(page)
    assert (found["heater"].astype(float) % 0.25 == 0).all()
    assert set(found["Share of heater"]) == {"100%"}
    expect(page.locator(".curve .window")).to_have_count(3)
    click(page, "Window")
    assert read_xlsx(download(page, "Download the ranges", tmp_path))["tolerance"].tolist() == [0.2, 0, 0]
    assert "dose" not in download(page, "Figure as SVG", tmp_path).read_text(encoding="utf-8")
    pick(page, "Up", "dose")
    assert "dose" in download(page, "Figure as SVG", tmp_path).read_text(encoding="utf-8")
    named(page, "heater: Tolerance (±)").fill("5%")
    expect(page.get_by_alt_text("The window")).to_be_hidden()
    expect(page.locator(".curve .window")).to_have_count(0)


def test_the_screen_is_what_is_used_and_old_answers_are_marked(open_model, mixes, tmp_path):
    model, page = fewfit.load(mixes), open_model(mixes, "What if")
    rate, shown = box(page, "rate"), page.locator(".prediction")
    rate.fill("")
    expect(page.locator(".flag")).to_have_text("Enter a value for “rate”.")
    expect(shown).to_be_hidden()
    rate.fill("0,25")
    expect(page.get_by_text("“rate” is read as 0.25.")).to_be_visible()
    named(page, "rate: Lock").click()
    expect(named(page, "rate: Highest")).to_be_disabled()
    click(page, "Find the best settings")
    found = answers(page)
    assert set(found["rate"]) == {"0.25"} and rate.input_value() == "0,25"
    np.testing.assert_allclose(found[["a", "b", "c"]].astype(float).sum(axis=1), 100, atol=1e-9)
    best = read_xlsx(download(page, "Download xlsx", tmp_path))
    np.testing.assert_allclose(
        best["prediction"], fewfit.optimize(model, maximize=True, fix={"rate": 0.25}).settings["prediction"]
    )
    assert setting(page, "abc") == pytest.approx(best.loc[0, ["a", "b", "c"]].tolist(), abs=1e-9)
    assert float(shown.inner_text()) == pytest.approx(best["prediction"][0], abs=0.005)
    click(page, "Why this prediction?")
    expect(page.get_by_text("Baseline")).to_be_visible()
    click(page, "Close")

    rate.fill("4.6e-07")
    expect(page.get_by_text("have changed since the last search")).to_be_visible()
    expect(page.locator(".answers")).to_be_hidden()
    page.reload()
    expect(rate).to_have_value("4.6e-07")
    click(page, "Constraints")
    click(page, "Add a constraint")
    pick(page, "Condition on", "a")
    fill(page, "Limit", "500")
    click(page, "Find the best settings")
    expect(page.locator(".problem")).to_contain_text("impossible")
    page.go_back()
    expect(page.locator("nav .current")).to_have_text("Predict")


def test_many_inputs_are_paged_and_searched(open_model, tmp_path):
    rng = np.random.default_rng(0)
    wide = pd.DataFrame(rng.normal(size=(30, 1)) + rng.normal(size=(30, 400))).add_prefix("band ")
    study = fewfit.compare(wide.assign(y=wide.sum(axis=1)), models="ridge", folds=2, jobs=1)
    study.model.save(tmp_path / "wide.fewfit")
    page = open_model(tmp_path / "wide.fewfit", "What if")
    expect(page.locator(".control")).to_have_count(12)
    page.locator(".q-pagination").get_by_text("2", exact=True).click()
    expect(page.locator(".control .name").first).to_have_text("band 12")
    page.get_by_label("Search the 400 inputs").fill("BAND 399")
    expect(page.locator(".control .name")).to_have_text(["band 399"])
    slide(page, "band 399", 0.02)
    row = central_row(study.model).copy()
    (row[-1],) = setting(page, ["band 399"])
    assert row[-1] < wide["band 399"].quantile(0.1)
    shown = float(page.locator(".prediction").inner_text())
    assert shown == pytest.approx(study.model.predictor.point(row[None])[0], abs=0.5)


def test_an_answer_is_not_drawn_for_a_model_of_other_inputs(open_tab, server, trials):
    page = open_tab(server)
    upload_table(page, trials[["alloy", "heat", "load", "strength"]])
    train(page, "quadratic")
    click(page, "What if")
    click(page, "Find the best settings")
    click(page, "Data")
    give_role(page, "alloy", "Leave out")
    train(page, "quadratic")
    click(page, "What if")
    expect(page.get_by_text("have changed since the last search")).to_be_visible()
    click(page, "Find the best settings")
    assert list(answers(page).columns[:2]) == ["heat", "load"]
