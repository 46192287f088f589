import numpy as np
import pandas as pd
import pytest
import shap
from prepared import make_dataset

from fewfit import InputError, compare
from fewfit.models.shapley import shapley

pytestmark = pytest.mark.usefixtures("few_trees")


def reference(predict, X, background):
    """With a sample for every coalition, the kernel method is exact."""
    explainer = shap.KernelExplainer(predict, background)
    values = explainer.shap_values(X, nsamples=2 ** X.shape[1], l1_reg=False, silent=True)
    return values, explainer.expected_value


def tangled(X):
    return np.sin(X[:, 0] * X[:, 1]) * X[:, 2] + np.tanh(X.sum(axis=1))


@pytest.mark.parametrize(("inputs", "tolerance"), [(4, 1e-9), (9, 0.04)])
def test_contributions_are_those_of_the_shap_package(inputs, tolerance):
    X = np.random.default_rng(inputs).normal(size=(60, inputs))
    (found, baseline), (expected, base) = shapley(tangled, X[:4], X), reference(tangled, X[:4], X)
    np.testing.assert_allclose(found, expected, atol=tolerance)
    assert baseline == pytest.approx(base)


@pytest.mark.parametrize("seed", range(12))
def test_they_add_up_and_spare_an_idle_input_at_any_budget(seed):
    rng = np.random.default_rng(seed)
    X, budget = rng.normal(size=(rng.integers(2, 90), rng.integers(4, 40))), int(rng.integers(1, 500))

    def predict(X):
        return tangled(X[:, :-1])

    found, baseline = shapley(predict, X[:2], X, budget)
    np.testing.assert_allclose(baseline + found.sum(axis=1), predict(X[:2]), atol=1e-10)
    np.testing.assert_allclose(found[:, -1], 0, atol=1e-10)
    np.testing.assert_allclose(shapley(predict, X[1:2], X, budget)[0], found[1:], atol=1e-12)


def test_predict_explains_rows_with_categories_and_blanks(trials, run):
    model = compare(trials, models="rbf").model
    model.save("m.fewfit")
    rows = trials[:3].assign(load=[1.5, np.nan, 1.2])
    rows.to_csv("new.csv", index=False)
    assert run("predict", "m.fewfit", "new.csv", "--explain", "--out", "why.csv")[0] == 0
    why = pd.read_csv("why.csv")
    parts = why[["heat contribution", "load contribution", "alloy contribution"]]
    np.testing.assert_allclose(why["baseline"] + parts.sum(axis=1), why["prediction"])
    expected, _ = reference(model.predictor.point, model.schema.values(rows), model.schema.values(trials))
    np.testing.assert_allclose(parts, expected, atol=1e-9)
    with pytest.raises(InputError, match="up to 2,000 rows"):
        model.predict(trials.sample(2001, replace=True), explain=True)


def test_one_input_gets_it_all_and_no_added_column_becomes_an_input(trials):
    why = compare(trials[["heat", "strength"]], models="ridge").model.predict(trials, explain=True)
    np.testing.assert_allclose(why["baseline"] + why["heat contribution"], why["prediction"])
    with pytest.warns(UserWarning):
        schema = make_dataset(why).schema
    assert (schema.names, schema.target) == (["heat", "load", "alloy"], "strength")
