"""Stating a response's scale and its flags in the app's page."""

import numpy as np
import pandas as pd
from browsing import chips, click, download, field, pick, train, unfold, upload_table
from playwright.sync_api import expect

import fewfit


def test_flags_are_asked_about_and_can_be_picked_with_a_log_scale(open_tab, server, tmp_path):
    stress = np.linspace(200, 400, 24).round()
    life = (1e6 * (stress / 250) ** -8 * np.random.default_rng(0).lognormal(0, 0.3, 24)).round()
    frame = pd.DataFrame({"stress": stress, "cycles": np.minimum(life, 1e6), "status": 1 * (life < 1e6)})
    page = open_tab(server)
    upload_table(page, frame.sample(frac=1, random_state=0))
    expect(page.locator(".question")).to_contain_text("Does “status” mark the rows where “cycles”")
    click(page, "Where it is “1”, the true result is above the number given")
    expect(page.locator(".question")).to_have_count(0)
    expect(field(page, "Flags of results above")).to_contain_text("status")
    expect(chips(page, "Where it is")).to_have_text(["1"])

    click(page, "Forget my answers")
    expect(page.locator(".question")).to_have_count(1)
    if not field(page, "Flags of results above").count():
        unfold(page, "Results that are only limits")
    pick(page, "Flags of results above", "status")
    expect(chips(page, "Where it is")).to_have_text(["0"])
    unfold(page, "Blocks and log scales")
    pick(page, "Columns on a log scale", "cycles")
    train(page)
    model = fewfit.load(download(page, "Model", tmp_path))
    (target,) = model.schema.targets
    assert (model.schema.names, target.log, model.verdict.questions) == (["stress"], True, ())
    assert [(flag.column, flag.values, flag.side) for flag in target.flags] == [("status", ("0",), 1)]


def test_a_typo_is_asked_about_and_either_answer_is_kept(open_tab, server, tmp_path):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"heat": rng.uniform(1, 9, 24).round(2)})
    frame["strength"] = (50 + 4 * frame["heat"] + rng.normal(0, 0.5, 24)).round(1)
    frame.loc[5] = 5, 701
    page = open_tab(server)
    upload_table(page, frame)
    expect(page.locator(".question")).to_contain_text("is 701 (run 6) a typo")
    click(page, "A real value")
    expect(page.get_by_text("“strength” has no typo.")).to_be_visible()
    expect(page.locator(".question")).to_have_count(0)

    click(page, "Forget my answers")
    click(page, "A typo, so leave it out (assumed for now)")
    expect(page.get_by_text("these values are typos: 701.")).to_be_visible()
    train(page)
    model = fewfit.load(download(page, "Model", tmp_path))
    assert model.verdict.questions == () and model.responses[0].observed.y.max() < 100
