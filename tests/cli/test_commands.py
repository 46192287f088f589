import io
import json
import re
from functools import partial
from pathlib import Path
from zipfile import ZipFile

import numpy as np
import openpyxl
import pandas as pd
import pytest

import fewfit
from fewfit import demo
from fewfit.cli import cli
from fewfit.cli.fit import run_and_show
from fewfit.exporting.formats import FORMATS
from fewfit.report import verdict

pytestmark = pytest.mark.usefixtures("few_trees")

QUICK = ("--models", "ridge", "--folds", 2, "--jobs", 1)


@pytest.fixture
def data(run, trials):
    trials.to_csv("trials.csv", index=False)
    return "trials.csv"


@pytest.fixture
def no_figures(monkeypatch):
    """Drawing the report would be most of the time of a small fit."""
    monkeypatch.setattr("fewfit.output.files.write_report", lambda study, path, png: path.touch())


def test_fit_then_predict(run, data, trials):
    status, out, err = run("fit", data, *QUICK)
    assert status == 0
    assert all(word in out for word in ("RMSE", "ridge", "(extra-trees)", "trials-fewfit"))
    assert err.index("The target is “strength”") < err.index("Finished")

    trials[:4].assign(heat=[1, 1, 2, 99]).to_csv("new.csv", index=False)
    status, out, err = run("predict", "trials-fewfit/model.fewfit", "new.csv", "--level", 0.5)
    expected = fewfit.load("trials-fewfit/model.fewfit").predict(pd.read_csv("new.csv"), level=0.5)
    pd.testing.assert_frame_equal(pd.read_csv(io.StringIO(out)), expected)
    assert f"range: {(~expected['in_range']).sum()} of 4" in err

    status, out, err = run(
        "predict", "trials-fewfit/model.fewfit", "new.csv", "--level", 0.999, "--out", "p.xlsx"
    )
    assert (status, out) == (0, "")
    assert "Too few rows" in err
    pd.testing.assert_series_equal(fewfit.read_table("p.xlsx")["prediction"], expected["prediction"])


def test_the_recorded_command_repeats_a_run_made_from_python(run, trials, no_figures):
    trials.rename(columns={"strength": "it's 强度", "load": "-load $x"}).to_csv("-my data.csv", index=False)
    options = {"params": {"rbf": {"n_centres": 4}}, "holdout": 0.2, "folds": 2, "seed": 3, "ordered": True}
    study = fewfit.compare("-my data.csv", ignore=["-load $x"], models="rbf", out="first", **options)
    assert run(*study.plan.origin.words[1:], "--out", "second")[0] == 0
    for name in ("predictions.csv", "holdout.csv", "model.fewfit"):
        assert Path("first", name).read_bytes() == Path("second", name).read_bytes()
    assert json.loads(Path("second/results.json").read_bytes())["command"] == study.plan.origin.command


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["fit"], "DATA"),
        (["fit", "nowhere.csv"], "nowhere.csv"),
        (["fit", "trials.csv", "--target", "weight"], "heat, load"),
        (["fit", "trials.csv", "--folds", "many"], "--folds"),
        (["fit", "trials.csv", "--traget", "heat"], "Did you mean --target"),
        (["fit", "trials.csv", "--set", "hidden=3"], "MODEL.PARAMETER=VALUE"),
        (["fit", "trials.csv", "--models", "rbf", "--set", "rbf.n_centres=few"], "n_centres must be"),
        (["fit", "trials.csv", "--out", "trials.csv"], "not a folder"),
        (["predict", "trials.csv", "trials.csv"], "not a fewfit model"),
        (["predict", "none.fewfit", "trials.csv"], "Cannot open none.fewfit"),
        (["predict", "none.fewfit", "trials.csv", "--out", "./trials.csv"], "would overwrite"),
        (["inspect", "trials.csv", "--target", "weight"], "no column"),
        (["train"], "train"),
    ],
)
def test_bad_input_gets_one_line_and_status_2(run, data, words, cause):
    status, out, err = run(*words)
    assert (status, out, len(err.splitlines())) == (2, "", 1)
    assert cause in err
    assert [path.name for path in Path().iterdir()] == [data]


def test_a_diverged_training_is_named_and_leaves_earlier_results_whole(run, data, no_figures):
    run("fit", data, *QUICK, "--out", "out")
    before = Path("out/results.json").read_bytes()
    wild = ("--set", "bp.trainer=gd", "--set", "bp.learning_rate=1e6")
    status, out, err = run("fit", data, "--models", "bp", *wild, "--out", "out")
    assert (status, out) == (2, "")
    assert "bp could not be fitted. Training diverged" in err
    assert Path("out/results.json").read_bytes() == before


def test_output_and_errors_follow_the_language(run, data, monkeypatch, no_figures):
    assert "预期误差" in run("fit", data, *QUICK, "--lang", "zh")[1]
    assert "错误：没有 --x 这个选项" in run("fit", "--x", "--lang=zh")[2]
    monkeypatch.setenv("LANGUAGE", "zh_CN")
    assert all("默认跟随系统" in run(name, "--help")[1] for name in cli.commands)
    assert "Error" in run("fit", "--lang", "en")[2]


@pytest.mark.parametrize(
    "words",
    [
        "train",
        "fit a b",
        "fit a --folds",
        "fit a --folds x",
        "fit a --holdout x",
        "fit a --effort x",
        "fit a --ordered=1",
        "app --port 99999",
    ],
)
def test_usage_errors_hold_no_english(run, words):
    status, _, err = run("--lang", "zh", *words.split())
    assert status == 2
    assert not re.search(r"[a-z]+ [a-z]+", err.split("`")[0])


def test_the_terminal_gives_the_verdict_of_the_report(run, trials, no_figures):
    trials[:8].eval("strength = strength + 9 * heat + 9 * load")[["heat", "load", "strength"]].to_csv(
        "short.csv", index=False
    )
    found = verdict(fewfit.compare("short.csv", models="ridge", folds=2))
    out = run("fit", "short.csv", *QUICK)[1]
    assert "90% interval" in dict(found.problems)
    assert all(text in out for text in (found.headline, found.status, *dict(found.problems).values()))


def test_extra_columns_come_back_as_they_were_written(run, trials):
    fewfit.compare(trials, models="ridge", folds=2).model.save("m.fewfit")
    lines = [
        "version,lot,day,share,length,checked,heat,load,alloy",
        "1.10,007,3/25/2024,12%,25 mm,N/A,1,1.5,iron",
        "1.1,010,3/26/2024,13.5%,30 mm,2.50,2,1.5,iron",
    ]
    Path("new.csv").write_text("\n".join(lines))
    printed = run("predict", "m.fewfit", "new.csv")[1].splitlines()
    assert [line.rsplit(",", 4)[0] for line in printed] == lines

    run("predict", "m.fewfit", "new.csv", "--out", "p.xlsx")
    cells = openpyxl.load_workbook("p.xlsx").active[2]
    assert [cell.value for cell in cells[:5]] == ["1.10", "007", pd.Timestamp("2024-03-25"), 0.12, "25 mm"]
    assert cells[3].number_format == "0%"

    Path("new.csv").write_text("cost;heat;load;alloy\n1.234,5;1;1,5;iron\n2,50;1;1,5;iron\n")
    printed = run("predict", "m.fewfit", "new.csv")[1].splitlines()
    assert [line.split(",")[0] for line in printed] == ["cost", "1234.5", "2.50"]


def test_inspect_shows_names_as_text_with_their_roles(run, trials, no_figures):
    names = {"heat": "[/bold] :smile:", "load": "a\x1b[2Jb", "alloy": "[red]合金"}
    trials.rename(columns=names).to_csv("odd.csv", index=False)
    status, out, err = run("inspect", "odd.csv")
    lines = {line.split("  ")[0]: line for line in out.splitlines()}
    assert status == 0
    assert "40 rows, 4 columns" in out
    assert "input" in lines["[/bold] :smile:"]
    assert "categories" in lines["[red]合金"]
    assert "target" in lines["strength"]
    assert "\x1b" not in out + err
    assert "[red]合金" in run("fit", "odd.csv", *QUICK)[2]


def test_inspect_shows_a_table_that_fit_would_refuse(run, trials):
    trials[:2].to_csv("short.csv", index=False)
    status, out, err = run("inspect", "short.csv")
    assert (status, "2 rows" in out, "fit would stop here" in err) == (0, True, True)


def test_the_demo_runs_again_and_never_loses_its_tables(run, monkeypatch, no_figures):
    monkeypatch.setattr("fewfit.cli.demo.run_and_show", partial(run_and_show, models="ridge"))
    status, out, err = run("demo", "--jobs", 1)
    assert (status, "simulated" in err) == (0, True)
    suggested = next(line.split()[1:] for line in out.splitlines() if "fewfit predict" in line)
    assert list(pd.read_csv(io.StringIO(run(*suggested)[1]))["in_range"]) == [True] * 4 + [False]

    assert run("fit", "fewfit-demo/simulated.csv", *QUICK, "--out", "fewfit-demo")[0] == 0
    assert len(pd.read_csv("fewfit-demo/simulated.csv")) == 150
    assert run("demo", "--jobs", 1)[0] == 0
    Path("fewfit-demo/new_rows.csv").write_text("mine")
    assert run("demo")[0] == 2
    assert Path("fewfit-demo/new_rows.csv").read_text() == "mine"


@pytest.mark.parametrize("name", ["temperature_C", "time_min", "pH"])
def test_the_simulated_yield_peaks_inside_the_data(name):
    batches = demo.simulate()
    sweep = demo.new_rows().iloc[[0] * 150].reset_index().assign(**{name: sorted(batches[name])})
    assert 10 < demo.true_yield(sweep).argmax() < 140


@pytest.mark.parametrize(("lang", "status"), [("en", "Do not rely on this model"), ("zh", "请勿使用")])
def test_a_bad_verdict_is_repeated_wherever_the_model_is_used(run, trials, no_figures, lang, status):
    trials.assign(strength=np.random.default_rng(0).normal(size=40)).to_csv("noise.csv", index=False)
    assert (
        "Do not rely on this model" in run("fit", "noise.csv", *QUICK, "--models", "rbf", "--out", "out")[1]
    )
    assert json.loads(Path("out/results.json").read_bytes())["verdict"]["grade"] == "unreliable"
    for model in ("out/model.fewfit", "out/models/rbf.fewfit"):
        assert status in run("predict", model, "noise.csv", "--lang", lang)[2]
    assert status in run("optimize", "out/model.fewfit", "--maximize", "--lang", lang)[2]
    for to, kind in FORMATS.items():
        path = Path("exported" + kind.suffix)
        assert status in run("export", "out/model.fewfit", "--to", to, "--out", path, "--lang", lang)[2]
        content = ZipFile(path).read("xl/sharedStrings.xml") if to == "excel" else path.read_bytes()
        assert status.encode() in content


def test_a_good_verdict_needs_no_repeating(run, trials, no_figures):
    trials.assign(
        strength=trials["heat"] + trials["load"] + np.random.default_rng(0).normal(0, 0.1, 40)
    ).to_csv("line.csv", index=False)
    run("fit", "line.csv", *QUICK, "--out", "out")
    assert fewfit.load("out/model.fewfit").verdict.grade == "good"
    assert run("predict", "out/model.fewfit", "line.csv")[2] == ""


@pytest.mark.parametrize(
    "words", ["--seed 1 --seed 2", "--time heat --time load", "--set bp.hidden=3 --set bp.hidden=4"]
)
def test_no_option_loses_a_repeated_value(run, trials, words):
    trials.to_csv("trials.csv", index=False)
    status, _, errors = run("fit", "trials.csv", *words.split())
    assert status == 2
    assert "one value" in errors
