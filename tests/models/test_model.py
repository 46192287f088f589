from functools import partial
from itertools import product

import numpy as np
import pandas as pd
import pytest
from prepared import make_dataset

import fewfit
from fewfit import InputError, demo
from fewfit.models.response import Observed

ADDED = ["prediction", "lower", "upper", "in_range"]


def test_columns_are_found_by_name_and_extra_ones_kept(model, batches):
    given = batches.iloc[5:9, ::-1].rename(columns=str.upper).assign(remark="x")
    predicted = model.predict(given)
    assert list(predicted) == [*given, *ADDED]
    pd.testing.assert_frame_equal(predicted[given.columns], given)
    pd.testing.assert_frame_equal(predicted[ADDED], model.predict(batches)[ADDED][5:9])
    assert (predicted["lower"] < predicted["prediction"]).all()
    assert (predicted["prediction"] < predicted["upper"]).all()


def test_a_row_does_not_depend_on_its_neighbours(model, batches):
    together = model.predict(batches)["prediction"]
    assert [model.predict(batches[row : row + 1])["prediction"].item() for row in range(8)] == list(
        together[:8]
    )


def test_missing_columns_are_named(model, batches):
    with pytest.raises(InputError, match="time_min, solvent"):
        model.predict(batches.drop(columns=["solvent", "time_min"]))


def test_a_users_own_prediction_column_is_kept(model, batches):
    once = model.predict(batches[:3].assign(prediction="mine"))
    twice = model.predict(once)
    assert list(twice["prediction (input)"]) == ["mine"] * 3
    assert list(twice["prediction (input) (input)"]) == list(twice["prediction"]) == list(once["prediction"])


def test_imputed_cells_and_unseen_categories_are_marked(model):
    rows = pd.concat([demo.new_rows()[:1]] * 4, ignore_index=True)
    rows.loc[1, "pH"] = rows.loc[2, "catalyst_pct"] = np.nan
    rows.loc[3, "solvent"] = "acetone"
    predicted = model.predict(rows)
    assert list(predicted["imputed"]) == ["", "pH", "catalyst_pct", ""]
    assert list(predicted["unseen"]) == ["", "", "", "solvent"]
    # One blank cell in training is too few to put such rows in range.
    assert list(predicted["in_range"]) == [True, False, False, False]
    assert np.isfinite(predicted["prediction"]).all()


def test_no_rows_give_no_predictions(model, batches):
    assert model.predict(batches[:0]).shape == (0, batches.shape[1] + 4)


def test_a_level_that_the_rows_cannot_support_is_pointed_out(model, batches):
    with pytest.warns(UserWarning, match="Too few rows"):
        model.predict(batches, level=0.999)


def test_ranges_describe_the_training_rows(model, batches):
    minutes, solvents = batches["time_min"], model.schema.inputs[5].categories
    assert (model.predictor.ranges.low[1], model.predictor.ranges.high[1]) == (minutes.min(), minutes.max())
    assert model.predictor.ranges.typical[1] == minutes.quantile(0.5, interpolation="higher")
    assert solvents[int(model.predictor.ranges.typical[5])] == batches["solvent"].mode()[0]


def test_observed_rows_are_bounded_and_keep_the_extremes():
    dataset = make_dataset(pd.DataFrame(np.random.default_rng(0).normal(size=(5000, 3))))
    observed = Observed(dataset.X, dataset.y, dataset.rows).sampled()
    assert len(set(observed.rows)) == 2000
    assert (observed.y.min(), observed.y.max()) == (dataset.y.min(), dataset.y.max())
    np.testing.assert_array_equal(observed.X, dataset.X[observed.rows - 1])


def test_a_row_that_was_dropped_is_still_known_as_a_training_row():
    X, y = np.arange(8.0).reshape(4, 2), np.arange(4.0)
    observed = Observed(X[:3], y[:3], np.arange(1, 4)).without(np.array([1])).sampled()
    assert observed.rows.tolist() == [1, 3]
    assert observed.includes(X, y).tolist() == [True, True, True, False]


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_two_columns_of_one_name_are_refused_if_it_matters_which_is_read(trials, few_trees, tmp_path):
    model, heat = fewfit.compare(trials, models="ridge").model, trials["heat"]
    expected = pytest.approx(model.predict(trials)["prediction"].tolist())

    def beside(*columns):
        return pd.concat([trials, *columns], axis=1)

    beside(heat, heat + 1).rename(columns={"heat": "Heat"}).to_csv(file := tmp_path / "new.csv", index=False)
    for rows, use in product((beside(heat + 1), file), (model.predict, partial(fewfit.check, model))):
        with pytest.raises(fewfit.InputError, match=r"Two columns are named “[Hh]eat”"):
            use(rows)
    with pytest.raises(fewfit.InputError, match="Two columns are named “strength”"):
        fewfit.check(model, beside(trials["strength"] + 1))
    for harmless in (heat.map("{:.20f}".format), (heat + 1).rename("heat (2)"), trials["strength"] + 1):
        assert model.predict(beside(harmless))["prediction"].tolist() == expected
    knowing = fewfit.compare(beside(heat + 1), "strength", ignore="heat (2)", models="ridge").model
    assert knowing.predict(beside(heat + 1))["prediction"].tolist() == expected
