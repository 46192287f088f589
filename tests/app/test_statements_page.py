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
