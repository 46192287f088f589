"""Time whole commands, and beside an earlier checkout's in the same run. Run it on an idle Unix machine.

git worktree add ../earlier 1b13821  # release 0.3.0
python benchmarks/timings.py --table FILE.csv --log FILE.csv --sensor FILE.csv [--earlier ../earlier]

The table has 300 rows or more of 8 numeric inputs, and the target last. The log is hourly, and the
sensor's log has its target last. Every other input is simulated here. Each case gives its wall time,
its processor time and its peak memory.
"""

import argparse
import compileall
import os
import shutil
import subprocess
import sys
import tempfile
import time
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd

# A case that reads a folder comes after the one that writes it. Each checkout works in a folder of its own.
COMPARED = {
    "fit, nothing compiled": "fit ../table.csv --out usual",
    "fit": "fit ../table.csv --out usual",
    "predict 1,000 rows": "predict usual/model.fewfit ../1000.csv --out few.csv",
    "predict 200,000 rows": "predict usual/model.fewfit ../200000.csv --out many.csv",
    "explain 1,000 rows": "predict usual/model.fewfit ../1000.csv --explain --out explained.csv",
    "explore 50,000 rows": "optimize usual/model.fewfit --maximize --explore 4 --candidates ../50000.csv",
    "forecast, horizon 3": "forecast ../log.csv --horizon 3 --out ahead",
    "soft sensor": "forecast ../sensor.csv --horizon 0 --out sensor",
    "fit 40 rows, auto": "fit ../40.csv --models auto --out small",
    "fit 3,000 rows": "fit ../long.csv --out long",
    "fit 50 inputs": "fit ../wide.csv --out wide",
    "fit five responses": "fit ../five.csv --out five" + "".join(f" --target y{at}" for at in range(5)),
    "forecast, horizon 200": "forecast ../log.csv --horizon 200 --out far",
    "forecast 17,000 rows": "forecast ../long-log.csv --horizon 3 --out long-log",
    "inspect 200,000 rows": "inspect ../200000.csv",
    "design, 8 inputs": "design --response y --out runs.xlsx"
    + "".join(f" --input x{at}=0:1" for at in range(8)),
    "write 200,000 rows as xlsx": "predict usual/model.fewfit ../200000.csv --out many.xlsx",
    "predict 3,000 rows by their model": "predict long/model.fewfit ../long.csv",
    "predict, horizon 200": "predict far/model.fewfit ../log.csv --above 0",
    "explain 300 rows of 50 inputs": "predict wide/model.fewfit ../wide.csv --explain",
    "solve 300 rows for an input": "predict five/model.fewfit ../five.csv --solve-for x3",
    "check 3,000 rows": "check five/model.fewfit ../five-more.csv",
    "check, horizon 200": "check far/model.fewfit ../longer-log.csv",
    "optimize": "optimize usual/model.fewfit --maximize",
    "optimize, 3,000 rows": "optimize long/model.fewfit --maximize",
    "optimize, 50 inputs": "optimize wide/model.fewfit --maximize",
    "optimize, five responses": "optimize five/model.fewfit --maximize y0 --minimize y1 --maximize y2"
    " --require y3>=12 --require y4<=18",
    "explore": "optimize usual/model.fewfit --maximize --explore 4",
    "explore, 50 inputs": "optimize wide/model.fewfit --maximize --explore 4",
    "explore, five responses": "optimize five/model.fewfit --maximize y0 --minimize y1 --require y2>=12"
    " --require y3>=12 --require y4<=18 --explore 4",
    "export to Excel": "export usual/model.fewfit --to excel --out model.xlsx",
    "export five responses to ONNX": "export five/model.fewfit --to onnx --out five.onnx",
    "export horizon 200 to C": "export far/model.fewfit --to c --out far.c",
}
# The earlier release cannot run these.
FORMULA = "a*sin(b*x0*x1)+c*(x2-d)^2+e*x3+f*x4"
_WINDOW = "--tolerance x0=0.02 --tolerance x1=0.02 --tolerance x3=5% --require y0>=15"
NEW = {
    "a formula, 40 rows": f"fit ../short.csv --formula {FORMULA} --out short-formula",
    "a formula, 3,000 rows": f"fit ../long.csv --formula {FORMULA} --out long-formula",
    "find a formula, 40 rows": "fit ../short.csv --models formula --out short-found",
    "find a formula, 3,000 rows": "fit ../long.csv --models formula --out long-found",
    "an event, 100 rows": "fit ../short-event.csv --event pass --out short-event",
    "an event, 3,000 rows": "fit ../long-event.csv --event pass --out long-event",
    "censored results, 100 rows": "fit ../short-censored.csv --out short-censored",
    "censored results, 3,000 rows": "fit ../long-censored.csv --out long-censored",
    "5 repeats, 40 rows": "fit ../40.csv --repeats 5 --out short-repeats",
    "5 repeats, 3,000 rows": "fit ../long.csv --repeats 5 --out long-repeats",
    "a window, 3,000 rows": f"optimize long/model.fewfit {_WINDOW} --out long-window.csv",
    "a window, 50 inputs": f"optimize wide/model.fewfit {_WINDOW} --out wide-window.csv",
    "a window, five responses": f"optimize five/model.fewfit {_WINDOW} --require y1<=18 --require y2>=12"
    " --out five-window.csv",
    "tolerances, 3,000 predictions": "predict five/model.fewfit ../five-more.csv --tolerance x0=0.02"
    " --tolerance x3=5% --above y0=15",
}


def friedman(rows: int, inputs: int, responses: int = 1, seed: int = 0) -> pd.DataFrame:
    """Friedman's test function. Each response takes the five inputs after those of the last, by one."""
    rng = np.random.default_rng(seed)
    table = pd.DataFrame(X := rng.random((rows, inputs))).add_prefix("x")
    for at in range(responses):
        x = np.roll(X.T, -at, axis=0)
        smooth = 10 * np.sin(np.pi * x[0] * x[1]) + 20 * (x[2] - 0.5) ** 2 + 10 * x[3] + 5 * x[4]
        table[f"y{at}"] = smooth + rng.normal(size=rows)
    return table.round(5)


def write_inputs(folder: Path, table: Path, log: Path, sensor: Path) -> None:
    rng, whole, hourly = np.random.default_rng(0), pd.read_csv(table), pd.read_csv(log)
    tables = {"table": whole.sample(300, random_state=0), "log": hourly, "sensor": pd.read_csv(sensor)}
    tables |= {"40": tables["table"][:40], "long": friedman(3000, 8), "wide": friedman(300, 50)}
    tables |= {"five": friedman(300, 8, 5), "five-more": friedman(3000, 8, 5, seed=1)}
    tables["short"] = friedman(40, 5)
    for size, frame in {"short": friedman(100, 8), "long": tables["long"]}.items():
        y = frame["y0"]
        tables[f"{size}-event"] = frame.assign(y0=np.where(y > 14, "pass", "fail"))
        tables[f"{size}-censored"] = frame.assign(y0=y.astype(str).where(y < 19, ">19"))
    for rows in (1000, 50_000, 200_000):
        drawn = whole.iloc[rng.integers(len(whole), size=rows), :-1]
        tables[str(rows)] = (drawn * rng.uniform(0.97, 1.03, drawn.shape)).round(3)
    for name, repeats in (("longer-log", 2), ("long-log", 10)):
        values = pd.concat([hourly.iloc[:, 1:]] * repeats, ignore_index=True)
        values[len(hourly) :] *= rng.normal(1, 0.02, values[len(hourly) :].shape)
        values.insert(0, hourly.columns[0], pd.date_range(hourly.iloc[0, 0], periods=len(values), freq="h"))
        tables[name] = values
    for name, frame in tables.items():
        frame.to_csv(folder / f"{name}.csv", index=False)


def measure(checkout: Path, folder: Path, command: list[str]) -> tuple[float, float, float]:
    """Return the command's wall seconds, processor seconds and peak megabytes."""
    variables = {"PYTHONPATH": str(checkout / "src"), "NUMBA_CACHE_DIR": str(folder / "compiled")}
    environment, began = os.environ | variables | {"PYTHONDONTWRITEBYTECODE": ""}, time.perf_counter()
    with (folder / "said.txt").open("w") as said:
        words = [sys.executable, "-m", "fewfit", *command]
        process = subprocess.Popen(words, cwd=folder, env=environment, stdout=subprocess.DEVNULL, stderr=said)
        _, process.returncode, usage = os.wait4(process.pid, 0)
    if "Error" in (text := (folder / "said.txt").read_text()):
        sys.exit(f"This failed: {command}\n{text}")
    return time.perf_counter() - began, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    for name in ("--table", "--log", "--sensor"):
        parser.add_argument(name, type=Path, required=True)
    parser.add_argument("--earlier", type=Path)
    parser.add_argument("--only", default="", help="the starts of the cases' names, with semicolons between")
    parser.add_argument("--runs", type=int, default=1, help="by turns, of which the median is given")
    parser.add_argument("--folder", type=Path, help="to keep the models in, for a later run with --only")
    options = parser.parse_args()
    folder = (options.folder or Path(tempfile.mkdtemp())).resolve()
    checkouts = {"now": Path(__file__).resolve().parents[1]}
    checkouts |= {"earlier": options.earlier.resolve()} if options.earlier else {}
    for name, checkout in checkouts.items():
        (folder / name).mkdir(parents=True, exist_ok=True)
        compileall.compile_dir(checkout / "src", quiet=1)  # as an install does
    write_inputs(folder, options.table, options.log, options.sensor)
    for title, command in (COMPARED | NEW).items():
        if not title.startswith(tuple(options.only.split(";"))):
            continue
        runs = []
        for _, name in product(range(options.runs), checkouts if title in COMPARED else ["now"]):
            if "nothing compiled" in title:
                shutil.rmtree(folder / name / "compiled", ignore_errors=True)
            runs.append(measure(checkouts[name], folder / name, command.split()))
        found = np.median(np.reshape(runs, (options.runs, -1, 3)), axis=0)
        figures = ["{:6.1f} s {:6.1f} s {:5.0f} MB".format(*each) for each in found]
        ratio = ["ratios {:.2f} {:.2f}".format(*np.divide(*found))] if len(found) > 1 else []
        print(f"{title:36}", *figures, *ratio, sep="  ", flush=True)


if __name__ == "__main__":
    main()
