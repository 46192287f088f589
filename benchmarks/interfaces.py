"""Time each feature on the command line, in Python and in the app, on a short and a long simulated table.

python benchmarks/interfaces.py [--only "formula;window"]

A command is timed whole. Python is timed in a session that has made such a call before, and saves nothing.
The app is timed until its server has the answer, without laying out the page or the browser's drawing.
"""

import argparse
import os
import tempfile
import time
import warnings
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from timings import FORMULA, friedman, measure

import fewfit
from fewfit._utils.commands import as_options
from fewfit.app.pages import predict as predict_page
from fewfit.app.state import searches
from fewfit.app.state.stored import Aim, NewRows
from fewfit.app.state.work import Work

TOLERANCES = {"x0": "0.02", "x1": "0.02", "x3": "5%"}


class Fit(NamedTuple):
    options: dict[str, Any]
    choose: Callable[[Work], Any] = lambda work: None  # the same, in the app
    results: Callable[[pd.Series], Any] = lambda y: y


def find_formula(work: Work) -> None:
    work.formulas().find, work.state.training["train"].models = True, ["auto"]


FITS = {
    "plain": Fit({}),
    "a formula": Fit({"formula": FORMULA}, lambda work: setattr(work.formulas(), "texts", [FORMULA])),
    "find a formula": Fit({"models": "formula,auto"}, find_formula),
    "an event": Fit(
        {"event": "pass"},
        lambda work: work.state.roles.event.update(y0="pass"),
        lambda y: np.where(y > 14, "pass", "fail"),
    ),
    "censored results": Fit({}, results=lambda y: y.astype(str).where(y < 19, ">19")),
    "a log scale": Fit(
        {"log": "y0"}, lambda work: work.state.roles.log.append("y0"), lambda y: np.exp(y / 3)
    ),
    "3 repeats": Fit({"repeats": 3}, lambda work: setattr(work.state.training["train"], "repeats", "3")),
}


def seconds(work: Callable[[], Any]) -> float:
    began = time.perf_counter()
    work()
    return time.perf_counter() - began


def command(folder: Path, *words: str, **options: Any) -> float:
    return measure(Path(__file__).resolve().parents[1], folder, [*words, *as_options(**options)])[0]


def opened(path: Path) -> Work:
    work = Work(Path(tempfile.mkdtemp(dir=path.parent)))
    work.offer(work.keep(path.name, path.read_bytes()))
    work.catch_up()
    work.state.roles.targets = ["y0"]
    return work


def train(work: Work) -> float:
    began = time.perf_counter()
    work.start("train")
    while work.job.running:
        time.sleep(0.01)
    taken = time.perf_counter() - began
    work.job.wait()  # for the other language's page
    assert not work.job.error, work.job.error
    return taken


def time_fit(path: Path, fit: Fit) -> tuple[float, float, float]:
    fit.choose(work := opened(path))
    in_python = partial(fewfit.compare, target="y0", **fit.options)
    in_python(pd.read_csv(path)[:60])
    on_terminal = command(path.parent, "fit", path.name, target="y0", out="out", **fit.options)
    return on_terminal, seconds(partial(in_python, path)), train(work)


def time_window(path: Path) -> tuple[float, float, float]:
    train(work := opened(path))
    (model := work.model()).save(path.with_name("model.fewfit"))
    work.state.scenario.aims["y0"], work.state.scenario.tolerances = Aim(low="15"), TOLERANCES
    question = {"require": "y0 >= 15", "tolerance": TOLERANCES}
    fewfit.optimize(model, maximize=True, require="y0 >= 15")
    on_terminal = command(path.parent, "optimize", "model.fewfit", out="best.csv", **question)
    in_python = seconds(lambda: fewfit.optimize(model, **question))
    in_app = seconds(lambda: searches.search(work, model, "best"))
    assert work.state.scenario.answers["best"].window
    return on_terminal, in_python, in_app


def time_tolerances(path: Path) -> tuple[float, float, float]:
    (model := fewfit.compare(path, "y0").model).save(path.with_name("model.fewfit"))
    question, work = {"tolerance": TOLERANCES, "above": 15}, opened(path)
    on_terminal = command(path.parent, "predict", "model.fewfit", path.name, out="new.csv", **question)
    in_python = seconds(lambda: model.predict(path, **question))
    rows = NewRows(tolerances=TOLERANCES, limits={"y0": ["", "15"]})
    in_app = seconds(
        lambda: predict_page._predict(model, rows, work.read(work.state.table, every_row=True).raw)
    )
    return on_terminal, in_python, in_app


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--only", default="", help="parts of the features' names, with semicolons between")
    wanted, folder = parser.parse_args().only.split(";"), Path(tempfile.mkdtemp())
    warnings.simplefilter("ignore")
    os.environ["HOME"] = str(folder)  # the app keeps a key there
    features = {name: partial(time_fit, fit=fit) for name, fit in FITS.items()}
    features |= {"a window": time_window, "tolerances": time_tolerances}
    friedman(60, 8).to_csv(path := folder / "table.csv", index=False)
    command(folder, "fit", path.name, out="out")  # which compiles
    print(f"{'':30}command   Python      app  Python and app over the command")
    for name, timed in features.items():
        for rows in (80, 2500) if any(part in name for part in wanted) else ():
            table = friedman(rows, 8, seed=rows)
            table.assign(y0=FITS.get(name, Fit({})).results(table["y0"])).to_csv(path, index=False)
            found = timed(path)
            figures = [
                *(f"{each:6.1f} s" for each in found),
                *(f"{each / found[0]:5.2f}" for each in found[1:]),
            ]
            print(f"{name + f', {rows:,} rows':28}", *figures, flush=True)


if __name__ == "__main__":
    main()
