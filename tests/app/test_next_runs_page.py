"""What proposed runs put in the run sheet, in headless Chromium."""

from browsing import click, download, enter, read_xlsx, run_sheet, train, upload_table
from designs import in_blocks, with_notes
from playwright.sync_api import expect


def propose(page):
    click(page, "Propose the next runs")
    expect(page.get_by_role("button", name="Add them to the run sheet")).to_be_visible(timeout=90_000)


def proposing(open_tab, server, table):
    page = open_tab(server)
    upload_table(page, table)
    train(page, "quadratic")
    click(page, "Experiments")
    propose(page)
    return page


def added(page, table):
    """Return the new runs, which a second proposal must count as waiting."""
    click(page, "Add them to the run sheet")
    runs = run_sheet(page).loc[len(table) + 1 :]
    propose(page)
    expect(page.get_by_text(f"are not proposed again: {len(runs)}.")).to_be_visible()
    return runs


def test_runs_in_a_new_block_are_not_said_to_be_in_an_old_one(open_tab, server):
    page = proposing(open_tab, server, table := in_blocks())
    expect(page.get_by_text("These runs form a new block in “Block”")).to_be_visible()
    expect(page.get_by_text("is held at")).to_have_count(0)
    assert set(added(page, table)["Block"]) == {"4"}


def test_no_note_is_written_for_a_run_that_is_not_done(open_tab, server, tmp_path):
    page = proposing(open_tab, server, table := with_notes())
    first, second = read_xlsx(download(page, "Download xlsx", tmp_path), sheet_name=None).values()
    assert first["operator note"].isna().all()
    lines = " ".join(second.iloc[:, 0].dropna())
    assert "Goal: maximize y" in lines and "Open questions" in lines and "fix" not in lines
    runs = added(page, table)
    assert set(runs["operator note"]) == {""}
    enter(page, "y", dict.fromkeys(runs.index, 19.9))
    propose(page)
    expect(page.get_by_text("are not proposed again")).to_have_count(0)
