"""No command costs the user a file."""

import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

from fewfit import compare, load

pytestmark = pytest.mark.usefixtures("few_trees", "saved")


@pytest.fixture
def saved(run, trials, monkeypatch):
    monkeypatch.setattr("fewfit.output.files.write_report", lambda study, path, png: None)
    trials.to_csv("trials.csv", index=False)
    trials.head().assign(strength=None).to_csv("new.csv", index=False)
    compare(trials, models="ridge", folds=2, jobs=1).model.save("m.fewfit")


COMMANDS = {
    "best.csv": "optimize m.fewfit --maximize",
    "next.xlsx": "predict m.fewfit new.csv",
    "m.py": "export m.fewfit --to python",
    "m.onnx": "export m.fewfit --to onnx",
}


@pytest.mark.parametrize("name", COMMANDS)
def test_out_keeps_other_work_and_replaces_its_own(run, name):
    mine = Path("trials.csv").read_bytes()
    Path(name).write_bytes(mine)
    said = [run(*COMMANDS[name].split(), "--out", name, "--level", level)[2] for level in (0.9, 0.8)]
    (kept,) = Path().glob("*kept*")
    assert kept.read_bytes() == mine != Path(name).read_bytes()
    assert [kept.name in errors for errors in said] == [True, False]


def test_an_output_with_a_result_entered_is_the_users(run):
    run("predict", "m.fewfit", "new.csv", "--out", "next.csv")
    pd.read_csv("next.csv").assign(strength=[12.5, None, None, None, None]).to_csv("next.csv", index=False)
    run("predict", "m.fewfit", "new.csv", "--out", "next.csv")
    assert pd.read_csv("next-kept1.csv")["strength"][0] == 12.5


def test_a_read_only_file_is_refused(run):
    Path("trials.csv").chmod(0o444)
    status, _, errors = run("optimize", "m.fewfit", "--maximize", "--out", "trials.csv")
    assert (status, "read-only" in errors, len(pd.read_csv("trials.csv"))) == (2, True, 40)


def test_another_target_gets_another_default_folder(run):
    for target in ("strength", "heat", "strength"):
        status, _, errors = run("fit", "trials.csv", "--models", "ridge", "--target", target)
        assert (status, errors.count("holds training rows")) == (0, 1)
    found = {path.parent.name: load(path).schema.target for path in Path().glob("*/model.fewfit")}
    assert found == {"trials-fewfit": "strength", "trials-heat-fewfit": "heat"}


@pytest.mark.skipif(sys.platform != "linux", reason="it needs a device that is always full")
def test_a_full_output_gets_a_message():
    with Path("/dev/full").open("w") as full:
        words = [sys.executable, "-m", "fewfit", "predict", "m.fewfit", "new.csv"]
        ended = subprocess.run(words, stdout=full, stderr=subprocess.PIPE, text=True)
    assert (ended.returncode, ended.stderr.splitlines(True)[-1]) == (
        2,
        "Error: Cannot write the output: No space left on device.\n",
    )
