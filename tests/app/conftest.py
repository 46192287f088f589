import os
import re
import shutil
import signal
import subprocess
import sys
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import matplotlib
import numpy as np
import pandas as pd
import pytest
from browsing import click, upload

import fewfit
from fewfit.app.state.shelf import Shelf

QUIET_BROWSER = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-quic",
    "--no-first-run",
    "--disable-gpu",  # without a graphics card, Chromium would emulate one
]
# Spinners and ripples are drawn by the CPU, and a click waits until its button stands still.
NO_MOTION = """
const sheet = new CSSStyleSheet();
sheet.replaceSync("*, ::before, ::after { animation: none !important; transition: none !important }");
document.adoptedStyleSheets.push(sheet);
"""
REAL_APP, QUICK_APP = ["-m", "fewfit"], [str(Path(__file__).with_name("quick_app.py"))]


@dataclass
class Server:
    process: subprocess.Popen
    address: str
    token: str
    home: Path  # holds its working folder, the work that it keeps and its standard error

    @property
    def port(self):
        return int(self.address.rpartition(":")[2])

    @property
    def errors(self):
        return (self.home / "errors.txt").read_text()


def heed_signals():
    """Tests that run in the background ignore these, and a server would inherit that."""
    for number in (signal.SIGINT, signal.SIGHUP):
        signal.signal(number, signal.SIG_DFL)


@contextmanager
def serving(home, program, **variables):
    (home / "start").mkdir(exist_ok=True)
    with (home / "errors.txt").open("w") as errors:
        process = subprocess.Popen(
            [sys.executable, *program, "app", "--port", "0", "--no-browser", "--lang", "en"],
            cwd=home / "start",
            env=os.environ
            | {"HOME": str(home), "USERPROFILE": str(home), "MPLCONFIGDIR": matplotlib.get_cachedir()}
            | {"OPENBLAS_NUM_THREADS": "1", **variables},
            stdout=subprocess.PIPE,
            stderr=errors,
            text=True,
            start_new_session=True,
            preexec_fn=None if sys.platform == "win32" else heed_signals,
        )
    with process:
        try:
            announced = re.search(r"(http://\S+)/\?token=(\S+)", process.stdout.readline())
            assert announced, (home / "errors.txt").read_text()
            yield Server(process, *announced.groups(), home)
        finally:
            process.send_signal(signal.SIGTERM)


@pytest.fixture(scope="package")
def server(tmp_path_factory):
    with serving(tmp_path_factory.mktemp("app"), QUICK_APP) as running:
        yield running
        assert "Traceback" not in running.errors, running.errors


@pytest.fixture
def new_install(tmp_path):
    """A server whose first run must compile."""
    with serving(tmp_path, REAL_APP, NUMBA_CACHE_DIR=str(tmp_path / "compiled")) as running:
        yield running


@pytest.fixture
def start_app(tmp_path):
    return lambda: serving(tmp_path, REAL_APP)


@pytest.fixture
def start_quick_app(tmp_path):
    return lambda: serving(tmp_path, QUICK_APP)


@pytest.fixture(scope="package")
def window():
    """All tests share it, so that the page's scripts are loaded and compiled once."""
    chromium = shutil.which("chromium")
    if not chromium:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("chromium is not on PATH")
    from playwright.sync_api import expect, sync_playwright

    expect.set_options(timeout=40_000)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium, args=QUIET_BROWSER)
        context = browser.new_context(viewport={"width": 1280, "height": 800})
        context.set_default_timeout(40_000)
        context.add_init_script(NO_MOTION)
        context.new_page()  # which keeps the window open between tests
        yield context


@pytest.fixture
def open_tab(window):
    """No tab may raise a script error, or ask another server for anything."""
    tabs, faults = [], []

    def open_tab(server):
        def check(request):
            if not request.url.startswith((server.address, "data:", "blob:")):
                faults.append(request.url)

        tabs.append(page := window.new_page())
        page.on("request", check)
        page.on("pageerror", lambda error: faults.append(error))
        page.goto(f"{server.address}/?token={server.token}")
        return page

    yield open_tab
    for page in tabs:
        page.close()
    window.clear_cookies()
    assert faults == []


@pytest.fixture(scope="module")
def mixes(tmp_path_factory, few_trees):
    """A simulated mixture with a rate over decades, as a saved model."""
    rng = np.random.default_rng(0)
    table = pd.DataFrame(100 * rng.dirichlet([4, 4, 4], 50), columns=["a", "b", "c"])
    table["rate"] = 10 ** rng.uniform(-7, 3, 50)
    table["y"] = table["a"] / 10 - (table["b"] - 30) ** 2 / 90 + rng.normal(0, 0.1, 50)
    fewfit.compare(table, models="quadratic").model.save(
        path := tmp_path_factory.mktemp("mixes") / "mixes.fewfit"
    )
    return path


@pytest.fixture
def work_on(tmp_path, monkeypatch):
    """A piece of work on this table, which is a DataFrame or the text of a file."""
    monkeypatch.setenv("MPLCONFIGDIR", matplotlib.get_cachedir())
    for name in ("HOME", "USERPROFILE"):  # where a run keeps its key
        monkeypatch.setenv(name, str(tmp_path))

    def work_on(table, name="trials.csv", work=None):
        work = work or Shelf(tmp_path).work("")
        text = table if isinstance(table, str) else table.to_csv(index=False)
        work.offer(work.keep(name, text.encode()))
        work.catch_up()
        return work

    return work_on


@pytest.fixture
def dryer():
    """Simulated runs, with no numbers of their own."""
    rng = np.random.default_rng(0)
    runs = pd.DataFrame({"heater": rng.uniform(1, 5, 30), "blower": rng.uniform(0.5, 4, 30)}).round(2)
    runs["dose"] = rng.uniform(0.001, 0.009, 30).round(4)
    runs["moisture"] = (22 - runs["heater"] - runs["blower"] ** 0.5 + rng.normal(0, 0.1, 30)).round(2)
    return runs


@pytest.fixture
def percentages():
    """Simulated yields, of which the last two are awaited."""
    temp, dose = 60 + np.arange(16) * 7 % 29, 1.5 + np.arange(16) * 3 % 5
    yields = [f"{share:.0f}%" for share in temp - 2 * dose]
    return pd.DataFrame({"temp": temp, "dose": dose, "yield": [*yields[:14], None, None]})


@pytest.fixture
def isotherm():
    """Six simulated points of Langmuir's law, with qmax = 50 and K = 0.1."""
    columns = {"Ce": [1, 2, 5, 10, 20, 50], "sd": [0.3, 0.2, 0.5, 0.4, 0.9, 0.6]}
    return pd.DataFrame(columns | {"qe": [4.4, 8.5, 16.4, 25.3, 33.1, 41.9]})


@pytest.fixture
def open_model(open_tab, server, few_trees, tmp_path):
    def open_model(table, step):
        if isinstance(table, pd.DataFrame):
            fewfit.compare(table, models="quadratic").model.save(table := tmp_path / "saved.fewfit")
        page = open_tab(server)
        click(page, "Open a saved model")
        upload(page, "Open a saved model", table)
        click(page, step)
        return page

    return open_model
