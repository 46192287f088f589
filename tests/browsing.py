"""What a user does in the app's page."""

import re

import pandas as pd
from playwright.sync_api import expect

# Each round asks the server for an answer, which comes after its answers to all that the page sent before.
# It then passes through NiceGUI's queue of updates, and waits for the next frame.
# A round that gets no answer is begun again.
_SETTLED = """async () => {
    const pause = ms => new Promise(done => setTimeout(done, ms));
    const isBusy = () =>
        [...document.querySelectorAll(".busy")].some(bar => bar.checkVisibility()) ||
        document.querySelector(".area > .area + .area");
    const round = async () => {
        do await pause(30); while (!window.did_handshake);
        await socket.emitWithAck("ack", { client_id: clientId, next_message_id: nextMessageId });
        await new Promise(done => {
            window.onQueueDone = () => void requestAnimationFrame(done);
            socket.listeners("run_javascript")[0]({ code: "onQueueDone()" });
        });
        return true;
    };
    for (let quietRounds = 0; quietRounds < 2; ) {
        const isAnswered = await Promise.race([round(), pause(10000)]);
        quietRounds = isAnswered && !isBusy() ? quietRounds + 1 : 0;
    }
    return true;
}"""


def click(page, name):
    page.get_by_role("button", name=name, exact=True).last.click()
    settle(page)


def settle(page):
    """Until the server has drawn what the last action asked for."""
    page.wait_for_function(_SETTLED)


def switch_language(page, name):
    with page.expect_event("load"):
        page.get_by_role("button", name=name, exact=True).click()
    expect(page.locator("nav")).to_be_visible()


def upload(page, zone, path):
    with page.expect_response(re.compile("/upload/")):
        page.locator(".drop", has_text=zone).locator("input").set_input_files(path)
    settle(page)


def upload_table(page, frame, name="trials.csv", zone="Drop your table"):
    content = frame.to_csv(index=False) if isinstance(frame, pd.DataFrame) else frame
    upload(page, zone, {"name": name, "mimeType": "text/csv", "buffer": content.encode()})


def field(page, label):
    return page.locator(
        ".q-field:visible", has=page.locator(".q-field__label", has_text=re.compile(f"^{re.escape(label)}"))
    )


def pick(page, label, *options, at=-1):
    field(page, label).nth(at).locator(".q-select__dropdown-icon").click()
    for option in options:
        page.get_by_role("option", name=option, exact=True).click()
    page.keyboard.press("Escape")
    settle(page)


def fill(page, label, text, at=-1):
    field(page, label).nth(at).locator("input").fill(text)


def named(page, label):
    """A small box, which has its label only for a screen reader."""
    return page.locator(f'[aria-label="{label}"]:visible').last


def choose(page, label, option):
    page.locator(".q-field:visible", has=page.locator(f'[aria-label="{label}"]')).click()
    page.get_by_role("option", name=option, exact=True).click()
    settle(page)


def answers(page):
    """The best settings as text, with a row for each."""
    return rows_of(page.locator(".answers")).set_index("").T


def unfold(page, title):
    page.get_by_text(title, exact=True).first.click()
    settle(page)


def chips(page, label):
    return field(page, label).locator(".q-chip__content")


def give_role(page, column, role):
    page.get_by_label(f"{column}: {role}", exact=True).click()
    settle(page)


def listed(page, *roles, only=""):
    """The names in the checklist that have one of these roles, or any. `only` is a selector of rows."""
    ticked = ", ".join(f"[value={role}]:checked" for role in roles) or "th"
    return page.locator(f".checklist:visible .entry{only}:has({ticked}) th span")


def inputs(page):
    return listed(page, "settable", "measured")


def download(page, button, folder):
    with page.expect_download() as waiting:
        page.get_by_role("button", name=button, exact=True).last.click()
    waiting.value.save_as(path := folder / waiting.value.suggested_filename)
    return path


def read_xlsx(path, **options):
    return pd.read_excel(path, engine="openpyxl", **options)


def rows_of(table):
    """A table on the page, as text."""
    expect(table).to_be_visible()
    cells = [row.locator("td").all_inner_texts() for row in table.locator("tbody tr").all()]
    return pd.DataFrame(cells, columns=table.locator("th").all_inner_texts())


def tick_only(page, model):
    page.get_by_role("checkbox", name=model, exact=True).wait_for()
    ticked = page.locator(".models [aria-checked=true]").evaluate_all("all => all.map(box => box.ariaLabel)")
    for name in [model] * (model not in ticked) + [name for name in ticked if name != model]:
        page.locator(f".models [aria-label='{name}']").click()
        settle(page)


def run_only(page, model, button="Start training"):
    tick_only(page, model)
    click(page, button)


def click_at_once(page, *names):
    """So that not even the quickest run can end between the clicks."""
    buttons = [page.get_by_role("button", name=name, exact=True).last.element_handle() for name in names]
    page.evaluate("buttons => buttons.forEach(button => button.click())", buttons)
    settle(page)


def train(page, model="rbf"):
    click(page, "Train")
    run_only(page, model)
    expect(page.locator(".verdict").first).to_be_visible()


def cell(page, column, run):
    return page.get_by_label(f"{column}, run {run}", exact=True).filter(visible=True)


def enter(page, column, texts):
    """Type results, by their runs' numbers, as one does: each followed by Enter."""
    for run, text in texts.items():
        cell(page, column, run).fill(str(text))
        page.keyboard.press("Enter")
    settle(page)


def run_sheet(page):
    """The grid as text, by the runs' numbers."""
    expect(page.locator(".run-grid")).to_be_visible()
    headings, *rows = page.locator(".run-grid tr").evaluate_all(
        "rows => rows.map(row => [...row.cells].slice(0, -1).map(c => c.firstChild.value ?? c.innerText))"
    )
    return pd.DataFrame(rows, columns=headings).set_index(headings[0]).rename(index=int)


def plan_temp_and_time(page, said=str):
    """Fill in the form of first runs, whose labels are `said` in the page's language."""
    click(page, said("Plan first runs"))
    for at, (name, low, high) in enumerate([("temp", "60", "90"), ("time", "1", "5")]):
        for label, text in (("Input", name), ("Lowest", low), ("Highest", high)):
            fill(page, said(label), text, at)
    fill(page, said("Response"), "gain")
