"""The equations, tables, methods and comparisons that are handed in."""

import html
import json
import re

import numpy as np
import pandas as pd
import pytest
from sklearn.neighbors import KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeRegressor

from fewfit import BPRegressor, InputError, compare
from fewfit.estimators.baselines import Baseline
from fewfit.messages import language
from fewfit.report.methods import methods

pytestmark = pytest.mark.usefixtures("few_trees")

RNG = np.random.default_rng(0)
TABLE = pd.DataFrame(
    {
        "heat": RNG.uniform(300, 400, 60),
        "dose": RNG.lognormal(0, 1, 60),
        "alloy": RNG.choice(["brass", "iron", "steel"], 60),
        "idle": RNG.uniform(0, 1, 60),
        "tilt": RNG.uniform(-1, 1, 60),
    }
)
TABLE["wear"] = (TABLE["heat"] - 350) / 10 * TABLE["tilt"] + np.log(TABLE["dose"]) + RNG.normal(50, 0.1, 60)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("thesis")


@pytest.fixture(scope="module")
def study(folder, few_trees):
    return compare(
        TABLE,
        models="pso-rbf,bp,rbf,ga-bp,ridge",
        params={"bp": {"hidden": (4, 3), "activation": "sigmoid"}, "ga-bp": {"n_members": 1}},
        effort="quick",
        folds=2,
        holdout=0.1,
        out=folder,
    )


def printed(folder, name):
    """A model's lines and tables, as a reader would copy them from the page."""
    page = (folder / "report.html").read_text(encoding="utf-8")
    block = re.search(rf"<summary>{name}</summary>(.*?)</details>", page, re.DOTALL)[1]

    def texts(tag, part):
        return [
            html.unescape(re.sub("<.*?>", "", each))
            for each in re.findall(rf"<{tag}\b.*?>(.*?)</{tag}>", part, re.DOTALL)
        ]

    tables = [
        [texts("t[hd]", row) for row in table.split("</tr>")[:-1]] for table in block.split("<table>")[1:]
    ]
    return texts("pre", block), [
        pd.DataFrame(rows, columns=header).set_index("Unit") for header, *rows in tables
    ]


def evaluate(text, known):
    text = re.sub(r"alloy\[(\w+)\]", r"(alloy == '\1')", text).replace("^", "**")
    return np.asarray(eval(text, {"ln": np.log, "exp": np.exp}, known), float)


@pytest.mark.parametrize("name", ["ridge", "bp", "ga-bp", "rbf", "pso-rbf"])
def test_what_is_printed_gives_the_prediction(study, folder, name):
    (lines, tables), known = printed(folder, name), dict(TABLE.items())
    for table in tables:
        numbers = table.replace("", "nan").astype(float)
        columns = numbers.columns.drop(["b", "v"], errors="ignore")
        given = np.column_stack([evaluate(column, known) for column in columns])
        if "σ" in numbers.index:
            widths, numbers = numbers.loc["σ", columns].to_numpy(), numbers.drop("σ")
            r = np.linalg.norm((given[:, None] - numbers[columns].to_numpy()) / widths, axis=2)
            units = evaluate(lines[1].removeprefix("h = "), {"r": r})
        else:
            units = np.tanh(numbers["b"].to_numpy() + given @ numbers[columns].to_numpy().T)
        known |= dict(zip(numbers.index, units.T, strict=True))
        known["total"] = units @ numbers.get("v", numbers.iloc[:, 0]).to_numpy()
    found = evaluate(re.sub(r"Σ v\*\w", "total", lines[-1].removeprefix("wear = ")), known)
    np.testing.assert_allclose(
        found, study.models[name].predictor.point(study.model.schema.values(TABLE)), 1e-8
    )


def test_the_tables_hold_each_models_figures_and_structure(study, folder):
    sheets = pd.read_excel(folder / "tables.xlsx", None, engine="openpyxl")
    accuracy, sizes = (sheets[title].set_index("Model") for title in ("Accuracy", "Structure and settings"))
    for name, model in study.models.items():
        fit = np.sqrt(np.mean((model.predictor.point(study.dataset.X) - study.dataset.y) ** 2))
        assert accuracy.loc[name, "Training (fit, not accuracy) RMSE"] == pytest.approx(fit)
        assert accuracy.loc[name, "Cross-validated RMSE"] == pytest.approx(model.rmse)
        assert accuracy.loc[name, "Holdout MAE"] == pytest.approx(study.results[name].holdout_scores.mae)
    assert sizes.loc["bp", "Structure"] == "one network with layers of 7-4-3-1"
    assert sizes.loc["ga-bp", "Hidden units"] == 10 and "chaos" not in sizes.loc["ga-bp", "Settings"]
    heat = sheets["Statistics"].set_index("Column").loc["heat"]
    assert [heat["Rows"], heat["SD"]] == pytest.approx([54, study.dataset.X[:, 0].std(ddof=1)])
    assert json.loads((folder / "results.json").read_bytes())["models"]["bp"]["structure"]["layers"] == [
        [7, 4, 3, 1]
    ]


def test_the_methods_name_what_was_run_and_cite_only_that(study):
    paragraph, references = methods(study)
    assert "2-fold" in paragraph and "genetic algorithm" in paragraph and "further 6 rows" in paragraph
    assert "sparrow" not in paragraph + " ".join(references)
    assert list(dict.fromkeys(re.findall(r"\[\d+\]", paragraph))) == [each.split()[0] for each in references]
    with language("zh"):
        assert "遗传算法" in (chinese := methods(study)[0]) and " the " not in chinese


def test_contours_show_the_pair_that_interacts_and_grey_what_no_row_covers():
    findings = compare(TABLE, models="quadratic").findings
    contour = findings.contours[0]
    assert contour.names == ("heat", "tilt") and set(contour.held) == {"dose", "alloy", "idle"}
    corners = contour.predictions[[0, 0, -1, -1], [0, -1, 0, -1]]
    assert corners @ [1, -1, -1, 1] == pytest.approx(np.ptp(contour.x) / 10 * np.ptp(contour.y), rel=0.15)
    sizes = dict(zip(findings.contributions.names, findings.contributions.values.std(axis=0), strict=True))
    assert sizes["idle"] < sizes["dose"] / 3

    band = TABLE.assign(tilt=(TABLE["heat"] - 350) / 50 + TABLE["tilt"] / 5)
    (contour,) = compare(band, "wear", inputs=["heat", "tilt"], models="ridge").findings.contours
    assert contour.in_range[30, 30] and not contour.in_range[0, -1]


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("name", ["svr", "gp", "random-forest", "boosting"])
def test_a_baseline_is_tuned_whatever_the_units(name):
    X = RNG.uniform(-1, 1, (160, 3))
    y, X = 1e-4 * (np.sin(4 * X[:, 0]) + X[:, 1]), X * [1e4, 1e-3, 1] + 1e5
    fit = Baseline(name, ordered=False, random_state=0, n_jobs=1).fit(X[:110], y[:110])
    assert np.std(fit.predict(X[110:]) - y[110:]) < 0.45 * y.std() and fit.history_["chosen"]


def test_any_regressor_runs_on_the_same_folds(trials, tmp_path):
    neighbours = make_pipeline(StandardScaler(), KNeighborsRegressor(3))
    against = [
        "gp",
        neighbours,
        DecisionTreeRegressor(),
        DecisionTreeRegressor(max_depth=1),
        KNeighborsRegressor(99),
    ]
    numbers = trials.drop(columns="alloy")
    study = compare(numbers, models="ridge", against=against, folds=3, out=tmp_path)
    assert {"gp", "Pipeline", "DecisionTreeRegressor-2"} < set(study.results)
    assert list(study.failures) == ["KNeighborsRegressor"] and "--against gp " in study.plan.origin.command
    X, y = study.dataset.X, study.dataset.y
    for train, test in study.splits:
        expected = neighbours.fit(X[train], y[train]).predict(X[test])
        np.testing.assert_allclose(study.results["Pipeline"].predicted[test], expected)


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        ({"models": [BPRegressor()]}, "`against`"),
        ({"models": DecisionTreeRegressor()}, "`against`"),
        ({"models": "svr"}, "`against`"),
        ({"against": "lasso"}, "random-forest"),
        ({"against": [DecisionTreeRegressor]}, "scikit-learn regressors"),
    ],
)
def test_a_regressor_in_the_wrong_place_is_explained(trials, given, cause):
    with pytest.raises(InputError, match=cause):
        compare(trials, **given)
