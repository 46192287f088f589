"""How a chance is shown: in the terminal, the report and the files."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from scipy.stats import binomtest
from sklearn.metrics import brier_score_loss, confusion_matrix, log_loss, roc_auc_score

from fewfit.report import charts
from fewfit.report.chances import binned
from fewfit.report.methods import methods
from fewfit.report.page import figure_files, report_sections

pytestmark = pytest.mark.usefixtures("few_trees")

# Simulated.
RNG = np.random.default_rng(0)
INPUTS = pd.DataFrame({"heat": RNG.uniform(0, 1, 60), "load": RNG.uniform(0, 1, 60)})
CHANCES = expit(8 * (INPUTS["heat"] - INPUTS["load"]))
PASSED = RNG.random(60) < CHANCES
VERDICTS = INPUTS.assign(result=np.where(PASSED, "pass", "fail"))
COUNTS = INPUTS.assign(size=(SIZES := RNG.integers(5, 20, 60)), survival=RNG.binomial(SIZES, CHANCES))
STRENGTHS = (10 + INPUTS["heat"] + RNG.normal(0, 0.05, 60)).round(3)
FAILED_RUNS = INPUTS.assign(strength=STRENGTHS.astype(str).where(CHANCES > 0.2, "failed"))
QUICK = ("--folds", 3, "--effort", "quick", "--jobs", 1, "--out", "out")


def sheets(folder):
    return pd.read_excel(Path(folder) / "tables.xlsx", sheet_name=None, header=None, engine="openpyxl")


@pytest.mark.parametrize(
    ("frame", "options"),
    [
        (VERDICTS, ["--models", "auto,quadratic,bp,bayes-issa-bp,pso-rbf,formula", "--holdout", 0.2]),
        (COUNTS, ["--models", "ridge", "--trials", "size", "--repeats", 2, "--holdout", 0.2, "--lang", "zh"]),
    ],
    ids=["pass or fail", "count"],
)
def test_nothing_calls_the_error_of_a_chance_an_rmse(run, frame, options):
    frame.to_csv("runs.csv", index=False)
    status, *printed = run("fit", "runs.csv", *options, *QUICK)
    assert status == 0, printed
    assert run("export", "out/model.fewfit", "--to", "python", "--out", "out/model.py")[0] == 0
    names = "report.html", "results.json", "predictions.csv", "holdout.csv", "model.py"
    texts = {name: Path("out", name).read_text("utf-8") for name in names} | {"terminal": "".join(printed)}
    texts |= {name: sheet.to_csv() for name, sheet in sheets("out").items()}
    for name, text in texts.items():
        assert not [line[:200] for line in text.splitlines() if "rmse" in line.lower()], name
        assert not any(
            word in text for word in ("B10", "ANOVA", "anova", "Box-Cox", "conformal", "at least 0")
        ), name
    assert "AUC" in texts["terminal"] and "AUC" in texts["report.html"]
    assert {f"figures/{each.name}" for each in Path("out/figures").iterdir()} <= set(figure_files(1, False))


def test_the_files_scores_are_those_of_its_predictions(fit, tmp_path):
    fit(VERDICTS).save(tmp_path)
    found, rows = (
        json.loads((tmp_path / "results.json").read_bytes()),
        pd.read_csv(tmp_path / "predictions.csv"),
    )
    own, event, actual, chances = found["models"]["ridge"], found["event"], rows["actual"], rows["ridge"]
    expected = [
        2 * log_loss(actual, chances),
        brier_score_loss(actual, chances),
        roc_auc_score(actual, chances),
    ]
    assert [own["deviance"], own["brier"], own["auc"]] == pytest.approx(expected, 1e-3)
    by_fold = [2 * log_loss(fold["actual"], fold["ridge"]) for _, fold in rows.groupby("fold")]
    assert own["fold_deviance"] == pytest.approx(by_fold, 1e-3)
    assert list(event["confusion"].values()) == list(
        confusion_matrix(actual, chances >= 0.5, labels=[1, 0]).flat
    )
    assert event["base_rate"]["deviance"] == pytest.approx(2 * log_loss(actual, [actual.mean()] * 60))
    accuracy = pd.read_excel(tmp_path / "tables.xlsx", index_col="Model", engine="openpyxl")
    assert accuracy["Cross-validated Deviance"]["base rate"] == pytest.approx(event["base_rate"]["deviance"])
    assert accuracy["Fold SD"]["ridge"] == pytest.approx(np.std(by_fold, ddof=1), 1e-2)


def test_a_number_and_its_failed_runs_each_keep_their_own_scores(fit, tmp_path):
    study = fit(FAILED_RUNS, repeats=2)
    study.save(tmp_path)
    assert {"1-residuals", "2-calibration", "2-fitted-curves"} <= charts(study).keys()
    assert not {"1-calibration", "2-residuals", "2-predicted-actual"} & charts(study).keys()
    boards = {part.response: part.blocks for part in report_sections(study) if part.title == "Leaderboard"}
    number, chance = (next(block for block in each if hasattr(block, "rows")) for each in boards.values())
    assert (number.headings[1], chance.headings[1], chance.rows[-1][0]) == ("RMSE", "Deviance", "(base rate)")
    for name in ("Accuracy", "Folds", "Repeats"):
        text = sheets(tmp_path)[name].to_csv()
        assert "RMSE" in text and "Deviance" in text
    assert "by their RMSE" in methods(study)[0] and "a run fails to give “strength”" in methods(study)[0]


def test_a_counts_rows_have_their_trials(fit):
    rows = fit(COUNTS, trials="size").predictions
    np.testing.assert_allclose(rows["actual"] * rows["trials"], COUNTS["survival"])


def test_a_bin_has_wilsons_interval_which_widens_if_batches_differ(fit):
    # Equal chances cannot be told apart, so they share one bin.
    ((mean, share, *ends),) = binned(fit(VERDICTS).dataset, np.full(60, 0.4)).T
    test = binomtest(PASSED.sum(), 60)
    assert [mean, share, *ends] == pytest.approx([0.4, test.statistic, *test.proportion_ci(0.9, "wilson")])
    counts = fit(COUNTS, trials="size").dataset
    independent = binomtest(COUNTS["survival"].sum(), SIZES.sum()).proportion_ci(0.9, "wilson")
    assert np.ptp(binned(counts, np.full(60, 0.4))[2:]) > 2 * np.ptp(independent)
    assert binned(counts, CHANCES.to_numpy()).shape == (4, 10)


def test_an_orthogonal_array_of_counts_gets_no_tests_of_its_levels(fit):
    levels = [(a, b, (a + b) % 3, (a + 2 * b) % 3) for a in range(3) for b in range(3)]
    frame = pd.DataFrame(levels, columns=list("ABCD")).assign(good=[2, 5, 4, 9, 12, 10, 15, 19, 17])
    assert fit(frame).findings.level_means
    study = fit(frame, trials="20", models="ridge,quadratic")
    assert not {"Means by level", "Response surface"} & {part.title for part in report_sections(study)}


@pytest.mark.parametrize(
    ("frame", "options", "role"),
    [
        (VERDICTS, [], "target, event “pass”"),
        (COUNTS, ["--trials", "size"], "trials of survival"),
        (FAILED_RUNS, [], "target, with failed runs"),
    ],
)
def test_inspect_says_how_the_result_is_read(run, frame, options, role):
    frame.to_csv("runs.csv", index=False)
    assert role in run("inspect", "runs.csv", *options)[1]
