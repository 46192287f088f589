"""A sideways table and a recipe's empty cells, in the app's page."""

import numpy as np
import pandas as pd
from browsing import chips, click, download, train, upload_table
from playwright.sync_api import expect

import fewfit


def test_one_click_turns_a_table_and_one_says_what_its_empty_cells_mean(open_tab, server, tmp_path):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"water": rng.uniform(150, 200, 30), "fibre": rng.choice([np.nan, 4, 8], 30)})
    frame["strength"] = 80 - 0.2 * frame["water"] + 2 * frame["fibre"].fillna(0) + rng.normal(0, 1, 30)
    page = open_tab(server)
    upload_table(page, frame.round(1).T.add_prefix("mix ").reset_index(names="quantity"))
    expect(page.locator(".question")).to_contain_text("sideways")
    click(page, "Read each column as a sample")
    expect(page.locator(".question")).to_contain_text("none was added")
    page.get_by_role("button", name="None was added").click()
    expect(page.locator(".question")).to_have_count(0)
    expect(chips(page, "An empty cell means 0 in")).to_have_text(["fibre"])
    train(page)
    model = fewfit.load(download(page, "Model", tmp_path))
    assert [column.format.blank for column in model.schema.inputs] == [None, 0]
